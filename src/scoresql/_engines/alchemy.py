"""Sessions on PostgreSQL, Oracle and DuckDB, through a SQLAlchemy connection."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import sqlalchemy

from scoresql._engines.session import Rows, Session, StatementError
from scoresql._errors import ScoreSqlError
from scoresql._text.dialects import DIALECTS

_POSTGRESQL_NUMBERS = {20, 21, 23, 700, 701, 1700}
_POSTGRESQL_NAMES = {16: "boolean", 25: "text", 1042: "text", 1043: "text", 1082: "date"}


class AlchemySession(Session):
    def __init__(self, connection: sqlalchemy.Connection, timeout: float | None) -> None:
        name = connection.dialect.name
        if name not in DIALECTS:
            raise ScoreSqlError(f"scoresql does not run on {name}. Use {', '.join(DIALECTS)}.")
        super().__init__(DIALECTS[name], timeout)
        self._connection = connection
        self._driver: Any = connection.connection.driver_connection

    def version(self) -> str:
        if self.dialect.name == "oracle":
            return ".".join(map(str, self._connection.dialect.server_version_info or ()))
        return str(self.fetch("SELECT VERSION()").rows[0][0]).removeprefix("PostgreSQL ").split()[0]

    def _execute(self, statements: Sequence[str]) -> Rows:
        try:
            with self._leaving_no_trace():
                for sql in statements:
                    result = self._send(sql)
                described = list(result.cursor.description)
                names = list(result.keys())
                rows = [tuple(map(self._plain, row)) for row in result]
        except sqlalchemy.exc.SQLAlchemyError as error:
            message = f"{self.dialect.title} refused the query: {cause(error)}"
            raise StatementError(message) from None
        return Rows(names, [self._other_type(column[1]) for column in described], rows)

    def _plain(self, value: Any) -> Any:
        """Oracle keeps integers as NUMBER too, which SQLAlchemy may hand over as Decimal."""
        if isinstance(value, Decimal) and self.dialect.name == "oracle":
            return int(value) if value == value.to_integral_value() else float(value)
        return value

    def _send(self, sql: str) -> sqlalchemy.CursorResult[Any]:
        # With no parameters, no driver reads a % or a colon in the text.
        return self._connection.exec_driver_sql(sql, execution_options={"no_parameters": True})

    @contextmanager
    def _leaving_no_trace(self) -> Iterator[None]:
        """A caller's open transaction stays open and usable; one begun here is rolled back."""
        is_guarded = self.dialect.name == "postgresql" and not self._driver.autocommit
        if not self._connection.in_transaction():
            ours: sqlalchemy.Transaction | None = self._connection.begin()
        else:
            # On PostgreSQL any error would abort the caller's transaction.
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

    def _other_type(self, code: Any) -> str | None:
        if self.dialect.name == "postgresql":
            return None if code in _POSTGRESQL_NUMBERS else _POSTGRESQL_NAMES.get(code, "other")
        name = str(getattr(code, "name", code)).removeprefix("DB_TYPE_")
        is_number = re.fullmatch(r"\w*(INT|INTEGER|FLOAT|DOUBLE|NUMBER)|DECIMAL.*", name)
        return None if is_number else "text" if "CHAR" in name else name.lower()


def cause(error: Exception) -> str:
    """The driver's own words, without the statement that it quotes."""
    text = str(getattr(error, "orig", None) or error).strip()
    lines = re.split(r"\n\s*(?:LINE \d+:|Help: |Possible |The search space|\n)", text)[0]
    return " ".join(lines.split())[:600]
