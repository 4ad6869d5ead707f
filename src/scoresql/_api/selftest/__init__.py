"""Checks scoresql on the user's own server, with a few inline rows whose answers are known."""

from collections.abc import Iterator
from functools import partial

from scoresql._api import tasks
from scoresql._api.scores import Scores
from scoresql._api.selftest import answers, growth, pitfalls, recalibration, saves
from scoresql._api.selftest.rows import inline_rows
from scoresql._engines.session import Session
from scoresql._metrics.request import Request
from scoresql._model.cases import Cases
from scoresql._model.errors import ScoreSqlError
from scoresql._present import report
from scoresql._present.report.brief import Brief
from scoresql._render.templates import dialect_macros
from scoresql._run import runner
from scoresql._tasks import diagnose
from scoresql._tasks.report import gathering


def run(
    session: Session, scratch: str | None = None, growth_rows: int | None = None
) -> Iterator[tuple[str, str | None]]:
    """Each check's name, with what went wrong if it failed. `scratch` names a table to make."""
    timings = growth.checks(session, growth_rows, scratch) if growth_rows else ()
    for name, check in [*_checks(session, scratch), *timings]:
        try:
            yield name, check()
        except ScoreSqlError as error:
            yield name, str(error)


def _checks(session: Session, scratch: str | None) -> Iterator[answers.Check]:
    source = inline_rows(session.dialect)
    yield from answers.checks(session, source)
    yield from pitfalls.checks(session, source)
    scores = Scores(source, label="label", score="p", by="region")
    if dialect_macros(session.dialect).explain:
        yield "explain", partial(_no_plan, scores.auc()._request, session)
    yield "report", partial(_wrong_report, scores._cases, session)
    yield "diagnose", partial(_wrong_history, Scores(source, label="label", score="p"), session)
    yield from recalibration.checks(session)
    if scratch:
        yield from saves.checks(session, source, scratch)


def _no_plan(request: Request, session: Session) -> str | None:
    return None if runner.explain(request, session, "auto").strip() else "the plan is empty"


def _wrong_report(cases: Cases, session: Session) -> str | None:
    with session.snapshot():
        page = report.page(gathering.found_in(session, Brief(cases), lambda _: None))
    return None if f"{11.5 / 16:.3f}" in page else "the page does not show the AUC"


def _wrong_history(scores: Scores, session: Session) -> str | None:
    [(_, history)] = diagnose.diagnosed(tasks.diagnose(scores._cases).task, session).groups
    found = history.counts.positives, history.counts.negatives, round(history.areas[0], 9)
    return None if found == (4, 4, 11.5 / 16) else f"positives, negatives and AUC are {found}"
