"""The Typer application, and how a command is put together from shared options."""

import inspect
import io
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from scoresql._cli.console import as_typed, say
from scoresql._cli.help import CommandsByTask
from scoresql._model.errors import ScoreSqlError
from scoresql._version import __version__


def application() -> typer.Typer:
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


def command(
    body: Callable[..., Any],
    describe: Callable[..., Any],
    finish: Callable[..., None] | None = None,
    omitted: Collection[str] = (),
) -> Callable[..., None]:
    """A command that has the options of up to three functions, which run in turn.

    `describe` makes the cases. `body` takes those as its one positional-only argument, and
    `finish` takes what that returns. The `omitted` options keep their defaults.
    """

    def call(function: Callable[..., Any], given: dict[str, Any], *first: Any) -> Any:
        return function(*first, **{key: given[key] for key in _options(function) if key in given})

    def run(**given: Any) -> None:
        with as_usage_errors():
            cases = call(describe, given)
            query = finish and call(body, given, cases)
        call(finish, given, query) if finish else call(body, given, cases)

    options = _options(describe) | _options(body) | (_options(finish) if finish else {})
    listed = [one for name, one in options.items() if name not in omitted]
    run.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
    run.__doc__ = body.__doc__
    return run


@contextmanager
def as_usage_errors() -> Iterator[None]:
    try:
        yield
    except ScoreSqlError as error:
        say(f"Error: {as_typed(error)}")
        raise typer.Exit(2) from None


def _options(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return {
        name: parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is not parameter.POSITIONAL_ONLY
    }


def option(help: str, *names: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **limits)
