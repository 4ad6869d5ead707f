"""The confusion matrix of several classes."""

from dataclasses import replace

from scoresql._model.cases import Cases
from scoresql._model.columns import amounts, classes
from scoresql._model.metric import Answer, Metric
from scoresql._model.request import GroupSize, Request


def request(cases: Cases, /) -> Request:
    """The weight of each pair of actual and predicted class, zeros included."""
    columns = classes("actual predicted") | amounts("total")
    if "predicted" not in cases.columns:
        return Request(METRIC, "class_confusion", cases, columns)
    cases = replace(cases.reading("confusion", "label", "predicted"), classes=())
    return Request(
        METRIC,
        "class_confusion",
        cases,
        columns,
        size=GroupSize(roles=("predicted",), is_square=True),
    )


METRIC = Metric(
    name="confusion",
    purpose="The confusion matrix of all the classes.",
    example="pets.csv --label kind --predicted guess --format csv",
    request=request,
    is_multiclass=True,
    plot="class_confusion",
    answers=[Answer({"total": [3, 1, 1, 3]}, cases={"predicted": "guess"})],
)
