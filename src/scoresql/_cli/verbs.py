"""What becomes of a query: it is run, or printed."""

import shutil
import sys
from typing import TYPE_CHECKING, Annotated, Literal

from scoresql import _formats
from scoresql._cli.app import option
from scoresql._cli.cases import Db
from scoresql._cli.console import spinner

if TYPE_CHECKING:
    from scoresql._query import Query
    from scoresql._result import Result

Dialect = Literal["postgresql", "oracle", "duckdb", "spark"]
Format = Annotated[Literal["table", "csv", "json"], option("How to print the result.")]
Plan = Annotated[Literal["auto", "portable"], option("portable forces the plain window SQL.")]
Parallel = Annotated[int | None, option("On Oracle, hint at this degree.", metavar="N")]
Timeout = Annotated[float | None, option("Cancel the query after this long.", metavar="SECONDS")]


def deliver(
    query: "Query",
    /,
    db: Db = None,
    format: Format = "table",
    sql: Annotated[Dialect | None, option("Print the SQL instead of running it.")] = None,
    explain: Annotated[bool, option("Print the engine's plan instead.", "--explain")] = False,
    plan: Plan = "auto",
    parallel: Parallel = None,
    timeout: Timeout = None,
) -> None:
    from scoresql._text.render import dialect_named
    from scoresql._text.script import script

    query = query.parallel(parallel)
    if sql:
        print(script(query._request, dialect_named(sql), plan), end="")
    elif explain:
        print(query.explain(db, plan=plan))
    else:
        with spinner(f"Computing {query._request.name}"):
            result = query.run(db, timeout=timeout, plan=plan)
        show(result, format)


def show(result: "Result", format: str = "table") -> None:
    if format == "table":
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        print(_formats.as_table(result._columns, result._rows, width=width))
    else:
        write = _formats.as_csv if format == "csv" else _formats.as_json
        print(write(result._columns, result._rows))
