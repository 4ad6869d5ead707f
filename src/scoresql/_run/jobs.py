"""Several queries on one database, each saved or shown, and held to its gates."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from scoresql._engines.connect import Database
from scoresql._model.errors import NoLabelsError, warn_caller
from scoresql._model.request import Request, Table
from scoresql._model.target import Saved, Target
from scoresql._render.dialect import Dialect
from scoresql._render.replacing import may_cut_period
from scoresql._render.saves import job_script, refuse_own_source
from scoresql._run import runner, saving
from scoresql._run.copies import copied
from scoresql._run.gates import Gate
from scoresql._run.row_limit import MAX_ROWS
from scoresql._run.warnings import warn


@dataclass(frozen=True, eq=False)
class Task:
    request: Request
    target: Target | None
    gates: Sequence[Gate]
    # Is the result wanted although it is saved?
    is_kept: bool = False

    @property
    def is_fetched(self) -> bool:
        return not self.target or bool(self.gates) or self.is_kept


@dataclass(frozen=True)
class Outcome:
    """Of a task that is not fetched, `table` holds at most the first rows."""

    task: Task
    table: Table
    saved: Saved | None = None
    failures: list[str] = field(default_factory=list)


def run(
    tasks: Sequence[Task],
    db: Database | None,
    timeout: float | None,
    wish: str = "auto",
    max_rows: int = MAX_ROWS,
) -> list[Outcome]:
    """Saves come last, together. If no row has a label yet, and some task needs none, the tasks
    that do are left out."""
    if not tasks:
        return []
    may_wait = not all(task.request.needs_labels for task in tasks)
    saved = [task for task in tasks if task.target]
    done: dict[Task, Outcome] = {}
    with runner.session_for([t.request for t in tasks], db, timeout, bool(saved)) as session:
        for task in tasks:
            if task.target:
                refuse_own_source(task.request, task.target, session.dialect)
        with copied([task.request.cases for task in tasks], session) as on_copy:

            def request_of(task: Task) -> Request:
                return replace(task.request, cases=on_copy(task.request.cases))

            for task in (task for task in tasks if not task.target):
                try:
                    done[task] = Outcome(
                        task, runner.run(request_of(task), session, wish, max_rows)
                    )
                except NoLabelsError:
                    if not may_wait:
                        raise
            # Ahead of the transaction, since on DuckDB a fault's cause cannot be sought inside one.
            wanted = [
                (runner.prepared(request_of(task), session, wish), task.target, task.is_fetched)
                for task in saved
                if task.target
            ]
            made = saving.save(wanted, session, wish, may_wait) if saved else []
            done |= {t: Outcome(t, *one) for t, one in zip(saved, made, strict=True) if one}
    for task in tasks:
        if task in done:
            saved_rows = done[task].saved
            warn(done[task].table, is_whole=not (saved_rows and saved_rows.written))
            done[task].failures.extend(f for g in task.gates for f in g.failures(done[task].table))
            _warn_of_cut_periods(done[task], session.dialect)
        else:
            warn_caller(f"No row has a label yet, so {task.request.title} is left for a later run.")
    return [done[task] for task in tasks if task in done]


def _warn_of_cut_periods(outcome: Outcome, dialect: Dialect) -> None:
    target, request = outcome.task.target, outcome.table.request
    replaces = target and outcome.saved and (target.replace or outcome.saved.replaced)
    if replaces and may_cut_period(request, dialect):
        warn_caller(
            f"`where` filters on the dates of {request.title}. If it keeps only a part of a period "
            "or of a rolling window, that part has replaced the whole. Choose the dates with "
            "`since` and `until`, which keep whole periods in the period's own time zone."
        )


def script(tasks: Sequence[Task], dialect: Dialect, wish: str = "auto") -> str:
    requests = runner.written_for([task.request for task in tasks], dialect, None, wish)
    tasks = [replace(task, request=one) for task, one in zip(tasks, requests, strict=True)]
    saved = [(task.request, task.target) for task in tasks if task.target]
    return job_script(saved, [task.request for task in tasks if not task.target], dialect, wish)
