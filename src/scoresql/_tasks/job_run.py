"""A job, and its run. `run_job`, the command `run` and the commands of single tasks all use it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from scoresql._engines.connect import Database
from scoresql._metrics.request import Table, titles
from scoresql._metrics.target import Saved
from scoresql._model.arguments import MAX_ROWS
from scoresql._model.dialect import Dialect
from scoresql._model.errors import NoLabelsError, ScoreSqlError, warn_caller
from scoresql._tasks import jobs

# A command for one metric does not wait for these to load.
if TYPE_CHECKING:
    from scoresql._present.report.brief import Brief
    from scoresql._tasks import diagnose, recalibrate


@dataclass(frozen=True)
class Job:
    tasks: Sequence[jobs.Task] = ()
    diagnosis: "diagnose.Task | None" = None
    recalibration: "recalibrate.Task | None" = None
    report: "tuple[Brief, Path] | None" = None

    def kept(self) -> "Job":
        """This job, with the results fetched although they are saved."""
        return replace(self, tasks=[task.kept() for task in self.tasks])

    def script(self, dialect: Dialect, plan: str = "auto", is_bare: bool = False) -> str:
        from scoresql._tasks import diagnose, recalibrate

        scripts = [diagnose.statements(self.diagnosis.question, dialect)] if self.diagnosis else []
        if self.tasks:
            scripts.append(jobs.script(self.tasks, dialect, plan, is_bare))
        if self.recalibration:
            scripts.append(recalibrate.statement(self.recalibration.request, dialect))
        if not scripts:
            raise ScoreSqlError("The job has no [[metric]], [diagnose] or [recalibrate] to print.")
        return "\n".join(scripts)


@dataclass
class Run:
    """What has been done of a job so far. It stays true after an error."""

    job: Job
    found: "diagnose.Diagnosed | None" = None
    saved_findings: Saved | None = None
    outcomes: Sequence[jobs.Outcome] = ()
    fit: "recalibrate.Recalibrated | None" = None

    def sections(
        self,
        db: Database | None,
        timeout: float | None = None,
        plan: str = "auto",
        max_rows: int = MAX_ROWS,
        busy: Callable[[str], AbstractContextManager[Any]] = nullcontext,
    ) -> Iterator[Literal["diagnose", "metric", "recalibrate", "report"]]:
        """Runs the job's sections in turn, each inside `busy`, and names each when it is done."""
        job = self.job
        # First, because a metric fails on a night without rows, which is a finding.
        if job.diagnosis:
            with busy("Diagnosing"):
                self.found, self.saved_findings = job.diagnosis.run(db, timeout)
            yield "diagnose"
        if job.tasks:
            try:
                with busy(f"Computing {', '.join(task.request.title for task in job.tasks)}"):
                    self.outcomes = jobs.run(job.tasks, db, timeout, plan, max_rows)
            except jobs.PartlySavedError as error:
                self.outcomes = error.outcomes
                raise
            yield "metric"
        if job.recalibration:
            with busy("Recalibrating"):
                self.fit = job.recalibration.run(db, timeout)
            yield "recalibrate"
        if job.report:
            from scoresql._tasks.report import write

            brief, file = job.report
            trials = [trial for one in self.outcomes for trial in one.trials]
            try:
                write(replace(brief, trials=trials), db, file, timeout)
            except NoLabelsError:
                if not job.diagnosis and all(task.request.needs_labels for task in job.tasks):
                    raise
                warn_caller("No row has a label yet, so the report is left for a later run.")
            else:
                yield "report"

    @property
    def results(self) -> dict[str, Table]:
        tables = {
            name: one.table
            for name, one in self._named().items()
            if one.table and one.task.is_fetched
        }
        return tables | ({"recalibrate": self.fit.table} if self.fit else {})

    @property
    def failed_gates(self) -> list[str]:
        return [line for outcome in self.outcomes for line in outcome.failures]

    @property
    def failures(self) -> list[str]:
        return self.failed_gates + (self.found.failures if self.found else [])

    def summary(self, error: str | None) -> dict[str, Any]:
        """The run as one JSON object. Users store and parse it, so keys only come."""
        named, diagnosis = self._named(), self.job.diagnosis
        saves = [
            (n, one.task.target and one.task.target.table, one.saved) for n, one in named.items()
        ]
        saves.append(("diagnose", diagnosis.into if diagnosis else None, self.saved_findings))
        if self.found:
            saves.append(("store", self.found.question.store, self.found.stored))
        return {
            "version": 1,
            "status": "error" if error else "fail" if self.failures else "ok",
            "error": error,
            "as_of": self.found and self.found.as_of,
            "results": {name: table.to_dicts() for name, table in self.results.items()},
            "saves": [
                {"result": name, "table": table, "written": one.written, "replaced": one.replaced}
                for name, table, one in saves
                if one
            ],
            "gates": [
                {
                    "result": name,
                    "gate": trial.gate.text,
                    "group": trial.group,
                    "value": trial.value,
                    "limit": trial.limit,
                    "status": "ok" if trial.passes else "fail",
                }
                for name, one in named.items()
                for trial in one.trials
            ],
            "findings": self.found.table.to_dicts() if self.found else [],
            "incidents": self.found.incident_dicts if self.found else [],
        }

    def _named(self) -> dict[str, jobs.Outcome]:
        tasks = self.job.tasks
        names = dict(zip(tasks, titles([task.request for task in tasks]), strict=True))
        return {names[one.task]: one for one in self.outcomes}
