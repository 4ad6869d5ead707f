"""A scoring table, with a method for each binary metric."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Annotated, Any, Self

from scoresql._api import tasks
from scoresql._api.query import as_query, method, without_notes
from scoresql._metrics import (
    auc,
    backtest,
    best_threshold,
    calibration,
    change,
    compare,
    concentration,
    confusion,
    cost_curve,
    counts,
    drift,
    fairness,
    histogram,
    information,
    lift,
    migration,
    net_benefit,
    pr,
    roc,
    segments,
    stability,
    summary,
    top,
    vintage,
    volume,
    waterfall,
)
from scoresql._metrics.counts import COLUMNS as COLUMNS_OF_COUNTS
from scoresql._model import arguments as check
from scoresql._model.cases import Column, Estimate, Groups, LabelValues, Source, Where
from scoresql._model.errors import ScoreSqlError, warn_caller
from scoresql._model.horizon import Horizon
from scoresql._model.metric import Option

# The options that Classes has too.
Predicted = Annotated[Column | None, Option("The column of predicted labels.", "column", "COL")]
By = Annotated[
    Groups, Option("Give a result for each value of this column. May be repeated.", "groups", "COL")
]
Weight = Annotated[Column | None, Option("The column of sample weights.", "column", "COL")]
Filter = Annotated[
    Where | None,
    Option(
        "Use only the rows that meet this SQL condition. Repeat it for rows that meet several.",
        "conditions",
        "SQL",
    ),
]
Encoding = Annotated[
    str | None, Option("The encoding of a CSV file that is not UTF-8.", "text", "NAME")
]
Missing = Annotated[
    str | Iterable[str],
    Option("A further text that stands for a missing value. May be repeated.", "texts", "TEXT"),
]
_NO_HEADER = "The file has no header, so its columns are named 1, 2 and so on."
Header = Annotated[bool, Option(_NO_HEADER, "opposite", flag="--no-header")]
DateFormat = Annotated[
    str | None, Option("How dates are written, such as %d/%m/%Y.", "text", "FORMAT")
]
_SEVERAL_SCORES = (
    "`score` takes one column, so make a Scores for each model. To draw their curves together, "
    "pass the axes on: ax = first.roc().plot(db, label='a'); second.roc().plot(db, ax=ax, "
    "label='b'). To test which model ranks better, use first.compare('b')."
)
_COUNTS = "In a table of your own counts, the column that counts the {}."


class Scores:
    """A table of labels and scores. It holds no connection; each metric returns a `Query`.

    Args:
        source: A table or view name, a SQLAlchemy table or select, `Sql("select ...")`, a pandas,
            Polars, Arrow or Spark frame, a dict of arrays or lists, or the `Path` of a CSV, Parquet
            or JSON Lines file. The `Path` may also be a folder of such files, or a pattern.
        label: The column of true labels.
        score: The column of scores.
        predicted: A column of predicted labels, for `confusion`.
        positive: The positive label. Not needed for 0/1, -1/1 and booleans.
        negative: The negative label or labels. Rows with any other label are left out.
        by: Columns to group by, a `Period` among them, or a mapping of new names to columns.
        weight: A column of sample weights.
        where: `Sql(...)`, or a mapping of columns to a value or a list of values.
        higher_is_positive: False where a lower score means positive.
        horizon: A `Horizon`, where an outcome is known only some time after the score.
        encoding: The encoding of a CSV file that is not UTF-8.
        missing: Further texts that stand for a missing value in a CSV file, besides NA.
        header: False if a CSV file has none. Its columns are then named "1", "2" and so on.
        date_format: How a CSV file writes dates, such as "%d/%m/%Y".
    """

    @without_notes
    def __init__(
        self,
        source: Source,
        *,
        label: Annotated[
            Column | None, Option("The column of true labels.", "column", "COL")
        ] = None,
        score: Annotated[Column | None, Option("The column of scores.", "column", "COL")] = None,
        predicted: Predicted = None,
        positive: Annotated[
            Any, Option("The positive label, if it is not 1 or true.", "text", "LABEL")
        ] = None,
        negative: Annotated[
            Any,
            Option(
                "A negative label. Rows with any other label are left out. May be repeated.",
                "texts",
                "LABEL",
            ),
        ] = None,
        by: By = (),
        weight: Weight = None,
        where: Filter = None,
        higher_is_positive: Annotated[
            bool, Option("A lower score means positive.", "opposite", flag="--lower-is-positive")
        ] = True,
        horizon: Horizon | None = None,
        encoding: Encoding = None,
        missing: Missing = (),
        header: Header = True,
        date_format: DateFormat = None,
    ) -> None:
        if isinstance(score, list | tuple):
            raise ScoreSqlError(_SEVERAL_SCORES)
        positive = None if positive is None else check.label("positive", positive)
        negatives = () if negative is None else check.several(negative)
        if negative is not None and (positive is None or not negatives):
            raise ScoreSqlError("`negative` needs at least one label, and `positive` beside it.")
        if any(positive == other or str(positive) == str(other) for other in negatives):
            raise ScoreSqlError(f"{positive!r} cannot be both `positive` and `negative`.")
        columns = {"label": label, "predicted": predicted, "score": score, "weight": weight}
        csv = check.csv_options(encoding, missing, header, date_format)
        self._cases = replace(
            check.cases(source, columns, by, where, csv),
            label_values=LabelValues(
                positive, tuple(check.label("negative", v) for v in negatives)
            ),
            higher_is_positive=check.flag("higher_is_positive", higher_is_positive),
        )
        self._cases = check.with_horizon(self._cases, horizon)

    @classmethod
    def joined(
        cls, scores: Source, labels: Source, *, on: str | Iterable[str], **options: Any
    ) -> Self:
        """Scores whose labels are in a second table, which has one row for each key at most.

        Cases with no label yet count as excluded. `on` names the key columns, or maps their names
        in `scores` to those in `labels`. The other options are those of `Scores`: `label` is a
        column of `labels`, and any other column is one of `scores` unless written "labels.name".
        """
        made = cls(scores, **options)
        made._cases = check.with_label_table(made._cases, labels, on)
        return made

    @classmethod
    @without_notes
    def from_counts(
        cls,
        source: Source,
        *,
        score: Column = "score",
        positives: Annotated[
            Column | None, Option(_COUNTS.format("positives"), "column", "COL")
        ] = None,
        negatives: Annotated[
            Column | None, Option(_COUNTS.format("negatives"), "column", "COL")
        ] = None,
        by: Groups = (),
        where: Where | None = None,
        higher_is_positive: bool = True,
        encoding: str | None = None,
        missing: str | Iterable[str] = (),
        header: bool = True,
        date_format: str | None = None,
    ) -> Self:
        """Scores from a table that `counts().save(...)` wrote, which gives the raw rows' metrics.

        Given `positives` and `negatives`, it reads any table that counts each class by score.
        """
        if (positives is None) != (negatives is None):
            raise ScoreSqlError("Name both `positives` and `negatives`, or neither.")
        columns: dict[str, Any] = {name: name for name in COLUMNS_OF_COUNTS}
        if positives is not None:
            columns = {"positives": positives, "negatives": negatives}
        made = cls(source, higher_is_positive=higher_is_positive)
        csv = check.csv_options(encoding, missing, header, date_format)
        cases = check.cases(source, columns | {"score": score}, by, where, csv)
        made._cases = replace(cases, kind="counts", higher_is_positive=higher_is_positive)
        return made

    def estimated(self, baseline: "Scores | None" = None, *, bins: int | None = None) -> Self:
        """Estimate any metric before the labels arrive, from each row's chance of being positive.

        A row whose chance is c counts as c of a positive and 1 - c of a negative. By default the
        chance is the row's score, which must then be calibrated. With a labelled `baseline`, the
        chance is the baseline's rate of positives at that score, by isotonic regression on narrow
        bands of scores. `bins` uses that many quantile bins instead of the bands. An estimate
        cannot see a change in how the labels depend on the features.
        """
        cases = self._cases
        rates = None if baseline is None else check.cases_of("baseline", baseline)
        if cases.estimate or (rates and rates.estimate):
            raise ScoreSqlError(
                "These scores are already an estimate, or the baseline is. Use scores that "
                "are not estimated."
            )
        if rates:
            if rates.higher_is_positive != cases.higher_is_positive or rates.period:
                raise ScoreSqlError(
                    "The baseline of an estimate must have the same `higher_is_positive` as the "
                    "scores, and no Period."
                )
            rates = check.baseline(cases, rates.reading("The baseline", "label", "score"))
        elif not cases.higher_is_positive:
            raise ScoreSqlError("Where lower is positive, an estimate needs a labelled baseline.")
        bins = None if bins is None else check.whole("bins", bins, 1, 1000)
        if bins and not rates:
            warn_caller("`bins` has no effect on an estimate that has no baseline.")
        return self._with(estimate=Estimate(rates, bins))

    summary = method(summary.request, as_query)
    auc = method(auc.request, as_query)
    confusion = method(confusion.request, as_query)
    roc = method(roc.request, as_query)
    pr = method(pr.request, as_query)
    lift = method(lift.request, as_query)
    waterfall = method(waterfall.request, as_query)
    histogram = method(histogram.request, as_query)
    best_threshold = method(best_threshold.request, as_query)
    cost_curve = method(cost_curve.request, as_query)
    net_benefit = method(net_benefit.request, as_query)
    top = method(top.request, as_query)
    calibration = method(calibration.request, as_query)
    backtest = method(backtest.request, as_query)
    compare = method(compare.request, as_query)
    change = method(change.request, as_query)
    segments = method(segments.request, as_query)
    fairness = method(fairness.request, as_query)
    volume = method(volume.request, as_query)
    vintage = method(vintage.request, as_query)
    stability = method(stability.request, as_query)
    drift = method(drift.request, as_query)
    information = method(information.request, as_query)
    migration = method(migration.request, as_query)
    concentration = method(concentration.request, as_query)
    counts = method(counts.request, as_query)

    diagnose = method(tasks.diagnose, tasks.findings)
    recalibrate = method(tasks.recalibrate, tasks.recalibration)
    report = method(tasks.report, tasks.write_report)

    def _with(self, **changes: Any) -> Self:
        changed = copy(self)
        changed._cases = replace(self._cases, **changes)
        return changed
