"""Finds when a figure changed, allowing for periods that differ by more than sampling."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.findings import Standard
from scoresql._judge.runs import spells_of

# Neighbouring starts share most of their rows, so a scan of all is worth about so many tries.
_SCAN_TRIES = 20
# The formula's variance is known, which is worth some degrees of freedom beyond the history's.
_KNOWN_FREEDOM = 6
_RARE = 0.001


@dataclass(frozen=True, slots=True)
class Series:
    """A figure of some periods, with the variance that sampling alone gives it."""

    places: Array
    values: Array
    variances: Array

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: Array | slice) -> "Series":
        return Series(self.places[chosen], self.values[chosen], self.variances[chosen])


@dataclass(frozen=True)
class Change:
    """The latest periods, `now`, surely differ from the `usual` ones, and began to at `first`."""

    usual: Series
    now: Series
    first: int
    series: Series

    @cached_property
    def shift(self) -> float:
        return pooled(self.now)[0] - pooled(self.usual)[0]

    @cached_property
    def _sides(self) -> tuple[Series, Series]:
        """The periods before and since. One old spell of the same fault does not make it usual."""
        is_past = self.series.places < self.first
        past = self.series[is_past]
        is_alike = (past.values - pooled(self.usual)[0]) / self.shift > 0.75
        if len(spells_of(is_alike)) == 1 and is_alike.mean() < 1 / 3:
            past = past[~is_alike]
        return past, self.series[~is_past]

    @property
    def periods(self) -> int:
        return len(self._sides[1])

    def is_beyond_history(self, swings: float = 3) -> bool:
        """Is the shift so many times what earlier periods differ by, beyond sampling? A single
        period may be a storm or a holiday, and must lie twice as far out. Rows come in clusters,
        so of several periods no one may carry the change alone."""
        past, later = self._sides
        extra = extra_variance(_without_incidents(past))
        if self.shift**2 < extra * (swings * (1 + (len(later) == 1))) ** 2:
            return False
        parts = (self.now.values - pooled(self.usual)[0]) / self.shift
        weights = 1 / (self.now.variances + extra)
        others = np.arange(len(parts)) != (parts * weights).argmax()
        if others.any() and np.average(parts[others], weights=weights[others]) < 0.5:
            return False
        # Has it happened before, and more than once?
        gaps = np.abs(past.values - median(past.values))
        is_alike = gaps > np.maximum(0.6 * abs(self.shift), 4 * np.sqrt(past.variances))
        spells = np.count_nonzero(np.diff(is_alike, prepend=False)) // 2
        return bool(spells < 2 or (2 * is_alike.mean()) ** min(len(later), 4) < _RARE)

    def may_fail(self, standard: Standard, check: str) -> bool:
        return self.is_beyond_history() or standard.limits.asks(check)

    @property
    def is_step(self) -> bool:
        """A feed breaks at once and stays broken, where a season creeps and a population sways."""
        past, later = self._sides
        before = median(past.values[-5:])
        earlier, since = ((one.values - before) / self.shift for one in (past[-28:], later))
        return bool(
            median(since[:3]) > 0.6
            and np.mean(since > 0.5) >= 0.75
            and np.mean(earlier > 0.5) < 0.15
        )


def share_series(part: Array, whole: Array) -> Series:
    """As angles, whose variance does not depend on the share."""
    places = np.flatnonzero(whole)
    return Series(places, angles(part[places], whole[places]), 1 / (4 * whole[places]))


def angles(part: Array, whole: Array) -> Array:
    return np.asarray(np.arcsin(np.sqrt((part / np.where(whole > 0, whole, np.nan)).clip(0, 1))))


def median(values: Array) -> float:
    """NumPy's own takes ten times as long on so few."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def pooled(series: Series, extra: float = 0) -> tuple[float, float]:
    """The mean and its variance, where each period has this `extra` variance."""
    weights = 1 / (series.variances + extra)
    total = float(weights.sum())
    return float(weights @ series.values) / total, 1 / total


def extra_variance(series: Series) -> float:
    """How much periods differ beyond sampling, by DerSimonian and Laird's estimate."""
    if len(series) < 2:
        return 0
    (mean, variance), weights = pooled(series), 1 / series.variances
    excess = float(weights @ (series.values - mean) ** 2) - len(series) + 1
    scale = 1 / variance - float(weights @ (weights * variance))
    return max(0, excess / scale) if scale > 0 else 0


def bar_for(standard: Standard, periods: int, tries: float = 1) -> float:
    """Student's t for the standard's bar, since a short history shows its spread badly."""
    freedom, bar = periods - 1 + _KNOWN_FREEDOM, standard.bar(tries)
    return math.sqrt(freedom * math.expm1(bar**2 * (freedom - 1.5) / (freedom - 1) ** 2))


def changes(series: Series, least: int, standard: Standard, tries: int = 1) -> Iterator[Change]:
    """The latest level against each earlier level that it surely differs from, oldest first. A
    level is usual only if it held for at least `least` periods."""
    if len(series) <= least:
        return
    tries *= min(len(series), _SCAN_TRIES)
    starts = [0, _best_split(series, least, jitter(series))]
    extra = extra_variance(_without_incidents(series[: starts[1]]))
    bar = bar_for(standard, starts[1], tries)
    while len(rest := series[starts[-1] :]) > 1:
        split = _best_split(rest, 1, extra)
        if abs(_z(rest[:split], rest[split:], extra)) < bar:
            break
        starts.append(starts[-1] + split)
    *earlier, now = (series[a:b] for a, b in pairwise([*starts, len(series)]))
    for place, level in enumerate(earlier):
        if len(level) < least or _is_over(level, earlier[:place], now):
            continue
        usual = _without_incidents(level)
        if _is_sure(usual, now, bar_for(standard, len(usual), tries)) and _goes_on(usual, now):
            first = _onset(usual, [*earlier[place + 1 :], now])
            yield Change(usual, now, first, series)


def gradual(series: Series, change: Change, least: int) -> Change:
    """The same change as a steady slide, if that fits the periods clearly better than a step. A
    step would begin halfway down the slide, and take a part of it for the usual level."""
    extra, first = jitter(series), int(np.searchsorted(series.places, change.first))
    step = _z(series[:first], series[first:], extra) ** 2
    weights, (mean, variance) = 1 / (series.variances + extra), pooled(series, extra)
    # A row for each line, which leaves the usual level at another start.
    ages = np.maximum(0, np.arange(1, len(series) + 1) - np.arange(least, first + 1)[:, None])
    spreads = ages**2 @ weights - variance * (ages @ weights) ** 2
    explained = (ages @ (weights * (series.values - mean))) ** 2 / spreads
    if explained.max(initial=0) < step + 2:
        return change
    start = least + int(explained.argmax())
    latest = series[-max(1, (len(series) - start) // 3) :]
    return Change(series[:start], min(change.now, latest, key=len), series.places[start], series)


def _z(before: Series, after: Series, extra: float) -> float:
    (was, one), (now, other) = pooled(before, extra), pooled(after, extra)
    return (now - was) / math.sqrt(one + other)


def jitter(series: Series) -> float:
    """The extra variance, from neighbouring periods, which a lasting change hardly inflates."""
    one, other = series[:-1], series[1:]
    steps = (one.values - other.values) / 2**0.5, (one.variances + other.variances) / 2
    return extra_variance(_without_incidents(Series(one.places, *steps)))


def _best_split(series: Series, least: int, extra: float) -> int:
    (mean, variance), tail = pooled(series, extra), series[: least - 1 : -1]
    own = 1 / (tail.variances + extra)
    weights, deviations = own.cumsum(), (own * (tail.values - mean)).cumsum()
    explained = deviations**2 / (weights * np.maximum(1e-12, 1 - weights * variance))
    return len(series) - 1 - int(explained.argmax())


def _without_incidents(series: Series) -> Series:
    """An outage of the past must not hide the next. What is as common as weekends is usual."""
    if len(series) < 10:
        return series
    gaps = np.abs(series.values - median(series.values))
    kept = gaps**2 < 64 * np.maximum((1.5 * median(gaps)) ** 2, series.variances)
    return series[kept] if len(series) > np.count_nonzero(kept) > 0.88 * len(series) else series


def _is_over(level: Series, older: list[Series], now: Series) -> bool:
    """Was this level an incident, after which the figure went back to a longer-lived one?"""
    longer = [pooled(one)[0] for one in older if len(one) > len(level)]
    return any(
        abs(pooled(now)[0] - one) < abs(pooled(now)[0] - pooled(level)[0]) / 4 for one in longer
    )


def _goes_on(usual: Series, now: Series) -> bool:
    """The night after a repair must not page."""
    (was, _), (level, _), last = pooled(usual), pooled(now), now.values[-1]
    # The log of how much better the usual level explains the latest period.
    odds = (
        ((last - level) ** 2 - (last - was) ** 2) / 2 / (now.variances[-1] + extra_variance(usual))
    )
    return bool(odds < 3 or abs(last - was) > abs(level - was) / 3)


def _is_sure(usual: Series, now: Series, bar: float) -> bool:
    extra, length = extra_variance(usual), len(now)
    (was, of_usual), (value, of_now) = pooled(usual, extra), pooled(now, extra)
    # Seasons and spells make neighbouring periods alike, so earlier spans show the real spread.
    if length > 1 and len(usual) >= 3 * length:
        spans = usual[len(usual) % length :]
        weights = 1 / (spans.variances.reshape(-1, length) + extra)
        means = (weights * spans.values.reshape(-1, length)).sum(1) / weights.sum(1)
        of_now += extra_variance(Series(spans.places[::length], means, 1 / weights.sum(1)))
    return abs(value - was) > bar * math.sqrt(of_usual + of_now)


def _onset(usual: Series, levels: list[Series]) -> int:
    """The start of the last run of levels that lie well on the same side as the latest."""
    was = pooled(usual)[0]
    gap, first = pooled(levels[-1])[0] - was, levels[-1]
    for level in reversed(levels[:-1]):
        least = 0.5 if len(level) > 10 * len(first) else 0.25
        if (pooled(level)[0] - was) * gap < least * gap**2:
            break
        first = level
    return int(first.places[0])
