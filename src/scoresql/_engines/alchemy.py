"""Sessions on PostgreSQL, Oracle and DuckDB, through a SQLAlchemy connection."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from decimal import Decimal
from typing import Any

import sqlalchemy

from scoresql._engines.session import Rows, Session, StatementError, type_kind
from scoresql._errors import ScoreSqlError
from scoresql._text.dialects import DIALECTS

_POSTGRESQL_TYPES = {
    "integer": {20, 21, 23},
    "number": {700, 701, 1700},
    "text": {25, 1042, 1043},
    "boolean": {16},
    "date": {1082},
    "timestamp": {1114, 1184},
    "array": {1000, 1005, 1007, 1009, 1015, 1016, 1021, 1022, 1182, 1231},
}


# DuckDB would let two transactions of one process add the same key.
_DUCKDB_WRITER = threading.Lock()


class AlchemySession(Session):
    def __init__(
        self, connection: sqlalchemy.Connection, timeout: float | None, *, is_callers: bool
    ) -> None:
        name = connection.dialect.name
        if name not in DIALECTS:
            raise ScoreSqlError(f"scoresql does not run on {name}. Use {', '.join(DIALECTS)}.")
        super().__init__(DIALECTS[name], timeout)
        self.is_in_callers_transaction = connection.in_transaction()
        self.translates_schemas = bool(
            connection.get_execution_options().get("schema_translate_map")
        )
        self._connection = connection
        self._driver: Any = connection.connection.driver_connection
        self._is_callers = is_callers
        self._is_postgresql = name == "postgresql"
        self._is_writing = False

    def version(self) -> str:
        if self.dialect.name == "oracle":
            return ".".join(map(str, self._connection.dialect.server_version_info or ()))
        return str(self.fetch("SELECT VERSION()").rows[0][0]).removeprefix("PostgreSQL ").split()[0]

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        if self._connection.in_transaction():
            yield
            return
        with self._as_errors(), self._without_autocommit(), self._connection.begin() as ours:
            if self._is_postgresql:
                self._send("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            # H2, on which the Oracle text is tested, lacks this.
            if self._connection.dialect.driver == "oracledb":
                self._send("SET TRANSACTION READ ONLY")
            yield
            ours.rollback()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commits, unless the connection is the caller's and does not commit by itself."""
        connection = self._connection
        joins = self._is_callers and not getattr(self._driver, "autocommit", False)
        with ExitStack() as stack:
            stack.enter_context(self._as_errors())
            if self.dialect.name == "duckdb":
                stack.enter_context(_DUCKDB_WRITER)
            stack.enter_context(self._without_autocommit())
            is_first = not connection.in_transaction()
            if is_first:
                connection.begin()
            if self._is_postgresql and not joins:
                # A save that waited for another must see that one's rows.
                self._send("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
            if joins and not is_first:
                if self._is_postgresql:
                    stack.enter_context(connection.begin_nested())
            else:
                stack.push(lambda failed, *_: self._end(failed is not None, joins))
            self._is_writing = True
            stack.callback(setattr, self, "_is_writing", False)
            yield

    def _end(self, has_failed: bool, stays_open: bool) -> None:
        if has_failed:
            self._connection.rollback()
        elif not stays_open:
            self._connection.commit()

    @contextmanager
    def _without_autocommit(self) -> Iterator[None]:
        if not getattr(self._driver, "autocommit", False):
            yield
            return
        self._driver.autocommit = False
        try:
            yield
        finally:
            if not self._connection.invalidated:
                self._driver.autocommit = True

    @contextmanager
    def _as_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlalchemy.exc.SQLAlchemyError as error:
            if self._connection.invalidated:
                raise ScoreSqlError(f"The connection was lost: {cause(error)}") from None
            message = f"{self.dialect.title} refused the query: {cause(error)}"
            raise StatementError(message) from None

    def _execute(self, statements: Sequence[str]) -> Rows:
        with self._as_errors(), self._writing() if self._is_writing else self._leaving_no_trace():
            for sql in statements:
                result = self._send(sql)
            if not result.returns_rows:
                return Rows([], [], [])
            types = [self._type(column[1], column[5]) for column in result.cursor.description]
            names = list(result.keys())
            if self.dialect.name == "oracle":
                return Rows(names, types, [tuple(map(_without_decimal, row)) for row in result])
            return Rows(names, types, [tuple(row) for row in result])

    def _send(self, sql: str) -> sqlalchemy.CursorResult[Any]:
        # With no parameters, no driver reads a % or a colon in the text.
        return self._connection.exec_driver_sql(sql, execution_options={"no_parameters": True})

    def _writing(self) -> AbstractContextManager[object]:
        # On PostgreSQL any error would abort the whole transaction.
        return self._connection.begin_nested() if self._is_postgresql else nullcontext()

    @contextmanager
    def _leaving_no_trace(self) -> Iterator[None]:
        """A caller's open transaction stays open and usable; one begun here is rolled back."""
        is_guarded = self._is_postgresql and not self._driver.autocommit
        if not self._connection.in_transaction():
            ours: sqlalchemy.Transaction | None = self._connection.begin()
        else:
            ours = self._connection.begin_nested() if is_guarded else None
        try:
            if is_guarded:
                self._send("SET LOCAL transaction_read_only = on")
                # Below 1, floats are sent rounded, and a threshold would not find its own score.
                self._send("SET LOCAL extra_float_digits = 3")
                # Compiling a statement of many steps takes longer than it saves.
                self._send("SET LOCAL jit = off")
            yield
        finally:
            if ours is not None:
                ours.rollback()

    def _cancel(self) -> None:
        (self._driver.interrupt if self.dialect.name == "duckdb" else self._driver.cancel)()

    def _type(self, code: Any, scale: int | None) -> str:
        if scale == 0 and (code == 1700 or getattr(code, "name", "") == "DB_TYPE_NUMBER"):
            return "integer"
        if self.dialect.name == "postgresql":
            return next(
                (name for name, codes in _POSTGRESQL_TYPES.items() if code in codes), "other"
            )
        return type_kind(str(getattr(code, "name", code)).removeprefix("DB_TYPE_"))


def cause(error: Exception) -> str:
    """The driver's own words, without the statement that it quotes."""
    text = str(getattr(error, "orig", None) or error).strip()
    lines = re.split(r"\n\s*(?:LINE \d+:|Help: |Possible |The search space|\n)", text)[0]
    return " ".join(lines.split())[:600]


def _without_decimal(value: Any) -> Any:
    """Oracle keeps integers as NUMBER too, which SQLAlchemy may hand over as Decimal."""
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value
