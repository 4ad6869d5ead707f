"""Warns of what the numbers do not show."""

import re
import warnings

from scoresql._errors import ScoreSqlWarning
from scoresql._formats import group_name
from scoresql._request import Request
from scoresql._result import Result

# NULL here is no undefined value: the origin of a curve, an open end, or the rows left out.
_MAY_BE_NULL = {"threshold", "low", "high", "score"}
_REASONS = {
    "best_threshold": "no threshold meets the goal, or a class or a side of it has no cases",
    "compare": "a class has too few cases, or the two scores rank all cases alike",
    "stability": "the group lacks usable rows here or in the baseline, or the baseline is constant",
    "per_class": "a class is never predicted, or never observed",
}


def warn(request: Request, result: Result, *, is_whole: bool = True) -> None:
    is_empty = is_whole and not len(result)
    empty = f"{request.name} is undefined: it has no usable rows of any weight." * is_empty
    for message in filter(None, [_left_out(request, result), _undefined(request, result), empty]):
        warnings.warn(message, ScoreSqlWarning, stacklevel=3)


def _left_out(request: Request, result: Result) -> str | None:
    if not result.n_excluded:
        return None
    cases = request.cases
    roles = dict.fromkeys(re.sub(r"_\d+$", "", role) for role in cases.labels + cases.numbers)
    other_labels = ", or a label that is neither `positive` nor `negative`"
    return (
        f"{result.n_excluded:,} {'row was' if result.n_excluded == 1 else 'rows were'} left out "
        f"for a missing {' or '.join(roles)}{other_labels if cases.negatives else ''}."
    )


def _undefined(request: Request, result: Result) -> str | None:
    keys = list(request.cases.by)
    rows = [dict(zip(result._columns, row, strict=True)) for row in result._rows if None in row]
    values = [name for name in request.columns if name not in _MAY_BE_NULL]
    names = [name for name in values if any(row[name] is None for row in rows)]
    if not names:
        return None
    groups = dict.fromkeys(
        group_name(row, keys) for row in rows if any(row[name] is None for name in names)
    )
    shown = "; ".join(list(groups)[:5]) + (f" and {len(groups) - 5:,} more" * (len(groups) > 5))
    reason = _REASONS.get(request.name, "a class, or a side of the threshold, has too few cases")
    if set(names) <= {"brier", "log_loss"}:
        shown, reason = "", "the scores are not probabilities"
    return (
        f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} undefined (NULL)"
        f"{' for ' + shown if shown else ''}: {reason}."
    )
