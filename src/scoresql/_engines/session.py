"""What the runner needs of any engine."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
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
    # For each column, the name of its type if that is not a number.
    other_types: list[str | None]
    rows: list[tuple[Any, ...]]


class Session(ABC):
    def __init__(self, dialect: Dialect, timeout: float | None) -> None:
        self.dialect = dialect
        self._timeout = timeout
        self._started = time.monotonic()

    def fetch(self, *statements: str) -> Rows:
        """The rows of the last statement. The timeout and Ctrl-C stop it on the server."""
        sql = ";\n".join(statements)
        started = time.monotonic()
        left = None if self._timeout is None else self._timeout - (started - self._started)
        # Drivers block, so the statement gets a thread and this one stays free to cancel it.
        with ThreadPoolExecutor(1) as pool:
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
    def version(self) -> str: ...

    @abstractmethod
    def _execute(self, statements: Sequence[str]) -> Rows: ...

    @abstractmethod
    def _cancel(self) -> None: ...
