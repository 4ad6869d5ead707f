"""A request as one statement."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from scoresql._arguments import choice
from scoresql._errors import ScoreSqlError
from scoresql._request import Request
from scoresql._text import sources
from scoresql._text.dialects import DIALECTS, Dialect
from scoresql._text.groups import Groups
from scoresql._text.templates import fill

# What the statement ends by selecting: the result, that with the count of excluded rows, the
# outcome of the checks, or no row of the source's chosen columns or of all its columns.
Selection = Literal["result", "run", "checks", "types", "columns"]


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
    request: Request, dialect: Dialect, plan: str = "auto", selects: Selection = "result"
) -> str:
    cases = request.cases
    by = Groups([f"group_{i}" for i in range(1, len(cases.by) + 1)])
    spelled = sources.csv_label if cases.is_csv else lambda value: value
    context: dict[str, Any] = {
        "metric": request.template,
        "selects": selects,
        "source": sources.describe(cases, dialect),
        "by": by,
        "labels": cases.labels,
        "numbers": cases.numbers,
        "weighted": "weight" in cases.columns,
        "binary": True,
        "positive": None if cases.positive is None else dialect.label(spelled(cases.positive)),
        "negatives": [dialect.label(spelled(value)) for value in cases.negatives],
        "higher_is_positive": cases.higher_is_positive,
        "negated": [] if cases.higher_is_positive else ["score"],
        "outputs": [
            *zip(by.names, map(dialect.identifier, cases.by), strict=True),
            *zip(request.columns, request.columns, strict=True),
        ],
        "order": list(request.order),
        "guarded": request.template != "labels",
        "parallel": request.parallel,
        "wants": [],
        "measures": ["positives", "negatives"],
        "banding": None,
        "tuning": TUNING,
        **request.options,
    }

    frame = "probe" if selects in ("types", "columns") else "statement"
    text = fill(frame, dialect, plan, **context)
    if not dialect.nests_with:
        _refuse_shadowing(context["source"], text, dialect)
    return text


def _refuse_shadowing(source: sources.SourceSql, text: str, dialect: Dialect) -> None:
    """Where all subqueries share one WITH, a step would be read instead of a table of its name."""
    steps = "|".join(re.findall(r"^(\w+) AS \(", text.replace(source.steps, "", 1), re.MULTILINE))
    clash = rf'(?:\b(?:FROM|JOIN)\s+"?({steps})\b(?!"?\.)|\b({steps})\s+AS\s*\()'
    if steps and (found := re.search(clash, f"{source.steps} FROM {source.relation}", re.I)):
        raise ScoreSqlError(
            f"On {dialect.title} the name {found[1] or found[2]!r} clashes with a step of the "
            "query. Put the schema before a table's name, or rename the subquery."
        )
