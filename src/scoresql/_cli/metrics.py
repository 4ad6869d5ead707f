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
    bins: Annotated[
        int | None, option("Bin the scores instead of sorting them; adds bounds.", metavar="N")
    ] = None,
) -> "Query":
    """The area under the ROC curve.

    \b
    Example:
      scoresql auc ml.scores --label churned --score p --db postgresql://user@host/db
    """
    return scores.auc(bins=bins)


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


def _count(text: str) -> int | None:
    # Other text is passed on, for the metric to refuse by name.
    return None if text.lower() in ("all", "none") else int(text) if text.isdecimal() else text  # type: ignore[return-value]
