"""How each engine writes names and values. Its SQL is in sql_templates/dialects/."""

import datetime as dt
import math
import re
from decimal import Decimal
from enum import Enum
from functools import cached_property
from typing import Any, ClassVar
from uuid import UUID

import sqlalchemy
from sqlalchemy.dialects.oracle.base import OracleDialect
from sqlalchemy.dialects.postgresql.base import PGDialect
from sqlalchemy.engine.default import DefaultDialect

from scoresql._errors import ScoreSqlError


class Dialect:
    name: ClassVar[str]
    title: ClassVar[str]
    alchemy_class: ClassVar[Any]
    # Words that need quotes and that SQLAlchemy's list lacks.
    more_reserved: ClassVar[str] = ""
    # Characters that are written by their number, because a client tool would act on them.
    awkward: ClassVar[str] = r"\x01-\x1f"
    # What quoted text looks like, where it goes beyond '...' and "...".
    more_quoting: ClassVar[str] = (
        r"[eE]'(?:[^'\\]|\\.|'')*'|\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$"
    )
    nests_with: ClassVar[bool] = True

    @cached_property
    def alchemy(self) -> sqlalchemy.Dialect:
        # The named style leaves each % alone.
        dialect = self.alchemy_class(paramstyle="named")
        preparer = dialect.identifier_preparer
        preparer.reserved_words = {*preparer.reserved_words, *self.more_reserved.split()}
        return dialect  # type: ignore[no-any-return]

    def identifier(self, name: str) -> str:
        if not name or "\0" in name:
            raise ScoreSqlError(f"{self.title} cannot hold the name {name!r}.")
        # SQLAlchemy would leave a name unquoted that ends in a newline.
        forced = sqlalchemy.quoted_name(name, True) if name.endswith("\n") else name
        return self.alchemy.identifier_preparer.quote(forced)

    def has_name(self, present: list[str], name: str) -> bool:
        """Does the name find one of the columns that a result has?"""
        return name.lower() in map(str.lower, present)

    def table(self, name: str) -> str:
        return ".".join(map(self.identifier, name.split(".")))

    def literal(self, value: Any) -> str:
        match value:
            case None:
                return "NULL"
            case Enum():
                return self.literal(value.value)
            case bool():
                return self.boolean(value)
            case float() if not math.isfinite(value):
                return self.number(value)
            case int() | float() | Decimal():
                # Brackets, because "-" before "-1" would start a comment.
                return f"({value})" if str(value).startswith("-") else str(value)
            case str() | UUID():
                return self.text(str(value))
            case dt.datetime():
                return self.timestamp(value)
            case dt.date():
                return f"DATE '{value.isoformat()}'"
        raise ScoreSqlError(
            f"{value!r} is no SQL value. Use a text, number, boolean, date or datetime."
        )

    def label(self, value: Any) -> str:
        """A label as quoted text, which the engine reads in the type of the label column."""
        if not isinstance(value, str) and math.isfinite(value) and value == int(value):
            value = int(value)
        return self.text(str(value))

    def staging(self, name: str, statement: str) -> str:
        return f"CREATE TEMPORARY TABLE {name} AS\n{statement}"

    def explaining(self, statement: str) -> list[str]:
        """Statements of which the last returns the plan, in its last column."""
        return [f"EXPLAIN {statement}"]

    def boolean(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def timestamp(self, value: dt.datetime) -> str:
        return f"TIMESTAMP{'TZ' if value.tzinfo else ''} '{value.isoformat(' ')}'"

    def number(self, value: float | None) -> str:
        """Exactly this float64. As text, because a decimal literal may be rounded twice."""
        return f"CAST({'NULL' if value is None else repr(str(value))} AS DOUBLE PRECISION)"

    def text(self, value: str) -> str:
        if "\0" in value:
            raise ScoreSqlError(f"{self.title} cannot hold the value {value!r}.")
        parts = re.findall(rf"([{self.awkward}])|([^{self.awkward}]{{1,500}})", value)
        pieces = [
            f"CHR({ord(character)})" if character else "'" + run.replace("'", "''") + "'"
            for character, run in parts or [("", "")]
        ]
        return pieces[0] if len(pieces) == 1 else f"({wrapped(pieces, ' ||')})"


class PostgreSQL(Dialect):
    name = "postgresql"
    title = "PostgreSQL"
    alchemy_class = PGDialect
    more_reserved = "collation concurrently lateral system_user tablesample"

    def identifier(self, name: str) -> str:
        if len(name.encode()) > 63:
            raise ScoreSqlError(f"PostgreSQL would cut the name {name!r} short at 63 bytes.")
        return super().identifier(name)

    def has_name(self, present: list[str], name: str) -> bool:
        return name in present

    def text(self, value: str) -> str:
        """One untyped literal, which reads the same whatever standard_conforming_strings is."""
        if "\0" in value:
            return super().text(value)
        escaped = re.sub(rf"[\\{self.awkward}]", lambda match: rf"\x{ord(match[0]):02x}", value)
        return ("'" if escaped == value else "E'") + escaped.replace("'", "''") + "'"


class DuckDB(Dialect):
    name = "duckdb"
    title = "DuckDB"
    alchemy_class = PGDialect
    more_reserved = (
        "anti asof at by collation columns concurrently describe generated glob lambda lateral map "
        "pivot pivot_longer pivot_wider positional qualify semi show struct summarize tablesample "
        "try_cast unpack unpivot"
    )


class Oracle(Dialect):
    name = "oracle"
    title = "Oracle"
    alchemy_class = OracleDialect
    more_reserved = "access add audit column file initial row rowid rownum rows session sysdate"
    # SQL*Plus takes & for a variable.
    awkward = r"\x01-\x1f&"
    more_quoting = r"[nN]?[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?P<mark>[^\s\[{(<]).*?(?P=mark))'"
    nests_with = False

    def identifier(self, name: str) -> str:
        # A line break could end the statement in SQL*Plus.
        if re.search(r'["\n\r]', name) or len(name.encode()) > 128:
            raise ScoreSqlError(
                f"The name {name!r} cannot be used on Oracle: it holds a double quote or a line "
                "break, or is over 128 bytes. Rename it in a view."
            )
        return super().identifier(name)

    def has_name(self, present: list[str], name: str) -> bool:
        # SQLAlchemy reports upper-case names in lower case.
        return name in present or (name.isupper() and name.lower() in present)

    def label(self, value: Any) -> str:
        # A decimal point in text would be read by the session's language settings.
        is_fraction = not isinstance(value, str) and value % 1 != 0
        return self.literal(value) if is_fraction else super().label(value)

    def explaining(self, statement: str) -> list[str]:
        display = "SELECT plan_table_output FROM TABLE(DBMS_XPLAN.DISPLAY())"
        return [f"EXPLAIN PLAN FOR {statement}", display]

    def boolean(self, value: bool) -> str:
        return str(int(value))

    def timestamp(self, value: dt.datetime) -> str:
        local = value.replace(tzinfo=None).isoformat(" ")
        offset = value.isoformat(" ").removeprefix(local)
        return f"TIMESTAMP '{f'{local} {offset}'.strip()}'"

    def number(self, value: float | None) -> str:
        """As a NUMBER where that holds it, else as text that needs no decimal mark."""
        if value is not None and math.isinf(value):
            return f"({self.number(math.copysign(1e308, value))} * 10)"
        written = "NULL" if value is None else "'NaN'" if math.isnan(value) else str(value)
        if value and math.isfinite(value):
            sign, digits, exponent = Decimal(written).normalize().as_tuple()
            if len(digits) > 15 or not 1e-100 < abs(value) < 1e100:
                written = f"'{'-' * sign}{''.join(map(str, digits))}E{exponent}'"
        return f"CAST({written} AS BINARY_DOUBLE)"

    def text(self, value: str) -> str:
        if not value:
            raise ScoreSqlError("Oracle cannot hold the value '': it is NULL there. Use None.")
        return super().text(value)


class Spark(Dialect):
    name = "spark"
    title = "Spark"
    alchemy_class = DefaultDialect
    more_reserved = "anti except filter lateral minus qualify semi window"
    more_quoting = r"""[rR]'[^']*'|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`"""

    @cached_property
    def alchemy(self) -> sqlalchemy.Dialect:
        dialect = super().alchemy
        preparer = dialect.identifier_preparer
        preparer.initial_quote = preparer.final_quote = preparer.escape_quote = "`"
        preparer.escape_to_quote = "``"
        # A $ needs quotes here.
        preparer.legal_characters = re.compile(r"^\w+$", re.ASCII)
        return dialect

    def identifier(self, name: str) -> str:
        if "${" in name:
            raise ScoreSqlError(f"Spark would take the name {name!r} for a variable. Rename it.")
        return super().identifier(name)

    def staging(self, name: str, statement: str) -> str:
        return f"CACHE TABLE {name} AS\n{statement}"

    def timestamp(self, value: dt.datetime) -> str:
        return f"TIMESTAMP '{value.isoformat(' ')}'"

    def number(self, value: float | None) -> str:
        return super().number(value).replace(" PRECISION", "")

    def text(self, value: str) -> str:
        """Spark reads backslash escapes, and replaces ${...} even inside quotes."""
        return "'" + re.sub(r"[\x00-\x1f'\\$;]", lambda c: rf"\u{ord(c[0]):04x}", value) + "'"


DIALECTS: dict[str, Dialect] = {d.name: d for d in (PostgreSQL(), Oracle(), DuckDB(), Spark())}


def wrapped(items: list[str], separator: str = ",") -> str:
    """The items on one line if it is short, else one a line."""
    line = f"{separator} ".join(items)
    return line if len(line) <= 80 else f"{separator}\n            ".join(items)
