"""A metric that is ready to be run, printed or saved."""

import dataclasses
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from scoresql._engines import dialect_named
from scoresql._metrics.average import averaged
from scoresql._metrics.request import Request
from scoresql._metrics.target import Saved, Target
from scoresql._model.arguments import MAX_ROWS, whole
from scoresql._model.cases import Cases, Described
from scoresql._model.errors import ScoreSqlError, warn_caller

# The command's help reads the signatures of Scores, so what runs a query is imported on first use.
if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from scoresql._engines.connect import Database
    from scoresql._present.result import Result


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Query:
    """A metric that is ready to be run, printed or saved. The metric methods make these."""

    _request: Request

    def run(
        self,
        db: "Database | None" = None,
        *,
        timeout: float | None = None,
        plan: str = "auto",
        max_rows: int = MAX_ROWS,
    ) -> "Result":
        """Compute the metric in the database, which is only read.

        Args:
            db: A URL, a SQLAlchemy Engine or Connection, a driver's connection or a SparkSession.
                By default a file or frame is read by its own engine, and a table in `SCORESQL_DB`.
            timeout: Seconds after which the statement is cancelled on the server.
            plan: "auto" chooses from a look at the data. "portable" forces the plain window SQL,
                and "fast" the engine's plan for many distinct scores. The result is the same.
            max_rows: A result with more rows is refused, so that no table is pulled by mistake.
        """
        from scoresql._present.result import Result
        from scoresql._run import runner
        from scoresql._run.warnings import warn

        max_rows = whole("max_rows", max_rows, 1, 10**12)
        with runner.session_for([self._request], db, timeout) as session:
            table = runner.run(self._request, session, plan, max_rows)
        warn(table)
        return Result(table)

    def plot(
        self,
        db: "Database | None" = None,
        *,
        ax: "Axes | None" = None,
        label: str | None = None,
        threshold: float | None = None,
    ) -> "Axes":
        """Run the query and draw its result, as `run(db).plot(ax, ...)` does."""
        from scoresql._present import plots

        if hasattr(db, "figure"):
            raise ScoreSqlError("The first argument of Query.plot is the database. Write ax=ax.")
        plots.check_options(self._request, threshold, label)
        return self.run(db).plot(ax, label=label, threshold=threshold)

    def sql(self, dialect: str, *, plan: str = "auto", db: "Database | None" = None) -> str:
        """One SELECT with no closing semicolon.

        `dialect` is postgresql, oracle, duckdb, spark, trino, clickhouse, bigquery or snowflake.

        Without `db` nothing is connected to, and "auto" means the portable window SQL. With it,
        the statement is the one that `run` would choose for this table as it is now.
        """
        from scoresql._render.statements import select
        from scoresql._run import runner

        [chosen] = runner.planned_for_printing([self._request], dialect_named(dialect), db, plan)
        return select(chosen, dialect_named(dialect))

    def save(
        self,
        db: "Database | None",
        table: str,
        *,
        key: Mapping[str, Any] | None = None,
        replace: str | Iterable[str] = (),
        overwrite: bool = False,
        timeout: float | None = None,
    ) -> Saved:
        """Write the result into a table, inside the database. The table is created if need be.

        The key's values are saved as further columns. With a key, or with `replace`, which names
        `by` columns such as "period", each group of the result replaces the saved rows of the very
        same group and key, in one transaction. Other groups stay. With neither, the rows are
        appended. On a Connection, that transaction is the caller's, who commits it.

        The save is refused if a saved period would come to rest on fewer usable rows. With
        `overwrite` it is not, and it replaces all saved rows that have the key and, in the columns
        of `replace`, values that occur in the result. Periods outside `since` and `until` stay.
        """
        from scoresql._tasks import jobs

        target = Target.checked(self._request, table, key, replace, overwrite)
        [outcome] = jobs.run([jobs.Task(self._request, target, ())], db, timeout)
        assert outcome.saved
        return outcome.saved

    def average(self, over: str | Iterable[str], *, weight: str = "equal") -> "Query":
        """The mean of each rate over the groups of these `by` columns, such as AUC over users.

        Each group counts alike ("equal"), by its "rows" or by its "positives". A group whose rate
        is undefined is left out of that rate's mean.
        """
        return Query(averaged(self._request, over, weight))

    def explain(self, db: "Database | None" = None, *, plan: str = "auto") -> str:
        """The engine's plan for the query, which is not run."""
        from scoresql._run import runner

        with runner.session_for([self._request], db, None) as session:
            return runner.explain(self._request, session, plan)

    def parallel(self, degree: int | None) -> "Query":
        """This query with the hint PARALLEL(degree) on Oracle. Other engines decide themselves."""
        degree = None if degree is None else whole("degree", degree, 1, 32767)
        return Query(dataclasses.replace(self._request, parallel=degree))

    def __repr__(self) -> str:
        return f"<scoresql.Query {self._request.title}: call .run(db) or .sql(dialect)>"


_Options = ParamSpec("_Options")
_Asked = TypeVar("_Asked")
_Answer = TypeVar("_Answer")


def without_notes(function: Callable[_Options, _Answer]) -> Callable[_Options, _Answer]:
    """Python's `help` then shows each argument's type, and not the Option beside it."""
    signature = inspect.signature(function)
    plain = [
        one.replace(annotation=one.annotation.__origin__)
        if hasattr(one.annotation, "__metadata__")
        else one
        for one in signature.parameters.values()
    ]
    function.__signature__ = signature.replace(parameters=plain)  # type: ignore[attr-defined]
    return function


def method(
    request: Callable[Concatenate[Cases, _Options], _Asked],
    answer: Callable[[Cases, _Asked], _Answer],
) -> Callable[Concatenate[Described, _Options], _Answer]:
    """The method that has the options and the docstring of `request`, and answers what it asks."""
    cases, *options = inspect.signature(request).parameters.values()
    own = cases.replace(name="self", annotation=cases.empty)
    signature = inspect.Signature(
        [own, *options], return_annotation=answer.__annotations__["return"]
    )

    def method(self: Described, /, *first: _Options.args, **given: _Options.kwargs) -> _Answer:
        # Otherwise Python's TypeError would name the private function.
        signature.bind(self, *first, **given)
        return answer(self._cases, request(self._cases, *first, **given))

    method.__signature__ = signature  # type: ignore[attr-defined]
    method.__doc__ = request.__doc__
    return without_notes(method)


def as_query(cases: Cases, request: Request) -> Query:
    if cases.estimate and not request.cases.estimate:
        warn_caller(f"{request.name} uses no labels, so estimating them has no effect on it.")
    return Query(request)
