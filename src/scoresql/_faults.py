"""Says what is wrong with the input, and how to put it right."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scoresql._engines.session import Session, StatementError
from scoresql._errors import ScoreSqlError, suggestion
from scoresql._files import check_lines
from scoresql._fragments import Sql
from scoresql._request import Cases, Request, Source, is_csv, label_listing
from scoresql._text.render import probe, render
from scoresql._text.sources import named_columns


def failed_check(fault: str, request: Request, session: Session) -> ScoreSqlError:
    """The error for a fault that the step `checks` reported."""
    cases = request.cases
    match fault:
        case "bad weight":
            weights = [column_text(c, "weight") for c in request.all_cases if "weight" in c.columns]
            message = (
                f"The {'weight column ' + weights[0] if weights else 'table of counts'} holds a "
                "negative or infinite value (or one over 1e290). "
                "Correct those rows, or leave them out with `where`."
            )
        case "extreme weights":
            message = "The weights are too large or small to be squared. Scale them nearer to 1."
        case "not probabilities":
            fix = "Pass a `threshold`." if request.name == "confusion" else "Convert them first."
            message = f"{request.name} needs probabilities, but not all scores lie in [0, 1]. {fix}"
        case "repeated keys":
            message = (
                "The table of labels has duplicate keys, which would multiply rows. "
                "Keep one row for each key, or name more key columns in `on`."
            )
        case "empty baseline":
            message = "The baseline has no usable rows. Check its source, score and `where`."
        case "no usable rows":
            message = _nothing_usable(cases, session)
        case "unknown label" | "unknown predicted":
            message = (
                f"{_holding(cases, [fault.split()[1]], session)} `probabilities` has only "
                f"{_listed(list(map(str, cases.classes)))}: name a column for every class."
            )
        case _:
            roles = ["label"] if fault == "unexpected label" else cases.labels
            message = f"{_holding(cases, roles, session)} {_label_fix(cases)}"
    return ScoreSqlError(message)


def refused(error: StatementError, request: Request, session: Session) -> ScoreSqlError:
    """A plainer error for a statement that the engine refused, if the cause can be found."""
    reason = str(error)
    for cases in request.all_cases:
        if message := _missing_name(cases, session):
            return ScoreSqlError(message)
    # A label that the column's type cannot hold is quoted in the engine's message.
    cases = request.cases
    wanted = cases.classes or ([1, 0] if cases.positive is None else [cases.positive])
    literals = [session.dialect.label(value).strip("'") for value in (*wanted, *cases.negatives)]
    is_quoted = any(f"{quote}{text}{quote}" in reason for text in literals for quote in "'\"")
    if cases.labels and (is_quoted or "ORA-01722" in reason):
        with suppress(StatementError):
            is_named = cases.positive is not None or cases.classes
            fix = "Name labels of that type, spelled alike." if is_named else _label_fix(cases)
            return ScoreSqlError(f"{_holding(cases, cases.labels, session)} {fix}")
    if "out of range" in reason and "weight" in cases.columns:
        return ScoreSqlError(f"{reason}. The weights span too wide a range: set the tiniest to 0.")
    return ScoreSqlError(reason.split("Invalid Input Error: ")[-1])


def _missing_name(cases: Cases, session: Session) -> str | None:
    """What to say if a source cannot be read, or lacks a column."""
    titles = ("source", "table of labels")
    for title, source, names in zip(titles, cases.sources, named_columns(cases), strict=False):
        if isinstance(source, Path) and is_csv(source):
            check_lines(source, cases, session)
            continue
        alone = replace(cases, source=source, label_table=None)
        try:
            present = session.fetch(probe(alone, session.dialect, "columns")).names
        except StatementError as unreadable:
            # After an error, DuckDB may refuse everything until the transaction ends.
            return None if "abort" in str(unreadable) else _unreadable(source, str(unreadable))
        for name in names:
            if not session.dialect.has_name(present, name):
                fix = suggestion(name, present)
                if cases.kind == "counts" and "score_bits" in cases.columns:
                    fix += " For a table of bare counts, name `positives` and `negatives`."
                return f"The {title} has no column {name!r}. {fix}"
    return None


def _unreadable(source: Source, reason: str) -> str:
    if isinstance(source, str):
        fix = "Check the name, its schema and letter case, and your right to read it."
    else:
        fix = "Check that it can be read by itself."
    name = f" {str(source)!r}" if isinstance(source, str | Path) else ""
    return f"The source{name} cannot be read. {reason.rstrip('.')}. {fix}"


def _nothing_usable(cases: Cases, session: Session) -> str:
    seen = _values_seen(cases, "label", session) if cases.labels else []
    if cases.labels and not seen and cases.where is not None:
        return "There are no usable rows: `where` matches none with a label."
    needed = " and ".join(cases.labels + cases.numbers)
    return (
        f"There are no usable rows: none has a usable {needed}. "
        + (f"The labels are {_listed(seen)}. " if seen else "")
        + "Check the source, `where` and the columns named."
    )


def _label_fix(cases: Cases) -> str:
    if cases.positive is None:
        return "Only 0/1, -1/1 and booleans are taken as they are: name one with `positive`."
    return (
        f"That is more than one value besides the positive {cases.positive!r}: check "
        "`positive`, or name the negative label or labels with `negative`."
    )


def _holding(cases: Cases, roles: list[str], session: Session) -> str:
    return " ".join(
        f"The {role} column {column_text(cases, role)} holds "
        f"{_listed(_values_seen(cases, role, session))}."
        for role in roles
    )


def _values_seen(cases: Cases, role: str, session: Session) -> list[str]:
    listing = label_listing(cases)
    rows = session.fetch(render(listing, session.dialect)).rows
    return sorted({row[listing.columns.index(role)] for row in rows} - {None})


def _listed(values: list[str]) -> str:
    return ", ".join(repr(value[:40]) for value in values[:12]) + " and more" * (len(values) > 12)


def column_text(cases: Cases, role: str) -> str:
    column = cases.columns.get(role, role)
    return repr(column.text if isinstance(column, Sql) else column)
