"""Are more scores, or more values of a feature, missing than usual?"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scoresql._judge.changes import Series, angles, extra_variance, pooled, share_series
from scoresql._judge.claims import Kind, about
from scoresql._judge.findings import Finding, Standard, capped, graded, worst
from scoresql._judge.history import History
from scoresql._judge.schedule import unseasonal
from scoresql._judge.segments import departures

_FEWEST_ROWS = 20

_SHARE = "{subject} is missing in {share:%} of the rows"
_OF_FAULT = "{whom}", "has many missing inputs or scores", "missing_values"
_USUAL = Kind(_SHARE)
_HIGH = Kind(_SHARE, *_OF_FAULT)
_ROSE = Kind(_SHARE + "{segment:for}{since:since}, against {usual:%} {against}", *_OF_FAULT)
_GONE = Kind("{subject} is missing in all of the latest rows", *_OF_FAULT)
_TOO_FEW = Kind("There are too few rows to judge the missing values")


def judged(history: History, standard: Standard, feature: str | None) -> Finding:
    return worst(_findings(history, standard, feature))


def _findings(history: History, standard: Standard, feature: str | None) -> Iterator[Finding]:
    is_weighted = history.counts.total != history.counts.scored
    named = about(feature)
    if is_weighted and not feature:
        named["subject"] = "The score or its weight"
    limit, tallies = standard.limits.missing, history.shares(feature).tallies
    if tallies[:, 1].sum() < _FEWEST_ROWS:
        yield Finding("waiting", _TOO_FEW())
        return
    now = series = _series(history, feature)

    def share_in(some: Series) -> float:
        return float(np.divide(*tallies[some.places].sum(0)))

    def finding(usual: float, whose: str, is_sure: bool, first: int | None) -> Finding:
        share, since = share_in(now), history.start(first)
        size = (share - usual) / limit
        if (status := graded(is_sure, size)) == "ok":
            return Finding("ok", _USUAL(**named, share=share), share, usual)
        claim = _ROSE(**named, share=share, usual=usual, since=since, against=whose, segment=None)
        return Finding(status, claim, share, usual, since, size)

    for change in unseasonal(history, series, standard):
        now = change.now
        found = finding(share_in(change.usual), "before", True, change.first)
        yield replace(found, status=capped(found.status, change.may_fail(standard, "missing")))
    mean, variance = pooled(now, extra_variance(now))
    if history.baseline and (base := _series(history.baseline, feature)):
        was, of_base = pooled(base)
        is_sure = mean - was > standard.bar() * math.sqrt(variance + of_base)
        yield finding(math.sin(was) ** 2, "in the baseline", is_sure, None)
    share = share_in(now)
    is_sure = mean - math.asin(limit**0.5) > standard.bar() * math.sqrt(variance)
    # A feature may well lack values by design, but a model should score its rows.
    if is_sure and not feature:
        size = share / (2 * limit)
        yield Finding(graded(True, size), _HIGH(**named, share=share), share, 0, None, size)
    elif is_sure and share >= 4 * limit and not (history.baseline or history.period):
        yield Finding("warn", _HIGH(**named, share=share), share, 0)
    elif is_sure and share_in(now[-history.least_history :]) == 1:
        yield Finding("warn", _GONE(**named), 1, 0)
    yield Finding("ok", _USUAL(**named, share=share), share, share_in(series))


def inside(history: History, standard: Standard, feature: str | None) -> Iterator[Finding]:
    limit = standard.limits.missing
    for segments in history.segments.values():
        if not (profile := segments.profile(feature)):
            continue
        rows = segments.counts.rows
        missing = rows - profile.filled
        figures = angles(missing, rows), 1 / (4 * rows.clip(1))
        for column, change, *_ in departures(*figures, limit, history.least_days, standard):
            usual, share = (
                missing[one.places, column].sum() / rows[one.places, column].sum()
                for one in (change.usual, change.now)
            )
            segment, since = (
                segments.segment(column, change.now.places, change.shift),
                history.start_of_day(change.first),
            )
            claim = _ROSE(
                **about(feature),
                share=share,
                usual=usual,
                since=since,
                against="before",
                segment=segment,
            )
            # A part is noisier than the whole, so it warns from where the whole would fail.
            size = (share - usual) / limit / 2
            status = capped(graded(True, size), change.may_fail(standard, "missing"))
            yield Finding(status, claim, share, usual, since, size, segment=segment)


def _series(history: History, feature: str | None) -> Series:
    return share_series(*history.shares(feature).tallies.T)
