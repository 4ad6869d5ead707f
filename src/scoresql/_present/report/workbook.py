"""The report as a workbook: the verdict, and a sheet for each query's result."""

import datetime as dt
import io
import math
import re
from dataclasses import asdict
from decimal import Decimal
from typing import Any

from scoresql._present.kit import wording
from scoresql._present.report import cautions, verdict
from scoresql._present.report.findings import Findings, Row
from scoresql._version import __version__

_LONGEST_SHEET_NAME = 31


def workbook(found: Findings) -> bytes:
    import xlsxwriter

    # Users' text stays text.
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options | {"default_date_format": "yyyy-mm-dd"}) as book:
        heading = book.add_format({"bold": True, "bottom": 1})
        for place, (title, rows) in enumerate(_tables(found).items(), 1):
            name = re.sub(r"[][:*?/\\'\x00-\x1f]", " ", f"{place} {title}")
            sheet = book.add_worksheet(name[:_LONGEST_SHEET_NAME].strip())
            for line, values in enumerate([list(rows[0]), *(row.values() for row in rows)]):
                for column, value in enumerate(map(_cell, values)):
                    write = sheet.write_string if isinstance(value, str) else sheet.write
                    write(line, column, value, None if line else heading)
            sheet.freeze_panes(1, 0)
            sheet.autofit(600)
    return file.getvalue()


def _tables(found: Findings) -> dict[str, list[Row]]:
    facts = {
        "title": found.brief.title,
        "status": verdict.status(found),
        "conclusion": verdict.conclusion(found),
        "notes": found.brief.notes,
        "threshold": " ".join(cautions.moved_threshold(found) or ()),
        **wording.about(found.cases),
        "first day": min(found.days, default=None),
        "last day": max(found.days, default=None),
        **{f"limit of {check}": limit for check, limit in asdict(found.brief.limits).items()},
        "engine": found.engine,
        "made on": dt.datetime.now(dt.UTC).date(),
        "scoresql": __version__,
    }
    names = ("check", "feature", "status", "since", "value", "expected", "message")
    tables = {
        "about": [{"name": name, "value": value} for name, value in facts.items() if value],
        "findings": [
            {"group": one.name} | dict(zip(names, one.row[len(one.group) :], strict=True))
            for one in found.verdicts
        ],
        "gates": [
            {
                "gate": one.gate.text,
                "passes": one.passes,
                "value": one.value,
                "message": one.message,
            }
            for one in found.brief.trials
        ],
        **{title: rows for title, rows in found.tables.items() if not title.startswith("checks")},
    }
    return {title: rows for title, rows in tables.items() if rows}


def _cell(value: Any) -> Any:
    """A sheet has no infinity, no time zones and no lists."""
    if isinstance(value, float | Decimal):
        return value if math.isfinite(value) else str(value)
    is_plain = value is None or type(value) in (bool, int, dt.date)
    return value if is_plain else str(value)
