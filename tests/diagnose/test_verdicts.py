"""Histories that could mislead a check, each with the verdict that a person would give."""

import datetime as dt

import numpy as np
import pytest

from scoresql import Period, Scores, ScoreSqlWarning
from tests.support.histories import LAST, ago, faults, history, lately, row_of


def diagnosed(frame, every="day", **options):
    return Scores(frame, label="y", score="p", by=["m", Period("d", every)]).diagnose(**options)


@pytest.mark.parametrize("stray", [dt.date(2262, 1, 1), None])
def test_a_stray_date_hides_no_silent_model(stray):
    frame = history(30, 50)
    frame = frame[~lately(frame, 3)].reset_index(drop=True)
    frame.loc[0, "d"] = stray
    with pytest.warns(ScoreSqlWarning, match="1 rows are not judged"):
        assert faults(diagnosed(frame)) == {("a", "freshness", None): ("fail", ago(2))}


@pytest.mark.parametrize(("days", "every"), [(15, "day"), (90, "week"), (150, "month")])
def test_a_daily_model_that_stops_fails_whatever_its_age_and_the_period(days, every):
    frame = history(days, 30)
    row = row_of(diagnosed(frame[~lately(frame, 5)], every), "freshness")
    assert (row["status"], row["value"]) == ("fail", 5)


def test_a_monthly_batch_is_not_overdue_before_its_month_is_over():
    frame = history(300, 100, "a")
    frame = frame[[(day + dt.timedelta(1)).day == 1 for day in frame.d]]
    late = frame[frame.d < dt.date(2026, 3, 1)]
    assert not faults(diagnosed(late, "month", as_of="2026-03-30"))
    assert set(faults(diagnosed(late, "month", as_of="2026-03-31"))) == {("a", "freshness", None)}


def test_only_the_last_models_to_stop_fail_when_all_have():
    frame = history(150, 20)
    frame = frame[~lately(frame, 100) & (frame.age >= 40)]
    assert set(faults(diagnosed(frame, as_of=LAST))) == {("b", "freshness", None)}


def test_lost_labels_are_a_fault_and_hide_no_other():
    frame = history(90)
    chance = np.random.default_rng(1).random(len(frame))
    frame.loc[lately(frame, 45) & (frame.x > 0), "y"] = 1
    frame.loc[lately(frame, 45) & (chance < 0.2), "y"] = np.nan
    frame.loc[lately(frame, 45, "b") & (chance < 0.9), "y"] = np.nan
    found = faults(diagnosed(frame))
    assert found["a", "calibration", None] == found["b", "labels", None] == ("fail", ago(44))


def test_labels_of_one_class_fail():
    frame = history()
    frame.loc[lately(frame, 10), "y"] = 0
    assert faults(diagnosed(frame))["a", "labels", None] == ("fail", ago(9))


def test_other_scores_than_probabilities_skip_calibration_for_their_own_group_alone():
    frame = history()
    frame.loc[lately(frame, 20), "p"] *= 0.3
    frame.loc[frame.m == "b", "p"] *= 100
    frame.loc[0, "p"] = 1.0001
    with pytest.warns(ScoreSqlWarning, match="skips calibration"):
        found = diagnosed(frame)
    assert [row_of(found, "calibration", m)["status"] for m in "ab"] == ["fail", "waiting"]


def test_a_recovery_is_no_fault():
    frame = history(90)
    frame.loc[lately(frame, 15) & (frame.age >= 7), "x"] += 2
    assert not faults(diagnosed(frame, features="x"))


def test_a_feature_without_values_is_never_fine():
    frame = history(30, 50)
    frame.loc[lately(frame, 28), "x"] = np.nan
    assert set(faults(diagnosed(frame, features="x"))) == {("a", "missing", "x")}


def test_a_flag_is_named_by_its_values():
    frame = history(30).assign(x=lambda f: ((f.x > 1) | lately(f, 3)) * 1.0)
    message = row_of(diagnosed(frame, features="x"), "feature_shift", feature="x")["message"]
    assert "100% of the rows are 1 or more, against 16%" in message
