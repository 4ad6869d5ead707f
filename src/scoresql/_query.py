from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

from scoresql import _jobs, _runner, _warnings
from scoresql._arguments import whole
from scoresql._engines.connect import Database, connect
from scoresql._engines.session import Session
from scoresql._files import check_file
from scoresql._request import Request
from scoresql._result import Result
from scoresql._text.render import dialect_named, render
from scoresql._text.saves import Target


@dataclass(frozen=True, repr=False, eq=False)
class Query:
    """A metric that is ready to be run, printed or saved. The metric methods make these."""

    _request: Request

    def run(
        self,
        db: Database | None = None,
        *,
        timeout: float | None = None,
        plan: str = "auto",
        max_rows: int = _runner.MAX_ROWS,
    ) -> Result:
        """Compute the metric in the database, which is only read.

        Args:
            db: A URL, Engine, Connection or SparkSession. Left out, it is DuckDB for a file,
                else `SCORESQL_DB`.
            timeout: Seconds after which the statement is cancelled on the server.
            plan: "portable" forces the plain window SQL.
            max_rows: A result with more rows is refused, so that no table is pulled by mistake.
        """
        max_rows = whole("max_rows", max_rows, 1, 10**12)
        with self._connect(db, timeout) as session:
            result = _runner.run(self._request, session, plan, max_rows)
        _warnings.warn(self._request, result)
        return result

    def sql(self, dialect: str, *, plan: str = "auto") -> str:
        """One SELECT for "postgresql", "oracle", "duckdb" or "spark", made without a connection."""
        return render(self._request, dialect_named(dialect), plan)

    def save(
        self,
        db: Database | None,
        table: str,
        *,
        key: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> None:
        """Write the result into a table, inside the database. The table is created if need be.

        The key's values are saved as further columns, and rows saved before with the same key are
        replaced, in one transaction; with no key the rows are appended. On a Connection, that
        transaction is the caller's, who commits it.
        """
        target = Target.checked(self._request, table, key)
        _jobs.run([_jobs.Task(self._request, target, ())], db, timeout)

    def explain(self, db: Database | None = None, *, plan: str = "auto") -> str:
        """The engine's plan for the query, which is not run."""
        with self._connect(db, None) as session:
            return _runner.explain(self._request, session, plan)

    def parallel(self, degree: int | None) -> "Query":
        """This query with the hint PARALLEL(degree) on Oracle. Other engines decide themselves."""
        degree = None if degree is None else whole("degree", degree, 1, 32767)
        return Query(replace(self._request, parallel=degree))

    def _connect(
        self, db: Database | None, timeout: float | None
    ) -> AbstractContextManager[Session]:
        for path in self._request.files:
            check_file(path)
        return connect(db, timeout, for_file=bool(self._request.files))

    def __repr__(self) -> str:
        return f"<scoresql.Query {self._request.name}: call .run(db) or .sql(dialect)>"
