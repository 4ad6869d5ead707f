"""Opens a session on whatever the user calls a database."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from scoresql._engines import EMBEDDED, ENGINES, engine_module
from scoresql._engines.session import Session
from scoresql._model.arguments import number
from scoresql._model.errors import EXAMPLE_URL, ScoreSqlError
from scoresql._model.sources import Frame

# A URL, a SQLAlchemy Engine or Connection, a driver's own connection, or a SparkSession.
Database = Any
_CONNECTIONS = (
    "Connection",
    "DuckDBPyConnection",
    "SparkSession",
    "Client",
    "Session",
    "SnowflakeConnection",
)


@contextmanager
def connect(
    db: Database, timeout: float | None, *, is_embedded: bool = False, writes: bool = False
) -> Iterator[Session]:
    """Without `db`, the embedded engine serves if `is_embedded`, and else SCORESQL_DB."""
    timeout = None if timeout is None else number("timeout", timeout, 1e-3, 1e6)
    with ExitStack() as stack:
        if db is None and is_embedded:
            engine = engine_module(EMBEDDED)
            yield engine.Session(stack.enter_context(engine.embedded()), timeout, is_callers=False)
            return
        db = os.environ.get("SCORESQL_DB") if db is None else db
        engine, is_callers = engine_module(_engine_name(db)), True
        if isinstance(db, str) or _is_a(db, "URL"):
            db, is_callers = stack.enter_context(engine.from_url(db, writes)), False
        if _is_a(db, "Engine"):
            from scoresql._engines.urls import opened

            db, is_callers = stack.enter_context(opened(db, getattr(engine, "HINTS", {}))), False
        if getattr(db, "closed", False) or getattr(db, "invalidated", False):
            raise ScoreSqlError(
                "The connection is closed or lost. Open another, or pass its Engine."
            )
        yield stack.enter_context(closing(engine.Session(db, timeout, is_callers=is_callers)))


def own_database(frame: Frame) -> Database | None:
    """That of a frame which lives in an engine."""
    return frame.data.sparkSession if frame.library == "pyspark" else None


def _engine_name(db: Any) -> str:
    if db is None or (isinstance(db, str) and not db):
        raise ScoreSqlError(
            f"No database is named. Pass a URL like {EXAMPLE_URL}, or set SCORESQL_DB."
        )
    marks: list[str] = []
    if isinstance(db, str) or _is_a(db, "URL"):
        if not (scheme := re.match(r"(\w+)(\+\w+)?://", str(db))):
            raise ScoreSqlError(
                f"The database URL cannot be read. It should look like {EXAMPLE_URL}."
            )
        marks = [scheme[1]]
        schemes = ", ".join(f"{names[0]}://" for names in ENGINES.values())
        problem = f"{scheme[1]}:// cannot be used. The URL should begin with one of {schemes}."
    elif _is_a(db, "Engine") or hasattr(db, "exec_driver_sql"):
        marks = [db.dialect.name]
        problem = f"scoresql does not run on {db.dialect.name}. Use {', '.join(ENGINES)}."
    else:
        if _is_a(db, *_CONNECTIONS):
            marks = [kind.__module__.split(".")[0] for kind in type(db).__mro__]
        problem = (
            "`db` must be a URL, a SQLAlchemy Engine or Connection, a connection of an "
            f"engine's usual driver, or a SparkSession, not {type(db).__name__}."
        )
    for name, known in ENGINES.items():
        if set(marks) & set(known):
            return name
    raise ScoreSqlError(problem)


def _is_a(given: object, *names: str) -> bool:
    """By name, so that no library is imported to ask."""
    return any(kind.__name__ in names for kind in type(given).__mro__)
