"""DuckDB: embedded for files, or a database of the user's."""

import os
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from scoresql._engines.links import LinkedSession
from scoresql._engines.session import StatementError, cause, type_of
from scoresql._model.cases import Cases
from scoresql._model.dialect import Dialect
from scoresql._model.errors import ScoreSqlError
from scoresql._model.sources import Frame
from scoresql._render.templates import dialect_macros, fill

# What DUCKDB_KEYWORDS() calls reserved or type_function, and the functions that take no brackets.
_RESERVED = """
    all analyse analyze and anti any array as asc asof asymmetric at authorization between binary
    both by case cast check collate collation column columns concurrently constraint create cross
    current_catalog current_date current_role current_schema current_time current_timestamp
    current_user default deferrable desc describe distinct do else end except false fetch for
    foreign freeze from full generated glob group having ilike in initially inner intersect into
    is isnull join lambda lateral leading left like limit localtime localtimestamp map natural not
    notnull null offset on only or order outer overlaps pivot pivot_longer pivot_wider placing
    positional primary qualify references returning right select semi session_user show similar
    some struct summarize symmetric table tablesample then to trailing true try_cast tuple union
    unique unpack unpivot user using variadic verbose when where window with
"""
_TYPES = {
    r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DECIMAL\(\d+,0\)": "integer",
    "DECIMAL.*": "decimal",
    "FLOAT": "float32",
    "DOUBLE": "float64",
    "VARCHAR": "text",
    "TIMESTAMP(TZ.*|.* WITH TIME ZONE)": "timestamptz",
    r"TIMESTAMP\w*": "timestamp",
}
# DuckDB would let two transactions of one process add the same key.
_WRITER = threading.RLock()

# The libraries whose columns may hold any Python objects.
_UNTYPED = ("pandas", "numpy")


class DuckDB(Dialect):
    name = "duckdb"
    title = "DuckDB"
    grammar = "duckdb"
    plans = ("feature_sets", "ranks", "bands", "tallies")
    evidence = "scoresql's tests run this SQL on DuckDB, and compare with scikit-learn."
    client = "duckdb DATABASE -f {}"
    reads_files = True
    joins_totals = True
    reserved = frozenset(_RESERVED.split())


DIALECT = DuckDB()


@contextmanager
def embedded() -> Iterator[Any]:
    """A database in memory, which spills into a temporary folder."""
    with (
        tempfile.TemporaryDirectory(prefix="scoresql-") as folder,
        _opened(":memory:", False, {"temp_directory": folder}) as connection,
    ):
        # By default the calendar is that of the machine's locale.
        connection.execute(dialect_macros(DIALECT).use_gregorian)
        yield connection


def from_url(given: Any, writes: bool) -> AbstractContextManager[Any]:
    from scoresql._engines import urls

    url = urls.parsed(given, "duckdb")
    file = url.database or ":memory:"
    # Such as :memory: or md:name, which are no files.
    if re.match(r":memory:|\w{2,}:", file) and not Path(file).exists():
        return _opened(file, False, dict(url.query))
    # DuckDB would create the file.
    if not Path(file).exists():
        raise ScoreSqlError(f"The DuckDB file {file!r} does not exist. Check the path.")
    return _opened(file, not writes, dict(url.query))


def _opened(file: str, is_read_only: bool, config: dict[str, Any]) -> AbstractContextManager[Any]:
    import duckdb

    if limit := os.environ.get("SCORESQL_MEMORY_LIMIT"):
        config = {"memory_limit": limit, **config}
    try:
        return duckdb.connect(file, read_only=is_read_only, config=config)
    except duckdb.Error as error:
        if not is_read_only or "different configuration" not in str(error):
            from scoresql._engines.urls import hidden

            raise ScoreSqlError(f"Cannot open DuckDB: {hidden(cause(error), config)}") from None
    # This process has the file open for writing, and a second connection must be alike.
    return _opened(file, False, config)


def _readable(frame: Frame) -> Any:
    data = frame.data
    schema = data.collect_schema() if frame.library == "polars" else getattr(data, "schema", None)
    names = [str(name) for name in (data if frame.library in _UNTYPED else _names(schema))]
    # DuckDB would give the first for either.
    if alike := [name for name in names if sum(name.lower() == n.lower() for n in names) > 1]:
        raise ScoreSqlError(
            f"The frame's columns {alike} differ at most in letter case. Rename one."
        )
    if frame.library not in _UNTYPED:
        return data
    for name, values in frame.data.items():
        if str(values.dtype) == "object" and (plain := _without_numpy_scalars(values)) is not None:
            data = data.copy() if data is frame.data else data
            data[name] = plain
    if frame.library != "pandas":
        return data
    # It knows neither periods nor intervals, such as pd.cut gives.
    kinds = {
        name: str(getattr(getattr(kind, "categories", None), "dtype", kind))
        for name, kind in data.dtypes.items()
    }
    odd = {
        name: "string" for name, kind in kinds.items() if kind.startswith(("period", "interval"))
    }
    return data.astype(odd) if odd else data


def _without_numpy_scalars(values: Any) -> Any:
    """Among Python objects, DuckDB would read NumPy's numbers as text. None if there are none."""
    import numpy

    numbers = (numpy.integer, numpy.floating, numpy.bool_)
    if not any(issubclass(kind, numbers) for kind in set(map(type, values))):
        return None

    def plain(value: Any) -> Any:
        # By its text, so that a float32 0.7 stays 0.7.
        if isinstance(value, numpy.floating):
            return float(str(value))
        return value.item() if isinstance(value, numbers) else value

    return numpy.array(list(map(plain, values)), dtype=object)


def _names(schema: Any) -> list[str]:
    return list(schema.names() if callable(schema.names) else schema.names)


class Session(LinkedSession):
    dialect = DIALECT
    has_temporary_tables = True
    survives_errors = False

    def table_size(self, name: Sequence[str]) -> float | None:
        found = self.fetch(fill(self._sql.table_size, {"last": name[-1]})).rows
        return found[0][0] if found else None

    @contextmanager
    def viewing(self, frame: Frame) -> Iterator[None]:
        if frame.library == "pyspark":
            super().viewing(frame)
        try:
            with self._as_errors():
                self._driver.register(frame.name, _readable(frame))
        except ImportError as error:
            raise ScoreSqlError(f"DuckDB needs PyArrow for this frame: {error}") from None
        try:
            with self._typing_all_values(frame):
                yield
        finally:
            # In a transaction that has failed, the rollback removes it.
            with suppress(StatementError), self._as_errors():
                self._driver.unregister(frame.name)

    @contextmanager
    def _typing_all_values(self, frame: Frame) -> Iterator[None]:
        """DuckDB types a column of objects by a sample, and rounds the rest to fit."""
        columns = [values for _, values in frame.data.items()] if frame.library in _UNTYPED else []
        if all(str(values.dtype) != "object" for values in columns):
            yield
            return
        [[before]] = self.fetch(self._sql.pandas_sample).rows
        self.fetch(fill(self._sql.set_pandas_sample, max(before, len(columns[0]))))
        try:
            yield
        finally:
            with suppress(StatementError), self._as_errors():
                self._driver.execute(fill(self._sql.set_pandas_sample, before))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(_WRITER)
            stack.enter_context(super().transaction())
            yield

    def _guard(self, reads: Sequence[Cases]) -> AbstractContextManager[object]:
        return super()._guard(reads) if self._is_alchemy else nullcontext()

    def _begin(self) -> None:
        if not self._is_alchemy:
            self._send(self._sql.begin)
        super()._begin()

    def _commits_by_itself(self) -> bool:
        return not self._is_alchemy or super()._commits_by_itself()

    def _driver_in_transaction(self) -> bool:
        first, second = (self._send(self._sql.transaction_number).rows for _ in range(2))
        return first == second

    def _cursor(self) -> Any:
        # Its cursor() is another connection, which sees neither our transaction nor our frames.
        return self._driver

    def _lacks_memory(self, error: Exception) -> bool:
        return "Out of Memory Error" in str(error)

    def _cancel(self) -> None:
        self._driver.interrupt()

    def _type(self, column: Sequence[Any]) -> str:
        return type_of(str(column[1]), _TYPES)
