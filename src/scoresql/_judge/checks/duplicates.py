"""Does the table hold rows twice?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.claims import Kind
from scoresql._judge.findings import Finding, Standard, graded, worst
from scoresql._judge.history import History
from scoresql._judge.runs import spells_of

# Ids are compared in the latest so many days. What is older has had its alarm.
LATEST_DAYS = 14
# So many bands do not all hold an even number of rows by chance.
_SURE = 24

_LOAD, _FAULT = "check whether a load ran twice, and delete the copies", "holds rows twice"
_REPEATED = Kind(
    "{rows:,.0f} of the rows ({share:%}){since:since} repeat the id of another row of their day",
    _LOAD,
    _FAULT,
    "loaded_twice",
)
_DOUBLED = Kind(
    "The rows{segment:for} seem to have been loaded twice or more on {days:day} since {since}",
    _LOAD,
    _FAULT,
    "loaded_twice",
)
_KEYS = Kind(
    "The table of labels holds {keys:,.0f} of its keys more than once, so their rows count twice",
    "keep one row for each key, or name more key columns in `on`",
    _FAULT,
    "repeated_keys",
)
_DISTINCT = Kind("No id repeats in the latest days")
_NO_SIGN = Kind("No load seems to have run twice. To find single repeated rows, name an `id`")


def evidence(weights: Array, cells: Array, count: int) -> Array:
    """For each cell, the number of its bands if all their sizes have a common factor, or else -1.
    That is the mark of a second load, and needs no id."""
    factors = np.zeros(count, np.int64)
    is_whole = (weights == weights.round()) & (weights < 2**53)
    np.gcd.at(factors, cells, np.where(is_whole, weights, 1).astype(np.int64))
    return np.where(factors == 1, -1, np.bincount(cells, minlength=count))


def judged(history: History, standard: Standard) -> Finding:
    return worst(_findings(history, standard))


def _findings(history: History, standard: Standard) -> Iterator[Finding | None]:
    ids, keys = history.repeats
    if keys:
        yield Finding("fail", _KEYS(keys=keys), keys, 0, None, 10)
    repeats = _repeats(history)
    if repeats.any():
        first, rows = int(np.flatnonzero(repeats)[0]), repeats.sum()
        share = rows / history.daily.rows[first:].sum()
        size = (repeats / history.daily.rows).max() / standard.limits.duplicates
        since = history.start_of_day(first) if history.period else None
        claim = _REPEATED(rows=rows, share=share, since=since)
        yield Finding(graded(True, size, 0), claim, share, 0, since, size)
    if ids is None:
        bands, count = history.scores, len(history.days)
        marks = evidence(bands.weights, np.searchsorted(history.days, bands.days), count)
        yield _doubled(history, marks * _is_unweighted(history), history.daily.rows)
    yield Finding("ok", _NO_SIGN() if ids is None else _DISTINCT(), 0, 0)


def inside(history: History, standard: Standard) -> Iterator[Finding]:
    repeats = _repeats(history)
    days = np.flatnonzero(repeats)
    for segments in history.segments.values():
        marks, rows = segments.evenness * _is_unweighted(history)[:, None], segments.counts.rows
        for column in np.flatnonzero(marks[-LATEST_DAYS:, :-1].max(0) > 0):
            if history.repeats.ids is None:
                found = _doubled(history, marks[:, column], rows[:, column])
            # The ids have shown the fault, so it is enough that the segment accounts for it.
            elif (
                len(days)
                and marks[days, column].min() >= 0
                and rows[days, column].sum() >= 1.5 * repeats.sum()
            ):
                found = _finding(history, days, rows[:, column])
            else:
                continue
            if found and found.since:
                segment = segments.segment(column, history.days >= found.since.toordinal())
                claim = _DOUBLED(**{**found.claim.figures, "segment": segment})
                yield replace(found, claim=claim, segment=segment)


def _is_unweighted(history: History) -> Array:
    """Weights may have a common factor without any copy."""
    return np.asarray(history.daily.total == history.daily.scored)


def _repeats(history: History) -> Array:
    ids = history.repeats.ids or {}
    return np.array([ids.get(day, 0) for day in history.days.tolist()])


def _doubled(history: History, marks: Array, rows: Array) -> Finding | None:
    """The latest run of days that bear the mark, unless the days before it do so by design."""
    places = np.flatnonzero(marks)
    for first, end in spells_of(marks[places] > 0)[::-1]:
        days = places[first:end]
        if days[-1] >= len(marks) - LATEST_DAYS and marks[days].sum() >= _SURE:
            if first < history.least_days or np.mean(marks[places[:first]] > 0) > 0.3:
                return None
            return _finding(history, days, rows)
    return None


def _finding(history: History, days: Array, rows: Array) -> Finding:
    since, share = history.start_of_day(days[0]), rows[days].sum() / rows[days[0] :].sum() / 2
    return Finding("fail", _DOUBLED(segment=None, days=len(days), since=since), share, 0, since, 10)
