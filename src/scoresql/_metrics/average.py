"""A metric's mean over groups. It is no metric of its own, and follows any of one row a group."""

from dataclasses import replace
from typing import Any

from scoresql._model import arguments as check
from scoresql._model.columns import Kind, wholes
from scoresql._model.errors import ScoreSqlError, suggestion
from scoresql._model.request import Average, Request

WEIGHTS = ("equal", "rows", "positives")


def averaged(request: Request, over: Any, weight: Any) -> Request:
    if request.average:
        raise ScoreSqlError(
            "This query is already an average. To average over several columns, list them "
            "all in one `over`."
        )
    if request.row_keys:
        raise ScoreSqlError(
            f"An average needs one row for each group, but {request.name} gives one for each "
            f"{request.row_keys[0]}."
        )
    names = check.several(over)
    for name in names or [None]:
        if name not in request.groups:
            fix = suggestion(str(name), request.groups) if request.groups else "Put it in `by`."
            raise ScoreSqlError(
                f"Only a `by` column can be averaged over, and {name!r} is not one. {fix}"
            )
    cases = request.cases
    has_positives = cases.kind != "classes" and (cases.labels or cases.estimate)
    if check.choice("weight", weight, WEIGHTS) == "positives" and not has_positives:
        raise ScoreSqlError(
            f"{request.name} does not count positives, so it cannot weigh groups by them. "
            "Weigh by 'rows' or 'equal'."
        )
    rates = {name: kind for name, kind in request.columns.items() if kind is Kind.RATE}
    average = Average(names, weight, request.columns)
    return replace(request, columns=wholes("group_count") | rates, average=average, extras=())
