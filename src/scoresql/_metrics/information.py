"""The information value of each feature."""

import math
from collections.abc import Iterable, Iterator
from typing import Annotated

from scoresql._metrics.distributions import (
    FEATURE_BIN,
    OWN_BINS,
    Edges,
    Special,
    groups_where,
)
from scoresql._metrics.shared import BINS, CATEGORICAL, FEATURES
from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Columns
from scoresql._model.columns import amounts, names, rates, wholes
from scoresql._model.errors import ScoreSqlError
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import GroupSize, Request, Table, for_groups


def request(
    cases: Cases,
    /,
    features: Annotated[Columns, FEATURES],
    *,
    bins: Annotated[int, BINS] = 10,
    categorical: Annotated[str | Iterable[str], CATEGORICAL] = (),
    detail: Annotated[bool, Option("Give each bin's weight of evidence.", "flag")] = False,
    edges: Edges = None,
    special: Special = None,
) -> Request:
    """Each feature's information value. `detail=True` gives its bins' weights of evidence.

    `edges` and `special` work as in `drift`.
    """
    if cases.estimate:
        raise ScoreSqlError("information judges features by real labels, not by estimated ones.")
    cases = check.with_features(
        cases.reading("information", "label"), features, categorical, edges, special
    )
    columns = names("feature") | wholes("n") | rates("iv")
    if check.flag("detail", detail):
        columns = FEATURE_BIN | amounts("positives negatives") | rates("woe iv")
    return Request(
        METRIC,
        "information",
        cases,
        columns,
        {"bins": check.whole("bins", bins, 2, 1000), "detail": detail},
        needs=("value_counts",),
        adds_groups=True,
        extras=("lacks_class",),
        size=GroupSize(len(cases.features.columns)),
    )


def _lacks_class(result: Table) -> Iterator[str]:
    if groups := groups_where(result, "lacks_class"):
        yield (
            f"A bin has no positives or no negatives{for_groups(groups)}. That cell counts as half "
            "a case, so the information value is rough. Use fewer `bins`, or `edges` of your own."
        )


METRIC = Metric(
    name="information",
    purpose="The information value: how well each feature separates positives from negatives.",
    example="loans.csv --label bad --features age,income,region --detail",
    request=request,
    warnings=[_lacks_class],
    variants=[
        {"features": ["q", "guess"], "categorical": ["guess"]},
        {"features": ["q"], "bins": 3, "detail": True},
        {"features": ["q", "p"], "detail": True, **OWN_BINS},
    ],
    is_exported=False,
    plot="features",
    undefined="the group has one class only",
    answers=[
        Answer({"n": [10], "iv": [(3 / 4 - 2 / 3) * math.log(1.5)]}, {"features": "region"}),
    ],
)
