from itertools import pairwise

import numpy as np
import pytest
from hypothesis import strategies as st

from tests.support import expected
from tests.support.cases import FIXED_TABLE, Table, assert_rows, for_random, ratio, tables


def roc(sample, sign):
    origin = {"score": None, **sample.cells(np.zeros(len(sample.y), bool))}
    for point in [origin, *expected.curve(sample)] if len(sample.y) else []:
        score, tp, fp, fn, tn = point.values()
        yield sample.key | {
            "threshold": None if score is None else sign * score,
            **{"tp": tp, "fp": fp, "fn": fn, "tn": tn},
            **{"fpr": ratio(fp, fp + tn), "tpr": ratio(tp, tp + fn)},
        }


def pr(sample, sign):
    for score, tp, fp, fn, _ in map(dict.values, expected.curve(sample)):
        yield sample.key | {
            **{"threshold": sign * score, "tp": tp, "fp": fp, "fn": fn},
            **{"precision": tp / (tp + fp), "recall": ratio(tp, tp + fn)},
            "f1": 2 * tp / (2 * tp + fp + fn),
        }


def assert_thinned(rows, whole, points):
    """Rule 10: few enough rows, each an exact point, both ends, and no wide gap."""
    places = {point["threshold"]: place for place, point in enumerate(whole)}
    picked = [places[row["threshold"]] for row in rows]
    assert_rows(rows, [whole[place] for place in picked])
    assert picked == sorted(set(picked))
    assert len(rows) <= points
    assert picked[:1] + picked[-1:] == ([0, len(whole) - 1] if whole else [])
    for before, after in pairwise(picked):
        for count in ("tp", "fp"):
            gap = whole[after][count] - whole[before][count]
            assert after == before + 1 or gap <= 10 / points * whole[-1][count]


@pytest.mark.parametrize("curve", [roc, pr])
def test_agrees_with_counting(db, curve):
    @for_random(db, tables(), st.sampled_from([None, 1000, 2, 3, 12]), fixed=[FIXED_TABLE, 3])
    def check(table, points):
        rows = db.rows(getattr(table.on(db), curve.__name__)(points))
        for sample in table.samples():
            mine = [row for row in rows if row.get("g") == sample.key.get("g")]
            assert_thinned(mine, list(curve(sample, table.sign)), points or 1000)


@pytest.mark.parametrize("curve", [roc, pr])
@pytest.mark.parametrize("shape", ["skewed", "narrow", "tied"])
def test_points_stay_close_on_awkward_scores(db, curve, shape):
    random = np.random.default_rng(1)
    label = random.random(1500) < 0.1
    score = random.beta(2 + 3 * label, 4)
    score = {
        "skewed": np.append(score[1:] ** 4 / 100, 1e9),
        "narrow": 0.5 + score * 1e-9,
        "tied": np.where(abs(score - 0.4) < 0.1, 0.4, score),
    }[shape]
    table = Table((label * 1).tolist(), score.tolist())
    [sample] = table.samples()
    rows = db.rows(getattr(table.on(db), curve.__name__)(100))
    assert_thinned(rows, list(curve(sample, 1)), 100)


@pytest.mark.parametrize("curve", ["roc", "pr"])
def test_a_short_curve_comes_whole(pg, curve):
    scores = pg.scores([1, 0, 0] * 300, [0.5 + i / 1e6 for i in range(900)])
    assert pg.rows(getattr(scores, curve)()) == pg.rows(getattr(scores, curve)(None))


@pytest.mark.parametrize("db", ["pg", "duck", "duck-portable"], indirect=True)
def test_rounded_sums_of_weights_add_no_point(db):
    random, size = np.random.default_rng(0), 6000
    label, by = (random.random(size) < 0.5) * 1, random.integers(0, 20, size)
    scores = db.scores(
        label.tolist(),
        random.random(size).tolist(),
        weight=random.random(size).tolist(),
        by=by.tolist(),
    )
    assert max(np.bincount(db.column(scores.roc(50), "g"))) <= 50
