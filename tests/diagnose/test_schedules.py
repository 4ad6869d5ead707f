"""Quiet days that are usual, silence that is not, and what the team already knows."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from scoresql import Period, Scores, ScoreSqlError, ScoreSqlWarning, run_job
from tests.support.histories import LAST, ago, faults, row_of
from tests.support.loans import changed, diagnosed, loans, told

TODAY = dt.datetime.now(dt.UTC).date()
OUTAGE = pd.date_range("2026-02-09", "2026-02-22")


def rows(days, counts=200, odds=1.0):
    random = np.random.default_rng(0)
    counts = random.poisson(np.broadcast_to(counts, len(days)))
    p, odds = random.beta(2, 5, counts.sum()), np.broadcast_to(odds, len(days)).repeat(counts)
    y = random.random(len(p)) < odds * p / (1 - p + odds * p)
    return pd.DataFrame({"d": days.repeat(counts), "p": p, "y": y * 1.0})


def found(frame, as_of=None, every="day", **options):
    as_of = as_of or frame.d.max().date()
    result = Scores(frame, label="y", score="p", by=Period("d", every)).diagnose(
        as_of=as_of, **options
    )
    return {check: status for (_, check, _), (status, _) in faults(result).items()}


def test_an_old_outage_is_no_rhythm():
    frame = rows(pd.date_range("2026-01-01", "2026-03-26").difference(OUTAGE))
    for last in ("2026-02-25", "2026-03-10", "2026-03-26"):
        own = frame[frame.d <= last]
        assert found(own) == {}
        assert found(own, own.d.max().date() + dt.timedelta(1)) == {"freshness": "fail"}


def test_a_stray_old_date_hides_no_silence():
    frame = rows(pd.date_range("2026-01-01", "2026-03-01"))
    frame.loc[0, "d"] = pd.Timestamp("2025-06-01")
    assert found(frame, "2026-03-04", "week")["freshness"] == "fail"


@pytest.mark.parametrize("quiet", [40, 0])
def test_the_end_of_each_month_may_be_quiet_but_no_other_day(quiet):
    days = pd.date_range("2025-06-01", "2026-03-30")
    frame = rows(days, np.where(days.day >= 29, quiet, 120))
    assert found(frame, "2026-03-30") == {}
    odd = rows(days[:-10], np.where((days.day >= 29) | (days >= "2026-03-19"), quiet, 120)[:-10])
    assert "fail" in found(odd, "2026-03-20").values()


def test_a_monthly_batch_is_missed_once_it_is_overdue():
    frame = rows(pd.date_range("2024-01-01", "2026-01-01", freq="MS"), 600)
    assert found(frame, "2026-01-31") == {}
    assert found(frame, "2026-02-06") == found(frame, "2026-02-28") == {"freshness": "fail"}


@pytest.mark.parametrize("quiet", [30, 0])
def test_the_days_that_were_quiet_last_year_may_be_so_again(quiet):
    days = pd.date_range("2024-10-01", "2025-12-26")
    frame = rows(days, np.where((days.month == 12) & days.day.isin([24, 25, 26]), quiet, 150))
    assert found(frame, "2025-12-26") == {}
    assert "fail" in found(frame[frame.d > "2025-03"], "2025-12-26").values()


def test_a_season_is_no_fault_in_its_second_year():
    days = pd.date_range("2024-09-01", "2025-12-20")
    frame = rows(days, odds=np.where(days.month == 12, 2, 1))
    assert found(frame) == {}
    assert found(frame[frame.d > "2025-03"]) == {"calibration": "fail"}


def test_one_score_over_1_hides_no_month():
    days = pd.date_range("2025-04-01", "2026-03-31")
    frame = rows(days, 100, np.where(days >= "2026-03-01", 3, 1))
    frame.loc[len(frame) - 1, "p"] = 1.01
    assert found(frame, every="month") == {"calibration": "fail", "values": "warn"}


def test_today_is_not_judged_and_old_rows_are_stale(tmp_path):
    frame = rows(pd.date_range(end=TODAY, periods=40), [300] * 39 + [40])
    result = Scores(frame, label="y", score="p", by=Period("d")).diagnose()
    assert (result.as_of, told(result)) == (TODAY - dt.timedelta(1), [])
    old = frame[:-2000].assign(d=frame.d - pd.Timedelta(days=273))
    result = Scores(old, label="y", score="p", by=Period("d")).diagnose()
    assert told(result, "status", "cause") == [("warn", "stopped")]
    old.to_csv(tmp_path / "old.csv", index=False)
    scores = '{ source = "old.csv", label = "y", score = "p", period = "d" }'
    (tmp_path / "job.toml").write_text(f"version = 1\nscores = {scores}\n[diagnose]")
    assert run_job(tmp_path / "job.toml").failures[0].startswith("No rows have come since")


@pytest.mark.parametrize("as_of", [LAST, None])
def test_no_model_vanishes(as_of):
    every = loans(20, 100, "abcd")
    frame = every.query("m != 'd' and not (m == 'c' and age < 15)")
    frame = frame.assign(d=frame.d.where(frame.m != "b"))
    period = Period("d", since=as_of and ago(12))
    baseline = Scores(every, label="y", score="p", by="m")
    with pytest.warns(ScoreSqlWarning, match="2,000 rows are not judged"):
        result = Scores(frame, label="y", score="p", by=["m", period]).diagnose(
            as_of=as_of, baseline=baseline
        )
    assert sorted(one for one in told(result, "m", "status", "cause") if one[1] == "fail") == [
        ("b", "fail", "no_rows"),
        ("c", "fail", "stopped"),
        ("d", "fail", "no_rows"),
    ]


def test_a_source_without_rows_or_scores_is_a_finding():
    frame = loans(20, 100)
    assert told(diagnosed(frame[:0]), "m", "status", "cause") == [(None, "fail", "no_rows")]
    assert told(diagnosed(frame, nights_ago=30), "status", "cause") == [("fail", "no_rows")]
    assert told(diagnosed(frame.assign(p=np.nan)), "status", "cause") == [
        ("fail", "missing_values")
    ]


def test_a_known_holiday_is_neither_judged_nor_learnt():
    frame = loans(40, 300)
    holiday = [{"since": ago(3), "until": ago(2), "note": "Labour Day"}]
    for quiet in (
        frame.query("age not in (2, 3) or id % 10 == 0"),
        frame.query("age not in (2, 3)"),
    ):
        assert diagnosed(quiet, nights_ago=2).failures()
        assert [told(diagnosed(quiet, nights_ago=n, known=holiday)) for n in (2, 0)] == [[], []]
        silent = diagnosed(quiet.query("age >= 2"), known=holiday)
        assert told(silent, "cause", "since") == [("stopped", ago(1))]


def test_a_known_deployment_blinds_no_other_check_or_group_and_no_later_change():
    frame = changed(
        loans(50, 400, "ab"), None, 8, years=lambda rows: rows.years * 12, p=lambda rows: rows.p
    )
    known = [{"since": ago(7), "group": {"m": "a"}, "feature": "years"}]
    assert told(diagnosed(frame, known=known), "m", "feature") == [("b", "years")]
    own = frame[frame.m == "a"]
    again = changed(own, None, 3, years=lambda rows: rows.years * 30, p=lambda rows: rows.p)
    assert told(diagnosed(again, known=known), "status", "feature", "since") == [
        ("fail", "years", ago(2))
    ]
    other = changed(own, None, 8, income=np.nan, p=lambda rows: rows.p)
    assert row_of(diagnosed(other, known=known), "missing", feature="income")["status"] == "fail"


def test_a_fault_on_the_day_after_a_deployment_fails():
    frame = changed(loans(30, 300), None, 1, income=np.nan)
    assert told(diagnosed(frame, known=[{"since": ago(1)}]), "status", "feature") == [
        ("fail", "income")
    ]
    with pytest.warns(ScoreSqlWarning, match="names the group 'z'"):
        diagnosed(frame, known=[{"since": ago(1), "group": "z"}])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"known": ["2026-01-01"]}, "each have `since`"),
        ({"known": [{"since": "2026-01-01", "untill": "2026-01-02"}]}, "until"),
        ({"known": [{"since": "2026-01-02", "until": "2026-01-01"}]}, "before its `since`"),
        ({"known": [{"since": "2026-01-01", "check": "volum"}]}, "volume"),
        ({"known": [{"since": "2026-01-01", "group": {"model": "a"}}]}, "`by` column"),
        ({"limits": {"missing.salary": 0.2}}, "Add it to `features`"),
        ({"limits": {"ranking.income": 0.2}}, "one feature"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ScoreSqlError, match=message):
        diagnosed(loans(3, 5), **options)
