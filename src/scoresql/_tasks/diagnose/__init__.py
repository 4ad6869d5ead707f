"""Has the daily summary gathered and judged, and delivers the findings."""

import datetime as dt
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from scoresql._engines.connect import Database
from scoresql._engines.session import Session
from scoresql._judge.diagnosis import Verdict, judged, of_absent
from scoresql._judge.history import History
from scoresql._judge.incidents import incidents, without_idle_advice
from scoresql._judge.tracking import Record, record_of
from scoresql._metrics import diagnosis
from scoresql._metrics.request import for_groups
from scoresql._metrics.target import Saved, Target
from scoresql._model.dialect import Dialect
from scoresql._model.errors import ScoreSqlError, warn_caller
from scoresql._model.listing import Listing
from scoresql._present.files import write_whole
from scoresql._render.script import assembled, header
from scoresql._render.statements import select
from scoresql._run import runner, saving
from scoresql._tasks import jobs
from scoresql._tasks.copies import copied
from scoresql._tasks.diagnose.gathering import Gathered, gathered, read_by, requests_of
from scoresql._tasks.diagnose.question import Question
from scoresql._tasks.diagnose.store import Store


@dataclass(frozen=True)
class Diagnosed:
    question: Question
    as_of: dt.date
    groups: Sequence[tuple[Mapping[str, Any], History]]
    verdicts: Sequence[Verdict]
    # Those of the source's `by` columns, which a night's values may not show.
    group_types: Mapping[str, str]
    incidents: Sequence[Record] = ()
    stored: Saved | None = None

    @property
    def table(self) -> Listing:
        rows = [verdict.row for verdict in self.verdicts]
        return diagnosis.findings(self.question.cases, rows, self.group_types)

    @property
    def failures(self) -> list[str]:
        return [
            one.message
            for one in self.incidents
            if one.status == "fail" and one.state != "resolved"
        ]

    @property
    def incident_table(self) -> Listing:
        cases, groups = self.question.cases, {one.name: one.group for one in self.verdicts}
        nothing = dict.fromkeys(cases.by_without_period)
        rows = [
            (
                *(nothing if one.groups[1:] else groups.get(one.groups[0], nothing)).values(),
                *one[: len(diagnosis.INCIDENTS)],
            )
            for one in self.incidents
        ]
        return diagnosis.findings(cases, rows, self.group_types, diagnosis.INCIDENTS)

    @property
    def incident_dicts(self) -> list[dict[str, Any]]:
        pairs = zip(self.incident_table.to_dicts(), self.incidents, strict=True)
        return [row | {"worsened": one.is_worse} for row, one in pairs]

    def write_page(self, file: Path) -> None:
        from scoresql._present.fleet.page import page

        text = page(self.groups, self.verdicts, self.incidents, self.as_of, self.question.limits)
        write_whole({file: text.encode()})

    def save(
        self,
        db: Database | None,
        table: str,
        timeout: float | None,
        overwrite: bool,
        is_trial: bool = False,
    ) -> Saved:
        listing = self.table
        target = Target.checked(listing, table, {"as_of": self.as_of}, overwrite=overwrite)
        with runner.session_for([], db, timeout, writes=True) as session:
            return saving.save_listing(listing, target, session, is_trial)


@dataclass(frozen=True)
class Task:
    """A question, with the table and the page that its answer goes to."""

    question: Question
    into: str | None = None
    out: Path | None = None
    overwrite: bool = False
    # The job's metrics that are saved afterwards.
    later_saves: Sequence[jobs.Task] = ()

    def __post_init__(self) -> None:
        if self.into is not None:
            listing = diagnosis.findings(self.question.cases, [])
            Target.checked(listing, self.into, {"as_of": 0}, overwrite=self.overwrite)
            if self.into == self.question.store:
                raise ScoreSqlError("`store` and `into` name the same table. Give each its own.")
        elif self.overwrite:
            raise ScoreSqlError("`overwrite` needs `into`, the table to save into.")

    def run(self, db: Database | None, timeout: float | None) -> tuple[Diagnosed, Saved | None]:
        found = run(self.question, db, timeout)
        if self.out:
            found.write_page(self.out)
        if not self.into:
            return found, None
        save = partial(found.save, db, self.into, timeout, self.overwrite)
        # A backfill that is refused must not have replaced a night's findings either.
        if self.later_saves and save(is_trial=True).replaced:
            jobs.refuse_losses(self.later_saves, db, timeout)
        return found, save()


def run(question: Question, db: Database | None, timeout: float | None = None) -> Diagnosed:
    requests = requests_of(question)
    with runner.session_for(requests, db, timeout, writes=bool(question.store)) as session:
        found = diagnosed(question, session)
    for reason, checks in _by_reason(found).items():
        warn_caller(f"diagnose skips {', '.join(checks)}: {reason}.")
    return found


def diagnosed(question: Question, session: Session) -> Diagnosed:
    store = Store(question.store, question.cases, session) if question.store else None
    # With a store, most nights read few rows after the first statement, so a copy would not pay.
    copy = nullcontext(lambda cases: cases) if store else copied(read_by(question), session)
    with session.snapshot(), copy as on_copy:
        found = gathered(question, session, on_copy, store)
    if question.cases.period and found.as_of > (question.as_of or question.today):
        raise ScoreSqlError("No row has a date up to today. Check the dates, or pass `as_of`.")
    _warn_of_gaps(found, question)
    absent = [of_absent(group, one, found.as_of) for group, one in found.absent]
    terms = question.terms._replace(yesterday=question.rows_due_until)
    verdicts = without_idle_advice(judged(found.groups, terms)) + absent
    verdicts.sort(key=lambda one: one.finding.rank)
    records = list(map(record_of, incidents(verdicts, found.groups)))
    if store:
        records = store.followed(records, found.as_of)
    stored = store.save() if store else None
    return Diagnosed(
        question, found.as_of, found.groups, verdicts, found.group_types, records, stored
    )


def _warn_of_gaps(found: Gathered, question: Question) -> None:
    if found.strays:
        warn_caller(
            f"{found.strays:,.0f} rows are not judged: they have no date, or one after today."
        )
    if found.unmatched:
        warn_caller(
            f"The baseline has no rows{for_groups(found.unmatched)}, so those are judged without "
            "it. To compare each group with all rows of the baseline, pass `pooled_baseline`."
        )
    for known in question.known if found.groups else ():
        if not any(known.is_of(group) for group, _ in found.groups):
            warn_caller(f"`known` names the group {known.group!r}, which has no rows to judge.")


def judged_from(found: Gathered, question: Question) -> Diagnosed:
    verdicts = judged(found.groups, question.terms)
    return Diagnosed(question, found.as_of, found.groups, verdicts, found.group_types)


def statements(question: Question, dialect: Dialect) -> str:
    """Without a connection, only the features that are listed as such count as categorical."""
    chosen = runner.planned_for_printing(requests_of(question), dialect, None, "portable")
    nulls = "NULLs: rows with a NULL or NaN are counted too. With bad input, `days` gives no rows."
    comments = dict.fromkeys(header([one.request for one in chosen], dialect, rules=[nulls]))
    return assembled(list(comments), [select(one, dialect) for one in chosen], dialect)


def _by_reason(found: Diagnosed) -> dict[str, dict[str, None]]:
    checks: dict[str, dict[str, None]] = {}
    for verdict in found.verdicts:
        if verdict.finding.is_skipped:
            checks.setdefault(verdict.finding.claim.figures["reason"], {})[verdict.check] = None
    return checks
