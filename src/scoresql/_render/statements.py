"""A request and its plan as one statement."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scoresql._model.cases import Cases
from scoresql._model.errors import ScoreSqlError
from scoresql._model.request import Request
from scoresql._render import sources, steps
from scoresql._render.dialect import Dialect
from scoresql._render.plans import PORTABLE, TALLIES, Plan, Planned
from scoresql._render.reading import Reading, reading
from scoresql._render.templates import dialect_macros, fill, fill_all, macros, value_of


def select(chosen: Planned, dialect: Dialect, diagnostics: tuple[str, ...] = ()) -> str:
    """The statement that a user gets, on the best plan for what is known."""
    return render(chosen.request, dialect, chosen.plans[0], diagnostics=diagnostics)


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
    """The columns `diagnostics` follow the groups. With `key`, its columns
    follow the result's. With `is_empty` too, the statement gives those but no rows."""
    cases, baseline = _readings(request, dialect, plan, diagnostics)
    options = {**request.options, **({"baseline": baseline} if baseline else {})}
    read = [one.source for one in (cases, baseline, cases.reference) if one]
    plan_macros = macros(dialect, "plans/portable")
    for part in plan.parts:
        own = getattr(macros(dialect, f"plans/{part.name}"), part.macro or str(part.provides))
        setattr(plan_macros, str(part.provides), own)
    taken = {word for source in read for word in re.findall(r"\w+", source.tables_text.lower())}
    over = request.average.over if request.average else ()
    keys = dict(zip(request.cases.by, cases.by.keys, strict=True))
    by = cases.result_by.without(*(keys[name] for name in over))
    changing = _changing_rows(request, dialect)
    with steps.collecting(taken, is_steady=not changing) as collected:
        cases = replace(cases, by=replace(cases.by, is_inner=bool(over)))
        metric = macros(dialect, f"metrics/{request.template}").select
        value_of(metric, cases, plan_macros, **options)
        if average := request.average:
            rates = [name for name in request.columns if name in average.of]
            groups, rows = collected.result_as_step(), collected.cases
            select_means = macros(dialect, "metrics/average").select
            value_of(select_means, groups, list(average.of), rows, cases, by, rates, average.weight)
    settled = collected.settled()
    if changing and any(step.is_stored for step in settled):
        raise ScoreSqlError(
            f"On {dialect.title}, {request.name} reads its source more than once, and with "
            f"{changing} each read may give other rows. Store the rows in a table first."
        )
    return fill(
        macros(dialect, "statements/select").statement,
        header=plan.header,
        own_steps=list(dict.fromkeys(text for source in read for text in source.own_steps)),
        steps=settled,
        result=collected.result,
        by=by,
        parallel=request.parallel,
        most_rows=most_rows,
        key=key,
        is_empty=is_empty,
    )


def _changing_rows(request: Request, dialect: Dialect) -> str | None:
    """What may give each pass over a source rows of its own, such as LIMIT."""
    sides = request.all_cases if dialect.recomputes_steps else []
    causes = (cases.profile.picked_by or sources.picked_by(cases, dialect) for cases in sides)
    return next(filter(None, causes), None)


def _readings(
    request: Request, dialect: Dialect, plan: Plan, diagnostics: tuple[str, ...]
) -> tuple[Reading, Reading | None]:
    """Of the request's cases and of its baseline."""

    def read(cases: Cases, beside: Cases | None = None) -> Reading:
        lower_is_positive = () if cases.higher_is_positive else ("score",)
        return replace(
            reading(cases, dialect, beside),
            diagnostics=tuple(name for name in diagnostics if name == "all_excluded"),
            negated=lower_is_positive if request.negated is None else request.negated,
            needs_squares=request.checks.squares and cases.is_weighted,
        )

    own = request.cases
    cases = replace(read(own, request.baseline), needs_probabilities=request.checks_probabilities)
    cases = replace(cases, diagnostics=diagnostics)
    cases = cases.tallied() if plan == TALLIES else cases
    cases = cases.estimated() if own.estimate else cases
    if own.estimate and own.reference:
        reference = replace(read(own.reference), diagnostics=())
        cases = replace(cases, reference=reference, reference_bins=own.estimate.bins)
    return cases, read(request.baseline, own) if request.baseline else None


def all_columns(cases: Cases, dialect: Dialect) -> str:
    return fill(macros(dialect, "statements/probe").all_columns, sources.describe(cases, dialect))


def types(cases: Cases, dialect: Dialect) -> str:
    return fill(
        macros(dialect, "statements/probe").types, sources.describe(cases, dialect, is_raw=True)
    )


def source_plans(cases: Cases, dialect: Dialect) -> list[str]:
    rows = macros(dialect, "statements/probe").chosen_rows
    return fill_all(
        dialect_macros(dialect).look_through, value_of(rows, sources.describe(cases, dialect))
    )


def sample(cases: Cases, dialect: Dialect, rows: int, varieties: Sequence[Sequence[str]]) -> str:
    macro = macros(dialect, "statements/probe").sample
    return fill(macro, reading(cases, dialect), rows, list(varieties))


def unscored_labels(cases: Cases, dialect: Dialect) -> str:
    macro = macros(dialect, "statements/probe").unscored_labels
    return fill(macro, sources.describe(cases, dialect))
