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
    lines = {
        source: count
        for source, names in zip(cases.sources, named_columns(cases), strict=False)
        if isinstance(source, Path) and is_csv(source) and names
        if (count := _title_lines(source, names, cases.encoding, session)) is not None
    }
    return replace(cases, title_lines=lines)


def _title_lines(
    path: Path, names: list[str], encoding: str | None, session: Session
) -> int | None:
    """The header is the first line that has a column asked for."""

    def header(skipped: int) -> list[str]:
        alone = Cases(path, {}, {}, None, encoding=encoding, title_lines={path: skipped})
        try:
            return session.fetch(probe(alone, session.dialect, "columns")).names
        except StatementError:
            return []

    for count in range(_MOST_TITLE_LINES + 1):
        found = header(count)
        if any(session.dialect.has_name(found, name) for name in names):
            # DuckDB looks past empty lines for the names, but would read the header as a row.
            while count < _MOST_TITLE_LINES and header(count + 1) == found:
                count += 1
            return count
    return None
