"""Statements as scripts that a DBA can read, and run in psql, SQL*Plus or the DuckDB shell."""

import json
import re
import textwrap
from pathlib import Path
from typing import Literal

from scoresql._errors import ScoreSqlError
from scoresql._fragments import Sql
from scoresql._request import Request
from scoresql._text.dialects import Dialect
from scoresql._text.render import render
from scoresql._text.templates import opening_comment
from scoresql._version import __version__

Form = Literal["select", "view", "table"]

_CREATE = {"view": "CREATE OR REPLACE VIEW", "table": "CREATE TABLE"}
# Older clients drop longer lines. The rest end a statement, even inside quotes.
_SQLPLUS_HAZARD = re.compile(r"^.{2400,}$|^[ \t]*[./]?[ \t]*\n|^.*;[ \t]*\n", re.MULTILINE)


def script(
    request: Request, dialect: Dialect, plan: str = "auto", form: Form = "select", name: str = ""
) -> str:
    """One metric as a SELECT, or as the view or table `name`."""
    statement, rights = render(request, dialect, plan), "SELECT on the source"
    if form != "select":
        statement = f"{_CREATE[form]} {dialect.table(name)} AS\n{statement}"
        rights += f", and CREATE {form.upper()}"
    return assembled(header(request, dialect, rights), [statement], dialect)


def purpose(request: Request, dialect: Dialect) -> str:
    return f"{request.name}: {opening_comment(f'metrics/{request.template}', dialect)}"


def header(request: Request, dialect: Dialect, rights: str) -> list[str]:
    cases = request.cases
    columns = [f"{role} {_quoted(column)}" for role, column in cases.columns.items()]
    columns += [f"by {_quoted(column)}" for column in cases.by.values()]
    return [
        purpose(request, dialect),
        f"Source: {_quoted(cases.source)}{', filtered' if cases.where else ''}; "
        f"{', '.join(columns)}.",
        "Ties: equal scores form one point, and count half in AUC. A threshold flags scores "
        f"{'>=' if cases.higher_is_positive else '<='} it.",
        "NULLs: a row with a NULL or NaN in a column above, groups aside, is left out. Undefined "
        "values are NULL. With unexpected labels or bad weights a metric gives no rows.",
        f"Rights: {rights}.",
        f"Made by scoresql {__version__} for {dialect.title}.",
    ]


def assembled(
    comments: list[str], statements: list[str], dialect: Dialect, *, stops_on_error: bool = False
) -> str:
    """The comments, then each statement with its semicolon."""
    lines = [
        f"-- {line.removesuffix(';')}"
        for comment in comments
        for line in textwrap.wrap(comment, 96, subsequent_indent="  ", break_on_hyphens=False)
    ]
    if dialect.name == "oracle":
        if hazard := next(filter(None, map(_SQLPLUS_HAZARD.search, statements)), None):
            raise ScoreSqlError(
                f"SQL*Plus would break at the line {hazard[0][:60]!r}. Shorten a very long line, "
                "and pass text with line breaks as a value: Sql('... :name', name=...)."
            )
        lines += ["SET DEFINE OFF"] * any("&" in statement for statement in statements)
        lines += ["WHENEVER SQLERROR EXIT FAILURE ROLLBACK"] * stops_on_error
    # SQL*Plus runs a PL/SQL block at a slash.
    lines += [f"{s};\n/" if s.startswith("BEGIN EXECUTE") else f"{s};" for s in statements]
    return "\n".join(lines) + "\n"


def _quoted(given: object) -> str:
    """A name on one line, with nothing in it that a client tool would act on."""
    if not isinstance(given, str | Path):
        return "(SQL below)" if isinstance(given, Sql) else "(named below)"
    return json.dumps(str(given)).replace("&", r"\u0026").replace("${", r"\u0024{")
