"""The commands diagnose, recalibrate and report, with the options that their methods lack."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from scoresql._api import tasks
from scoresql._cli import cases
from scoresql._cli.console import as_usage_errors, spinner
from scoresql._cli.delivery import Dialect, Format, OnlyNew, Print, Timeout, Verbose
from scoresql._cli.options import Given, call, command, option
from scoresql._cli.running import finish, refuse_only_new, run_and_print
from scoresql._engines import dialect_named
from scoresql._model.errors import ScoreSqlError
from scoresql._present.files import output_file


@command(*cases.OF_SCORES, tasks.diagnose, cases.baseline, omitted=["predicted", "rolling"])
def diagnose(
    given: Given,
    /,
    out: Annotated[
        Path | None, option("Also write a web page with each incident's evidence.", metavar="FILE")
    ] = None,
    into: Annotated[
        str | None, option("Also save the findings in this table.", metavar="TABLE")
    ] = None,
    overwrite: Annotated[
        bool,
        option("With --into: replace the day's saved findings of other groups too.", "--overwrite"),
    ] = False,
    only_new: OnlyNew = False,
    format: Format = "table",
    sql: Print = None,
    timeout: Timeout = None,
    verbose: Verbose = False,
) -> None:
    """Say which model needs attention, why, and since when. Exits with 3 on a failure.

    \b
    Example:
      scoresql diagnose predictions --label y --score p --by model --period scored_on \\
        --features income,age --as-of yesterday
    """
    from scoresql._tasks.diagnose import Task
    from scoresql._tasks.job_run import Job, Run

    with as_usage_errors():
        scores = cases.scores_of_task(given)
        if sql and (into or out):
            raise ScoreSqlError(f"--sql and --{'into' if into else 'out'} cannot be used together.")
        baseline = cases.baseline_of_task(scores, given)
        question = call(tasks.diagnose, given, scores._cases, **baseline).task
        page = out and output_file(out, ".html", ".htm")
        job = Job(diagnosis=Task(question, into, page, overwrite))
        refuse_only_new(job, only_new)
    if sql:
        print(job.script(dialect_named(sql)), end="")
    else:
        finish(run_and_print(Run(job), given["db"], timeout, verbose, format), only_new)


@command(*cases.OF_SCORES, tasks.recalibrate, omitted=["predicted", "rolling"])
def recalibrate(
    given: Given,
    /,
    dialect: Annotated[
        Dialect | None,
        option("The engine to write the expression for. Default: that of --db.", metavar="NAME"),
    ] = None,
    plot: Annotated[
        Path | None,
        option("Also draw the calibration before and after, as PNG, SVG or PDF.", metavar="FILE"),
    ] = None,
    format: Annotated[
        Literal["table", "csv", "json"] | None,
        option("Print the slope and intercept in this form, instead of the expression."),
    ] = None,
    sql: Print = None,
    timeout: Timeout = None,
    verbose: Verbose = False,
) -> None:
    """Print a SQL expression that turns the scores into calibrated probabilities.

    \b
    Example:
      scoresql recalibrate loans --label defaulted --score p --dialect oracle > map.sql
    """
    from scoresql._tasks.job_run import Job, Run

    with as_usage_errors():
        scores = cases.scores(given)
        if sql and (plot or dialect or format):
            raise ScoreSqlError(
                "--sql prints the statement that counts the bands, and fits nothing. Leave out "
                "--plot, --format and --dialect, or choose the expression's engine with --dialect."
            )
        if dialect and format:
            raise ScoreSqlError("--format prints no expression, so it cannot take --dialect.")
        engine = dialect_named(dialect) if dialect else None
        task = call(tasks.recalibrate, given, scores._cases).task
        task = replace(task, dialect=engine, plot=plot and plot.expanduser())
    job = Job(recalibration=task)
    if sql:
        print(job.script(dialect_named(sql)), end="")
    else:
        run_and_print(Run(job), given["db"], timeout, verbose, format_of_fit=format)


@command(*cases.OF_SCORES, tasks.report, cases.baseline)
def report(given: Given, /, timeout: Timeout = None) -> None:
    """Write a verdict on the model, with its evidence, as one HTML page or a workbook.

    \b
    Example:
      scoresql report scores.csv --label churned --score p --by region --out report.html
    """
    from scoresql._tasks.report import write

    with as_usage_errors():
        scores = cases.scores_of_task(given)
        if "predicted" in scores._cases.columns:
            raise ScoreSqlError(
                "The report judges the scores at a threshold, so it cannot use --predicted. "
                "Leave that out, or use the command confusion."
            )
        baseline = cases.baseline_of_task(scores, given)
    brief, file = call(tasks.report, given, scores._cases, **baseline).task
    with spinner("Connecting") as progress:
        write(brief, given["db"], file, timeout, progress)
    print(given["path"])
