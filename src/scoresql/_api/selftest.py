"""Every metric on a few inline rows, against the answers that the registry holds."""

import datetime as dt
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from scoresql._api.classes import Classes
from scoresql._api.query import Query
from scoresql._api.scores import Scores
from scoresql._engines.session import Session, StatementError
from scoresql._metrics import METRICS
from scoresql._model.cases import Cases, Source
from scoresql._model.errors import ScoreSqlError
from scoresql._model.fragments import Sql
from scoresql._model.metric import Answer, Metric
from scoresql._model.request import Request
from scoresql._model.target import Target
from scoresql._present import report
from scoresql._present.report.brief import Brief
from scoresql._render.dialect import Dialect
from scoresql._render.plans import Planned, fitting
from scoresql._render.saves import Save
from scoresql._render.templates import dialect_macros, fill, macros, save_macros
from scoresql._run import runner, saving
from scoresql._tasks import diagnose
from scoresql._tasks.diagnose.question import Question
from scoresql._tasks.report import gathering

_COLUMNS = ("region", "label", "guess", "p", "single", "w", "scored_on")
# In the north, positives weigh 4 and negatives 6, and two scores tie. The NULL region is perfect.
_ROWS = [
    ("north", 1, 1, 0.9, 0.7, 2),
    ("north", 0, 1, 0.8, 0.7, 1),
    ("north", 1, 0, 0.6, 0.1, 1),
    ("north", 0, 0, 0.6, 0.1, 3),
    ("north", 1, 1, 0.3, 0.1, 1),
    ("north", 0, 0, 0.1, 0.1, 2),
    ("north", None, 0, 0.5, 0.1, 1),
    ("north", 1, None, None, None, 1),
    (None, 1, 1, 0.75, math.inf, 1),
    (None, 0, 0, 0.25, -math.inf, 1),
    (None, 1, None, math.nan, math.nan, 1),
]


_DAYS = [dt.date(2025, 12, 31)] * 3 + [dt.date(2026, 1, 4)] * 5 + [dt.date(2026, 1, 5)] * 3


def inline_rows(dialect: Dialect) -> Sql:
    rows = [(*row, day) for row, day in zip(_ROWS, _DAYS, strict=True)]
    macro = macros(dialect, "statements/inline_rows").inline_rows
    return Sql(fill(macro, _COLUMNS, rows, ("p", "single", "w"), "single"))


def _request(metric: Metric, answer: Answer, source: Source) -> Request:
    def scores(given: Mapping[str, Any]) -> Scores:
        return Scores(source, **{"label": "label", "score": "p", **given})

    options = {
        name: scores(value)
        if metric.options[name].kind == "baseline" and isinstance(value, Mapping)
        else value
        for name, value in answer.options.items()
    }
    cases: Scores | Classes
    if metric.is_multiclass:
        cases = Classes(source, label="label", **answer.cases)
    elif (estimated := answer.estimated) is not None:
        given: dict[str, Any] = {
            k: scores(v) if k == "reference" else v for k, v in estimated.items()
        }
        cases = scores(answer.cases).estimated(**given)
    else:
        cases = scores(answer.cases)
    query: Query = getattr(cases, metric.name)(**options)
    return (query.average(**answer.average) if answer.average else query)._request


def run(session: Session, scratch: str | None = None) -> Iterator[tuple[str, str | None]]:
    """Each check's name, with what went wrong if it failed. `scratch` names a table to make."""
    for name, check in _checks(session, scratch):
        try:
            yield name, check()
        except ScoreSqlError as error:
            yield name, str(error)


def _checks(
    session: Session, scratch: str | None
) -> Iterator[tuple[str, Callable[[], str | None]]]:
    source = inline_rows(session.dialect)
    for metric in METRICS:
        for answer in metric.answers:
            words = [metric.name, "multiclass" * metric.is_multiclass, answer.title]
            request = _request(metric, answer, source)
            yield ", ".join(filter(None, words)), partial(_wrong_values, request, answer, session)
    scores = Scores(source, label="label", score="p", by="region")
    if dialect_macros(session.dialect).explain:
        yield "explain", partial(_no_plan, scores.auc()._request, session)
    yield "report", partial(_wrong_report, scores._cases, session)
    yield "diagnose", partial(_wrong_history, Scores(source, label="label", score="p"), session)
    if scratch:
        yield "save", partial(_wrong_save, scores.auc()._request, scratch, session)


def _no_plan(request: Request, session: Session) -> str | None:
    return None if runner.explain(request, session, "auto").strip() else "the plan is empty"


def _wrong_report(cases: Cases, session: Session) -> str | None:
    with session.snapshot():
        page = report.page(gathering.found_in(session, Brief(cases), lambda _: None))
    return None if f"{11.5 / 16:.3f}" in page else "the page does not show the AUC"


def _wrong_history(scores: Scores, session: Session) -> str | None:
    [(_, history)] = diagnose.diagnosed(Question.checked(scores._cases), session).groups
    found = history.counts.positives, history.counts.negatives, history.samples[0].roc_auc
    return None if found == (4, 4, 11.5 / 16) else f"positives, negatives and AUC are {found}"


def _wrong_save(request: Request, table: str, session: Session) -> str | None:
    """Makes the table, saves two keys and one of them again, and drops it."""
    keys = [{"model": name, "run_date": dt.date(2026, 1, 31)} for name in ("a&b", "it's", "a&b")]
    targets = [Target.checked(request, table, key) for key in keys]
    sql, first = (
        save_macros(session.dialect),
        Save(Planned(request), targets[0], session.dialect, table),
    )
    with suppress(StatementError):
        session.fetch(fill(sql.describe, first))
        return f"{table} exists. Name a table that does not, since it is dropped afterwards."
    chosen = runner.prepared(request, session, "auto")
    saving.save([(chosen, targets[0], False)], session)
    try:
        for target in targets[1:]:
            saving.save([(chosen, target, False)], session)
        rows = session.fetch(fill(sql.first_staged, first.table, 9)).rows
    finally:
        with session.transaction():
            session.fetch(fill(sql.unstage, first.table))
    areas = sorted(row[3] for row in rows)
    return None if _agree(areas, [5.5 / 9, 5.5 / 9, 1, 1]) else f"the table holds the areas {areas}"


def _wrong_values(request: Request, answer: Answer, session: Session) -> str | None:
    for wish in ["portable", *["fast"] * bool(fitting(request, session.dialect))]:
        rows = runner.run(request, session, wish).to_dicts()
        found = {column: [row[column] for row in rows] for column in answer.values}
        if wrong := [
            c for c, values in answer.values.items() if not _agree(found[c], list(values))
        ]:
            return "; ".join(f"{c} is {found[c]}, not {answer.values[c]}" for c in wrong)
    return None


def _agree(found: list[Any], wanted: list[Any]) -> bool:
    return len(found) == len(wanted) and all(
        abs(a - b) < 1e-9 if isinstance(a, float) and b is not None else a == b
        for a, b in zip(found, wanted, strict=True)
    )
