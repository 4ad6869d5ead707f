"""PostgreSQL 12 and later, through psycopg."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from typing import Any

from sqlalchemy.dialects.postgresql.base import RESERVED_WORDS

from scoresql._engines import urls
from scoresql._engines.links import LinkedSession
from scoresql._engines.session import Rows
from scoresql._model.cases import Cases
from scoresql._model.dialect import Dialect
from scoresql._model.errors import ScoreSqlError
from scoresql._render.templates import fill
from scoresql._render.tokens import protected

_TYPES = {
    **dict.fromkeys(["int2", "int4", "int8"], "integer"),
    **dict.fromkeys(["text", "bpchar", "varchar"], "text"),
    **{"numeric": "decimal", "float4": "float32", "float8": "float64"},
    **{"bool": "boolean"},
}


class PostgreSQL(Dialect):
    name = "postgresql"
    title = "PostgreSQL"
    grammar = "postgres"
    plans = ("sorted_array", "ranks", "bands", "tallies")
    evidence = (
        "scoresql's tests run this SQL on a PostgreSQL server, and compare with scikit-learn."
    )
    client = "psql -f {}"
    saving_rights = f"{Dialect.saving_rights}, and TEMP on the database"
    has_procedures = True
    searches_lists = True
    reserved = RESERVED_WORDS | {
        "collation",
        "concurrently",
        "lateral",
        "system_user",
        "tablesample",
    }

    def identifier(self, name: str) -> str:
        if len(name.encode(errors="replace")) > 63:
            raise ScoreSqlError(f"PostgreSQL would cut the name {name!r} short at 63 bytes.")
        return super().identifier(name)

    def has_name(self, present: Sequence[str], name: str) -> bool:
        return name in present

    def number(self, value: float | None) -> str:
        return f"{'NULL' if value is None else repr(str(value))}::FLOAT8"

    def text(self, value: str) -> str:
        """One untyped literal, which reads the same whatever standard_conforming_strings is."""
        escaped = re.sub(rf"[\\{self.awkward}]", lambda match: rf"\x{ord(match[0]):02x}", value)
        return ("'" if escaped == value else "E'") + escaped.replace("'", "''") + "'"


DIALECT = PostgreSQL()


def from_url(given: Any, writes: bool) -> AbstractContextManager[Any]:
    url = urls.parsed(given, "postgresql+psycopg")
    return urls.engine_for(url.set(query={"connect_timeout": "10", **url.query}))


class Session(LinkedSession):
    dialect = DIALECT
    has_temporary_tables = True

    def __init__(self, connection: Any, timeout: float | None, *, is_callers: bool) -> None:
        self._reading: ExitStack | None = None
        self._may_fail = self._gathers = self._compiles = False
        self._found_jit = "off"
        # The earlier value of each setting that we have changed until the transaction ends.
        self._replaced: dict[str, str] = {}
        # The settings that an enclosing transaction of ours has changed, and will put back.
        self._lasting: set[str] = set()
        super().__init__(connection, timeout, is_callers=is_callers)

    def table_size(self, name: Sequence[str]) -> float | None:
        whole = ".".join(map(self.dialect.identifier, name))
        found = self.fetch(fill(self._sql.table_size, {"whole": whole})).rows
        return max(0, found[0][0]) if found else None

    def expected_rows(self, query: str) -> float:
        top_node = self.fetch(fill(self._sql.explain, protected(query, self.dialect))).rows[0][0]
        return float(re.findall(r" rows=(\d+) ", top_node)[-1])

    @property
    def gathers_in_parallel(self) -> bool:
        return bool(self._driver.info.server_version >= 160000)

    def can_stage(self) -> bool:
        return bool(self.fetch(self._sql.may_stage).rows[0][0])

    def version(self) -> str:
        return str(self.fetch(self._sql.version).rows[0][0]).split()[1]

    def close(self) -> None:
        with self._as_errors():
            self._end_reading()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        self.close()
        with super().snapshot(), closing(self):
            yield

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.close()
        goes_on = self._in_transaction() or self._is_callers
        with super().transaction():
            try:
                yield
                if goes_on and self._replaced:
                    self._send(fill(self._sql.set_locally, self._replaced))
            finally:
                self._replaced = {}

    @contextmanager
    def keeping_temporary_tables(self) -> Iterator[None]:
        """In one transaction, since a pooler may give the next one to another connection."""
        with self.transaction(), ExitStack() as stack:
            self._set(self._sql.settings)
            for name in ("_replaced", "_lasting"):
                stack.callback(setattr, self, name, getattr(self, name))
            self._lasting, self._replaced = {*self._sql.settings}, {}
            self._is_writing = False
            with closing(self):
                yield

    def attempt(self) -> AbstractContextManager[object]:
        self._may_fail = True
        (stack := ExitStack()).callback(setattr, self, "_may_fail", False)
        return stack

    def gathering(self) -> AbstractContextManager[object]:
        self._gathers = True
        (stack := ExitStack()).callback(setattr, self, "_gathers", False)
        return stack

    def compiling(self) -> AbstractContextManager[object]:
        self._compiles = True
        (stack := ExitStack()).callback(setattr, self, "_compiles", False)
        return stack

    @contextmanager
    def _guard(self, reads: Sequence[Cases]) -> Iterator[None]:
        """Statements that only read share one transaction or savepoint, which is rolled back with
        our settings. An error ends it, and so leaves the caller's own transaction usable."""
        settings = dict(self._sql.settings)
        if any(cases.label_table for cases in reads):
            settings |= self._sql.join_settings
        if self._is_writing:
            self._set(settings)
            with (
                self._undone_on_error() if reads or self._may_fail else nullcontext(),
                self._tuned(),
            ):
                yield
            return
        if not self._reading:
            self._reading = ExitStack()
            is_inside = self._in_transaction()
            scope = self._undone_on_error(always=True) if is_inside else self._rolled_back()
            self._reading.enter_context(scope)
        try:
            self._set(settings | self._sql.read_only)
            with self._tuned():
                yield
        except BaseException:
            self._end_reading()
            raise

    def _set(self, settings: dict[str, str]) -> None:
        done = {*self._replaced, *self._lasting}
        if new := {name: value for name, value in settings.items() if name not in done}:
            before = self._swapped(new)
            self._replaced = self._replaced | before
            self._found_jit = before.get("jit", self._found_jit)

    @contextmanager
    def _tuned(self) -> Iterator[None]:
        """For one statement. After an error, the rollback restores these settings."""
        settings = dict(self._sql.gathering_settings) if self._gathers else {}
        if self._compiles:
            settings |= self._sql.compiling_settings | {"jit": self._found_jit}
        before = settings and self._swapped(settings)
        yield
        if before:
            self._swapped(before)

    def _swapped(self, settings: dict[str, str]) -> dict[str, str]:
        before = self._send(fill(self._sql.set_locally, settings)).rows[0][::2]
        return dict(zip(settings, before, strict=True))

    def _end_reading(self) -> None:
        if reading := self._reading:
            self._reading, self._replaced = None, {}
            reading.close()

    @contextmanager
    def _undone_on_error(self, always: bool = False) -> Iterator[None]:
        self._send(self._sql.savepoint)
        is_kept = False
        try:
            yield
            is_kept = not always
        finally:
            if not self._is_lost():
                if not is_kept:
                    self._send(self._sql.undo)
                self._send(self._sql.release)

    def _send(self, sql: str) -> Rows:
        """Never as a prepared statement, which would stay behind on a pooler's connection."""
        with ExitStack() as stack:
            if (threshold := getattr(self._driver, "prepare_threshold", None)) is not None:
                self._driver.prepare_threshold = None
                stack.callback(setattr, self._driver, "prepare_threshold", threshold)
            return super()._send(sql)

    def _lacks_memory(self, error: Exception) -> bool:
        """A full /dev/shm is reported as a full disk, and too large an array as a passed limit."""
        state = getattr(getattr(error, "orig", error), "sqlstate", None)
        return state in ("53100", "53200", "54000")

    def _begin_snapshot(self) -> None:
        self._send(self._sql.snapshot)

    def _begin_writing(self) -> None:
        self._send(self._sql.writing)

    def _driver_in_transaction(self) -> bool:
        return bool(self._driver.info.transaction_status)

    def _cursor(self) -> Any:
        from psycopg import Cursor
        from psycopg.rows import tuple_row

        return Cursor(self._driver, row_factory=tuple_row)

    def _type(self, column: Sequence[Any]) -> str:
        from psycopg.postgres import types

        if not (known := types.get(column[1])):
            return "other"
        if column[1] == known.array_oid:
            return "array"
        is_whole = known.name == "numeric" and column[5] == 0
        return "integer" if is_whole else _TYPES.get(known.name, known.name)
