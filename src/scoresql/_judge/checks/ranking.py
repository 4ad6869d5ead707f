"""Does the model still rank positives ahead of negatives?"""

import datetime as dt
import math
from collections.abc import Iterator

import numpy as np

from scoresql._judge.changes import Series, changes, extra_variance, gradual, pooled
from scoresql._judge.claims import Claim, Kind
from scoresql._judge.findings import NEAR_CHANCE, Finding, Standard, graded, worst
from scoresql._judge.history import History

# A model is at chance if its AUC is near chance, and surely under this.
_SURELY_WEAK = 0.62
_FEWEST_OF_CLASS = 10

# How bad an AUC is. These stand inside other claims, under the name `level`.
_INPUTS, _USELESS = (
    "check the model's inputs and the join to the labels",
    "is no better than chance",
)
_REVERSED = Kind(
    ", worse than chance", "check whether the score or the label is reversed", "ranks the wrong way"
)
_AT_CHANCE = Kind(", no better than chance", _INPUTS, _USELESS)
_NEAR_CHANCE = Kind(", hardly better than chance", _INPUTS, _USELESS)
WEAKER = Kind(
    "", "look at `segments` and `drift` for the cause, or retrain the model", "ranks less well"
)

BY_LEVEL = "{level.advice}", "{level.fault}"
_FELL = Kind("AUC has fallen{since:since} to {auc:.3f}{level}, from {was:.3f} {against}", *BY_LEVEL)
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
    area = min(0.9, max(mean, 1 - mean))
    per_case = (1 - area) / (2 - area) + area / (1 + area)
    return Series(places, areas, area * (1 - area) * (1 + ((m + n) / 2 - 1) * per_case) / (m * n))


def _findings(history: History, standard: Standard) -> Iterator[Finding | None]:
    """The periods' own AUCs say whether a change is sure, and that of their rows how large."""
    now = series = series_of(history)
    if (fewest := history.periods[now.places].sum().smaller_class) < _FEWEST_OF_CLASS:
        yield Finding("waiting", _TOO_FEW(cases=fewest))
        return
    area = whole = history.area(np.arange(len(history.starts)))
    for change in changes(series, history.least_history, standard):
        change = gradual(series, change, history.least_history)
        now, since = change.now, history.start(change.first)
        area, was = history.area(now.places), history.area(change.usual.places)
        has_fallen = pooled(now)[0] < pooled(change.usual)[0]
        yield _fall(area, pooled(now)[1], was, "before", since, has_fallen, standard)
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
    claim = _FELL(auc=area, was=was, since=since, against=whose, level=level)
    return Finding(status, claim, area, was, since, size)


def level_of(area: float, margin: float) -> Claim:
    if area + margin < 0.5 and area < 1 - NEAR_CHANCE:
        return _REVERSED()
    if area < NEAR_CHANCE:
        return _NEAR_CHANCE() if area - margin > 0.5 and area > 0.52 else _AT_CHANCE()
    return WEAKER()
