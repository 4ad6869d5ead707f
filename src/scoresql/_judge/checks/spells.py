"""Was the ranking weak for a spell that is over, or has it slid slowly all along? A nightly run
need not say so, but whoever reviews the whole history must know."""

import math

import numpy as np

from scoresql._judge.changes import Series, bar_for, jitter, pooled
from scoresql._judge.checks.ranking import level_of, series_of
from scoresql._judge.claims import Kind
from scoresql._judge.findings import Finding, Standard, graded
from scoresql._judge.history import History

_MOST_PERIODS, _FEWEST_PERIODS = 400, 4

_SPELL = Kind(
    "AUC was {auc:.3f}{level}, for {periods:{unit}} from {since} until {until}, against "
    "{usual:.3f} otherwise",
    "find out what happened then",
    "ranked badly for a time",
)
SLID = Kind(
    "AUC has slid since {since}, along a line from {was:.3f} to {auc:.3f}",
    "look at the features for the cause, or retrain the model",
    "{level.fault}",
)


def judged(history: History, standard: Standard) -> Finding | None:
    series = series_of(history)[-_MOST_PERIODS:]
    if len(series) < _FEWEST_PERIODS:
        return None
    found = (check(history, series, jitter(series), standard) for check in (_spell, _slide))
    return next((finding for finding in found if finding.is_fault), None)


def _spell(history: History, series: Series, extra: float, standard: Standard) -> Finding:
    """The run of periods that lies most surely under those around it."""
    (mean, variance), own = pooled(series, extra), 1 / (series.variances + extra)
    weights, sums = own.cumsum(), (own * (series.values - mean)).cumsum()
    befores, lasts = np.triu_indices(len(series) - 1, 1)
    weight = weights[lasts] - weights[befores]
    z = (sums[befores] - sums[lasts]) / np.sqrt(np.maximum(1e-12, weight * (1 - weight * variance)))
    first, end = int(befores[z.argmax()]) + 1, int(lasts[z.argmax()]) + 1
    places, unit = series.places, history.unit
    area, usual = history.area(places[first:end]), history.area(np.delete(places, np.s_[first:end]))
    is_sure = z.max() > bar_for(standard, len(series), 3 * len(series))
    has_recovered = pooled(series[end:])[0] > (area + usual) / 2
    level = level_of(area, standard.bar() * math.sqrt(pooled(series[first:end])[1]))
    since, until = history.start(places[first]), history.start(places[end])
    claim = _SPELL(
        auc=area, level=level, periods=end - first, unit=unit, since=since, until=until, usual=usual
    )
    # What is over weighs half as much.
    size = (usual - area) / standard.limits.ranking / 2
    status = graded(is_sure and has_recovered, size)
    return Finding(status, claim, area, usual, since, size, until)


def _slide(history: History, series: Series, extra: float, standard: Standard) -> Finding:
    """The straight line through the periods, by weighted least squares."""
    (mean, variance), weights = pooled(series, extra), 1 / (series.variances + extra)
    ages = history.starts[series.places] - variance * weights @ history.starts[series.places]
    spread = weights @ ages**2
    slope = (weights * ages) @ series.values / spread
    was, area = np.clip(mean + slope * ages[[0, -1]], 0, 1)
    size, since = (was - area) / standard.limits.ranking, history.start(series.places[0])
    claim = SLID(auc=area, was=was, since=since, level=level_of(area, math.inf))
    is_sure = -float(slope) * math.sqrt(spread) > standard.bar()
    return Finding(graded(is_sure, size), claim, area, was, since, size)
