"""The options that say which rows and columns to evaluate."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scoresql
from scoresql._cli.app import option
from scoresql._fragments import Sql, looks_like_file

if TYPE_CHECKING:
    from scoresql._scores import Scores

Source = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE",
        help="A table or view, or a CSV or Parquet file. Here and in any COL, "
        "sql:... stands for a query or an expression.",
    ),
]
Db = Annotated[str | None, option("The database's URL. Default: $SCORESQL_DB.", metavar="URL")]
Label = Annotated[str | None, option("The true labels.", "--label", metavar="COL")]
Predicted = Annotated[str | None, option("Predicted labels.", "--predicted", metavar="COL")]
By = Annotated[list[str] | None, option("Group by this. May be repeated.", "--by", metavar="COL")]
Weight = Annotated[str | None, option("Case weights.", "--weight", metavar="COL")]
Where = Annotated[str | None, option("Use only rows that meet this.", "--where", metavar="SQL")]


def scores(
    source: Source,
    label: Label = None,
    score: Annotated[str | None, option("The scores.", "--score", metavar="COL")] = None,
    predicted: Predicted = None,
    positive: Annotated[
        str | None, option("The positive label, unless 1 or true.", metavar="LABEL")
    ] = None,
    negative: Annotated[
        list[str] | None,
        option("A negative label; others are left out. May be repeated.", metavar="LABEL"),
    ] = None,
    by: By = None,
    weight: Weight = None,
    where: Where = None,
    lower_is_positive: Annotated[
        bool, option("A lower score means positive.", "--lower-is-positive")
    ] = False,
    db: Db = None,
) -> "Scores":
    return scoresql.Scores(
        table_or_file(source, db),
        label=column(label),
        score=column(score),
        predicted=column(predicted),
        positive=positive,
        negative=negative or None,
        by=[column(name) for name in by or []],
        weight=column(weight),
        where=None if where is None else Sql(where),
        higher_is_positive=not lower_is_positive,
    )


def column(text: str | None) -> Any:
    return Sql(text.removeprefix("sql:")) if text and text.startswith("sql:") else text


def table_or_file(text: str, db: str | None) -> Any:
    if text.startswith("sql:"):
        return column(text)
    has_database = db or os.environ.get("SCORESQL_DB")
    is_file = looks_like_file(text) or (not has_database and os.path.isfile(text))
    return Path(text) if is_file else text


def numbers(name: str, texts: list[str] | None) -> list[float] | None:
    """The numbers of an option that may be repeated, or hold several with commas between."""
    try:
        return [float(part) for text in texts for part in text.split(",")] if texts else None
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=name) from None
