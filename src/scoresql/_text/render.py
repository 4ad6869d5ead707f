"""A request as one statement."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from scoresql._arguments import choice
from scoresql._errors import ScoreSqlError
from scoresql._request import Cases, Request
from scoresql._text import sources
from scoresql._text.dialects import DIALECTS, Dialect
from scoresql._text.groups import Groups
from scoresql._text.templates import fill

# What the statement ends by selecting: the result, that with the count of excluded rows, its
# columns with no row, the outcome of the checks, or an error if they fail.
Selection = Literal["result", "run", "shape", "checks", "assertion"]


@dataclass
class Tuning:
    """Where the fast plans give way to the portable steps. No result depends on these."""

    # 16 bytes each, in every worker: far from the 1 GB that PostgreSQL allows an array.
    array_rows: int = 10_000_000
    # The largest share of the rows that is worth sorting: for AUC, and for runs of negatives.
    most_sorted_for_area: float = 0.5
    most_sorted_for_runs: float = 0.25
    sample_rows: int = 20_000
    # Significant bits that the scores of one band share: in the first pass, and on Spark.
    band_bits: int = 9
    partition_bits: int = 14


TUNING = Tuning()


def dialect_named(name: str) -> Dialect:
    return DIALECTS[choice("dialect", name, DIALECTS)]


def render(
    request: Request,
    dialect: Dialect,
    plan: str = "auto",
    selects: Selection = "result",
    *,
    key: Mapping[str, Any] | None = None,
    most_rows: int | None = None,
) -> str:
    cases = request.cases
    context = _reading(cases, dialect)
    spelled = sources.csv_label if cases.is_csv else lambda value: value
    squares = request.options.get("needs_squares", False) and context["weighted"]
    context |= {
        "metric": request.template,
        "selects": selects,
        "binary": cases.kind != "classes",
        "positive": None if cases.positive is None else dialect.label(spelled(cases.positive)),
        "negatives": [dialect.label(spelled(value)) for value in cases.negatives],
        "classes": [
            {"label": dialect.label(spelled(value)), "literal": dialect.literal(value)}
            for value in cases.classes
        ],
        "higher_is_positive": cases.higher_is_positive,
        "negated": [] if cases.higher_is_positive else ["score"],
        "squares": squares,
        "measures": ["positives", "negatives"] + ["positive_squares", "negative_squares"] * squares,
        "outputs": [
            *zip(context["by"].names, map(dialect.identifier, cases.by), strict=True),
            *zip(request.columns, request.columns, strict=True),
        ],
        "key": key or {},
        "order": list(request.order),
        "most_rows": most_rows,
        "guarded": request.template != "labels",
        "parallel": request.parallel,
        "tuning": TUNING,
        # Metrics set these for the steps that they include.
        **{"wants": [], "banding": None, "prefix": "", "baseline": None},
        **request.options,
    }
    read = [context["source"]]
    if request.baseline:
        # The two are checked as one table of weighted scores.
        baseline = _reading(request.baseline, dialect)
        read.append(baseline["source"])
        context |= {"current": _reading(cases, dialect), "baseline": baseline}
        context |= {"labels": [], "numbers": ["score", "weight"], "weighted": True}
        context["counted"] |= baseline["counted"]
    text = fill("statement", dialect, plan, **context)
    for source in [] if dialect.nests_with else read:
        _refuse_shadowing(source, text, dialect)
    return text


def probe(
    cases: Cases, dialect: Dialect, selects: Literal["columns", "types", "variety"], **options: Any
) -> str:
    return fill("probe", dialect, selects=selects, **_reading(cases, dialect), **options)


def _reading(cases: Cases, dialect: Dialect) -> dict[str, Any]:
    return {
        "source": sources.describe(cases, dialect),
        "by": Groups([f"group_{i}" for i in range(1, len(cases.by) + 1)]),
        "labels": cases.labels,
        "numbers": cases.numbers,
        "weighted": "weight" in cases.numbers,
        "counted": cases.kind == "counts",
    }


def _refuse_shadowing(source: sources.SourceSql, text: str, dialect: Dialect) -> None:
    """Where all subqueries share one WITH, a step would be read instead of a table of its name."""
    steps = "|".join(re.findall(r"^(\w+) AS \(", text.replace(source.steps, "", 1), re.MULTILINE))
    clash = rf'(?:\b(?:FROM|JOIN)\s+"?({steps})\b(?!"?\.)|\b({steps})\s+AS\s*\()'
    if steps and (found := re.search(clash, f"{source.steps} FROM {source.relation}", re.I)):
        raise ScoreSqlError(
            f"On {dialect.title} the name {found[1] or found[2]!r} clashes with a step of the "
            "query. Put the schema before a table's name, or rename the subquery."
        )
