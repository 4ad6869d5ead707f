"""The report's histogram, on the axis that shows the scores best."""

import math
from itertools import pairwise

from scoresql._model.cases import Cases
from scoresql._present.report.findings import Row, ScoreAxis, is_rare
from scoresql._tasks.report.queries import QueryRunner

_BINS_IN_A_DECADE = 6


def gathered(
    ask: QueryRunner, whole: Cases, roc: list[Row], summary: Row
) -> tuple[list[Row], ScoreAxis]:
    are_probabilities, bulk = summary["brier"] is not None, _bulk(roc)
    if are_probabilities and is_rare(summary) and bulk and roc[1]["threshold"] > 1e-7:
        return _logarithmic(ask, whole, bulk[0], roc[1]["threshold"]), "logarithmic"
    span = _close_up(roc) if are_probabilities else None
    histogram = ask("histogram", whole, range=span or ((0, 1) if are_probabilities else None))
    if _is_crowded(histogram) and bulk:
        return ask("histogram", whole, range=bulk), "close-up"
    return histogram, "close-up" if span else "whole"


def _logarithmic(ask: QueryRunner, whole: Cases, low: float, high: float) -> list[Row]:
    """Calibration counts both classes between any edges."""
    last = math.ceil(math.log10(high))
    first = min(last - 1, math.floor(math.log10(max(low, 1e-8))))
    steps = range(first * _BINS_IN_A_DECADE, last * _BINS_IN_A_DECADE + 1)
    edges = [float(f"{10 ** (step / _BINS_IN_A_DECADE):.3g}") for step in steps]
    rows = ask("calibration", whole, "histogram", edges=edges[1:-1])
    by_low = {max(row["low"], edges[0]): row for row in rows if row["total"]}
    found = []
    for low, high in pairwise(edges):
        row = by_low.get(low, {"total": 0, "observed_rate": 0})
        positives = row["total"] * row["observed_rate"]
        found.append(
            {
                "low": low,
                "high": high,
                "positives": positives,
                "negatives": row["total"] - positives,
            }
        )
    return found


def _close_up(roc: list[Row]) -> tuple[float, float] | None:
    """The probabilities of a rare event would all fall into the first bins of 0 to 1."""
    top = roc[1]["threshold"]
    ends = (0.0001, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
    return next(((0, end) for end in ends if top <= end), None)


def _is_crowded(histogram: list[Row]) -> bool:
    totals = [row["positives"] + row["negatives"] for row in histogram]
    return bool(max(totals) > 0.9 * sum(totals))


def _bulk(roc: list[Row]) -> tuple[float, float] | None:
    """The range of the scores without the far 1% at each end, where outliers are."""
    total = roc[-1]["tp"] + roc[-1]["fp"]
    inner = [
        row["threshold"]
        for before, row in pairwise(roc)
        if row["tp"] + row["fp"] > 0.01 * total and before["tp"] + before["fp"] < 0.99 * total
    ]
    low, high = min(inner), max(inner)
    return (low, high) if 1e-9 * abs(high) < high - low < 1e300 else None
