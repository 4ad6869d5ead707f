"""The real clickhouse-connect client, against an HTTP front for chdb."""

import pytest
import sqlalchemy as sa

from scoresql import Scores, ScoreSqlError, Sql
from scoresql._api import selftest
from scoresql._engines.connect import connect
from tests.support.databases import new_name
from tests.support.loopback import ClickHouseFront, serving


@pytest.fixture
def front(clickhouse):
    made = ClickHouseFront(clickhouse.engine._path)
    with serving(made) as made.port:
        yield made


def own_client(front):
    """With its default options, among which is a session."""
    from clickhouse_connect import get_client

    return get_client(host="127.0.0.1", port=front.port)


def test_selftest_passes(front):
    with connect(f"clickhouse://127.0.0.1:{front.port}", None) as session:
        outcomes = dict(selftest.run(session, new_name()))
    assert "replace" in outcomes
    assert {name: fault for name, fault in outcomes.items() if fault} == {}


def test_a_url_takes_settings_and_options_of_the_client(clickhouse, front):
    url = f"clickhouse://127.0.0.1:{front.port}?max_threads=2&connect_timeout=9"
    assert clickhouse.scores([1, 0], [2, 1]).auc().run(url).one()["roc_auc"] == 1
    assert front.settings["max_threads"] == "2"
    assert "connect_timeout" not in front.settings


def test_a_client_an_engine_and_its_connection(clickhouse, front):
    query = clickhouse.scores([1, 0, 1], [3, 2, 1]).auc()
    engine = sa.create_engine(f"clickhousedb://127.0.0.1:{front.port}")
    with engine.connect() as connection:
        for db in (own_client(front), engine, connection, engine.url):
            assert query.run(db).one()["roc_auc"] == 0.5


def slow_query(rows):
    source = f"SELECT number % 2 AS y, number AS p FROM numbers({rows}) WHERE {{}}"
    return lambda test: Scores(Sql(source.format(test)), label="y", score="p").auc()


def test_a_timeout_cancels_on_a_callers_client(front):
    # It would take hours.
    query = slow_query(1e13)("sipHash64(number) = 1")
    with pytest.raises(ScoreSqlError, match="was cancelled"):
        query.run(own_client(front), timeout=2, plan="portable")


def test_a_timeout_that_cannot_cancel_says_so(front):
    front.refuses_kill = True
    query = slow_query(3)("sleepEachRow(0.9) = 0")
    with pytest.raises(ScoreSqlError, match=r"could not be cancelled.*Not enough privileges"):
        query.run(own_client(front), timeout=2, plan="portable")
