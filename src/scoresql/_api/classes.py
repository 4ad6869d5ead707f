"""The multiclass metrics."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Self

from scoresql._api.query import as_query, method, without_notes
from scoresql._api.scores import (
    By,
    DateFormat,
    Encoding,
    Filter,
    Header,
    Missing,
    Predicted,
    Scores,
    Weight,
)
from scoresql._metrics import class_confusion, class_summary, per_class
from scoresql._model import arguments as check
from scoresql._model.cases import Column, Described, LabelValues, Source
from scoresql._model.errors import ScoreSqlError
from scoresql._model.metric import Option

_MOST_PROBABILITIES = 500
_PROBABILITIES = Option(
    "A class and the column of its probability, or one name if they are alike. "
    "Repeat it for each class.",
    "columns_by_class",
    "CLASS=COL",
    flag="--probability",
)


class Classes:
    """A table of labels of several classes, with predicted labels, probabilities or both.

    `probabilities` maps each class to its column. Without `predicted`, the likeliest class counts
    as predicted, and among equals the first. The other arguments are those of `Scores`.
    """

    @without_notes
    def __init__(
        self,
        source: Source,
        *,
        label: Annotated[Column, Option("The column of true classes.", "column", "COL")],
        predicted: Predicted = None,
        probabilities: Annotated[Mapping[Any, Column] | None, _PROBABILITIES] = None,
        by: By = (),
        weight: Weight = None,
        where: Filter = None,
        encoding: Encoding = None,
        missing: Missing = (),
        header: Header = True,
        date_format: DateFormat = None,
    ) -> None:
        if predicted is None and probabilities is None:
            raise ScoreSqlError("Classes needs `predicted`, `probabilities` or both.")
        if probabilities is not None:
            if not isinstance(probabilities, Mapping):
                raise ScoreSqlError("must map each class to its column.", option="probabilities")
            if not 2 <= (count := len(probabilities)) <= _MOST_PROBABILITIES:
                complaint = f"must name 2 to {_MOST_PROBABILITIES} classes, not {count}."
                raise ScoreSqlError(complaint, option="probabilities")
        classes = {check.label("probabilities", k): v for k, v in (probabilities or {}).items()}
        columns = {"label": check.column("label", label), "predicted": predicted, "weight": weight}
        for number, column in enumerate(classes.values(), 1):
            columns[f"probability_{number}"] = check.column("probabilities", column)
        cases = check.cases(
            source, columns, by, where, check.csv_options(encoding, missing, header, date_format)
        )
        self._cases = replace(
            cases, kind="classes", label_values=LabelValues(classes=tuple(classes))
        )

    @classmethod
    def joined(
        cls, scores: Source, labels: Source, *, on: str | Iterable[str], **options: Any
    ) -> Self:
        """Predictions whose true classes are in a second table, as for `Scores.joined`."""
        made = cls(scores, **options)
        made._cases = check.with_label_table(made._cases, labels, on)
        return made

    def against_rest(self, name: Any) -> Scores:
        """The `Scores` of this class against all others, for curves, `diagnose` and the report.

        The score is the probability of the class. Every other label is negative.
        """
        return one_against_rest(self, name)

    confusion = method(class_confusion.request, as_query)
    per_class = method(per_class.request, as_query)
    summary = method(class_summary.request, as_query)


def one_against_rest(described: Described, name: Any) -> Scores:
    """A command and a job's [scores] name the probability of the class as their score."""
    made = object.__new__(Scores)
    made._cases = check.against_rest(described._cases, name)
    return made
