"""What must be settled about a file before DuckDB reads it."""

from dataclasses import replace
from pathlib import Path

from scoresql._engines.session import Session, StatementError
from scoresql._errors import ScoreSqlError
from scoresql._request import Cases, Request, is_csv
from scoresql._text.render import probe
from scoresql._text.sources import named_columns

_MOST_TITLE_LINES = 10


def check_file(path: Path) -> None:
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods", ".numbers"):
        raise ScoreSqlError(f"{path} is a workbook. Save the sheet as CSV (UTF-8).")
    if path.suffix.lower() == ".zip":
        raise ScoreSqlError(f"{path} is a zip archive. Unpack it, or compress with gzip.")
    if not path.is_file():
        raise ScoreSqlError(f"The file {path} does not exist. Check the path.")
    if not path.stat().st_size:
        raise ScoreSqlError(f"The file {path} is empty.")


def with_headers(request: Request, session: Session) -> Request:
    """The request, knowing how many lines stand above each CSV file's header."""
    baseline = request.baseline and _with_headers(request.baseline, session)
    return replace(request, cases=_with_headers(request.cases, session), baseline=baseline)


def _with_headers(cases: Cases, session: Session) -> Cases:
    lines = {}
    for source, names in zip(cases.sources, named_columns(cases), strict=False):
        if not (isinstance(source, Path) and is_csv(source) and names):
            continue
        # The header is the first line that has a column asked for.
        for count in range(_MOST_TITLE_LINES + 1):
            alone = Cases(
                source, {}, {}, None, encoding=cases.encoding, title_lines={source: count}
            )
            try:
                header = session.fetch(probe(alone, session.dialect, "columns")).names
            except StatementError:
                continue
            if any(session.dialect.has_name(header, name) for name in names):
                lines[source] = count
                break
    return replace(cases, title_lines=lines)
