"""The command that prints a map from scores to probabilities as SQL."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from scoresql._cli import delivery
from scoresql._cli.app import as_usage_errors, option
from scoresql._cli.cases import Db
from scoresql._cli.console import say, spinner
from scoresql._cli.delivery import Dialect, Print, Timeout, Verbose
from scoresql._engines import dialect_named
from scoresql._metrics.recalibration import bands
from scoresql._model.errors import ScoreSqlError
from scoresql._present import formats

if TYPE_CHECKING:
    from scoresql._api.scores import Scores
    from scoresql._tasks.recalibrate import Recalibrated, Task


def recalibrate(
    scores: "Scores",
    /,
    method: Annotated[
        Literal["isotonic", "logistic"],
        option("isotonic follows any rising shape; logistic needs fewer rows."),
    ] = "isotonic",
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
    db: Db = None,
    timeout: Timeout = None,
    verbose: Verbose = False,
) -> None:
    """Print a SQL expression that turns the scores into calibrated probabilities.

    \b
    Example:
      scoresql recalibrate loans --label defaulted --score p --dialect oracle > map.sql
    """
    from scoresql._tasks.recalibrate import Task, statement

    with as_usage_errors():
        if sql and (plot or dialect or format):
            raise ScoreSqlError(
                "--sql prints the statement that counts the bands, and fits nothing. Leave out "
                "--plot, --format and --dialect, or choose the expression's engine with --dialect."
            )
        if dialect and format:
            raise ScoreSqlError("--format prints no expression, so it cannot take --dialect.")
        engine = dialect_named(dialect) if dialect else None
        task = Task(bands(scores._cases), method, engine, plot=plot and plot.expanduser())
    if sql:
        print(statement(task.request, dialect_named(sql)), end="")
        return
    delivery.log_statements(verbose)
    run_and_print(task, db, timeout, format)


def run_and_print(
    task: "Task", db: str | None, timeout: float | None, format: str | None = None
) -> "Recalibrated":
    with spinner("Recalibrating"):
        found = task.run(db, timeout)
    if format:
        delivery.show(found.table, format)
        return found
    say(formats.as_table(found.table))
    if task.out:
        say(f"Wrote {task.out}.")
    else:
        print(task.expression(found))
    return found
