"""The two requests of `diagnose` that are no metrics: its counts, and its findings as a table."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scoresql._model.cases import Cases
from scoresql._model.columns import amounts, names, rates, scores
from scoresql._model.metric import Metric
from scoresql._model.profile import Profile
from scoresql._model.request import Checks, Request

# A stored format: saved tables and JSON documents have these columns after the groups.
FINDINGS = names("check feature status since") | scores("value expected") | names("message")
_TYPES = {"since": "date", "value": "float64", "expected": "float64"}
_GROUP_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "float64",
    dt.datetime: "timestamp",
    dt.date: "date",
    str: "text",
    object: "decimal",
}


def daily_counts(cases: Cases) -> Request:
    cases = cases.reading("diagnose", *(["label"] if "label" in cases.labels else []), "score")
    columns = amounts("row_count n") | scores("lowest highest")
    if cases.is_weighted:
        columns |= amounts("total total_squares")
    if cases.labels:
        columns |= amounts("labelled positives negatives") | rates("expected expected_variance")
    if cases.labels and cases.is_weighted:
        columns |= amounts("positive_squares negative_squares")
    return Request(
        _COUNTS,
        "daily_counts",
        replace(cases, keeps_unlabelled=True),
        columns,
        {"names": list(columns)},
        negated=(),
        checks=Checks(squares=True),
    )


def findings(cases: Cases, rows: Sequence[tuple[Any, ...]]) -> Request:
    """It reads no source, but keeps `where`, which decides the saved rows that it may replace."""
    by = {name: name for name in cases.by_without_period}
    types = {name: _type_of([row[place] for row in rows]) for place, name in enumerate(by)}
    bare = Cases("scoresql_findings", {}, by, cases.where)
    known = bare.probed(Profile(dict(zip(bare.group_keys, types.values(), strict=True))))
    types |= {name: _TYPES.get(name, "text") for name in FINDINGS}
    return Request(_FINDINGS, "findings", known, FINDINGS, {"rows": rows, "types": types})


def _type_of(values: list[Any]) -> str:
    value = next((value for value in values if value is not None), "")
    return next(name for type_, name in _GROUP_TYPES.items() if isinstance(value, type_))


_COUNTS = Metric("counts", "What is scored and labelled on each day.", "", daily_counts, [])
_FINDINGS = Metric("diagnose", "Which models need attention.", "", findings, [])
