"""Has AUC changed since other rows were scored?"""

from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Annotated

from scoresql._metrics.cautions import perfect_area, reversed_area
from scoresql._metrics.compare import DIFFERENCE
from scoresql._metrics.shared import BASELINE, NORTH
from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Described
from scoresql._model.columns import rates, wholes
from scoresql._model.errors import ScoreSqlError
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import Checks, Request


def request(
    cases: Cases,
    /,
    baseline: Annotated[
        Described | float,
        replace(BASELINE, help=f"{BASELINE.help} It may also be a recorded AUC, such as 0.78."),
    ],
    *,
    ci: Annotated[float, Option("The level of the confidence interval.")] = 0.95,
) -> Request:
    """Test this AUC minus the AUC of a baseline, such as the rows of development.

    `baseline` may also be an AUC on record, such as 0.78, which is taken to have no error.
    """
    columns = wholes("n") | rates("roc_auc baseline_roc_auc") | DIFFERENCE
    cases, z = cases.reading("change", "label", "score"), check.normal_quantile(ci)
    if isinstance(check.plain(baseline), Real | Decimal):
        options = {"z": z, "recorded": check.number("baseline", baseline, 0, 1)}
        squares = Checks(squares=True)
        return Request(
            METRIC, "change_from_record", cases, columns, options, ("pieces",), checks=squares
        )
    other = check.cases_of("baseline", baseline)
    if other.estimate:
        raise ScoreSqlError("change needs a baseline with real labels, not estimated ones.")
    return Request(
        METRIC,
        "change",
        cases,
        columns,
        {"z": z},
        needs=("pieces",),
        adds_groups=True,
        baseline=check.baseline(cases, other.reading("The baseline of change", "label", "score")),
        checks=Checks(squares=True),
    )


METRIC = Metric(
    name="change",
    purpose="Test whether AUC differs from a baseline's AUC, or from a recorded value.",
    example="recent.csv --label bad --score p --baseline development.csv",
    request=request,
    warnings=[reversed_area, perfect_area],
    variants=[
        {"baseline": {"label": "y", "score": "q", "where": {"y": [0, 1]}}},
        {"baseline": 0.78},
    ],
    is_exported=False,
    plot="difference",
    undefined="a class has too few cases here or in the baseline, or both rank perfectly",
    answers=[
        Answer({"difference": [11.5 / 16 - 35 / 48]}, {"baseline": NORTH}),
        Answer({"difference": [11.5 / 16 - 0.5]}, {"baseline": 0.5}, title="on record"),
    ],
)
