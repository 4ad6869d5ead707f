"""Where the model is weak."""

from collections.abc import Iterable
from typing import Annotated

from scoresql._metrics.cautions import reversed_area
from scoresql._metrics.distributions import (
    OWN_BINS,
    Edges,
    Special,
)
from scoresql._metrics.shared import BINS, CATEGORICAL, FEATURES
from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Columns
from scoresql._model.columns import amounts, intervals, names, rates, wholes
from scoresql._model.errors import ScoreSqlWarning
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import Checks, Request


def request(
    cases: Cases,
    /,
    features: Annotated[Columns, FEATURES],
    *,
    bins: Annotated[int, BINS] = 5,
    categorical: Annotated[str | Iterable[str], CATEGORICAL] = (),
    min_cases: Annotated[
        int, Option("Leave out segments that have fewer rows than this.", "whole", "N")
    ] = 100,
    edges: Edges = None,
    special: Special = None,
) -> Request:
    """AUC and its 95% interval in each bin of each feature, with the clearly weakest first.

    `edges` and `special` work as in `drift`.
    """
    cases = check.with_features(
        cases.reading("segments", "label", "score"), features, categorical, edges, special
    )
    columns = names("feature segment") | wholes("n") | amounts("positives")
    return Request(
        METRIC,
        "segments",
        cases,
        columns | rates("prevalence mean_score roc_auc") | intervals("roc_auc"),
        {
            "bins": check.whole("bins", bins, 2, 1000),
            "min_cases": check.whole("min_cases", min_cases, 1, 10**15),
            # With fewer cases of a class, a segment comes last.
            "fewest_of_class": 5,
            "z": check.normal_quantile(0.95),
        },
        needs=("pieces",),
        also_needs=("value_rows", "value_counts"),
        adds_groups=True,
        checks=Checks(squares=True),
        if_empty=ScoreSqlWarning(f"No segment has {min_cases} usable rows. Lower `min_cases`."),
    )


METRIC = Metric(
    name="segments",
    purpose="Find weak segments: AUC in each bin of each feature, with the clearly low ones first.",
    example="loans.csv --label bad --score p --features age,region",
    request=request,
    warnings=[reversed_area],
    variants=[
        {"features": ["q", "guess"], "bins": 2, "categorical": ["guess"], "min_cases": 1},
        {"features": ["q", "p"], "min_cases": 1, **OWN_BINS},
    ],
    is_exported=False,
    plot="segments",
    undefined="a class has too few cases in a segment",
    answers=[
        Answer(
            {"segment": ["north", "0.6 to 0.9", "0.1 to 0.3"], "roc_auc": [5.5 / 9, 3.5 / 6, 1]},
            {"features": ["region", "p"], "bins": 2, "min_cases": 3},
        )
    ],
)
