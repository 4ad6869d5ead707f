"""The options of diagnose, recalibrate and report, which their methods, commands and job files
share. The tasks themselves are imported on first use, so that the command's help is quick."""

import datetime as dt
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, NamedTuple, TypeVar

from scoresql._judge.limits import Limits
from scoresql._judge.recalibration import METHODS
from scoresql._metrics import diagnosis, grades
from scoresql._metrics.recalibration import bands
from scoresql._metrics.shared import BASELINE, CATEGORICAL, FEATURES
from scoresql._metrics.target import Target
from scoresql._model import arguments as check
from scoresql._model.baselines import matched
from scoresql._model.cases import Cases, Column, Columns, Described, Features
from scoresql._model.errors import ScoreSqlError
from scoresql._model.metric import Option
from scoresql._model.period import day_of, until
from scoresql._present.files import output_file

if TYPE_CHECKING:
    from scoresql._api.results import Findings, Recalibration
    from scoresql._engines.connect import Database
    from scoresql._present.report.brief import Brief
    from scoresql._tasks.diagnose.question import Question
    from scoresql._tasks.recalibrate import Task

AsOf = Annotated[
    dt.date | str | None,
    Option("The last day whose rows are complete: a date, today or yesterday.", "text", "DATE"),
]
GivenLimits = Annotated[
    Mapping[str, float | Mapping[str, float]] | None,
    Option(
        "The size of change at which a check fails, such as ranking=0.03. May be repeated.",
        "limits",
        "CHECK=N",
    ),
]
_POOLED = (
    "Pool the baseline's rows. By default each group meets its own, by those --by columns that "
    "the baseline has. SQL that is printed without a connection needs this option if the "
    "baseline lacks one of them."
)
PooledBaseline = Annotated[bool, Option(_POOLED, "flag")]
_STORE = Option(
    "A table that keeps the daily summary, so that a run counts only the changed days.",
    "text",
    "TABLE",
)
_KNOWN = Option(
    "Days to leave out, as in since=2026-12-24,until=2026-12-26, or a deployment to accept, as in "
    "since=2026-11-02,group=cards,check=score_shift. May be repeated.",
    "records",
    "KEY=VALUE,...",
)
_METHOD = Option(
    "isotonic follows any rising shape; logistic needs fewer rows.", "choice", None, METHODS
)
_REPORT = Option("The file to write: .html, or .xlsx.", "file", "FILE", flag="--out")
_CHALLENGERS = Option(
    "The columns of other models' scores, to compare with. May be repeated.", "columns", "COLS"
)
_Task = TypeVar("_Task")


class Call(NamedTuple, Generic[_Task]):
    """A task whose options are checked, and where it is to run."""

    task: _Task
    db: "Database | None"
    timeout: float | None


def diagnose(
    cases: Cases,
    /,
    db: "Database | None" = None,
    *,
    as_of: AsOf = None,
    features: Annotated[Columns, FEATURES] = (),
    categorical: Annotated[str | Iterable[str], CATEGORICAL] = (),
    limits: GivenLimits = None,
    store: Annotated[str | None, _STORE] = None,
    baseline: Annotated[Described | None, BASELINE] = None,
    pooled_baseline: PooledBaseline = False,
    threshold: Annotated[
        float | None, Option("Also watch the decisions at this threshold.")
    ] = None,
    id: Annotated[
        Column | None, Option("A column that no two rows of a day share.", "column", "COL")
    ] = None,
    known: Annotated[Iterable[Mapping[str, Any]], _KNOWN] = (),
    timeout: float | None = None,
) -> Call["Question"]:
    """Say which group needs attention, why, and since when.

    Each group of `by` is judged alone: against its own past where there is a `Period`, and
    against `baseline` where there is one.

    Args:
        db: The database, as for `Query.run`.
        as_of: The last day whose rows are complete, or "today" or "yesterday". By default it
            is the latest day with rows, which cannot show that all scoring has stopped.
        baseline: Other rows to compare with, such as those of development. Each group is
            compared with its own rows there, by those `by` columns that the baseline has.
        pooled_baseline: Compare each group with all rows of the baseline instead.
        features: Columns to check for missing values and for shifts.
        categorical: Numeric features to treat as categories, such as a postcode.
        limits: The size of change at which each check fails, such as {"ranking": 0.03}, or for
            one feature {"feature_shift.income": 0.5}.
        threshold: Adds the check of the share of flagged cases, and of precision and recall.
        id: A column that no two rows of one group and day share, for the check of duplicates.
        known: Mappings with `since`, and optionally `until`, `group`, `check`, `feature` and
            `note`. With `until`, those days are left out. Without it, the change on that day is
            the new usual level.
        store: A table in `db` that keeps the daily summary. It is made on first use. A run then
            counts only the days that have changed, and history outlasts the purging of old rows.
        timeout: The most seconds that all queries together may take.
    """
    from scoresql._judge.known import Known
    from scoresql._tasks.diagnose.question import Question, without_rolling

    other = _baseline(baseline, pooled_baseline)
    if cases.estimate or (other and other.estimate):
        raise ScoreSqlError("diagnose cannot use estimated labels. Leave the estimate out.")
    diagnosis.findings(cases, [])
    named = _features(cases, features, categorical)
    cases, day = _ending(without_rolling(cases), as_of)
    other = other and matched(cases, other.as_of(day), pooled_baseline)
    if store is not None:
        Target.checked(diagnosis.findings(cases, []), store)
    for name, given in {"store": store, "threshold": threshold, "known": known or None}.items():
        if given is not None and not cases.period:
            raise ScoreSqlError("needs the dates of the rows. Put a Period in `by`.", option=name)
    if id is not None and cases.kind == "counts":
        raise ScoreSqlError("needs the scored rows, and not a table of counts.", option="id")
    listed = [known] if isinstance(known, Mapping | str) else known or ()
    question = Question(
        cases,
        day,
        other,
        named,
        Limits.checked(limits, named.columns),
        store,
        None if threshold is None else check.number("threshold", threshold),
        None if id is None else check.column("id", id),
        [Known.checked(one, list(cases.by_without_period), list(named.columns)) for one in listed],
    )
    return Call(question, db, timeout)


def findings(_: Cases, call: Call["Question"]) -> "Findings":
    from scoresql._api.results import Findings
    from scoresql._tasks.diagnose import run

    return Findings(run(*call))


def recalibrate(
    cases: Cases,
    /,
    db: "Database | None" = None,
    *,
    method: Annotated[str, _METHOD] = "isotonic",
    timeout: float | None = None,
) -> Call["Task"]:
    """Fit a map from these scores to calibrated probabilities, and give it as SQL.

    Each group of `by` gets a map of its own. A `Period` only chooses the dates, by its `since`
    and `until`. Judge the map on other rows than those that it was fitted to.

    Args:
        db: The database, as for `Query.run`.
        method: "isotonic" follows any rising shape. "logistic" fits only a slope and an
            intercept, and so suits fewer than a few hundred cases of a class.
        timeout: Seconds after which the statement is cancelled on the server.
    """
    from scoresql._tasks.recalibrate import Task

    return Call(Task(bands(cases), check.choice("method", method, METHODS)), db, timeout)


def recalibration(_: Cases, call: Call["Task"]) -> "Recalibration":
    from scoresql._api.results import Recalibration

    return Recalibration(call.task.run(call.db, call.timeout))


def report(
    cases: Cases,
    /,
    db: "Database | None" = None,
    path: Annotated[str | os.PathLike[str], _REPORT] = "report.html",
    *,
    title: Annotated[str | None, Option("The page's heading.", "text", "TEXT")] = None,
    threshold: Annotated[float | None, Option("The threshold that the report opens with.")] = None,
    challengers: Annotated[Columns, _CHALLENGERS] = (),
    features: Annotated[Columns, FEATURES] = (),
    categorical: Annotated[str | Iterable[str], CATEGORICAL] = (),
    notes: Annotated[
        str | None, Option("Text of your own to show in the report.", "text", "TEXT")
    ] = None,
    baseline: Annotated[Described | None, BASELINE] = None,
    pooled_baseline: PooledBaseline = False,
    as_of: AsOf = None,
    limits: GivenLimits = None,
    grade: Annotated[Column | None, Option("The column of rating grades.", "column", "COL")] = None,
    grade_order: Annotated[Iterable[Any] | None, grades.ORDER] = None,
    previous_grade: Annotated[
        Column | None,
        Option("The column of earlier grades, for a migration matrix.", "column", "COL"),
    ] = None,
    attributes: Annotated[
        Columns, Option("Columns to measure fairness across, such as sex.", "columns", "COLS")
    ] = (),
    timeout: float | None = None,
) -> Call[tuple["Brief", Path]]:
    """Write one self-contained HTML page with a verdict and its evidence, or a workbook.

    A `Period` in `by` adds charts over time, and the other groups a table.

    Args:
        db: The database, as for `Query.run`.
        path: The file to write, which ends in .html, or in .xlsx for a workbook.
        title: The page's heading.
        threshold: The threshold that the slider starts at, and that fairness is measured at.
        baseline: Adds the shift of the scores, and if it has labels the change in AUC. Each
            group is also held to its own rows there, if the baseline has `by` columns.
        pooled_baseline: Compare only the whole with the baseline, and not each group.
        challengers: Adds up to six other scores, with their curves and tests.
        features: Adds each feature's information value, weakest segments and drift.
        categorical: Numeric features to treat as categories, such as a postcode.
        notes: Text of your own, which the page shows as plain text.
        as_of: The last day to cover, as for `diagnose`.
        limits: The size of change at which each check fails, as for `diagnose`.
        grade: Adds the rating grades, with their tests and their concentration.
        grade_order: The grades, best first. By default their mean scores give the order.
        previous_grade: Adds the migration from these earlier grades.
        attributes: Adds fairness across the values of up to six columns.
        timeout: The most seconds that all queries together may take.
    """
    from scoresql._present.report.brief import Brief, Rating

    if isinstance(db, str | os.PathLike) and str(db).lower().endswith((".html", ".xlsx")):
        raise ScoreSqlError("The first argument is the database. Name the file with `path`.")
    file = output_file(path, ".html", ".htm", ".xlsx")
    for name, text in {"title": title, "notes": notes}.items():
        if not isinstance(text, str | None):
            raise ScoreSqlError(f"must be text, not {text!r}.", option=name)
    cases = cases.reading("report", "label", "score")
    if cases.estimate:
        raise ScoreSqlError(
            "A report judges real labels. With a Period in `by`, it shows the estimate too."
        )
    if as_of is not None and not (cases.period or cases.maturity):
        raise ScoreSqlError("`as_of` needs the dates of the rows. Put a Period in `by`.")
    named = _features(cases, features, categorical)
    rating = Rating.checked(grade, grade_order, previous_grade)
    if rating and cases.kind == "counts":
        raise ScoreSqlError(
            "`grade` needs the scored rows. With a table of counts, put the grade in `by` instead."
        )
    # The grades have a section of their own, which gives no AUC inside a grade.
    by = {name: one for name, one in cases.by.items() if not (rating and one == rating.grade)}
    cases, day = _ending(replace(cases, by=by), as_of)
    if other := _baseline(baseline, pooled_baseline):
        other.reading("The report's baseline", "score")
        other = replace(
            other.as_of(day), by={name: one for name, one in other.by.items() if name in by}
        )
    brief = Brief(
        cases,
        title or Brief.title,
        None if threshold is None else check.number("threshold", threshold),
        other and replace(other, by={}),
        other and matched(cases, other, pooled_baseline),
        _up_to_six("challengers", challengers),
        named.columns,
        named.categorical,
        notes,
        day,
        # A review asks whether the model is good, and not only whether it has broken.
        Limits.checked(limits, named.columns).insisting("ranking", "calibration", "missing"),
        rating,
        _up_to_six("attributes", attributes),
    )
    return Call((brief, file), db, timeout)


def write_report(_: Cases, call: Call[tuple["Brief", Path]]) -> None:
    from scoresql._tasks.report import write

    brief, file = call.task
    write(brief, call.db, file, call.timeout)


def _baseline(given: Any, is_pooled: bool) -> Cases | None:
    if is_pooled and given is None:
        raise ScoreSqlError("`pooled_baseline` needs `baseline`.")
    return None if given is None else check.cases_of("baseline", given)


def _features(cases: Cases, features: Any, categorical: Any) -> Features:
    has_features = check.is_given(features) or check.is_given(categorical)
    return (check.with_features(cases, features, categorical) if has_features else cases).features


def _ending(cases: Cases, as_of: Any) -> tuple[Cases, dt.date | None]:
    day = None if as_of is None else day_of(as_of, cases.period)
    return replace(cases.as_of(day), dates=until(cases.dates, cases.period, day)), day


def _up_to_six(argument: str, given: Any) -> Mapping[str, Column]:
    return check.named_columns(argument, given, 6) if check.is_given(given) else {}
