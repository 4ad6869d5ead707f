"""What can be said of a file before DuckDB reads it."""

from pathlib import Path

from scoresql._errors import ScoreSqlError


def check_file(path: Path) -> None:
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        raise ScoreSqlError(f"{path} is a workbook. Save the sheet as CSV (UTF-8).")
    if not path.is_file():
        raise ScoreSqlError(f"The file {path} does not exist. Check the path.")
