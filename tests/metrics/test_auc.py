import math
import sys

import pytest

from tests.support import expected
from tests.support.cases import INF, Table, assert_rows, for_random, tables


def areas(table):
    return [
        s.key | {"n": s.n, "n_excluded": s.n_excluded, "roc_auc": expected.roc_auc(s)}
        for s in table.samples()
    ]


def test_agrees_with_scikit_learn(db):
    @for_random(db, tables())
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
