"""Which saved rows a save replaces. It must not take a group that a filter merely left out."""

from scoresql._model.cases import Cases, Group
from scoresql._model.fragments import Sql
from scoresql._model.period import Period
from scoresql._model.request import Request
from scoresql._model.target import Target
from scoresql._render.dialect import Dialect
from scoresql._render.parsing import columns_in


def matched_groups(request: Request, target: Target, dialect: Dialect) -> list[str]:
    """The `by` columns in which a saved row must equal a new row to be replaced."""
    cases, asked = request.cases.as_described, asked_groups(request, target)
    if not (target.key or target.replace):
        return []
    if may_cut_period(request, dialect):
        return request.groups
    whole = {_column_name(cases.by[name]) for name in asked} - {None}
    filtered = _filtered_columns(cases, dialect)
    return asked if filtered is not None and filtered <= whole else request.groups


def asked_groups(request: Request, target: Target) -> list[str]:
    """Those in `replace`, and a period that has `since` or `until`."""
    has_range = request.cases.as_described.dates and (target.key or target.replace)
    return [
        name
        for name in request.groups
        if name in target.replace or (has_range and name == request.period_name)
    ]


def may_cut_period(request: Request, dialect: Dialect) -> bool:
    """Can `where` keep only a part of a period, or of a rolling window?"""
    cases = request.cases.as_described
    if not (cases.period and cases.where):
        return False
    column, filtered = cases.period.column, _filtered_columns(cases, dialect)
    read = columns_in(column, dialect) if isinstance(column, Sql) else {column.lower()}
    if read is not None and filtered is not None and not read & filtered:
        return False
    is_date = isinstance(column, str) and cases.profile.types.get(str(cases.period_key)) == "date"
    return not (is_date and cases.period.every == "day" and cases.period.rolling == 1)


def _filtered_columns(cases: Cases, dialect: Dialect) -> set[str] | None:
    if isinstance(cases.where, Sql):
        return columns_in(cases.where, dialect)
    return {name.lower() for name in cases.where or {}}


def _column_name(group: Group) -> str | None:
    column = group.column if isinstance(group, Period) else group
    return column.lower() if isinstance(column, str) else None
