"""Do values lie far outside their usual range?"""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scoresql._judge.bands import Array
from scoresql._judge.claims import about, broken
from scoresql._judge.findings import Finding, Standard, Status, capped
from scoresql._judge.history import History
from scoresql._judge.runs import LONGEST_RUN, odd_run
from scoresql._judge.segments import FAR, Segments
from scoresql._judge.values import FEWEST_ROWS, Profile, Values
from scoresql._model.probabilities import ROUNDED_RANGE

_USUAL_DAYS = 28
_SIDES = {-1: "under", 1: "above"}

_OUT_OF_RANGE = broken(
    "{subject} lies {side} {fence:number}, far outside its usual range, in {share:%} of the rows"
    "{since:since}, with values of about {typical:number}",
    "out_of_range",
)
_ALL_IN = broken(_OUT_OF_RANGE.says + ", nearly all of them{segment:for}", "out_of_range")
_CLIPPED = broken(
    "{subject} seems to be cut off at {end:number}{segment:for} since {since}: no value lies "
    "{side} that, where each day's went to about {usual:number}",
    "clipped",
)
_IMPROBABLE = broken(
    "The score lies outside [0, 1] in {share:%} of the rows{since:since}, although the model gives "
    "probabilities",
    "out_of_range",
)


def improbable(history: History, standard: Standard) -> Finding | None:
    values, (low, high) = history.values[None], ROUNDED_RANGE
    has_strays = ((values.lowest < low) | (values.highest > high)) & (values.sizes > 0)
    if not (history.period and history.has_probabilities and has_strays[-7:].any()):
        return None
    first = np.flatnonzero(~has_strays[: np.flatnonzero(has_strays)[-1]]).max(initial=-1) + 1
    rows = (values.rows * ((values.means < low) | (values.means > high))).sum(1)[first:]
    share, since = max(1, rows.sum()) / values.sizes[first:].sum(), history.start_of_day(first)
    size = rows[-1] / (values.sizes[-1] or 1) / standard.limits.values
    claim = _IMPROBABLE(**about(None), share=share, since=since)
    return Finding(capped("fail", size >= 1 and rows.sum() >= 3), claim, share, 0, since, size)


def in_all_rows(
    history: History, standard: Standard, feature: str | None, segment: Profile | None = None
) -> Finding | None:
    """Or for one segment's extremes, on the days on which it has rows."""
    values, least = history.values[feature], history.least_days
    days = np.flatnonzero(values.sizes * (segment.filled > 0 if segment else 1))
    if len(days) <= least:
        return None
    ends, found = _ends(values, standard)[:, days], []
    starts = np.arange(max(least, len(days) - LONGEST_RUN), len(days))
    usual = _usual_ends(ends, starts)
    reached = np.nan_to_num([segment.lowest[days], segment.highest[days]]) if segment else ends[:2]
    for sign, fences, own in zip(_SIDES, _fences(*usual), reached, strict=True):
        # From each start on, every day goes at least so far beyond the fence.
        gaps = np.minimum.accumulate(sign * own[::-1])[::-1][starts] - sign * fences
        if not (gaps > 0).any():
            continue
        place = int((gaps > 0).argmax())
        fence, gap, width = fences[place], gaps[place], usual[1, place] - usual[0, place]
        rows = (values.rows * (sign * values.means > sign * fence)).sum(1)[days]
        is_plain = (rows >= FEWEST_ROWS / 4) & (gap > 3 * width)
        # Earlier days count as alike only if they went about as far.
        run = odd_run(sign * (own - fence) > gap / 2, days >= 0, least, is_plain)
        if run and (is_plain[run.days].any() or rows[run.days].sum() >= FEWEST_ROWS / 2):
            since = history.start_of_day(days[run.days[0]])
            found.append(_finding(run.status, values[days[run.days]], feature, sign, fence, since))
    return min(found, key=lambda one: one.rank, default=None)


def inside(
    history: History, segments: Segments, standard: Standard, feature: str | None
) -> Iterator[Finding]:
    """The segment that alone has far values."""
    if not (profile := segments.profile(feature)):
        return
    values = history.values[feature]
    low, high = (np.median(one[values.sizes > 0]) for one in (values.lowest, values.highest))
    under, above = _fences(*np.array([[low], [high]] * 2))
    is_far = (profile.lowest[-7:] < under) | (profile.highest[-7:] > above)
    for column in np.flatnonzero(is_far[:, :-1].any(0)):
        own = Profile(*(table[:, column] for table in profile))
        if not ((found := in_all_rows(history, standard, feature, own)) and found.since):
            continue
        figures, days = found.claim.figures, history.days >= found.since.toordinal()
        fence, is_above = figures["fence"], figures["typical"] > figures["fence"]
        hits = (profile.highest[days] > fence if is_above else profile.lowest[days] < fence).sum(0)
        if hits[column] > 2 / 3 * hits.sum():
            segment = segments.segment(column, days)
            # Of two segments that both hold all those rows, the smaller says more.
            explains = FAR * hits[column] / hits.sum() / segment.share**0.5
            segment = segment._replace(explains=explains)
            yield replace(found, claim=_ALL_IN(**figures, segment=segment), segment=segment, size=0)


def against_baseline(history: History, standard: Standard, feature: str | None) -> Finding | None:
    base = history.baseline.values.get(feature) if history.baseline else None
    if not (base and base.sizes.any()):
        return None
    ends = _ends(base, standard)
    values = history.values[feature][np.arange(len(history.days))[-history.least_days :]]
    # A small baseline has not seen the whole range.
    least = max(FEWEST_ROWS, values.sizes.sum() * (standard.limits.values + 10 / base.sizes.sum()))
    for sign, [fence] in zip(_SIDES, _fences(*ends), strict=True):
        if values.rows[sign * values.means > sign * fence].sum() >= least:
            found = _finding("fail", values, feature, sign, fence, None)
            # A feature may grow with time.
            typical = found.claim.figures["typical"]
            is_far = abs(typical - fence) > np.ptp(ends[:2]) or 0 < 3 * typical < fence
            return replace(found, status=capped("fail", is_far))
    return None


def clipped(history: History, feature: str | None, segments: Segments | None) -> Iterator[Finding]:
    """An extreme that used to differ each day, and to lie further out, now stays the same."""
    profile = segments.profile(feature) if segments else history.values[feature].profile
    if not profile:
        return
    is_judged = (profile.filled >= FEWEST_ROWS / 2) & (profile.lowest < profile.highest)
    for sign, table in zip(_SIDES, (profile.lowest, profile.highest), strict=True):
        is_same = (table[-1] == table[-2:][0]) & is_judged[-1]
        for column in np.flatnonzero(is_same[: len(segments.names) if segments else 1]):
            days = np.flatnonzero(is_judged[:, column])
            ends = table[days, column]
            first = np.flatnonzero(ends != ends[-1]).max(initial=-1) + 1
            earlier, length = ends[:first][-_USUAL_DAYS:], len(ends) - first
            if first < history.least_days or not 1 < length <= LONGEST_RUN:
                continue
            # Coarse values, such as a thermometer's, repeat by chance.
            is_fine = len(np.unique(earlier)) >= (0.9 if length > 2 else 1) * len(earlier)
            if not is_fine or np.mean(sign * earlier > sign * ends[-1]) < 0.95:
                continue
            segment = segments.segment(column, days[first:], FAR**0.5) if segments else None
            since = history.start_of_day(days[first])
            figures = {"side": _SIDES[sign], "end": ends[-1], "usual": np.median(earlier)}
            claim = _CLIPPED(**about(feature), **figures, segment=segment, since=since)
            status = capped("fail", not segment or segment.is_large)
            yield Finding(status, claim, ends[-1], np.median(earlier), since, segment=segment)


def _ends(values: Values, standard: Standard) -> Array:
    """Each day's range without its strays, and then with them."""
    strays = min(0.49, standard.limits.values)
    return np.array([*values.quantiles(strays, 1 - strays), values.lowest, values.highest])


def _usual_ends(ends: Array, starts: Array) -> Array:
    """For each start, the ends of the days before it, but for the most extreme of those days."""
    padded = np.pad(ends, ((0, 0), (_USUAL_DAYS, 0)), constant_values=np.nan)
    windows = np.sort(sliding_window_view(padded, _USUAL_DAYS, 1)[:, starts], 2)
    days = np.minimum(starts, _USUAL_DAYS)
    ranks = np.array([days // 10, days - 1 - days // 10, days // 4, days - 1 - days // 4])
    return np.take_along_axis(windows, ranks[..., None], 2)[..., 0]


def _fences(low: Array, high: Array, lowest: Array, highest: Array) -> tuple[Array, Array]:
    """Half the range's width beyond its ends. Positive values may also become far too small."""
    margin = (high - low) / 2
    # What had one value, such as a rate or the month, may step to another of about that size.
    margin = np.where(margin > 0, margin, np.where(high, 15 * np.abs(high), np.inf))
    under = np.where((lowest > 0) & (high > low), np.maximum(low - margin, low / 10), low - margin)
    return np.minimum(under, lowest), np.maximum(high + margin, highest)


def _finding(
    status: Status,
    values: Values,
    feature: str | None,
    sign: int,
    fence: float,
    since: dt.date | None,
) -> Finding:
    is_beyond = sign * values.means > sign * fence
    means, rows = values.means[is_beyond], values.rows[is_beyond]
    order, share = np.argsort(means), rows.sum() / values.sizes.sum()
    typical = float(means[order][np.searchsorted(rows[order].cumsum(), rows.sum() / 2)])
    figures = {"side": _SIDES[sign], "fence": fence, "share": share, "typical": typical}
    claim = _OUT_OF_RANGE(**about(feature), **figures, since=since)
    return Finding(status, claim, share, 0, since, 100 * share)
