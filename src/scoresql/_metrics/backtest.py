"""Tests of whether each group's predicted rate came true."""

import math

from scoresql._metrics.cautions import effective_size
from scoresql._metrics.shared import CONVERT, of_probabilities
from scoresql._model.cases import Cases
from scoresql._model.columns import amounts, inferences, rates, wholes
from scoresql._model.fragments import Sql
from scoresql._model.metric import Answer, Metric
from scoresql._model.request import Checks, Request


def request(cases: Cases, /) -> Request:
    """Jeffreys' and Spiegelhalter's tests of each group's predicted rate."""
    columns = wholes("n") | amounts("positives expected")
    columns |= rates("mean_score observed_rate observed_to_expected")
    columns |= inferences("spiegelhalter_z spiegelhalter_p jeffreys_p")
    cases = of_probabilities(cases, "backtest")
    return Request(METRIC, "backtest", cases, columns, checks=Checks(CONVERT, squares=True))


METRIC = Metric(
    name="backtest",
    purpose="Test whether the predicted rate came true, by Jeffreys' and Spiegelhalter's tests.",
    example="loans.csv --label defaulted --score pd --by grade",
    request=request,
    is_exported=False,
    plot="backtest",
    warnings=[effective_size],
    undefined="a group has no usable rows, or only the scores 0, 0.5 and 1",
    answers=[
        # For one negative at 1/4, the area of Beta(1/2, 3/2) has a closed form.
        Answer(
            {
                "spiegelhalter_z": [-1 / math.sqrt(3)],
                "jeffreys_p": [1 / 3 + math.sqrt(3) / 2 / math.pi],
            },
            cases={"where": Sql("p = 0.25")},
        )
    ],
)
