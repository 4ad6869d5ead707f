"""Incidents from night to night, in a store."""

import json

import duckdb
import numpy as np
import pytest

from scoresql import Period, Scores, Sql
from tests.support.databases import new_name
from tests.support.histories import ago
from tests.support.loans import FEATURES, changed, diagnosed, loans, told


def loaded(db, frame):
    frame = frame.assign(d=frame.d.dt.date).drop(columns="age")
    types = {"id": "integer", "d": "date"} | dict.fromkeys(["m", "channel", "region"], "text")
    types |= dict.fromkeys(["income", "years", "p", "y"], "float64")
    return db.table(
        types, **{name: [None if v != v else v for v in frame[name].tolist()] for name in frame}
    )


@pytest.mark.parametrize("db", ["pg", "duck"], indirect=True)
def test_an_incident_is_new_then_ongoing_then_resolved_once(db):
    frame = changed(loans(25, 200), "channel == 'partner' and age >= 2", 5, income=np.nan)
    table, store = loaded(db, frame), new_name()
    nights = [
        told(
            diagnosed(table, db.engine, nights_ago=n, store=store),
            "state",
            "incident",
            "since",
            "segment",
        )
        for n in (5, 4, 4, 3, 2, 1, 0)
    ]
    same = nights[1][0][1], ago(4), "channel=partner"
    states = ["new", "new", "ongoing", "ongoing", "resolved"]
    assert nights == [[], *([(state, *same)] for state in states), []]


@pytest.mark.slow
@pytest.mark.parametrize(
    "db", ["pg", "duck-portable", "oracle", "spark", "trino", "clickhouse"], indirect=True
)
def test_every_engine_locates_faults_and_counts_ids_and_decisions(db):
    frame = changed(loans(12, 70), "channel == 'web'", 3, income=lambda rows: rows.income * 100)
    frame.loc[frame.index[frame.age == 0][:2], "id"] = -1
    options = {"id": "id", "threshold": 0.3}
    found, own = diagnosed(loaded(db, frame), db.engine, **options), diagnosed(frame, **options)
    assert ("out_of_range", "income", "channel=web") in told(found, "cause", "feature", "segment")
    assert found["message"] == own["message"]


@pytest.mark.parametrize("db", ["pg", "duck"], indirect=True)
def test_a_wider_fault_is_new_and_does_not_resolve_the_one_that_it_hides(db):
    frame = changed(
        loans(25, 200), "channel == 'partner'", 4, income=lambda rows: rows.income * 100
    )
    table, store = loaded(db, changed(frame, None, 1, income=0.0)), new_name()
    for n in (1, 0):
        found = diagnosed(table, db.engine, nights_ago=n, store=store)
    assert sorted(told(found, "state", "segment", "since")) == [
        ("new", None, ago(0)),
        ("ongoing", "channel=partner", ago(3)),
    ]


@pytest.mark.parametrize("db", ["pg", "duck"], indirect=True)
def test_ids_and_undated_rows_are_seen_where_the_run_reads_a_copy(db):
    table = loaded(db, loans(10, 50, "ab"))
    db.execute(f"INSERT INTO {table} SELECT * FROM {table} WHERE d = DATE '{ago(0)}' AND id < 300")
    db.execute(f"UPDATE {table} SET d = NULL WHERE m = 'b'")
    with pytest.warns(match="rows are not judged"):
        found = diagnosed(Sql(f"SELECT * FROM {table}"), db.engine, id="id")
    assert sorted(told(found, "m", "cause")) == [("a", "loaded_twice"), ("b", "no_rows")]


def test_a_group_may_have_the_name_of_a_column_of_the_incidents():
    frame = changed(loans(20, 100), None, 3, p=np.nan).assign(state="Ohio")
    found = Scores(frame, score="p", label="y", by=["state", Period("d")]).diagnose(as_of=ago(0))
    assert told(found, "state_group", "state") == [("Ohio", None)]


def test_only_new_exits_with_3_once_for_a_failure_and_not_for_its_warning(tmp_path, cli):
    frame = changed(loans(30, 1000), "id % 100 < 7", 6, income=np.nan)
    changed(frame, "id % 2 == 0", 3, income=np.nan).to_csv(tmp_path / "loans.csv", index=False)
    job, summary = tmp_path / "job.toml", tmp_path / "run.json"
    job.write_text(
        f"""version = 1
        scores = {{ source = "loans.csv", label = "y", score = "p", period = "d" }}
        [diagnose]
        as_of = {{ parameter = "day" }}
        features = {FEATURES}
        store = "kept"
        known = [{{ since = 2026-04-10, until = 2026-04-11 }}]
        limits = {{ missing.income = 0.1 }}
        """
    )
    duckdb.connect(tmp_path / "store.duckdb").close()
    nights = []
    for n, status in {3: 0, 2: 3, 1: 0}.items():
        words = ["--set", f"day={ago(n)}", "--only-new", "--summary", summary]
        cli("run", job, "--db", "duckdb:///store.duckdb", *words, status=status)
        [row] = json.loads(summary.read_text())["incidents"]
        nights.append((row["state"], row["status"], row["worsened"], row["since"]))
    assert nights == [
        ("new", "warn", False, str(ago(5))),
        ("ongoing", "fail", True, str(ago(5))),
        ("ongoing", "fail", False, str(ago(5))),
    ]
