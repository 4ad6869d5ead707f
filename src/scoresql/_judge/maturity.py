"""Which labels are young? The first labels to come are a biased sample, and bear no verdict.

A horizon says when a case is mature. Without one, the counts of each day must show it.
"""

import datetime as dt
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.claims import Claim, Kind
from scoresql._judge.counts import Counts, effective_size
from scoresql._judge.findings import NEAR_CHANCE, Finding, Standard
from scoresql._judge.history import History, date_of
from scoresql._judge.limits import Limits
from scoresql._model.probabilities import are_probabilities
from scoresql._model.waiting import LONGEST_DELAY, RIPE

# As a part of the final share of labelled rows: next to no labels.
DRY = 0.03
# In standard errors. They are high, since the days that are compared are chosen by their counts.
_SURE, _SURE_OF_RAMP = 4, 3.5
# A fall is held against so many times its own length, since older days may have had another level.
_SPANS = 4
# So many positives show surely whether their rate rises with age.
_ENOUGH_POSITIVES = 150

_ADVICE = "if outcomes take time, say how long with `Horizon` (--horizon)"
_YOUNG = Kind("The labels{since:since} seem to be young, as {sign}", _ADVICE)
_DOUBT = Kind("only {share:%} of the rows have a label; " + _ADVICE)
# The signs of young labels.
_SHARE_RISES = Kind(
    "the share of labelled rows rises with age, from {newer:%} of the newer rows to {older:%} of "
    "the older"
)
_FEW = "only {share:%} of the rows have one, and "
_ALL_POSITIVE = Kind(_FEW + "all of those are positive")
_UNLIKE_THE_REST = Kind(_FEW + "those rows have {side} scores than the rest")
_FEW_POSITIVES = Kind(
    "the model is new, and under a third of the positives that it predicts have come"
)
_RATE_FALLS = Kind(
    "the rate of positives falls away towards the present, from {older:%} to {newer:%}, and the "
    "scores do not explain that"
)


class Young(NamedTuple):
    # The first day whose labels are young. It is None if no day is mature.
    since: dt.date | None
    sign: Claim
    # The positives end at once, as they do when their feed stops.
    is_abrupt: bool = False

    @property
    def claim(self) -> Claim:
        return _YOUNG(since=self.since, sign=self.sign)

    @property
    def sentence(self) -> str:
        return Finding("waiting", self.claim).sentence

    def sways(self, history: History) -> bool:
        """Is over a tenth of either class young among these labels?"""
        if not self.since:
            return True
        whole, old = history.counts, history.daily[history.days < self.since.toordinal()].sum()
        return bool(
            min(old.positives - RIPE * whole.positives, old.negatives - RIPE * whole.negatives) < 0
        )


# Several checks of one group ask in turn.
@lru_cache(maxsize=1)
def young_labels(history: History, limits: Limits) -> Young | None:
    found = filter(None, [by_share(history, limits), _by_rate(history, limits)])
    return min(found, key=lambda young: young.since or dt.date.min, default=None)


def swaying_labels(history: History, limits: Limits) -> Young | None:
    """The young labels, if they are enough to bias a figure of all rows."""
    young = young_labels(history, limits)
    return young if young and young.sways(history) else None


def without(young: Young | None, history: History) -> History:
    """The periods that these labels do not sway."""
    if not young:
        return history
    if not young.since:
        return history.between(0, 0)
    first, end = history.first_day_of(history.number_of(young.since.toordinal()) + np.arange(2))
    return history.between(0, first if young.sways(history.between(first, end)) else end)


def mature(history: History, limits: Limits) -> History:
    return without(young_labels(history, limits), history)


def on_mature_labels(
    name: str, check: Callable[[History, Standard], Finding], history: History, standard: Standard
) -> Finding:
    young = young_labels(history, standard.limits)
    old = without(young, history)
    if not young or old.counts.labelled == history.counts.labelled:
        return doubted(name, check(history, standard), history)
    if old.counts.labelled and (found := check(old, standard)).status != "waiting":
        return replace(found, omits_young_labels=True)
    found = check(history, standard)
    return found if found.is_skipped else Finding("waiting", young.claim)


def doubt(history: History) -> Claim | None:
    """Many rows lack a label, and too few dates show whether they will yet get one."""
    is_scored = history.daily.scored > 0
    days = history.daily[is_scored]
    if (
        history.horizon
        or not _share(days)
        or np.ptp(history.days[is_scored]) >= LONGEST_DELAY["day"]
    ):
        return None
    return _DOUBT(share=_share(days)) if final_share(falling_shares(days)) < RIPE else None


def doubted(check: str, found: Finding, history: History) -> Finding:
    """A fault without its advice, if the labels may be young. They do not bring AUC to chance."""
    is_plain = check == "ranking" and (found.value or 0) < NEAR_CHANCE
    if is_plain or not (found.is_fault and (reason := doubt(history))):
        return found
    return replace(found, doubt=reason, status="warn" if check == "calibration" else found.status)


def longest_delay(history: History, limits: Limits) -> float:
    if history.horizon:
        return max(limits.labels or 0, history.horizon.days or 0)
    return limits.labels or LONGEST_DELAY[history.unit]


def by_share(history: History, limits: Limits) -> Young | None:
    """Does the share of labelled rows still rise with age?"""
    if history.horizon or not history.counts.labelled:
        return None
    dates, days = history.days[history.daily.scored > 0], history.daily[history.daily.scored > 0]
    if not history.period:
        return _unlike_the_rest(history.counts)
    fitted = falling_shares(days)
    final = final_share(fitted)
    ripe, wet = (int((fitted >= part * final).sum()) for part in (RIPE, DRY))
    overdue = int((dates[-1] - dates[:wet] > longest_delay(history, limits)).sum())
    # The very newest days must lack labels. A gap that later days have closed is an outage.
    if not _falls(days[:ripe], days[(ripe + len(days)) // 2 :]):
        ripe = len(days)
    elif final < RIPE and (
        dates[ripe - 1] - dates[0] < LONGEST_DELAY["day"]
        or (wet > 2 * ripe and slopes(days[ripe:]))
    ):
        # Even the oldest days show no lasting level.
        ripe = 0
    elif _unlike_the_rest(days[ripe:wet].sum()):
        # The last labels to come are mostly of one class, so fewer may be lacking.
        ripe = int((fitted >= (1 - DRY) * final).sum())
    elif overdue > ripe and not slopes(days[ripe:overdue]):
        # Days that have had their time hold a steady sample, and will get no more labels.
        ripe = overdue
    old = days[:ripe].sum()
    if (_is_new(history, limits) or not old.negatives) and (unlike := _unlike_the_rest(old)):
        return unlike
    if ripe == len(days):
        return None
    split = ripe or (wet + 1) // 2
    seen = _SHARE_RISES(newer=_share(days[split:]), older=_share(days[:split]))
    return Young(date_of(dates[ripe]) if ripe else None, seen)


def _unlike_the_rest(counts: Counts) -> Young | None:
    """If one class gets its labels sooner, the labelled rows have other scores than the rest."""
    weight = counts.positives + counts.negatives
    if not weight or counts.labelled >= RIPE * counts.scored or weight >= RIPE * counts.total:
        return None
    if not counts.negatives:
        return Young(None, _ALL_POSITIVE(share=_share(counts)))
    mean, part = counts.scores / counts.total, weight / counts.total
    variance = counts.squared_scores / counts.total - mean**2
    gap = (counts.labelled_scores / weight - mean) / (1 - part)
    size = effective_size(counts.total, counts.total_squares) * part * (1 - part)
    # A tenth of a standard deviation is large enough, where the scores differ beyond rounding.
    if variance <= 1e-9 * mean**2 or gap**2 < variance * max(0.01, _SURE**2 / size):
        return None
    side = "higher" if gap > 0 else "lower"
    return Young(None, _UNLIKE_THE_REST(share=_share(counts), side=side))


def _by_rate(history: History, limits: Limits) -> Young | None:
    """Does the rate of positives fall away towards the present, although the scores do not? A
    label that is 0 until an event comes does that. A real fall is mostly a step."""
    is_labelled = history.daily.positives + history.daily.negatives > 0
    if history.horizon or not history.period or not is_labelled.any():
        return None
    dates, days = history.days[is_labelled], history.daily[is_labelled]
    whole = days.sum()
    predicts = are_probabilities(whole.lowest, whole.highest)
    is_few = whole.effective_positives < _ENOUGH_POSITIVES and _is_new(history, limits)
    # In rows, whatever they weigh.
    lacking = (whole.expected - 3 * whole.positives) * whole.scored / whole.total
    if predicts and is_few and lacking > 10:
        return Young(None, _FEW_POSITIVES())
    if not (whole.positives and whole.negatives and len(days) > 2):
        return None
    latest = dates[days.positives > 0][-1]
    ages = np.maximum(0, latest - dates + 1)
    spans = {min(ages[0], round(1.2**n)) for n in range(50)}
    gain, span = max((_ramp(ages, days, span, predicts), span) for span in spans)
    near = np.flatnonzero(ages <= _SPANS * span)
    split = np.count_nonzero(ages[near[:-1]] >= span / 3) or 1
    older, newer = days[near[:split]].sum(), days[near[split:]].sum()
    is_expected = newer.positives * older.expected > 0.75 * older.positives * newer.expected
    if not gain or (predicts and is_expected) or _rate(newer) > 0.75 * _rate(older):
        return None
    # The last positives trickle in long after most have come.
    since = latest - min(ages[0], round(1.5 * span)) + 1
    seen = _RATE_FALLS(older=_rate(older), newer=_rate(newer))
    if since - dates[0] < span / 2:
        return Young(None, seen)
    return Young(date_of(since), seen, dates[-1] - latest > span)


def _ramp(ages: Array, days: Counts, span: int, predicts: bool) -> float:
    """What a rise of the positives up to this age explains, by least squares. It is 0 unless they
    surely start from under half of their level, and a sudden fall does not fit better."""
    first = np.count_nonzero(ages > _SPANS * span)
    ages, days = ages[first:], days[first:]
    if len(days) < 3:
        return 0
    positives, weights = days.positives.sum(), days.positives + days.negatives
    # Scores say how many positives are due, unless they are far too high, and so perhaps broken.
    predicts = predicts and positives > 0.7 * days.expected.sum()
    sizes = np.where(days.expected > 0, days.expected, weights) if predicts else weights
    total = sizes.sum()
    mean = positives / total
    errors, lacks = days.positives - mean * sizes, np.maximum(0, 1 - ages / span)
    middle = lacks @ sizes / total
    spread = (lacks - middle) ** 2 @ sizes
    fall = -(lacks @ errors) / (spread or 1)
    if 2 * fall <= mean + fall * middle:
        return 0
    gain, gaps, older = fall**2 * spread, errors[:-1].cumsum(), sizes[:-1].cumsum()
    step = (gaps.clip(0) ** 2 / np.maximum(1e-12 * total, older * (1 - older / total))).max()
    rest = (errors**2 / sizes).sum() - max(gain, step)
    chance = (1 - positives / weights.sum()) * days.positive_squares.sum() / total
    noise = max(chance, rest / (len(days) - 2))
    return gain / mean if gain > max(_SURE_OF_RAMP**2 * noise, step - 2 * noise) else 0


def _is_new(history: History, limits: Limits) -> bool:
    return bool(np.ptp(history.days) < 1.5 * longest_delay(history, limits))


def _rate(counts: Counts) -> float:
    return float(counts.positives / (counts.positives + counts.negatives or 1))


def _share(days: Counts) -> float:
    return float(days.labelled.sum() / (days.scored.sum() or 1))


def _falls(older: Counts, newer: Counts) -> bool:
    """Is the newer days' share of labelled rows lower, surely and by a tenth?"""
    if not (older and newer):
        return False
    sizes, gap = (older.scored.sum(), newer.scored.sum()), _share(older) - _share(newer)
    share = (older.labelled.sum() + newer.labelled.sum()) / sum(sizes)
    variance = share * (1 - share) * sum(1 / size for size in sizes)
    return bool(gap > max((1 - RIPE) * _share(older), _SURE * variance**0.5))


def slopes(days: Counts) -> bool:
    return _falls(days[: len(days) // 2], days[len(days) // 2 :])


def falling_shares(days: Counts) -> Array:
    """The labelled shares, smoothed so that they never rise, by pooling adjacent violators."""
    blocks: list[tuple[float, float, int]] = []
    for labelled, rows in zip(days.labelled.tolist(), days.scored.tolist(), strict=True):
        length = 1
        while blocks and blocks[-1][0] / blocks[-1][1] <= labelled / rows:
            earlier = blocks.pop()
            labelled, rows, length = labelled + earlier[0], rows + earlier[1], length + earlier[2]
        blocks.append((labelled, rows, length))
    return np.repeat([one[0] / one[1] for one in blocks], [one[2] for one in blocks])


def final_share(fitted: Array) -> float:
    """That of old periods, though not of the very first, which the smoothing leaves noisy."""
    labelled = fitted[fitted > DRY * fitted[0]]
    return float(labelled[len(labelled) // 6])
