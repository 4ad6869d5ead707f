"""The multiclass commands, under `scoresql classes`."""

from typing import TYPE_CHECKING

import typer

from scoresql._cli import cases
from scoresql._cli.app import app, command
from scoresql._cli.verbs import deliver

if TYPE_CHECKING:
    from scoresql._classes import Classes
    from scoresql._query import Query

group = typer.Typer(no_args_is_help=True, help="Metrics for more than two classes.")
app.add_typer(group, name="classes")
metric = command(cases.classes, deliver, group)


@metric
def summary(classes: "Classes", /) -> "Query":
    """Accuracy, agreement, and averages over the classes.

    \b
    Example:
      scoresql classes summary pets.csv --label kind --probability cat=p1 --probability dog=p2
    """
    return classes.summary()


@metric
def per_class(classes: "Classes", /) -> "Query":
    """Each class's precision, recall and F1.

    \b
    Example:
      scoresql classes per-class pets.csv --label kind --predicted guess
    """
    return classes.per_class()


@metric
def confusion(classes: "Classes", /) -> "Query":
    """The weight of each pair of actual and predicted class.

    \b
    Example:
      scoresql classes confusion pets.csv --label kind --predicted guess --format csv
    """
    return classes.confusion()
