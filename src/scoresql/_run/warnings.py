"""Warns of what the numbers do not show. Several results say each thing once."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from scoresql._metrics.request import Request, Table, counted, for_groups, group_name
from scoresql._model.cases import role_name
from scoresql._model.columns import Kind
from scoresql._model.errors import warn_caller

# For each period whose labels are not due yet, the rows that wait for theirs.
Waiting = Mapping[dt.date, int]


def warn(result: Table) -> None:
    warn_together([(result, {})])


def warn_together(results: Sequence[tuple[Table, Waiting]]) -> None:
    """Rows that wait for their labels get no warning."""
    # A result without periods that leaves out as many rows as another leaves out the same ones.
    waiting = {table.n_excluded: sum(rows.values()) for table, rows in results if rows}
    left_out: dict[int, str] = {}
    undefined = defaultdict[str, dict[str, None]](dict)
    cautions: dict[object, list[str]] = {}
    for table, periods in results:
        if (count := table.n_excluded - waiting.get(table.n_excluded, 0)) > 0:
            left_out.setdefault(count, _left_out(table.request, count))
        for names, place_and_reason in _undefined(table, periods):
            undefined[place_and_reason] |= dict.fromkeys(names)
        for caution in table.request.metric.warnings:
            cautions[caution] = cautions.get(caution) or list(caution(table))
    found = [
        *(note for table, _ in results for note in table.notes),
        *left_out.values(),
        *(
            f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} undefined (NULL){ending}"
            for ending, names in undefined.items()
        ),
        *(message for messages in cautions.values() for message in messages),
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


def _undefined(result: Table, waiting: Collection[dt.date]) -> Iterator[tuple[Sequence[str], str]]:
    """Each set of columns that some groups lack, with where and why."""
    request, may_lack = result.request, (Kind.SCORE, Kind.NAME)
    values = [
        n
        for n, k in request.columns.items()
        if k not in may_lack and n not in request.layout.not_requested
    ]
    lacking = defaultdict[tuple[str, ...], list[dict[str, Any]]](list)
    for row in (dict(zip(request.names, r, strict=True)) for r in result.rows if None in r):
        names = tuple(name for name in values if row[name] is None)
        if names and not (request.period_name and row[request.period_name] in waiting):
            lacking[names].append(row)
    keys = [*request.groups, *{"feature"} & set(request.columns)]
    for names, rows in lacking.items():
        groups = dict.fromkeys(group_name(row, keys) for row in rows)
        reason = _reason(names, all(row.get("n") == 0 for row in rows), request)
        first = request.names.index(names[0])
        is_everywhere = names in request.metric.undefined_everywhere and all(
            row[first] is None for row in result.rows
        )
        place = "" if is_everywhere else for_groups(list(groups))
        yield names, f"{place}: {reason}."


def _reason(names: tuple[str, ...], is_empty: bool, request: Request) -> str:
    reference = request.cases.reference
    if is_empty and reference and reference.by:
        return "the baseline has no labelled rows of that group, or the group has no scores"
    if is_empty:
        return "no row there is usable, as when its labels have not come yet"
    return request.metric.undefined_everywhere.get(names, request.metric.undefined)
