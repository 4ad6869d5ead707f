"""Numbers and names as a reader sees them. The report's slider.js writes numbers the same way."""

import datetime as dt
import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from scoresql._metrics.request import counted
from scoresql._model.cases import Cases
from scoresql._model.fragments import Sql
from scoresql._model.period import Period
from scoresql._model.sources import Frame

UNDEFINED = "n/a"
CHECK_NAMES = {
    "freshness": "Fresh rows",
    "volume": "Number of rows",
    "duplicates": "Duplicates",
    "missing": "Missing values",
    "values": "Odd values",
    "labels": "Labels",
    "ranking": "Ranking",
    "calibration": "Calibration",
    "decisions": "Decisions",
    "score_shift": "Shift of the scores",
    "feature_shift": "Shift of a feature",
}


def amount(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def amounts(values: list[float]) -> list[str]:
    """A column with the same decimals throughout, and none where all are whole or large."""
    largest = max(values)
    is_whole = all(abs(value - round(value)) <= 1e-9 * largest for value in values)
    decimals = 0 if is_whole else max(0, 2 - math.floor(math.log10(largest)))
    return [f"{abs(value):,.{decimals}f}" for value in values]


def percent(share: float | None, decimals: int = 1) -> str:
    """A share that is not quite none or all is never rounded to that."""
    if share is None:
        return UNDEFINED
    gap = min(share, 1 - share) * 100
    if 1e-9 < gap < 1:
        decimals = max(decimals, -math.floor(math.log10(gap)) + (share < 0.5))
    return f"{share * 100:.{decimals}f}%"


def fixed(value: float | None, decimals: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:z.{decimals}f}"


def exact(threshold: float | None) -> str | None:
    """A rounded threshold may flag other cases than the page counts."""
    return (
        None if threshold is None else repr(threshold).removesuffix(".0").replace("inf", "Infinity")
    )


def span(row: Mapping[str, Any], name: str, write: Callable[[Any], str] = fixed) -> str:
    """A value's interval."""
    low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
    return UNDEFINED if low is None else f"{write(low)} to {write(high)}"


def p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else fixed(value)


def period_label(start: dt.date, period: Period) -> str:
    """For a table or an axis, whose heading says how long a period is."""
    return {
        "month": f"{start:%b} {start.year}",
        "quarter": f"Q{(start.month + 2) // 3} {start.year}",
        "year": str(start.year),
    }.get(period.every, str(start))


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def with_code(text: str) -> Markup:
    """A message's `names`, set as code."""
    return Markup(re.sub(r"`(\w+)`", r"<code>\1</code>", str(escape(text))))


def depth(share: float) -> str:
    return f"{100 * share:.3g}%"


def first_cases(share: float, cases: Cases) -> str:
    """Those that the model holds likeliest to be positive."""
    if cases.higher_is_positive:
        return f"The top {depth(share)} by score"
    return f"The {depth(share)} with the lowest scores"


def about(cases: Cases) -> dict[str, str | None]:
    """What was evaluated."""
    labels = cases.label_table
    return {
        "source": _name(cases.source),
        "labels": f"{_name(labels.source)}, joined on {', '.join(labels.on)}" if labels else None,
        "filter": _filter(cases.where),
        **{role: _text(column) for role, column in cases.columns.items()},
        "horizon": _horizon(cases),
        "positive": "1 or true"
        if cases.label_values.positive is None
        else str(cases.label_values.positive),
    }


def _horizon(cases: Cases) -> str | None:
    if not (horizon := cases.maturity):
        return None
    days = counted(horizon.days or 0, "day")
    return f"{days} from {_text(cases.columns['scored_at'])}, as of {horizon.last_known_day}"


def _filter(where: Sql | Mapping[str, tuple[Any, ...]] | None) -> str:
    if isinstance(where, Sql):
        return _text(where)
    return ", and ".join(
        f"{name} is "
        + (" or ".join("missing" if v is None else str(v) for v in values) or "nothing")
        for name, values in (where or {}).items()
    )


def _text(given: str | Sql) -> str:
    if isinstance(given, str):
        return given
    values = ", ".join(f":{name} is {value}" for name, value in given.values.items())
    return f"{given.text}, where {values}" if values else given.text


def _name(source: Any) -> str:
    if isinstance(source, str | Frame):
        return source if isinstance(source, str) else "a data frame"
    return source.name if isinstance(source, Path) else getattr(source, "fullname", "a query")


FILTERS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (amount, amounts, percent, fixed, exact, span, p_value, depth)},
    **{f.__name__: f for f in (first_cases, period_label, with_code)},
    "percent_span": lambda row, name: span(row, name, percent),
}
