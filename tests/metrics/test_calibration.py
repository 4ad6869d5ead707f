from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from scoresql import ScoreSqlError
from tests.support.cases import FIXED_TABLE, PROBABILITIES, Table, assert_rows, for_random, tables


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_agrees_with_scikit_learn(db, strategy):
    random = np.random.default_rng(0)
    score = (random.integers(0, 40, 203) / 41 + 0.001) ** 2
    label = (random.random(203) < score) * 1
    rates, means = calibration_curve(label, score, n_bins=7, strategy=strategy)
    rows = db.rows(db.scores(label.tolist(), score.tolist()).calibration(7, strategy=strategy))
    ece = np.average(abs(rates - means), weights=[row["total"] for row in rows])
    wanted = zip(rates, means, strict=True)
    assert_rows(rows, [{"observed_rate": r, "mean_score": m, "ece": ece} for r, m in wanted])


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_each_bin_holds_the_rows_between_its_ends(db, strategy):
    @for_random(db, tables([("float64", PROBABILITIES)]), fixed=[FIXED_TABLE])
    def check(table):
        table = replace(table, higher_is_positive=True)
        rows = db.rows(table.on(db).calibration(4, strategy=strategy))
        for sample in table.samples():
            mine = [row for row in rows if row.get("g") == sample.key.get("g")]
            assert sum(row["total"] for row in mine) == pytest.approx(sample.w.sum())
            for row in mine:
                is_closed = strategy == "quantile" or row["bin"] == 4
                below = sample.s <= row["high"] if is_closed else sample.s < row["high"]
                w = sample.w * (below & (sample.s >= row["low"]))
                means = {
                    "mean_score": w @ sample.s / w.sum(),
                    "observed_rate": w @ sample.y / w.sum(),
                }
                assert_rows([row], [{"total": w.sum(), **means}])


def test_quantile_bins_of_weighted_groups_are_those_of_repeated_rows(db):
    """A whole weight is that many rows. A bin ends within one heavy case of their quantile."""
    random = np.random.default_rng(1)
    score, weight = random.random(300) ** 3, random.integers(0, 5, 300)
    label, group = (random.random(300) < score) * 1, ["a"] * 120 + ["b"] * 180
    table = Table(label.tolist(), score.tolist(), weight=(weight / 2).tolist(), by=group)
    rows = db.rows(table.on(db).calibration(6, strategy="quantile"))
    for sample in table.samples():
        repeated = np.repeat(sample.s, (2 * sample.w).astype(int))
        distinct, mine = np.unique(repeated), [row for row in rows if row["g"] == sample.key["g"]]
        ends = np.searchsorted(distinct, [row["high"] for row in mine])
        reached = [np.mean(repeated <= row["high"]) for row in mine]
        assert reached == pytest.approx(np.arange(1, 7) / 6, abs=4 / len(repeated))
        assert [row["low"] for row in mine] == distinct[[0, *ends[:-1] + 1]].tolist()
        for row in mine:
            inside = repeated[(repeated >= row["low"]) & (repeated <= row["high"])]
            assert_rows([row], [{"mean_score": inside.mean(), "total": len(inside) / 2}])


def test_quantile_bins_of_equal_weights_are_scikit_learns(db):
    score = np.random.default_rng(2).random(101)
    label = (np.arange(101) % 3 == 0) * 1
    scores = db.scores(label.tolist(), score.tolist(), weight=[0.3] * 101)
    means = calibration_curve(label, score, n_bins=5, strategy="quantile")[1]
    assert db.column(scores.calibration(5, strategy="quantile"), "mean_score") == pytest.approx(
        means
    )


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_other_scores_are_refused(db, strategy):
    with pytest.raises(ScoreSqlError, match="needs probabilities"):
        db.run(db.scores([1, 0], [2.5, -1.0]).calibration(strategy=strategy))
