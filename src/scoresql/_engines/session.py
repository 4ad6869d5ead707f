"""What the runner needs of any engine."""

import logging
import re
import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from scoresql._errors import ScoreSqlError
from scoresql._text.dialects import Dialect

_log = logging.getLogger("scoresql")


class StatementError(ScoreSqlError):
    """The engine refused a statement."""


@dataclass(frozen=True)
class Rows:
    names: list[str]
    # For each column "integer", "number" or the name of another type.
    types: list[str]
    rows: list[tuple[Any, ...]]


def type_kind(name: str) -> str:
    """An engine's name for a type, as `Rows.types` has it."""
    kinds = {
        "integer": r"\w*int(eger)?|decimal\(\d+, ?0\)",
        "number": r"\w*(float|double|number)|decimal.*",
        "text": r"\w*(char|string).*",
    }
    return next((k for k in kinds if re.fullmatch(kinds[k], name.lower())), name.lower())


class Session(ABC):
    def __init__(self, dialect: Dialect, timeout: float | None) -> None:
        self.dialect = dialect
        # Is a transaction open that the caller began?
        self.is_in_callers_transaction = False
        self.translates_schemas = False
        self._timeout = timeout
        self._started = time.monotonic()

    def fetch(self, *statements: str) -> Rows:
        """The rows of the last statement. The timeout, Ctrl-C and SIGTERM stop it on the server."""
        sql = ";\n".join(statements)
        started = time.monotonic()
        left = None if self._timeout is None else self._timeout - (started - self._started)
        # Drivers block, so the statement gets a thread and this one stays free to cancel it.
        with _deferring_sigterm(), ThreadPoolExecutor(1) as pool:
            statement = pool.submit(self._execute, statements)
            try:
                finished = wait([statement], left).done
            finally:
                # Repeated, because a cancel that arrives ahead of the statement is ignored.
                while not statement.done():
                    self._cancel()
                    wait([statement], 0.5)
                _log.info("%.3f s on %s:\n%s", time.monotonic() - started, self.dialect.title, sql)
        if not finished:
            raise ScoreSqlError(
                f"The query was cancelled after its timeout of {self._timeout:g} s. "
                "Raise `timeout`, or narrow the rows with `where`."
            )
        return statement.result()

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[None]:
        """Inside, all statements see the same rows, where the engine offers that."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Inside, statements may write, and all land or none does, where the engine offers that."""

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def _execute(self, statements: Sequence[str]) -> Rows: ...

    @abstractmethod
    def _cancel(self) -> None: ...


class _Terminated(BaseException):
    pass


@contextmanager
def _deferring_sigterm() -> Iterator[None]:
    """SIGTERM would end the process and leave the statement running. It waits for the cancel."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def interrupt(*_: object) -> None:
        raise _Terminated

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except _Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        raise SystemExit(128 + signal.SIGTERM) from None
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
