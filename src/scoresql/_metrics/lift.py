"""Lift and gain."""

from collections.abc import Iterable
from typing import Annotated, Any

from scoresql._metrics.shared import BINS, NORTH
from scoresql._model import arguments as check
from scoresql._model.cases import Cases
from scoresql._model.columns import amounts, rates, scores, wholes
from scoresql._model.errors import ScoreSqlError
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import GroupSize, Request

_TIES = ("share", "keep")


def request(
    cases: Cases,
    /,
    bins: Annotated[int, BINS] = 10,
    *,
    depths: Annotated[
        Iterable[float] | None,
        Option(
            "End the bins at these shares of all cases, such as 0.01,0.05.", "numbers", "SHARES"
        ),
    ] = None,
    ties: Annotated[
        str,
        Option(
            "share splits tied scores between two bins, and keep puts them all into the "
            "earlier bin.",
            "choice",
            None,
            _TIES,
        ),
    ] = "share",
) -> Request:
    """Lift and gain in bins of equal weight, best first, or in bins that end at `depths`.

    Tied rows at a bin's edge are split between the two bins in proportion. `ties="keep"` leaves
    them in the earlier bin.
    """
    columns = wholes("bin") | rates("depth") | scores("threshold")
    columns |= amounts("total positives negatives")
    columns |= rates("response_rate base_rate lift cumulative_gain cumulative_lift ks")
    options: dict[str, Any] = {
        "bins": check.whole("bins", bins, 1, check.MOST_BINS),
        "depths": None if depths is None else _depths(depths),
        "ties": check.choice("ties", ties, _TIES),
    }
    rows = len(options["depths"] or range(bins)) if ties == "share" else 1
    cases = cases.reading("lift", "label", "score")
    return Request(METRIC, "lift", cases, columns, options, ("points_where",), size=GroupSize(rows))


def _depths(given: Any) -> tuple[float, ...]:
    """Rising shares of the weight, ending at 1."""
    cuts = [check.number("depths", depth, 0, 1) for depth in check.several(given)]
    if not cuts or cuts[0] == 0 or cuts != sorted(set(cuts)):
        raise ScoreSqlError(f"`depths` must rise, from above 0 to at most 1, not {given!r}.")
    return (*cuts, 1.0) if cuts[-1] < 1 else tuple(cuts)


METRIC = Metric(
    name="lift",
    purpose="Lift and cumulative gain in bins of equal size, highest scores first.",
    example="scores.csv --label churned --score p --depths 0.01,0.05,0.1",
    request=request,
    variants=[{}, {"bins": 3}, {"depths": [0.1, 0.5]}, {"ties": "keep"}],
    plot="lift",
    answers=[Answer({"positives": [2.5, 1.5], "lift": [1.25, 0.75]}, {"bins": 2}, NORTH)],
)
