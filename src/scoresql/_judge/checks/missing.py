"""Are more scores, or more values of a feature, missing than usual?"""

import math
from collections.abc import Iterator

import numpy as np

from scoresql._judge.changes import Series, changes, extra_variance, pooled
from scoresql._judge.claims import Kind
from scoresql._judge.findings import Finding, Standard, graded, worst
from scoresql._judge.history import History

_FEWEST_ROWS = 20

_SHARE = "{subject} is missing in {share:%} of the rows"
_ADVICE, _FAULT = "check the {source}", "lacks many values"
_USUAL = Kind(_SHARE)
_HIGH = Kind(_SHARE, _ADVICE, _FAULT)
_ROSE = Kind(_SHARE + "{since:since}, against {usual:%} {against}", _ADVICE, _FAULT)
_GONE = Kind("{subject} is missing in all of the latest rows", _ADVICE, _FAULT)
_TOO_FEW = Kind("There are too few rows to judge the missing values")


def judged(history: History, standard: Standard, feature: str | None) -> Finding:
    return worst(_findings(history, standard, feature))


def _findings(history: History, standard: Standard, feature: str | None) -> Iterator[Finding]:
    is_weighted = history.counts.total != history.counts.scored
    about = {
        "subject": feature or ("The score or its weight" if is_weighted else "The score"),
        "source": "source of that feature" if feature else "inputs that the model needs",
    }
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
            return Finding("ok", _USUAL(**about, share=share), share, usual)
        claim = _ROSE(**about, share=share, usual=usual, since=since, against=whose)
        return Finding(status, claim, share, usual, since, size)

    for change in changes(series, history.least_history, standard):
        now = change.now
        yield finding(share_in(change.usual), "before", True, change.first)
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
        yield Finding(graded(True, size), _HIGH(**about, share=share), share, 0, None, size)
    elif is_sure and share >= 4 * limit and not (history.baseline or history.period):
        yield Finding("warn", _HIGH(**about, share=share), share, 0)
    elif is_sure and share_in(now[-history.least_history :]) == 1:
        yield Finding("warn", _GONE(**about), 1, 0)
    yield Finding("ok", _USUAL(**about, share=share), share, share_in(series))


def _series(history: History, feature: str | None) -> Series:
    """As angles, whose variance does not depend on the share."""
    tallies = history.shares(feature).tallies
    places = np.flatnonzero(tallies[:, 1])
    missing, rows = tallies[places].T
    return Series(places, np.arcsin(np.sqrt(missing / rows)), 1 / (4 * rows))
