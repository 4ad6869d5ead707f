"""The binary metrics: each method checks its options and names a template."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from scoresql import _arguments as check
from scoresql._engines.connect import Database
from scoresql._errors import ScoreSqlError
from scoresql._query import Query
from scoresql._request import Column, Groups, LabelTable, Request, Source, Where

_CONFUSION = (
    "threshold tp fp fn tn accuracy balanced_accuracy precision recall specificity npv f1 mcc kappa"
)

# A stored format: from_counts must read these columns for ever.
_COUNTS = (
    "score positives negatives n n_excluded "
    "positive_rows negative_rows positive_squares negative_squares score_bits"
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
        encoding: That of a CSV file which is not UTF-8.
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
        encoding: str | None = None,
    ) -> None:
        positive = None if positive is None else check.label("positive", positive)
        negatives = () if negative is None else check.several(negative)
        if negative is not None and (positive is None or not negatives):
            raise ScoreSqlError("`negative` needs at least one label, and `positive` beside it.")
        if any(positive == other or str(positive) == str(other) for other in negatives):
            raise ScoreSqlError(f"{positive!r} cannot be both `positive` and `negative`.")
        columns = {"label": label, "predicted": predicted, "score": score, "weight": weight}
        self._cases = replace(
            check.cases(source, columns, by, where, encoding),
            positive=positive,
            negatives=tuple(check.label("negative", value) for value in negatives),
            higher_is_positive=check.flag("higher_is_positive", higher_is_positive),
        )

    @classmethod
    def joined(
        cls, scores: Source, labels: Source, *, on: str | Iterable[str], **options: Any
    ) -> Self:
        """Scores whose labels are in a second table, where each key may stand once at most.

        Cases with no label yet count as excluded. `on` names the key columns, or maps their names
        in `scores` to those in `labels`. The other options are those of `Scores`: `label` is a
        column of `labels`, and any other column is one of `scores` unless written "labels.name".
        """
        made = cls(scores, **options)
        table = LabelTable(check.source(labels), check.keys(on))
        made._cases = replace(made._cases, label_table=table)
        return made

    @classmethod
    def from_counts(
        cls,
        source: Source,
        *,
        score: Column = "score",
        positives: Column | None = None,
        negatives: Column | None = None,
        by: Groups = (),
        where: Where | None = None,
        higher_is_positive: bool = True,
        encoding: str | None = None,
    ) -> Self:
        """Scores from a table that `counts().save(...)` wrote, which gives the raw rows' metrics.

        Given `positives` and `negatives`, it reads any table of bare counts, as frequencies.
        """
        if (positives is None) != (negatives is None):
            raise ScoreSqlError("Name both `positives` and `negatives`, or neither.")
        columns: dict[str, Any] = {name: name for name in _COUNTS.split()}
        if positives is not None:
            columns = {"positives": positives, "negatives": negatives}
        made = cls(source, higher_is_positive=higher_is_positive)
        cases = check.cases(source, columns | {"score": score}, by, where, encoding)
        made._cases = replace(cases, kind="counts", higher_is_positive=higher_is_positive)
        return made

    def summary(self) -> Query:
        """Counts, AUC, Gini, average precision, KS, Brier score and log loss for each group."""
        return self._query(
            "summary",
            "n n_excluded positives negatives prevalence "
            "roc_auc gini average_precision ks brier log_loss",
        )

    def auc(
        self, ci: float | None = None, *, max_fpr: float | None = None, bins: int | None = None
    ) -> Query:
        """The exact area under the ROC curve for each group.

        Args:
            ci: Add DeLong's standard error, and an interval of this coverage.
            max_fpr: Add the area up to this false positive rate, raw and standardized.
            bins: Count the scores in about this many bins instead of sorting them, and add bounds
                between which the exact area is certain to lie.
        """
        columns = "n n_excluded roc_auc"
        if ci is not None or max_fpr is not None:
            if bins is not None:
                raise ScoreSqlError("`ci` and `max_fpr` need the exact curve. Leave `bins` out.")
            z = None if ci is None else check.normal_quantile(ci)
            max_fpr = None if max_fpr is None else check.number("max_fpr", max_fpr, 1e-12, 1)
            columns += " roc_auc_se roc_auc_low roc_auc_high" if z else ""
            columns += " partial_auc partial_auc_standardized" if max_fpr else ""
            options: dict[str, Any] = {"z": z, "max_fpr": max_fpr, "needs_squares": bool(z)}
            return self._query("auc", columns, template="auc_extended", **options)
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

    def best_threshold(
        self,
        goal: str,
        *,
        fp_cost: float | None = None,
        fn_cost: float | None = None,
        min_precision: float | None = None,
        max_fpr: float | None = None,
        min_recall: float | None = None,
        k: float | None = None,
    ) -> Query:
        """The confusion matrix at the score that best meets a goal; among equals, the strictest.

        The goals are "f1", "youden", "cost" (with `fp_cost` and `fn_cost`), "prevalence",
        "recall" (with `min_precision` or `max_fpr`), "precision" (with `min_recall`), and "top"
        (with a budget of `k` alerts).
        """
        options: dict[str, Any] = check.goal_options(
            goal,
            fp_cost=fp_cost,
            fn_cost=fn_cost,
            min_precision=min_precision,
            max_fpr=max_fpr,
            min_recall=min_recall,
            k=k,
        )
        columns = _CONFUSION + (" cost" if goal == "cost" else "")
        return self._query("best_threshold", columns, goal=goal, beta=None, **options)

    def calibration(self, bins: int = 10, *, strategy: str = "uniform") -> Query:
        """Mean score against observed rate in "uniform" or "quantile" bins, and their mean gap."""
        if not self._cases.higher_is_positive:
            raise ScoreSqlError("calibration needs probabilities, where higher is positive.")
        return self._query(
            "calibration",
            "bin low high total mean_score observed_rate ece",
            order="bin",
            bins=check.whole("bins", bins, 1, check.MOST_BINS),
            strategy=check.choice("strategy", strategy, ("uniform", "quantile")),
        )

    def compare(
        self, other_score: Column, *, ci: float = 0.95, other_higher_is_positive: bool | None = None
    ) -> Query:
        """The paired DeLong test of this score's AUC less another's, on rows that have both."""
        if self._cases.kind == "counts":
            raise ScoreSqlError("compare needs both scores of each case, which counts do not keep.")
        rises = {"score": self._cases.higher_is_positive, "other_score": other_higher_is_positive}
        if other_higher_is_positive is None:
            rises["other_score"] = rises["score"]
        check.flag("other_higher_is_positive", rises["other_score"])
        request = self._query(
            "compare",
            "n n_excluded roc_auc other_roc_auc "
            "difference difference_low difference_high z p_value",
            z=check.normal_quantile(ci),
            negated=[role for role in rises if not rises[role]],
            needs_squares=True,
        )._request
        columns = {**request.cases.columns, "other_score": check.column("other_score", other_score)}
        return Query(replace(request, cases=replace(request.cases, columns=columns)))

    def stability(self, baseline: "Scores", *, bins: int = 10, detail: bool = False) -> Query:
        """The population stability index against a baseline, on its quantiles. Needs no labels.

        The baseline has the same `by` or none. `detail=True` gives each bin's shares.
        """
        if not isinstance(baseline, Scores):
            raise ScoreSqlError(f"`baseline` must be a Scores, not {baseline!r}.")
        base, by = baseline._cases.reading("stability", "score"), self._cases.by
        if base.by and set(base.by) != set(by):
            raise ScoreSqlError(f"The baseline needs the same `by`, {list(by)}, or none.")
        request = self._query(
            "stability",
            "bin low high actual_share baseline_share psi" if detail else "n psi",
            reads="score",
            order="bin" if check.flag("detail", detail) else None,
            bins=check.whole("bins", bins, 2, 1000),
            detail=detail,
            negated=[],
        )._request
        base = replace(base, by={name: base.by[name] for name in by if base.by})
        return Query(replace(request, baseline=base))

    def counts(self, decimals: int | None = None) -> Query:
        """The weight of each class at each score, to save and to read back with `from_counts`.

        `decimals` rounds the scores, which bounds the table's size but merges near ones into ties.
        """
        decimals = None if decimals is None else check.whole("decimals", decimals, 0, 15)
        options: dict[str, Any] = {"decimals": decimals, "negated": [], "needs_squares": True}
        return self._query("counts", _COUNTS, order="score NULLS LAST", **options)

    def report(
        self,
        db: Database | None,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        threshold: float | None = None,
        timeout: float | None = None,
    ) -> None:
        """Write one self-contained HTML page that shows and explains the metrics."""
        from scoresql import _report

        _report.write(self, db, Path(path), title=title, threshold=threshold, timeout=timeout)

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
