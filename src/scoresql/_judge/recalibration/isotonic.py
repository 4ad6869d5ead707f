"""Isotonic regression on bands, made strictly monotonic and short enough to read."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from scoresql._judge.recalibration.bands import Band, weight_of
from scoresql._model.score_maps import IsotonicMap, Knot

_MOST_KNOTS = 20
# A flat step would tie its scores. It rises by this share of the way to its nearer neighbour.
_TILT = 0.1


@dataclass(frozen=True)
class _Step:
    """Adjacent bands that share one rate. Its sizes are in cases of the mean weight."""

    scores: list[float]
    sizes: list[float]
    positives: float

    @property
    def rate(self) -> float:
        return self.positives / sum(self.sizes)


def fitted(bands: Sequence[Band], rises: bool) -> IsotonicMap | None:
    """None if the best fit is one rate for all scores."""
    steps = _pooled(bands if rises else bands[::-1])
    if len(steps) < 2:
        return None
    return IsotonicMap(_simplified(sorted(_knots(steps)), steps))


def probability(knots: Sequence[Knot], score: float) -> float:
    """For a score from the first knot to the last."""
    place = min(max(1, bisect_left([knot.score for knot in knots], score)), len(knots) - 1)
    left, right = knots[place - 1], knots[place]
    share = (score - left.score) / (right.score - left.score)
    return left.probability + share * (right.probability - left.probability)


def _pooled(bands: Sequence[Band]) -> list[_Step]:
    """Pools adjacent violators. Half a further case at each end keeps the rates off 0 and 1."""
    unit = weight_of(bands) / sum(part.rows for band in bands for part in band.parts)
    steps: list[_Step] = []
    for band in bands:
        positive, negative = (0.5 if band is end else 0 for end in (bands[0], bands[-1]))
        size = band.weight / unit + positive + negative
        step = _Step([band.mean_score], [size], band.positive_weight / unit + positive)
        while steps and steps[-1].rate >= step.rate * (1 - 1e-9):
            last = steps.pop()
            step = _Step(
                last.scores + step.scores, last.sizes + step.sizes, last.positives + step.positives
            )
        steps.append(step)
    return steps


def _knots(steps: Sequence[_Step]) -> list[Knot]:
    """At both ends of each step."""
    gaps = [high - low for low, high in pairwise([0, *(step.rate for step in steps), 1])]
    knots = []
    for step, both_gaps in zip(steps, pairwise(gaps), strict=True):
        tilt = _TILT * min(both_gaps) if len(step.scores) > 1 else 0
        knots.append(Knot(step.scores[0], step.rate - tilt))
        if tilt:
            knots.append(Knot(step.scores[-1], step.rate + tilt))
    return knots


def _simplified(knots: list[Knot], steps: Sequence[_Step]) -> list[Knot]:
    """Drops the knot that matters least, while there are too many or one is within chance."""
    fits = sorted(
        (score, size, step.rate)
        for step in steps
        for score, size in zip(step.scores, step.sizes, strict=True)
    )
    scores = [score for score, *_ in fits]

    def chi_squared_without(place: int) -> float:
        ends = knots[place - 1], knots[place + 1]
        between = fits[bisect_right(scores, ends[0].score) : bisect_left(scores, ends[1].score)]
        given = ((size, rate, probability(ends, score)) for score, size, rate in between)
        return sum(size * (p - rate) ** 2 / (rate * (1 - rate)) for size, rate, p in given)

    while len(knots) > 2:
        cost, place = min((chi_squared_without(one), one) for one in range(1, len(knots) - 1))
        if cost > 1 and len(knots) <= _MOST_KNOTS:
            break
        del knots[place]
    return knots
