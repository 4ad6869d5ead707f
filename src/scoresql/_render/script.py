"""Statements as scripts that a DBA can read, and run in the engine's own client."""

import json
import textwrap
from collections.abc import Sequence
from pathlib import Path

from scoresql._model.fragments import Sql
from scoresql._model.request import Request
from scoresql._model.sources import Frame
from scoresql._render.dialect import Dialect
from scoresql._render.plans import Planned
from scoresql._render.statements import select
from scoresql._render.templates import save_macros
from scoresql._version import __version__


def script(chosen: Planned, dialect: Dialect) -> str:
    """One metric's SELECT under its header."""
    comments = header(chosen.request, dialect, "SELECT on the source")
    return assembled(comments, [select(chosen, dialect)], dialect)


def purpose(request: Request) -> str:
    return f"{request.title}: {request.metric.purpose}"


def header(request: Request, dialect: Dialect, rights: str) -> list[str]:
    cases = request.cases
    columns = [f"{role} {quoted(column)}" for role, column in cases.columns.items()]
    columns += [f"by {quoted(cases.selected[key])}" for key in cases.group_keys]
    columns += [f"feature {quoted(column)}" for column in cases.features.columns.values()]
    kept = (
        "groups"
        + " and features" * bool(cases.features.columns)
        + " and labels" * cases.keeps_unlabelled
    )
    return [
        purpose(request),
        f"Source: {quoted(cases.source)}{', filtered' if cases.is_filtered else ''}; "
        f"{', '.join(columns)}.",
        "Ties: equal scores form one point, and count half in AUC. A threshold flags scores "
        f"{'>=' if cases.higher_is_positive else '<='} it.",
        f"NULLs: a row with a NULL or NaN in a column above, {kept} aside, is left out. Undefined "
        "values are NULL. With unexpected labels or bad weights a metric gives no rows.",
        f"Rights: {rights}.",
        f"Made by scoresql {__version__} for {dialect.title}.",
    ]


def assembled(
    comments: Sequence[str],
    statements: Sequence[str],
    dialect: Dialect,
    *,
    stops_on_error: bool = False,
) -> str:
    """The comments, then the statements. `stops_on_error` adds the client's own commands."""
    lines = [
        f"-- {line.removesuffix(';')}"
        for comment in comments
        for line in textwrap.wrap(comment, 96, subsequent_indent="  ", break_on_hyphens=False)
    ]
    lines += save_macros(dialect).client_settings if stops_on_error else []
    return "\n".join([*lines, *dialect.script_lines(statements)]) + "\n"


def quoted(given: object) -> str:
    """A name on one line, with nothing in it that a client tool would act on."""
    if isinstance(given, Frame):
        given = given.name
    if not isinstance(given, str | Path):
        return "(SQL below)" if isinstance(given, Sql) else "(named below)"
    return json.dumps(str(given)).replace("&", r"\u0026").replace("${", r"\u0024{")
