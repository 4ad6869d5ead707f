"""What the runner needs of any engine."""

import logging
import re
import signal
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar

from scoresql._model.cases import Cases
from scoresql._model.dialect import Dialect
from scoresql._model.errors import ScoreSqlError
from scoresql._model.sources import Frame
from scoresql._render.saves import BaseSave
from scoresql._render.templates import dialect_macros, fill, save_macros

_log = logging.getLogger("scoresql")


class StatementError(ScoreSqlError):
    """The engine refused a statement."""


class OutOfMemoryError(StatementError):
    """The server lacked the memory for a statement, such as the shared memory for its arrays."""


@dataclass(frozen=True)
class Rows:
    names: list[str]
    # For each column, one of the types that _model/cases.py names, or else the engine's own name.
    types: list[str]
    rows: list[tuple[Any, ...]]
    # How many rows the statement wrote, where the driver tells.
    written: int | None = None


def type_of(name: str, known: Mapping[str, str]) -> str:
    """`known` maps patterns for an engine's names of types to ours."""
    return next((ours for p, ours in known.items() if re.fullmatch(p, name)), name.lower())


class Session(ABC):
    dialect: ClassVar[Dialect]
    # What the engine's transactions can do, which decides the order of a save's statements.
    rolls_back: ClassVar[bool] = True
    creating_commits: ClassVar[bool] = False
    survives_errors: ClassVar[bool] = True
    has_temporary_tables: ClassVar[bool] = False
    # Does a save that replaces some of a key's rows write the others anew?
    rewrites_kept_rows: ClassVar[bool] = False
    # Is a read of the first rows billed as one of all?
    bills_reads: ClassVar[bool] = False
    # Pairs of a value's type and a column's type that holds it whole, beyond the usual.
    more_fits: ClassVar[Collection[tuple[str, str]]] = ()
    # In a message, what says that a label does not suit its column, if the label is not quoted.
    bad_label_mark: ClassVar[str | None] = None

    def __init__(self, timeout: float | None) -> None:
        # Is a transaction open that the caller began?
        self.is_in_callers_transaction = False
        self.translates_schemas = False
        self._sql = dialect_macros(self.dialect)
        self._found: dict[Hashable, Any] = {}
        self._timeout = timeout
        self._started = time.monotonic()

    def fetch(self, *statements: str, reads: Sequence[Cases] = ()) -> Rows:
        """The rows of the last statement. The timeout and signals stop it on the server.

        `reads` holds the cases whose rows it reads, which may call for settings of their own.
        """
        sql = ";\n".join(statements)
        started = time.monotonic()
        left = None if self._timeout is None else self._timeout - (started - self._started)
        # Drivers block, so the statement gets a thread and this one stays free to cancel it.
        with _deferring_signals(), ThreadPoolExecutor(1) as pool:
            statement = pool.submit(self._execute, statements, reads)
            try:
                finished = wait([statement], left).done
            finally:
                refusal = self._cancel_until_done(statement)
                _log.info("%.3f s on %s:\n%s", time.monotonic() - started, self.dialect.title, sql)
        if finished:
            return statement.result()
        limit = f"its timeout of {self._timeout:g} s"
        advice = "Raise `timeout`, or narrow the rows with `where`."
        if statement.exception() and not refusal:
            raise ScoreSqlError(f"The query was cancelled after {limit}. {advice}")
        raise ScoreSqlError(
            f"The query passed {limit}, but could not be cancelled, and ran to its end: "
            f"{refusal or 'the server did not stop it in time'}. {advice}"
        )

    def _cancel_until_done(self, statement: Future[Rows]) -> str | None:
        """Cancels the statement until it has ended. If no attempt got through, gives the reason."""
        reasons: list[str | None] = []
        # Repeated, because a cancel that arrives ahead of the statement is ignored.
        while not statement.done():
            try:
                self._cancel()
                reasons.append(None)
            except Exception as error:
                reasons.append(self._reason(error).rstrip("."))
            wait([statement], 0.5)
        return reasons[-1] if reasons and all(reasons) else None

    def _reason(self, error: Exception) -> str:
        return cause(error)

    @property
    def driver(self) -> str:
        """The package that talks to the engine, with its version."""
        package = self._package()
        return f"{package} {getattr(sys.modules.get(package), '__version__', '')}".strip()

    @abstractmethod
    def _package(self) -> str: ...

    def viewing(self, frame: Frame) -> AbstractContextManager[None]:
        """Inside, the frame is a view."""
        engine = "its own SparkSession" if frame.library == "pyspark" else "DuckDB"
        raise ScoreSqlError(
            f"This frame is read by {engine}, not by {self.dialect.title}. Leave `db` out."
        )

    def remembered(self, key: Hashable, find: Callable[[], Any]) -> Any:
        """What several metrics of a job would each ask the database."""
        if key not in self._found:
            self._found[key] = find()
        return self._found[key]

    def table_size(self, name: Sequence[str]) -> float | None:
        """The estimated rows of a table. None for a view, or if the engine has no use for it."""
        return None

    def expected_rows(self, query: str) -> float:
        """The planner's guess of a query's rows, or 0 if the engine has no use for it."""
        return 0

    @property
    def gathers_in_parallel(self) -> bool:
        return False

    def columns_without_default(self, save: BaseSave) -> list[str]:
        """Those of a table that an INSERT which does not name them leaves NULL."""
        statement = fill(save_macros(self.dialect).columns_without_default, save)
        return [self.dialect.given_name(name) for name, *_ in self.fetch(statement).rows]

    def attempt(self) -> AbstractContextManager[object]:
        """Inside, a statement may fail without ending the transaction, where the engine allows."""
        return nullcontext()

    def gathering(self) -> AbstractContextManager[object]:
        """Inside, statements gather values into arrays, which needs memory."""
        return nullcontext()

    def compiling(self) -> AbstractContextManager[object]:
        """Inside, statements read so many rows that it pays to compile their expressions."""
        return nullcontext()

    def keeping_temporary_tables(self) -> AbstractContextManager[object]:
        """A temporary table that is made inside can be read until the end."""
        return nullcontext()

    def close(self) -> None:  # noqa: B027
        """Ends what the session has begun on its connection, which stays open."""

    def can_stage(self) -> bool:
        """May a result wait in a table of its own?"""
        return True

    def version(self) -> str:
        return str(self.fetch(self._sql.version).rows[0][0]).split()[0]

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[None]:
        """Inside, all statements see the same rows, where the engine offers that."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Inside, statements may write, and all land or none does, where the engine offers that."""

    @abstractmethod
    def _execute(self, statements: Sequence[str], reads: Sequence[Cases]) -> Rows: ...

    @abstractmethod
    def _cancel(self) -> None: ...


def cause(error: Exception) -> str:
    """The driver's own words, without the statement that it quotes."""
    text = str(getattr(error, "orig", None) or error).strip()
    lines = re.split(r"\n\s*(?:LINE \d+:|Help: |Possible |The search space|\n)", text)[0]
    return " ".join(lines.split())[:600]


class _Terminated(BaseException):
    pass


@contextmanager
def _deferring_signals() -> Iterator[None]:
    """SIGTERM and SIGHUP would end the process and leave the statement running. They wait."""
    is_main = threading.current_thread() is threading.main_thread()
    ending = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    deferred = [n for n in ending if is_main and signal.getsignal(n) == signal.SIG_DFL]

    def interrupt(number: int, _: object) -> None:
        # A second signal must not cut the cancelling short.
        handle(signal.SIG_IGN)
        raise _Terminated(number)

    def handle(handler: Any) -> None:
        for number in deferred:
            signal.signal(number, handler)

    handle(interrupt)
    try:
        yield
    except _Terminated as terminated:
        handle(signal.SIG_DFL)
        signal.raise_signal(terminated.args[0])
        raise SystemExit(128 + terminated.args[0]) from None
    finally:
        handle(signal.SIG_DFL)
