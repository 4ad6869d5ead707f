"""Gathers a report's results, and writes its page."""

from collections.abc import Callable
from pathlib import Path

from scoresql._engines.connect import Database
from scoresql._present.files import write_whole
from scoresql._present.report import page
from scoresql._present.report.brief import Brief
from scoresql._tasks.report.gathering import gather


def write(
    brief: Brief,
    db: Database | None,
    file: Path,
    timeout: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> None:
    """Write the page, once every query has succeeded. `progress` is told of each step."""
    write_whole({file: page(gather(brief, db, timeout, progress)).encode(errors="replace")})
