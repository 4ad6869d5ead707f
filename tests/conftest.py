import os
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import pytest
import sqlalchemy as sa

pytest.register_assert_rewrite("tests.support")

from scoresql._text.render import TUNING  # noqa: E402
from tests.support import h2, postgresql  # noqa: E402
from tests.support.databases import Database, new_name  # noqa: E402
from tests.support.needs import missing  # noqa: E402
from tests.support.spark import SparkDatabase, session  # noqa: E402

# Settings under which tiny tables take the paths of large ones.
FORCED = {"sample_rows": 2, "most_sorted_for_runs": 1, "band_bits": 3, "partition_bits": 3}


@pytest.fixture(scope="session")
def postgresql_url():
    """A URL whose tables go to a schema of their own, which is dropped at the end."""
    given = os.environ.get("SCORESQL_TEST_POSTGRES_URL")
    if not given and not postgresql.program("initdb"):
        missing("PostgreSQL", "apt-get install postgresql, or set SCORESQL_TEST_POSTGRES_URL")
    with nullcontext(given) if given else postgresql.cluster() as address:
        url, schema = sa.make_url(address).set(drivername="postgresql+psycopg"), new_name()
        server = Database("postgresql", sa.create_engine(url, poolclass=sa.NullPool))
        server.execute(f"CREATE SCHEMA {schema}")
        url = url.update_query_dict({"options": f"-csearch_path={schema}"})
        yield url.render_as_string(hide_password=False)
        if given:
            for [name] in server.execute(
                f"SELECT oid::regclass FROM pg_class WHERE relnamespace = '{schema}'::regnamespace"
                " AND relkind = 'r'"
            ):
                # One by one, or the drop would run out of locks.
                server.execute(f"DROP TABLE IF EXISTS {name} CASCADE")
            server.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture(scope="session")
def pg(postgresql_url):
    return Database("postgresql", sa.create_engine(postgresql_url))


@pytest.fixture(scope="session")
def duck(tmp_path_factory):
    path = tmp_path_factory.mktemp("duckdb") / "tests.duckdb"
    return Database("duckdb", sa.create_engine(f"duckdb:///{path}"))


@pytest.fixture(scope="session")
def oracle():
    """A real server if SCORESQL_TEST_ORACLE_URL names one, else H2 in Oracle mode."""
    url = os.environ.get("SCORESQL_TEST_ORACLE_URL")
    return Database("oracle", sa.create_engine(url) if url else h2.engine(), examples=6)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    settings = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(postgresql.free_port()),
        # On tiny tables these only cost time.
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    with session(tmp_path_factory.mktemp("spark"), settings) as started:
        yield SparkDatabase("spark", started, examples=5)


@pytest.fixture(params=["pg", "pg-tied", "pg-portable", "duck", "duck-tied", "oracle", "spark"])
def db(request, monkeypatch):
    """Each engine and plan. A small table counts as tied, unless the fast plans are forced."""
    engine, _, way = request.param.partition("-")
    if not way:
        for name, value in FORCED.items():
            monkeypatch.setattr(TUNING, name, value)
    return replace(request.getfixturevalue(engine), plan=way if way == "portable" else "auto")


@pytest.fixture
def cli(tmp_path):
    """Runs the command in a folder of its own."""

    def run(*arguments, status=0, **variables):
        environment = {k: v for k, v in os.environ.items() if k != "SCORESQL_DB"} | variables
        line = [sys.executable, "-m", "scoresql", *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path, env=environment)
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run
