import math
import sys

import numpy as np
import pytest
from hypothesis import strategies as st

from tests.support import expected
from tests.support.cases import FIXED_TABLE, INF, Table, assert_rows, for_random, tables


def areas(table):
    return [
        s.key | {"n": s.n, "n_excluded": s.n_excluded, "roc_auc": expected.roc_auc(s)}
        for s in table.samples()
    ]


def test_agrees_with_scikit_learn(db):
    @for_random(db, tables(), fixed=[FIXED_TABLE])
    def check(table):
        assert_rows(db.rows(table.on(db).auc()), areas(table))


def test_neighbouring_floats_are_not_ties(db):
    tiny, huge = sys.float_info.min, sys.float_info.max
    sizes = [0.0, 5e-324, tiny, 2 * tiny, 4e-308, 1e-300, 1e-290, 0.3, 0.5, 1.0, 1e300, huge, INF]
    middles = [sign * size for size in sizes for sign in (1, -1)]
    score = [
        near for x in middles for near in (x, x, math.nextafter(x, INF), math.nextafter(x, -INF))
    ]
    table = Table([1, 0, 0, 0] * len(middles), score)
    assert db.one(table.on(db).auc()) == pytest.approx(areas(table)[0], abs=1e-12)


def test_the_binned_bounds_hold_the_exact_area(db):
    @for_random(db, tables(), st.sampled_from([1, 7, 10_000]), fixed=[FIXED_TABLE, 7])
    def check(table, bins):
        for row, exact in zip(db.rows(table.on(db).auc(bins=bins)), areas(table), strict=True):
            low, middle, high = row["roc_auc_min"], row["roc_auc"], row["roc_auc_max"]
            if exact["roc_auc"] is None:
                assert low is middle is high is None
            else:
                assert low - 1e-12 <= exact["roc_auc"] <= high + 1e-12
                assert middle == pytest.approx((low + high) / 2)


def test_the_binned_bounds_stay_close_beside_an_outlier(db):
    score = [1e9, *(np.random.default_rng(0).random(999) ** 4 / 100).tolist()]
    row = db.one(db.scores([1, 0] * 500, score).auc(bins=10_000))
    assert row["roc_auc_max"] - row["roc_auc_min"] < 1e-3
