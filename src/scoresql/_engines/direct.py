"""Sessions on an engine where each statement stands alone, and a failed save is not rolled back."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from scoresql._engines.session import Rows, Session, StatementError
from scoresql._model.cases import Cases


def driver_connection(given: Any) -> Any:
    """The driver's own connection, which a SQLAlchemy Connection wraps."""
    return given.connection.driver_connection if hasattr(given, "exec_driver_sql") else given


class DirectSession(Session):
    rolls_back = False

    def snapshot(self) -> AbstractContextManager[None]:
        return nullcontext()

    def transaction(self) -> AbstractContextManager[None]:
        return nullcontext()

    def _execute(self, statements: Sequence[str], reads: Sequence[Cases]) -> Rows:
        try:
            for sql in statements:
                rows = self._send(sql)
        except Exception as error:
            reason = self._reason(error)
            raise StatementError(f"{self.dialect.title} refused the query: {reason}") from None
        return rows

    @abstractmethod
    def _send(self, sql: str) -> Rows: ...
