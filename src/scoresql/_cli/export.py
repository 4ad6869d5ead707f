"""Scripts for a DBA."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from scoresql._cli import cases
from scoresql._cli.app import command, option
from scoresql._cli.console import say
from scoresql._cli.verbs import Dialect, Parallel, Plan
from scoresql._errors import ScoreSqlError

if TYPE_CHECKING:
    from scoresql._query import Query
    from scoresql._scores import Scores


@command(cases.scores)
def export(
    scores: "Scores",
    /,
    dialect: Annotated[Dialect, option("The engine to write for.")],
    out: Annotated[Path, option("The folder to write to.", metavar="DIR")],
    form: Annotated[
        Literal["select", "view", "table"], option("What each script does.", "--as")
    ] = "select",
    prefix: Annotated[str, option("Begins each view's or table's name.")] = "scoresql_",
    threshold: Annotated[float | None, option("The threshold of confusion.")] = None,
    plan: Plan = "auto",
    parallel: Parallel = None,
) -> None:
    """Write a script for each metric, without connecting.

    The first script lists the labels and counts unusable rows. For a metric with other options
    than its defaults, use its own command with --sql.

    \b
    Example:
      scoresql export ml.scores --label churned --score p --dialect oracle --out sql --as view
    """
    from scoresql._request import label_listing
    from scoresql._text.render import dialect_named
    from scoresql._text.script import script

    makers: list[Callable[[], Query]] = [
        *(scores.summary, scores.auc, lambda: scores.confusion(threshold), scores.roc, scores.pr),
        *(scores.lift, scores.waterfall, scores.histogram, lambda: scores.best_threshold("f1")),
        *(scores.calibration, scores.counts),
    ]
    requests, skipped = {}, {}
    for number, make in enumerate(makers, 1):
        try:
            requests[number] = make().parallel(parallel)._request
        except ScoreSqlError as error:
            skipped[f"Left out: {error}"] = True
    for reason in skipped:
        say(reason)
    if not requests:
        raise typer.Exit(2)
    scripts = {
        out / f"{number:02}_{request.name}.sql": script(
            request, dialect_named(dialect), plan, form, prefix + request.name
        )
        for number, request in {0: label_listing(scores._cases), **requests}.items()
    }
    out.mkdir(parents=True, exist_ok=True)
    for path, text in scripts.items():
        path.write_bytes(text.encode())
        print(path)
