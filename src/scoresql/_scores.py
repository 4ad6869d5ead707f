"""The binary metrics: each method checks its options and names a template."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from scoresql import _arguments as check
from scoresql._errors import ScoreSqlError
from scoresql._query import Query
from scoresql._request import Column, Groups, Request, Source, Where

_CONFUSION = (
    "threshold tp fp fn tn accuracy balanced_accuracy precision recall specificity npv f1 mcc kappa"
)


class Scores:
    """A table of labels and scores. It holds no connection; each metric returns a `Query`.

    Args:
        source: A table or view name, a SQLAlchemy table or select, `Sql("select ...")`, or the
            `Path` of a CSV or Parquet file.
        label: The column of true labels.
        score: The column of scores.
        predicted: A column of predicted labels, for `confusion`.
        positive: The positive label. Not needed for 0/1, -1/1 and booleans.
        negative: The negative label or labels. Rows with any other are left out.
        by: Columns to group by, or a mapping of result names to columns.
        weight: A column of case weights.
        where: `Sql(...)`, or a mapping of columns to a value or a list of values.
        higher_is_positive: False where a lower score means positive.
    """

    def __init__(
        self,
        source: Source,
        *,
        label: Column | None = None,
        score: Column | None = None,
        predicted: Column | None = None,
        positive: Any = None,
        negative: Any = None,
        by: Groups = (),
        weight: Column | None = None,
        where: Where | None = None,
        higher_is_positive: bool = True,
    ) -> None:
        positive = None if positive is None else check.label("positive", positive)
        negatives = () if negative is None else check.several(negative)
        if negative is not None and (positive is None or not negatives):
            raise ScoreSqlError("`negative` needs at least one label, and `positive` beside it.")
        if any(positive == other or str(positive) == str(other) for other in negatives):
            raise ScoreSqlError(f"{positive!r} cannot be both `positive` and `negative`.")
        columns = {"label": label, "predicted": predicted, "score": score, "weight": weight}
        self._cases = replace(
            check.cases(source, columns, by, where),
            positive=positive,
            negatives=tuple(check.label("negative", value) for value in negatives),
            higher_is_positive=check.flag("higher_is_positive", higher_is_positive),
        )

    def summary(self) -> Query:
        """Counts, AUC, Gini, average precision, KS, Brier score and log loss for each group."""
        return self._query(
            "summary",
            "n n_excluded positives negatives prevalence "
            "roc_auc gini average_precision ks brier log_loss",
        )

    def auc(self, *, bins: int | None = None) -> Query:
        """The exact area under the ROC curve for each group.

        Args:
            bins: Count the scores in about this many bins instead of sorting them, and add bounds
                between which the exact area is certain to lie.
        """
        columns = "n n_excluded roc_auc"
        if bins is not None:
            bins = check.whole("bins", bins, 1, 10 * check.MOST_BINS)
            columns += " roc_auc_min roc_auc_max"
            bits = max(2, bins.bit_length() - 5)
            return self._query("auc", columns, template="auc_binned", bins=bins, bits=bits)
        return self._query("auc", columns)

    def confusion(
        self, threshold: float | Iterable[float] | None = None, *, beta: float | None = None
    ) -> Query:
        """The confusion matrix and its rates, at a threshold or at each of several.

        With no threshold it uses `predicted`, else 0.5 if the scores are probabilities.
        `beta` adds the column `fbeta`.
        """
        beta = None if beta is None else check.number("beta", beta, 1e-6, 1e6)
        columns = _CONFUSION + (" fbeta" if beta else "")
        if threshold is None and "predicted" in self._cases.columns:
            options: dict[str, Any] = {"threshold": None, "assumed": False}
            return self._query("confusion", columns, reads="label predicted", beta=beta, **options)
        if threshold is None:
            if not self._cases.higher_is_positive:
                raise ScoreSqlError("confusion needs a `threshold` where lower is positive.")
            return self._query("confusion", columns, threshold=0.5, assumed=True, beta=beta)
        given = check.several(threshold)
        check.whole("the number of thresholds", len(given), 1, 1000)
        thresholds = [check.number("threshold", value) for value in given]
        if len(thresholds) == 1:
            options = {"threshold": thresholds[0], "assumed": False}
        else:
            options = {"thresholds": thresholds, "template": "confusion_list", "order": "place"}
        return self._query("confusion", columns, beta=beta, **options)

    def roc(self, points: int | None = 1000) -> Query:
        """At most `points` exact points of the ROC curve, from the origin; `None` gives all."""
        return self._curve("roc", "threshold tp fp fn tn fpr tpr", points)

    def pr(self, points: int | None = 1000) -> Query:
        """At most `points` exact points of the precision-recall curve; `None` gives all."""
        return self._curve("pr", "threshold tp fp fn precision recall f1", points)

    def lift(
        self, bins: int = 10, *, depths: Iterable[float] | None = None, ties: str = "share"
    ) -> Query:
        """Lift and gain in bins of equal weight, best first, or in bins that end at `depths`.

        Tied scores across a cut are shared pro rata; `ties="keep"` leaves them in the earlier bin.
        """
        return self._query(
            "lift",
            "bin depth threshold total positives negatives response_rate base_rate "
            "lift cumulative_gain cumulative_lift ks",
            order="bin",
            bins=check.whole("bins", bins, 1, check.MOST_BINS),
            depths=None if depths is None else check.depths(depths),
            ties=check.choice("ties", ties, ("share", "keep")),
        )

    def waterfall(self, bins: int = 10) -> Query:
        """The response rate of each lift bin beside the base rate."""
        columns = ("bin", "response_rate", "base_rate")
        lift = self.lift(bins)._request
        return Query(replace(lift, name="waterfall", template="waterfall", columns=columns))

    def histogram(self, bins: int = 20, *, range: tuple[float, float] | None = None) -> Query:
        """The weight of each class in bins of equal width, lowest scores first."""
        bins = check.whole("bins", bins, 1, check.MOST_BINS)
        return self._query(
            "histogram",
            "bin low high positives negatives",
            order="bin",
            bins=bins,
            limits=None if range is None else check.limits(range, bins),
            negated=[],
        )

    def _curve(self, name: str, columns: str, points: int | None) -> Query:
        points = None if points is None else check.whole("points", points, 2, 10**9)
        return self._query(name, columns, order="score DESC NULLS FIRST", points=points)

    def _query(
        self,
        name: str,
        columns: str,
        *,
        template: str | None = None,
        reads: str = "label score",
        order: str | None = None,
        **options: Any,
    ) -> Query:
        cases = self._cases.reading(name, *reads.split())
        keys = (order,) if order else ()
        return Query(Request(name, template or name, cases, tuple(columns.split()), keys, options))
