"""The headline numbers."""

import math
from typing import Annotated

from scoresql._metrics.cautions import effective_size, reversed_area
from scoresql._metrics.shared import CI
from scoresql._model import arguments as check
from scoresql._model.cases import Cases
from scoresql._model.columns import ROW_COUNTS, amounts, intervals, rates
from scoresql._model.metric import Answer, Metric
from scoresql._model.request import Checks, Request


def request(cases: Cases, /, ci: Annotated[float | None, CI] = None) -> Request:
    """Counts, AUC, Gini, average precision, KS, Brier score and log loss for each group.

    `ci` adds confidence intervals at this level for AUC, Gini and average precision.
    """
    columns = ROW_COUNTS | amounts("positives negatives")
    columns |= rates("prevalence roc_auc gini average_precision ks brier log_loss")
    cases = cases.reading("summary", "label", "score")
    if ci is None:
        return Request(METRIC, "summary", cases, columns, {"z": None}, ("corners",))
    columns |= intervals("roc_auc gini average_precision")
    options = {"z": check.normal_quantile(ci)}
    return Request(
        METRIC, "summary", cases, columns, options, ("pieces",), checks=Checks(squares=True)
    )


_NORTH_LOSS = -math.log(0.9**2 * 0.2 * 0.6 * 0.4**3 * 0.3 * 0.9**2) / 10

_Z = 1.959963984540054

METRIC = Metric(
    name="summary",
    purpose="AUC, Gini, average precision, KS, Brier score and log loss.",
    example="scores.csv --label churned --score p --by region",
    request=request,
    variants=[{}, {"ci": 0.9}],
    plot="auc",
    undefined_everywhere={("brier", "log_loss"): "the scores are not probabilities"},
    warnings=[reversed_area, effective_size],
    answers=[
        Answer(
            {
                "region": ["north", None],
                "n": [6, 2],
                "n_excluded": [2, 1],
                "roc_auc": [35 / 48, 1],
                "average_precision": [(2 + 3 / 7 + 1 / 2) / 4, 1],
                "ks": [1 / 2, 1],
                "brier": [0.241, 1 / 16],
                "log_loss": [_NORTH_LOSS, -math.log(0.75)],
            },
            cases={"by": "region", "weight": "w"},
        ),
        Answer(
            {"gini_low": [2 * (11.5 / 16 - _Z * math.sqrt(67 / 1536)) - 1]},
            {"ci": 0.95},
            title="intervals",
        ),
    ],
)
