"""The filters that the templates use to write values and lists."""

import datetime as dt
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from statistics import NormalDist
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import pass_context

from scoresql._model.parameters import Parameter
from scoresql._render.dialect import Dialect, wrapped
from scoresql._render.tokens import verbatim


def of(dialect: Dialect) -> dict[str, Callable[..., Any]]:
    # With a context, Jinja does not work them out as it compiles, which is once for all dialects.
    return {
        "number": pass_context(lambda _, value: dialect.number(value)),
        "literal": pass_context(lambda _, value: dialect.literal(value)),
        "name": pass_context(lambda _, name: verbatim(dialect.identifier(name))),
        "label": pass_context(lambda _, value: dialect.label(value)),
        "stored_name": pass_context(lambda _, name: dialect.literal(dialect.stored_name(name))),
        "verbatim": verbatim,
        "nested": lambda text, width: str(text).replace("\n", "\n" + " " * width),
        "wrapped": lambda *given: wrapped(*given).replace("\n", "\n    "),
        # For a list that starts its line, and so needs no hanging indent.
        "flush": wrapped,
        "lines": ",\n".join,
        "aliased": _aliased,
        "prefix": lambda text, beginning: beginning + text,
        "suffix": lambda text, ending: text + ending,
        "zip": lambda one, other: list(zip(one, other, strict=True)),
        "transposed": lambda lists: list(zip(*lists, strict=True)),
        "looked_up": lambda key, mapping, otherwise: mapping.get(key, otherwise),
        "merge": _merge,
        "float32": float32,
        "pieces": _pieces,
        "normal_tail": lambda z: float(f"{NormalDist().cdf(-z):.12g}"),
        "plus_days": _plus_days,
        "schema_of": _schema_of,
        "dollar_quoted": _dollar_quoted,
        "midnight_in": _midnight_in,
    }


def is_number_text(quoted: str) -> bool:
    return bool(re.fullmatch(r"'-?(0|[1-9]\d*)(\.\d+)?'", quoted))


def _aliased(values: Iterable[Any], names: Iterable[str]) -> list[str]:
    pairs = zip(map(str, values), names, strict=True)
    return [value if value == name else f"{value} AS {name}" for value, name in pairs]


def _merge(*mappings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for mapping in mappings for name, value in mapping.items()}


def _plus_days(day: dt.date | Parameter, count: int) -> Any:
    return day.then("day", count) if isinstance(day, Parameter) else day + dt.timedelta(count)


def _schema_of(table: str) -> str:
    """The part before the last one of a name in SQL, if it has one."""
    parts = re.findall(r'"(?:[^"]|"")*"|[^.]+', table)
    return str(parts[-2]) if len(parts) > 1 else ""


def _dollar_quoted(text: str, tag: str) -> str:
    """With a tag that the text does not hold."""
    while f"${tag}" in text:
        tag += "_"
    return f"${tag}$\n{text}\n${tag}$"


def _midnight_in(day: dt.date, zone: str) -> dt.datetime:
    """The instant at which the day begins there, in UTC."""
    return dt.datetime.combine(day, dt.time(), ZoneInfo(zone)).astimezone(dt.UTC)


def float32(value: float) -> float:
    """The nearest float32, where there is one."""
    return value if abs(value) > 3.4028235e38 else struct.unpack("f", struct.pack("f", value))[0]


def _pieces(text: str, size: int) -> Iterator[str]:
    """Whole lines, about `size` characters at a time."""
    piece = ""
    for line in text.splitlines(keepends=True):
        if piece and len(piece + line) > size:
            yield piece
            piece = ""
        piece += line
    yield piece
