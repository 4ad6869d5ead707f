"""Does the model score as many rows as it usually does?"""

from typing import NamedTuple

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.changes import bar_for, median
from scoresql._judge.claims import Kind
from scoresql._judge.findings import Finding, Standard, graded
from scoresql._judge.history import History, date_of

# No schedule reaches further back, and a stray old date must cost nothing.
MOST_PERIODS = 800
# After so many periods, a new level is the usual one.
_LONGEST_CHANGE = {"day": 28, "week": 6}
_PEERS = 4
# A surge is no outage, so it is only warned of.
_SURGE = 2

_ROWS = "{rows:{style}} rows a {unit} since {since}, against a usual {usual:{style}}"
_FAULT = "scores far more or fewer cases than usual"
_FELL = Kind(f"Volume has fallen to {_ROWS}", "check the feed and the filters ahead of it", _FAULT)
_ROSE = Kind(f"Volume has risen to {_ROWS}", "check for rows that were loaded twice", _FAULT)
_STEADY = Kind("The latest {unit} has {rows:,.0f} rows, against a usual {usual:,.0f}")
_TOO_NEW = Kind("It needs more than {periods:{unit}} of rows to show what is usual")


class Calendar(NamedTuple):
    """The first day and the rows of each period in turn, also of those without rows."""

    starts: Array
    rows: Array


def judged(history: History, standard: Standard) -> Finding:
    (days, rows), unit = calendar(history), history.unit
    # Silence is for the check of freshness.
    rows = np.trim_zeros(rows, "b")
    least = 2 * history.least_history if unit == "day" else history.least_history
    starts = range(max(least, len(rows) - _LONGEST_CHANGE.get(unit, 3)), len(rows))
    cycle = 7 if unit == "day" else 1
    usuals = _usual(rows, cycle)
    known, tried = np.flatnonzero(usuals), []
    past = _ratios(rows[known], usuals[known])
    for start in starts:
        # What is usual comes from the periods before the start.
        usual = np.resize(usuals[start : start + cycle], len(rows) - start)
        if len(places := np.flatnonzero(usual)):
            ratios, variances = _ratios(rows[start + places], usual[places])
            weights = 1 / (variances + _extra_variance(*(one[known < start] for one in past)))
            mean = weights @ ratios / weights.sum()
            z = abs(mean) * weights.sum() ** 0.5
            tried.append((z, mean, start, start + places, usual[places], ratios[-1]))
    if not tried:
        return Finding("waiting", _TOO_NEW(periods=least, unit=unit))
    z, mean, start, places, usual, last = max(tried, key=lambda one: one[0])
    now, was = rows[places].mean(), usual.mean()
    # A dip that is over needs no attention.
    goes_on = last * mean > 0.3 * mean**2 or usual[-1] < 0.2 * was
    is_sure = goes_on and z > bar_for(standard, start, len(starts) ** 0.5)
    size, since = (1 - now / was) / standard.limits.volume, date_of(days[places[0]])
    style = ".1f" if min(now, was) < 10 else ",.0f"
    figures = {"rows": now, "usual": was, "unit": unit, "since": since, "style": style}
    if (status := graded(is_sure, size, 0.6)) != "ok":
        return Finding(status, _FELL(**figures), now, was, since, size)
    if is_sure and now > _SURGE * was:
        return Finding("warn", _ROSE(**figures), now, was, since)
    now, was = rows[tried[-1][3][-1]], tried[-1][4][-1]
    return Finding("ok", _STEADY(rows=now, usual=was, unit=unit), now, was)


def calendar(history: History) -> Calendar:
    """Up to `as_of`. A period that is not over yet is scaled up by the share of their rows that
    earlier periods had by the same day, or left out if that is small."""
    as_of, numbers = history.as_of.toordinal(), history.number_of(history.days)
    kept = numbers > numbers[-1] - MOST_PERIODS
    first, last = numbers[kept][0], history.number_of(as_of)
    starts = history.first_day_of(np.arange(first, last + 1))
    rows = np.bincount(numbers[kept] - first, history.daily.rows[kept], len(starts))
    if history.number_of(as_of + 1) > last:
        return Calendar(starts, rows)
    is_recent = (numbers >= last - _PEERS) & (numbers < last)
    is_early = history.days - history.first_day_of(numbers) <= as_of - starts[-1]
    share = history.daily.rows @ (is_recent & is_early) / (history.daily.rows @ is_recent or 1)
    if share <= 0.25:
        return Calendar(starts[:-1], rows[:-1])
    return Calendar(starts, np.append(rows[:-1], rows[-1] / share))


def _usual(rows: Array, cycle: int) -> Array:
    """For each period, the median rows of the latest ones like it, or 0 if there are none."""
    places = np.arange(len(rows))
    peers = places[:, None] - cycle * np.arange(1, _PEERS + 1)
    ordered, count = np.sort(np.where(peers < 0, np.inf, rows[peers.clip(0)])), (peers >= 0).sum(1)
    return np.where(count, (ordered[places, count // 2] + ordered[places, (count - 1) // 2]) / 2, 0)


def _ratios(rows: Array, usual: Array) -> tuple[Array, Array]:
    """Their logarithms and variances. An outage must not outweigh all the periods after it."""
    return np.log(np.maximum(0.1, (rows + 0.5) / (usual + 0.5))), 1.5 / usual


def _extra_variance(ratios: Array, variances: Array) -> float:
    """From the median, so that past outages and holidays do not hide a new one."""
    if len(ratios) < 2:
        return 0.1**2
    typical = median(variances)
    return max(0.03**2, (1.48 * median(np.abs(ratios[variances <= 2 * typical]))) ** 2 - typical)
