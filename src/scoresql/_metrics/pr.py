"""The precision-recall curve."""

from typing import Annotated

from scoresql._metrics.curves import curve
from scoresql._metrics.shared import NORTH, POINTS
from scoresql._model.cases import Cases
from scoresql._model.columns import amounts, rates, scores
from scoresql._model.metric import Answer, Metric
from scoresql._model.request import Request


def request(cases: Cases, /, points: Annotated[int | None, POINTS] = 1000) -> Request:
    """At most `points` exact points of the precision-recall curve; `None` gives all."""
    columns = scores("threshold") | amounts("tp fp fn") | rates("precision recall f1")
    return curve(METRIC, cases.reading("pr", "label", "score"), columns, points)


METRIC = Metric(
    name="pr",
    purpose="Exact points of the precision-recall curve.",
    example="scores.csv --label outcome --positive fraud --score p --format json",
    request=request,
    variants=[{}, {"points": None}, {"points": 6}],
    plot="pr",
    answers=[Answer({"precision": [1, 2 / 3, 3 / 7, 1 / 2, 2 / 5]}, cases=NORTH)],
)
