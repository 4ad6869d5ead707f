"""Warns of what the numbers do not show."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from scoresql._model.columns import Kind
from scoresql._model.errors import warn_caller
from scoresql._model.request import Request, Table, group_name

# Each AUC of a result, with whose it is and the argument that gives its direction.
_DIRECTIONS = {
    "roc_auc": ("An", "higher_is_positive"),
    "other_roc_auc": ("The other score's", "other_higher_is_positive"),
    "baseline_roc_auc": ("The baseline's", "higher_is_positive"),
}
_NO_PROBABILITIES = "the scores are not probabilities"


def warn(result: Table, *, is_whole: bool = True) -> None:
    request, is_empty = result.request, is_whole and not result.rows
    empty = request.if_empty or f"{request.name} is undefined: it has no usable rows of any weight."
    found = [
        *result.notes,
        _left_out(request, result),
        *(_reversed(result, name) for name in _DIRECTIONS),
        *_undefined(request, result),
        _perfect_area(result),
        _effective_size(request),
    ]
    for message in filter(None, [*found, str(empty) * is_empty]):
        warn_caller(message)


def _left_out(request: Request, result: Table) -> str | None:
    if not result.n_excluded:
        return None
    cases = request.cases
    labels = cases.labels if request.needs_labels else []
    roles = dict.fromkeys(re.sub(r"_\d+$", "", role) for role in labels + cases.numbers)
    other_labels = ", or a label that is neither `positive` nor `negative`"
    if cases.reference and cases.reference.by:
        other_labels = ", or because the reference has no labelled rows of their group"
    elif not cases.negatives or not labels:
        other_labels = ""
    of_queue = " They take no place in the budget; `top` ranks every scored row."
    return (
        f"{result.n_excluded:,} {'row was' if result.n_excluded == 1 else 'rows were'} left out "
        f"for a missing {' or '.join(roles)}{other_labels}."
        + of_queue
        * (request.options.get("goal") == "top")
    )


def _reversed(result: Table, name: str) -> str | None:
    """An AUC, over all groups, that is further under 0.5 than chance is likely to take it."""
    if result.request.metric.is_multiclass or not {"n", name} <= set(result.request.columns):
        return None
    rows = [row for row in result.to_dicts() if row[name] is not None]
    if name == "other_roc_auc" and "other" in result.request.columns and rows:
        lowest = min(rows, key=lambda row: row[name])["other"]
        rows = [row for row in rows if row["other"] == lowest]
    if not (n := sum(row["n"] for row in rows)):
        return None
    area = sum(row["n"] * row[name] for row in rows) / n
    if area >= 0.5 - min(0.1, max(0.02, 3 / n**0.5)):
        return None
    whose, argument = _DIRECTIONS[name]
    return (
        f"{whose} AUC of {area:.3f} is clearly under the 0.5 of chance. The likely causes are the "
        f"direction of the score (`{argument}`) and the label named as `positive`."
    )


def _effective_size(request: Request) -> str | None:
    if not (request.metric.uses_effective_size and request.needs_squares):
        return None
    return (
        f"With weights, the intervals and tests of {request.name} use the effective sample size: "
        "the squared sum of the weights over the sum of their squares. Weights are not counts."
    ) * ("weight" in request.cases.columns)


def _perfect_area(result: Table) -> str | None:
    if "difference_low" not in result.request.columns:
        return None
    areas = (row.get(name) for row in result.to_dicts() for name in _DIRECTIONS)
    if not any(area is not None and min(area, 1 - area) < 1e-12 for area in areas):
        return None
    return (
        "An AUC of exactly 0 or 1 has a standard error of 0 by DeLong's method, so on few cases "
        "the interval of the difference is too narrow, and its p-value too small."
    )


def _undefined(request: Request, result: Table) -> Iterator[str]:
    """A warning for each set of columns that some groups lack."""
    may_lack = (Kind.SCORE, Kind.NAME)
    values = [
        n for n, k in request.columns.items() if k not in may_lack and n not in request.unasked
    ]
    lacking = defaultdict[tuple[str, ...], list[dict[str, Any]]](list)
    for row in (dict(zip(request.names, r, strict=True)) for r in result.rows if None in r):
        if names := tuple(name for name in values if row[name] is None):
            lacking[names].append(row)
    for names, rows in lacking.items():
        groups = dict.fromkeys(group_name(row, request.groups) for row in rows)
        reason = _reason(names, all(row.get("n") == 0 for row in rows), request)
        shown = "; ".join(list(groups)[:5])
        shown += f" and {len(groups) - 5:,} more" if len(groups) > 5 else ""
        place = f" for {shown}" if shown and reason != _NO_PROBABILITIES else ""
        verb = "is" if len(names) == 1 else "are"
        yield f"{', '.join(names)} {verb} undefined (NULL){place}: {reason}."


def _reason(names: tuple[str, ...], is_empty: bool, request: Request) -> str:
    reference = request.cases.reference
    if is_empty and reference and reference.by:
        return "the reference has no labelled rows of that group, or the group has no scores"
    if is_empty:
        return "no row there is usable, as when its labels have not come yet"
    if set(names) <= {"brier", "log_loss"}:
        return _NO_PROBABILITIES
    return request.metric.undefined
