"""What becomes of a query or a job: it is run, printed or saved."""

import logging
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from scoresql import _formats
from scoresql._cli.app import app, option
from scoresql._cli.cases import Db
from scoresql._cli.console import say, spinner
from scoresql._cli.values import named_values
from scoresql._errors import ScoreSqlError

if TYPE_CHECKING:
    from scoresql._jobs import Task
    from scoresql._query import Query
    from scoresql._result import Result

Dialect = Literal["postgresql", "oracle", "duckdb", "spark"]
Format = Annotated[Literal["table", "csv", "json"], option("How to print the result.")]
Print = Annotated[Dialect | None, option("Print the SQL instead of running it.", metavar="DIALECT")]
Plan = Annotated[Literal["auto", "portable"], option("portable forces the plain window SQL.")]
Parallel = Annotated[int | None, option("On Oracle, hint at this degree.", metavar="N")]
Timeout = Annotated[float | None, option("Cancel the query after this long.", metavar="SECONDS")]
Verbose = Annotated[bool, option("Show each statement and its time.", "-v", "--verbose")]
MaxRows = Annotated[int, typer.Option(help="Refuse a result with more rows.", metavar="N", min=1)]

_EXCLUSIVE = [
    *(("explain", other) for other in ("sql", "into", "plot", "require")),
    *(("sql", other) for other in ("plot", "require")),
    ("into", "plot"),
]


def deliver(
    query: "Query",
    /,
    db: Db = None,
    format: Format = "table",
    plot: Annotated[Path | None, option("Also draw it: PNG, SVG or PDF.", metavar="FILE")] = None,
    sql: Print = None,
    explain: Annotated[bool, option("Print the engine's plan instead.", "--explain")] = False,
    into: Annotated[str | None, option("Save it in this table instead.", metavar="TABLE")] = None,
    key: Annotated[
        list[str] | None,
        option("Saved with it; replaces rows of the same key. Repeatable.", metavar="NAME=VALUE"),
    ] = None,
    require: Annotated[
        list[str] | None,
        option('Exit with 3 unless, say, "roc_auc >= 0.75". Repeatable.', metavar="GATE"),
    ] = None,
    plan: Plan = "auto",
    parallel: Parallel = None,
    timeout: Timeout = None,
    max_rows: MaxRows = 1_000_000,
    verbose: Verbose = False,
) -> None:
    from scoresql import _jobs
    from scoresql._gates import Gate
    from scoresql._text.render import dialect_named
    from scoresql._text.saves import Target
    from scoresql._text.script import script

    try:
        query = query.parallel(parallel)
        request = query._request
        if key and not into:
            raise ScoreSqlError("--key needs --into, the table to save into.")
        given = {"sql": sql, "explain": explain, "into": into, "plot": plot, "require": require}
        for one, other in _EXCLUSIVE:
            if given[one] and given[other]:
                raise ScoreSqlError(f"--{one} and --{other} cannot be used together.")
        target = None if into is None else Target.checked(request, into, named_values(key))
        task = _jobs.Task(request, target, [Gate.parsed(text, request) for text in require or []])
        if plot:
            from scoresql import _plots

            _plots.check(request, plot)
    except ScoreSqlError as error:
        say(f"Error: {error}")
        raise typer.Exit(2) from None
    if explain:
        print(query.explain(db, plan=plan))
    elif sql and not target:
        print(script(request, dialect_named(sql), plan), end="")
    else:
        _carry_out([task], db, format, sql, plan, timeout, max_rows, verbose, plot)


@app.command()
def run(
    job: Annotated[Path, typer.Argument(metavar="JOB", help="A job file, in TOML.")],
    settings: Annotated[
        list[str] | None, option("A parameter. Repeatable.", "--set", metavar="NAME=VALUE")
    ] = None,
    db: Db = None,
    format: Format = "table",
    sql: Print = None,
    plan: Plan = "auto",
    timeout: Timeout = None,
    max_rows: MaxRows = 1_000_000,
    verbose: Verbose = False,
) -> None:
    """Run a job file: its metrics, their saves and their gates.

    \b
    Example:
      scoresql run job.toml --set run_date=2026-01-31
    """
    from scoresql import _job_file

    tasks = _job_file.read(job, named_values(settings))
    _carry_out(tasks, db, format, sql, plan, timeout, max_rows, verbose)


def _carry_out(
    tasks: list["Task"],
    db: str | None,
    format: str,
    sql: str | None,
    plan: str,
    timeout: float | None,
    max_rows: int,
    verbose: bool,
    plot: Path | None = None,
) -> None:
    from scoresql import _jobs
    from scoresql._text.render import dialect_named

    if sql:
        print(_jobs.script(tasks, dialect_named(sql), plan), end="")
        return
    if verbose:
        logging.getLogger("scoresql").addHandler(logging.StreamHandler())
        logging.getLogger("scoresql").setLevel(logging.INFO)
    with spinner(f"Computing {', '.join(task.request.name for task in tasks)}"):
        results, failures = _jobs.run(tasks, db, timeout, plan, max_rows)
    for result in results:
        show(result, format)
        if plot:
            from scoresql import _plots

            _plots.save(result, plot)
    for target in (task.target for task in tasks if task.target):
        say(f"Saved {target.request.name} in {target.table}.")
    for line in failures:
        say(f"Gate: {line}")
    raise typer.Exit(3 if failures else 0)


def show(result: "Result", format: str = "table") -> None:
    if format == "table":
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        print(_formats.as_table(result._columns, result._rows, width=width))
    else:
        write = _formats.as_csv if format == "csv" else _formats.as_json
        print(write(result._columns, result._rows))
