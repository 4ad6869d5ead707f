from dataclasses import dataclass
from pathlib import Path

from scoresql import _faults, _runner
from scoresql._engines.connect import Database, connect
from scoresql._request import Request
from scoresql._result import Result
from scoresql._text.render import dialect_named, render


@dataclass(frozen=True, repr=False, eq=False)
class Query:
    """A metric that is ready to be run or printed. The metric methods make these."""

    _request: Request

    def run(
        self, db: Database | None = None, *, timeout: float | None = None, plan: str = "auto"
    ) -> Result:
        """Compute the metric in the database, which is only read.

        Args:
            db: A URL, Engine or Connection. Left out, it is DuckDB for a file, else `SCORESQL_DB`.
            timeout: Seconds after which the statement is cancelled on the server.
            plan: "portable" forces the plain window SQL.
        """
        source = self._request.cases.source
        if isinstance(source, Path):
            _faults.check_file(source)
        with connect(db, timeout, for_file=isinstance(source, Path)) as session:
            result = _runner.run(self._request, session, plan)
        _runner.warn(self._request, result)
        return result

    def sql(self, dialect: str, *, plan: str = "auto") -> str:
        """One SELECT for "postgresql", "oracle" or "duckdb", made without a connection."""
        return render(self._request, dialect_named(dialect), plan)

    def __repr__(self) -> str:
        return f"<scoresql.Query {self._request.name}: call .run(db) or .sql(dialect)>"
