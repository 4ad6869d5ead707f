"""The one way from a source to each group's history, for `diagnose`, its page and the report."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scoresql._engines.session import Session
from scoresql._judge import shares
from scoresql._judge.history import History, date_of
from scoresql._metrics import daily_summary
from scoresql._metrics.daily_summary import SCORE, Part
from scoresql._metrics.request import group_name
from scoresql._model.cases import Cases
from scoresql._model.errors import ScoreSqlError
from scoresql._model.horizon import Maturity
from scoresql._run import runner
from scoresql._run.baselines import with_present_groups
from scoresql._run.faults import unlike_group
from scoresql._tasks.copies import Pointer
from scoresql._tasks.diagnose.counting import NO_DATE, Counter
from scoresql._tasks.diagnose.entries import Group, Lines
from scoresql._tasks.diagnose.question import Question
from scoresql._tasks.diagnose.store import Store


@dataclass(frozen=True)
class Gathered:
    groups: Sequence[tuple[Mapping[str, Any], History]]
    as_of: dt.date
    # Those of the source's `by` columns, which a night's values may not show.
    group_types: Mapping[str, str]
    # The rows that have no date, or one after today.
    strays: float
    # The names of the groups that the baseline lacks.
    unmatched: Sequence[str]


def read_by(question: Question) -> list[Cases]:
    """The source's rows as the statements read them, so that those may share a copy."""
    cases = question.by_day
    parts = [Part("values", name) for name in cases.features.columns]
    requests = [
        daily_summary.days(cases, True),
        *(daily_summary.bands(cases, one) for one in [SCORE, *parts]),
    ]
    return [request.cases for request in requests]


def gathered(
    question: Question, session: Session, on_copy: Pointer, store: Store | None = None
) -> Gathered:
    cases = on_copy(daily_summary.days(question.by_day, True).cases)
    baseline = question.baseline and question.counted(
        with_present_groups(question.baseline, session)
    )
    parts, empty = _parts(cases, baseline, session)
    ours = Counter(cases, session, len(parts), has_checksums=bool(store))
    theirs = baseline and Counter(baseline, session, len(parts), has_checksums=False)
    as_of = _as_of(ours, question)
    last = as_of.toordinal()
    days = {group: [d for d in own if NO_DATE < d <= last] for group, own in ours.days.items()}
    shared = [list(cases.by).index(name) for name in baseline.by] if baseline else []
    histories: dict[Group, History] = {}
    for part in parts:
        if store:
            entries = store.brought_up_to_date(part, ours, days, last)
        else:
            entries = {} if (0, part) in empty else dict(ours.part(part, days, {}))
        bases = {}
        if theirs:
            counted = {} if (1, part) in empty else dict(theirs.part(part, theirs.days, {}))
            bases = {
                group: Lines.of(counted.get(group, {}), part == SCORE) for group in theirs.days
            }
        for group in list(entries if part == SCORE else histories):
            base = bases.get(tuple(group[place] for place in shared))
            lines = Lines.of(entries.pop(group, {}), part == SCORE)
            if part == SCORE and len(lines.days):
                histories[group] = _history(lines, base, question, as_of)
            if group in histories:
                histories[group] = _with_shares(histories[group], part, lines, base)
    names = list(question.cases.by_without_period)
    groups = [(dict(zip(names, group, strict=True)), one) for group, one in histories.items()]
    groups.sort(
        key=lambda pair: [
            (v is None, v != v, v if v == v and v is not None else 0) for v in pair[0].values()
        ]
    )
    lacking = (group for group, one in groups if baseline and not one.baseline)
    return Gathered(
        groups,
        as_of,
        dict(zip(names, ours.types.values(), strict=True)),
        sum(
            row["row_count"]
            for own in ours.days.values()
            for day, row in own.items()
            if not NO_DATE < day <= last
        ),
        list(dict.fromkeys(group_name(group, [names[p] for p in shared]) for group in lacking)),
    )


def _parts(
    cases: Cases, baseline: Cases | None, session: Session
) -> tuple[list[Part], set[tuple[int, Part]]]:
    """And the sides on which a feature holds no value at all, and so has its type by chance."""
    other = baseline and daily_summary.days(baseline, True).cases
    request = replace(daily_summary.days(cases, True), baseline=other)
    sides = runner.prepared(request, session, "portable").request.all_cases
    if other and (message := unlike_group(*sides)):
        raise ScoreSqlError(message)
    parts, empty = [SCORE], set()
    for name, key in zip(cases.features.columns, cases.feature_keys, strict=True):
        is_categorical = any(key in side.categorical_keys for side in sides)
        parts.append(Part("segments" if is_categorical else "values", name))
        empty |= {(n, parts[-1]) for n, side in enumerate(sides) if key not in side.profile.types}
    return parts, empty


def _as_of(counter: Counter, question: Question) -> dt.date:
    """A stray date in the future must not make every model look silent."""
    if question.as_of or not question.cases.period:
        return question.as_of or question.today
    days = {day for own in counter.days.values() for day in own} - {NO_DATE}
    past = [day for day in days if day <= question.today.toordinal()]
    return date_of(max(past or days)) if days else question.today


def _history(lines: Lines, base: Lines | None, question: Question, as_of: dt.date) -> History:
    def of(own: Lines, cases: Cases) -> History:
        days = np.unique(own.days)
        counts = own.counts(days)
        if cases.kind == "counts":
            # There, a row that waits for its label is among those left out.
            counts.scored[:] = counts.rows
        return History(days, counts, own.bands, {}, cases.higher_is_positive)

    cases = question.cases
    baseline = of(base, question.baseline) if base and question.baseline else None
    return replace(
        of(lines, cases),
        baseline=baseline,
        period=cases.period,
        as_of=as_of,
        horizon=_horizon(cases),
    )


def _with_shares(history: History, part: Part, lines: Lines, base: Lines | None) -> History:
    if part.kind == "segments":
        names = sorted({*lines.segments, *(base.segments if base else ())} - {None}, key=str)
    else:
        cut = shares.cut(lines.bands, base.bands if base else None)

    def added(to: History, own: Lines) -> History:
        is_segments = part.kind == "segments"
        found = (
            own.by_segment(to.days, list(map(str, names)))
            if is_segments
            else own.in_bins(to.days, *cut)
        )
        if not len(own.days):
            found.tallies[:] = to.daily.rows[:, None]
        return replace(to, daily_shares={**to.daily_shares, part.feature: found})

    baseline = added(history.baseline, base) if base and history.baseline else None
    return replace(added(history, lines), baseline=baseline)


def _horizon(cases: Cases) -> Maturity | None:
    """As it applies to the days of the Period. Another column's day, such as the first of the
    month, may come before the day of the score."""
    if cases.maturity and cases.period and cases.period.column != cases.columns["scored_at"]:
        return replace(cases.maturity, days=(cases.maturity.days or 0) + 31)
    return cases.maturity
