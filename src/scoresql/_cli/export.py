"""Scripts for a DBA."""

import inspect
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from scoresql._cli import cases, metrics
from scoresql._cli.app import as_usage_errors, command, option
from scoresql._cli.console import as_typed, say
from scoresql._cli.delivery import Dialect, Parallel, Plan, Settings
from scoresql._cli.help import GroupedHelp
from scoresql._cli.values import named_values
from scoresql._engines import dialect_named
from scoresql._metrics import by_name
from scoresql._model.arguments import choice
from scoresql._model.errors import ScoreSqlError
from scoresql._model.request import titles

if TYPE_CHECKING:
    from scoresql._api.scores import Scores
    from scoresql._judge.gates import Gate
    from scoresql._model.request import Request


def _scores_or_job(**given: Any) -> "Scores | Path":
    return (
        Path(given["source"])
        if given["source"].lower().endswith(".toml")
        else cases.scores(**given)
    )


_scores_or_job.__signature__ = inspect.signature(cases.scores)  # type: ignore[attr-defined]


def _export(
    described: "Scores | Path",
    /,
    dialect: Annotated[Dialect, option("The engine to write for.")],
    out: Annotated[Path, option("The folder to write to.", metavar="DIR")],
    form: Annotated[
        Literal["select", "view", "table", "dbt"],
        option("What each script does, or dbt models.", "--as"),
    ] = "select",
    prefix: Annotated[str, option("Begins each view's or table's name.")] = "scoresql_",
    metric: Annotated[
        list[str] | None,
        option(
            'A metric with its own options, such as "lift --bins 20". May be repeated.',
            "--metric",
            metavar="LINE",
        ),
    ] = None,
    threshold: Annotated[float | None, option("The threshold of confusion.")] = None,
    require: Annotated[
        list[str] | None,
        option("For dbt: a gate on each metric that has its column.", metavar="GATE"),
    ] = None,
    settings: Settings = None,
    plan: Plan = "auto",
    parallel: Parallel = None,
    db: cases.Db = None,
) -> None:
    """Write a script for each metric, with an index. SOURCE may also be a job file.

    It connects only if --db is given, and then writes the statements that suit that table.

    \b
    Example:
      scoresql export ml.scores --label churned --score p --dialect oracle --out sql --as view
    """
    from scoresql._api import job_file
    from scoresql._api.query import Query
    from scoresql._present.files import write_whole
    from scoresql._run.runner import written_for
    from scoresql._tasks import dbt
    from scoresql._tasks.export import INDEX, UNDO, Export

    gates: dict[int, Sequence[Gate]] = {}
    with as_usage_errors():
        if require and (form != "dbt" or isinstance(described, Path)):
            raise ScoreSqlError("--require is for --as dbt, and a job file has its own gates.")
        if isinstance(described, Path):
            if metric:
                raise ScoreSqlError("A job file names its own metrics. Leave --metric out.")
            if not (tasks := job_file.read(described, named_values(settings)).tasks):
                raise ScoreSqlError("The job has no [[metric]] to export.")
            numbered = dict(enumerate((task.request for task in tasks), 1))
            gates = {number: task.gates for number, task in enumerate(tasks, 1)}
        elif metric:
            numbered = dict(
                enumerate((_chosen(line, described, db, threshold) for line in metric), 1)
            )
        else:
            numbered = _usual(described, threshold)
        gates = _gates(require, numbered) if require else gates
        hinted = [Query(request).parallel(parallel)._request for request in numbered.values()]
    planned = written_for(hinted, dialect_named(dialect), db, plan)
    named = list(zip(numbered, titles(hinted), planned, strict=True))
    if form == "dbt":
        models = {prefix + title: (one, gates.get(n, [])) for n, title, one in named}
        files = dbt.files(models, dialect_named(dialect))
        for path in dbt.stale_gates(out, models, files):
            say(f"{path} is left from an earlier export. Delete it if that gate is gone.")
    else:
        stems = {f"{number:02}_{title}": one for number, title, one in named}
        files = Export(dialect_named(dialect), form, prefix).files(stems)
    for name in files:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
    write_whole({out / name: text.encode() for name, text in files.items()})
    for name in files:
        if name not in (INDEX, UNDO):
            print(out / name)
    if INDEX in files:
        say(f"{out / INDEX} says what each script does.")


def _gates(texts: list[str], requests: dict[int, "Request"]) -> dict[int, Sequence["Gate"]]:
    from scoresql._judge.gates import Gate

    found: dict[int, list[Gate]] = {number: [] for number in requests}
    for text in texts:
        column = re.split(r"\W", text.strip().lower())[0]
        having = [number for number, request in requests.items() if column in request.columns]
        # With none, the first says what is wrong.
        for number in having or list(requests)[:1]:
            found[number].append(Gate.parsed(text, requests[number]))
    return dict(found)


def _usual(scores: "Scores", threshold: float | None) -> dict[int, "Request"]:
    requests, skipped = {}, {}
    exported = [metric for metric in by_name(is_multiclass=False).values() if metric.is_exported]
    for number, metric in enumerate(exported, 1):
        options = {"threshold": threshold} if "threshold" in metric.options else {}
        try:
            requests[number] = metric.request(scores._cases, **metric.variants[0], **options)
        except ScoreSqlError as error:
            skipped[f"Left out: {as_typed(error)}"] = True
    for reason in skipped:
        say(reason)
    if not requests:
        raise typer.Exit(2)
    return requests


def _chosen(line: str, scores: "Scores", db: str | None, threshold: float | None) -> "Request":
    """From a metric's name and its options, as its own command takes them."""
    try:
        name, *words = shlex.split(line)
    except ValueError:
        raise ScoreSqlError(f'--metric reads like "lift --bins 20", not {line!r}.') from None
    known = by_name(is_multiclass=False)
    metric = known[choice("metric", name.replace("-", "_"), known)]

    def query(**given: Any) -> Any:
        if "threshold" in given and not given["threshold"] and threshold is not None:
            given["threshold"] = [repr(threshold)]
        return metrics.query_of(metric, scores, given | ({"db": db} if "db" in given else {}))

    query.__signature__ = inspect.Signature(metrics.parameters_of(metric))  # type: ignore[attr-defined]
    parser = typer.Typer(add_completion=False)
    parser.command(name, add_help_option=False, cls=GroupedHelp)(query)
    request: Request = parser(words, prog_name=f"--metric {name}", standalone_mode=False)._request
    return request


export = command(_export, _scores_or_job)
