"""Each fault is one incident, which names its cause, its feature and its segment."""

import numpy as np
import pandas as pd
import pytest

from scoresql import Period, Scores
from tests.support.histories import LAST, ago, row_of
from tests.support.loans import FEATURES, changed, diagnosed, loans, scored, told

PARTNER, PHONE, EAST = "channel == 'partner'", "channel == 'phone'", "region == 'east'"


@pytest.fixture(scope="module")
def sound():
    return loans()


def test_a_sound_model_has_no_incident(sound):
    found = diagnosed(sound, id="id", threshold=0.4)
    assert told(found) == []
    assert {"values", "duplicates", "decisions"} <= set(found["check"])
    assert set(found["status"]) == {"ok"}


def test_a_wrong_unit_is_told_with_its_place_its_effect_and_whom_to_ask(sound):
    frame = changed(sound, PARTNER, 3, income=lambda rows: rows.income * 100)
    [message] = diagnosed(frame).failures()
    partner = frame.query(PARTNER)
    share, was = (
        (partner.age < 3).sum() / (frame.age < 3).sum(),
        partner.query("3 <= age < 31").p.mean(),
    )
    assert message.startswith(
        "m=a: income is about 100 times its usual size for channel=partner since 2026-05-01 "
        f"({share:.0%} of the rows); their mean score fell from {was:.2g} to 0.000"
    )
    assert message.endswith("Ask who feeds income.")


@pytest.mark.parametrize(
    ("where", "columns", "cause", "feature", "segment"),
    [
        (
            PHONE,
            {"income": lambda rows: rows.income / 100},
            "out_of_range",
            "income",
            "channel=phone",
        ),
        (EAST, {"years": lambda rows: rows.years * 12}, "out_of_range", "years", "region=east"),
        (PHONE, {"years": 40.0}, "stuck_value", "years", "channel=phone"),
        (PHONE, {"income": 0.0}, "stuck_value", "income", "channel=phone"),
        (PHONE, {"income": np.nan}, "missing_values", "income", "channel=phone"),
        (PARTNER, {"region": "north"}, "stuck_value", "region", "channel=partner"),
        (PARTNER, {"region": None}, "missing_values", "region", "channel=partner"),
        (PHONE, {"channel": "call"}, "segment_lost", "channel", "channel=phone"),
        (
            PARTNER,
            {"region": lambda rows: rows.region.str.upper()},
            "new_category",
            "region",
            "channel=partner",
        ),
        (
            EAST,
            {"income": lambda rows: rows.income.clip(upper=7e4)},
            "clipped",
            "income",
            "region=east",
        ),
        (PARTNER, {"y": 1.0}, "labels_lost", None, "channel=partner"),
        (PHONE, {"p": 0.2}, "stuck_value", None, "channel=phone"),
        (PHONE, {"p": np.nan}, "missing_values", None, "channel=phone"),
        (EAST, {"y": lambda rows: 1 - rows.y}, "labels_reversed", None, "region=east"),
        (EAST, {"p": lambda rows: (rows.p + rows.y) / 2}, "leakage", None, "region=east"),
        (None, {"income": lambda rows: rows.income / 1000}, "out_of_range", "income", None),
        (None, {"income": np.nan}, "missing_values", "income", None),
        (None, {"channel": "web"}, "stuck_value", "channel", None),
        (None, {"p": lambda rows: rows.p * 100}, "out_of_range", None, None),
        (None, {"p": lambda rows: rows.p.clip(upper=0.5)}, "stuck_value", None, None),
        (None, {"p": lambda rows: (rows.p + rows.y) / 2}, "leakage", None, None),
        (None, {"y": lambda rows: 1 - rows.y}, "labels_reversed", None, None),
        ("id % 20 == 0", {"income": 41_234.0}, "stuck_value", "income", None),
        ("id % 20 == 0", {"years": 999.0}, "stuck_value", "years", None),
    ],
)
def test_a_fault_is_one_incident(sound, where, columns, cause, feature, segment):
    found = diagnosed(changed(sound, where, 4, **columns), threshold=0.4)
    assert told(found) == [("fail", cause, feature, segment, ago(3))]
    assert not any("retrain" in text or "recalibrate" in text for text in found["message"])


def test_a_lost_segment_is_named_and_not_those_that_remain(sound):
    found = diagnosed(sound.query("not (channel == 'web' and age < 2)"))
    assert told(found) == [("fail", "segment_lost", "channel", "channel=web", ago(1))]


def test_a_segment_that_rests_at_weekends_is_not_lost(sound):
    assert told(diagnosed(sound.query("not (channel == 'web' and age % 7 < 2)"))) == []


@pytest.mark.parametrize("id", ["id", None])
@pytest.mark.parametrize(
    ("where", "segment"), [("age < 3", None), (f"age < 3 and {EAST}", "region=east")]
)
def test_rows_that_were_loaded_twice(sound, id, where, segment):
    found = diagnosed(pd.concat([sound, sound.query(where)]), id=id)
    assert told(found) == [("fail", "loaded_twice", None, segment, ago(2))]


def test_one_repeated_id_warns_and_ids_may_come_again_on_other_days(sound):
    daily = sound.assign(id=sound.groupby("age").cumcount())
    frame = pd.concat([daily, daily.query("age == 1")[:1]])
    assert told(diagnosed(frame, id="id"), "status", "cause") == [("warn", "loaded_twice")]


def test_two_causes_are_two_incidents(sound):
    frame = changed(changed(sound, PHONE, 3, income=np.nan), EAST, 20, y=lambda rows: 1 - rows.y)
    assert told(diagnosed(frame), "cause", "segment") == [
        ("missing_values", "channel=phone"),
        ("labels_reversed", "region=east"),
    ]


def test_two_features_that_break_in_different_rows_are_two_incidents(sound):
    frame = changed(changed(sound, PARTNER, 3, income=0.0), EAST, 3, years=np.nan)
    assert sorted(told(diagnosed(frame), "feature")) == [("income",), ("years",)]


def test_a_small_segments_fault_does_not_answer_for_a_later_collapse(sound):
    frame = changed(sound, PARTNER, 6, income=lambda rows: rows.income * 100)
    frame = changed(frame, None, 2, p=lambda rows: rows.p.to_numpy()[::-1])
    assert told(diagnosed(frame), "status", "cause", "since") == [
        ("fail", "out_of_range", ago(5)),
        ("fail", "unknown", ago(1)),
    ]


def test_a_repair_does_not_page_and_a_relapse_does(sound):
    frame = changed(
        sound, f"{PARTNER} and (age > 5 or age < 2)", 13, income=lambda rows: rows.income * 100
    )
    assert not diagnosed(frame, nights_ago=4).failures()
    failing = [one for one in told(diagnosed(frame)) if one[0] == "fail"]
    assert failing == [("fail", "out_of_range", "income", "channel=partner", ago(1))]


def test_a_value_that_a_feature_often_has_all_day_is_not_stuck(sound):
    is_wet = (
        (sound.age % 5 == 0) & (sound.id % 4 == 0) & ((sound.age > 5) | (sound.region != "east"))
    )
    frame = sound.assign(rain=is_wet * sound.years / 10, month=sound.d.dt.month)
    assert not diagnosed(frame, features=[*FEATURES, "rain", "month"]).failures()


def test_weights_with_a_common_factor_are_no_second_load(sound):
    frame = sound.assign(w=np.where(sound.age < 3, 100, 1))
    scores = Scores(frame, label="y", score="p", weight="w", by=Period("d"))
    assert row_of(scores.diagnose(as_of=LAST), "duplicates")["status"] == "ok"


@pytest.mark.parametrize(("label", "status"), [(0.0, "fail"), (np.nan, "warn")])
def test_labels_that_never_came_are_not_fine(sound, label, status):
    assert told(diagnosed(sound.assign(y=label)), "status", "cause")[0] == (status, "labels_lost")


def test_what_hits_most_models_is_one_incident():
    frame = changed(loans(30, 300, "abc"), "m != 'c'", 3, income=np.nan)
    assert told(diagnosed(frame), "m", "cause", "feature") == [(None, "missing_values", "income")]


@pytest.mark.parametrize("where", [None, PARTNER])
def test_richer_applicants_only_warn_unless_a_limit_asks_for_more(sound, where):
    frame = changed(sound, where, 6, income=lambda rows: rows.income * 1.5)
    frame = frame.assign(y=(np.random.default_rng(1).random(len(frame)) < frame.p) * 1.0)
    assert told(diagnosed(frame), "status", "cause", "feature") == [
        ("warn", "population_shift", "income")
    ]
    assert not diagnosed(frame, limits={"feature_shift": {"years": 0.2}}).failures()
    assert diagnosed(frame, limits={"feature_shift.income": 0.2}).failures()


def test_older_applicants_who_fill_one_wide_band_are_no_stuck_value(sound):
    frame = changed(sound, None, 10, years=lambda rows: rows.years + 12, p=lambda rows: rows.p)
    assert told(diagnosed(frame), "status", "cause") == [("warn", "population_shift")]


def test_a_feature_that_grows_with_time_never_fails(sound):
    frame = sound.assign(tenure=100.0 - sound.age, months=sound.years - sound.age / 2)
    assert not diagnosed(frame, features=[*FEATURES, "tenure", "months"]).failures()


def test_a_change_in_the_top_scores_shows(sound):
    top = f"p > {sound.p.quantile(0.97)}"
    lowered = changed(sound, top, 5, p=lambda rows: rows.p * rows.id % 0.6)
    assert row_of(diagnosed(lowered), "score_shift")["status"] in ("fail", "warn")
    assert diagnosed(changed(sound, top, 3, p=sound.p.quantile(0.97))).failures()
    assert "top 3%" in row_of(diagnosed(changed(sound, top, 9, y=0.0)), "calibration")["message"]


def test_decisions_are_counted_exactly(sound):
    frame = changed(sound, None, 5, p=lambda rows: rows.p * 0.6)
    row = row_of(diagnosed(frame, threshold=0.4), "decisions")
    flagged = (frame.p >= 0.4).groupby(frame.age < 5).mean()
    assert (row["status"], row["since"]) == ("fail", ago(4))
    assert [row["expected"], row["value"]] == pytest.approx(flagged.tolist())


def test_another_mix_is_told_from_a_worse_model():
    frame, random = loans(rows=1500), np.random.default_rng(1)
    shuffled = frame.y.to_numpy()[random.permutation(len(frame))]
    # The model has never worked for the partner, who now sends half of the rows.
    mixed = changed(frame, "id % 2 == 0", 10, channel="partner")
    mixed = mixed.assign(y=mixed.y.where(mixed.channel != "partner", shuffled))
    assert "the mix of channel has changed" in row_of(diagnosed(mixed), "ranking")["message"]
    worse = frame.assign(y=frame.y.where((frame.age >= 10) | (frame.id % 2 == 0), shuffled))
    [(cause, message)] = told(diagnosed(worse), "cause", "message")
    assert cause == "model_worse"
    assert "on like cases too" in message
    assert message.endswith("or retrain the model.")


def test_a_baseline_shows_a_wrong_unit_without_any_dates(sound):
    frame = scored(
        sound.assign(income=sound.income.where(sound.channel != "partner", sound.income * 100))
    )
    with pytest.warns(match="skips"):
        found = Scores(frame, score="p").diagnose(
            features="income", baseline=Scores(sound, score="p")
        )
    assert told(found, "status", "cause", "feature") == [("fail", "out_of_range", "income")]


def test_repeated_keys_of_the_labels_are_a_finding(sound):
    labels = pd.concat([sound, sound[:1]])[["id", "y"]]
    joined = Scores.joined(
        sound.drop(columns="y"), labels, on="id", label="y", score="p", by=Period("d")
    )
    assert told(joined.diagnose(as_of=LAST), "status", "cause") == [("fail", "repeated_keys")]
