"""The daily summary: how exact its AUC is, how little it moves, and its limits."""

import datetime as dt
import logging

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from scoresql import Period, Scores, ScoreSqlError
from scoresql._tasks.diagnose import counting
from tests.support.histories import LAST, ago, faults, history, lately, reversed_lately, row_of

# Each keeps the order of the scores, or makes ties.
SCALES = {
    "probabilities": lambda x: 1 / (1 + np.exp(1 - 1.5 * x)),
    "tiny": lambda x: 1e-200 * np.exp(x),
    "saturated": lambda x: 1 / (1 + np.exp(-8 * x)),
    "narrow": lambda x: 0.5 + 1e-5 * x,
    "log odds": lambda x: x,
    "points": lambda x: (600 + 15 * x).round(),
    "far from 0": lambda x: 1e6 + x,
    "two close grades": lambda x: 0.5 + 0.01 * (x > 0),
    "infinite": lambda x: x.mask(x > 2, np.inf).mask(x < -2, -np.inf),
    "half in a cluster": lambda x: x.where(x > 0, 1e-4 * x - 5),
}


def daily(frame, **options):
    return Scores(frame, **{"label": "y", "score": "p", "by": ["m", Period("d")]} | options)


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("rows", [10, 150])
def test_a_quoted_auc_is_near_the_exact_one_on_any_scale(rows, weight):
    frames = [
        history(20, rows, "a", seed).assign(m=name, p=lambda f, scale=scale: scale(f.x))
        for seed, (name, scale) in enumerate(SCALES.items())
    ]
    frame = pd.concat(frames).assign(w=lambda f: np.random.default_rng(0).gamma(4, size=len(f)))
    found = daily(frame, weight=weight).diagnose()
    for name, own in frame.groupby("m"):
        exact = roc_auc_score(own.y, own.p.rank(), sample_weight=weight and own.w)
        assert row_of(found, "ranking", name)["value"] == pytest.approx(exact, abs=0.002), name


def test_a_fall_quotes_the_auc_of_the_rows_before_and_since():
    frame = reversed_lately(history(40, 100, "a"), 4)
    row = row_of(daily(frame).diagnose(), "ranking")
    now, before = frame[frame.d >= row["since"]], frame[frame.d < row["since"]]
    exact = [roc_auc_score(one.y, one.p) for one in (now, before)]
    assert [row["value"], row["expected"]] == pytest.approx(exact, abs=0.002)


@pytest.mark.parametrize("place", [0, 40.7, -1e6])
def test_a_shift_shows_however_far_from_zero_a_feature_lies(place):
    frame = history(30)
    frame["x"] = place + (frame.x + lately(frame, 3)) / 10
    found = daily(frame).diagnose(features="x")
    assert faults(found) == {("a", "feature_shift", "x"): ("warn", ago(2))}


def test_a_further_day_moves_no_earlier_figure():
    from scoresql._judge.checks.shift import over_time

    frame, shifts = history(48, 100, "a"), []
    frame.loc[lately(frame, 2), "x"] += 3
    for day in (ago(2), ago(1)):
        [(_, own)] = daily(frame).diagnose(features="x", as_of=day)._diagnosed.groups
        shifts.append(over_time(own)["x"])
    assert shifts[0] == pytest.approx({day: shifts[1][day] for day in shifts[0]})


@pytest.mark.parametrize("every", ["day", "week", "month"])
def test_a_date_in_the_year_one_changes_no_status(every):
    frame = history(120, 20)
    frame = frame[~lately(frame, 3)]
    stray = pd.concat([frame, frame[:2].assign(d=dt.date.min, m=["a", "c"])])
    by = ["m", Period("d", every)]
    assert faults(daily(stray, by=by).diagnose()) == faults(daily(frame, by=by).diagnose()) != {}


def test_a_feature_that_turns_out_to_be_an_id_is_refused_before_it_is_counted(caplog):
    frame = history(60, 200).assign(c=lambda f: f.index.astype(str).where(f.index > 21_000, "web"))
    with (
        caplog.at_level(logging.INFO, "scoresql"),
        pytest.raises(ScoreSqlError, match=r"'c' has over 1,000 categories.*`features`"),
    ):
        daily(frame).diagnose(features="c")
    assert "AS categories" in caplog.records[-1].message or "DROP" in caplog.records[-1].message


@pytest.mark.parametrize("limit", ["MOST_GROUPS", "MOST_ENTRIES"])
def test_too_many_groups_or_days_are_refused_with_options_that_exist(monkeypatch, limit):
    monkeypatch.setattr(counting, limit, 5)
    with pytest.raises(ScoreSqlError, match=r"too large.*`by`.*`since`"):
        daily(history(10, 5, "abcdef")).diagnose(as_of=LAST)
