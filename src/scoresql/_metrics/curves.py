"""What the curves share."""

from dataclasses import replace
from typing import Any

from scoresql._model import arguments as check
from scoresql._model.cases import Cases
from scoresql._model.columns import Columns
from scoresql._model.metric import Metric
from scoresql._model.request import GroupSize, Request


def curve(
    metric: Metric, cases: Cases, columns: Columns, points: int | None, **options: Any
) -> Request:
    """`cases` hold just the columns that the curve reads."""
    request = Request(
        metric,
        metric.name,
        cases,
        columns,
        {**options, "points": None},
        ("points_where",),
        row_key_columns=("threshold",),
    )
    if points is None:
        return replace(request, needs=("every_point",), size=GroupSize(roles=("score",)))
    return replace(request, options={**options, "points": check.whole("points", points, 2, 10**9)})
