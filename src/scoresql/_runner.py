"""Runs a request on a session."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from scoresql import _column_types, _faults
from scoresql._engines.session import Session, StatementError
from scoresql._errors import ScoreSqlError
from scoresql._files import with_headers
from scoresql._request import Request
from scoresql._result import Result
from scoresql._text.render import probe, render

MAX_ROWS = 1_000_000

_WHOLE = {"n", "n_excluded", "bin", "positive_rows", "negative_rows", "score_bits"}
_CLASSES = {"actual", "predicted", "label"}
NOT_FRACTIONS = _WHOLE | _CLASSES


def run(request: Request, session: Session, plan: str, max_rows: int = MAX_ROWS) -> Result:
    request = with_headers(request, session)
    statement = render(request, session.dialect, plan, "run", most_rows=max_rows + 1)
    with explained(request, session):
        _refuse_early(request, session, max_rows)
        rows = session.fetch(statement).rows
        if len(rows) > max_rows:
            raise too_many_rows(max_rows)
        return result_of(request, session, rows)


def explain(request: Request, session: Session, plan: str) -> str:
    request = with_headers(request, session)
    statements = session.dialect.explaining(render(request, session.dialect, plan))
    with explained(request, session):
        return "\n".join(row[-1] or "" for row in session.fetch(*statements).rows)


@contextmanager
def explained(request: Request, session: Session) -> Iterator[None]:
    """Check the columns' types first, and look for the cause if the engine refuses a statement."""
    try:
        for cases in request.all_cases:
            _column_types.check(cases, session)
        yield
    except StatementError as error:
        raise _faults.refused(error, request, session) from None


def result_of(request: Request, session: Session, rows: Sequence[tuple[Any, ...]]) -> Result:
    """A result from rows that end in the count of excluded rows. With none, the checks say why."""
    if rows:
        n_excluded = rows[0][-1]
    else:
        checks = render(request, session.dialect, "portable", "checks")
        [(fault, n_excluded)] = session.fetch(checks).rows
        if fault:
            raise _faults.failed_check(fault, request, session)
    names = (*request.cases.by, *request.columns)
    columns = [[row[place] for row in rows] for place in range(len(names))]
    for place, name in enumerate(request.columns, len(request.cases.by)):
        columns[place] = _plain(name, columns[place], request)
    return Result(request, list(zip(*columns, strict=True)), int(n_excluded))


def too_many_rows(max_rows: int) -> ScoreSqlError:
    return ScoreSqlError(
        f"The result has more than {max_rows:,} rows. Group by fewer values, ask for fewer points "
        "or bins; or, outside a report, save it in the database or raise `max_rows` (--max-rows)."
    )


def _refuse_early(request: Request, session: Session, max_rows: int) -> None:
    """Where the first rows already hold too many groups or scores, nothing is sorted."""
    keys = [f"group_{i}" for i in range(1, len(request.cases.by) + 1)]
    if request.options.get("points", request.options.get("decimals", 0)) is None:
        keys.append("score")
    if not keys or request.cases.is_csv:
        return

    def variety(rows: int) -> int:
        statement = probe(request.cases, session.dialect, "variety", keys=keys, rows=rows)
        return int(session.fetch(statement).rows[0][0])

    # Rows that will be left out are counted here too, hence the margin.
    if variety(20_000) > 16_000 and variety(3 * max_rows) > 2 * max_rows:
        raise too_many_rows(max_rows)


def _plain(name: str, values: list[Any], request: Request) -> list[Any]:
    if name in _CLASSES:
        # A CSV file's labels are read as text.
        is_text = request.cases.is_csv and not request.cases.classes
        is_whole = is_text and all(re.fullmatch(r"0|-?[1-9]\d*", value) for value in values)
        return list(map(int, values)) if is_whole else values
    if any(isinstance(value, float | Decimal) and math.isnan(value) for value in values):
        raise ScoreSqlError(f"{name} overflowed. Scale the weights nearer to 1.")
    kind = int if name in _WHOLE else float
    return [None if value is None else kind(value) for value in values]
