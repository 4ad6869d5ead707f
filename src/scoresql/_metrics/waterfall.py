"""The response rate of each lift bin."""

from typing import Annotated

from scoresql._metrics.shared import BINS, NORTH
from scoresql._model import arguments as check
from scoresql._model.cases import Cases
from scoresql._model.columns import rates, wholes
from scoresql._model.metric import Answer, Metric
from scoresql._model.request import GroupSize, Request


def request(cases: Cases, /, bins: Annotated[int, BINS] = 10) -> Request:
    """The response rate of each lift bin beside the base rate."""
    options = {"bins": check.whole("bins", bins, 1, check.MOST_BINS)}
    columns = wholes("bin") | rates("response_rate base_rate")
    cases = cases.reading("waterfall", "label", "score")
    return Request(
        METRIC, "waterfall", cases, columns, options, ("points_where",), size=GroupSize(bins)
    )


METRIC = Metric(
    name="waterfall",
    purpose="The rate of positives in each lift bin, and in all rows.",
    example="scores.csv --label purchased --score p --bins 20",
    request=request,
    variants=[{}, {"bins": 3}],
    plot="waterfall",
    answers=[Answer({"response_rate": [0.5, 0.3]}, {"bins": 2}, NORTH)],
)
