"""Several queries on one database, each saved or shown, and held to its gates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from scoresql._engines.connect import Database
from scoresql._engines.session import Session
from scoresql._judge.gates import Gate, Trial
from scoresql._metrics.request import Request, Table
from scoresql._metrics.target import Saved, Target
from scoresql._model.arguments import MAX_ROWS
from scoresql._model.dialect import Dialect
from scoresql._model.errors import NoLabelsError, RepeatedKeysError, ScoreSqlError, warn_caller
from scoresql._model.waiting import LabelWait, Waiting
from scoresql._render.save_scripts import job_script
from scoresql._render.saves import refuse_own_source
from scoresql._run import runner, saving
from scoresql._run.label_joins import without_labels
from scoresql._run.losses import FewerRowsError
from scoresql._run.warnings import warn_together
from scoresql._tasks.copies import copied


@dataclass(frozen=True, eq=False)
class Task:
    request: Request
    target: Target | None
    gates: Sequence[Gate]
    # Is the result wanted although it is saved?
    is_kept: bool = False

    def kept(self) -> "Task":
        return replace(self, is_kept=not self.request.is_as_long_as_source)

    @property
    def is_fetched(self) -> bool:
        return not self.target or bool(self.gates) or self.is_kept


@dataclass(frozen=True)
class Outcome:
    """Of a task that is not fetched, `table` holds at most the first rows. It is None if no row has
    a label yet."""

    task: Task
    table: Table | None
    saved: Saved | None = None
    trials: list[Trial] = field(default_factory=list)
    waiting: Waiting = field(default_factory=dict)

    @property
    def failures(self) -> list[str]:
        return [trial.message for trial in self.trials if not trial.passes]


class PartlySavedError(ScoreSqlError):
    """The tasks of these outcomes were saved, and the others failed."""

    def __init__(self, message: str, outcomes: Sequence[Outcome] = ()) -> None:
        super().__init__(message)
        self.outcomes = outcomes


def run(
    tasks: Sequence[Task],
    db: Database | None,
    timeout: float | None,
    requested_plan: str = "auto",
    max_rows: int = MAX_ROWS,
) -> list[Outcome]:
    """If no row has a label yet, and some task needs none, the tasks that do have no table. If the
    labels repeat a key, the tasks that need no labels are saved before that error is raised."""
    if not tasks:
        return []
    writes = any(task.target for task in tasks)
    with runner.session_for([task.request for task in tasks], db, timeout, writes) as session:
        for task in tasks:
            if task.target:
                refuse_own_source(task.request, task.target, session.dialect)
        try:
            done = _computed(tasks, session, requested_plan, max_rows)
        except RepeatedKeysError as error:
            done = _without_labels(tasks, error, session, requested_plan, max_rows)
        outcomes = [done.get(task) or _unlabelled(task, session) for task in tasks]
    warn_together([(one.table, one.waiting) for one in outcomes if one.table])
    if later := list(dict.fromkeys(one.task.request.title for one in outcomes if not one.table)):
        verb = "is" if len(later) == 1 else "are"
        warn_caller(f"No row has a label yet, so {', '.join(later)} {verb} left for a later run.")
    for one in outcomes:
        if table := one.table:
            one.trials.extend(trial for gate in one.task.gates for trial in gate.trials(table))
    return outcomes


def _unlabelled(task: Task, session: Session) -> Outcome:
    """Its gates fail once the labels of the first period are due."""
    waits = [(gate, gate.wait) for gate in task.gates if gate.wait]
    cases = task.request.cases
    starts = sorted(runner.unlabelled_rows(cases, waits[0][1].period, session)) if waits else []
    late = [gate for gate, wait in waits if starts and wait.is_overdue(starts)]
    return Outcome(
        task, None, None, [g.late({str(task.request.period_name): starts[0]}) for g in late]
    )


def refuse_losses(tasks: Sequence[Task], db: Database | None, timeout: float | None) -> None:
    """Raises if `run` would refuse for fewer rows. Any other fault is left for `run` to report."""
    saved = [task for task in tasks if task.target]
    try:
        with runner.session_for([task.request for task in saved], db, timeout, True) as session:
            _computed(saved, session, "auto", MAX_ROWS, is_trial=True)
    except FewerRowsError:
        raise
    except ScoreSqlError:
        pass


def _computed(
    tasks: Sequence[Task],
    session: Session,
    requested_plan: str,
    max_rows: int,
    is_trial: bool = False,
) -> dict[Task, Outcome]:
    """Saves come last, together."""
    may_wait = not all(task.request.needs_labels for task in tasks)
    done, saved = {}, [task for task in tasks if task.target]
    with copied([task.request.cases for task in tasks], session) as on_copy:
        requests = {
            task: replace(task.request, cases=on_copy(task.request.cases)) for task in tasks
        }
        for task in (task for task in tasks if not task.target):
            try:
                done[task] = Outcome(
                    task, runner.run(requests[task], session, requested_plan, max_rows)
                )
            except NoLabelsError:
                if not may_wait:
                    raise
        # Ahead of the transaction, since an engine may not let a fault's cause be sought in one.
        wanted = [
            (runner.prepared(requests[task], session, requested_plan), task.target, task.is_fetched)
            for task in saved
            if task.target
        ]
        made = saving.save(wanted, session, may_wait, is_trial) if saved else []
        done |= {task: Outcome(task, *one) for task, one in zip(saved, made, strict=True) if one}
        if is_trial:
            return done
        return {
            task: replace(one, waiting=_waiting_rows(one, requests, session))
            for task, one in done.items()
        }


def _waiting_rows(one: Outcome, requests: Mapping[Task, Request], session: Session) -> Waiting:
    """A task without a period goes by that of another. `requests` may read copies of the rows."""
    task, own = one.task, one.task.request.cases
    lacks = one.table and (one.table.n_excluded or any(None in row for row in one.table.rows))
    timed = next((t for t in [task, *requests] if t.request.cases.period), None)
    if not (lacks and timed and own.labels) or own.estimate:
        return {}
    waits = (gate.wait for gate in timed.gates if gate.wait)
    wait = next(waits, LabelWait.of(replace(own, by=timed.request.cases.by), None))
    read, theirs = requests[task].cases, requests[timed].cases
    if theirs.period and theirs.source is read.source:
        return runner.waiting_rows(read, theirs.period, wait, session)
    return runner.waiting_rows(own, wait.period, wait, session)


def _without_labels(
    tasks: Sequence[Task],
    error: ScoreSqlError,
    session: Session,
    requested_plan: str,
    max_rows: int,
) -> dict[Task, Outcome]:
    """Runs the tasks that can do without the table of labels. Raises if there are others."""
    requests = {task: without_labels(task.request, session) for task in tasks}
    free = {task: replace(task, request=one) for task, one in requests.items() if one}
    if len(free) == len(tasks):
        warn_caller(f"{error} Until then, labelled_share is NULL.")
        done = _computed(list(free.values()), session, requested_plan, max_rows)
        return {task: replace(done[one], task=task) for task, one in free.items()}
    if not (saved := [task for task in free.values() if task.target]):
        raise error
    done = _computed(saved, session, requested_plan, max_rows)
    names = ", ".join(task.request.title for task in saved)
    raise PartlySavedError(
        f"{error} Only the metrics that need no labels were saved: {names}.",
        [replace(done[one], task=task) for task, one in free.items() if one in done],
    )


def script(
    tasks: Sequence[Task], dialect: Dialect, requested_plan: str = "auto", is_bare: bool = False
) -> str:
    if is_bare and not dialect.drivers_take_scripts:
        raise ScoreSqlError(
            f"A driver for {dialect.title} takes one statement at a time, so --bare cannot print "
            "a script for it. Leave --bare out, and run the script with "
            f"`{dialect.client.format('FILE')}`."
        )
    chosen = runner.planned_for_printing(
        [task.request for task in tasks], dialect, None, requested_plan
    )
    pairs = list(zip(chosen, (task.target for task in tasks), strict=True))
    saved = [(one, target) for one, target in pairs if target]
    return job_script(saved, [one for one, target in pairs if not target], dialect, is_bare)
