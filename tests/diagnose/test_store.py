"""diagnose with its daily summary kept in the database."""

import datetime as dt
import logging
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from scoresql import Period, Scores, ScoreSqlError, Sql
from tests.support.databases import new_name
from tests.support.histories import LAST, ago, faults, history, lately, reversed_lately, row_of
from tests.support.needs import ROOT

TYPES = {"y": "float64", "p": "float64", "x": "float64", "m": "text", "d": "date", "c": "text"}
on_both = pytest.mark.parametrize("db", ["pg", "duck"], indirect=True)


def loaded(db, frame):
    frame = frame.assign(c=np.where(frame.index % 3, "web", "o'\"ä\\"))
    return db.table(TYPES, **{n: [None if v != v else v for v in frame[n].tolist()] for n in TYPES})


def daily(table, **options):
    return Scores(table, **{"label": "y", "score": "p", "by": ["m", Period("d")]} | options)


def night(db, table, store=None, features=("x", "c"), as_of=LAST):
    return daily(table).diagnose(db.engine, as_of=as_of, features=features, store=store)


def assert_agree(one, other):
    pd.testing.assert_frame_equal(one.to_pandas(), other.to_pandas(), rtol=1e-9)


def counting_statements(caplog, call):
    caplog.clear()
    with caplog.at_level(logging.INFO, "scoresql"):
        call()
    return [one.message for one in caplog.records if "AS bands" in one.message]


@pytest.mark.parametrize(
    "db", ["pg", "duck", "oracle", "spark", "trino", "clickhouse"], indirect=True
)
def test_a_night_with_a_store_agrees_with_one_without_on_every_engine(db):
    frame, store = history(13, 40), new_name()
    frame.loc[lately(frame, 2), "x"] = np.nan
    table = loaded(db, frame)
    night(db, table, store, as_of=ago(1))
    found = night(db, table, store)
    assert faults(found) == {("a", "missing", "x"): ("fail", ago(1))}
    assert_agree(
        found,
        daily(frame.assign(c=np.where(frame.index % 3, "web", "o"))).diagnose(
            features=["x", "c"], as_of=LAST
        ),
    )


@on_both
@pytest.mark.parametrize(
    ("change", "parts"),
    [
        ("SET p = p", 0),
        ("SET y = NULL WHERE {day} AND x > 0", 2),
        ("SET y = 1 - y WHERE {day}", 2),
        ("SET p = p / 2 WHERE {day}", 2),
        ("SET x = x * 100 WHERE {day}", 1),
        ("SET c = 'app' WHERE {day} AND c = 'web'", 1),
    ],
)
def test_only_what_has_changed_is_counted_again(db, caplog, change, parts):
    table, store = loaded(db, history(20, 50)), new_name()
    night(db, table, store)
    db.execute(f"UPDATE {table} " + change.format(day=f"d = DATE '{ago(3)}'"))
    sent = counting_statements(caplog, lambda: night(db, table, store))
    assert [f">= DATE '{ago(3)}'" in one for one in sent] == [True] * parts
    assert_agree(night(db, table, store), night(db, table))
    assert not counting_statements(caplog, lambda: night(db, table, store))


@on_both
def test_history_outlasts_a_purge_but_not_a_correction(db):
    frame, store = reversed_lately(history(40, 100), 10), new_name()
    stray = frame[:1].assign(d=dt.date(1970, 1, 1))
    table = loaded(db, pd.concat([frame, stray], ignore_index=True))
    before = night(db, table, store)
    assert faults(before)[("a", "ranking", None)] == ("fail", ago(9))
    db.execute(f"UPDATE {table} SET y = NULL WHERE d BETWEEN DATE '2000-01-01' AND DATE '{ago(7)}'")
    db.execute(f"DELETE FROM {table} WHERE d BETWEEN DATE '2000-01-01' AND DATE '{ago(9)}'")
    db.execute(f"DELETE FROM {table} WHERE d = DATE '{ago(8)}' AND x > 0")
    for _ in range(2):
        assert_agree(night(db, table, store), before)
    db.execute(f"DELETE FROM {table} WHERE m = 'b' AND d > DATE '{ago(2)}'")
    assert faults(night(db, table, store))["b", "freshness", None] == ("fail", ago(1))


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM {} WHERE c = 'copy' AND d < DATE '2026-04-28'",
        "UPDATE {} SET y = NULL",
        "UPDATE {} SET x = CASE WHEN p < 0.3 THEN 1.5 ELSE 0.5 END",
    ],
)
def test_a_correction_that_begins_with_the_oldest_day_is_followed(duck, change):
    frame = history(20, 50).assign(c="own", x=1.0, y=lambda f: f.y.where(f.age > 2))
    # Half of each day's scores are under 0.3, so the new weights have the same sum.
    frame["p"] = frame.groupby(["m", "d"]).p.rank(pct=True) * 0.59
    frame = pd.concat([frame, frame.assign(c="copy")])
    table = duck.table(TYPES, **{n: [None if v != v else v for v in frame[n]] for n in TYPES})
    scores, store = daily(table, weight="x"), new_name()
    scores.diagnose(duck.engine, store=store)
    duck.execute(change.format(table))
    assert_agree(scores.diagnose(duck.engine, store=store), scores.diagnose(duck.engine))


def test_a_model_whose_rows_are_all_gone_keeps_its_name_and_type(pg):
    table, store = loaded(pg, history(20, 30)), new_name()
    by = {"id": Sql("MD5(m)::UUID"), "launch": Sql("DATE '2020-01-01'"), "period": Period("d")}
    groups = []
    for _ in range(2):
        found = daily(table, by=by).diagnose(pg.engine, store=store)
        groups.append({(row["id"], row["launch"]) for row in found.to_dicts()})
        pg.execute(f"DELETE FROM {table} WHERE m = 'a'")
    assert groups[0] == groups[1]
    assert len(groups[0]) == 2


def test_a_group_whose_type_changes_keeps_its_history_or_is_refused(pg):
    table, store = loaded(pg, history(20, 30)), new_name()
    night(pg, table, of_letters := new_name())
    pg.execute(f"ALTER TABLE {table} ALTER m TYPE INTEGER USING ASCII(m)")
    with pytest.raises(ScoreSqlError, match="a `by` column has another type now"):
        night(pg, table, of_letters)
    before = night(pg, table, store).to_pandas()
    pg.execute(f"ALTER TABLE {table} ALTER m TYPE TEXT")
    pg.execute(f"DELETE FROM {table} WHERE d < DATE '{ago(3)}'")
    assert night(pg, table, store)["message"] == before.message.tolist()


@on_both
def test_a_new_feature_is_counted_by_itself(db, caplog):
    table, store = loaded(db, history(20, 50)), new_name()
    night(db, table, store, features="c")
    assert len(counting_statements(caplog, lambda: night(db, table, store))) == 1
    assert_agree(night(db, table, store), night(db, table))


def test_scores_that_crowd_into_one_band_get_narrower_bands(duck):
    frame, store = history(20, 300, "a"), new_name()
    frame.loc[lately(frame, 2), "p"] = 0.5 + frame.x / 1e4
    table = loaded(duck, frame)
    night(duck, table, store, as_of=ago(2))
    found = night(duck, table, store)
    assert row_of(found, "ranking")["status"] == "ok"
    assert_agree(found, night(duck, table))


@on_both
@pytest.mark.parametrize(
    ("other", "named"),
    [
        ({"by": Period("d")}, "`by`: m, not none"),
        ({"score": "x"}, "`score`: p, not x"),
        ({"where": {"m": "a"}}, "`where`"),
        ({"by": ["m", Period("d", timezone="Asia/Tokyo")]}, "`timezone`: UTC, not Asia/Tokyo"),
    ],
)
def test_the_store_of_other_rows_is_refused_by_name(db, other, named):
    table, store = loaded(db, history(5, 10)), new_name()
    night(db, table, store)
    with pytest.raises(ScoreSqlError, match=f"{store} was made for another {re.escape(named)}"):
        daily(table, **other).diagnose(db.engine, store=store)
    with pytest.raises(ScoreSqlError, match=f"another `source`: {table}, not"):
        night(db, loaded(db, history(5, 10)), store)
    with pytest.raises(ScoreSqlError, match=f"{table} is no store"):
        night(db, table, table)


def test_a_store_needs_dates_and_a_database():
    with pytest.raises(ScoreSqlError, match=r"store.*Period"):
        daily(history(5, 5), by="m").diagnose(store="kept")
    with pytest.raises(ScoreSqlError, match="database"):
        daily(history(5, 5)).diagnose(store="kept")


@on_both
def test_rows_that_a_broken_save_lost_doubled_or_cut_do_no_harm(db):
    table, store = loaded(db, history(20, 50)), new_name()
    before = night(db, table, store)
    db.execute(f"INSERT INTO {store} SELECT * FROM {store} WHERE scored_on > DATE '{ago(9)}'")
    db.execute(f"DELETE FROM {store} WHERE scored_on = DATE '{ago(1)}'")
    db.execute(f"UPDATE {store} SET content = '{{' WHERE scored_on = DATE '{ago(2)}'")
    assert_agree(night(db, table, store), before)


def test_two_runs_at_once_leave_each_entry_once(pg):
    table, store = loaded(pg, history(20, 50)), new_name()
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: night(pg, table, store), range(3)))
    assert_agree(runs[0], runs[2])
    assert pg.execute(f"SELECT COUNT(*) FROM {store} WHERE piece = 1") == [(2 * 20 * 4 + 1,)]


def test_the_store_of_format_1_opens(duck):
    """It holds 20 days of two models, whose rows are gone but for the last day, and the
    incident of their silence."""
    store, sample = new_name(), ROOT / "tests/released/0.4.0/store.csv"
    table = loaded(duck, history(20, 50).query("age == 0"))
    duck.execute(f"CREATE OR REPLACE VIEW stored_scores AS FROM {table}")
    duck.execute(f"CREATE TABLE {store} AS FROM '{sample}'")
    whole = night(duck, loaded(duck, history(20, 50)))
    assert_agree(night(duck, "stored_scores", store), whole)
    later = daily("stored_scores").diagnose(duck.engine, as_of=ago(-3), threshold=0.4, store=store)
    assert (later.incidents["state"], later.incidents["since"]) == (["ongoing"], [ago(-1)])
    assert row_of(later, "decisions")["status"] == "ok"
