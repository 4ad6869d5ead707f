"""Runs a request on a session."""

import datetime as dt
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from scoresql._engines.connect import Database, connect, own_database
from scoresql._engines.session import OutOfMemoryError, Session, StatementError
from scoresql._files.finding import files_of, with_files
from scoresql._metrics import inspection
from scoresql._metrics.request import Request, Table
from scoresql._model.arguments import MAX_ROWS
from scoresql._model.cases import Cases
from scoresql._model.columns import Kind
from scoresql._model.dialect import Dialect
from scoresql._model.errors import ScoreSqlError
from scoresql._model.period import Period, without_time
from scoresql._model.waiting import LabelWait, Waiting
from scoresql._render.plans import (
    Planned,
    checked_plan,
    has_size_limit,
    header,
    pays_to_compile,
    planned,
)
from scoresql._render.statements import render, select
from scoresql._render.templates import dialect_macros, fill
from scoresql._render.tokens import protected
from scoresql._run import notes, profiling
from scoresql._run.baselines import with_present_groups
from scoresql._run.faults import absent_class, count_excluded, explained
from scoresql._run.label_joins import without_needless_join
from scoresql._run.row_limit import refuse_early, too_many_rows

Rows = Sequence[tuple[Any, ...]]


@contextmanager
def session_for(
    requests: Sequence[Request], db: Database | None, timeout: float | None, writes: bool = False
) -> Iterator[Session]:
    """A session that knows the requests' frames."""
    paths = [path for request in requests for path in request.files]
    for path in paths:
        files_of(path)
    frames = {frame.name: frame for request in requests for frame in request.frames}.values()
    if db is None:
        db = next(filter(None, map(own_database, frames)), None)
    # Rows saved into the embedded database would vanish.
    is_embedded = bool(paths or frames) and not writes
    with (
        connect(db, timeout, is_embedded=is_embedded, writes=writes) as session,
        ExitStack() as views,
    ):
        for frame in frames:
            views.enter_context(session.viewing(frame))
        yield session


def with_files_read(request: Request, session: Session) -> Request:
    return request.with_each(lambda cases: with_present_groups(cases, session)).with_each(
        lambda cases: with_files(without_needless_join(cases, session), session)
    )


def prepared(
    request: Request, session: Session, requested_plan: str, max_rows: int | None = None
) -> Planned:
    """For a statement that runs now. A horizon's day is written in, which is far quicker."""
    dated = request.with_each(lambda c: c.as_of(c.maturity.last_known_day) if c.maturity else c)
    return _probed(dated, session, requested_plan, max_rows)


def _probed(
    request: Request, session: Session, requested_plan: str, max_rows: int | None = None
) -> Planned:
    """Looks at the request's sources, and chooses its plan."""
    requested_plan, request = checked_plan(requested_plan), with_files_read(request, session)
    with explained(request, session):
        request = profiling.with_shape(
            profiling.with_facts(request, session), session, requested_plan
        )
        for cases in request.all_cases:
            if cases.label_values.rest is not None and "label" in cases.columns:
                _refuse_absent_class(cases, session)
        if max_rows:
            refuse_early(request, session, max_rows)
    return planned(request, session.dialect, requested_plan)


def _refuse_absent_class(cases: Cases, session: Session) -> None:
    """A misspelt class would make every row negative. A rare one may be in the other rows."""
    for rows in (cases, replace(cases.as_described, where=None, dates=None)):
        asked = _probed(inspection.first_positive(rows), session, "portable").request
        sql = render(asked, session.dialect)
        if session.remembered(sql, partial(session.fetch, sql, reads=asked.all_cases)).rows:
            return
    if error := absent_class(asked.cases, session):
        raise error


def planned_for_printing(
    requests: Sequence[Request], dialect: Dialect, db: Database | None, requested_plan: str
) -> list[Planned]:
    """The requests, ready to be printed. With `db` they know what `run` would."""
    if db is None:
        return [
            planned(_with_present_files(one, dialect), dialect, requested_plan) for one in requests
        ]
    with session_for(requests, db, None) as session:
        if session.dialect is not dialect:
            raise ScoreSqlError(
                f"The SQL is for {dialect.title}, but `db` is {session.dialect.title}. "
                "Name its dialect, or leave `db` out."
            )
        return [_probed(request, session, requested_plan) for request in requests]


def _with_present_files(request: Request, dialect: Dialect) -> Request:
    """A file's layout is part of the statement, so one that is there is looked at."""
    request = request.with_each(lambda cases: without_needless_join(cases, None))
    paths = request.files
    if not (dialect.reads_files and paths and all(p.exists() or "*" in str(p) for p in paths)):
        return request
    with connect(None, None, is_embedded=True) as session:
        return with_files_read(request, session)


def run(
    request: Request, session: Session, requested_plan: str = "auto", max_rows: int = MAX_ROWS
) -> Table:
    return fetched(prepared(request, session, requested_plan, max_rows), session, max_rows)


def fetched(chosen: Planned, session: Session, max_rows: int = MAX_ROWS) -> Table:
    def fetch(statement: str) -> Rows:
        return session.fetch(statement, reads=chosen.request.all_cases).rows

    table = computed(chosen, session, fetch, most_rows=max_rows + 1)
    if len(table.rows) > max_rows:
        raise too_many_rows(max_rows)
    return table


def computed(
    chosen: Planned, session: Session, fetch: Callable[[str], Rows], most_rows: int | None = None
) -> Table:
    """The result, by the first plan that gives rows. With none, the checks say why."""
    request = chosen.request
    with explained(request, session):
        for plan in chosen.plans:
            text = render(
                request, session.dialect, plan, diagnostics=request.diagnostics, most_rows=most_rows
            )
            try:
                with (
                    session.gathering() if has_size_limit(plan) else nullcontext(),
                    session.compiling() if pays_to_compile(request.cases, text) else nullcontext(),
                ):
                    rows = fetch(text)
            except OutOfMemoryError:
                if has_size_limit(plan):
                    continue
                # In a transaction that the error has ended, the first error says more.
                with suppress(ScoreSqlError):
                    if header(plan) and len(chosen.plans) == 1:
                        return computed(Planned(request), session, fetch, most_rows)
                raise
            if rows:
                table = _table(request, rows)
                return replace(
                    table, notes=notes.of(table, _has_early_events(request, rows), session)
                )
            # Bad input is told before a slower plan is tried, unless that computes a view again.
            if plan is chosen.plans[-1] or request.cases.profile.is_table:
                n_excluded = count_excluded(request, session)
    if isinstance(request.layout.if_empty, ScoreSqlError):
        raise request.layout.if_empty
    return Table(request, [], n_excluded)


def unlabelled_rows(cases: Cases, period: Period, session: Session) -> dict[dt.date, int]:
    """For the first day of each period that has rows, those of its own that lack only a label."""
    asked = prepared(inspection.periods(cases, period), session, "portable").request
    sql = render(asked, session.dialect)
    with explained(asked, session):
        rows = session.remembered(sql, partial(session.fetch, sql, reads=asked.all_cases)).rows
    return {day: int(count) for value, count in rows if (day := without_time(value))}


def waiting_rows(cases: Cases, period: Period, wait: LabelWait, session: Session) -> Waiting:
    """This read only spares warnings, so nothing fails with it."""
    try:
        return wait.not_due(unlabelled_rows(cases, period, session))
    except ScoreSqlError:
        return {}


def explain(request: Request, session: Session, requested_plan: str) -> str:
    dialect, request = session.dialect, with_files_read(request, session)
    if not dialect_macros(dialect).explain:
        raise ScoreSqlError(f"{dialect.title} cannot explain a query. Print its SQL instead.")
    with explained(request, session):
        request = profiling.with_facts(request, session)
        # A plan may be wanted precisely because the rows cannot be read.
        with suppress(StatementError):
            request = profiling.with_shape(request, session, requested_plan)
        statement = protected(select(planned(request, dialect, requested_plan), dialect), dialect)
        sql = dialect_macros(dialect)
        asked = filter(None, [fill(sql.explain, statement), sql.explained])
        found = session.fetch(*asked, reads=request.all_cases)
    return "\n".join(row[-1] or "" for row in found.rows)


def _has_early_events(request: Request, rows: Rows) -> bool:
    first = dict(zip([*request.groups, *request.diagnostics], rows[0], strict=False))
    return "event_at" in request.cases.columns and bool(first["has_early_events"])


def _table(request: Request, rows: Rows) -> Table:
    """From rows in which the diagnostics follow the groups."""
    columns, groups = list(zip(*rows, strict=True)), len(request.groups)
    if request.period_name:
        place = request.groups.index(request.period_name)
        columns[place] = tuple(map(without_time, columns[place]))
    found = dict(
        zip(
            [*request.diagnostics, *request.columns, *request.layout.extras],
            columns[groups:],
            strict=True,
        )
    )
    values = [_plain(name, kind, found[name], request) for name, kind in request.columns.items()]
    return Table(
        request,
        list(zip(*columns[:groups], *values, strict=True)),
        int(found["all_excluded"][0]),
        extras={name: found[name] for name in request.layout.extras},
        label_shares=list(found.get("label_share", ())),
        last_period=without_time(found.get("last_period", [None])[0]),
    )


def _plain(name: str, kind: Kind, values: Sequence[Any], request: Request) -> Sequence[Any]:
    if kind is Kind.NAME:
        return values
    if kind is Kind.CLASS:
        # A CSV file's labels are read as text.
        is_text = request.cases.is_csv and not request.cases.label_values.classes
        is_whole = is_text and all(re.fullmatch(r"0|-?[1-9]\d*", value) for value in values)
        return list(map(int, values)) if is_whole else values
    if any(value != value for value in values):
        raise ScoreSqlError(f"{name} overflowed. Scale the weights nearer to 1.")
    convert = int if kind is Kind.WHOLE else float
    return [None if value is None else convert(value) for value in values]
