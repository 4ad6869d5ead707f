"""A request and its plan as one statement, and the quick looks at a source."""

from collections.abc import Mapping, Sequence
from typing import Any

from scoresql._metrics.average import mean_of
from scoresql._metrics.request import Request
from scoresql._model.cases import Cases
from scoresql._model.dialect import Dialect
from scoresql._model.errors import ScoreSqlError
from scoresql._render import sources
from scoresql._render.graph import Graph, statement
from scoresql._render.plans import PORTABLE, Planned, header
from scoresql._render.templates import rendered
from scoresql._render.tokens import finished
from scoresql._steps import conversions
from scoresql._steps.plans.portable import Plan, Tallies
from scoresql._steps.reading import Source
from scoresql._steps.rows import Checks
from scoresql._steps.step import Step, fragment, macro


def select(chosen: Planned, dialect: Dialect, diagnostics: tuple[str, ...] = ()) -> str:
    """The statement that a user gets, on the best plan for what is known."""
    return render(chosen.request, dialect, chosen.plans[0], diagnostics=diagnostics)


def composed(
    request: Request, dialect: Dialect, plan: Plan = PORTABLE, diagnostics: tuple[str, ...] = ()
) -> Step:
    """The last step of the request's statement."""
    checks = Checks(
        squares=request.checks.squares,
        probabilities=request.checks_probabilities,
        diagnostics=diagnostics,
        period=request.cases.period_key,
        joins_groups=dialect.limits_window_size and not _changing_rows(request, dialect),
    )
    source = Source(
        request.cases,
        dialect,
        checks,
        other=request.baseline,
        is_tallied=isinstance(plan, Tallies),
        is_averaged=bool(request.average),
    )
    result = request.statement(source, plan)
    if request.average and source.rows_read:
        result = mean_of(result, source.rows_read, request.average)
    return result.named("metric")


def render(
    request: Request,
    dialect: Dialect,
    plan: Plan = PORTABLE,
    *,
    diagnostics: tuple[str, ...] = (),
    most_rows: int | None = None,
    key: Mapping[str, Any] | None = None,
    is_empty: bool = False,
) -> str:
    """The columns `diagnostics` follow the groups. With `key`, its columns follow the result's.
    With `is_empty` too, the statement gives those but no rows."""
    graph = Graph(composed(request, dialect, plan, diagnostics), dialect)
    steps = graph.written()
    if any(step.is_stored for step in steps) and (changing := _changing_rows(request, dialect)):
        raise ScoreSqlError(
            f"On {dialect.title}, {request.name} reads its source more than once, and with "
            f"{changing} each read may give other rows. Store the rows in a table first."
        )
    own_steps = list(dict.fromkeys(text for one in graph.sources for text in one.own_steps))
    query = rendered(
        dialect,
        "statements/select",
        own_steps=[] if dialect.has_own_settings else own_steps,
        steps=steps[:-1] if key is None else steps,
        result=steps[-1],
        parallel=request.parallel,
        most_rows=most_rows,
        key=key,
        is_empty=is_empty,
    )
    if dialect.has_own_settings:
        query = rendered(dialect, "statements/under_settings", own_steps=own_steps, query=query)
    return finished("\n".join([*(f"-- {line}" for line in header(plan)), query]))


def _changing_rows(request: Request, dialect: Dialect) -> str | None:
    """What may give each pass over a source rows of its own, such as LIMIT."""
    sides = request.all_cases if dialect.recomputes_steps else []
    causes = (cases.profile.picked_by or sources.picked_by(cases, dialect) for cases in sides)
    return next(filter(None, causes), None)


def all_columns(cases: Cases, dialect: Dialect) -> str:
    return statement(fragment("statements/probes/all_columns", table=cases), dialect)


def types(cases: Cases, dialect: Dialect) -> str:
    table = sources.describe(cases, dialect, is_raw=True)
    return statement(fragment("statements/probes/chosen_rows", table=table, is_empty=True), dialect)


def chosen_rows(cases: Cases, dialect: Dialect) -> str:
    query = fragment("statements/probes/chosen_rows", table=cases, is_empty=False)
    return statement(query, dialect)


def source_plans(cases: Cases, dialect: Dialect) -> list[str]:
    """Statements whose results together show what the views in the source hold."""
    query = fragment("statements/probes/chosen_rows", table=cases, is_empty=False)
    ways = (macro(f"dialect.{way}", query=query) for way in ("explain", "explain_tree"))
    return [text for way in ways if (text := statement(way, dialect))]


def sample(cases: Cases, dialect: Dialect, rows: int, varieties: Sequence[Sequence[str]]) -> str:
    # Counting different values is slow, and a few numeric features tell enough.
    counted = {*cases.feature_keys[:5], *cases.categorical_keys}
    probe = fragment(
        "statements/probes/sample",
        table=cases,
        size=rows,
        label=conversions.rough_label(cases, dialect),
        groups=cases.group_keys,
        varieties=[[*cases.group_keys, *columns] for columns in [(), *varieties]],
        features={key: key in counted for key in cases.feature_keys},
    )
    return statement(probe, dialect)


def unscored_labels(cases: Cases, dialect: Dialect) -> str:
    return statement(fragment("statements/probes/unscored_labels", table=cases), dialect)
