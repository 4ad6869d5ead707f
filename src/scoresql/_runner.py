"""Runs a request on a session, and warns of what the numbers do not show."""

import math
import warnings
from decimal import Decimal
from typing import Any

from scoresql import _faults
from scoresql._engines.session import Session, StatementError
from scoresql._errors import ScoreSqlError, ScoreSqlWarning
from scoresql._request import Request
from scoresql._result import Result
from scoresql._text.render import render

_WHOLE_COLUMNS = {"n", "n_excluded", "bin"}


def run(request: Request, session: Session, plan: str) -> Result:
    statement = render(request, session.dialect, plan, "run")
    try:
        if not request.cases.is_csv:
            _faults.check_types(request, session)
        rows = session.fetch(statement).rows
        if rows:
            n_excluded = rows[0][-1]
        else:
            checks = render(request, session.dialect, "portable", "checks")
            [(fault, n_excluded)] = session.fetch(checks).rows
            if fault:
                raise _faults.failed_check(fault, request, session)
    except StatementError as error:
        raise _faults.refused(error, request, session) from None
    names = (*request.cases.by, *request.columns)
    groups = len(request.cases.by)
    plain = [(*row[:groups], *map(_plain, request.columns, row[groups:-1])) for row in rows]
    return Result(names, plain, int(n_excluded))


def explain(request: Request, session: Session, plan: str) -> str:
    statements = session.dialect.explaining(render(request, session.dialect, plan))
    try:
        return "\n".join(row[-1] or "" for row in session.fetch(*statements).rows)
    except StatementError as error:
        raise _faults.refused(error, request, session) from None


def _plain(name: str, value: Any) -> Any:
    if not isinstance(value, int | float | Decimal):
        return value
    if math.isnan(value):
        raise ScoreSqlError(f"{name} overflowed. Scale the weights nearer to 1.")
    return int(value) if name in _WHOLE_COLUMNS else float(value)


def warn(request: Request, result: Result) -> None:
    for message in filter(None, [_left_out(request, result), _undefined(request, result)]):
        warnings.warn(message, ScoreSqlWarning, stacklevel=3)


def _left_out(request: Request, result: Result) -> str | None:
    if not result.n_excluded:
        return None
    other_labels = ", or a label that is neither `positive` nor `negative`"
    return (
        f"{result.n_excluded:,} {'row was' if result.n_excluded == 1 else 'rows were'} left out "
        f"for a missing {' or '.join(request.cases.columns)}"
        f"{other_labels if request.cases.negatives else ''}."
    )


def _undefined(request: Request, result: Result) -> str | None:
    rows = result.to_dicts()
    if not rows:
        return f"{request.name} is undefined: every weight is 0."
    # A NULL threshold is the origin of a curve, or stands for predicted labels.
    names = [c for c in request.columns if c != "threshold" and any(r[c] is None for r in rows)]
    if not names:
        return None
    groups = dict.fromkeys(
        ", ".join(f"{key}={row[key]!r}" for key in request.cases.by)
        for row in rows
        if any(row[name] is None for name in names)
    )
    shown = "; ".join(list(groups)[:5]) + (f" and {len(groups) - 5:,} more" * (len(groups) > 5))
    if set(names) <= {"brier", "log_loss"}:
        return "brier and log_loss are undefined (NULL): the scores are not probabilities."
    return (
        f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} undefined (NULL)"
        f"{' for ' + shown if shown else ''}: "
        "a class, or a side of the threshold, has too few cases."
    )
