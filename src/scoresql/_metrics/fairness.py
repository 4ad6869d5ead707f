"""Are the values of an attribute treated alike?"""

from dataclasses import replace
from typing import Annotated, Any

from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Column
from scoresql._model.columns import rates, wholes
from scoresql._model.errors import AbsentValueError, ScoreSqlError
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import Request

_RATES = ("flag_rate", "pass_rate", "tpr", "fpr", "precision")


def request(
    cases: Cases,
    /,
    attribute: Annotated[Column, Option("The column whose values are compared.", "column", "COL")],
    *,
    threshold: Annotated[float, Option("Flag from this score on.")],
    reference: Annotated[
        Any, Option("The value to compare with. Default: the commonest.", "text", "VALUE")
    ] = None,
) -> Request:
    """The rates of each value of an attribute, and their ratios to those of a reference value.

    The reference defaults to the value with the most rows.
    """
    attribute = check.column("attribute", attribute)
    name = attribute if isinstance(attribute, str) else "attribute"
    if name in cases.by:
        raise ScoreSqlError(f"The attribute {name!r} is in `by` too. Leave it out there.")
    has_labels = "label" in cases.labels or bool(cases.estimate)
    cases = cases.reading("fairness", *["label"] * has_labels, "score")
    columns = rates(" ".join([*_RATES, *(f"{rate}_ratio" for rate in _RATES)]))
    return Request(
        METRIC,
        "fairness",
        replace(cases, by={**cases.by, name: attribute}, keeps_unlabelled=True),
        wholes("n") | columns,
        {
            "threshold": check.number("threshold", threshold),
            "reference": None if reference is None else check.label("reference", reference),
        },
        columns_not_requested=() if has_labels else tuple(c for c in columns if "_rate" not in c),
        if_empty=AbsentValueError(
            reference,
            f"The reference group {reference!r} is no value of the attribute {name!r}. Spell it as "
            "the source does, or leave `reference` out to see the values.",
        ),
    )


METRIC = Metric(
    name="fairness",
    purpose="Each group's rates of flags and errors, and their ratios to a reference group's.",
    example="loans.csv --label bad --score p --attribute sex --threshold 0.2",
    request=request,
    label_free=("n", "flag_rate", "pass_rate", "flag_rate_ratio", "pass_rate_ratio"),
    variants=[
        {"attribute": "guess", "threshold": 0.6},
        {"attribute": "guess", "threshold": 0.5, "reference": 0},
    ],
    is_exported=False,
    plot="fairness",
    undefined="a group or the reference lacks a class, or has a rate of 0",
    answers=[
        Answer(
            {"flag_rate_ratio": [1, 7 / 8], "tpr": [2 / 3, 1]},
            {"attribute": "region", "threshold": 0.6},
        )
    ],
)
