"""diagnose on each kind of source, and on each engine."""

import datetime as dt
import logging

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from scoresql import Period, Scores, ScoreSqlError, ScoreSqlWarning
from tests.support.databases import new_name
from tests.support.histories import LAST, ago, faults, history, lately, reversed_lately, row_of

ENGINES = ["pg", "duck", "duck-portable", "oracle", "spark", "trino", "clickhouse"]
RANKING = ("a", "ranking", None)


def daily(source, every="day", **options):
    return Scores(source, **{"label": "y", "score": "p", "by": ["m", Period("d", every)]} | options)


def loaded(db, frame):
    columns = {name: [None if v != v else v for v in frame[name].tolist()] for name in frame}
    return db.table(
        {"y": "float64", "p": "float64", "x": "float64", "m": "text", "d": "date"}, **columns
    )


@pytest.mark.parametrize("db", ENGINES, indirect=True)
def test_every_engine_finds_and_saves_the_same_faults(db):
    frame = history(days=16, rows=60)
    frame.loc[lately(frame, 3), "x"] = np.nan
    frame = frame[~lately(frame, 2, "b")].drop(columns="age")
    found = daily(loaded(db, frame)).diagnose(db.engine, as_of=LAST, features="x")
    assert faults(found) == {
        ("a", "missing", "x"): ("fail", ago(2)),
        ("b", "freshness", None): ("fail", ago(1)),
    }
    assert row_of(found, "missing", feature="x")["value"] == 1
    assert found.failures() == found.incidents["message"]
    assert found.incidents["cause"] == ["stopped", "missing_values"]
    if db.dialect != "spark":
        table = new_name()
        assert [found.save(db.engine, table).replaced for _ in range(2)] == [0, 24]
        assert db.execute(f"SELECT COUNT(*), COUNT(since), COUNT(feature) FROM {table}") == [
            (24, 2, 6)
        ]


def test_the_statements_do_not_grow_with_the_groups(caplog):
    counts = []
    for models in ("ab", "abcdefghij"):
        with caplog.at_level(logging.INFO, "scoresql"):
            daily(history(20, 30, models)).diagnose(features="x")
        counts.append(len(caplog.records))
        caplog.clear()
    assert counts[0] == counts[1] > 0


@pytest.mark.parametrize(
    ("every", "since"), [("week", dt.date(2026, 3, 30)), ("month", dt.date(2026, 4, 1))]
)
def test_longer_periods_of_which_the_last_is_not_over(every, since):
    frame = reversed_lately(history(days=240, rows=40), (LAST - since).days + 1)
    found = daily(frame, every).diagnose(as_of=ago(4))
    assert faults(found)[RANKING] == ("fail", since)


@pytest.mark.slow
def test_weights_count_by_their_effective_size():
    frame = history().assign(w=lambda f: 1e4 * np.random.default_rng(1).exponential(size=len(f)))
    assert not faults(daily(frame, weight="w").diagnose(features="x"))
    found = daily(reversed_lately(frame, 20), weight="w").diagnose(as_of=LAST)
    assert (found.incidents["cause"], found.incidents["since"]) == (["reversed"], [ago(19)])


def test_credit_points_skip_calibration_by_name():
    frame = reversed_lately(history(), 20)
    with pytest.warns(ScoreSqlWarning, match="skips calibration: the scores are not probabilities"):
        found = daily(
            frame.assign(p=(700 - 300 * frame.p).round()), higher_is_positive=False
        ).diagnose()
    assert faults(found)[RANKING] == ("fail", ago(19))
    assert row_of(found, "calibration")["status"] == "waiting"


@pytest.mark.slow
def test_labels_in_a_second_table_and_saved_counts_give_the_same_verdict():
    frame = reversed_lately(history(), 20).reset_index(names="id").round({"p": 3})
    by = ["m", Period("d")]
    joined = Scores.joined(
        frame.drop(columns="y"), frame[["id", "y"]], on="id", label="y", score="p", by=by
    )
    counts = daily(frame).counts().run().to_pandas()
    with pytest.warns(ScoreSqlWarning, match="skips missing"):
        counted = Scores.from_counts(counts, by=["m", Period("period")]).diagnose()
    for found in (joined.diagnose(), counted):
        assert faults(found)[RANKING] == ("fail", ago(19))
        assert row_of(found, "ranking")["value"] == pytest.approx(
            roc_auc_score(frame.y[lately(frame, 20)], frame.p[lately(frame, 20)]), abs=0.01
        )


@pytest.mark.filterwarnings("ignore:diagnose skips")
def test_without_a_period_it_judges_what_it_can():
    frame = reversed_lately(history(days=10, models="abcde"), 10)
    frame.loc[frame.m == "b", "p"] /= 3
    frame.loc[(frame.m == "c") & (frame.age < 4), "p"] = np.nan
    frame.loc[frame.m == "d", "x"] += 1
    baseline = Scores(history(days=10, seed=1, models="abcde"), label="y", score="p")
    found = daily(frame, by="m").diagnose(baseline=baseline, features="x")
    assert set(faults(found)) == {
        RANKING,
        ("b", "calibration", None),
        ("b", "score_shift", None),
        ("c", "missing", None),
        ("d", "feature_shift", "x"),
    }
    own = frame[frame.m == "a"]
    assert row_of(found, "ranking")["value"] == pytest.approx(
        roc_auc_score(own.y, own.p), abs=0.002
    )
    assert row_of(found, "missing", "c")["value"] == pytest.approx(0.4)
    assert row_of(found, "calibration", "b")["value"] == pytest.approx(
        frame.y[frame.m == "b"].mean()
    )


def test_a_retired_model_does_not_fail_for_ever_but_a_silent_fleet_does():
    frame = history(days=90, rows=50)
    assert not faults(daily(frame[~lately(frame, 40)]).diagnose(as_of=LAST))
    for days in (2, 40):
        found = daily(frame[frame.age >= days]).diagnose(as_of=LAST)
        assert faults(found) == {(m, "freshness", None): ("fail", ago(days - 1)) for m in "ab"}


@pytest.mark.slow
def test_an_old_shift_becomes_the_usual_unless_there_is_a_baseline():
    frame = history(days=140, rows=50)
    frame.loc[lately(frame, 100), "x"] += 1
    shift = ("a", "feature_shift", "x")
    assert faults(daily(frame).diagnose(as_of=ago(60), features="x")) == {shift: ("warn", ago(99))}
    assert not faults(daily(frame).diagnose(features="x"))
    baseline = Scores(history(days=20, seed=1), label="y", score="p")
    assert set(faults(daily(frame).diagnose(features="x", baseline=baseline))) == {shift}


@pytest.mark.slow
def test_worse_data_never_gets_a_quieter_verdict():
    frame, statuses = history(days=30), []
    chance = np.random.default_rng(1).random(len(frame))
    for share in (0, 0.07, 0.3, 0.99, 1):
        worse = frame.assign(p=frame.p.mask(lately(frame, 3) & (chance < share)))
        statuses.append(row_of(daily(worse).diagnose(), "missing")["status"])
    assert statuses == ["ok", "warn", "fail", "fail", "fail"]


@pytest.mark.slow
def test_limits_say_what_is_large():
    frame = history(days=30)
    frame.loc[lately(frame, 3), "x"] += 1
    found = [
        daily(frame).diagnose(features="x", limits={"feature_shift": n}) for n in (0.5, 1.5, 9)
    ]
    assert [row_of(one, "feature_shift", feature="x")["status"] for one in found] == [
        "fail",
        "warn",
        "ok",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limits": {"rankng": 0.1}}, "ranking"),
        ({"limits": {"volume": 50}}, "limit of volume"),
        ({"as_of": "03/05/2026"}, "as_of"),
        ({"features": "income"}, "income"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ScoreSqlError, match=message):
        daily(history(5, 5)).diagnose(**options)
