"""Do the probabilities come true?"""

from collections.abc import Iterable
from typing import Annotated

from scoresql._metrics.cautions import effective_size
from scoresql._metrics.shared import BINS, CI, CONVERT, NORTH, of_probabilities
from scoresql._model import arguments as check
from scoresql._model.cases import Cases
from scoresql._model.columns import amounts, intervals, rates, scores, wholes
from scoresql._model.errors import ScoreSqlError
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import Checks, Request

_STRATEGIES = ("uniform", "quantile")


def request(
    cases: Cases,
    /,
    bins: Annotated[int, BINS] = 10,
    *,
    strategy: Annotated[
        str,
        Option(
            "uniform gives bins of equal width, and quantile gives bins of equal weight.",
            "choice",
            None,
            _STRATEGIES,
        ),
    ] = "uniform",
    edges: Annotated[
        Iterable[float] | None,
        Option("Cut the bins at these scores, such as 0.01,0.05.", "numbers", "SCORES"),
    ] = None,
    ci: Annotated[float | None, CI] = None,
) -> Request:
    """Mean score against observed rate in "uniform" or "quantile" bins, and their mean gap.

    `edges` cuts the bins at these scores instead. `ci` adds an interval for the observed rate.
    """
    z = None if ci is None else check.normal_quantile(ci)
    if edges is not None and (strategy, bins) != ("uniform", 10):
        raise ScoreSqlError("`edges` already defines the bins. Leave `bins` and `strategy` out.")
    columns = wholes("bin") | scores("low high") | amounts("total")
    return Request(
        METRIC,
        "calibration",
        of_probabilities(cases, "calibration"),
        columns | rates("mean_score observed_rate ece") | intervals("observed_rate" if z else ""),
        {
            "bins": check.whole("bins", bins, 1, check.MOST_BINS),
            "strategy": check.choice("strategy", strategy, _STRATEGIES),
            "edges": None
            if edges is None
            else sorted({0.0, *check.rising("edges", edges, 0, 1), 1.0}),
            "z": z,
        },
        needs=("points_where",) if strategy == "quantile" else (),
        checks=Checks(CONVERT, squares=bool(z)),
    )


METRIC = Metric(
    name="calibration",
    purpose="The calibration curve: the mean score and the observed rate of positives in each bin.",
    example="scores.csv --label churned --score p --strategy quantile",
    request=request,
    variants=[
        {},
        {"bins": 3},
        {"strategy": "quantile", "ci": 0.9},
        {"edges": [0.3, 0.6], "ci": 0.9},
    ],
    warnings=[effective_size],
    plot="calibration",
    answers=[
        Answer({"observed_rate": [1 / 3, 3 / 7], "ece": [0.25, 0.25]}, {"bins": 2}, NORTH),
        Answer({"total": [2, 8]}, {"edges": [0.3]}, NORTH, "edges"),
    ],
)
