"""The findings of `diagnose` as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from scoresql._metrics.request import refuse_taken_names
from scoresql._model.cases import NUMBER_TYPES, TIME_TYPES, Cases
from scoresql._model.columns import Columns, names, scores
from scoresql._model.listing import Listing

# A stored format: saved tables and JSON documents have these columns after the groups.
FINDINGS = names("check feature status since") | scores("value expected") | names("message")
INCIDENTS = names("incident state status since cause feature segment message")
_TYPES = {"since": "date", "value": "float64", "expected": "float64"}


def findings(
    cases: Cases,
    rows: Sequence[tuple[Any, ...]],
    group_types: Mapping[str, str] | None = None,
    columns: Columns = FINDINGS,
) -> Listing:
    """`group_types` are those of the source's `by` columns."""
    groups = list(cases.by_without_period)
    refuse_taken_names(groups, FINDINGS, "diagnose")
    # A group may well be called state or segment, and its findings must keep that name.
    groups = [f"{name}_group" if name in columns else name for name in groups]
    types = {
        name: _saved_type((group_types or {}).get(own), [row[place] for row in rows])
        for place, (name, own) in enumerate(zip(groups, cases.by_without_period, strict=True))
    }
    types |= {name: _TYPES.get(name, "text") for name in columns}
    return Listing(groups, columns, types, rows)


def _saved_type(type_: str | None, values: list[Any]) -> str:
    """Findings may go to another engine, so a type that not all have, such as UUID, is text."""
    if type_ in ("integer", "decimal") and any(v and abs(v) >= 2**63 for v in values):
        return "decimal"
    # Oracle's plain NUMBER gives an int for a whole number.
    if type_ == "decimal" and set(map(type, values)) - {type(None)} == {int}:
        return "integer"
    return type_ if type_ and type_ in (*NUMBER_TYPES, *TIME_TYPES, "boolean") else "text"
