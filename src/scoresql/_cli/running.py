"""Runs a job, or a command's one task, and prints each section as soon as it is done."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

import typer

from scoresql._cli.console import say, spinner
from scoresql._metrics.request import Table
from scoresql._metrics.target import Saved
from scoresql._model.arguments import MAX_ROWS
from scoresql._model.errors import ScoreSqlError
from scoresql._model.listing import Listing
from scoresql._present import formats

if TYPE_CHECKING:
    from scoresql._tasks.diagnose import Diagnosed, Task
    from scoresql._tasks.job_run import Job, Run


def run_and_print(
    run: "Run",
    db: str | None,
    timeout: float | None,
    is_verbose: bool,
    format: str = "table",
    plan: str = "auto",
    max_rows: int = MAX_ROWS,
    *,
    format_of_fit: str | None = None,
    after_section: Callable[[], None] = lambda: None,
) -> "Run":
    if is_verbose:
        logging.getLogger("scoresql").addHandler(logging.StreamHandler())
        logging.getLogger("scoresql").setLevel(logging.INFO)
    job = run.job
    for section in run.sections(db, timeout, plan, max_rows, spinner):
        after_section()
        match section:
            case "diagnose" if job.diagnosis and run.found:
                _print_findings(job.diagnosis, run.found, run.saved_findings, format)
            case "metric":
                for one in run.outcomes:
                    if one.saved and one.task.target:
                        _say_saved(one.task.request.title, one.task.target.table, one.saved)
                    elif one.table:
                        show(one.table, format)
            case "recalibrate" if run.fit and format_of_fit:
                show(run.fit.table, format_of_fit)
            case "recalibrate" if run.fit and job.recalibration:
                say(formats.as_table(run.fit.table))
                if job.recalibration.out:
                    say(f"Wrote {job.recalibration.out}.")
                else:
                    print(job.recalibration.expression(run.fit))
            case "report" if job.report:
                say(f"Wrote the report {job.report[1]}.")
    return run


def finish(run: "Run", only_new: bool = False) -> None:
    for line in run.failed_gates:
        say(f"Gate: {line}")
    pages = run.found and any(one.pages for one in run.found.incidents)
    raise typer.Exit(3 if (run.failed_gates or pages if only_new else run.failures) else 0)


def refuse_only_new(job: "Job", only_new: bool) -> None:
    if only_new and not (job.diagnosis and job.diagnosis.question.store):
        raise ScoreSqlError(
            "--only-new needs the incidents of earlier nights. Name a table for them in "
            "diagnose's `store`."
        )


def show(result: Table | Listing, format: str = "table") -> None:
    if format == "table":
        print(formats.as_table(result))
    else:
        write = formats.as_csv if format == "csv" else formats.as_json
        print(write(result.names, result.rows))


def _print_findings(task: "Task", found: "Diagnosed", saved: Saved | None, format: str) -> None:
    from scoresql._present import fleet

    if format == "table":
        print(fleet.as_text(found.incidents, found.verdicts, found.as_of))
    else:
        show(found.table, format)
    if found.stored and task.question.store:
        _say_saved("the daily summary", task.question.store, found.stored)
    if saved and task.into:
        _say_saved("the findings", task.into, saved)
    if task.out:
        say(f"Wrote {task.out}.")


def _say_saved(title: str, table: str, saved: Saved) -> None:
    say(f"Saved {title} in {table}. Rows written: {saved.written:,}; replaced: {saved.replaced:,}.")
