"""When a model usually scores, and how much: by weekday, day of the month and season."""

from typing import NamedTuple

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.changes import Change, Series, changes, pooled
from scoresql._judge.findings import Standard
from scoresql._judge.history import EPOCH, History

# No schedule reaches further back, and a stray old date must cost nothing.
MOST_PERIODS = 800
_PEERS = 4
# The periods that a year has. For days, the same weekday and the same date.
_YEAR = {"day": (364, 365, 366), "week": (52,), "month": (12,), "quarter": (4,)}
# A period is quiet or busy if its rows are off by this factor.
_OFF = 1.4


class Calendar(NamedTuple):
    """The first day and the rows of each period in turn, also of those without rows."""

    starts: Array
    rows: Array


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


def is_unjudged(history: History, starts: Array) -> Array:
    return np.isin(history.number_of(starts), history.number_of(history.unjudged))


def mended(rows: Array, cycle: int, is_unjudged: Array) -> Array:
    """As if there had been no outage and no known holiday, of which nothing is to be learnt."""
    places, rows = np.arange(len(rows)), rows.copy()
    is_due = np.bincount(places % cycle, rows > 0) > 0.5 * np.bincount(places % cycle)
    pauses = np.diff(np.flatnonzero(rows), prepend=-1) - 1
    if len(pauses) > 1 and pauses.max() > max(1, 2 * np.sort(pauses)[-2]):
        end = np.flatnonzero(rows)[pauses.argmax()]
        is_unjudged = is_unjudged | (
            (places >= end - pauses.max()) & (places < end) & is_due[places % cycle]
        )
    for place in np.flatnonzero(is_unjudged[cycle:]):
        rows[place + cycle] = rows[place]
    return rows


def usual(rows: Array, cycle: int, count: int = _PEERS) -> Array:
    """For each period, the median rows of the latest ones like it, or 0 if there are none."""
    places = np.arange(len(rows))
    peers = places[:, None] - cycle * np.arange(1, count + 1)
    ordered, known = np.sort(np.where(peers < 0, np.inf, rows[peers.clip(0)])), (peers >= 0).sum(1)
    return np.where(known, (ordered[places, known // 2] + ordered[places, (known - 1) // 2]) / 2, 0)


def leeway(starts: Array, rows: Array, unit: str, first: int) -> tuple[Array, Array]:
    """For each period from `first`, the least and the most part of the usual rows that it may
    have, as it had a year ago or on that day of nearly every month. `starts` may go on further."""
    usuals = usual(rows, 7 if unit == "day" else 1, 2 * _PEERS)
    ratios = np.full(len(starts), np.nan)
    ratios[: len(rows)] = rows / np.where(usuals, usuals, np.nan)
    places = np.arange(first, len(starts))
    found = [
        np.where(places >= lag, ratios[(places - lag).clip(0)], 1) for lag in _YEAR.get(unit, ())
    ]
    if unit == "day":
        dates = (starts - EPOCH).astype("M8[D]")
        months = dates.astype("M8[M]")
        for key in (dates - months, dates - (months + 1)):
            ages = places[:, None] - np.arange(len(starts))
            is_alike = (key[places, None] == key) & (ages > 0) & (ages < 190) & (ratios >= 0)
            count, factors = is_alike.sum(1), np.ones(len(places))
            for is_off in (ratios < 1 / _OFF, ratios > _OFF):
                hits = (is_alike & is_off).sum(1)
                means = (is_alike & is_off) @ np.nan_to_num(ratios) / np.maximum(1, hits)
                factors = np.where((hits >= 2) & (hits >= 0.7 * count), means, factors)
            found.append(factors)
    table = np.array([np.ones(len(places)), *found])
    table[~((table < 1 / _OFF) | (table > _OFF))] = 1
    return table.min(0), table.max(0)


def unseasonal(
    history: History, series: Series, standard: Standard, tries: int = 1, longest: int = 366
) -> list[Change]:
    """The changes in the `longest` latest periods, but for those that came a year ago too."""
    days, found = history.starts[series.places], []
    for change in changes(series[-longest:], history.least_history, standard, tries):
        latest = change.now[history.starts[change.now.places] > days[-1] - 28]
        first = history.starts[latest.places[0]]
        then = series[(days >= first - 368) & (days <= days[-1] - 362)]
        if not len(then) or abs(pooled(latest)[0] - pooled(then)[0]) > 0.4 * abs(change.shift):
            found.append(change)
    return found
