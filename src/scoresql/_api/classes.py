"""The multiclass metrics."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

from scoresql._api.query import metric_method
from scoresql._metrics import class_confusion, class_summary, per_class
from scoresql._model import arguments as check
from scoresql._model.cases import Column, Groups, Source, Where
from scoresql._model.errors import ScoreSqlError

_MOST_PROBABILITIES = 500


class Classes:
    """A table of labels of several classes, with predicted labels, probabilities or both.

    `probabilities` maps each class to its column. Without `predicted`, the likeliest class counts
    as predicted, and among equals the first. The other arguments are those of `Scores`.
    """

    def __init__(
        self,
        source: Source,
        *,
        label: Column,
        predicted: Column | None = None,
        probabilities: Mapping[Any, Column] | None = None,
        by: Groups = (),
        weight: Column | None = None,
        where: Where | None = None,
        encoding: str | None = None,
        missing: str | Iterable[str] = (),
        header: bool = True,
        date_format: str | None = None,
    ) -> None:
        if predicted is None and probabilities is None:
            raise ScoreSqlError("Classes needs `predicted`, `probabilities` or both.")
        if probabilities is not None:
            if not isinstance(probabilities, Mapping):
                raise ScoreSqlError("`probabilities` must map each class to its column.")
            check.whole("the number of `probabilities`", len(probabilities), 2, _MOST_PROBABILITIES)
        classes = {check.label("probabilities", k): v for k, v in (probabilities or {}).items()}
        columns = {"label": check.column("label", label), "predicted": predicted, "weight": weight}
        for number, column in enumerate(classes.values(), 1):
            columns[f"probability_{number}"] = check.column("probabilities", column)
        cases = check.cases(
            source, columns, by, where, check.csv_options(encoding, missing, header, date_format)
        )
        self._cases = replace(cases, kind="classes", classes=tuple(classes))

    @classmethod
    def joined(
        cls, scores: Source, labels: Source, *, on: str | Iterable[str], **options: Any
    ) -> Self:
        """Predictions whose true classes are in a second table, as for `Scores.joined`."""
        made = cls(scores, **options)
        made._cases = check.with_label_table(made._cases, labels, on)
        return made

    confusion = metric_method(class_confusion.request)
    per_class = metric_method(per_class.request)
    summary = metric_method(class_summary.request)
