"""Checks on what the user passes, each returning the value in the form that is kept."""

import codecs
import datetime as dt
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from statistics import NormalDist
from typing import Any, cast

from scoresql._model.cases import Cases, Column, Features, Group, LabelTable, LabelValues, Source
from scoresql._model.dialect import label_text
from scoresql._model.errors import ScoreSqlError, holds_password, suggestion
from scoresql._model.fragments import Sql, looks_like_file
from scoresql._model.horizon import Horizon, Maturity
from scoresql._model.period import Period
from scoresql._model.sources import CsvOptions, as_frame

MOST_BINS = 100_000
MAX_ROWS = 1_000_000


def cases(table: Any, columns: Mapping[str, Any], by: Any, where: Any, csv: CsvOptions) -> Cases:
    named = {role: column(role, given) for role, given in columns.items() if given is not None}
    return Cases(source(table), named, {}, where_of(where), csv=csv).grouped(groups(by))


def csv_options(encoding: Any, missing: Any, header: Any, date_format: Any) -> CsvOptions:
    marks = () if missing is None else several(missing)
    if not all(isinstance(mark, str | int | float) for mark in marks):
        raise ScoreSqlError(
            f"must be a text or a list of texts, not {missing!r}.", option="missing"
        )
    if date_format is not None and not (
        isinstance(date_format, str) and re.search("%[Yy]", date_format)
    ):
        raise ScoreSqlError(
            f"must read like '%d/%m/%Y', not {date_format!r}.", option="date_format"
        )
    return CsvOptions(
        _encoding(encoding), tuple(map(str, marks)), flag("header", header), date_format
    )


def _encoding(name: Any) -> str | None:
    """One that the embedded engine reads. It refuses the bytes in which cp1252 is not latin-1."""
    known = {"utf-8": "utf-8", "utf-8-sig": "utf-8", "utf-16": "utf-16", "utf-16-le": "utf-16"}
    known |= {"iso8859-1": "latin-1", "cp1252": "latin-1"}
    try:
        return None if name is None else known[codecs.lookup(name).name]
    except (LookupError, TypeError, ValueError):
        raise ScoreSqlError(
            f"must be utf-8, utf-16, latin-1 or cp1252, not {name!r}. If the file has "
            "another encoding, save it as UTF-8.",
            option="encoding",
        ) from None


def refuse_url(name: str, given: Any) -> None:
    """It would be sent to the server as a name, and come back in parts in its error."""
    text = given.text if isinstance(given, Sql) else given
    if isinstance(text, str | os.PathLike) and holds_password(str(text)):
        raise ScoreSqlError(f"A database URL stands where {name} belongs. Pass it as `db`.")


def source(source: Any) -> Source:
    refuse_url("the source", source)
    if isinstance(source, os.PathLike):
        return Path(source).expanduser()
    if frame := as_frame(source):
        return frame
    is_alchemy = {"FromClause", "SelectBase"} & {kind.__name__ for kind in type(source).__mro__}
    if not isinstance(source, str | Sql) and not is_alchemy:
        raise ScoreSqlError(
            "The source must be a table name, a Path, a data frame, a dict of arrays, Sql(...) or "
            f"a SQLAlchemy table or select, not a {type(source).__name__}."
        )
    if isinstance(source, str) and looks_like_file(source):
        raise ScoreSqlError(
            f"{source!r} looks like a file, but a string always names a table. "
            f"Pass pathlib.Path({source!r}), and no database."
        )
    if isinstance(source, str) and re.match(r"\s*(select|with)\s", source, re.IGNORECASE):
        raise ScoreSqlError("A string always names a table. Wrap a query in scoresql.Sql(...).")
    return cast(Source, source)


def column(role: str, given: Any) -> Column:
    refuse_url(f"`{role}`", given)
    if isinstance(given, Sql) or (isinstance(given, str) and given):
        return given
    raise ScoreSqlError(f"`{role}` must be a column name or Sql(...), not {given!r}.")


def groups(by: Any) -> dict[str, Group]:
    def group(given: Any) -> Group:
        if isinstance(given, Period):
            column("period", given.column)
            return given
        return column("by", given)

    def name(place: int, given: Group) -> str:
        if isinstance(given, Period):
            return "period"
        return given if isinstance(given, str) else f"group_{place}"

    if isinstance(by, Mapping):
        named = [(str(key), group(given)) for key, given in by.items()]
    else:
        found = [group(given) for given in ([] if by is None else several(by))]
        named = [(name(place, given), given) for place, given in enumerate(found, 1)]
    if sum(isinstance(given, Period) for _, given in named) > 1:
        raise ScoreSqlError("takes one Period at most.", option="by")
    if len(dict(named)) < len(named):
        raise ScoreSqlError("names a column twice. Name each once.", option="by")
    return dict(named)


def named_columns(argument: str, given: Any, most: int) -> dict[str, Column]:
    """One column or several, by the names that a result gives them."""
    if isinstance(given, Mapping):
        named = [(str(name), column(argument, one)) for name, one in given.items()]
    else:
        found = [column(argument, one) for one in several(given)]
        named = [(one if isinstance(one, str) else one.text, one) for one in found]
    if not 1 <= len(dict(named)) == len(named) <= most:
        raise ScoreSqlError(f"must name 1 to {most} columns, each once.", option=argument)
    return dict(named)


def is_given(columns: Any) -> bool:
    return columns is not None and bool(isinstance(columns, Mapping) or several(columns))


def with_features(
    cases: Cases, features: Any, categorical: Any, edges: Any = None, special: Any = None
) -> Cases:
    if cases.kind == "counts":
        raise ScoreSqlError("A table of counts has no features. Use the table of the scored rows.")
    named, listed = named_columns("features", features, 200), several(categorical or ())
    for argument, given in {"edges": edges, "special": special}.items():
        if not isinstance(given, Mapping | None):
            raise ScoreSqlError(
                f"must map features to lists of numbers, not {given!r}.", option=argument
            )
    arguments = {"categorical": listed, "edges": edges or (), "special": special or ()}
    for argument, names in arguments.items():
        for name in names:
            if not isinstance(name, str) or name not in named:
                raise ScoreSqlError(
                    f"`{argument}` names {name!r}, which is not among `features`. "
                    + suggestion(str(name), named)
                )
    cuts = {name: rising("edges", values) for name, values in (edges or {}).items()}
    apart = {
        name: rising("special", sorted({number("special", one) for one in several(values)}))
        for name, values in (special or {}).items()
    }
    return replace(cases, features=Features(named, frozenset(listed), cuts, apart))


def rising(name: str, given: Any, low: float = -math.inf, high: float = math.inf) -> list[float]:
    """Up to 120 numbers, which one CASE holds on every engine."""
    numbers = [number(name, value, low, high) for value in several(given)]
    if not 1 <= len(numbers) <= 120 or numbers != sorted(set(numbers)):
        raise ScoreSqlError(f"must be 1 to 120 rising numbers, not {given!r}.", option=name)
    return numbers


def cases_of(argument: str, scores: Any) -> Cases:
    found = getattr(scores, "_cases", None)
    if not isinstance(found, Cases) or found.kind == "classes":
        raise ScoreSqlError(
            f"must be a Scores, not a {type(scores).__name__}. Wrap it in Scores(...).",
            option=argument,
        )
    return found


def baseline(cases: Cases, other: Cases) -> Cases:
    """Other cases to compare with, whose groups are some of ours, in our order."""
    if extra := [name for name in other.by if name not in cases.by]:
        raise ScoreSqlError(
            f"The baseline is grouped by {extra[0]!r}, but the scores are not. "
            f"It needs the same `by`, {list(cases.by)}, a part of it, or none."
        )
    for name, group in other.by.items():
        spans = {getattr(one, "every", None) for one in (group, cases.by[name])}
        if len(spans) > 1:
            raise ScoreSqlError(f"The baseline's {name!r} must be a Period of the same length.")
    return replace(other, by={name: other.by[name] for name in cases.by if name in other.by})


def where_of(where: Any) -> Sql | dict[str, tuple[Any, ...]] | None:
    if where is None or isinstance(where, Sql):
        return where
    if isinstance(where, Mapping):
        return {str(column("where", name)): several(values) for name, values in where.items()}
    raise ScoreSqlError(
        f"`where` must be Sql(...) or a mapping of columns to values, not {where!r}."
    )


def several(values: Any) -> tuple[Any, ...]:
    """One value, or a collection of them, as a tuple of plain Python values."""
    if isinstance(values, Mapping):
        raise ScoreSqlError(f"A value or a list of values is needed here, not {values!r}.")
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        return (plain(values),)
    items = sorted(values, key=repr) if isinstance(values, set | frozenset) else values
    return tuple(plain(value) for value in items)


def plain(value: Any) -> Any:
    """A NumPy scalar as its Python value."""
    return value.item() if hasattr(value, "item") and getattr(value, "ndim", 1) == 0 else value


def label(name: str, value: Any) -> Any:
    refuse_url(f"`{name}`", value)
    value = plain(value)
    if not isinstance(value, str | int | float | Decimal) or value != value:
        raise ScoreSqlError(f"must be a text, a number or a boolean, not {value!r}.", option=name)
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(plain(value), bool):
        raise ScoreSqlError(f"must be True or False, not {value!r}.", option=name)
    return bool(value)


def whole(name: str, value: Any, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise ScoreSqlError(
            f"must be a whole number from {least} to {most:,}, not {value!r}.", option=name
        )
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A number from `low` to `high`, both included."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal) or value != value:
        raise ScoreSqlError(f"must be a number, not {value!r}.", option=name)
    if (isinstance(value, int) and value.bit_length() > 1023) or not low <= float(value) <= high:
        raise ScoreSqlError(f"must lie from {low:g} to {high:g}, not {value!r}.", option=name)
    return float(value)


def choice(name: str, value: Any, known: Iterable[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise ScoreSqlError(f"Unknown {name} {value!r}. {suggestion(str(value), known)}")
    return value


def with_label_table(cases: Cases, labels: Any, on: Any) -> Cases:
    table = source(labels)
    pairs = list(on.items()) if isinstance(on, Mapping) else [(key, key) for key in several(on)]
    if not pairs or not all(isinstance(name, str) and name for pair in pairs for name in pair):
        raise ScoreSqlError(
            f"must be a column name, or a list or mapping of such, not {on!r}.", option="on"
        )
    return replace(cases, label_table=LabelTable(table, dict(pairs)), source_alias="scores")


def against_rest(cases: Cases, given: Any) -> Cases:
    """One class as positive, and all others as negative. Its probability becomes the score."""
    name, classes = label("against_rest", given), cases.label_values.classes
    if cases.label_values.positive is not None or cases.kind == "counts":
        complaint = "names the positive label itself, so it takes no `positive` and no counts."
        raise ScoreSqlError(complaint, option="against_rest")
    columns = {role: one for role, one in cases.columns.items() if "probability" not in role}
    if classes:
        texts = list(map(label_text, classes))
        if (text := label_text(name)) not in texts:
            raise ScoreSqlError(f"The class {name!r} has no probability. {suggestion(text, texts)}")
        columns["score"] = cases.columns[f"probability_{texts.index(text) + 1}"]
    values = LabelValues(name, rest=classes)
    return replace(cases, kind="scores", columns=columns, label_values=values)


def with_horizon(cases: Cases, horizon: Any) -> Cases:
    if horizon is None:
        return cases
    if not isinstance(horizon, Horizon):
        raise ScoreSqlError(f"`horizon` must read like Horizon('scored_on', 365), not {horizon!r}.")
    if "label" not in cases.columns and (
        horizon.event_at is None or cases.label_values.positive is not None
    ):
        needed = "`positive`" if horizon.event_at else "A horizon without `event_at`"
        raise ScoreSqlError(f"{needed} needs a label column. Name it with `label`.")
    dates = {"scored_at": horizon.scored_at, "event_at": horizon.event_at}
    named = {role: column(role, given) for role, given in dates.items() if given is not None}
    timezone = cases.period.timezone if cases.period else "UTC"
    maturity = Maturity(int(horizon.days), cast(dt.date | None, horizon.as_of), timezone)
    return replace(cases, columns={**cases.columns, **named}, maturity=maturity)


def normal_quantile(ci: Any) -> float:
    """How many standard errors an interval of this coverage reaches to each side."""
    return NormalDist().inv_cdf(0.5 + number("ci", ci, 1e-9, 1 - 1e-9) / 2)
