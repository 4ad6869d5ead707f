"""The report's segments, named by round numbers and not by their rows' extreme values."""

import re
from itertools import pairwise

from scoresql._model.cases import Cases
from scoresql._present.kit.wording import exact
from scoresql._present.report.brief import Brief
from scoresql._present.report.findings import Row
from scoresql._tasks.report.queries import QueryRunner
from scoresql._tasks.report.rounding import between
from scoresql._tasks.report.stops import unpublished

_NUMBER = r"-?(?:[\d.]+(?:e[-+]?\d+)?|inf(?:inity)?)"
_ENDS = re.compile(f"({_NUMBER})(?: to ({_NUMBER}))?", re.IGNORECASE)


def renamed(ask: QueryRunner, brief: Brief, whole: Cases, segments: list[Row]) -> list[Row]:
    """A segment of one value keeps its name, which at least a hundred rows share."""
    ranged = {row["feature"] for row in segments if len(set(_ends(row))) > 1} - brief.categorical
    if not (features := {name: one for name, one in brief.features.items() if name in ranged}):
        return segments
    # A category may look like a range too.
    kinds = unpublished(ask)("information", whole, "kinds", features=features, bins=2, detail=True)
    numeric = {row["feature"]: features[row["feature"]] for row in kinds if row["kind"] == "range"}
    every = [row for row in segments if row["feature"] in numeric]
    if sum(row["n"] for row in every) < len(numeric) * ask.tables["summary"][0]["n"]:
        every = unpublished(ask)("segments", whole, "small segments", features=numeric, min_cases=1)
    names = {name: _names([row for row in every if row["feature"] == name]) for name in numeric}
    return [
        row | {"segment": names.get(row["feature"], {}).get(row["segment"], row["segment"])}
        for row in segments
    ]


def _ends(segment: Row) -> tuple[float, ...]:
    found = _ENDS.fullmatch(segment["segment"] or "")
    return (float(found[1]), float(found[2] or found[1])) if found else ()


def _names(segments: list[Row]) -> dict[str, str]:
    """The new names of one feature's ranges."""
    ranges = sorted(filter(_ends, segments), key=_ends)
    cuts = [exact(_cut(_ends(one)[1], _ends(other)[0])) for one, other in pairwise(ranges)]
    return {
        row["segment"]: _name(low, high)
        for row, (low, high) in zip(ranges, pairwise([None, *cuts, None]), strict=True)
        if " to " in row["segment"]
    }


def _cut(highest: float, next_lowest: float) -> float:
    """The names have six decimals, so neighbours may look equal. Then the cut is approximate."""
    cut = between(highest, next_lowest)
    return round(highest + 5e-7, 7) if cut is None else cut


def _name(low: str | None, high: str | None) -> str:
    if low and high:
        return f"{low} to {high}"
    if low:
        return f"over {low}"
    return f"under {high}" if high else "any value"
