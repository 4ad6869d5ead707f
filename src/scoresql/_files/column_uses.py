"""How the cases use the columns of a file, which decides those that need a type."""

import datetime as dt
import re
from collections.abc import Iterable
from typing import Any

from scoresql._model.cases import LABEL_ROLES, Cases
from scoresql._model.fragments import Sql
from scoresql._render.sources import is_text_filter, place_of

# In each, COLUMN stands for a column as SQL names it.
_TAKEN_APART = r"""
    (strptime|substr\w*|left|right|split_part|replace|regexp_\w+|length|trim)\(\s*COLUMN
    | COLUMN\s+(not\s+)?i?like\b | nullif\(\s*COLUMN\s*,\s*'"""
_EQUATED_TO_TEXT = r"COLUMN\s*(=|<>|!=|(not\s+)?in\s*\()\s*'"
_ORDERED = r"COLUMN\s*(<(?!>)|>|(not\s+)?between\b) | (<=?|(?<!<)>=?)\s*COLUMN"
_ORDERED_BY_DATE = r"""COLUMN\s*([<>]=?|(not\s+)?between)\s*(date|timestamp)?\s*'\d{4}-\d\d
    | '\d{4}-\d\d[^']*'\s*[<>]=?\s*COLUMN"""


class Uses:
    """Of one source: 0, or 1 for the table of labels. Each set holds names in lower case."""

    def __init__(self, cases: Cases, side: int, names: list[str]) -> None:
        def ours(pairs: Iterable[tuple[str, Any]]) -> dict[str, str]:
            places = [(place_of(cases, c, role), role) for role, c in pairs if isinstance(c, str)]
            return {name.lower(): role for (table, name), role in places if bool(table) == side}

        given = [*cases.described.values(), cases.where]
        fragments = [fragment for fragment in given if isinstance(fragment, Sql)]
        sql = " ".join(map(_with_values, fragments))

        def found(pattern: str) -> set[str]:
            return {
                name.lower()
                for place, name in enumerate(names, 1)
                if re.search(pattern.replace("COLUMN", _named(name, place)), sql, re.I | re.X)
            }

        on = cases.label_table.on if cases.label_table else {}
        filters = {} if cases.where is None or isinstance(cases.where, Sql) else cases.where
        ordered = found(_ORDERED)
        self.numbers = {
            n: r for n, r in ours(cases.columns.items()).items() if r not in LABEL_ROLES
        }

        def selected(keys: Iterable[str]) -> set[str]:
            return {*ours((key, cases.described[key]) for key in keys)}

        self.keys = selected([*cases.group_keys, *cases.categorical_keys])
        self.keys |= {name.lower() for name in (on.values() if side else on)}
        # SQL that takes a column apart needs its text, unless it also asks for an order.
        self.compared = found("COLUMN") - (found(_TAKEN_APART) - ordered)
        self.compared |= {
            *ours(("", n) for n, values in filters.items() if not is_text_filter(values))
        }
        self.compared |= selected({*cases.feature_keys, *cases.date_keys} - cases.categorical_keys)
        # To these, 007 is not 7.
        self.codes = found(_EQUATED_TO_TEXT) - ordered - set(self.numbers)
        self.dated = found(_ORDERED_BY_DATE) | selected(cases.date_keys)
        calendar = cases.period or cases.dates
        self.in_zone = selected(cases.date_keys if calendar and calendar.timezone != "UTC" else [])
        self.has_zones = bool(re.search(r":\d\d(\.\d+)?\s?(Z|[+-]\d\d(:?\d\d)?)'", sql))


def _named(name: str, place: int) -> str:
    spelled = re.escape(name.replace('"', '""'))
    return rf"""(\w+\.)?((?<![\w'])"?{spelled}"?(?![\w'])|\#{place}\b)"""


def _with_values(fragment: Sql) -> str:
    """With each text and time in quotes where its :name stands."""

    def quoted(name: re.Match[str]) -> str:
        value = fragment.values.get(name[1])
        return f"'{value}'" if isinstance(value, str | dt.date) else name[0]

    return re.sub(r":(\w+)", quoted, fragment.text)
