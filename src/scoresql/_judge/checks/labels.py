"""Do labels still come?"""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from scoresql._judge import maturity
from scoresql._judge.bands import Array
from scoresql._judge.claims import Kind
from scoresql._judge.counts import Counts
from scoresql._judge.findings import Finding, Standard, graded
from scoresql._judge.history import History, date_of
from scoresql._judge.maturity import DRY, longest_delay
from scoresql._judge.runs import odd_run
from scoresql._model.period import start_of
from scoresql._model.waiting import RIPE

_SURELY_DUE = 20

_FAULT, _CAUSE = "has trouble with its labels", "labels_lost"
_NONE_YET = Kind("No row has a label yet")
_NONE = Kind(
    "No row has a label after {allowed:g} days", "check the feed of labels", _FAULT, _CAUSE
)
_STILL_NONE = Kind(_NONE.says, _NONE.advice + ", or {remedy} if labels take longer", _FAULT, _CAUSE)
_NO_POSITIVE = Kind(
    "No label is positive, where the scores predict {expected:,.0f} positives",
    "check the feed of labels, and that an unknown label is NULL or lies within a `Horizon`",
    _FAULT,
    _CAUSE,
)
_STOPPED = Kind(
    "The rows of the last {gap} days, since {first}, have next to no labels, against {usual:%} of "
    "earlier rows",
    "check the feed of labels, or {remedy} if labels take more than {allowed:g} days",
    _FAULT,
    _CAUSE,
)
_THINNED = Kind(
    "Only {share:%} of the rows since {first} have a label after {allowed:g} days, against "
    "{usual:%} of earlier rows",
    "check the feed of labels, or {remedy} if labels take longer",
    _FAULT,
    _CAUSE,
)
_ONE_CLASS = Kind(
    "The labels since {since} are all {seen}, where {usual:%} were {absent} before",
    "check the feed of labels, and that an unknown label is NULL or lies within a `Horizon`",
    _FAULT,
    _CAUSE,
)
_STOPPED_INSIDE = Kind(
    "The rows{segment:for} since {since} have next to no labels, while other rows have theirs",
    "check the feed of those labels",
    _FAULT,
    _CAUSE,
)
_MATURE = Kind("{usual:%} of the mature rows have a label")
_COMING = Kind("{usual:%} of older rows have a label")
_AWAITED = Kind(_COMING.says + ", and those of the last {gap} days still wait for theirs")


def judged(history: History, standard: Standard) -> Finding:
    assert history.period
    kept, allowed = history.daily.scored > 0, longest_delay(history, standard.limits)
    last = history.days[kept].max(initial=1)
    if history.horizon:
        last = history.horizon.last_known_day.toordinal()
        kept &= last - history.days >= allowed
    days, counts = history.days[kept], history.daily[kept]
    if not counts.labelled.any():
        if history.horizon and counts.scored.sum() >= _SURELY_DUE:
            claim = _NONE(allowed=allowed)
            return Finding("fail", claim, last - days[0] + 1, allowed, date_of(days[0]), 2)
        if counts.scored[last - days > allowed].sum() >= _SURELY_DUE:
            claim = _STILL_NONE(allowed=allowed, remedy=_remedy(history))
            return Finding("warn", claim, last - days[0] + 1, allowed, date_of(days[0]))
        return Finding("waiting", _NONE_YET())
    fitted = maturity.falling_shares(counts)
    usual = maturity.final_share(fitted)
    is_dry, last_ripe = fitted < DRY * usual, days[fitted >= RIPE * usual][-1]
    gap = int(last + 1 - days[is_dry].min(initial=last + 1))
    is_sure = usual * counts.scored[is_dry].sum() >= _SURELY_DUE
    # Labels that trickle in over weeks do not all wait for weeks more.
    young = maturity.young_labels(history, standard.limits)
    has_stalled = gap > allowed / 2 and last - last_ripe > 1.25 * allowed
    if is_sure and (gap > allowed or (has_stalled and (not young or young.since))):
        first = date_of(last + 1 - gap)
        claim = _STOPPED(
            gap=gap, first=first, usual=usual, allowed=allowed, remedy=_remedy(history)
        )
        since = start_of(history.period, first)
        return Finding("fail", claim, gap, allowed, since, max(1, gap / allowed))
    # Where the share of labelled rows still rises after the limit, labels are slow, not lost.
    is_late = (last - days > allowed) & (days > last_ripe)
    late = counts[is_late]
    is_slow = young and not standard.limits.labels and (not young.since or maturity.slopes(late))
    thinned = None if is_slow else _thinned(history, days[is_late], late, usual, standard)
    if found := thinned or _of_one_class(history, young, standard):
        return found
    if young and (is_slow or not young.since or young.since <= date_of(last_ripe)):
        return Finding("waiting", young.claim, gap, allowed)
    kind = _MATURE if history.horizon else _AWAITED if gap > 1 else _COMING
    return Finding("ok", kind(usual=usual, gap=gap), gap, allowed)


def inside(history: History, standard: Standard) -> Iterator[Finding]:
    """Segments may differ in how long their labels take, so each has its full time."""
    is_due = history.as_of.toordinal() - history.days > longest_delay(history, standard.limits)
    for segments in history.segments.values():
        labelled, scored = segments.counts.labelled, segments.counts.scored
        of_labelled, of_scored = (one.sum(1, keepdims=True) - one for one in (labelled, scored))
        due = scored * of_labelled / of_scored.clip(1) * is_due[:, None]
        is_dry = labelled < DRY * due
        for column in np.flatnonzero(is_dry[:, :-1].any(0)):
            own = due[:, column]
            run = odd_run(is_dry[:, column], own >= 3, history.least_days, own >= 50)
            if run and own[run.days].sum() >= _SURELY_DUE:
                segment, since = (
                    segments.segment(column, run.days),
                    history.start_of_day(run.days[0]),
                )
                claim = _STOPPED_INSIDE(segment=segment, since=since)
                yield Finding(run.status, claim, len(run.days), 0, since, 1, segment=segment)


def _remedy(history: History) -> str:
    return "lengthen the horizon" if history.horizon else "give a `Horizon` or raise the limit"


def _thinned(
    history: History, days: Array, late: Counts, usual: float, standard: Standard
) -> Finding | None:
    """Do the latest days that should have all their labels have far fewer than earlier ones?"""
    assert history.period
    counts = late[-7:].sum()
    due = usual * counts.scored
    if due < _SURELY_DUE or due - counts.labelled < max(due / 4, standard.bar() * (2 * due) ** 0.5):
        return None
    first = date_of(days[0])
    share, allowed = counts.labelled / counts.scored, longest_delay(history, standard.limits)
    claim = _THINNED(
        share=share, first=first, usual=usual, allowed=allowed, remedy=_remedy(history)
    )
    size, since = 2 * (1 - share / usual), start_of(history.period, first)
    return Finding(graded(True, size), claim, share, usual, since, size)


def _of_one_class(
    history: History, young: maturity.Young | None, standard: Standard
) -> Finding | None:
    """Such periods have no AUC, so the check of ranking would rest on older ones."""
    if young and young.is_abrupt:
        young = maturity.by_share(history, standard.limits)
    ripe = maturity.without(young, history)
    places = np.flatnonzero(ripe.periods.positives + ripe.periods.negatives)
    counts = ripe.periods[places]
    whole = counts.sum()
    if whole.negatives and ripe.has_probabilities and not whole.positives:
        expected = whole.expected / whole.negatives * whole.effective_labelled
        if expected >= 2 * _SURELY_DUE:
            return Finding(
                "fail",
                _NO_POSITIVE(expected=expected),
                0,
                whole.expected / whole.negatives,
                None,
                2,
            )
    for absent, other in permutations(("positives", "negatives")):
        end = len(np.trim_zeros(getattr(counts, absent), "b"))
        before = counts[:end].sum()
        usual = getattr(before, absent) / (before.positives + before.negatives or 1)
        if usual * counts.labelled[end:].sum() >= 2 * _SURELY_DUE:
            since = ripe.start(places[end])
            claim = _ONE_CLASS(since=since, seen=other, usual=usual, absent=absent)
            return Finding("fail", claim, 0, usual, since, 2)
    return None
