"""Statements as scripts that a DBA can read, and run in the engine's own client."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from scoresql._metrics.request import Request, counted
from scoresql._model.cases import Cases
from scoresql._model.dialect import Dialect
from scoresql._model.fragments import Sql
from scoresql._model.horizon import Maturity
from scoresql._model.parameters import Parameter
from scoresql._model.sources import Frame
from scoresql._render.plans import Planned
from scoresql._render.rights import tables_read
from scoresql._render.statements import select
from scoresql._render.templates import dialect_macros, save_macros
from scoresql._version import __version__


def script(chosen: Planned, dialect: Dialect) -> str:
    """One metric's SELECT under its header."""
    return assembled(header([chosen.request], dialect), [select(chosen, dialect)], dialect)


def header(
    requests: Sequence[Request],
    dialect: Dialect,
    further_rights: str = "",
    rules: Sequence[str] = (),
) -> list[str]:
    """`rules` takes the place of the metrics' rules on ties and NULLs."""
    described = [line for request in requests for line in _sources(request)]
    return [
        *(f"{request.title}: {request.purpose}" for request in requests),
        *dict.fromkeys(described),
        *(rules or _rules(requests)),
        f"Rights: {rights(requests, dialect, further_rights)}.",
        *(
            f"Speed: the join to the labels needs {name} = {value}. Without that setting, stale "
            "statistics can make the join run for hours."
            for name, value in join_settings(requests, dialect).items()
        ),
        f"Made by scoresql {__version__} for {dialect.title}.",
    ]


def _rules(requests: Sequence[Request]) -> list[str]:
    cases = requests[0].cases
    roles = {role for request in requests for role in request.cases.columns}
    may_be_null = {
        "groups": True,
        "features": any(request.cases.features.columns for request in requests),
        "labels": cases.keeps_unlabelled or {"label", "event_at"} <= roles,
        "event_at": "event_at" in roles,
    }
    kept = " and ".join(name for name, is_kept in may_be_null.items() if is_kept)
    return [
        "Ties: equal scores form one point, and count half in AUC. A threshold flags scores "
        f"{'>=' if cases.higher_is_positive else '<='} it.",
        f"NULLs: a row with a NULL or NaN in any column above, except {kept}, is left out. "
        "Undefined values are NULL. With unexpected labels or bad weights a metric gives no rows.",
    ]


def _sources(request: Request) -> Iterator[str]:
    other = request.baseline or request.cases.reference
    is_unscored = other and other.label_table and other.label_table.unscored == "alone"
    sides = {
        "Source": request.cases,
        "Labels without a score" if is_unscored else "Baseline": other,
    }
    for title, cases in sides.items():
        if not cases:
            continue
        columns = [
            f"{role.replace('other_score', 'challenger')} {quoted(column)}"
            for role, column in cases.columns.items()
        ]
        columns += [f"by {quoted(cases.selected[key])}" for key in cases.group_keys]
        columns += [f"feature {quoted(column)}" for column in cases.features.columns.values()]
        tables = " with labels from ".join(map(quoted, cases.sources))
        yield f"{title}: {tables}{', filtered' if cases.is_filtered else ''}; {', '.join(columns)}."
        if cases.maturity:
            yield _horizon(cases, cases.maturity)


def _horizon(cases: Cases, maturity: Maturity) -> str:
    as_of = "the day on which this runs"
    if maturity.as_of:
        is_given = isinstance(maturity.as_of, Parameter)
        as_of = "the day that a parameter gives" if is_given else str(maturity.as_of)
    told = f"Horizon: outcomes are known up to {as_of}, in whole days of {maturity.timezone}."
    if maturity.days:
        told += f" A case under {counted(maturity.days, 'day')} old has no label."
    if "event_at" not in cases.columns:
        return told
    age = "that long" if maturity.days else "`age` days"
    in_time = f"event_at is at most {age} after scored_at, and negative otherwise"
    if "label" not in cases.columns:
        return f"{told} A case is positive if {in_time}."
    return (
        f"{told} A case is positive if its label is positive and {in_time}. A positive label "
        "without event_at is left out."
    )


def rights(requests: Sequence[Request], dialect: Dialect, further: str = "") -> str:
    read = tables_read(requests, dialect)
    names = [quoted(name)[1:-1].replace('\\"', '"') for name in read.names]
    if not (read.is_complete and names):
        names.append("whatever else the SQL below reads" if names else "what the SQL below reads")
    return f"SELECT on {', '.join(names)}{f'; {further}' if further else ''}"


def join_settings(requests: Sequence[Request], dialect: Dialect) -> dict[str, str]:
    joins = any(cases.label_table for request in requests for cases in request.all_cases)
    return dict(dialect_macros(dialect).join_settings) if joins else {}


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
