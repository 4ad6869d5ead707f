"""The rows of the self-test, which need no table."""

import datetime as dt
import math
from collections.abc import Sequence

from scoresql._model.dialect import Dialect
from scoresql._model.fragments import Sql
from scoresql._render.templates import fill, literal_table, macros

_COLUMNS = ("region", "label", "guess", "p", "single", "w", "scored_on")
# In the north, positives weigh 4 and negatives 6, and two scores tie. The NULL region is perfect.
_ROWS = [
    ("north", 1, 1, 0.9, 0.7, 2),
    ("north", 0, 1, 0.8, 0.7, 1),
    ("north", 1, 0, 0.6, 0.1, 1),
    ("north", 0, 0, 0.6, 0.1, 3),
    ("north", 1, 1, 0.3, 0.1, 1),
    ("north", 0, 0, 0.1, 0.1, 2),
    ("north", None, 0, 0.5, 0.1, 1),
    ("north", 1, None, None, None, 1),
    (None, 1, 1, 0.75, math.inf, 1),
    (None, 0, 0, 0.25, -math.inf, 1),
    (None, 1, None, math.nan, math.nan, 1),
]


_DAYS = [dt.date(2025, 12, 31)] * 3 + [dt.date(2026, 1, 4)] * 5 + [dt.date(2026, 1, 5)] * 3


def codes(dialect: Dialect, texts: Sequence[str], type_: str) -> Sql:
    """These numbers in a column `code` of the type: integer, decimal, double, float or text."""
    literals = map(dialect.literal, texts) if type_ == "text" else texts
    return literal_table(dialect, ["code"], [[_cast(dialect, one, type_)] for one in literals])


def instants(dialect: Dialect, times: Sequence[dt.datetime]) -> Sql:
    rows = [[dialect.number(0.5), dialect.literal(time)] for time in times]
    return literal_table(dialect, ["p", "scored_at"], rows)


def generated_rows(dialect: Dialect, thousands: int) -> Sql:
    return Sql(fill(macros(dialect, "statements/inline_rows").generated_rows, thousands))


def inline_rows(dialect: Dialect) -> Sql:
    plain, number = dialect.literal, dialect.number
    rows = [
        [
            *map(plain, exact),
            number(p),
            _cast(dialect, number(single), "float"),
            number(w),
            plain(day),
        ]
        for (*exact, p, single, w), day in zip(_ROWS, _DAYS, strict=True)
    ]
    return literal_table(dialect, _COLUMNS, rows)


def _cast(dialect: Dialect, literal: str, type_: str) -> str:
    return str(macros(dialect, "statements/inline_rows").cast(literal, type_))
