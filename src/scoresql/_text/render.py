"""Fills the templates in."""

from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any, Literal

import jinja2

from scoresql._arguments import choice
from scoresql._request import Request
from scoresql._text import sources
from scoresql._text.dialects import DIALECTS, Dialect
from scoresql._text.groups import Groups
from scoresql._text.tokens import without_blank_lines

# What the statement ends by selecting: the result, that with the count of excluded rows, the
# outcome of the checks, or no row of the source's chosen columns or of all its columns.
Selection = Literal["result", "run", "checks", "types", "columns"]


@dataclass
class Tuning:
    """Where the fast plans give way to the portable steps. No result depends on these."""

    # 16 bytes each, in every worker: far from the 1 GB that PostgreSQL allows an array.
    array_rows: int = 10_000_000
    sample_rows: int = 20_000


TUNING = Tuning()


def dialect_named(name: str) -> Dialect:
    return DIALECTS[choice("dialect", name, DIALECTS)]


def render(
    request: Request, dialect: Dialect, plan: str = "auto", selects: Selection = "result"
) -> str:
    environment = _environment(dialect)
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
        "parallel": None,
        "wants": [],
        "tuning": TUNING,
        **request.options,
    }

    def macros(*names: str) -> SimpleNamespace:
        modules = [
            environment.get_template(f"{name}.sql.j2").make_module(context) for name in names
        ]
        return SimpleNamespace(**{k: v for module in modules for k, v in vars(module).items()})

    context["d"] = macros("dialects/standard", f"dialects/{dialect.name}")
    context["x"] = macros("expressions")
    context["f"] = macros("formulas")
    plans = context["d"].plans if choice("plan", plan, ("auto", "portable")) == "auto" else []
    folders = [*(f"plans/{name}" for name in plans), "steps"]
    context["step"] = lambda *names: [f"{at}/{name}.sql.j2" for name in names for at in folders]
    frame = "probe.sql.j2" if selects in ("types", "columns") else "statement.sql.j2"
    return without_blank_lines(environment.get_template(frame).render(context), dialect)


@cache
def _environment(dialect: Dialect) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("scoresql", "sql_templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["number"] = dialect.number
    environment.filters["suffix"] = lambda text, ending: text + ending
    return environment
