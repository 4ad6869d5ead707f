"""The multiclass metrics."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scoresql import _arguments as check
from scoresql._errors import ScoreSqlError
from scoresql._query import Query
from scoresql._request import Column, Groups, Request, Source, Where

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
        cases = check.cases(source, columns, by, where, encoding)
        self._cases = replace(cases, kind="classes", classes=tuple(classes))

    def confusion(self) -> Query:
        """The weight of each pair of actual and predicted class, zeros included."""
        cases = self._cases
        if "predicted" in cases.columns:
            cases = replace(cases.reading("confusion", "label", "predicted"), classes=())
        columns, order = ("actual", "predicted", "total"), ("actual_place", "predicted_place")
        return Query(Request("confusion", "class_confusion", cases, columns, order))

    def per_class(self) -> Query:
        """Each class's precision, recall and F1, and with probabilities its areas."""
        columns = self._columns("label support precision recall f1", "roc_auc average_precision")
        return Query(Request("per_class", "per_class", self._cases, columns, ("place",)))

    def summary(self) -> Query:
        """Accuracy, agreement and averages over the classes, for each group."""
        columns = self._columns(
            "n n_excluded accuracy balanced_accuracy mcc kappa precision_macro precision_weighted "
            "recall_macro recall_weighted f1_macro f1_weighted",
            "log_loss roc_auc_macro roc_auc_weighted roc_auc_hand_till average_precision_macro",
        )
        return Query(Request("summary", "class_summary", self._cases, columns))

    def _columns(self, always: str, with_probabilities: str) -> tuple[str, ...]:
        return (*always.split(), *(with_probabilities.split() if self._cases.classes else ()))
