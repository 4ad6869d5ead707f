"""What becomes of a query: it is run, printed or saved."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from scoresql._api.query import Query
from scoresql._cli.cases import Db
from scoresql._cli.console import as_usage_errors
from scoresql._cli.options import option
from scoresql._cli.running import finish, run_and_print
from scoresql._cli.values import named_values
from scoresql._engines import ENGINES, dialect_named
from scoresql._model.arguments import MAX_ROWS
from scoresql._model.errors import ScoreSqlError

if TYPE_CHECKING:
    Dialect = str
else:
    Dialect = Literal[tuple(ENGINES)]
Format = Annotated[Literal["table", "csv", "json"], option("How to print the result.")]
Print = Annotated[
    Dialect | None,
    option(
        "Print the SQL for this engine, such as oracle, instead of running it.", metavar="DIALECT"
    ),
]
Bare = Annotated[
    bool,
    option("With --sql: print SQL that a driver can send, without shell commands.", "--bare"),
]
Plan = Annotated[
    Literal["auto", "portable", "fast"],
    option(
        "portable is plain window SQL, fast suits many distinct scores, and auto chooses "
        "from a look at the data."
    ),
]
Parallel = Annotated[int | None, option("On Oracle, add the hint PARALLEL(N).", metavar="N")]
Timeout = Annotated[float | None, option("Cancel the query after this long.", metavar="SECONDS")]
OnlyNew = Annotated[
    bool, option("Exit with 3 only for an incident that has begun to fail tonight.", "--only-new")
]
Verbose = Annotated[bool, option("Show each statement and its time.", "-v", "--verbose")]
Settings = Annotated[
    list[str] | None,
    option("Set a parameter of the job. May be repeated.", "--set", metavar="NAME=VALUE"),
]
MaxRows = Annotated[
    int, option("Refuse a result that has more rows than this.", metavar="N", min=1)
]

_EXCLUSIVE = [
    *(("explain", other) for other in ("sql", "into", "plot", "require")),
    *(("sql", other) for other in ("plot", "require")),
    ("into", "plot"),
]


def deliver(
    query: Query,
    /,
    db: Db = None,
    format: Format = "table",
    plot: Annotated[
        Path | None, option("Also draw the result, as a PNG, SVG or PDF file.", metavar="FILE")
    ] = None,
    plot_label: Annotated[
        str | None, option("The name of the curve in the legend of --plot.", metavar="TEXT")
    ] = None,
    marked_threshold: Annotated[
        float | None, option("The score that --plot marks.", "--threshold")
    ] = None,
    sql: Print = None,
    bare: Bare = False,
    explain: Annotated[
        bool, option("Print the engine's query plan instead of running the query.", "--explain")
    ] = False,
    into: Annotated[
        str | None, option("Save the result in this table instead of printing it.", metavar="TABLE")
    ] = None,
    key: Annotated[
        list[str] | None,
        option(
            "Save this value as a further column, and replace the saved rows that have the "
            "same key and groups. May be repeated.",
            metavar="NAME=VALUE",
        ),
    ] = None,
    replace: Annotated[
        list[str] | None,
        option(
            "Replace the saved rows of each group in the result, instead of appending. It names "
            "a --by column, such as period.",
            metavar="COL",
        ),
    ] = None,
    overwrite: Annotated[
        bool,
        option(
            "Replace all saved rows that have the key and the values of --replace, also those of "
            "other groups, and periods that rest on more rows.",
            "--overwrite",
        ),
    ] = False,
    require: Annotated[
        list[str] | None,
        option(
            'Exit with 3 unless every row meets this, as in "roc_auc >= 0.75". May be repeated.',
            metavar="GATE",
        ),
    ] = None,
    plan: Plan = "auto",
    parallel: Parallel = None,
    timeout: Timeout = None,
    max_rows: MaxRows = MAX_ROWS,
    verbose: Verbose = False,
) -> None:
    from scoresql._judge.gates import Gate
    from scoresql._metrics.target import Target
    from scoresql._tasks import jobs
    from scoresql._tasks.job_run import Job, Run

    with as_usage_errors():
        query = query.parallel(parallel)
        request = query._request
        if (key or replace or overwrite) and not into:
            name = "key" if key else "replace" if replace else "overwrite"
            raise ScoreSqlError(f"--{name} needs --into, the table to save into.")
        if marked_threshold is not None and not plot:
            raise ScoreSqlError("--threshold marks a score in the picture, so it needs --plot.")
        if plot_label and not plot:
            raise ScoreSqlError("--plot-label names a curve in the picture, so it needs --plot.")
        if bare and not sql:
            raise ScoreSqlError("--bare changes how SQL is printed, so it needs --sql.")
        given = {"sql": sql, "explain": explain, "into": into, "plot": plot, "require": require}
        for one, other in _EXCLUSIVE:
            if given[one] and given[other]:
                raise ScoreSqlError(f"--{one} and --{other} cannot be used together.")
        how = (named_values(key), replace, overwrite)
        target = None if into is None else Target.checked(request, into, *how)
        task = jobs.Task(request, target, [Gate.parsed(text, request) for text in require or []])
        if plot:
            from scoresql._present import plots

            plots.check(request, plot, plot_label)
    if explain:
        print(query.explain(db, plan=plan))
    elif sql and bare and not target:
        print(query.sql(sql, plan=plan))
    elif sql and not target:
        from scoresql._render.script import script
        from scoresql._run.runner import planned_for_printing

        [chosen] = planned_for_printing([request], dialect := dialect_named(sql), None, plan)
        print(script(chosen, dialect), end="")
    elif sql:
        print(jobs.script([task], dialect_named(sql), plan, bare), end="")
    else:
        run = run_and_print(Run(Job([task])), db, timeout, verbose, format, plan, max_rows)
        if plot and (result := run.outcomes[0].table):
            plots.save(result, plot, marked_threshold, plot_label)
        finish(run)
