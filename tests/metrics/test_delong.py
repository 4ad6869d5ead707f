"""Intervals, partial areas and the paired test."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from scoresql import Scores, ScoreSqlWarning
from tests.support import expected
from tests.support.cases import FIXED_TABLE, INF, Table, assert_rows, for_random, tables

Z = NormalDist().inv_cdf(0.95)


def test_interval_and_partial_area(db):
    def row(sample, limit):
        area, error = expected.delong(sample, sample.s)
        scaled = low = high = None
        if error is not None:
            low, high = max(0, area - Z * error), min(1, area + Z * error)
            # A perfect ranking is so many pairs that all came out right.
            pairs = int(np.bincount(sample.y).min())
            least = stats.binomtest(pairs, pairs).proportion_ci(0.9).low
            low, high = least if area > 1 - 1e-14 else low, 1 - least if area < 1e-14 else high
        if sample.has_both:
            scaled = roc_auc_score(sample.y, sample.ranks, sample_weight=sample.w, max_fpr=limit)
        return sample.key | {
            "roc_auc": area,
            "roc_auc_se": error,
            "roc_auc_low": low,
            "roc_auc_high": high,
            "partial_auc_standardized": scaled,
            "partial_auc": None
            if scaled is None
            else limit**2 / 2 + (2 * scaled - 1) * (limit - limit**2 / 2),
        }

    @for_random(db, tables(), st.sampled_from([0.1, 0.5, 1]), fixed=[FIXED_TABLE, 0.5])
    def check(table, limit):
        rows = db.rows(table.on(db).auc(0.9, max_fpr=limit))
        assert_rows(rows, [row(sample, limit) for sample in table.samples()])


def test_the_scale_of_the_weights_does_not_matter(db):
    table = Table([1, 0, 1, 0, 1], [5, 4, 4, 2, 1], weight=[1.0, 2.0, 3.0, 1.0, 0.5])
    scaled = replace(table, weight=[1000 * weight for weight in table.weight])
    assert_rows(db.rows(scaled.on(db).auc(0.95)), db.rows(table.on(db).auc(0.95)))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_95_percent_interval_covers_the_true_area(duck, is_weighted):
    random, trials, size = np.random.default_rng(0), 1000, 400
    with duck.engine.connect() as connection:
        label = random.random(trials * size) < 0.3
        arrays = {
            "y": label,
            "s": random.normal(label),
            "w": random.uniform(0.2, 3, len(label)),
            "trial": np.arange(len(label)) // size,
        }
        connection.connection.driver_connection.register("trials", arrays)
        weight = "w" if is_weighted else None
        scores = Scores("trials", label="y", score="s", weight=weight, by="trial")
        rows = scores.auc(0.95).run(connection).to_dicts()
    truth = NormalDist().cdf(0.5**0.5)
    coverage = np.mean([row["roc_auc_low"] <= truth <= row["roc_auc_high"] for row in rows])
    assert 0.93 < coverage < 0.97


def test_compare(db):
    @for_random(db, tables(), st.data(), st.sampled_from([None, True, False]))
    def check(table, data, direction):
        size = len(table.label) - 1
        values = st.sampled_from([0.0, 1.0, 2.0, 3.5, 7.0, INF, -INF, None])
        other = [1.0, *data.draw(st.lists(values, min_size=size, max_size=size))]
        both = [None if o is None else s for s, o in zip(table.score, other, strict=True)]
        paired = [o if s is not None and s == s else None for s, o in zip(both, other, strict=True)]
        rises = table.higher_is_positive if direction is None else direction
        theirs = replace(table, score=paired, higher_is_positive=rises).samples()
        wanted = []
        for ours, those in zip(replace(table, score=both).samples(), theirs, strict=True):
            gap, error = expected.delong(ours, ours.s, those.s)
            z = gap / error if error and error > 1e-13 else None
            row = {"n": ours.n, "n_excluded": ours.n_excluded, "difference": gap, "z": z}
            row |= {"roc_auc": expected.roc_auc(ours), "other_roc_auc": expected.roc_auc(those)}
            wanted.append(row | {"difference_low": None if error is None else gap - Z * error})
        query = table.on(db, other=other).compare(
            "other", ci=0.9, other_higher_is_positive=direction
        )
        rows = db.rows(query)
        assert_rows(rows, wanted)
        tails = [
            row["z"] if row["z"] is None else math.erfc(abs(row["z"]) / 2**0.5) for row in rows
        ]
        assert_rows(rows, [{"p_value": tail} for tail in tails], 1e-8)


def test_a_small_p_value_keeps_its_digits(duck):
    random = np.random.default_rng(0)
    label = [0, 1] * 300
    scores = duck.scores(
        label, random.normal(label, 0.5).tolist(), other=random.random(600).tolist()
    )
    row = duck.one(scores.compare("other"))
    assert row["z"] > 10
    assert row["p_value"] == pytest.approx(math.erfc(row["z"] / 2**0.5), rel=1e-8, abs=0)


def test_a_weighted_group_without_negatives_has_no_auc(db):
    scores = db.scores([None, 1, 1], [3, 2, 1], other=[3, 1, 2], weight=[1.0, 2.0, 0.5])
    row = db.one(scores.compare("other"))
    assert (row["roc_auc"], row["other_roc_auc"], row["difference"]) == (None, None, None)


@pytest.mark.parametrize("weight", [{}, {"weight": [0.1, 0.7, 0.3, 1.1, 0.2, 0.9]}])
def test_a_perfect_ranking_of_six_rows_has_a_wide_interval(db, weight):
    # The lower end of Clopper and Pearson's interval for two successes in two trials.
    low = stats.binomtest(2, 2).proportion_ci(0.95).low
    scores = db.scores([1, 1, 0, 0, 0, 0], [6, 5, 4, 3, 2, 1], **weight)
    assert_rows(db.rows(scores.auc(0.95)), [{"roc_auc_low": low, "roc_auc_high": 1}])
    assert_rows(db.rows(scores.summary(0.95)), [{"roc_auc_low": low, "gini_low": 2 * low - 1}])
    reversed_ = db.scores([1, 1, 0, 0, 0, 0], [1, 2, 3, 4, 5, 6], **weight)
    assert_rows(db.rows(reversed_.auc(0.95)), [{"roc_auc_low": 0, "roc_auc_high": 1 - low}])
    with pytest.warns(ScoreSqlWarning, match="exactly 0 or 1"):
        db.run(scores.change(reversed_))
