"""The statements that put a result into a table."""

import datetime as dt
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import UUID

from scoresql._arguments import plain
from scoresql._errors import ScoreSqlError
from scoresql._request import Request
from scoresql._text import script, sources
from scoresql._text.dialects import Dialect, wrapped
from scoresql._text.render import Selection, render

_KEY_TYPES = str | int | float | Decimal | dt.date | UUID


@dataclass(frozen=True)
class Target:
    """A request, and where its result goes. In the table, the key's columns follow the result's."""

    request: Request
    table: str
    key: Mapping[str, Any]

    @classmethod
    def checked(cls, request: Request, table: Any, key: Any) -> "Target":
        if not isinstance(table, str) or not table:
            raise ScoreSqlError(f"The table to save into must be named by text, not {table!r}.")
        if not isinstance(key, Mapping | None):
            raise ScoreSqlError(f"`key` must map column names to values, not {key!r}.")
        values = {name: plain(value) for name, value in (key or {}).items()}
        taken = [name.lower() for name in (*request.cases.by, *request.columns, "all_excluded")]
        for name, value in values.items():
            if not isinstance(name, str) or name.lower() in taken:
                raise ScoreSqlError(f"The key {name!r} needs a name that no result column has.")
            if not isinstance(value, _KEY_TYPES) or value != value:
                raise ScoreSqlError(
                    f"The key {name!r} must be a text, number, boolean or date, not {value!r}."
                )
        return cls(request, table, values)

    @property
    def result_columns(self) -> list[str]:
        return [*self.request.cases.by, *self.request.columns]


class SaveSql:
    def __init__(self, target: Target, dialect: Dialect, plan: str) -> None:
        self.target, self._dialect, self._plan = target, dialect, plan
        self.table = dialect.table(target.table)
        self._results = [*map(dialect.identifier, target.request.cases.by), *target.request.columns]
        self._keys = {dialect.identifier(name): value for name, value in target.key.items()}
        self.columns = wrapped([*self._results, *self._keys])
        self.of_key = " AND ".join(f"{k} = {dialect.literal(v)}" for k, v in self._keys.items())
        self._refuse_own_source()

    def select(self, selects: Selection, most_rows: int | None = None, keyed: bool = True) -> str:
        request, key = self.target.request, self.target.key if keyed else {}
        return render(request, self._dialect, self._plan, selects, key=key, most_rows=most_rows)

    def create(self, condition: str = "", stage: str = "") -> str:
        shape = f"SELECT {self.columns} FROM {stage} WHERE 1 = 0" if stage else self.select("shape")
        is_partitioned = self._dialect.name == "spark" and self._keys
        layout = f" PARTITIONED BY ({', '.join(self._keys)})" if is_partitioned else ""
        return f"CREATE TABLE {condition}{self.table}{layout} AS\n{shape}"

    def replace(self, stage: str = "") -> list[str]:
        """Replaces the key's rows with the result, or with no key appends it."""
        if self._dialect.name == "spark" and self._keys:
            # Spark's own tables have no DELETE.
            columns = wrapped(self._results)
            rows = f"SELECT {columns} FROM {stage}" if stage else self.select("result", keyed=False)
            values = [f"{k} = {self._dialect.text(str(v))}" for k, v in self._keys.items()]
            place = f"{self.table} PARTITION ({', '.join(values)})"
            return [f"INSERT OVERWRITE TABLE {place} ({columns})\n{rows}"]
        rows = f"SELECT {self.columns} FROM {stage}" if stage else self.select("result")
        insert = f"INSERT INTO {self.table} ({self.columns})\n{rows}"
        return [f"DELETE FROM {self.table} WHERE {self.of_key}", insert] if self._keys else [insert]

    def lock(self) -> list[str]:
        """Makes saves into this table take turns."""
        if self._dialect.name == "postgresql":
            # Unlike LOCK TABLE, this also serves before the table exists.
            name = self._dialect.text(f"scoresql {self.target.table.split('.')[-1]}")
            return [f"SELECT PG_ADVISORY_XACT_LOCK(HASHTEXT({name}))"]
        return [f"LOCK TABLE {self.table} IN EXCLUSIVE MODE"] * (self._dialect.name == "oracle")

    def _refuse_own_source(self) -> None:
        *schema, name = (re.escape(part) for part in self.target.table.split("."))
        qualifier = rf"(?:\S*\b{schema[-1]}\.)?" if schema else r"(?:\S+\.)?"
        for cases in self.target.request.all_cases:
            source = sources.describe(cases, self._dialect)
            text = re.sub('["`]', "", f"{source.steps} FROM {source.relation} ")
            if re.search(
                rf"(?:\bFROM\s|\bJOIN\s|,)\s*{qualifier}{name}[\s,)]", text, re.IGNORECASE
            ):
                raise ScoreSqlError(
                    f"{self.target.table!r} is the query's own source. Save into another table, "
                    "or if they are two, put each one's schema before its name."
                )


def job_script(
    targets: list[Target], printed: list[Request], dialect: Dialect, plan: str = "auto"
) -> str:
    """A script that makes the saves, or stops with an error and makes none; then the SELECTs."""
    saves = [SaveSql(target, dialect, plan) for target in targets]
    writes = [
        statement
        for save in saves
        for statement in (
            "-- Fails if the table has columns that this save would not fill.\n"
            f"SELECT * FROM {save.table} WHERE 1 = 0\n"
            f"UNION ALL SELECT {save.columns} FROM {save.table} WHERE 1 = 0",
            save.select("assertion"),
        )
    ]
    writes += [statement for save in saves for statement in save.replace()]
    locks = sorted({statement for save in saves for statement in save.lock()})
    creates = [save.create("IF NOT EXISTS ") for save in saves]
    if dialect.name == "oracle":
        # 19c has no IF NOT EXISTS, and creating a table commits, so that comes first.
        quoted = [save.create().replace("'", "''") for save in saves]
        statements = [
            f"BEGIN EXECUTE IMMEDIATE '{create}'; "
            "EXCEPTION WHEN OTHERS THEN IF SQLCODE <> -955 THEN RAISE; END IF; END"
            for create in quoted
        ]
        statements += [*locks, *writes, "COMMIT"]
    elif dialect.name == "spark":
        statements = [*creates, *writes]
    else:
        statements = ["BEGIN", *locks, *creates, *writes, "COMMIT"]
    statements = statements * bool(saves) + [render(request, dialect, plan) for request in printed]
    requests = [target.request for target in targets] + printed
    rights = "SELECT on the source; SELECT, INSERT, DELETE and CREATE TABLE for what is saved"
    comments = [script.purpose(request, dialect) for request in requests]
    comments += script.header(requests[0], dialect, rights)[1:]
    comments.append("Quality gates are checked by the scoresql command, not by this script.")
    return script.assembled(comments, statements, dialect, stops_on_error=True)
