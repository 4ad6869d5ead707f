"""Have the scores, or the values of a feature, moved from their usual distribution?"""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.changes import Series, share_series
from scoresql._judge.claims import Kind
from scoresql._judge.counts import effective_size
from scoresql._judge.findings import Finding, Standard, capped, graded, worst
from scoresql._judge.history import History, date_of
from scoresql._judge.schedule import unseasonal
from scoresql._judge.segments import departures
from scoresql._judge.shares import Bin

_FEWEST_ROWS = 50
# Populations move on, so after so many periods a new distribution is the usual one.
_HORIZON = {"day": 90}
# By custom, a PSI from 0.1 is a moderate shift where one from 0.25 is large.
_WARNS_FROM = 0.4
# In standard deviations: a segment has moved, or has jumped as no population does.
_MOVED, _JUMPED = 0.5, 2

_SHIFT = "{subject} shifted{way}{since:since} (PSI {psi:.2f}): "
_EXAMPLE = "{now:%} of the rows {values}, against {before:%} {against}"
_CAUSE = "population_shift"
_INPUTS, _SAME = "check the model's inputs", "gives every row the same score"
_SCORES_MOVED = Kind(_SHIFT + _EXAMPLE, _INPUTS, "has scores that have shifted", _CAUSE)
_FEATURE_MOVED = Kind(
    _SHIFT + _EXAMPLE, "check the source of that feature", "has an input that has shifted", _CAUSE
)
_NOW_CONSTANT = Kind(_SHIFT + "every row has the score {score:g}", _INPUTS, _SAME, "stuck_value")
_CONSTANT = Kind("Every row has the score {score:g}", _INPUTS, _SAME, "stuck_value")
_TOP_MOVED = Kind(
    "{now:%} of the rows since {since} have one of the highest scores, against {was:%} before",
    _INPUTS,
    _SCORES_MOVED.fault,
)
_MEAN = (
    "{subject}{segment:for} ({segment.share:%} of the rows) has moved from {was:number} to "
    "{now:number} since {since}, unlike that of the other rows"
)
_MOVED_INSIDE = Kind(_MEAN, "ask what has changed for those cases", _FEATURE_MOVED.fault, _CAUSE)
_MIXED_INSIDE = Kind(
    "The mix of {subject}{segment:for} has changed since {since}, unlike that of the other rows",
    _MOVED_INSIDE.advice,
    _FEATURE_MOVED.fault,
    _CAUSE,
)
_JUMPED_INSIDE = Kind(_MEAN, _INPUTS, _SCORES_MOVED.fault)
_STEADY = Kind("{subject} not clearly shifted (PSI {psi:.3f})")
_TOO_FEW = Kind("There are too few rows to measure a shift")
_TOO_NEW = Kind("There are too few earlier rows to show what is usual")


def judged(history: History, standard: Standard, feature: str | None) -> Finding:
    return worst(_findings(history, standard, feature))


def psi(one: Array, other: Array) -> Any:
    """Of pooled periods, as metrics/stability gives it for one. An empty bin counts as 0.0001."""
    ours, theirs = (np.where(rows > 0, _shares(rows), 1e-4) for rows in (one, other))
    return ((ours - theirs) * np.log(ours / theirs)).sum(-1)


def chance_psi(one: Array, other: Array) -> Any:
    """The mean PSI of two samples of these sizes from one distribution."""
    return (np.count_nonzero(one + other, -1) - 1) * (1 / one.sum(-1) + 1 / other.sum(-1))


def over_time(history: History) -> dict[str | None, dict[dt.date, float]]:
    """Each period's PSI beyond chance, against the baseline or else the first third of the periods.
    It is by feature, and under None for the score."""
    found: dict[str | None, dict[dt.date, float]] = {}
    for feature in history.daily_shares if history.period else ():
        rows = history.shares(feature).rows
        first = history.baseline.shares(feature).rows if history.baseline else rows
        usual, large = first[: len(rows) // 3 + 1].sum(0), rows.sum(1) >= _FEWEST_ROWS
        if usual.any():
            indices = np.maximum(0, psi(rows[large], usual) - chance_psi(rows[large], usual))
            days = map(date_of, history.starts[large])
            found[feature] = dict(zip(days, indices.tolist(), strict=True))
    return found


def _findings(history: History, standard: Standard, feature: str | None) -> Iterator[Finding]:
    shares, limits, least = history.shares(feature), standard.limits, history.least_history
    rows = shares.rows
    every, longest = np.flatnonzero(rows.any(1)), _HORIZON.get(history.unit, 26)
    now = filled = every[-longest:]
    if rows[filled].sum() < _FEWEST_ROWS:
        yield Finding("waiting", _TOO_FEW())
        return

    def constant(places: Array) -> float | None:
        counts = history.periods[places].sum()
        is_constant = counts.lowest == counts.highest and counts.scored >= _FEWEST_ROWS
        return counts.lowest if is_constant and feature is None else None

    def finding(places: Array, usual: Array, first: int | None, is_sure: bool) -> Finding:
        latest = rows[places].sum(0)
        index, chance = psi(latest, usual), chance_psi(latest, usual)
        size = (index - chance) / (limits.feature_shift if feature else limits.score_shift)
        about = {"subject": f"{feature} has" if feature else "The scores have", "psi": index}
        if (status := graded(is_sure, size, _WARNS_FROM)) == "ok":
            return Finding("ok", _STEADY(**about), index, chance)
        since = history.start(first)
        if (score := constant(places)) is not None:
            claim = _NOW_CONSTANT(**about, since=since, way="", score=score)
        else:
            about |= _movement(shares.bins, latest, usual)
            kind = _FEATURE_MOVED if feature else _SCORES_MOVED
            claim = kind(**about, since=since, against="before" if since else "in the baseline")
            status = capped(status, limits.asks("feature_shift" if feature else "score_shift"))
        return Finding(status, claim, index, chance, since, size)

    shifts = []
    for series in _measures(shares.bins, every, rows[every], longest):
        if change := next(
            iter(unseasonal(history, series, standard, len(shares.bins), longest)), None
        ):
            usual, places = rows[change.usual.places].sum(0), change.now.places
            shifts.append((finding(places, usual, change.first, True), places))
    if shifts:
        found, now = min(shifts, key=lambda shift: shift[0].rank)
        yield found
    if not (feature or (shifts and found.size >= 1)):
        yield from _of_top(history, standard, longest)
    if (score := constant(now)) is not None:
        yield Finding("fail", _CONSTANT(score=score), size=10)
    if history.baseline and (usual := history.baseline.shares(feature).rows[0]).any():
        is_sure = _z_of_chi_squared(rows[now].sum(0), usual) > standard.bar()
        if min(usual.sum(), rows[now].sum()) >= _FEWEST_ROWS or is_sure:
            yield finding(now, usual, None, is_sure)
    if len(filled) > least:
        recent = min(least, len(filled) - least)
        yield finding(filled[-recent:], rows[filled[:-recent]].sum(0), None, False)
    yield Finding("waiting", _TOO_NEW())


def _of_top(history: History, standard: Standard, longest: int) -> Iterator[Finding]:
    """Thresholds lie there, and a PSI hardly shows a change in so few rows."""
    bands, counts = history.scores, history.periods
    tops = np.bincount(
        history.period_of_bands, bands.weights * history.is_in_top(bands.places), len(counts)
    )
    sizes = effective_size(counts.total, counts.total_squares)
    tops = tops * sizes / (counts.total + (counts.total == 0))
    for change in unseasonal(history, share_series(tops, sizes), standard, 1, longest):
        was, now = (
            tops[one.places].sum() / sizes[one.places].sum() for one in (change.usual, change.now)
        )
        if not was / 2 < now < 2 * was and change.is_beyond_history():
            # A population that moves keeps some of its highest scores.
            is_cut_off = now < was / 10 and change.is_beyond_history(5)
            since = history.start(change.first)
            yield Finding(
                "fail" if is_cut_off else "warn",
                _TOP_MOVED(now=now, was=was, since=since),
                now,
                was,
                since,
            )


def inside(history: History, standard: Standard, feature: str | None) -> Iterator[Finding]:
    """The mean of the log odds or of the feature, in standard deviations."""
    if feature and feature not in history.values:
        yield from _of_categories(history, standard, feature)
        return
    values = history.values[feature]
    deviation = values.deviation if feature else history.deviation_of_levels
    for segments in history.segments.values() if deviation else ():
        counts = segments.counts
        if feature and feature not in segments.profiles:
            continue
        sizes = effective_size(counts.total, counts.total_squares)
        sizes, levels = segments.profiles[feature][:2] if feature else (sizes, segments.levels)
        means = levels if feature else counts.scores / (counts.total + (counts.total == 0))
        figures = levels / deviation, 1 / np.where(sizes > 0, sizes, np.nan)
        for column, change, *_ in departures(*figures, _MOVED, history.least_days, standard):
            if not change.is_beyond_history():
                continue
            was, now = (
                np.average(means[one.places, column], weights=sizes[one.places, column])
                for one in (change.usual, change.now)
            )
            segment, since = (
                segments.segment(column, change.now.places, change.shift),
                history.start_of_day(change.first),
            )
            is_enough = change.periods > 1 or sizes[change.now.places, column].sum() >= _FEWEST_ROWS
            has_jumped = is_enough and not feature and abs(change.shift) > _JUMPED
            has_jumped = has_jumped and change.is_step and change.is_beyond_history(5)
            subject = f"The mean of {feature}" if feature else "The mean score"
            claim = (_JUMPED_INSIDE if has_jumped else _MOVED_INSIDE)(
                subject=subject, segment=segment, was=was, now=now, since=since
            )
            # For a normal column, the PSI is the square of such a shift.
            name = "feature_shift" if feature else "score_shift"
            size = change.shift**2 / getattr(standard.limits, name)
            status = capped(
                graded(True, size, _WARNS_FROM), has_jumped or standard.limits.asks(name)
            )
            yield Finding(status, claim, now, was, since, size, segment=segment)


def _of_categories(history: History, standard: Standard, feature: str) -> Iterator[Finding]:
    """The mean of the categories' hashes moves when their mix does, and so may the extremes."""
    for segments in history.segments.values():
        if not (profile := segments.profile(feature)) or not (profile.filled > 0).any():
            continue
        # No values in that range have a larger standard deviation.
        deviation = (np.nanmax(profile.highest) - np.nanmin(profile.lowest)) / 2 or 1
        variances = 1 / np.where(profile.filled > 0, profile.filled, np.nan)
        moved = {
            one.column: one.change
            for hashes in (profile.highest, profile.lowest, profile.means)
            for one in departures(
                hashes / deviation, variances, _MOVED / 2, history.least_days, standard
            )
        }
        for column, change in moved.items():
            if change.is_step and change.is_beyond_history():
                segment = segments.segment(column, change.now.places, change.shift)
                since = history.start_of_day(change.first)
                claim = _MIXED_INSIDE(subject=feature, segment=segment, since=since)
                yield Finding("warn", claim, since=since, segment=segment)


def _shares(rows: Array) -> Array:
    return np.asarray(rows / rows.sum(-1, keepdims=True))


def _measures(bins: Sequence[Bin], places: Array, rows: Array, longest: int) -> Iterator[Series]:
    """Figures to follow over time: the mean rank and the mean distance from the middle, and the
    shares of the bins that have moved most of late."""
    whole, sizes = _shares(rows[-longest:].sum(0)), rows.sum(1)
    ranks = whole.cumsum() - whole / 2
    measures = [ranks, np.abs(ranks - 0.5)] if bins[2:] and bins[0].category is None else []
    recent = (_shares(rows[-length:].sum(0)) for length in (2, 7, min(longest, len(rows)) // 2))
    moved = dict.fromkeys(np.abs(np.sqrt(one) - np.sqrt(whole)).argmax() for one in recent)
    for measure in [*measures, *(1.0 * (np.arange(len(bins)) == one) for one in moved)]:
        if (variance := whole @ measure**2 - (whole @ measure) ** 2) > 1e-12:
            yield Series(places, rows @ measure / sizes, variance / sizes)


def _z_of_chi_squared(one: Array, other: Array) -> float:
    """Pearson's test of pooled periods, in standard errors by Wilson and Hilferty's cube root."""
    filled = one + other > 0
    if (freedom := np.count_nonzero(filled) - 1) < 1:
        return 0
    ours, theirs = _shares(one[filled]), _shares(other[filled])
    statistic = ((ours - theirs) ** 2 / (ours / other.sum() + theirs / one.sum())).sum()
    return float((statistic / freedom) ** (1 / 3) - 1 + 2 / 9 / freedom) / math.sqrt(
        2 / 9 / freedom
    )


def _movement(bins: Sequence[Bin], latest: Array, usual: Array) -> dict[str, Any]:
    """Which way the values have moved, and the values whose shares show it best."""
    ours, theirs = _shares(latest), _shares(usual)
    parts = [("", bin, slice(place, place + 1)) for place, bin in enumerate(bins)]
    for place, bin in enumerate(bins):
        if bin.low is not None:
            parts.append((" up", Bin(low=bin.low), slice(place, None)))
            parts.append((" down", Bin(high=bin.low), slice(place)))
    gains = [(round((ours - theirs)[part].sum(), 9), way) for way, _, part in parts]
    way, values, part = parts[gains.index(max(gains))]
    return {"way": way, "values": values, "now": ours[part].sum(), "before": theirs[part].sum()}
