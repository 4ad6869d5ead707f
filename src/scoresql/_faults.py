"""Says what is wrong with the input, and how to put it right."""

from pathlib import Path

from scoresql._engines.session import Session, StatementError
from scoresql._errors import ScoreSqlError, suggestion
from scoresql._fragments import Sql
from scoresql._request import Cases, Request, label_listing
from scoresql._text.render import render


def check_file(path: Path) -> None:
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        raise ScoreSqlError(f"{path} is a workbook. Save the sheet as CSV (UTF-8).")
    if not path.is_file():
        raise ScoreSqlError(f"The file {path} does not exist. Check the path.")


def check_types(request: Request, session: Session) -> None:
    """Refuse text and the like where a number is needed, which an engine might convert unasked."""
    probe = session.fetch(render(request, session.dialect, selects="types"))
    roles = request.cases.columns
    for role, other in zip(roles, probe.other_types[-len(roles) :], strict=True):
        if other and role in request.cases.numbers:
            raise ScoreSqlError(
                f"The {role} column {_named(request.cases, role)} is of type {other}. "
                'Name a numeric column, or convert it with Sql("CAST(... AS ...)").'
            )


def failed_check(fault: str, request: Request, session: Session) -> ScoreSqlError:
    """The error for a fault that the step `checks` reported."""
    cases = request.cases
    if fault == "bad weight":
        return ScoreSqlError(
            f"The weight column {_named(cases, 'weight')} holds a negative or infinite value "
            "(or one over 1e290). Correct those rows, or leave them out with `where`."
        )
    if fault == "not probabilities":
        fix = "Pass a `threshold`." if request.name == "confusion" else "Convert them first."
        return ScoreSqlError(
            f"{request.name} needs probabilities here, but not all scores lie in [0, 1]. {fix}"
        )
    if fault == "no usable rows":
        seen = _values_seen("label", request, session) if cases.labels else []
        if cases.labels and not seen and cases.where is not None:
            return ScoreSqlError("There are no usable rows: `where` matches none with a label.")
        return ScoreSqlError(
            f"There are no usable rows: none has a usable {' and '.join(cases.columns)}. "
            + (f"The labels are {_listed(seen)}. " if seen else "")
            + "Check the source, `where` and the columns named."
        )
    return _label_error(fault.removeprefix("unexpected "), request, session)


def refused(error: StatementError, request: Request, session: Session) -> ScoreSqlError:
    """A plainer error for a statement that the engine refused, if the cause can be found."""
    cases = request.cases
    try:
        present = session.fetch(render(request, session.dialect, selects="columns")).names
    except StatementError as unreadable:
        return _source_error(cases, str(unreadable if "abort" not in str(unreadable) else error))
    filtered = [] if cases.where is None or isinstance(cases.where, Sql) else list(cases.where)
    for name in [*cases.columns.values(), *cases.by.values(), *filtered]:
        if isinstance(name, str) and not _is_among(name, present, session):
            return ScoreSqlError(f"The source has no column {name!r}. {suggestion(name, present)}")
    # A label that the column's type cannot hold is quoted in the engine's message.
    wanted = [1, 0] if cases.positive is None else [cases.positive, *cases.negatives]
    literals = [session.dialect.label(value).strip("'") for value in wanted]
    if "ORA-01722" in str(error) or any(
        f"{quote}{text}{quote}" in str(error) for text in literals for quote in "'\""
    ):
        try:
            return _label_error(cases.labels[-1], request, session, is_mistyped=True)
        except (StatementError, IndexError):
            pass
    if "out of range" in str(error) and "weight" in cases.columns:
        return ScoreSqlError(f"{error}. The weights span too wide a range: set the tiniest to 0.")
    return ScoreSqlError(str(error).split("Invalid Input Error: ")[-1])


def _is_among(name: str, present: list[str], session: Session) -> bool:
    if session.dialect.name == "postgresql":
        return name in present
    # SQLAlchemy reports Oracle's upper-case names in lower case; the other engines ignore case.
    if session.dialect.name == "oracle":
        return name in present or (name.isupper() and name.lower() in present)
    return name.lower() in map(str.lower, present)


def _source_error(cases: Cases, reason: str) -> ScoreSqlError:
    if cases.is_csv:
        fix = "Save it as UTF-8 CSV, with a header and the same number of fields in each row."
    elif isinstance(cases.source, str):
        fix = "Check the name, its schema and letter case, and your right to read it."
    else:
        fix = "Check that it can be read by itself."
    name = f" {str(cases.source)!r}" if isinstance(cases.source, str | Path) else ""
    return ScoreSqlError(f"The source{name} cannot be read. {reason.rstrip('.')}. {fix}")


def _label_error(
    role: str, request: Request, session: Session, *, is_mistyped: bool = False
) -> ScoreSqlError:
    cases = request.cases
    roles = cases.labels if is_mistyped or role == "predicted" else [role]
    holds = " ".join(
        f"The {each} column {_named(cases, each)} holds "
        f"{_listed(_values_seen(each, request, session))}."
        for each in roles
    )
    if cases.positive is None:
        fix = "Only 0/1, -1/1 and booleans are taken as they are: name the positive label with "
        return ScoreSqlError(f"{holds} {fix}`positive`.")
    if is_mistyped:
        return ScoreSqlError(f"{holds} `positive` and `negative` must be values of that type.")
    return ScoreSqlError(
        f"{holds} That is more than one value besides the positive {cases.positive!r}: check "
        "`positive`, or name the negative label or labels with `negative`."
    )


def _values_seen(role: str, request: Request, session: Session) -> list[str]:
    listing = label_listing(request.cases)
    rows = session.fetch(render(listing, session.dialect)).rows
    return sorted({row[listing.columns.index(role)] for row in rows} - {None})


def _listed(values: list[str]) -> str:
    return ", ".join(repr(value[:40]) for value in values[:12]) + " and more" * (len(values) > 12)


def _named(cases: Cases, role: str) -> str:
    column = cases.columns[role]
    return repr(column.text if isinstance(column, Sql) else column)
