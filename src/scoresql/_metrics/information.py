"""The information value of each feature."""

import math
from collections.abc import Iterable
from typing import Annotated

from scoresql._metrics.shared import BINS, CATEGORICAL, FEATURE_BIN, FEATURES
from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Columns
from scoresql._model.columns import amounts, names, rates, wholes
from scoresql._model.errors import ScoreSqlError
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import GroupSize, Request


def request(
    cases: Cases,
    /,
    features: Annotated[Columns, FEATURES],
    *,
    bins: Annotated[int, BINS] = 10,
    categorical: Annotated[str | Iterable[str], CATEGORICAL] = (),
    detail: Annotated[bool, Option("Give each bin's weight of evidence.", "flag")] = False,
) -> Request:
    """Each feature's information value. `detail=True` gives its bins' weights of evidence."""
    if cases.estimate:
        raise ScoreSqlError("information judges features by real labels, not by estimated ones.")
    cases = check.with_features(cases.reading("information", "label"), features, categorical)
    columns = names("feature") | wholes("n") | rates("iv")
    if check.flag("detail", detail):
        columns = FEATURE_BIN | amounts("positives negatives") | rates("woe iv")
    return Request(
        METRIC,
        "information",
        cases,
        columns,
        {"bins": check.whole("bins", bins, 2, 1000), "detail": detail},
        needs=("points_where",),
        adds_groups=True,
        size=GroupSize(len(cases.features.columns)),
    )


METRIC = Metric(
    name="information",
    purpose="The information value of each feature, from its bins' weights of evidence.",
    example="loans.csv --label bad --features age,income,region --detail",
    request=request,
    variants=[
        {"features": ["q", "guess"], "categorical": ["guess"]},
        {"features": ["q"], "bins": 3, "detail": True},
    ],
    is_exported=False,
    plot="features",
    undefined="the group has one class only",
    answers=[
        Answer({"n": [10], "iv": [(3 / 4 - 2 / 3) * math.log(1.5)]}, {"features": "region"}),
    ],
)
