"""Has the model stopped scoring?"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scoresql._judge import schedule
from scoresql._judge.changes import median
from scoresql._judge.claims import Kind
from scoresql._judge.findings import Finding, Standard
from scoresql._judge.history import Absent, History, date_of
from scoresql._judge.schedule import MOST_PERIODS, Calendar, calendar
from scoresql._model.period import start_of

# Where so many rows were due, none at all is beyond chance.
_SURELY_DUE = 12
_RETIRED_DAYS, _RETIRED_PERIODS = 30, 3

_JOB, _FAULT = "check the scoring job and the load of this table", "has stopped scoring"
RETIRED = Kind("It seems to be retired: its last rows are from {last}")
_FRESH = Kind("The latest rows are from {last}")
_TOO_NEW = Kind("No rows since {last}, but it is too new to be overdue")
_PAUSED = Kind("No rows since {last}, which is a usual pause")
_STOPPED = Kind(
    "No rows have come since {last}, for {missed:{unit}} in which it usually scores",
    _JOB,
    _FAULT,
    "stopped",
)
_STALE = Kind(
    "The latest rows are from {last}, {age:day} ago",
    _JOB + ", or name the day to judge in `as_of`",
    _FAULT,
    "stopped",
)
_NO_ROWS = Kind("The source has no rows to judge", _JOB + ", and any filter", _FAULT, "no_rows")
_UNDATED = Kind(
    "None of its {rows:,.0f} rows has a date", "check the column of dates", _FAULT, "no_rows"
)
_ONLY_IN_BASELINE = Kind(
    "It has rows in the baseline, but none in the source", _JOB, _FAULT, "no_rows"
)
_ENDED = Kind(
    "Its last rows are from {last}, before the first day that is judged", _JOB, _FAULT, "stopped"
)


def judged(history: History, standard: Standard) -> Finding:
    assert history.period
    ((starts, rows), unit), last = _rhythm(history), date_of(history.days[-1])
    places, active = np.flatnonzero(rows), np.trim_zeros(rows, "b")
    if not len(active) or not len(silent := starts[len(active) :]):
        return Finding("ok", _FRESH(last=last), 0, 0)
    cycle = 7 if unit == "day" else 1
    is_unjudged = (
        np.isin(starts, history.unjudged)
        if unit == "day"
        else schedule.is_unjudged(history, starts)
    )
    active = schedule.mended(active, cycle, is_unjudged[: len(active)])
    pauses = np.sort(np.diff(np.flatnonzero(active)) - 1)
    longest_pause = pauses.max(initial=0)
    has_never_paused = unit == "day" and not longest_pause
    usual = np.zeros(cycle)
    for step in range(cycle):
        peers = active[(len(active) + step) % cycle :: cycle][-8:]
        if len(peers) >= 2 - has_never_paused and np.count_nonzero(peers) >= 0.85 * len(peers):
            usual[step] = median(peers)
    usual = np.tile(usual, len(silent) // cycle + 1)[: len(silent)]
    lows = schedule.leeway(starts, rows[: len(active)], unit, len(active))[0]
    is_due = ~is_unjudged[len(active) :] & (lows > 0)
    silent, usual = silent[is_due], (usual * lows)[is_due]
    # Some models score in batches or bursts, or are too new to have a rhythm.
    is_regular = len(pauses) >= 3 and pauses[0] >= 0.7 * longest_pause
    patience = longest_pause + (1 + longest_pause // 10 if is_regular else longest_pause)
    is_overdue = len(places) >= 3 and len(silent) > max(2, patience)
    if usual.sum() < _SURELY_DUE and not (is_overdue and active.sum() >= _SURELY_DUE):
        if len(active) < (14 if unit == "day" else 6):
            return Finding("waiting", _TOO_NEW(last=last), 0)
        return Finding("ok", _PAUSED(last=last), 0, 0)
    due = silent[usual > 0] if usual.any() else silent[int(median(pauses)) * is_regular :]
    missed, since = len(due), start_of(history.period, date_of(due[0]))
    size = missed / standard.limits.freshness
    claim = _STOPPED(last=last, missed=missed, unit=unit)
    return Finding("fail" if size >= 1 else "warn", claim, missed, 0, since, max(10, size))


def stale(history: History, yesterday: dt.date, standard: Standard) -> Finding | None:
    """Without `as_of`, the rows may be those of the past on purpose."""
    found, last = judged(replace(history, as_of=yesterday), standard), date_of(history.days[-1])
    if not found.is_fault and (found.status == "ok" or (yesterday - last).days <= _RETIRED_DAYS):
        return None
    claim = _STALE(last=last, age=(yesterday - last).days + 1)
    return replace(found, status="warn", claim=claim, size=0)


def of_absent(absent: Absent, as_of: dt.date) -> Finding:
    if absent.last:
        is_retired = (as_of - absent.last).days > _RETIRED_DAYS
        since = absent.last + dt.timedelta(1)
        return Finding("warn" if is_retired else "fail", _ENDED(last=absent.last), since=since)
    kind = _UNDATED if absent.undated else _ONLY_IN_BASELINE if absent.is_in_baseline else _NO_ROWS
    return Finding("fail", kind(rows=absent.undated), size=10)


def retired_since(history: History) -> dt.date | None:
    """The day of its last rows, if that is so long ago that nobody still waits for more."""
    last = date_of(history.days[-1])
    gap = median(np.diff(history.days)) if len(history.days) > 1 else 0
    if (history.as_of - last).days <= max(_RETIRED_DAYS, _RETIRED_PERIODS * gap):
        return None
    rows = _rhythm(history)[0].rows
    return last if not rows[-_RETIRED_PERIODS - 1 :].any() else None


def stopped_with_all(end: dt.date, ends: Sequence[dt.date | None]) -> bool:
    """If every model has stopped, the last ones did not retire: the scoring or the table broke."""
    return all(other and (other - end).days <= _RETIRED_DAYS for other in ends)


def _rhythm(history: History) -> tuple[Calendar, str]:
    """The rows by day for a model that scores on most days, and else by period, with that unit.
    A batch may yet come in a period that is not over."""
    assert history.period
    days = history.days[history.days > history.days[-1] - MOST_PERIODS]
    if history.unit == "day" or (len(days) >= 14 and median(np.diff(days)) <= 2):
        return calendar(replace(history, period=replace(history.period, every="day"))), "day"
    starts, rows = calendar(history)
    unfinished = history.first_day_of(history.number_of(history.as_of.toordinal() + 1))
    starts, rows = starts[starts < unfinished], rows[starts < unfinished]
    if history.starts[-1] == unfinished:
        starts, rows = np.append(starts, unfinished), np.append(rows, history.periods.rows[-1])
    return Calendar(starts, rows), history.unit
