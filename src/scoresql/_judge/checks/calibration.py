"""Do as many positives occur as the scores predict?"""

import datetime as dt
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from scoresql._judge.changes import Series, bar_for, changes, extra_variance, gradual, pooled
from scoresql._judge.claims import Claim, Kind
from scoresql._judge.findings import SKIPPED, Finding, Standard, graded, worst
from scoresql._judge.history import Counts, History
from scoresql._model.probabilities import are_probabilities

_FEWEST_OF_CLASS = 10
# A report shows these findings, so they name no row's own score.
_STRAYS = "some lie outside [0, 1]"

_RATES = "predict {predicted:%} positives, and {observed:%} occurred"
_REPAIR = "repair them with `recalibrate` before using them as probabilities"
_OFF = "The scores are too {side}{since:since}: they " + _RATES
_FAULT = "gives probabilities that are too {side}"
_FITTING = Kind(f"The scores {_RATES}")
_TOO_FEW = Kind("Too few rows have their final labels to judge the probabilities")
_WHOLE_OFF = Kind(_OFF, f"look at `calibration`, and {_REPAIR}", _FAULT)
_OFF_SCALE = Kind(_OFF, f"check their scale first, as {_STRAYS}", _FAULT)
PART_OFF = Kind(_OFF, _REPAIR, _FAULT)


def judged(history: History, standard: Standard) -> Finding:
    return worst(_findings(history, standard))


def _findings(history: History, standard: Standard) -> Iterator[Finding]:
    periods, whole = history.periods, history.counts
    scored = periods[periods.scored > 0]
    if 2 * sum(map(are_probabilities, scored.lowest, scored.highest)) < len(scored):
        yield Finding("waiting", SKIPPED(reason=f"the scores are not probabilities, as {_STRAYS}"))
        return
    rarer = max(min(rate, 1 - rate) for rate in _rates(whole))
    if whole.effective_labelled * rarer < _FEWEST_OF_CLASS:
        yield Finding("waiting", _TOO_FEW())
        return
    now = series = _series(history)
    for change in changes(series, history.least_history, standard):
        change = gradual(series, change, history.least_history)
        now = change.now
        latest, usual = (periods[one.places].sum() for one in (now, change.usual))
        is_worse = abs(_log_odds_ratio(latest)) > abs(_log_odds_ratio(usual))
        yield _finding(latest, history.start(change.first), is_worse, 0.55, standard)
    mean, variance = pooled(now, extra_variance(now))
    bar = bar_for(standard, len(now)) if len(series) > 1 else standard.bar()
    # An error that a model has always had is no news, unless it is large.
    warns_from = 1 if len(series) > history.least_history else 0.55
    is_sure = abs(mean) > bar * math.sqrt(variance)
    yield _finding(periods[now.places].sum(), None, is_sure, warns_from, standard)


def _finding(
    counts: Counts, since: dt.date | None, is_sure: bool, warns_from: float, standard: Standard
) -> Finding:
    observed, predicted = _rates(counts)
    size = abs(_log_odds_ratio(counts)) / math.log(standard.limits.calibration)
    if (status := graded(is_sure, size, warns_from)) == "ok":
        return Finding("ok", claim_of(_FITTING, observed, predicted), observed, predicted)
    kind = _WHOLE_OFF if are_probabilities(counts.lowest, counts.highest) else _OFF_SCALE
    return Finding(
        status, claim_of(kind, observed, predicted, since), observed, predicted, since, size
    )


def claim_of(kind: Kind, observed: float, predicted: float, since: dt.date | None = None) -> Claim:
    side = "low" if observed > predicted else "high"
    return kind(observed=observed, predicted=predicted, side=side, since=since)


def _rates(counts: Counts) -> tuple[Any, Any]:
    weight = counts.positives + counts.negatives
    weight = weight + (weight == 0)
    return counts.positives / weight, counts.expected / weight


def _series(history: History) -> Series:
    """The observed rate less the predicted. Its variance is that of the scores' own chances, or
    where more positives occur than they predict, that of the observed rate."""
    whole, places = history.counts, np.flatnonzero(history.periods.effective_labelled)
    counts, (observed, predicted) = history.periods[places], _rates(whole)
    variance = whole.expected_variance / (whole.positives + whole.negatives)
    variance += max(0, observed * (1 - observed) - predicted * (1 - predicted))
    errors = np.subtract(*_rates(counts))
    return Series(places, errors, max(1e-9, variance) / counts.effective_labelled)


def _log_odds_ratio(counts: Counts) -> float:
    """About the shift of each row's log odds that would make the totals agree. Where the scores
    differ much, that is more than the shift of the total's log odds."""
    least = 0.5 / (counts.effective_labelled + 1)
    observed, predicted = (min(1 - least, max(least, rate)) for rate in _rates(counts))
    within = counts.expected_variance / (counts.positives + counts.negatives)
    stretch = predicted * (1 - predicted) / within if within else 1
    odds_ratio = observed / (1 - observed) * (1 - predicted) / predicted
    return math.log(odds_ratio) * min(2, max(1, stretch))
