"""Warns of what the numbers do not show. Several results say each thing once."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from scoresql._metrics.request import Request, Table, counted, for_groups, group_name
from scoresql._model.cases import role_name
from scoresql._model.columns import Kind
from scoresql._model.errors import warn_caller
from scoresql._model.waiting import RIPE, Waiting


def warn(result: Table) -> None:
    warn_together([(result, {})])


def warn_together(results: Sequence[tuple[Table, Waiting]]) -> None:
    """Rows that wait for their labels get no warning."""
    left_out: dict[int, str] = {}
    undefined = defaultdict[str, dict[str, None]](dict)
    cautions: dict[str, str] = {}
    for table, waiting in results:
        request = table.request
        if (count := table.n_excluded - request.needs_labels * sum(waiting.values())) > 0:
            left_out.setdefault(count, _left_out(request, count))
        for names, place_and_reason in _undefined(table, waiting):
            undefined[place_and_reason] |= dict.fromkeys(names)
        for message in (text for caution in request.metric.warnings for text in caution(table)):
            # A daily AUC and a pooled one give the same caution with other decimals.
            cautions.setdefault(re.sub(r"\d+\.\d+", "", message), message)
    found = [
        *(note for table, _ in results for note in table.notes),
        *left_out.values(),
        *(
            f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} undefined (NULL){ending}"
            for ending, names in undefined.items()
        ),
        *cautions.values(),
        *(
            _why_empty(table.request)
            for table, _ in results
            if not (table.rows or table.is_partial)
        ),
    ]
    for message in dict.fromkeys(found):
        warn_caller(message)


def _why_empty(request: Request) -> str:
    return str(request.layout.if_empty or f"{request.name} is undefined: {request.why_empty}.")


def _left_out(request: Request, count: int) -> str:
    cases = request.cases
    labels = cases.labels if request.needs_labels else []
    roles = dict.fromkeys(map(role_name, labels + cases.numbers))
    if "predicted" in roles:
        roles.pop("probability", None)
    other_labels = ", or a label that is neither `positive` nor `negative`"
    if cases.reference and cases.reference.by:
        other_labels = ", or because the baseline has no labelled rows of their group"
    elif not cases.label_values.negatives or not labels:
        other_labels = ""
    if labels and cases.maturity:
        days, has_events = cases.maturity.days, "event_at" in cases.columns
        roles = dict.fromkeys(role for role in roles if not (has_events and role == "label"))
        roles["date"] = None
        other_labels += f", or as not yet {counted(days, 'day')} old" if days else ""
    return (
        f"{count:,} {'row was' if count == 1 else 'rows were'} left out "
        f"for a missing {' or '.join(roles)}{other_labels}."
    )


def _undefined(result: Table, waiting: Waiting) -> Iterator[tuple[Sequence[str], str]]:
    """Each set of columns that some groups lack, with where and why."""
    request, may_lack = result.request, (Kind.SCORE, Kind.NAME)
    values = [
        n
        for n, k in request.columns.items()
        if k not in may_lack and n not in request.layout.not_requested
    ]
    lacking = defaultdict[tuple[str, ...], list[dict[str, Any]]](list)
    shares = result.label_shares or [1] * len(result.rows)
    for cells, share in zip(result.rows, shares, strict=True):
        if None not in cells:
            continue
        row = dict(zip(request.names, cells, strict=True))
        waits = (share or 0) < RIPE and row[str(request.period_name)] in waiting
        if not waits and (names := tuple(name for name in values if row[name] is None)):
            lacking[names].append(row)
    keys = [*request.groups, *{"feature"} & set(request.columns)]
    for names, rows in lacking.items():
        groups = dict.fromkeys(group_name(row, keys) for row in rows)
        reason = _reason(names, all(map(_is_empty, rows)), request)
        first = request.names.index(names[0])
        is_everywhere = names in request.metric.undefined_everywhere and all(
            row[first] is None for row in result.rows
        )
        place = "" if is_everywhere else for_groups(list(groups))
        yield names, f"{place}: {reason}."


def _is_empty(row: dict[str, Any]) -> bool:
    return row.get("n") == 0 or all(row.get(cell) == 0 for cell in ("tp", "fp", "fn", "tn"))


def _reason(names: tuple[str, ...], is_empty: bool, request: Request) -> str:
    reference = request.cases.reference
    if is_empty and reference and reference.by:
        return "the baseline has no labelled rows of that group, or the group has no scores"
    if is_empty:
        return "no row there is usable, as when its labels have not come yet"
    return request.metric.undefined_everywhere.get(names, request.metric.undefined)
