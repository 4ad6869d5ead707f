from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from scoresql import ScoreSqlError
from tests.support.cases import PROBABILITIES, Table, assert_rows, for_random, tables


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
    @for_random(db, tables([("float64", PROBABILITIES)]))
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


def test_quantile_bins_of_weighted_groups_cut_where_the_weight_says(db):
    random = np.random.default_rng(1)
    score, weight = random.random(300) ** 3, random.integers(0, 5, 300) / 2
    label, group = (random.random(300) < score) * 1, ["a"] * 120 + ["b"] * 180
    table = Table(label.tolist(), score.tolist(), weight=weight.tolist(), by=group)
    wanted = []
    for sample in table.samples():
        s, w = sample.s[sample.w > 0], sample.w[sample.w > 0]
        below = (s[:, None] > s) @ w / w.sum() * len(s) / (len(s) - 1)
        bins = np.clip(np.ceil(below * 6 - 1e-9), 1, 6)
        for inside in (bins == number for number in range(1, 7)):
            mean = np.average(s[inside], weights=w[inside])
            wanted.append({"low": s[inside].min(), "high": s[inside].max(), "mean_score": mean})
    assert_rows(db.rows(table.on(db).calibration(6, strategy="quantile")), wanted)


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_other_scores_are_refused(db, strategy):
    with pytest.raises(ScoreSqlError, match="needs probabilities"):
        db.run(db.scores([1, 0], [2.5, -1.0]).calibration(strategy=strategy))
