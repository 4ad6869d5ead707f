"""Cohorts whose outcomes take time. A night's conclusion agrees with the final one, or waits."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest

from scoresql import Horizon, Period, Scores, ScoreSqlError, ScoreSqlWarning, Sql
from tests.support.histories import LAST, ago, faults, history, lately, reversed_lately, row_of
from tests.support.pages import status_of, text_of

DAYS, WAIT = 120, 30
# The days that positives and negatives take, and the label until then.
KINDS = {
    "positives sooner": ((0, 8), (15, WAIT), np.nan),
    "positives later": ((5, WAIT), (0, 3), np.nan),
    "0 until an event": ((0, WAIT), (0, 0), 0),
    "loans": ((20, 400), (20, 2000), np.nan),
}
BY_DAY = ["m", Period("d")]


def cohort(kind, seed=0, rows=100):
    """A sound model. Its challenger is worse, but knows which positives come soon."""
    frame, random = history(DAYS, rows, "a", seed), np.random.default_rng(seed + 100)
    positives, negatives, _ = KINDS[kind]
    lateness = random.random(len(frame))
    wait = np.where(frame.y, np.interp(lateness, (0, 1), positives), 0)
    wait = np.where(frame.y, wait, np.interp(lateness, (0, 1), negatives)).round()
    rival = frame.x + 4 * frame.y * (0.3 - lateness)
    return frame.assign(m=kind, wait=wait, rival=rival, id=frame.index)


def seen(frame, nights_ago=0):
    """The table as it was on that night."""
    frame = frame[frame.age >= nights_ago]
    is_known = frame.wait <= frame.age - nights_ago
    event = pd.to_datetime(frame.d) + pd.to_timedelta(frame.wait, "D")
    until_then = frame.m.map(lambda kind: KINDS[kind][2])
    return frame.assign(
        y=frame.y.where(is_known, until_then), e=event.where(is_known & (frame.y > 0))
    )


def scores(frame, by=BY_DAY, **options):
    return Scores(frame, **{"label": "y", "score": "p", "by": by} | options)


def replayed(frame, nights, **options):
    """Each night as a group that ends on the same day, so that one run judges them all."""
    tables = [
        seen(frame, n).assign(night=n, d=lambda f, n=n: list(map(ago, (f.age - n).tolist())))
        for n in nights
    ]
    found = scores(pd.concat(tables), ["night", *BY_DAY], **options).diagnose(as_of=LAST)
    return [row for row in found.to_dicts() if row["check"] in ("labels", "ranking", "calibration")]


@pytest.mark.parametrize("horizon", [None, Horizon("d", WAIT)], ids=["bare", "horizon"])
def test_each_night_agrees_with_the_final_labels_or_waits(horizon):
    sound = pd.concat(cohort(kind, seed) for seed, kind in enumerate(list(KINDS)[:3]))
    assert not faults(scores(sound).diagnose())
    rows = replayed(sound, [0, 40, 80, 100, 110, 117], horizon=horizon)
    assert [row for row in rows if row["status"] not in ("ok", "waiting")] == []
    judged = [row for row in rows if row["night"] < 20 and row["check"] != "labels"]
    assert {row["status"] for row in judged} == {"ok"}


@pytest.mark.parametrize("horizon", [None, Horizon("d", WAIT)], ids=["bare", "horizon"])
def test_a_fault_in_the_mature_labels_fails_although_others_are_young(horizon):
    frames = [cohort(kind) for kind in list(KINDS)[:3]]
    broken = pd.concat(one.assign(p=one.p.where(one.age >= 65, 1 - one.p)) for one in frames)
    rows = [row for row in replayed(broken, [0], horizon=horizon) if row["check"] == "ranking"]
    assert [(row["status"], row["since"]) for row in rows] == [("fail", ago(64))] * 3


def test_a_steady_sample_is_not_young_and_a_sudden_fall_still_fails():
    frame = reversed_lately(history(40, 400, "abc"), 5)
    chance = np.random.default_rng(1).random(len(frame))
    frame.loc[lately(frame, 8, "b") & (chance < 0.6), "y"] = 0
    frame.loc[np.random.default_rng(2).random(len(frame)) < 0.7, "y"] = np.nan
    found = scores(frame).diagnose()
    assert faults(found)["a", "ranking", None] == ("fail", ago(4))
    assert faults(found)["b", "calibration", None] == ("fail", ago(7))
    assert not [row for row in found.to_dicts() if "oung" in row["message"]]
    assert row_of(found, "calibration", "c")["status"] == "ok"
    with (
        pytest.warns(ScoreSqlWarning, match="left out for a missing label"),
        pytest.warns(ScoreSqlWarning, match="may rest on young labels.*Horizon"),
    ):
        fit = scores(frame[frame.m == "c"], ()).recalibrate()
    assert fit.slope == pytest.approx(1, abs=0.1)


def test_young_labels_are_found_although_the_rate_once_was_lower():
    frame = seen(cohort("0 until an event", rows=200))
    frame = frame[(frame.age < 80) | (frame.p < frame.p.quantile(0.3))]
    # The early days weigh most, as after a launch.
    found = scores(pd.concat([frame, *[frame[frame.age >= 80]] * 5]).assign(m="a")).diagnose()
    assert row_of(found, "calibration")["message"].endswith("Young labels are left out.")


def test_a_gap_in_the_labels_that_later_days_have_closed_hides_no_fault():
    frame = reversed_lately(history(40, 300, "a"), 4)
    frame.loc[frame.age.between(5, 6), "y"] = np.nan
    assert faults(scores(frame).diagnose())["a", "ranking", None][0] == "fail"


def test_a_new_model_with_few_labels_gets_no_advice_but_fails_if_reversed():
    frame = history(15, 300, "ab")
    frame["p"] = frame.p.where(frame.m == "a", 1 - frame.p) / 2
    frame.loc[np.random.default_rng(2).random(len(frame)) < 0.7, "y"] = np.nan
    found = scores(frame).diagnose()
    row = row_of(found, "calibration", "a")
    assert row["status"] == "warn"
    assert "Horizon" in row["message"]
    assert "recalibrate" not in row["message"]
    assert row_of(found, "ranking", "b")["status"] == "fail"


@pytest.mark.parametrize("by", [Period("d", "week"), ()], ids=["dated", "undated"])
def test_loans_of_which_few_have_ended_give_no_advice(by, tmp_path):
    loans, file = cohort("loans", rows=150), tmp_path / "report.html"
    scores(seen(loans), by).report(path=file, challengers="rival")
    assert "too young to say" in text_of(file, "verdict")
    assert "rival is not judged" in text_of(file, "challengers")
    assert "Horizon" in (page := file.read_text("utf-8"))
    assert not re.search("model.{1,6}s place|retrain|repair them", page)
    with (
        pytest.warns(ScoreSqlWarning, match="left out"),
        pytest.raises(ScoreSqlError, match=r"no labels are mature.*Horizon"),
    ):
        scores(seen(loans), by).recalibrate()


def test_the_report_and_recalibrate_leave_young_labels_out(tmp_path):
    frame, file = seen(cohort("0 until an event")), tmp_path / "report.html"
    scores(frame, Period("d", "month"), where=Sql("age >= 0")).report(
        path=file, challengers="rival"
    )
    since = re.search(r"labels since ([\d-]+) seem to be young", file.read_text("utf-8"))[1]
    old = frame[frame.d.astype(str) < since]
    assert WAIT - 5 <= old.age.min() <= 2 * WAIT
    assert status_of(file) == "ok"
    assert f"on the {len(old):,} rows" in text_of(file, "challengers")
    with pytest.warns(ScoreSqlWarning, match=f"fits only the rows before {since}.*Horizon"):
        fit = scores(frame).recalibrate()
    assert fit.to_dicts() == scores(old, "m").recalibrate().to_dicts()


def test_under_a_horizon_labels_are_late_once_mature_cases_lack_them():
    frame = history(DAYS, 30, "abc")
    frame.loc[lately(frame, 95) | lately(frame, DAYS, "c"), "y"] = np.nan
    found = scores(frame, horizon=Horizon("d", 90)).diagnose(as_of=LAST)
    assert faults(found) == {
        ("a", "labels", None): ("fail", ago(94)),
        ("c", "labels", None): ("fail", ago(DAYS - 1)),
    }


@pytest.mark.parametrize(
    "kind",
    ["joined", *(pytest.param(k, marks=pytest.mark.slow) for k in ("label", "event", "both"))],
)
def test_each_task_takes_each_kind_of_horizon(kind, tmp_path):
    final, file = cohort("0 until an event", rows=40), tmp_path / "report.html"
    frame = seen(final)
    horizon = Horizon("d", WAIT, event_at=None if kind == "label" else "e", as_of=LAST)
    # The filter makes a temporary copy worth its while.
    options = {"score": "p", "by": Period("d", "month"), "where": Sql("age >= 0")}
    options |= {"horizon": horizon} | ({"label": "y"} if kind in ("label", "both") else {})
    if kind == "joined":
        events = frame.loc[frame.e.notna(), ["id", "e"]]
        made = Scores.joined(frame.drop(columns=["y", "e"]), events, on="id", **options)
    else:
        made = Scores(frame, **options)
    mature = final[final.age >= WAIT]
    found = made.diagnose()
    assert not faults(found)
    assert row_of(found, "calibration")["value"] == pytest.approx(mature.y.mean())
    made.report(path=file, challengers="rival", features="x")
    assert status_of(file) == "ok"
    assert f"30 days from d, as of {LAST}" in text_of(file, "audit")
    assert "A further 1,200 recent rows" in file.read_text("utf-8")
    with warnings.catch_warnings(action="error", category=ScoreSqlWarning):
        assert made.recalibrate().slope == pytest.approx(scores(mature, ()).recalibrate().slope)
