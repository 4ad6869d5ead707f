"""Does the model still rank positives ahead of negatives?"""

import datetime as dt
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from scoresql._judge import maturity, mix
from scoresql._judge.changes import Change, Series, extra_variance, gradual, pooled
from scoresql._judge.claims import Claim, Kind
from scoresql._judge.counts import Counts
from scoresql._judge.findings import NEAR_CHANCE, Finding, Standard, capped, graded, worst
from scoresql._judge.history import History
from scoresql._judge.schedule import unseasonal
from scoresql._judge.segments import Segments, departures

# A model is at chance if its AUC is near chance, and surely under this.
_SURELY_WEAK = 0.62
_FEWEST_OF_CLASS = 10
_PERFECT = 0.995
# A fall of fewer periods may be a fault that has not shown its place yet.
_FEWEST_TO_ADVISE = 3

# How bad an AUC is. These stand inside other claims, under the name `level`.
_INPUTS, _USELESS = (
    "check the model's inputs and the join to the labels",
    "is no better than chance",
)
_WRONG_WAY = "ranks the wrong way"
_REVERSED = Kind(
    ", worse than chance",
    "check whether the score or the label is reversed",
    _WRONG_WAY,
    "reversed",
)
_LABELS_REVERSED = Kind(
    ", worse than chance",
    "ask who feeds the labels whether they are reversed",
    _WRONG_WAY,
    "labels_reversed",
)
_LEAKS = Kind(
    ", too good to be true",
    "check whether the label has leaked into a feature",
    "ranks too well to be true",
    "leakage",
)
_AT_CHANCE = Kind(", no better than chance", _INPUTS, _USELESS)
_NEAR_CHANCE = Kind(", hardly better than chance", _INPUTS, _USELESS)
WEAKER = Kind(
    "",
    "look at `segments` and `drift` for the cause, or retrain the model",
    "ranks less well",
    "model_worse",
)

BY_LEVEL = "{level.advice}", "{level.fault}", "{level.cause}"
_INSIDE = Kind(
    "The daily AUC{segment:for} ({segment.share:%} of the rows) has averaged {auc:.2f}"
    "{level}, since {since}, against {was:.2f} before",
    *BY_LEVEL,
)
_WEAKER_INSIDE = Kind("", "ask what has changed for those cases", WEAKER.fault, WEAKER.cause)
_WEAKER_OF_LATE = Kind("", _INPUTS, WEAKER.fault)
_FELL = Kind(
    "AUC has {moved}{since:since} to {auc:.3f}{level}, from {was:.3f} {against}", *BY_LEVEL
)
_WEAK = Kind("AUC is {auc:.3f}{level}", *BY_LEVEL)
_SOUND = Kind("AUC is {auc:.3f}")
_STEADY = Kind("AUC is {auc:.3f}, against {was:.3f} {against}")
_UNSURE = Kind("AUC is {auc:.3f}, on too few labels to say whether that beats chance")
_TOO_FEW = Kind("With {cases:.0f} labelled cases of one class, AUC says little")


def judged(history: History, standard: Standard) -> Finding:
    return worst(_findings(history, standard))


def series_of(history: History) -> Series:
    """Each period's AUC. The variance is Hanley and McNeil's in Newcombe's form, at the mean AUC,
    since a period may have too few labels for its own to serve."""
    places = np.flatnonzero(history.periods.smaller_class)
    counts, areas = history.periods[places], history.areas[places]
    m, n = counts.effective_positives, counts.effective_negatives
    mean = pooled(Series(places, areas, 1 / m + 1 / n))[0] if len(places) else 0.5
    return Series(places, areas, _variances(mean, m, n))


def _variances(mean: float, m: Any, n: Any) -> Any:
    area = min(0.9, max(mean, 1 - mean))
    per_case = (1 - area) / (2 - area) + area / (1 + area)
    return area * (1 - area) * (1 + ((m + n) / 2 - 1) * per_case) / np.where(m * n, m * n, np.nan)


def inside(history: History, standard: Standard) -> Iterator[Finding]:
    """Young labels neither turn a ranking round nor make it perfect, so those need not wait."""
    if not (history.segments and history.counts.smaller_class):
        return
    ripe, limit = (
        maturity.mature(history, standard.limits).days.max(initial=0),
        standard.limits.ranking,
    )
    whole = pooled(series_of(history))[0] if history.periods.smaller_class.any() else 0.5
    for segments in history.segments.values():
        counts, perfect = segments.counts, dict(_perfect(history, segments))
        yield from perfect.values()
        variances = _variances(whole, counts.effective_positives, counts.effective_negatives)
        for column, change, was, area in departures(
            segments.areas, variances, limit, history.least_days, standard
        ):
            own = segments.counts_of(column)
            if own[change.now.places].sum().smaller_class < _FEWEST_OF_CLASS / (
                2 if area < 0.3 else 1
            ):
                continue
            level = _level_after(area, was, 2 * math.sqrt(pooled(change.now)[1]), own, change)
            is_plain = level.kind in (_REVERSED, _LABELS_REVERSED)
            # A part is noisier than the whole, so it warns from where the whole would fail.
            size = 5 if level.kind is _LEAKS else min(was - area, -change.shift) / limit / 2
            if column not in perfect and (is_plain or history.days[change.now.places[-1]] <= ripe):
                segment = segments.segment(column, change.now.places, change.shift)
                may_fail = is_plain or (segment.is_large and change.may_fail(standard, "ranking"))
                since = history.start_of_day(change.first)
                level = _WEAKER_INSIDE() if level.kind is WEAKER else level
                claim = _INSIDE(segment=segment, auc=area, was=was, since=since, level=level)
                yield Finding(
                    capped(graded(True, size), may_fail),
                    claim,
                    area,
                    was,
                    since,
                    size,
                    segment=segment,
                )


def _perfect(history: History, segments: Segments) -> Iterator[tuple[int, Finding]]:
    """A perfect AUC has no variance, and so is surer than its distance from the usual one says."""
    counts, areas = segments.counts, segments.areas
    cases = np.sqrt(counts.effective_positives * counts.effective_negatives)
    for column in np.flatnonzero((areas[:, :-1] > _PERFECT).any(0)):
        days = np.flatnonzero(np.isfinite(areas[:, column]))
        own, sizes = areas[days, column], cases[days, column]
        first = np.flatnonzero(own <= _PERFECT).max(initial=-1) + 1
        if not history.least_days <= first < len(days):
            continue
        was = float(np.average(own[:first], weights=sizes[:first]))
        # A sound model is perfect on some days too, if they have few cases or clustered ones.
        is_large = sizes[:first] >= np.median(sizes[first:]) / 2
        share = (np.count_nonzero(is_large & (own[:first] > _PERFECT)) + 0.1) / (is_large.sum() + 1)
        # About so unlikely are those days by that share, and by their number of cases.
        chances = share ** (len(days) - first), was ** sizes[first:].sum()
        if was < 0.98 and max(chances) < 0.005 and math.prod(chances) < 1e-7:
            segment, since = (
                segments.segment(column, days[first:]),
                history.start_of_day(days[first]),
            )
            area = float(own[first:].mean())
            claim = _INSIDE(segment=segment, auc=area, was=was, since=since, level=_LEAKS())
            yield (
                int(column),
                Finding(
                    capped("fail", segment.is_large), claim, area, was, since, 5, segment=segment
                ),
            )


def _level_after(area: float, was: float, margin: float, counts: Counts, change: Change) -> Claim:
    if area > 0.95 and 1 - area < (1 - was) / 4 and area - was > 0.03:
        return _LEAKS()
    level = level_of(area, margin)
    before, after = (counts[one.places].sum() for one in (change.usual, change.now))
    then, now = (one.positives / (one.positives + one.negatives) for one in (before, after))
    has_turned = abs(now - (1 - then)) < abs(now - then) and abs(now - then) > 0.1
    return _LABELS_REVERSED() if level.kind is _REVERSED and has_turned else level


def _findings(history: History, standard: Standard) -> Iterator[Finding | None]:
    """The periods' own AUCs say whether a change is sure, and that of their rows how large."""
    now = series = series_of(history)
    if (fewest := history.periods[now.places].sum().smaller_class) < _FEWEST_OF_CLASS:
        yield Finding("waiting", _TOO_FEW(cases=fewest))
        return
    area = whole = history.area(np.arange(len(history.starts)))
    for change in unseasonal(history, series, standard):
        change = gradual(series, change, history.least_history)
        now, since = change.now, history.start(change.first)
        area, was = history.area(now.places), history.area(change.usual.places)
        level = _level_after(
            area, was, standard.bar() * math.sqrt(pooled(now)[1]), history.periods, change
        )
        if level.kind is WEAKER and change.periods < _FEWEST_TO_ADVISE:
            level = _WEAKER_OF_LATE()
        figures = {"auc": area, "was": was, "since": since, "against": "before", "level": level}
        if level.kind is _LEAKS:
            status = capped("fail", area > 0.99 or change.may_fail(standard, "ranking"))
            yield Finding(status, _FELL(**figures, moved="jumped"), area, was, since, 5)
        elif (
            found := _fall(area, pooled(now)[1], was, "before", since, change.shift < 0, standard)
        ) and found.is_fault:
            status = capped(
                found.status, area < NEAR_CHANCE or change.may_fail(standard, "ranking")
            )
            found = replace(found, status=status, claim=_FELL(**figures, moved="fallen"))
            yield (
                mix.explained(found, history, change, mix.areas) if level.kind is WEAKER else found
            )
        else:
            yield found
    mean, variance = pooled(now)[0], pooled(now, extra_variance(now))[1]
    margin = standard.bar() * math.sqrt(variance)
    if history.baseline and (base := series_of(history.baseline)):
        was, of_base = pooled(base)
        is_sure = was - area > standard.bar() * math.sqrt(variance + of_base)
        yield _fall(area, pooled(now)[1], was, "in the baseline", None, is_sure, standard)
    if area < NEAR_CHANCE and mean + margin < _SURELY_WEAK:
        yield Finding("fail", _WEAK(auc=area, level=level_of(area, margin)), area, 0.5, None, 5)
    elif area - 2 * math.sqrt(variance) > 0.5:
        yield Finding("ok", _SOUND(auc=area), area, whole)
    else:
        yield Finding("waiting", _UNSURE(auc=area), area)


def _fall(
    area: float,
    variance: float,
    was: float,
    whose: str,
    since: dt.date | None,
    is_sure: bool,
    standard: Standard,
) -> Finding | None:
    size = (was - area) / standard.limits.ranking
    if (status := graded(is_sure, size)) == "ok":
        steady = Finding("ok", _STEADY(auc=area, was=was, against=whose), area, was)
        return steady if area - 2 * math.sqrt(variance) > 0.5 else None
    level = level_of(area, standard.bar() * math.sqrt(variance))
    claim = _FELL(auc=area, was=was, since=since, against=whose, level=level, moved="fallen")
    return Finding(status, claim, area, was, since, size)


def level_of(area: float, margin: float) -> Claim:
    if area + margin < 0.5 and area < 1 - NEAR_CHANCE:
        return _REVERSED()
    if area < NEAR_CHANCE:
        return _NEAR_CHANCE() if area - margin > 0.5 and area > 0.52 else _AT_CHANCE()
    return WEAKER()
