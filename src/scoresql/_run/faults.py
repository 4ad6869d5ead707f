"""Says what is wrong with the input, and how to put it right."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from scoresql._engines.session import Session, StatementError
from scoresql._metrics import inspection
from scoresql._metrics.request import Request
from scoresql._model.cases import Cases, Source, role_name
from scoresql._model.dialect import label_text
from scoresql._model.errors import (
    AbsentValueError,
    ExtremeWeightsError,
    NoLabelsError,
    NoRowsError,
    RepeatedKeysError,
    ScoreSqlError,
    suggestion,
)
from scoresql._model.period import without_time
from scoresql._model.probabilities import CLIPPING, are_probabilities, stray_text
from scoresql._render.sources import named_columns
from scoresql._render.statements import all_columns, render


def count_excluded(request: Request, session: Session) -> int:
    """Make the request's checks alone. Raises if one fails, else counts the rows left out."""
    excluded = 0
    for cases in request.all_cases:
        alone = request.of_alone(cases)
        statement = render(inspection.verdict(alone), session.dialect)
        [(fault, _, left_out, total, *extremes)] = session.fetch(statement, reads=[cases]).rows
        if cases is not request.cases and (fault == "no usable rows" or not (fault or total)):
            raise ScoreSqlError(
                "The baseline has no usable rows. Check its source, columns and `where`."
            )
        if fault:
            raise _failed_check(fault, extremes, left_out, alone, session)
        excluded += 0 if cases is request.cases.reference else int(left_out)
    return excluded


def _failed_check(
    fault: str, extremes: list[float], left_out: int, request: Request, session: Session
) -> ScoreSqlError:
    cases = request.cases
    match fault:
        case "bad weight":
            weight = f"weight column {cases.column_text('weight')}"
            message = (
                f"The {'table of counts' if cases.kind == 'counts' else weight} holds a "
                "negative or infinite value (or one over 1e290). "
                "Correct those rows, or leave them out with `where`."
            )
        case "extreme weights":
            return ExtremeWeightsError(
                "The weights are too large or small to be squared. Scale them nearer to 1."
            )
        case "not probabilities":
            name, fix = request.name, request.checks.probabilities
            if not fix:
                name, fix = "An estimate", "Give `estimated` a baseline, or convert the scores."
            if are_probabilities(*extremes):
                fix = f"That is a rounding error. {CLIPPING}."
            message = f"{name} needs probabilities, but {stray_text(*extremes)}. {fix}"
        case "repeated keys":
            return RepeatedKeysError(
                "The table of labels has duplicate keys, which would multiply rows. "
                "Keep one row for each key, or name more key columns in `on`."
            )
        case "bad cost":
            costs = [cases.column_text(role) for role in cases.columns if role.endswith("_cost")]
            message = (
                f"A cost in {' or '.join(costs)} is negative or infinite (or over 1e100). "
                "Correct those rows, or leave them out with `where`."
            )
        case "no usable rows":
            return _nothing_usable(cases, left_out, session)
        case "unknown label" | "unknown predicted":
            message = (
                f"{_holding(cases, [fault.split()[1]], session)} `probabilities` has only "
                f"{_listed(list(map(str, cases.label_values.classes)))}: "
                "name a column for every class."
            )
        case _:
            roles = ["label"] if fault == "unexpected label" else cases.label_columns
            message = f"{_holding(cases, roles, session)} {_label_fix(cases)}"
    return ScoreSqlError(message)


@contextmanager
def explained(request: Request, session: Session) -> Iterator[None]:
    """Look for the cause if the engine refuses a statement."""
    try:
        yield
    except StatementError as error:
        raise _refused(error, request, session) from None


def _refused(error: StatementError, request: Request, session: Session) -> ScoreSqlError:
    reason = str(error)
    for cases in request.all_cases:
        if message := _missing_name(cases, session):
            return ScoreSqlError(message)
    cases = request.cases
    if (other := request.baseline or cases.reference) and (message := unlike_group(cases, other)):
        return ScoreSqlError(message)
    is_quoted = _is_quoted(cases.label_values.named or [1, 0], reason)
    is_marked = session.bad_label_mark is not None and session.bad_label_mark in reason
    if cases.label_columns and (is_quoted or is_marked):
        with suppress(StatementError):
            is_named = cases.label_values.named
            fix = "Name labels of that type, spelled alike." if is_named else _label_fix(cases)
            return ScoreSqlError(f"{_holding(cases, cases.label_columns, session)} {fix}")
    if isinstance(absent := request.layout.if_empty, AbsentValueError) and _is_quoted(
        absent.values, reason
    ):
        return absent
    if "out of range" in reason and "weight" in cases.columns:
        return ScoreSqlError(
            f"{reason}. The weights span too wide a range. Set the smallest weights to 0."
        )
    return ScoreSqlError(reason.split("Invalid Input Error: ")[-1])


def unlike_group(cases: Cases, baseline: Cases) -> str | None:
    keys = dict(zip(cases.by, cases.group_keys, strict=True))
    for name, key in zip(baseline.by, baseline.group_keys, strict=True):
        ours, theirs = cases.profile.types.get(keys[name]), baseline.profile.types.get(key)
        if ours and theirs and (ours == "text") != (theirs == "text"):
            return (
                f"The `by` column {cases.column_text(keys[name])} is of type {ours} in the source "
                f'and {theirs} in the baseline. Give both one type with Sql("CAST(... AS ...)"), '
                "or pool the baseline's groups (--pooled-baseline)."
            )
    return None


def _is_quoted(values: list[Any], reason: str) -> bool:
    """An engine's message quotes a value that its column's type cannot hold."""
    literals = [label_text(value) for value in values if value is not None]
    return any(f"{quote}{text}{quote}" in reason for text in literals for quote in "'\"")


def _missing_name(cases: Cases, session: Session) -> str | None:
    """What to say if a source cannot be read, or lacks a column."""
    titles = ("source", "table of labels")
    for side, (source, names) in enumerate(zip(cases.sources, named_columns(cases), strict=False)):
        alone = cases.alone(side)
        if alone.is_csv:
            continue
        try:
            present = session.fetch(all_columns(alone, session.dialect)).names
        except StatementError as unreadable:
            # After an error, DuckDB may refuse everything until the transaction ends.
            return None if "abort" in str(unreadable) else _unreadable(source, str(unreadable))
        for name in names:
            if not session.dialect.has_name(present, name):
                fix = suggestion(name, present)
                if cases.kind == "counts" and "score_bits" in cases.columns:
                    fix += " For a table of bare counts, name `positives` and `negatives`."
                return f"The {titles[side]} has no column {name!r}. {fix}"
    return None


def _unreadable(source: Source, reason: str) -> str:
    if isinstance(source, str):
        fix = "Check the name, its schema and letter case, and your right to read it."
    else:
        fix = "Check that it can be read by itself."
    name = f" {str(source)!r}" if isinstance(source, str | Path) else ""
    return f"The source{name} cannot be read. {reason.rstrip('.')}. {fix}"


def _nothing_usable(cases: Cases, left_out: int, session: Session) -> ScoreSqlError:
    if not left_out and (own := cases.as_described).is_filtered:
        filters = ["`where`"] if own.where else []
        filters += ["the dates from `since` to `until` or `as_of`"] if own.dates else []
        return NoRowsError(
            f"There are no usable rows: no row of the source matches {' and '.join(filters)}. "
            "Check that filter, and that the scores have been loaded."
        )
    if cases.reference and cases.reference.by:
        return ScoreSqlError(
            "There are no usable rows: none has both a score and a group that the baseline has. "
            "Check that both sources spell the groups alike, or pool the baseline's groups "
            "(--pooled-baseline)."
        )
    if error := _nothing_mature(cases, session):
        return error
    labels = (
        _labels(cases, "label", session) if "label" in inspection.labels(cases).names else set()
    )
    seen = sorted(labels - {None})
    needed = " and ".join(dict.fromkeys(map(role_name, cases.labels + cases.numbers)))
    message = (
        f"There are no usable rows: none has a usable {needed}. "
        + (f"The labels are {_listed(seen)}. " if seen else "")
        + "Check the source, `where` and the columns named."
    )
    if cases.labels and not seen and cases.as_described.is_filtered:
        message = "There are no usable rows: none of those that the filter keeps has a label."
    is_unlabelled = labels and all(text.lower() == "nan" for text in seen)
    return (NoLabelsError if is_unlabelled else ScoreSqlError if left_out else NoRowsError)(message)


def _nothing_mature(cases: Cases, session: Session) -> NoLabelsError | None:
    if not (maturity := cases.maturity):
        return None
    statement = render(inspection.horizon_dates(cases), session.dialect)
    if not (first := without_time(session.fetch(statement, reads=[cases]).rows[0][0])):
        return None
    if (mature := first + dt.timedelta(maturity.days or 0)) <= maturity.last_known_day:
        return None
    if not maturity.days:
        return NoLabelsError(f"The first case was scored on {first}. Choose a later `as_of`.")
    return NoLabelsError(
        f"No case is mature on {maturity.last_known_day}. The first was scored on {first}, and "
        f"will be mature on {mature}. Wait until then, or choose a shorter horizon."
    )


def absent_class(cases: Cases, session: Session) -> ScoreSqlError | None:
    """Where no row is positive. The first labels to come may well be of one other class."""
    if len(seen := sorted(_labels(cases, "label", session) - {None})) < 2:
        return None
    return ScoreSqlError(
        f"No row is of the class {cases.label_values.positive!r}: the label column "
        f"{cases.column_text('label')} holds {_listed(seen)}. Spell the class as the column does."
    )


def _label_fix(cases: Cases) -> str:
    if cases.label_values.positive is None:
        return (
            "Unless the labels are 0/1, -1/1 or booleans, name the positive label with `positive`."
        )
    return (
        f"That is more than one value besides the positive {cases.label_values.positive!r}: check "
        "`positive`, or name the negative label or labels with `negative`. To take all other "
        "labels as negative, use `against_rest`."
    )


def _holding(cases: Cases, roles: list[str], session: Session) -> str:
    return " ".join(
        f"The {role} column {cases.column_text(role)} holds "
        f"{_listed(sorted(_labels(cases, role, session) - {None}))}."
        for role in roles
    )


def _labels(cases: Cases, role: str, session: Session) -> set[Any]:
    """The commonest, as text or None."""
    listing = inspection.labels(cases)
    rows = session.fetch(render(listing, session.dialect)).rows
    return {row[listing.names.index(role)] for row in rows}


def _listed(values: list[str]) -> str:
    shown = ", ".join(repr(value[:40]) for value in values[:12])
    return f"{shown} and more" if len(values) > 12 else shown
