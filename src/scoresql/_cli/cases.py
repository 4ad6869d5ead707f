"""The options that say which rows and columns to evaluate."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import scoresql
from scoresql._cli.app import option
from scoresql._model.errors import ScoreSqlError
from scoresql._model.fragments import Sql, looks_like_path
from scoresql._model.period import Period

if TYPE_CHECKING:
    from scoresql._api.classes import Classes
    from scoresql._api.scores import Scores

Source = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE",
        help="A table or view, or a CSV, Parquet or JSON Lines file, folder or pattern. Here and "
        "in any COL, sql:... stands for a query or an expression.",
    ),
]
Db = Annotated[str | None, option("The database's URL. Default: $SCORESQL_DB.", metavar="URL")]
Label = Annotated[str | None, option("The true labels.", "--label", metavar="COL")]
Predicted = Annotated[str | None, option("Predicted labels.", "--predicted", metavar="COL")]
By = Annotated[list[str] | None, option("Group by this. May be repeated.", "--by", metavar="COL")]
PeriodColumn = Annotated[
    str | None, option("Group by calendar periods of this date.", "--period", metavar="COL")
]
Every = Annotated[
    Literal["day", "week", "month", "quarter", "year"] | None, option("Their length. Default: day.")
]
Rolling = Annotated[int | None, option("Each row covers this many periods.", metavar="N")]
Timezone = Annotated[
    str | None, option("Where days begin, such as Europe/Paris. Default: UTC.", metavar="ZONE")
]
Since = Annotated[
    str | None, option("Begin with the whole period that holds this date.", metavar="DATE")
]
Until = Annotated[
    str | None, option("End with the whole period that holds this date.", metavar="DATE")
]
Weight = Annotated[str | None, option("Case weights.", "--weight", metavar="COL")]
Where = Annotated[str | None, option("Use only rows that meet this.", "--where", metavar="SQL")]
Encoding = Annotated[str | None, option("That of a CSV file, if not UTF-8.", metavar="NAME")]
Missing = Annotated[
    list[str] | None, option("Also marks a missing value. May be repeated.", metavar="TEXT")
]
NoHeader = Annotated[bool, option("The columns are named 1, 2 and so on.", "--no-header")]
DateFormat = Annotated[
    str | None, option("How dates are written, such as %d/%m/%Y.", metavar="FORMAT")
]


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
    period: PeriodColumn = None,
    every: Every = None,
    rolling: Rolling = None,
    timezone: Timezone = None,
    since: Since = None,
    until: Until = None,
    weight: Weight = None,
    where: Where = None,
    lower_is_positive: Annotated[
        bool, option("A lower score means positive.", "--lower-is-positive")
    ] = False,
    labels: Annotated[
        str | None, option("A second table, which holds --label.", metavar="SOURCE")
    ] = None,
    on: Annotated[
        list[str] | None,
        option("A key that joins --labels, or OURS=THEIRS. May be repeated.", metavar="COL"),
    ] = None,
    from_counts: Annotated[
        bool, option("SOURCE holds saved counts, not cases.", "--from-counts")
    ] = False,
    positives: Annotated[str | None, option("Bare counts of positives.", metavar="COL")] = None,
    negatives: Annotated[str | None, option("Bare counts of negatives.", metavar="COL")] = None,
    encoding: Encoding = None,
    missing: Missing = None,
    no_header: NoHeader = False,
    date_format: DateFormat = None,
    db: Db = None,
) -> "Scores":
    shared: dict[str, Any] = {
        "by": _groups(
            by, period, every=every, rolling=rolling, timezone=timezone, since=since, until=until
        ),
        "where": condition(where),
        "higher_is_positive": not lower_is_positive,
        **_csv(encoding, missing, no_header, date_format),
    }
    of_cases = {
        "label": column(label),
        "predicted": column(predicted),
        "positive": positive,
        "negative": negative or None,
        "weight": column(weight),
    }
    table = table_or_file(source, db)
    if from_counts or positives or negatives:
        if labels or any(of_cases.values()):
            raise ScoreSqlError("Counts have no label, weight or prediction. Leave those out.")
        counted = {"positives": column(positives), "negatives": column(negatives)}
        return scoresql.Scores.from_counts(
            table, score=column(score or "score"), **counted, **shared
        )
    options: dict[str, Any] = {"score": column(score), **of_cases, **shared}
    if bool(labels) != bool(on):
        raise ScoreSqlError("--labels and --on go together.")
    if labels and on:
        keys = {key.partition("=")[0]: key.partition("=")[2] or key for key in on}
        return scoresql.Scores.joined(table, table_or_file(labels, db), on=keys, **options)
    return scoresql.Scores(table, **options)


def classes(
    source: Source,
    label: Annotated[str, option("The true classes.", "--label", metavar="COL")],
    predicted: Predicted = None,
    probability: Annotated[
        list[str] | None,
        option("A class and its column, or one name for both. Repeat it.", metavar="CLASS=COL"),
    ] = None,
    by: By = None,
    period: PeriodColumn = None,
    every: Every = None,
    rolling: Rolling = None,
    timezone: Timezone = None,
    since: Since = None,
    until: Until = None,
    weight: Weight = None,
    where: Where = None,
    encoding: Encoding = None,
    missing: Missing = None,
    no_header: NoHeader = False,
    date_format: DateFormat = None,
    db: Db = None,
) -> "Classes":
    return scoresql.Classes(
        table_or_file(source, db),
        label=column(label),
        predicted=column(predicted),
        probabilities=dict(map(_class_and_column, probability or [])) or None,
        by=_groups(
            by, period, every=every, rolling=rolling, timezone=timezone, since=since, until=until
        ),
        weight=column(weight),
        where=condition(where),
        **_csv(encoding, missing, no_header, date_format),
    )


def _groups(by: list[str] | None, period: str | None, **options: Any) -> list[Any]:
    given = {name: value for name, value in options.items() if value is not None}
    if given and not period:
        raise ScoreSqlError(f"--{next(iter(given))} needs --period, the column of dates.")
    return [*([Period(column(period), **given)] if period else []), *map(column, by or [])]


def _csv(
    encoding: str | None, missing: list[str] | None, no_header: bool, date_format: str | None
) -> dict[str, Any]:
    return {
        "encoding": encoding,
        "missing": missing or (),
        "header": not no_header,
        "date_format": date_format,
    }


def _class_and_column(text: str) -> tuple[str, Any]:
    """A class may hold an equals sign, as in <=5=low, and so may SQL."""
    name, mark, sql = text.partition("=sql:")
    if mark:
        return name, Sql(sql)
    name, _, given = text.rpartition("=")
    return name or text, column(given or name)


def condition(text: str | None) -> Sql | None:
    return None if text is None else Sql(text)


def column(text: str | None) -> Any:
    return Sql(text.removeprefix("sql:")) if text and text.startswith("sql:") else text


def columns(texts: list[str] | None) -> list[Any]:
    """Those of an option that may be repeated, or hold several names with commas between."""
    parts = [[text] if text.startswith("sql:") else text.split(",") for text in texts or []]
    return [column(name.strip()) for names in parts for name in names]


def names(texts: list[str] | None) -> list[str]:
    """As `columns`, with an expression named by its text."""
    return [getattr(one, "text", one) for one in columns(texts)]


def table_or_file(text: str, db: str | None) -> Any:
    if text.startswith("sql:"):
        return column(text)
    has_database = db or os.environ.get("SCORESQL_DB")
    is_file = looks_like_path(text, Path()) or (not has_database and os.path.exists(text))
    return Path(text) if is_file else text


def numbers(name: str, texts: list[str] | None) -> list[float] | None:
    """The numbers of an option that may be repeated, or hold several with commas between."""
    try:
        return [float(part) for text in texts for part in text.split(",")] if texts else None
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=name) from None
