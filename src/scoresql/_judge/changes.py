"""Finds when a figure changed, allowing for periods that differ by more than sampling."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from scoresql._judge.findings import Standard
from scoresql._judge.history import Sample

# Neighbouring starts share most of their rows, so a scan of all is worth about so many tries.
_SCAN_TRIES = 20
# The formula's variance is known, which is worth some degrees of freedom beyond the history's.
_KNOWN_FREEDOM = 6


class Point(NamedTuple):
    """A period's figure, with the variance that sampling alone gives it."""

    sample: Sample
    value: float
    variance: float


Points = Sequence[Point]


@dataclass(frozen=True)
class Change:
    """The latest periods, `now`, surely differ from the `usual` ones, and began to in `first`."""

    usual: Points
    now: Points
    first: Sample


def samples(points: Points) -> list[Sample]:
    return [point.sample for point in points]


def pooled(points: Points, extra: float = 0) -> tuple[float, float]:
    """The mean and its variance, where each period has this `extra` variance."""
    weights = [1 / (point.variance + extra) for point in points]
    total = sum(weights)
    return sum(w * point.value for w, point in zip(weights, points, strict=True)) / total, 1 / total


def extra_variance(points: Points) -> float:
    """How much periods differ beyond sampling, by DerSimonian and Laird's estimate."""
    if len(points) < 2:
        return 0
    mean, variance = pooled(points)
    excess = sum((point.value - mean) ** 2 / point.variance for point in points) - len(points) + 1
    scale = 1 / variance - variance * sum(point.variance**-2 for point in points)
    return max(0, excess / scale) if scale > 0 else 0


def bar_for(standard: Standard, periods: int, tries: float = 1) -> float:
    """Student's t for the standard's bar, since a short history shows its spread badly."""
    freedom, bar = periods - 1 + _KNOWN_FREEDOM, standard.bar(tries)
    return math.sqrt(freedom * math.expm1(bar**2 * (freedom - 1.5) / (freedom - 1) ** 2))


def changes(points: Points, least: int, standard: Standard, tries: int = 1) -> Iterator[Change]:
    """The latest level against each earlier level that it surely differs from, oldest first. A
    level is usual only if it held for at least `least` periods."""
    if len(points) <= least:
        return
    tries *= min(len(points), _SCAN_TRIES)
    starts = [0, _best_split(points, least, jitter(points))]
    extra = extra_variance(_without_incidents(points[: starts[1]]))
    bar = bar_for(standard, starts[1], tries)
    while len(rest := points[starts[-1] :]) > 1:
        split = _best_split(rest, 1, extra)
        if abs(_z(rest[:split], rest[split:], extra)) < bar:
            break
        starts.append(starts[-1] + split)
    *earlier, now = (points[a:b] for a, b in pairwise([*starts, len(points)]))
    for place, level in enumerate(earlier):
        usual = _without_incidents(level)
        if _is_over(level, earlier[:place], now):
            continue
        if len(level) >= least and _is_sure(usual, now, bar_for(standard, len(usual), tries)):
            yield Change(usual, now, _onset(usual, [*earlier[place + 1 :], now]))


def gradual(points: Points, change: Change, least: int) -> Change:
    """The same change as a steady slide, if that fits the periods clearly better than a step. A
    step would begin halfway down the slide, and take a part of it for the usual level."""
    extra, first = jitter(points), samples(points).index(change.first)
    step = _z(points[:first], points[first:], extra) ** 2
    weights = [1 / (point.variance + extra) for point in points]
    mean, variance = pooled(points, extra)

    def fit(start: int) -> float:
        """The variance explained by a line that leaves the usual level at `start`."""
        tail = list(enumerate(zip(weights[start:], points[start:], strict=True), 1))
        moment = sum(age * w * (point.value - mean) for age, (w, point) in tail)
        spread = sum(age * age * w for age, (w, _) in tail)
        spread -= variance * sum(age * w for age, (w, _) in tail) ** 2
        return moment**2 / spread

    start = max(range(least, first + 1), key=fit, default=first)
    if fit(start) < step + 2:
        return change
    latest = points[-max(1, (len(points) - start) // 3) :]
    return Change(points[:start], min(change.now, latest, key=len), points[start].sample)


def _z(before: Points, after: Points, extra: float) -> float:
    (was, one), (now, other) = pooled(before, extra), pooled(after, extra)
    return (now - was) / math.sqrt(one + other)


def jitter(points: Points) -> float:
    """The extra variance, from neighbouring periods, which a lasting change hardly inflates."""
    steps = [
        Point(one.sample, (one.value - other.value) / 2**0.5, (one.variance + other.variance) / 2)
        for one, other in pairwise(points)
    ]
    return extra_variance(_without_incidents(steps))


def _best_split(points: Points, least: int, extra: float) -> int:
    mean, variance = pooled(points, extra)
    best, weight, deviation = (-1.0, least), 0.0, 0.0
    for start in range(len(points) - 1, least - 1, -1):
        own = 1 / (points[start].variance + extra)
        weight, deviation = weight + own, deviation + own * (points[start].value - mean)
        best = max(best, (deviation**2 / (weight * max(1e-12, 1 - weight * variance)), start))
    return best[1]


def _without_incidents(points: Points) -> Points:
    """An outage of the past must not hide the next. What is as common as weekends is usual."""
    if len(points) < 10:
        return points
    middle = median(point.value for point in points)
    spread = (1.5 * median(abs(point.value - middle) for point in points)) ** 2
    kept = [p for p in points if (p.value - middle) ** 2 < 64 * max(spread, p.variance)]
    return kept if len(kept) > 0.88 * len(points) else points


def _is_over(level: Points, older: list[Points], now: Points) -> bool:
    """Was this level an incident, after which the figure went back to a longer-lived one?"""
    value, gap = pooled(now)[0], abs(pooled(now)[0] - pooled(level)[0])
    return any(len(one) > len(level) and abs(value - pooled(one)[0]) < gap / 4 for one in older)


def _is_sure(usual: Points, now: Points, bar: float) -> bool:
    extra, length = extra_variance(usual), len(now)
    (was, of_usual), (value, of_now) = pooled(usual, extra), pooled(now, extra)
    # Seasons and spells make neighbouring periods alike, so earlier spans show the real spread.
    spans = [usual[end - length : end] for end in range(len(usual), length - 1, -length)]
    if length > 1 and len(spans) >= 3:
        means = [Point(span[0].sample, *pooled(span, extra)) for span in spans]
        of_now += extra_variance(means)
    return abs(value - was) > bar * math.sqrt(of_usual + of_now)


def _onset(usual: Points, levels: list[Points]) -> Sample:
    """The start of the last run of levels that lie well on the same side as the latest."""
    was = pooled(usual)[0]
    gap, first = pooled(levels[-1])[0] - was, levels[-1]
    for level in reversed(levels[:-1]):
        if (pooled(level)[0] - was) * gap < 0.25 * gap**2:
            break
        first = level
    return first[0].sample
