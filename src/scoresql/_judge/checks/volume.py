"""Does the model score as many rows as it usually does?"""

from collections.abc import Iterator

import numpy as np

from scoresql._judge import schedule
from scoresql._judge.bands import Array
from scoresql._judge.changes import bar_for, median
from scoresql._judge.claims import Kind
from scoresql._judge.findings import Finding, Standard, capped, graded
from scoresql._judge.history import History, date_of
from scoresql._judge.segments import departures

# After so many periods, a new level is the usual one.
_LONGEST_CHANGE = {"day": 28, "week": 6}
# A surge is no outage, so it is only warned of.
_SURGE = 2
# A fall fails only if it is so many times what earlier periods differed by.
_SWINGS = 3

_ROWS = "{rows:{style}} rows a {unit} since {since}, against a usual {usual:{style}}"
_FAULT = "scores far more or fewer cases than usual"
_FEED = "check the feed and the filters ahead of it"
_FELL = Kind(f"Volume has fallen to {_ROWS}", _FEED, _FAULT, "rows_lost")
_ROSE = Kind(f"Volume has risen to {_ROWS}", "ask where the new rows come from", _FAULT, "surge")
_SHARE = "{segment} has {now:%} of the rows since {since}, against a usual {usual:%}"
_SHRANK = Kind(_SHARE, _FEED, _FAULT, "rows_lost")
_GREW = Kind(_SHARE, _ROSE.advice, _FAULT, "surge")
_STEADY = Kind("The latest {unit} has {rows:,.0f} rows, against a usual {usual:,.0f}")
_TOO_NEW = Kind("It needs more than {periods:{unit}} of rows to show what is usual")


def judged(history: History, standard: Standard) -> Finding:
    (days, rows), unit = schedule.calendar(history), history.unit
    is_daily = unit == "day" and history.is_dense
    # Silence is for the check of freshness.
    kept = (
        np.arange(len(np.trim_zeros(rows, "b"))) if history.is_dense or unit != "day" else rows > 0
    )
    days, rows, cycle = days[kept], rows[kept], 7 if is_daily else 1
    name = unit if is_daily or unit != "day" else "batch"
    least = history.least_history * (2 if is_daily and not history.is_restarted else 1)
    starts = range(max(least, len(rows) - _LONGEST_CHANGE.get(name, 3)), len(rows))
    is_unjudged = schedule.is_unjudged(history, days)
    learnt = schedule.mended(rows, cycle, is_unjudged)
    usuals = schedule.usual(learnt, cycle)
    lows, highs = schedule.leeway(days, rows, name, starts.start)
    known, tried = np.flatnonzero(usuals * ~is_unjudged), []
    past = _ratios(rows[known], usuals[known])
    for start in starts:
        # What is usual comes from the periods before the start.
        usual = np.resize(usuals[start : start + cycle], len(rows) - start) * ~is_unjudged[start:]
        usual = np.clip(
            rows[start:],
            usual * lows[start - starts.start :],
            usual * highs[start - starts.start :],
        )
        if len(places := np.flatnonzero(usual)):
            ratios, variances = _ratios(rows[start + places], usual[places])
            extra = _extra_variance(*(one[known < start] for one in past))
            weights = 1 / (variances + extra)
            mean = weights @ ratios / weights.sum()
            z = abs(mean) * weights.sum() ** 0.5
            tried.append((z, mean, start, start + places, usual[places], ratios[-1], extra))
    if not tried:
        return Finding("waiting", _TOO_NEW(periods=least, unit=unit))
    z, mean, start, places, usual, last, extra = max(tried, key=lambda one: one[0])
    now, was = rows[places].mean(), usual.mean()
    # A dip that is over needs no attention.
    goes_on = last * mean > 0.3 * mean**2 or usual[-1] < 0.2 * was
    is_sure = goes_on and z > bar_for(standard, start, len(starts) ** 0.5)
    size, since = (1 - now / was) / standard.limits.volume, date_of(days[places[0]])
    style = ".1f" if min(now, was) < 10 else ",.0f"
    figures = {"rows": now, "usual": was, "unit": name, "since": since, "style": style}
    if (status := graded(is_sure, size, 0.6)) != "ok":
        may_fail = mean**2 > _SWINGS**2 * extra or standard.limits.asks("volume")
        return Finding(capped(status, may_fail), _FELL(**figures), now, was, since, size)
    # The way back from a long dip is no surge.
    if is_sure and now > max(_SURGE * was, 1.2 * np.quantile(rows[:start], 0.75)):
        return Finding("warn", _ROSE(**figures), now, was, since)
    now, was = rows[tried[-1][3][-1]], tried[-1][4][-1]
    return Finding("ok", _STEADY(rows=now, usual=was, unit=name), now, was)


def inside(history: History, standard: Standard) -> Iterator[Finding]:
    """Segments grow and shrink, so this only warns, and says where a fault of all rows lies."""
    for segments in history.segments.values():
        rows = segments.counts.rows + 0.5
        least = -np.log(max(0.01, 1 - standard.limits.volume))
        for column, change, was, now in departures(
            np.log(rows), 1 / rows, least, history.least_days, standard
        ):
            segment = segments.segment(column, change.usual.places, change.shift)
            share, since = (
                segments.segment(column, change.now.places).share,
                history.start_of_day(change.first),
            )
            if change.is_beyond_history() and change.first >= len(rows) - _LONGEST_CHANGE["day"]:
                kind = _SHRANK if now < was else _GREW
                claim = kind(segment=segment, now=share, usual=segment.share, since=since)
                yield Finding("warn", claim, share, segment.share, since, segment=segment)


def _ratios(rows: Array, usual: Array) -> tuple[Array, Array]:
    """Their logarithms and variances. An outage must not outweigh all the periods after it."""
    return np.log(np.maximum(0.1, (rows + 0.5) / (usual + 0.5))), 1.5 / usual


def _extra_variance(ratios: Array, variances: Array) -> float:
    """From the median, so that past outages and holidays do not hide a new one."""
    if len(ratios) < 2:
        return 0.1**2
    typical = median(variances)
    return max(0.03**2, (1.48 * median(np.abs(ratios[variances <= 2 * typical]))) ** 2 - typical)
