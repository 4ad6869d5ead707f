"""The user's table, columns and filter as pieces of SQL, for the step `source_rows`."""

import glob
from contextlib import suppress
from dataclasses import dataclass
from numbers import Number
from pathlib import Path
from typing import Any

import sqlalchemy

from scoresql._errors import ScoreSqlError
from scoresql._fragments import Sql
from scoresql._request import LABEL_ROLES, Cases, Column, Source, is_csv
from scoresql._text.dialects import Dialect, wrapped
from scoresql._text.templates import fill
from scoresql._text.tokens import inlined, split_with, without_blank_lines

_MISSING_MARKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", r"\n")
_ORACLE_LIST_LIMIT = 1000


@dataclass(frozen=True)
class SourceSql:
    relation: str
    steps: str  # the user's own WITH subqueries, where they cannot stay nested
    columns: dict[str, str]
    numbers: list[str]
    conditions: list[str]
    repeated_keys: str  # a query for the keys that a table of labels holds twice
    csv: bool
    missing_marks: list[str]


def describe(cases: Cases, dialect: Dialect) -> SourceSql:
    joined, repeated_keys = cases.label_table, ""
    steps, relation, qualifier = _relation(cases.source, cases, dialect, "scores" if joined else "")

    def expression(column: Column, role: str = "", is_number: bool = False) -> str:
        if isinstance(column, Sql):
            return f"({inlined(column, dialect)})"
        table, name = _place(cases, column, role)
        is_text = is_csv(cases.sources[bool(table)]) and _computes(cases) and not is_number
        # Qualified, or DuckDB would take a missing column for one of our aliases.
        return f"{table or qualifier}{'.as_written' * is_text}.{dialect.identifier(name)}"

    if joined:
        more_steps, labels, _ = _relation(joined.source, cases, dialect, "labels")
        steps = ",\n".join(filter(None, [steps, more_steps]))
        keys = [expression(f"labels.{name}") for name in joined.on.values()]
        pairs = [f"{key} = {expression(name)}" for key, name in zip(keys, joined.on, strict=True)]
        relation += f"\n    LEFT JOIN {labels} ON {' AND '.join(pairs)}"
        repeated_keys = "\n            ".join(
            [
                f"SELECT 1 AS found FROM {labels}",
                f"WHERE {' AND '.join(f'{key} IS NOT NULL' for key in keys)}",
                f"GROUP BY {', '.join(keys)} HAVING COUNT(*) > 1",
            ]
        )
    columns = {f"group_{i}": column for i, column in enumerate(cases.by.values(), 1)}
    if isinstance(cases.where, Sql):
        conditions = [expression(cases.where)]
    else:
        conditions = []
        for name, values in (cases.where or {}).items():
            is_number = any(isinstance(value, Number) for value in values)
            conditions.append(_among(expression(name, is_number=is_number), values, dialect))
    named = {csv_label(value) for value in (cases.positive, *cases.negatives, *cases.classes)}
    # "None" is a likely name for one of several classes.
    named |= {"none"} if cases.kind == "classes" else set()
    return SourceSql(
        relation,
        steps,
        {role: expression(column, role) for role, column in {**columns, **cases.columns}.items()},
        [role for role in cases.columns if role not in LABEL_ROLES],
        conditions,
        repeated_keys,
        cases.is_csv,
        [f"'{mark}'" for mark in _MISSING_MARKS if mark not in named],
    )


def named_columns(cases: Cases) -> tuple[list[str], list[str]]:
    """The columns that are asked by name of the source, and of the table of labels."""
    filtered = [] if cases.where is None or isinstance(cases.where, Sql) else list(cases.where)
    named = [*cases.columns.items(), *(("", name) for name in (*cases.by.values(), *filtered))]
    places = [_place(cases, name, role) for role, name in named if isinstance(name, str)]
    on = cases.label_table.on if cases.label_table else {}
    ours = [name for table, name in places if not table]
    return [*ours, *on], [*(name for table, name in places if table), *on.values()]


def _place(cases: Cases, name: str, role: str) -> tuple[str, str]:
    """The word labels if a column is in the table of labels, else nothing, and its name there."""
    if cases.label_table and (role == "label" or name.startswith("labels.")):
        return "labels", name.removeprefix("labels.")
    return "", name


def csv_label(value: Any) -> Any:
    """A label as the step `csv_rows` spells those of the file."""
    if not isinstance(value, str):
        return value
    text = value.strip(" \t\xa0").lower()
    whole, _, decimals = text.replace(",", ".").partition(".")
    if whole.removeprefix("-").isdigit() and decimals in ("0", "00"):
        return whole
    return {"true": "1", "false": "0"}.get(text, text)


def _relation(source: Source, cases: Cases, dialect: Dialect, alias: str) -> tuple[str, str, str]:
    """Subqueries to put first, what follows FROM, and the name that qualifies its columns."""
    if isinstance(source, str | sqlalchemy.TableClause):
        if isinstance(source, str):
            parts = source.split(".")
        else:
            parts = [*(source.schema.split(".") if source.schema else []), source.name]
        names = [dialect.identifier(part) for part in parts]
        return "", f"{'.'.join(names)} {alias}".strip(), alias or names[-1]
    alias = alias or "source"
    if isinstance(source, Path):
        if is_csv(source):
            return "", f"{csv_file(source, cases, dialect, 'rows')} {alias}", alias
        return "", f"READ_PARQUET({_file_name(source, dialect)}) {alias}", alias
    query = inlined(source, dialect) if isinstance(source, Sql) else _compiled(source, dialect)
    steps, query = ("", query) if dialect.nests_with else split_with(query, dialect)
    return steps, f"(\n        {query}\n    ) {alias}", alias


def csv_file(path: Path, cases: Cases, dialect: Dialect, reads: str, **options: Any) -> str:
    """One of the ways in which the template `csv_file` reads."""
    context = {
        "path": _file_name(path, dialect),
        "skip": cases.title_lines.get(path, 0),
        "encoding": cases.encoding or "utf-8",
        "needs_types": bool(cases.by or cases.label_table) or _computes(cases),
        "needs_decimals": _computes(cases),
    }
    return fill("csv_file", dialect, reads=reads, **context | options)


def _computes(cases: Cases) -> bool:
    """Is there a condition or SQL, which may need a CSV file's decimals as numbers?"""
    columns = (*cases.columns.values(), *cases.by.values())
    return bool(cases.where) or any(isinstance(column, Sql) for column in columns)


def _file_name(path: Path, dialect: Dialect) -> str:
    if dialect.name != "duckdb":
        raise ScoreSqlError(
            f"A file is read by DuckDB, not by {dialect.title}. Name no database, or name a table."
        )
    return dialect.text(glob.escape(str(path)))


def _compiled(source: sqlalchemy.FromClause | sqlalchemy.SelectBase, dialect: Dialect) -> str:
    class Compiler(dialect.alchemy.statement_compiler):  # type: ignore[name-defined,misc]
        def render_literal_value(self, value: Any, type_: Any) -> str:
            while isinstance(type_, sqlalchemy.TypeDecorator):
                with suppress(NotImplementedError):
                    value = type_.process_bind_param(value, self.dialect)
                type_ = type_.impl_instance
            if hasattr(type_, "enums"):
                value = type_._db_value_for_elem(value)
            return dialect.literal(value)

    select = source if isinstance(source, sqlalchemy.SelectBase) else source.select()
    try:
        compiled = Compiler(dialect.alchemy, select, compile_kwargs={"literal_binds": True})
    except sqlalchemy.exc.SQLAlchemyError as error:
        raise ScoreSqlError(f"The source cannot be written for {dialect.title}: {error}") from None
    return without_blank_lines(str(compiled), dialect, indent=" " * 8)


def _among(column: str, values: tuple[Any, ...], dialect: Dialect) -> str:
    literals = [dialect.literal(value) for value in values if value is not None]
    tests = [
        f"{column} IN ({wrapped(literals[start : start + _ORACLE_LIST_LIMIT])})"
        for start in range(0, len(literals), _ORACLE_LIST_LIMIT)
    ]
    if len(literals) == 1:
        tests = [f"{column} = {literals[0]}"]
    if len(literals) < len(values):
        tests.append(f"{column} IS NULL")
    return f"({' OR '.join(tests)})" if len(tests) > 1 else tests[0] if tests else "1 = 0"
