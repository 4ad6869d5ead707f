"""Gathers a report's results, and writes its page or workbook."""

from collections.abc import Callable
from pathlib import Path

from scoresql._engines.connect import Database
from scoresql._present.files import write_whole
from scoresql._present.report import page
from scoresql._present.report.brief import Brief
from scoresql._present.report.workbook import workbook
from scoresql._tasks.report.gathering import gather


def write(
    brief: Brief,
    db: Database | None,
    file: Path,
    timeout: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> None:
    """Write the file, once every query has succeeded. `progress` is told of each step."""
    found = gather(brief, db, timeout, progress)
    is_workbook = file.suffix.lower() == ".xlsx"
    write_whole({file: workbook(found) if is_workbook else page(found).encode(errors="replace")})
