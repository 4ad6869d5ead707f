"""Saves and queries under mishaps, on a real PostgreSQL server."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from scoresql import Scores, ScoreSqlError, Sql
from tests.support.databases import new_name

pytestmark = pytest.mark.slow


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def sleepers(pg, mark):
    return pg.execute(
        f"SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query LIKE '%{mark}%'"
    )


def start(url, *arguments):
    line = [sys.executable, "-m", "scoresql", "auc", *arguments, "--label", "y", "--db", url]

    # A background job would pass on that it ignores Ctrl-C.
    def heed():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    return subprocess.Popen(line, stderr=subprocess.PIPE, text=True, preexec_fn=heed)


@pytest.mark.parametrize("engine", ["pg", "duck"])
def test_eight_saves_at_once_leave_one_copy(request, engine):
    db, table = request.getfixturevalue(engine), new_name()
    query = db.scores([1, 0, 1, 0], [4, 3, 2, 1], by=list("aabb")).auc()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: query.save(db.engine, table, key={"day": 1}), range(8)))
    assert db.execute(f"SELECT g FROM {table} ORDER BY g") == [("a",), ("b",)]


@pytest.mark.parametrize("mishap", ["killed", "cut"])
def test_a_save_that_dies_after_its_delete_leaves_the_earlier_rows(pg, postgresql_url, mishap):
    source, table = pg.table(y=[1, 0], old=[2, 1], new=[1, 2]), new_name()
    Scores(source, label="y", score="old").auc().save(pg.engine, table, key={"day": 1})
    pg.execute(
        f"CREATE FUNCTION {table}() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_sleep(3); RETURN NEW; END';"
        f"CREATE TRIGGER slow BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION {table}()"
    )
    process = start(postgresql_url, source, "--score", "new", "--into", table, "--key", "day=1")
    [[pid]] = wait_for(lambda: sleepers(pg, table))
    if mishap == "killed":
        process.kill()
    else:
        pg.execute(f"SELECT pg_terminate_backend({pid})")
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    wait_for(lambda: not pg.execute(f"SELECT 1 FROM pg_stat_activity WHERE pid = {pid}"))
    assert pg.execute(f"SELECT roc_auc FROM {table}") == [(1,)]


def slow_source(mark):
    return f"SELECT 1 AS y, 0.5 AS {mark} FROM pg_sleep(600)"


@pytest.mark.parametrize("saves", [False, True])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_statement(pg, postgresql_url, sent, saves):
    mark = new_name()
    into = ["--into", new_name()] * saves
    process = start(postgresql_url, f"sql:{slow_source(mark)}", "--score", mark, *into)
    wait_for(lambda: sleepers(pg, mark))
    process.send_signal(sent)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert sleepers(pg, mark) == []


def test_a_timeout_stops_the_statement(pg):
    mark = new_name()
    query = Scores(Sql(slow_source(mark)), label="y", score=mark).auc()
    with pytest.raises(ScoreSqlError, match="timeout"):
        query.run(pg.engine, timeout=1)
    with pytest.raises(ScoreSqlError, match="timeout"):
        query.save(pg.engine, new_name(), timeout=1)
    assert sleepers(pg, mark) == []


def test_verbose_shows_each_statement_and_no_password(cli, pg, postgresql_url):
    table = pg.table(y=[1, 0], p=[2, 1])
    log = cli("auc", table, "--label", "y", "--score", "p", "--db", postgresql_url, "-v").stderr
    assert " s on PostgreSQL:\nWITH" in log
    assert f":{pg.engine.url.password}@" not in log
