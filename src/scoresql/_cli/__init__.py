"""The command line. The runner is imported inside each command, so that --help is quick."""

import atexit
import gc
import io
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Annotated

import typer

from scoresql._cli import export, job, tasks, tools
from scoresql._cli.console import as_typed, say
from scoresql._cli.help import CommandsByTask, GroupedHelp
from scoresql._cli.metrics import command_of
from scoresql._metrics import by_name
from scoresql._model.errors import ScoreSqlError, ScoreSqlWarning, holds_password
from scoresql._version import __version__

_OTHERS: list[Callable[..., None]] = [
    tasks.diagnose, tasks.recalibrate, job.run, export.export, tasks.report, tools.demo,
    tools.selftest,
]  # fmt: skip


def built(words: Sequence[str] = ()) -> typer.Typer:
    """The application. If the first word names a command, it has that one alone: Typer takes
    longer to build them all than a small file takes to evaluate."""
    app = typer.Typer(
        cls=CommandsByTask,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        # Typer's own tracebacks can show local variables, a password among them.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    binary = {name.replace("_", "-"): one for name, one in by_name(is_multiclass=False).items()}
    others = {command.__name__: command for command in _OTHERS}
    names = [*binary, "estimated", *others, "classes"]
    for name in [word for word in words[:1] if word in names] or names:
        if name == "classes":
            purpose = "The summary, per-class rates and confusion matrix of several classes."
            app.add_typer(group := typer.Typer(no_args_is_help=True), name=name, help=purpose)
            for metric in by_name(is_multiclass=True).values():
                group.command(metric.name.replace("_", "-"), cls=GroupedHelp)(command_of(metric))
        elif words[:1] in (["-h"], ["--help"], ["--version"]) and name in binary:
            app.command(name, help=binary[name].purpose)(lambda: None)
        elif name == "estimated":
            app.command(name, cls=GroupedHelp)(command_of(binary["summary"], is_estimated=True))
        else:
            app.command(name, cls=GroupedHelp)(others.get(name) or command_of(binary[name]))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"scoresql {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Evaluate classifiers inside the database that holds their scores.

    \b
    Examples:
      scoresql diagnose predictions --label churned --score p --by model --period scored_on
      scoresql summary scores.csv --label churned --score p
      scoresql report ml.scores --label churned --score p --db postgresql://user@host/db
      scoresql auc ml.scores --label churned --score p --sql oracle

    The exit status is 0 on success, 1 after an error, 2 for wrong usage, and 3 if a gate or a check
    of diagnose fails.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file or a pipe gets UTF-8 in any locale: an escape would change a name in SQL or CSV.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def _refuse_stray_urls(words: Sequence[str]) -> None:
    """The parser's own messages would repeat them."""
    for before, word in pairwise(["", *words]):
        name, _, value = word.partition("=")
        # A space in a password that is not quoted leaves its end in the next word.
        is_end = "@" in word and bool(re.search(r"://[^/@]*:[^@]*$", before)) and word[0] != "-"
        is_stray = holds_password(word) or (holds_password(value) and name != "--db")
        is_stray |= any(map(holds_password, word.split()[1:]))
        if is_end or (is_stray and before != "--db"):
            say("Error: A database URL stands in the wrong place. Pass it in quotes after --db.")
            sys.exit(2)


def _run(words: Sequence[str]) -> None:
    try:
        _refuse_stray_urls(words)
        built(words)(prog_name="scoresql")
    except SystemExit as stopped:
        if stopped.code == 2:
            job.record_wrong_usage(words)
        raise


def main() -> None:
    # Looking for garbage while libraries load, and again at the end, takes a sixth of a small run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    warnings.simplefilter("always", ScoreSqlWarning)
    say_once = cache(say)
    warnings.showwarning = lambda message, *_, **__: say_once(f"Warning: {as_typed(message)}")
    try:
        _run(sys.argv[1:])
    except (ScoreSqlError, OSError) as error:
        say(f"Error: {as_typed(error)}")
        sys.exit(1)
