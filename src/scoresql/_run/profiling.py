"""A look at the database before a statement is written: the columns' types and the data's shape."""

import re
from functools import partial

from scoresql._engines.session import Session
from scoresql._metrics.request import Request
from scoresql._model.cases import Cases
from scoresql._model.errors import ScoreSqlError
from scoresql._model.profile import Sample
from scoresql._model.sources import Frame
from scoresql._render import sources, statements
from scoresql._render.plans import depends_on_data, ranked_cases
from scoresql._run import column_types
from scoresql._steps.plans.tuning import TUNING

_FEW_GROUPS = 100
_MOST_CATEGORIES = 1000


def sample(request: Request, cases: Cases, session: Session, rows: int) -> Sample:
    """Of the request's own cases or its baseline."""
    scores = [role for role in cases.numbers if role != "weight"][:1]
    roles = [role for role in request.layout.size.roles if role in cases.columns]
    statement = statements.sample(cases, session.dialect, rows, [scores, roles])
    [row] = session.fetch(statement, reads=[cases]).rows
    counts = list(map(int, row))
    seen, positives, early_groups, groups, different, row_values, *of_features = counts
    pairs = list(zip(of_features[::2], of_features[1::2], strict=True))
    return Sample(seen, positives, early_groups, groups, different, row_values, pairs)


def with_facts(request: Request, session: Session) -> Request:
    """The request, knowing its columns' types and whether its source can be read twice alike."""

    def known(cases: Cases) -> Cases:
        types = column_types.checked(cases, session)
        cases = cases.knowing(types=types, gathers_in_parallel=session.gathers_in_parallel)
        if session.dialect.recomputes_steps:
            cases = cases.knowing(picked_by=_picked_by(cases, session))
        if not sources.is_repeatable(cases, session.dialect):
            return cases
        name = None if isinstance(cases.source, Frame) else sources.table_name(cases.source)
        rows = session.remembered(tuple(name), partial(session.table_size, name)) if name else 0
        return cases.knowing(is_table=rows is not None, rows=rows or 0)

    request = request.with_each(known)
    if not request.baseline:
        return request
    for key, error in column_types.unlike_features(request.cases, request.baseline).items():
        request = _without_empty_type(request, key, error, session)
    return request


def _picked_by(cases: Cases, session: Session) -> str | None:
    """The user's own SQL may show it. Only the engine's plan shows what a view holds."""
    dialect = session.dialect
    if (word := sources.picked_by(cases, dialect)) or not dialect.picking_in_plans:
        return word
    plan = "\n".join(
        row[-1]
        for sql in statements.source_plans(cases, dialect)
        for row in session.remembered(sql, partial(session.fetch, sql)).rows
    )
    found = (cause for cause, shown in dialect.picking_in_plans.items() if re.search(shown, plan))
    return next(found, None)


def _without_empty_type(request: Request, key: str, error: Exception, session: Session) -> Request:
    """A column that holds no value at all has a type by chance, and takes the other side's."""
    if session.bills_reads:
        raise error

    def untyped(cases: Cases) -> Cases:
        first = sample(request, cases, session, TUNING.sample_rows)
        if first.feature_values[cases.feature_keys.index(key)][1]:
            return cases
        return cases.knowing(types={k: t for k, t in cases.profile.types.items() if k != key})

    changed = request.with_each(untyped)
    if all(key in cases.profile.types for cases in changed.all_cases):
        raise error
    return changed


def with_shape(request: Request, session: Session, requested_plan: str) -> Request:
    """The request, with a look at the first rows if a plan or a check depends on them."""
    if session.bills_reads:
        return request
    ranked, dialect = ranked_cases(request), session.dialect
    has_choice = depends_on_data(request, dialect, requested_plan)

    def looked_at(cases: Cases) -> Cases:
        if not (cases.categorical_keys or (has_choice and cases is ranked)):
            return cases
        first = sample(request, cases, session, TUNING.sample_rows)
        _refuse_identifiers(cases, first)
        values = max([first.scores, *(different for different, _ in first.feature_values)])
        has_labels = first.rows and "label" in cases.labels and cases.kind != "counts"
        is_large = first.rows == TUNING.sample_rows
        if is_large and not cases.profile.is_table:
            cases = cases.knowing(
                rows=session.expected_rows(statements.chosen_rows(cases, dialect))
            )
        return cases.knowing(
            first_rows=first,
            has_many_scores=is_large and values > TUNING.many_scores * first.rows,
            has_many_groups=first.groups > _FEW_GROUPS or first.has_groups_in_turn,
            prevalence=first.positives / first.rows if has_labels else None,
        )

    return request.with_each(looked_at)


def _refuse_identifiers(cases: Cases, first: Sample) -> None:
    named = zip(cases.feature_keys, cases.features.columns, first.feature_values, strict=True)
    for key, name, (different, rows) in named:
        is_many = different > _MOST_CATEGORIES or different > max(30, 0.9 * rows)
        if is_many and key in cases.categorical_keys:
            raise ScoreSqlError(
                f"The feature {name!r} has {different:,} categories in {rows:,} rows, as a case id "
                "would. Leave it out, or merge its values with Sql(...). If it is a number, give "
                "it a numeric type, and in a CSV file list any other text in `missing`."
            )
