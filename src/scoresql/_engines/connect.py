"""Opens a session on a URL, an Engine or a Connection, and keeps passwords out of errors."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy
from sqlalchemy import URL, Connection, Engine

from scoresql._arguments import number
from scoresql._engines import spark
from scoresql._engines.alchemy import AlchemySession, cause
from scoresql._engines.session import Session
from scoresql._errors import ScoreSqlError

# Any stands for a SparkSession, whose library may not be installed.
Database = str | URL | Engine | Connection | Any

_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "oracle": "oracle+oracledb",
}
_EXAMPLE = "postgresql://user:password@host:5432/database"


@contextmanager
def connect(db: Database | None, timeout: float | None, *, for_file: bool) -> Iterator[Session]:
    timeout = None if timeout is None else number("timeout", timeout, 1e-3, 1e6)
    if db is None:
        db = "duckdb:///:memory:" if for_file else os.environ.get("SCORESQL_DB")
    if db is None or (isinstance(db, str) and not db):
        raise ScoreSqlError(
            f"No database is named. Pass a URL like {_EXAMPLE}, or set SCORESQL_DB."
        )
    is_callers = isinstance(db, Connection)
    with ExitStack() as stack:
        if isinstance(db, str) and db.startswith("sc://"):
            db = stack.enter_context(spark.remote(db))
        if spark.is_spark(db):
            yield spark.SparkSession(db, timeout)
            return
        if isinstance(db, str | URL):
            db = _engine(_parsed(db))
            stack.callback(db.dispose)
        if isinstance(db, Engine):
            db = stack.enter_context(_opened(db))
        if not isinstance(db, Connection):
            raise ScoreSqlError(
                f"`db` must be a URL, Engine, Connection or SparkSession, not {type(db).__name__}."
            )
        if db.closed or db.invalidated:
            raise ScoreSqlError(
                "The connection is closed or lost. Open another, or pass its Engine."
            )
        yield AlchemySession(db, timeout, is_callers=is_callers)


def _parsed(given: str | URL) -> URL:
    # Never echoed: in a URL that does not parse, the password may be anywhere.
    unreadable = ScoreSqlError(
        f"The database URL cannot be read. It should look like {_EXAMPLE}, "
        "with an @ or / in the password written as %40 or %2F."
    )
    try:
        url = sqlalchemy.make_url(given)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise unreadable from None
    if url.password and "@" in f"{url.host}{url.database}{''.join(url.query)}":
        raise unreadable
    return url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))


def _engine(url: URL) -> Engine:
    backend, file = url.get_backend_name(), url.database or ":memory:"
    # DuckDB would create the file.
    if backend == "duckdb" and ":" not in file and not Path(file).exists():
        raise ScoreSqlError(f"The DuckDB file {file!r} does not exist. Check the path.")
    if backend == "postgresql" and "connect_timeout" not in url.query:
        url = url.update_query_dict({"connect_timeout": "10"})
    try:
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, ValueError) as error:
        raise ScoreSqlError(
            f"{url.drivername}:// cannot be used: {_hidden(cause(error), url)}. "
            "The URL should begin with postgresql://, oracle://, duckdb:// or sc://."
        ) from None


def _opened(engine: Engine) -> Connection:
    try:
        return engine.connect()
    except (sqlalchemy.exc.SQLAlchemyError, OSError, TypeError) as error:
        reason = _hidden(cause(error), engine.url)
    if "DPY-6003" in reason:
        reason += " A path in the URL is a SID: name a service with ?service_name=..."
    # Raised outside the handler, so that the driver's error does not travel with it.
    raise ScoreSqlError(
        f"Cannot connect to {engine.dialect.name}: {reason} "
        "(check the URL, the password and that the server is running)."
    )


def _hidden(message: str, url: URL) -> str:
    secrets = [url.password, *(value for name, value in url.query.items() if "password" in name)]
    for secret in filter(None, secrets):
        message = message.replace(str(secret), "***")
    return message
