"""Refuses columns that an engine would convert or match unasked, and so give a wrong number."""

import re
from dataclasses import replace
from pathlib import Path

from scoresql._engines.session import Session
from scoresql._errors import ScoreSqlError
from scoresql._faults import column_text
from scoresql._fragments import Sql
from scoresql._request import LABEL_ROLES, Cases
from scoresql._text.render import probe

NUMBERS = {"integer", "number"}


def check(cases: Cases, session: Session) -> None:
    if session.translates_schemas and not all(
        isinstance(s, str | Sql | Path) for s in cases.sources
    ):
        raise ScoreSqlError("schema_translate_map is not applied. Name the table with its schema.")
    _check_keys(cases, session)
    if cases.is_csv:
        return
    kinds = types(cases, session)
    if "array" in kinds[: len(cases.by)]:
        raise ScoreSqlError("A `by` column is an array. Cast it to text with Sql(...).")
    named = [value for value in (cases.positive, *cases.negatives) if value is not None]
    labels = [session.dialect.label(value) for value in (*named, *cases.classes)]
    for role, kind in zip(cases.columns, kinds[len(cases.by) :], strict=True):
        column = f"The {role} column {column_text(cases, role)} is of type {kind}."
        if role not in LABEL_ROLES and kind not in NUMBERS:
            raise ScoreSqlError(
                f'{column} Name a numeric column, or convert it with Sql("CAST(... AS ...)").'
            )
        fractions = [label for label in labels if re.search(r"\.\d*[1-9]", label)]
        if role in LABEL_ROLES and kind == "integer" and fractions:
            raise ScoreSqlError(f"{column} It cannot hold the label {fractions[0]}.")


def types(cases: Cases, session: Session) -> list[str]:
    """Those of the `by` columns, and then of the others."""
    return session.fetch(probe(cases, session.dialect, "types")).types


def _check_keys(cases: Cases, session: Session) -> None:
    if not (joined := cases.label_table):
        return
    alone = replace(cases, columns={}, where=None, label_table=None)
    ours = types(replace(alone, by={name: name for name in joined.on}), session)
    theirs = types(replace(alone, source=joined.source, by=joined.on), session)
    for name, one, other in zip(joined.on, ours, theirs, strict=True):
        if "text" in (one, other) and NUMBERS & {one, other}:
            raise ScoreSqlError(
                f"The key {name!r} is of type {one} in the scores and {other} in the labels, so "
                "keys such as 7 and 007 could be confused. Give both one type."
            )
