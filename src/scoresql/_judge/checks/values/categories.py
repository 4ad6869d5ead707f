"""Has a category vanished, come anew or taken over?"""

from collections.abc import Iterator, Sequence

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.claims import Kind, about, broken
from scoresql._judge.findings import Finding, Segment, capped
from scoresql._judge.history import History
from scoresql._judge.runs import Run, odd_run
from scoresql._judge.segments import GONE, Segments

_SURELY_DUE = 20
# As a part of its usual share: next to no rows.
_NEXT_TO_NONE = 0.1
# After so many days a new segment is a usual one. A lost one is missed for twice as long.
_LONGEST = 28

_FAULT = "has lost or gained a segment"
_LOST = Kind(
    "{segment} has had next to no rows since {since}, "
    "against a usual {segment.share:%} of them{heir}",
    "ask who sends those rows",
    _FAULT,
    "segment_lost",
)
_HEIR = Kind(", and {segment} is new")
_NEW = Kind(
    "{segment} is new since {since}, with {segment.share:%} of the rows",
    "ask whether the model knows that value",
    _FAULT,
    "new_category",
)
_RESPELLED = broken(
    "{subject} has come as {new!r} since {since}, where it was {old!r}", "new_category"
)
_TAKEN_OVER = broken(
    "{subject} is {value!r} in every row since {since}, against a usual {usual:%}", "stuck_value"
)


def taken_over(history: History, feature: str) -> Finding | None:
    shares = history.daily_shares[feature]
    rows, sizes = shares.rows, shares.rows.sum(1)
    run = odd_run(rows.max(1) >= 0.995 * sizes, sizes >= 3, history.least_days, sizes >= 100)
    if not run or sizes[run.days].sum() < _SURELY_DUE:
        return None
    column = int(rows[run.days].sum(0).argmax())
    usual, since = (
        rows[run.earlier, column].sum() / sizes[run.earlier].sum(),
        history.start_of_day(run.days[0]),
    )
    claim = _TAKEN_OVER(
        **about(feature), value=shares.bins[column].category, usual=usual, since=since
    )
    # If the other rows have gone instead, their segment is lost.
    has_grown = sizes[run.days].mean() > (1 + usual) / 2 * sizes[run.earlier[-28:]].mean()
    return Finding(run.status, claim, 1, usual, since, 30) if usual < 0.97 and has_grown else None


def respelled(history: History, feature: str) -> Finding | None:
    """To the model, another case or spacing makes another value."""
    shares = history.daily_shares[feature]
    names = [str(one.category) for one in shares.bins]
    firsts = np.where(shares.rows.any(0), (shares.rows > 0).argmax(0), len(shares.rows))
    oldest: dict[str, int] = {}
    for column in np.argsort(firsts, kind="stable").tolist():
        old, first = (
            oldest.setdefault("".join(names[column].casefold().split()), column),
            firsts[column],
        )
        is_new = max(history.least_days, firsts[old] + 1, len(shares.rows) - _LONGEST) <= first
        rows = shares.rows[first:, column]
        if is_new and rows.sum() >= _SURELY_DUE / 2 and rows[-2:].any():
            share, since = rows.sum() / shares.rows[first:].sum(), history.start_of_day(first)
            claim = _RESPELLED(**about(feature), new=names[column], old=names[old], since=since)
            return Finding("fail", claim, share, 0, since, 10 * share)
    return None


def lost_and_new(history: History, segments: Segments) -> Iterator[Finding]:
    new = list(_new(history, segments))
    for column, usual, run in _lost(history, segments, [days for _, days in new]):
        heirs = [one for one, days in new if days[0] >= run.days[0] - 1]
        new = [pair for pair in new if pair[0] not in heirs]
        segment, since = segments.segment(column, usual, GONE), history.start_of_day(run.days[0])
        claim = _LOST(segment=segment, since=since, heir=_HEIR(segment=heirs[0]) if heirs else "")
        status = capped(run.status, segment.is_large)
        share = segments.segment(column, run.days).share
        yield Finding(
            status, claim, share, segment.share, since, 10 * segment.share, segment=segment
        )
    for segment, days in new:
        since = history.start_of_day(days[0])
        claim = _NEW(segment=segment, since=since)
        yield Finding("warn", claim, segment.share, 0, since, segment.share, segment=segment)


def _new(history: History, segments: Segments) -> Iterator[tuple[Segment, Array]]:
    rows = segments.counts.rows
    shares = rows / rows.sum(1, keepdims=True).clip(1)
    latest = shares[-3:].mean(0)
    for column in np.flatnonzero(
        (shares[: history.least_days].max(0) < _NEXT_TO_NONE * latest)[:-1]
    ):
        first = int((shares[:, column] > _NEXT_TO_NONE * latest[column]).argmax())
        days = np.arange(first, len(rows))
        if len(days) <= _LONGEST and rows[days, column].sum() >= _SURELY_DUE / 2:
            yield segments.segment(column, days), days


def _lost(
    history: History, segments: Segments, arrivals: Sequence[Array]
) -> Iterator[tuple[int, Array, Run]]:
    """Each with the days that show its usual share. `arrivals` are the days of new segments."""
    rows, weekdays = segments.counts.rows, history.days % 7
    totals = rows.sum(1)
    shares = rows / totals.clip(1)[:, None]
    found, renamed = {}, []
    for column in np.flatnonzero((shares[-1] < _NEXT_TO_NONE * shares.max(0))[:-1]).tolist():
        active = np.flatnonzero(
            shares[:, column] > _NEXT_TO_NONE * np.quantile(shares[:, column], 0.9)
        )
        recent = np.arange(active[-1] + 1)[-2 * _LONGEST :]
        usual = rows[recent, column].sum() / totals[recent].sum()
        is_gone = shares[:, column] <= _NEXT_TO_NONE * usual
        # Some segments rest on some days of the week.
        rests = 2 * np.bincount(weekdays[recent], is_gone[recent], 7) > np.bincount(
            weekdays[recent], minlength=7
        ).clip(2)
        due = usual * totals * ~(rests[weekdays] & history.is_dense)
        run = odd_run(
            is_gone, (due >= 2) & (np.arange(len(due)) >= active[0]), history.least_days, due >= 50
        )
        if run and due[run.days].sum() >= _SURELY_DUE and len(run.days) <= 2 * _LONGEST:
            found[column] = recent, run
        for days in arrivals:
            if active[-1] < days[0] <= active[-1] + 7 and due[days].sum() >= _SURELY_DUE / 4:
                renamed.append((usual, column, recent, Run(days, recent, "fail")))
    # One that ends as another begins has been renamed, which takes less evidence.
    if renamed:
        _, column, recent, run = max(renamed, key=lambda one: one[0])
        found[column] = recent, run
    return ((column, recent, run) for column, (recent, run) in found.items())
