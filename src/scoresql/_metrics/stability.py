"""The population stability index."""

import math
from typing import Annotated

from scoresql._metrics.shared import BASELINE, BINS, NORTH
from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Described
from scoresql._model.columns import rates, scores, wholes
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import Request


def request(
    cases: Cases,
    /,
    baseline: Annotated[Described, BASELINE],
    *,
    bins: Annotated[int, BINS] = 10,
    detail: Annotated[bool, Option("Give each bin's shares.", "flag")] = False,
) -> Request:
    """The population stability index against a baseline, on its quantiles. Needs no labels.

    The baseline may be grouped by some, all or none of our `by`. `detail=True` gives the bins.
    """
    other = check.cases_of("baseline", baseline)
    of_bins = wholes("bin") | scores("low high") | rates("actual_share baseline_share psi")
    return Request(
        METRIC,
        "stability",
        cases.reading("stability", "score"),
        of_bins if check.flag("detail", detail) else wholes("n") | rates("psi"),
        {"bins": check.whole("bins", bins, 2, 1000), "detail": detail},
        needs=("points_where",),
        baseline=check.baseline(cases, other.reading("stability", "score")),
        negated=(),
    )


METRIC = Metric(
    name="stability",
    purpose="The population stability index against a baseline. Needs no labels.",
    example="recent.csv --score p --by month --baseline development.csv",
    request=request,
    variants=[
        {"baseline": {"score": "q"}},
        {"baseline": {"score": "q"}, "bins": 3, "detail": True},
    ],
    is_exported=False,
    undefined="the group lacks usable rows here or in the baseline, or the baseline is constant",
    answers=[Answer({"psi": [8 / 99 * math.log(7 / 5)]}, {"baseline": NORTH, "bins": 2})],
)
