"""A scoring table, with a method for each binary metric."""

import os
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from scoresql._api.query import Query
from scoresql._engines.connect import Database
from scoresql._metrics import by_name, counts
from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Column, Columns, Groups, LabelTable, Source, Where
from scoresql._model.errors import ScoreSqlError, warn_caller

if TYPE_CHECKING:
    from scoresql._present.report.brief import Brief

_METRICS = by_name(is_multiclass=False)


class Scores:
    """A table of labels and scores. It holds no connection; each metric returns a `Query`.

    Args:
        source: A table or view name, a SQLAlchemy table or select, `Sql("select ...")`, a pandas,
            Polars, Arrow or Spark frame, or the `Path` of a CSV, Parquet or JSON Lines file, of a
            folder of such files, or with a pattern.
        label: The column of true labels.
        score: The column of scores.
        predicted: A column of predicted labels, for `confusion`.
        positive: The positive label. Not needed for 0/1, -1/1 and booleans.
        negative: The negative label or labels. Rows with any other are left out.
        by: Columns to group by, a `Period` among them, or a mapping of result names to such.
        weight: A column of case weights.
        where: `Sql(...)`, or a mapping of columns to a value or a list of values.
        higher_is_positive: False where a lower score means positive.
        encoding: That of a CSV file which is not UTF-8.
        missing: What else marks a missing value in a CSV file, besides NA and the like.
        header: False if a CSV file has none. Its columns are then named "1", "2" and so on.
        date_format: How a CSV file writes dates, such as "%d/%m/%Y".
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
        missing: str | Iterable[str] = (),
        header: bool = True,
        date_format: str | None = None,
    ) -> None:
        positive = None if positive is None else check.label("positive", positive)
        negatives = () if negative is None else check.several(negative)
        if negative is not None and (positive is None or not negatives):
            raise ScoreSqlError("`negative` needs at least one label, and `positive` beside it.")
        if any(positive == other or str(positive) == str(other) for other in negatives):
            raise ScoreSqlError(f"{positive!r} cannot be both `positive` and `negative`.")
        columns = {"label": label, "predicted": predicted, "score": score, "weight": weight}
        self._cases = replace(
            check.cases(
                source,
                columns,
                by,
                where,
                check.csv_options(encoding, missing, header, date_format),
            ),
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
        made._cases = replace(made._cases, label_table=table, source_alias="scores")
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
        missing: str | Iterable[str] = (),
        header: bool = True,
        date_format: str | None = None,
    ) -> Self:
        """Scores from a table that `counts().save(...)` wrote, which gives the raw rows' metrics.

        Given `positives` and `negatives`, it reads any table of bare counts, as frequencies.
        """
        if (positives is None) != (negatives is None):
            raise ScoreSqlError("Name both `positives` and `negatives`, or neither.")
        columns: dict[str, Any] = {name: name for name in counts.COLUMNS}
        if positives is not None:
            columns = {"positives": positives, "negatives": negatives}
        made = cls(source, higher_is_positive=higher_is_positive)
        cases = check.cases(
            source,
            columns | {"score": score},
            by,
            where,
            check.csv_options(encoding, missing, header, date_format),
        )
        made._cases = replace(cases, kind="counts", higher_is_positive=higher_is_positive)
        return made

    def estimated(self, reference: "Scores | None" = None, *, bins: int | None = None) -> Self:
        """These scores with the labels that the model expects, for the time before the real ones.

        A row whose chance is c counts as c of a positive and 1 - c of a negative. That chance is
        its score, or with a labelled `reference` the rate of positives that the reference has at
        that score, by isotonic regression on narrow bands of scores. `bins` asks for that many
        quantile bins instead. An estimate assumes that these chances still hold, so it cannot see
        a change in how labels follow from features.
        """
        cases = self._cases
        rates = None if reference is None else _cases_of("reference", reference)
        if cases.is_estimated or (rates and rates.is_estimated):
            raise ScoreSqlError("An estimate needs plain scores, and its reference real labels.")
        if rates:
            if rates.higher_is_positive != cases.higher_is_positive or rates.period:
                raise ScoreSqlError(
                    "The reference needs the scores' `higher_is_positive`, and no Period."
                )
            rates = check.baseline(
                cases, rates.reading("The reference", "label", "score"), "reference"
            )
        elif not cases.higher_is_positive:
            raise ScoreSqlError("Where lower is positive, an estimate needs a labelled reference.")
        bins = None if bins is None else check.whole("bins", bins, 1, 1000)
        if bins and not rates:
            warn_caller("`bins` has no effect on an estimate that has no reference.")
        return self._with(is_estimated=True, reference=rates, reference_bins=bins)

    def summary(self, ci: float | None = None) -> Query:
        """Counts, AUC, Gini, average precision, KS, Brier score and log loss for each group.

        `ci` adds intervals of this coverage for AUC, Gini and average precision.
        """
        return self._query("summary", ci)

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
        return self._query("auc", ci, max_fpr, bins)

    def confusion(
        self,
        threshold: float | Iterable[float] | None = None,
        *,
        beta: float | None = None,
        ci: float | None = None,
    ) -> Query:
        """The confusion matrix and its rates, at a threshold or at each of several.

        With no threshold it uses `predicted`, else 0.5 if the scores are probabilities.
        `beta` adds the column `fbeta`.
        `ci` adds intervals for precision, recall, specificity and F1.
        """
        return self._query("confusion", threshold, beta, ci)

    def roc(self, points: int | None = 1000) -> Query:
        """At most `points` exact points of the ROC curve, from the origin; `None` gives all."""
        return self._query("roc", points)

    def pr(self, points: int | None = 1000) -> Query:
        """At most `points` exact points of the precision-recall curve; `None` gives all."""
        return self._query("pr", points)

    def lift(
        self, bins: int = 10, *, depths: Iterable[float] | None = None, ties: str = "share"
    ) -> Query:
        """Lift and gain in bins of equal weight, best first, or in bins that end at `depths`.

        Tied scores across a cut are shared pro rata; `ties="keep"` leaves them in the earlier bin.
        """
        return self._query("lift", bins, depths, ties)

    def waterfall(self, bins: int = 10) -> Query:
        """The response rate of each lift bin beside the base rate."""
        return self._query("waterfall", bins)

    def histogram(self, bins: int = 20, *, range: tuple[float, float] | None = None) -> Query:
        """The weight of each class, or without labels of all rows, in bins of equal width."""
        return self._query("histogram", bins, range)

    def best_threshold(
        self,
        goal: str,
        *,
        fp_cost: float | Column | None = None,
        fn_cost: float | Column | None = None,
        min_precision: float | None = None,
        max_fpr: float | None = None,
        min_recall: float | None = None,
        k: float | None = None,
    ) -> Query:
        """The confusion matrix at the score that best meets a goal; among equals, the strictest.

        The goals are "f1", "youden", "cost" (with `fp_cost` and `fn_cost`), "prevalence",
        "recall" (with `min_precision` or `max_fpr`), "precision" (with `min_recall`), and "top"
        (with a budget of `k` alerts). A cost is a number or a column.
        """
        return self._query(
            "best_threshold", goal, fp_cost, fn_cost, min_precision, max_fpr, min_recall, k
        )

    def cost_curve(
        self, *, fp_cost: float | Column, fn_cost: float | Column, points: int | None = 1000
    ) -> Query:
        """The cost of the errors at each threshold, and the saving against flagging nobody.

        Each cost is a number, or a column such as a payment's amount.
        """
        return self._query("cost_curve", fp_cost, fn_cost, points)

    def net_benefit(self, thresholds: float | Iterable[float]) -> Query:
        """A decision curve: the benefit of acting on the model, beside that of treating all."""
        return self._query("net_benefit", thresholds)

    def top(self, k: int) -> Query:
        """How good a queue of the `k` first rows is. Rows without a label take places too."""
        return self._query("top", k)

    def calibration(
        self,
        bins: int = 10,
        *,
        strategy: str = "uniform",
        edges: Iterable[float] | None = None,
        ci: float | None = None,
    ) -> Query:
        """Mean score against observed rate in "uniform" or "quantile" bins, and their mean gap.

        `edges` cuts the bins at these scores instead. `ci` adds an interval for the observed rate.
        """
        return self._query("calibration", bins, strategy, edges, ci)

    def backtest(self) -> Query:
        """Jeffreys' and Spiegelhalter's tests of each group's predicted rate."""
        return self._query("backtest")

    def compare(
        self,
        other_score: Columns,
        *,
        ci: float = 0.95,
        other_higher_is_positive: bool | None = None,
    ) -> Query:
        """The paired DeLong test of this score's AUC less another's, on rows that have both.

        A list or mapping of others gives a row for each, on the rows that have every score, with
        Holm's correction of the p-values.
        """
        return self._query("compare", other_score, ci, other_higher_is_positive)

    def change(self, baseline: "Scores", *, ci: float = 0.95) -> Query:
        """The test of this AUC less that of other rows, such as those of development."""
        return self._query("change", _cases_of("baseline", baseline), ci)

    def segments(
        self,
        features: Columns,
        *,
        bins: int = 5,
        categorical: str | Iterable[str] = (),
        min_cases: int = 100,
    ) -> Query:
        """AUC and its 95% interval in each bin of each feature, the surest weakness first."""
        return self._query("segments", features, bins, categorical, min_cases)

    def fairness(self, attribute: Column, *, threshold: float, reference: Any = None) -> Query:
        """The rates of each value of an attribute, and their ratios to those of a reference value.

        The reference defaults to the value with the most rows.
        """
        return self._query("fairness", attribute, threshold, reference)

    def volume(self, threshold: float | None = None) -> Query:
        """The scored rows, their mean score and the share that has a label. Needs no labels."""
        return self._query("volume", threshold)

    def stability(self, baseline: "Scores", *, bins: int = 10, detail: bool = False) -> Query:
        """The population stability index against a baseline, on its quantiles. Needs no labels.

        The baseline may be grouped by some, all or none of our `by`. `detail=True` gives the bins.
        """
        return self._query("stability", _cases_of("baseline", baseline), bins, detail)

    def drift(
        self,
        features: Columns,
        baseline: "Scores",
        *,
        bins: int = 10,
        categorical: str | Iterable[str] = (),
        detail: bool = False,
    ) -> Query:
        """The population stability index of each feature against a baseline. Needs no labels.

        With a connection, a text or boolean feature is categorical without being listed.
        """
        other = _cases_of("baseline", baseline)
        return self._query("drift", features, other, bins, categorical, detail)

    def information(
        self,
        features: Columns,
        *,
        bins: int = 10,
        categorical: str | Iterable[str] = (),
        detail: bool = False,
    ) -> Query:
        """Each feature's information value. `detail=True` gives its bins' weights of evidence."""
        return self._query("information", features, bins, categorical, detail)

    def counts(self, decimals: int | None = None) -> Query:
        """The weight of each class at each score, to save and to read back with `from_counts`.

        `decimals` rounds the scores, which bounds the table's size but merges near ones into ties.
        """
        return self._query("counts", decimals)

    def report(
        self,
        db: Database | None,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        threshold: float | None = None,
        baseline: "Scores | None" = None,
        challengers: Columns = (),
        features: Columns = (),
        categorical: str | Iterable[str] = (),
        notes: str | None = None,
        timeout: float | None = None,
    ) -> None:
        """Write one self-contained HTML page that shows and explains the metrics.

        A `Period` in `by` adds charts over time, and the other groups a table.

        Args:
            db: As for `Query.run`.
            path: The file to write, which ends in .html.
            title: The page's heading.
            threshold: Where the slider starts.
            baseline: Adds the shift of the scores, and if it has labels the change in AUC.
            challengers: Adds up to six other scores, with their curves and tests.
            features: Adds their information values, the weakest segments and any drift.
            categorical: Those of the features that are categories, though numbers.
            notes: Your own words, which the page shows as plain text.
            timeout: Seconds for all queries together.
        """
        from scoresql._present.report.brief import page_file
        from scoresql._tasks import report

        file = page_file(path)
        brief = self._brief(title, threshold, baseline, challengers, features, categorical, notes)
        report.write(brief, db, file, timeout)

    def _brief(
        self,
        title: Any = None,
        threshold: Any = None,
        baseline: Any = None,
        challengers: Any = (),
        features: Any = (),
        categorical: Any = (),
        notes: Any = None,
    ) -> "Brief":
        from scoresql._present.report.brief import Brief

        other = None if baseline is None else _cases_of("baseline", baseline)
        return Brief.checked(
            self._cases, title, threshold, other, challengers, features, categorical, notes
        )

    def _query(self, metric: str, *options: Any) -> Query:
        request = _METRICS[metric].request(self._cases, *options)
        if self._cases.is_estimated and not request.cases.is_estimated:
            warn_caller(f"{metric} uses no labels, so estimating them has no effect on it.")
        return Query(request)

    def _with(self, **changes: Any) -> Self:
        changed = copy(self)
        changed._cases = replace(self._cases, **changes)
        return changed


def _cases_of(argument: str, scores: Any) -> Cases:
    if not isinstance(scores, Scores):
        raise ScoreSqlError(
            f"`{argument}` must be a Scores, not a {type(scores).__name__}. Wrap it in Scores(...)."
        )
    return scores._cases
