"""The report's histogram, on the axis that shows the scores best."""

import math
from itertools import accumulate, pairwise

from scoresql._present.kit.axes import round_step
from scoresql._present.report.findings import Row, ScoreAxis, is_rare
from scoresql._tasks.report.stops import Stops

_BINS_IN_A_DECADE = 6
_ENDS_OF_PROBABILITIES = (0.0001, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 1)


def round_edges(ranking: list[Row], summary: Row) -> tuple[list[float], ScoreAxis]:
    are_probabilities, bulk = summary["brier"] is not None, _bulk(ranking)
    ends = [row[end] for row in ranking for end in ("first_score", "last_score")]
    scores = [score for score in ends if abs(score) < 1e300] or [0]
    low, high = min(scores), max(scores)
    if are_probabilities and is_rare(summary) and bulk and high > 1e-7:
        return _logarithmic(bulk[0], high), "logarithmic"
    if are_probabilities:
        low, high = 0, next(end for end in _ENDS_OF_PROBABILITIES if high <= end)
    if bulk and bulk[1] - bulk[0] < (high - low) / 10:
        return _even(*bulk), "close-up"
    return _even(low, high), "close-up" if are_probabilities and high < 1 else "whole"


def bars(stops: Stops, edges: list[float], rises: bool) -> list[Row]:
    """Cut at the stops nearest to the round edges. An edge with no stop near it joins two bars."""
    cuts = set()
    for before, edge in pairwise(edges[:-1]):
        stop = min(stops.flagged, key=lambda stop: abs(stop - edge))
        if abs(stop - edge) < 0.51 * (edge - before):
            cuts.add(stop)
    origin, *_, last = stops.roc
    points = [last if rises else origin, *map(stops.point, sorted(cuts)), origin if rises else last]
    ends = [edges[0], *sorted(cuts), edges[-1]]
    return [
        {"low": low, "high": high}
        | {"positives": abs(one["tp"] - other["tp"]), "negatives": abs(one["fp"] - other["fp"])}
        for (low, high), (one, other) in zip(pairwise(ends), pairwise(points), strict=True)
    ]


def _even(low: float, high: float) -> list[float]:
    step = round_step(max(high - low, 1e-9 * abs(high)) / 4 or 1)
    first = math.floor(low / step + 1e-9)
    last = max(first + 1, math.ceil(high / step - 1e-9))
    return [float(f"{place * step:.13g}") for place in range(first, last + 1)]


def _logarithmic(low: float, high: float) -> list[float]:
    last = math.ceil(math.log10(high))
    first = min(last - 1, math.floor(math.log10(max(low, 1e-8))))
    steps = range(first * _BINS_IN_A_DECADE, last * _BINS_IN_A_DECADE + 1)
    return [float(f"{10 ** (step / _BINS_IN_A_DECADE):.3g}") for step in steps]


def _bulk(ranking: list[Row]) -> tuple[float, float] | None:
    """The range of the scores without the far 1% at each end, where outliers are."""
    reached = [0, *accumulate(row["total"] for row in ranking)]
    inner = [
        row["last_score"]
        for row, (start, end) in zip(ranking, pairwise(reached), strict=True)
        if end > 0.01 * reached[-1] and start < 0.99 * reached[-1]
    ]
    low, high = min(inner), max(inner)
    return (low, high) if 1e-9 * abs(high) < high - low < 1e300 else None
