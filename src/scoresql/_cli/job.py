"""The command that runs a job file."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoresql._cli.cases import Db
from scoresql._cli.console import as_usage_errors
from scoresql._cli.delivery import (
    Bare,
    Format,
    MaxRows,
    OnlyNew,
    Plan,
    Print,
    Settings,
    Timeout,
    Verbose,
)
from scoresql._cli.options import option
from scoresql._cli.running import finish, refuse_only_new, run_and_print
from scoresql._cli.values import named_values
from scoresql._engines import dialect_named
from scoresql._model.arguments import MAX_ROWS
from scoresql._model.errors import ScoreSqlError
from scoresql._present.files import write_whole
from scoresql._present.formats import json_text

if TYPE_CHECKING:
    from scoresql._tasks.job_run import Run


def run(
    job: Annotated[Path, typer.Argument(metavar="JOB", help="A job file, in TOML.")],
    settings: Settings = None,
    db: Db = None,
    format: Format = "table",
    summary: Annotated[
        Path | None,
        option("Write results, saves, gates and incidents as one JSON object.", metavar="FILE"),
    ] = None,
    only_new: OnlyNew = False,
    sql: Print = None,
    bare: Bare = False,
    plan: Plan = "auto",
    timeout: Timeout = None,
    max_rows: MaxRows = MAX_ROWS,
    verbose: Verbose = False,
) -> None:
    """Run a job file: diagnose the models, compute and save the metrics, and check their gates.

    \b
    Example:
      scoresql run job.toml --set run_date=2026-01-31 --summary last_night.json
    """
    from scoresql._api import job_file
    from scoresql._tasks.job_run import Job, Run

    with as_usage_errors():
        if sql and summary:
            raise ScoreSqlError("--sql and --summary cannot be used together.")
        if bare and not sql:
            raise ScoreSqlError("--bare changes how SQL is printed, so it needs --sql.")
    if sql:
        read = job_file.read(job, named_values(settings))
        print(read.script(dialect_named(sql), plan, bare), end="")
        return
    done = Run(Job())

    def record(error: str | None = "The run has not finished.") -> None:
        _write_summary(summary, done, error)

    # At once and after each section, as a signal may end the process at any time.
    record()
    try:
        read = job_file.read(job, named_values(settings))
        refuse_only_new(read, only_new)
        done.job = read.kept() if summary else read
        run_and_print(done, db, timeout, verbose, format, plan, max_rows, after_section=record)
    except (ScoreSqlError, OSError) as error:
        record(str(error))
        raise
    record(None)
    finish(done, only_new)


def record_wrong_usage(words: Sequence[str]) -> None:
    """The parser may have refused the words, so the summary's file is sought among them here."""
    from scoresql._tasks.job_run import Job, Run

    parts = [part for word in words for part in re.split("(?<=^--summary)=", word)]
    for before, name in pairwise(parts if "run" in words else []):
        if before == "--summary" and name and not name.startswith("-"):
            error = "The command was used wrongly, so nothing was run. Standard error says why."
            _write_summary(Path(name), Run(Job()), error)


def _write_summary(file: Path | None, done: "Run", error: str | None) -> None:
    if not file:
        return
    if file.suffix.lower() == ".toml":
        raise ScoreSqlError(f"--summary would overwrite {file}. Name a file that ends in .json.")
    write_whole({file: f"{json_text(done.summary(error))}\n".encode()})
