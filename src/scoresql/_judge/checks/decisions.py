"""At the threshold, is the usual share of cases flagged, and as rightly as before?"""

import math
from collections.abc import Iterator

import numpy as np

from scoresql._judge import maturity
from scoresql._judge.bands import NEGATIVE, POSITIVE, Array
from scoresql._judge.changes import share_series
from scoresql._judge.claims import Kind
from scoresql._judge.counts import effective_size
from scoresql._judge.findings import Finding, Standard, capped, graded, worst
from scoresql._judge.history import History
from scoresql._judge.schedule import unseasonal

_FAULT = "decides otherwise than before"
_FLAGGED = Kind(
    "{now:%} of the cases are flagged since {since}, against {was:%} before",
    "tell whoever handles those cases",
    _FAULT,
)
_FELL = Kind(
    "At the threshold, {figure} has fallen to {now:%} since {since}, from {was:%} before",
    "look at `confusion` over time",
    _FAULT,
)
_STEADY = Kind("{now:%} of the latest cases are flagged, against {was:%} of all")
_TOO_NEW = Kind("There are too few earlier rows to show what is usual")


def judged(history: History, standard: Standard) -> Finding:
    return worst(_findings(history, standard))


def _findings(history: History, standard: Standard) -> Iterator[Finding]:
    cells = _cells(history)
    flagged, totals = cells[:, 1].sum(1), cells.sum((1, 2))
    yield from _changed(history, standard, None, flagged, totals)
    if (ripe := maturity.mature(history, standard.limits)).counts.labelled:
        cells = _cells(ripe)
        hits = cells[:, 1, POSITIVE]
        yield from _changed(ripe, standard, "precision", hits, hits + cells[:, 1, NEGATIVE])
        yield from _changed(ripe, standard, "recall", hits, cells[:, :, POSITIVE].sum(1))
    if np.count_nonzero(totals) <= history.least_history:
        yield Finding("waiting", _TOO_NEW())
        return
    now, was = (flagged / totals.clip(1e-300))[totals > 0][-1], flagged.sum() / totals.sum()
    yield Finding("ok", _STEADY(now=now, was=was), now, was)


def _cells(history: History) -> Array:
    """In effective rows, by period, decision and class."""
    assert history.decisions is not None
    whole = history.counts
    per_weight = effective_size(whole.total, whole.total_squares) / (whole.total or 1)
    return np.asarray(history.by_period(history.decisions) * per_weight)


def _changed(
    history: History, standard: Standard, figure: str | None, part: Array, whole: Array
) -> Iterator[Finding]:
    for change in unseasonal(
        history, share_series(part, whole), standard, 3, 366 if figure else 90
    ):
        sums = [
            (part[one.places].sum(), whole[one.places].sum()) for one in (change.usual, change.now)
        ]
        before, after = (math.log((some + 0.5) / (every - some + 0.5)) for some, every in sums)
        size = (before - after if figure else abs(before - after)) / math.log(
            standard.limits.decisions
        )
        may_fail = change.may_fail(standard, "decisions")
        if (status := capped(graded(True, size), may_fail)) != "ok":
            (was, now), since = (some / every for some, every in sums), history.start(change.first)
            claim = (_FELL if figure else _FLAGGED)(figure=figure, now=now, was=was, since=since)
            yield Finding(status, claim, now, was, since, size)
