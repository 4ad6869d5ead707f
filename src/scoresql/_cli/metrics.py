"""A command for each metric, holding only the options that are its own."""

from typing import TYPE_CHECKING, Annotated, Literal

from scoresql._cli import cases
from scoresql._cli.app import command, option
from scoresql._cli.verbs import deliver

if TYPE_CHECKING:
    from scoresql._query import Query
    from scoresql._scores import Scores

metric = command(cases.scores, deliver)

Bins = Annotated[int, option("The number of bins.", metavar="N")]
Points = Annotated[str, option('The most points for each group, or "all".', metavar="N")]


@metric
def summary(scores: "Scores", /) -> "Query":
    """AUC, Gini, average precision, KS, Brier score and log loss.

    \b
    Example:
      scoresql summary scores.csv --label churned --score p --by region
    """
    return scores.summary()


@metric
def auc(
    scores: "Scores",
    /,
    ci: Annotated[float | None, option("Add DeLong's interval, such as 0.95.")] = None,
    max_fpr: Annotated[float | None, option("Add the partial area up to this rate.")] = None,
    bins: Annotated[
        int | None, option("Bin the scores instead of sorting them; adds bounds.", metavar="N")
    ] = None,
) -> "Query":
    """The area under the ROC curve.

    \b
    Example:
      scoresql auc ml.scores --label churned --score p --db postgresql://user@host/db
    """
    return scores.auc(ci, max_fpr=max_fpr, bins=bins)


@metric
def confusion(
    scores: "Scores",
    /,
    threshold: Annotated[
        list[str] | None, option("Flag from this score on. May be repeated.", metavar="SCORE")
    ] = None,
    beta: Annotated[float | None, option("Add the F-score with this beta.")] = None,
) -> "Query":
    """The confusion matrix, with precision, recall and other rates.

    \b
    Example:
      scoresql confusion scores.csv --label churned --score p --threshold 0.3 --threshold 0.5
    """
    return scores.confusion(cases.numbers("--threshold", threshold), beta=beta)


@metric
def roc(scores: "Scores", /, points: Points = "1000") -> "Query":
    """Exact points of the ROC curve.

    \b
    Example:
      scoresql roc scores.parquet --label churned --score p --points 200 --format csv
    """
    return scores.roc(_count(points))


@metric
def pr(scores: "Scores", /, points: Points = "1000") -> "Query":
    """Exact points of the precision-recall curve.

    \b
    Example:
      scoresql pr scores.csv --label outcome --positive fraud --score p --format json
    """
    return scores.pr(_count(points))


@metric
def lift(
    scores: "Scores",
    /,
    bins: Bins = 10,
    depths: Annotated[
        list[str] | None, option("Cut at these shares, such as 0.01,0.05.", metavar="SHARES")
    ] = None,
    ties: Annotated[
        Literal["share", "keep"], option("Share tied scores across a cut, or keep them whole.")
    ] = "share",
) -> "Query":
    """Lift and gain in bins of equal weight, best first.

    \b
    Example:
      scoresql lift scores.csv --label churned --score p --depths 0.01,0.05,0.1
    """
    return scores.lift(bins, depths=cases.numbers("--depths", depths), ties=ties)


@metric
def waterfall(scores: "Scores", /, bins: Bins = 10) -> "Query":
    """The response rate of each lift bin beside the base rate.

    \b
    Example:
      scoresql waterfall scores.csv --label purchased --score p --bins 20
    """
    return scores.waterfall(bins)


@metric
def histogram(
    scores: "Scores",
    /,
    bins: Bins = 20,
    range: Annotated[
        tuple[float, float] | None, option("The range of the bins.", metavar="LOW HIGH")
    ] = None,
) -> "Query":
    """The weight of each class in bins of equal width.

    \b
    Example:
      scoresql histogram loans.csv --label bad --score points --lower-is-positive --range 300 850
    """
    return scores.histogram(bins, range=range)


@metric
def best_threshold(
    scores: "Scores",
    /,
    goal: Annotated[
        Literal["f1", "youden", "cost", "prevalence", "recall", "precision", "top"],
        option("What the threshold should be best at.", metavar="GOAL"),
    ],
    fp_cost: Annotated[float | None, option("For cost: that of a false alarm.")] = None,
    fn_cost: Annotated[float | None, option("For cost: that of a missed positive.")] = None,
    min_precision: Annotated[float | None, option("For recall: the least precision.")] = None,
    max_fpr: Annotated[float | None, option("For recall: the most false positive rate.")] = None,
    min_recall: Annotated[float | None, option("For precision: the least recall.")] = None,
    k: Annotated[float | None, option("For top: the budget of alerts.", "--k")] = None,
) -> "Query":
    """The best threshold for a goal: f1, youden, cost, prevalence, recall, precision or top.

    \b
    Example:
      scoresql best-threshold scores.csv --label y --score p --goal cost --fp-cost 1 --fn-cost 20
    """
    return scores.best_threshold(
        goal,
        fp_cost=fp_cost,
        fn_cost=fn_cost,
        min_precision=min_precision,
        max_fpr=max_fpr,
        min_recall=min_recall,
        k=k,
    )


@metric
def calibration(
    scores: "Scores",
    /,
    bins: Bins = 10,
    strategy: Annotated[Literal["uniform", "quantile"], option("How to cut the bins.")] = "uniform",
) -> "Query":
    """Mean score against observed rate in each bin.

    \b
    Example:
      scoresql calibration scores.csv --label churned --score p --strategy quantile
    """
    return scores.calibration(bins, strategy=strategy)


@metric
def compare(
    scores: "Scores",
    /,
    other_score: Annotated[str, option("The scores to compare with.", metavar="COL")],
    ci: Annotated[float, option("The interval's coverage.")] = 0.95,
    other_higher_is_positive: Annotated[
        bool | None,
        option(
            "Their direction, if not that of --score.",
            "--other-higher-is-positive/--other-lower-is-positive",
        ),
    ] = None,
) -> "Query":
    """The paired DeLong test of two scores' AUCs.

    \b
    Example:
      scoresql compare loans.csv --label bad --score p --other-score pts --other-lower-is-positive
    """
    other = cases.column(other_score)
    return scores.compare(other, ci=ci, other_higher_is_positive=other_higher_is_positive)


@metric
def stability(
    scores: "Scores",
    /,
    baseline: Annotated[str, option("The table or file to compare with.", metavar="SOURCE")],
    baseline_score: Annotated[
        str | None, option("Its scores, if not as --score.", metavar="COL")
    ] = None,
    baseline_weight: Annotated[
        str | None, option('Its weights, if not as --weight; "" for none.', metavar="COL")
    ] = None,
    baseline_where: Annotated[str | None, option("Which of its rows.", metavar="SQL")] = None,
    grouped_baseline: Annotated[
        bool, option("Compare each group with its own baseline.", "--grouped-baseline")
    ] = False,
    bins: Bins = 10,
    detail: Annotated[bool, option("Give each bin's shares.", "--detail")] = False,
    db: cases.Db = None,
) -> "Query":
    """The population stability index against a baseline. Needs no labels.

    \b
    Example:
      scoresql stability recent.csv --score p --by month --baseline development.csv
    """
    ours = scores._cases
    weight = ours.columns.get("weight") if baseline_weight is None else baseline_weight or None
    base = type(scores)(
        cases.table_or_file(baseline, db),
        score=cases.column(baseline_score) or ours.columns.get("score"),
        weight=cases.column(weight) if isinstance(weight, str) else weight,
        where=cases.condition(baseline_where),
        by=ours.by if grouped_baseline else (),
        encoding=ours.encoding,
    )
    return scores.stability(base, bins=bins, detail=detail)


@metric
def counts(
    scores: "Scores",
    /,
    decimals: Annotated[int | None, option("Round the scores first.", metavar="N")] = None,
) -> "Query":
    """The counts at each score, which any metric reads back with --from-counts.

    \b
    Example:
      scoresql counts ml.scores --label churned --score p --into ml.counts --key day=2026-01-31
    """
    return scores.counts(decimals)


def _count(text: str) -> int | None:
    # Other text is passed on, for the metric to refuse by name.
    return None if text.lower() in ("all", "none") else int(text) if text.isdecimal() else text  # type: ignore[return-value]
