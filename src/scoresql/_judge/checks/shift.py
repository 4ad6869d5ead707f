"""Have the scores, or the values of a feature, moved from their usual distribution?"""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.changes import Series, changes
from scoresql._judge.claims import Kind
from scoresql._judge.findings import Finding, Standard, graded, worst
from scoresql._judge.history import History, date_of
from scoresql._judge.shares import Bin

_FEWEST_ROWS = 50
# Populations move on, so after so many periods a new distribution is the usual one.
_HORIZON = {"day": 90}
# By custom, a PSI from 0.1 is a moderate shift where one from 0.25 is large.
_WARNS_FROM = 0.4

_SHIFT = "{subject} shifted{way}{since:since} (PSI {psi:.2f}): "
_EXAMPLE = "{now:%} of the rows {values}, against {before:%} {against}"
_INPUTS, _SAME = "check the model's inputs", "gives every row the same score"
_SCORES_MOVED = Kind(_SHIFT + _EXAMPLE, _INPUTS, "has scores that have shifted")
_FEATURE_MOVED = Kind(
    _SHIFT + _EXAMPLE, "check the source of that feature", "has an input that has shifted"
)
_NOW_CONSTANT = Kind(_SHIFT + "every row has the score {score:g}", _INPUTS, _SAME)
_CONSTANT = Kind("Every row has the score {score:g}", _INPUTS, _SAME)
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
    now = filled = np.flatnonzero(rows.any(1))[-_HORIZON.get(history.unit, 26) :]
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
        return Finding(status, claim, index, chance, since, size)

    shifts = []
    for series in _measures(shares.bins, filled, rows[filled]):
        if change := next(changes(series, least, standard, len(shares.bins)), None):
            usual, places = rows[change.usual.places].sum(0), change.now.places
            shifts.append((finding(places, usual, change.first, True), places))
    if shifts:
        found, now = min(shifts, key=lambda shift: shift[0].rank)
        yield found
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


def _shares(rows: Array) -> Array:
    return np.asarray(rows / rows.sum(-1, keepdims=True))


def _measures(bins: Sequence[Bin], places: Array, rows: Array) -> Iterator[Series]:
    """Figures to follow over time: the mean rank and the mean distance from the middle, and the
    shares of the bins that have moved most of late."""
    whole, sizes = _shares(rows.sum(0)), rows.sum(1)
    ranks = whole.cumsum() - whole / 2
    measures = [ranks, np.abs(ranks - 0.5)] if bins[2:] and bins[0].category is None else []
    recent = (_shares(rows[-length:].sum(0)) for length in (2, 7, len(rows) // 2))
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
