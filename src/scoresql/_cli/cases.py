"""The options that say which rows and columns to evaluate, and which to compare them with."""

import inspect
from typing import Annotated, Any, Literal

import typer

from scoresql._api.classes import Classes, one_against_rest
from scoresql._api.scores import Scores
from scoresql._api.tasks import PooledBaseline
from scoresql._cli.options import Given, arguments, call, option
from scoresql._cli.values import column, condition, once, table_or_file
from scoresql._model import arguments as check
from scoresql._model.baselines import matched
from scoresql._model.errors import ScoreSqlError, warn_caller
from scoresql._model.horizon import Horizon
from scoresql._model.period import Period, day_of

Db = Annotated[str | None, option("The database's URL. Default: $SCORESQL_DB.", metavar="URL")]
_SOURCE = (
    "A table or view, or a CSV, Parquet or JSON Lines file, folder or pattern. Write "
    "sql:... for a query here, or for an expression in place of any COL."
)


def _table(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=_SOURCE)], db: Db = None
) -> Any:
    return table_or_file(source, db)


def _described(
    kind: Any,
    table: Any,
    options: dict[str, Any],
    /,
    labels: Annotated[
        str | None, option("A second table, which holds the column --label.", metavar="SOURCE")
    ] = None,
    on: Annotated[
        list[str] | None,
        option(
            "The key column that joins --labels. Write ID=CASE_ID if its name differs there. "
            "May be repeated.",
            metavar="COL",
        ),
    ] = None,
    db: Db = None,
) -> Any:
    if bool(labels) != bool(on):
        raise ScoreSqlError("--labels needs --on, the key that joins it, and --on needs --labels.")
    if not (labels and on):
        return kind(table, **options)
    keys = once("--on", [(key.partition("=")[0], key.partition("=")[2] or key) for key in on])
    return kind.joined(table, table_or_file(labels, db), on=keys, **options)


def _period(
    period: Annotated[
        str | None,
        option(
            "Give a result for each calendar period of this date column.", "--period", metavar="COL"
        ),
    ] = None,
    every: Annotated[
        Literal["day", "week", "month", "quarter", "year"] | None,
        option("The length of a period. Default: day."),
    ] = None,
    rolling: Annotated[
        int | None, option("Use rolling windows of this many periods.", metavar="N")
    ] = None,
    timezone: Annotated[
        str | None,
        option(
            "The time zone in which days begin, such as Europe/Paris. Default: UTC.", metavar="ZONE"
        ),
    ] = None,
    since: Annotated[
        str | None, option("Begin with the whole period that holds this date.", metavar="DATE")
    ] = None,
    until: Annotated[
        str | None, option("End with the whole period that holds this date.", metavar="DATE")
    ] = None,
) -> Period | None:
    options: dict[str, Any] = {
        "every": every, "rolling": rolling, "timezone": timezone, "since": since, "until": until
    }  # fmt: skip
    given = {name: value for name, value in options.items() if value is not None}
    if given and not period:
        raise ScoreSqlError(f"--{next(iter(given))} needs --period, the column of dates.")
    return Period(column(period), **given) if period else None


def _options(kind: Any, given: Given) -> dict[str, Any]:
    """The arguments of Scores or Classes, with any period as the first of the groups."""
    period, options = call(_period, given), arguments(kind.__init__, given)
    return options | ({"by": [period, *options.get("by", [])]} if period else {})


def _horizon(
    period: Period | None,
    /,
    horizon: Annotated[
        int | None,
        option("An outcome takes this many days. A younger case has no label yet.", metavar="DAYS"),
    ] = None,
    event_at: Annotated[
        str | None,
        option(
            "The column of the event's date. Only an event within --horizon makes a positive.",
            metavar="COL",
        ),
    ] = None,
    scored_at: Annotated[
        str | None,
        option("The column of the score's date, for --horizon. Default: --period.", metavar="COL"),
    ] = None,
    as_of: Annotated[
        str | None,
        option("The last day whose outcomes are known. Default: today.", metavar="DATE"),
    ] = None,
) -> Horizon | None:
    if horizon is None:
        given = {"--event-at": event_at, "--scored-at": scored_at, "--as-of": as_of}
        if unused := [name for name, value in given.items() if value]:
            raise ScoreSqlError(f"{unused[0]} needs --horizon, the days that an outcome takes.")
        return None
    if not (dates := column(scored_at) or (period and period.column)):
        raise ScoreSqlError("--horizon needs the scores' dates. Name --scored-at or --period.")
    day = day_of(as_of, period) if as_of else None
    return Horizon(dates, horizon, event_at=column(event_at), as_of=day)


def _scores(
    given: Given,
    /,
    from_counts: Annotated[
        bool, option("SOURCE is a table that the command counts has saved.", "--from-counts")
    ] = False,
    against_rest: Annotated[
        str | None,
        option("Take this class as positive, and all other labels as negative.", metavar="CLASS"),
    ] = None,
) -> Scores:
    options, counted = _options(Scores, given), arguments(Scores.from_counts, given)
    period = next((one for one in options.get("by", ()) if isinstance(one, Period)), None)
    if horizon := call(_horizon, given, period):
        options["horizon"] = horizon
    if not (from_counts or counted):
        described: Scores = call(_described, given, Scores, call(_table, given), options)
        return described if against_rest is None else one_against_rest(described, against_rest)
    allowed = inspect.signature(Scores.from_counts).parameters.keys()
    if given["labels"] or against_rest or options.keys() - allowed:
        raise ScoreSqlError(
            "A table of counts has no label, weight, prediction or horizon. Leave those options "
            "out."
        )
    return Scores.from_counts(call(_table, given), **counted, **options)


# The functions whose options describe the rows.
OF_SCORES = (_table, Scores.__init__, _period, _horizon, _described, _scores, Scores.from_counts)
OF_CLASSES = (_table, Classes.__init__, _period, _described)


def scores(given: Given) -> Scores:
    return call(_scores, given, given)


def scores_of_task(given: Given) -> Scores:
    """--as-of is then the task's, which passes it on to any horizon."""
    return scores(given | {"as_of": None})


def classes(given: Given) -> Any:
    return call(_described, given, Classes, call(_table, given), _options(Classes, given))


def alike(scores: Scores, source: Any, is_pooled: bool, **changes: Any) -> Scores:
    """Another source with the same columns, which holds its own labels."""
    other = scores._with(
        source=check.source(source), by={}, label_table=None, source_alias="", dates=None, **changes
    )
    other._cases = matched(scores._cases, other._cases, is_pooled)
    return other


def baseline_of_task(scores: Scores, given: Given) -> dict[str, Any]:
    """The arguments `baseline` and `pooled_baseline` of a task, which matches the groups itself."""
    if source := given["baseline"]:
        return {"baseline": call(baseline, given, scores, source, pooled_baseline=True)}
    if unused := [name for name in arguments(baseline, given) if name != "db"]:
        warn_caller(f"--{unused[0].replace('_', '-')} has no effect without --baseline.")
    return {"baseline": None, "pooled_baseline": False}


def baseline(
    scores: Scores,
    source: str,
    *,
    baseline_score: Annotated[
        str | None,
        option("The baseline's score column, if it differs from --score.", metavar="COL"),
    ] = None,
    baseline_label: Annotated[
        str | None,
        option(
            'The label column of the baseline, if it differs from --label. Write "" for none. No '
            "horizon applies to it.",
            metavar="COL",
        ),
    ] = None,
    baseline_weight: Annotated[
        str | None,
        option(
            'The weight column of the baseline, if it differs from --weight. Write "" for none.',
            metavar="COL",
        ),
    ] = None,
    baseline_where: Annotated[
        str | None, option("A SQL filter for the baseline.", metavar="SQL")
    ] = None,
    pooled_baseline: PooledBaseline = False,
    db: Db = None,
) -> Scores:
    ours = scores._cases
    weight = ours.columns.get("weight") if baseline_weight is None else baseline_weight or None
    own = {
        "score": column(baseline_score) or ours.columns.get("score"),
        "weight": column(weight) if isinstance(weight, str) else weight,
    }
    if baseline_label is not None:
        own |= {"label": column(baseline_label), "scored_at": None, "event_at": None}
    columns = {} if ours.kind == "counts" else dict(ours.columns)
    return alike(
        scores,
        table_or_file(source, db),
        pooled_baseline,
        kind="scores",
        maturity=ours.maturity if baseline_label is None else None,
        columns={role: one for role, one in (columns | own).items() if one},
        where=condition(baseline_where),
    )
