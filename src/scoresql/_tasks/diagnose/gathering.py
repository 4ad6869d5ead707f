"""The one way from a source to each group's history, for `diagnose`, its page and the report."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scoresql._engines.session import Session
from scoresql._judge import shares
from scoresql._judge.checks.duplicates import LATEST_DAYS
from scoresql._judge.history import Absent, History, Repeats, date_of
from scoresql._metrics import daily_summary
from scoresql._metrics.daily_summary import SCORE, Part
from scoresql._metrics.request import Request, group_name
from scoresql._model.cases import Cases
from scoresql._model.errors import ScoreSqlError
from scoresql._model.horizon import Maturity
from scoresql._run import runner
from scoresql._run.baselines import with_present_groups
from scoresql._run.faults import unlike_group
from scoresql._tasks.copies import Pointer
from scoresql._tasks.diagnose.counting import NO_DATE, Counter
from scoresql._tasks.diagnose.entries import Entries, Group, Lines, decisions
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
    absent: Sequence[tuple[Mapping[str, Any], Absent]]
    # The names of the groups that the baseline lacks.
    unmatched: Sequence[str]


def requests_of(question: Question) -> list[Request]:
    """What a run sends, as far as that is known without a look at the source."""
    named, own = question.features, question.by_day
    parts = [Part("segments" if n in named.categorical else "values", n) for n in named.columns]
    found = [daily_summary.days(own, bool(question.store))]
    found += [daily_summary.bands(own, part) for part in [SCORE, *parts]]
    if own.period and parts[1:]:
        found += [daily_summary.profiles(own, n) for n in named.columns if n in named.categorical]
    if question.threshold is not None:
        found.append(daily_summary.decisions(own, question.threshold))
    if question.id is not None:
        found.append(daily_summary.repeats(own, question.id))
    if own.dates:
        found.append(daily_summary.outside(own))
    if question.baseline:
        other = question.counted(question.baseline)
        found += [
            daily_summary.days(other),
            *(daily_summary.bands(other, p) for p in [SCORE, *parts]),
        ]
    return found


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
    theirs = Counter(baseline, session, len(parts), has_checksums=False) if baseline else None
    if theirs and not any(row["n"] for own in theirs.days.values() for row in own.values()):
        raise ScoreSqlError(
            "The baseline has no usable rows. Check its source, columns and `where`."
        )
    as_of = _as_of(ours, question)
    last = as_of.toordinal()
    days = {group: [d for d in own if NO_DATE < d <= last] for group, own in ours.days.items()}
    shared = [list(cases.by).index(name) for name in baseline.by] if baseline else []
    histories: dict[Group, History] = {}

    def entries_of(part: Part) -> dict[Group, Entries]:
        if store:
            return store.brought_up_to_date(part, ours, days, last)
        return {} if (0, part) in empty else dict(ours.part(part, days, {}))

    for part in parts:
        entries, bases, profiles = entries_of(part), {}, {}
        if part.kind == "segments" and cases.period and len(parts) > 2:
            profiles = entries_of(Part("profiles", part.feature))
        if theirs:
            counted = {} if (1, part) in empty else dict(theirs.part(part, theirs.days, {}))
            bases = {
                group: Lines.of(counted.get(group, {}), part.kind != "values")
                for group in theirs.days
            }
        for group in list(entries if part == SCORE else histories):
            base = bases.get(tuple(group[place] for place in shared))
            lines = Lines.of(entries.pop(group, {}), part.kind != "values")
            if part == SCORE and len(lines.days):
                histories[group] = _history(lines, base, question, as_of)
            if group in histories:
                histories[group] = _with_column(
                    histories[group], part, lines, base, profiles.pop(group, {})
                )
    if question.threshold is not None and cases.period:
        entries = entries_of(Part("decisions", threshold=question.threshold))
        histories = {
            g: replace(one, decisions=decisions(one.days, entries.get(g, {})))
            for g, one in histories.items()
        }
    histories = _with_repeats(histories, ours, question)
    absent, strays = _absent(ours, theirs, shared, question)
    names = list(question.cases.by_without_period)
    if not (histories or absent):
        absent = {(None,) * len(names): Absent()}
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
        strays,
        [
            (dict(zip(names, group, strict=True)), one)
            for group, one in absent.items()
            if group not in histories
        ],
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
    """Today is not over, and a stray date in the future must not make every model look silent."""
    if question.as_of or not question.cases.period:
        return question.as_of or question.today
    days = {day for own in counter.days.values() for day in own} - {NO_DATE}
    past = [day for day in days if day < question.today.toordinal()]
    return date_of(max(past) if past else min(days)) if days else question.today


def _with_repeats(
    histories: Mapping[Group, History], counter: Counter, question: Question
) -> dict[Group, History]:
    ids: dict[Group, dict[int, float]] = {}
    if question.id is not None and histories:
        latest = max(histories.values(), key=lambda one: one.days[-1])
        first = min(latest.starts[-1], latest.days[-1] - LATEST_DAYS + 1)
        for (group, day), rows in counter.repeats(question.by_day, question.id, int(first)).items():
            ids.setdefault(group, {})[day] = rows
    keys = max(
        (row.get("repeats") or 0 for own in counter.days.values() for row in own.values()),
        default=0,
    )
    return {
        group: replace(
            one, repeats=Repeats(None if question.id is None else ids.get(group, {}), keys)
        )
        for group, one in histories.items()
    }


def _absent(
    ours: Counter, theirs: Counter | None, shared: Sequence[int], question: Question
) -> tuple[dict[Group, Absent], float]:
    """The groups that may lack rows to judge, and the rows that have no date or a future one."""
    found, strays = dict[Group, Absent](), 0.0
    last = max(question.as_of or question.today, question.today).toordinal()
    for group, day, undated in ours.outside(question.by_day):
        found[group], strays = Absent(date_of(day) if day else None, undated), strays + undated
    for group, days in ours.days.items():
        # Those of today only wait for their turn.
        own = sum(row["row_count"] for day, row in days.items() if not NO_DATE < day <= last)
        strays += own
        if NO_DATE in days:
            found[group] = Absent(undated=days[NO_DATE]["row_count"])
    if theirs and len(shared) == len(ours.types):
        for group in theirs.days:
            own_order = tuple(group[shared.index(place)] for place in range(len(shared)))
            if own_order not in ours.days:
                found.setdefault(own_order, Absent(is_in_baseline=True))
    return found, strays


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


def _with_column(
    history: History, part: Part, lines: Lines, base: Lines | None, profiles: Entries
) -> History:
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
        to = replace(to, daily_shares={**to.daily_shares, part.feature: found})
        if not is_segments:
            return replace(to, values={**to.values, part.feature: own.values(to.days)})
        if not to.period:
            return to
        name = str(part.feature)
        return replace(to, segments={**to.segments, name: own.in_segments(to, name, profiles)})

    baseline = added(history.baseline, base) if base and history.baseline else None
    return replace(added(history, lines), baseline=baseline)


def _horizon(cases: Cases) -> Maturity | None:
    """As it applies to the days of the Period. Another column's day, such as the first of the
    month, may come before the day of the score."""
    if cases.maturity and cases.period and cases.period.column != cases.columns["scored_at"]:
        return replace(cases.maturity, days=(cases.maturity.days or 0) + 31)
    return cases.maturity
