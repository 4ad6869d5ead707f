"""Do as many positives occur as the scores predict?"""

import datetime as dt
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from scoresql._judge import maturity, mix
from scoresql._judge.bands import POSITIVE, UNLABELLED
from scoresql._judge.changes import Change, Series, bar_for, extra_variance, gradual, pooled
from scoresql._judge.claims import Claim, Kind
from scoresql._judge.counts import Counts
from scoresql._judge.findings import SKIPPED, Finding, Standard, capped, graded, worst
from scoresql._judge.history import History
from scoresql._judge.schedule import unseasonal
from scoresql._judge.segments import Segments, departures
from scoresql._model.probabilities import are_probabilities

_FEWEST_OF_CLASS = 10
# A report shows these findings, so they name no row's own score.
_STRAYS = "some lie outside [0, 1]"

_RATES = "predict {predicted:%} positives, and {observed:%} occurred"
_REPAIR = "repair them with `recalibrate` before using them as probabilities"
_OFF = "The scores are too {side}{since:since}: they " + _RATES
_FAULT, _CAUSE = "gives probabilities that are too {side}", "miscalibrated"
_FITTING = Kind(f"The scores {_RATES}")
_TOO_FEW = Kind("Too few rows have their final labels to judge the probabilities")
_WHOLE_OFF = Kind(_OFF, f"look at `calibration`, and {_REPAIR}", _FAULT, _CAUSE)
_OFF_SCALE = Kind(_OFF, f"check their scale first, as {_STRAYS}", _FAULT, _CAUSE)
PART_OFF = Kind(_OFF, _REPAIR, _FAULT, _CAUSE)
_ASK = "ask what has changed for those cases"
_OFF_INSIDE = Kind(
    "The scores{segment:for} are too {side} since {since}: they " + _RATES, _ASK, _FAULT, _CAUSE
)
_ONE_CLASS = Kind(
    "The labels{segment:for} are all of one class since {since}: the scores " + _RATES,
    "ask who feeds those labels",
    "has trouble with its labels",
    "labels_lost",
)
_TURNED = Kind(
    "The labels{segment:for} seem to be reversed since {since}: the scores " + _RATES,
    "ask who feeds those labels",
    "ranks the wrong way",
    "labels_reversed",
)
TOP_OFF = Kind(
    "The top 3% of the scores are too {side} since {since}: they " + _RATES, _ASK, _FAULT, _CAUSE
)


def judged(history: History, standard: Standard) -> Finding:
    return worst(_findings(history, standard))


def _findings(history: History, standard: Standard) -> Iterator[Finding]:
    periods, whole = history.periods, history.counts
    if not history.has_probabilities:
        yield Finding("waiting", SKIPPED(reason=f"the scores are not probabilities, as {_STRAYS}"))
        return
    rarer = max(min(rate, 1 - rate) for rate in _rates(whole))
    if whole.effective_labelled * rarer < _FEWEST_OF_CLASS:
        yield Finding("waiting", _TOO_FEW())
        return
    now = series = _series(history)
    for change in unseasonal(history, series, standard):
        change = gradual(series, change, history.least_history)
        now = change.now
        latest, usual = (periods[one.places].sum() for one in (now, change.usual))
        is_worse = abs(_log_odds_ratio(latest)) > abs(_log_odds_ratio(usual))
        found = _finding(latest, history.start(change.first), is_worse, 0.55, standard)
        found = replace(
            found, status=capped(found.status, change.may_fail(standard, "calibration"))
        )
        yield mix.explained(found, history, change, mix.errors) if found.is_fault else found
    yield from _of_top(history, standard)
    mean, variance = pooled(now, extra_variance(now))
    bar = bar_for(standard, len(now)) if len(series) > 1 else standard.bar()
    # An error that a model has always had is no news, unless it is large.
    is_old = len(series) > history.least_history
    is_sure = abs(mean) > bar * math.sqrt(variance) and not history.is_restarted
    found = _finding(periods[now.places].sum(), None, is_sure, 1 if is_old else 0.55, standard)
    yield replace(
        found, status=capped(found.status, not is_old or standard.limits.asks("calibration"))
    )


def inside(history: History, standard: Standard) -> Iterator[Finding]:
    if not (history.counts.labelled and history.has_probabilities):
        return
    # All rows of a day have labels of one age, so the young ones may show that a fault is over.
    ripe = maturity.mature(history, standard.limits).days.max(initial=0)
    for segments in history.segments.values():
        for column, change, found in _parts_off(segments.counts, history, standard):
            segment, since = (
                segments.segment(column, change.now.places, change.shift),
                history.start_of_day(change.first),
            )
            claim = _OFF_INSIDE(**{**found.claim.figures, "since": since}, segment=segment)
            status = capped(found.status, segment.is_large and history.days[change.first] <= ripe)
            if found.value in (0, 1):
                claim = _ONE_CLASS(**claim.figures)
            elif _have_turned(segments, column, change):
                status, claim = "fail", _TURNED(**claim.figures)
            yield replace(found, status=status, claim=claim, since=since, segment=segment)


def _have_turned(segments: Segments, column: int, change: Change) -> bool:
    """Is the rate of positives about that of the negatives before, and the AUC under chance? The
    rate shows that with far fewer labels than the AUC needs."""
    own, areas = (
        segments.counts_of(column),
        segments.areas[change.now.places, column],
    )
    was, now = (_rates(own[one.places].sum())[0] for one in (change.usual, change.now))
    is_mirrored = abs(now + was - 1) < abs(now - was) / 4 and abs(now - was) > 0.4
    is_sure = change.periods > 1 and change.is_step and change.is_beyond_history()
    return bool(is_mirrored and is_sure and np.nansum(areas - 0.5) <= 0)


def _of_top(history: History, standard: Standard) -> Iterator[Finding]:
    """Thresholds lie there, and an error in so few rows is lost in the total."""
    bands = history.scores[history.scores.classes != UNLABELLED]
    cells = 2 * np.searchsorted(history.days, bands.days) + ~history.is_in_top(bands.places)
    chances, is_positive = bands.values_at(bands.places).clip(0, 1), bands.classes == POSITIVE
    per_weight = history.counts.effective_labelled / bands.weights.sum()

    def table(values: Any) -> Any:
        return np.bincount(
            cells, bands.weights * values * per_weight, 2 * len(history.days)
        ).reshape(-1, 2)

    positives, negatives = table(is_positive), table(~is_positive)
    counts = Counts.of(
        positives=positives,
        positive_squares=positives,
        negatives=negatives,
        negative_squares=negatives,
        expected=table(chances),
        expected_variance=table(chances * (1 - chances)),
    )
    for _, change, found in _parts_off(counts, history, standard):
        since = history.start_of_day(change.first)
        yield replace(found, claim=TOP_OFF(**{**found.claim.figures, "since": since}), since=since)


def _parts_off(
    counts: Counts, history: History, standard: Standard
) -> Iterator[tuple[int, Change, Finding]]:
    """`counts` has a column for each part. Its error is about that of the log odds."""
    weights = counts.positives + counts.negatives
    totals = weights.sum(0).clip(1e-300)
    rates, slopes = counts.positives.sum(0) / totals, counts.expected_variance.sum(0) / totals
    spreads = np.maximum(slopes, rates * (1 - rates)).clip(1e-9)
    errors = np.subtract(*_rates(counts)) / spreads
    sizes = np.where(weights > 0, counts.effective_labelled, np.nan)
    least = math.log(standard.limits.calibration) / 2
    for column, change, was, now in departures(
        errors, 1 / (spreads * sizes), least, history.least_days, standard
    ):
        own = Counts(counts.values[..., column])
        latest, usual = own[change.now.places].sum(), own[change.usual.places].sum()
        # A part is noisier than the whole, so it warns from where the whole would fail.
        error = _log_odds_ratio(latest)
        size = min(abs(error), abs(error - _log_odds_ratio(usual))) / (4 * least)
        observed, predicted = _rates(latest)
        is_sure = (
            abs(now) > abs(was)
            and abs(observed - predicted) * latest.effective_labelled >= _FEWEST_OF_CLASS
        )
        is_large = size >= (1.5 if change.periods > 2 else 2) or standard.limits.asks("calibration")
        status = capped(
            graded(is_sure, size), is_large and change.may_fail(standard, "calibration")
        )
        if status != "ok":
            yield (
                column,
                change,
                Finding(
                    status, claim_of(PART_OFF, observed, predicted), observed, predicted, None, size
                ),
            )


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
