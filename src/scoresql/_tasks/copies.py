"""One read of a source for all metrics of a job or a report, through a temporary table."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from uuid import uuid4

from scoresql._engines.session import Session, StatementError
from scoresql._files.finding import with_files
from scoresql._metrics import inspection
from scoresql._metrics.request import Request
from scoresql._model.cases import Cases, Column, Features, Group
from scoresql._model.csv_text import csv_label
from scoresql._model.errors import ScoreSqlError
from scoresql._model.period import Period, date_range
from scoresql._model.profile import Profile
from scoresql._render.graph import statement
from scoresql._render.sources import describe
from scoresql._render.statements import render
from scoresql._render.templates import fill, save_macros
from scoresql._render.tokens import protected
from scoresql._run import profiling
from scoresql._run.faults import explained
from scoresql._run.label_joins import without_needless_join
from scoresql._steps.step import fragment

Pointer = Callable[[Cases], Cases]


@contextmanager
def copied(wanted: Sequence[Cases], session: Session) -> Iterator[Pointer]:
    """Gives what points each of these cases at a copy, if one could be made.

    They have one source. Those with the same rows share a copy, if they have one period or none.
    """
    first_periods: dict[Hashable, Period] = {}

    def kind(cases: Cases) -> Hashable:
        source = describe(cases, session.dialect, is_raw=True)
        rows = (source.join, *source.conditions, cases.dates_read)
        period = cases.period and replace(cases.period, rolling=1)
        is_first = not period or first_periods.setdefault(rows, period) == period
        return rows, None if is_first else period

    alike: dict[Hashable, list[Cases]] = {}
    for cases in wanted:
        alike.setdefault(kind(cases), []).append(cases)
    with ExitStack() as stack:
        pointers = {key: stack.enter_context(_copy(some, session)) for key, some in alike.items()}
        yield lambda cases: pointers[kind(cases)](cases)


@contextmanager
def _copy(wanted: Sequence[Cases], session: Session) -> Iterator[Pointer]:
    name = f"scoresql_copy_{uuid4().hex[:12]}"
    union = without_needless_join(_union(wanted), session) if len(wanted) > 1 else None
    if not (request := union and _worth_copying(with_files(union, session), session)):
        yield lambda cases: cases
        return
    with session.keeping_temporary_tables():
        if not _is_made(request, name, session):
            yield lambda cases: cases
            return
        try:
            yield lambda cases: _on_copy(cases, request.cases, name)
        finally:
            # If that fails, the table goes with the transaction or the connection.
            with suppress(ScoreSqlError), session.transaction():
                session.fetch(fill(save_macros(session.dialect).unstage, name))


def _union(wanted: Sequence[Cases]) -> Cases:
    """Cases that read every column which any of these reads."""
    columns: dict[str, Column] = {}
    for role, column in (pair for cases in wanted for pair in cases.columns.items()):
        columns[role if columns.get(role, column) == column else f"{role}_{len(columns)}"] = column
    periods = [replace(cases.period, rolling=1) for cases in wanted if cases.period]
    groups = {c: None for cases in wanted for c in cases.by.values() if not isinstance(c, Period)}
    # A CSV column is read otherwise as a category, so it may be copied in both ways.
    features = list(dict.fromkeys(pair for cases in wanted for pair in _features(cases).values()))
    texts = [str(getattr(column, "text", column)) for column, _ in features]
    names = {
        pair: text if texts.index(text) == place else f"{text} ({place})"
        for place, (pair, text) in enumerate(zip(features, texts, strict=True))
    }
    return replace(
        wanted[0],
        columns=columns,
        dates=wanted[0].dates_read,
        label_table=next((cases.label_table for cases in wanted if cases.label_table), None),
        by={f"group_{i}": group for i, group in enumerate([*groups, *periods[:1]], 1)},
        features=Features(
            {name: column for (column, _), name in names.items()},
            frozenset(name for (_, is_listed), name in names.items() if is_listed),
        ),
        estimate=None,
    )


def _features(cases: Cases) -> dict[str, tuple[Column, bool]]:
    return {
        name: (column, name in cases.features.categorical)
        for name, column in cases.features.columns.items()
    }


def _worth_copying(cases: Cases, session: Session) -> Request | None:
    """The request for the rows of these cases, with what was learnt of them."""
    # A file's classes are spelled by all columns together, and ordered as numbers.
    if not session.has_temporary_tables or (cases.is_csv and cases.kind == "classes"):
        return None
    request = inspection.source_rows(cases)
    with explained(request, session):
        request = profiling.with_facts(request, session)
    profile = request.cases.profile
    # A last day alone, such as `as_of`, leaves most rows in.
    is_whole = profile.is_table and not (cases.where or (cases.dates and cases.dates.first))
    # Parallel workers reread such a table sooner than one process reads its copy.
    is_reread = is_whole and (profile.is_large_table or request.files or request.frames)
    return None if is_reread else request


def _is_made(request: Request, name: str, session: Session) -> bool:
    dialect = session.dialect
    sql, query = save_macros(dialect), protected(render(request, dialect), dialect)
    repeats = statement(fragment("statements/probes/repeats", copy=name), dialect)
    with explained(request, session):
        try:
            with session.transaction():
                session.fetch(fill(sql.stage, name, query), reads=request.all_cases)
                # The metrics themselves will say that the labels repeat a key.
                if request.cases.label_table and session.fetch(repeats).rows:
                    session.fetch(fill(sql.unstage, name))
                    return False
        except StatementError:
            # The right may be lacking, or the transaction read-only.
            if session.survives_errors:
                return False
            raise
    return True


def _on_copy(cases: Cases, whole: Cases, name: str) -> Cases:
    types = (
        {str(cases.period_key): whole.profile.types[whole.period_key]} if whole.period_key else {}
    )
    cases = cases.knowing(files=whole.profile.files, types=types)
    spelled = csv_label if cases.is_csv else lambda label: label
    groups = {group: key for key, group in whole.by.items()}
    features = dict(zip(_features(whole).values(), whole.feature_keys, strict=True))

    def group(given: Group) -> Group:
        if isinstance(given, Period):
            return replace(given, column=groups[replace(given, rolling=1)])
        return groups[given]

    def column(role: str, given: Column) -> str:
        return next(r for r, c in whole.columns.items() if r.startswith(role) and c == given)

    by = {key: group(given) for key, given in cases.by.items()}
    # The copy holds just the dates that are read. A rolling window must still know its first.
    values = cases.label_values
    rolling = [one for one in by.values() if isinstance(one, Period) and one.rolling > 1]
    return replace(
        cases,
        source=name,
        columns={role: column(role, given) for role, given in cases.columns.items()},
        by=by,
        dates=date_range(rolling[0]) if rolling else None,
        features=replace(
            cases.features,
            columns={key: features[given] for key, given in _features(cases).items()},
        ),
        where=None,
        label_table=None,
        label_values=replace(
            values,
            positive=spelled(values.positive),
            negatives=tuple(map(spelled, values.negatives)),
        ),
    ).probed(Profile(), original=cases)
