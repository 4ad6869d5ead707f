import math

import numpy as np
import pytest

from scoresql import Scores, ScoreSqlError
from tests.support.cases import INF, assert_rows


def psi(actual, baseline):
    shares = [share or 1e-4 for share in actual]
    return sum((a - b) * math.log(a / b) for a, b in zip(shares, baseline, strict=True))


def test_each_group_against_one_baseline(db):
    random = np.random.default_rng(0)
    base, score, weight = random.random(100), random.beta(2, 4, 60), random.uniform(0.5, 2, 60)
    edges = [-INF, *np.sort(base)[20::20], INF]
    table = db.table(p=score.tolist(), w=weight.tolist(), g=["a"] * 30 + [None] * 30)
    query = Scores(table, score="p", weight="w", by="g").stability(
        Scores(db.table(q=base.tolist()), score="q"), bins=5
    )
    wanted = []
    for group, part in [("a", slice(30)), (None, slice(30, None))]:
        shares = np.histogram(score[part], edges, weights=weight[part])[0] / weight[part].sum()
        wanted.append({"g": group, "n": 30, "psi": psi(shares, [0.2] * 5)})
    assert_rows(db.rows(query), wanted)


def test_a_grouped_baseline_with_ties_and_an_empty_bin(db):
    base = Scores(db.table(p=[1, 1, 1, 2, 5, 6], g=[*"aaaa", None, None]), score="p", by="g")
    now = Scores(
        db.table(p=[0, 1, None, 5, 9, 3], g=[*"aaa", None, None, "new"]), score="p", by="g"
    )
    rows = db.rows(now.stability(base, bins=4))
    index = psi([1, 0], [0.75, 0.25])
    wanted = [("a", 2, index), ("new", 1, None), (None, 2, 0)]
    assert_rows(rows, [dict(zip(("g", "n", "psi"), row, strict=True)) for row in wanted])
    detail = db.rows(now.stability(base, bins=4, detail=True))[:2]
    assert [list(row.values())[1:6] for row in detail] == [
        [1, None, 1.00001, 1, 0.75],
        [2, 1.00001, None, 0, 0.25],
    ]
    assert sum(row["psi"] for row in detail) == pytest.approx(index)


def test_a_faulty_baseline_is_named(db):
    table = db.table(p=[0.1, 0.2])
    now = Scores(table, score="p")
    with pytest.raises(ScoreSqlError, match="baseline has no usable rows"):
        db.run(now.stability(Scores(table, score="p", where={"p": 7})))
    with pytest.raises(ScoreSqlError, match="no column 'q'"):
        db.run(now.stability(Scores(table, score="q")))
    with pytest.raises(ScoreSqlError, match="same `by`"):
        now.stability(Scores(table, score="p", by="g"))


@pytest.mark.parametrize("db", ["pg", "duck"], indirect=True)
def test_tied_baselines(db):
    def index(now, base, kind="float64"):
        current = Scores(db.table({"p": kind}, p=now), score="p")
        return db.one(current.stability(Scores(db.table(p=base), score="p")))["psi"]

    tenths = [i / 10 for i in range(10)]
    assert index(tenths, tenths, "float32") == pytest.approx(0)
    assert index([0.0], [0] * 8 + [1] * 92) == pytest.approx(psi([1, 0], [0.08, 0.92]))
    assert index([0.0], [1, 1]) is None


@pytest.mark.parametrize("db", ["pg", "duck", "duck-portable"], indirect=True)
@pytest.mark.parametrize("others", [[0.6, 0.7, 0.8, 0.9], [1.0] * 4])
@pytest.mark.parametrize("turn", [lambda p: p, lambda p: 1 - p, lambda p: p - 7])
def test_a_shift_off_a_tied_score_shows_in_either_direction(db, others, turn):
    def scores(values):
        return Scores(db.table(p=[turn(p) for p in values]), score="p")

    query = scores([0.0] * 46 + [0.5] * 50 + others).stability(scores([0.0] * 96 + others))
    # The 50 rows join the nearest other value, which has a bin of its own.
    nearest = others.count(others[0]) / 100
    assert db.one(query)["psi"] == pytest.approx(psi([0.46, 0.5 + nearest], [0.96, nearest]))


def test_a_baseline_with_a_part_of_the_groups(db):
    base = Scores(db.table(p=[1, 2, 11, 12], g=["a", "a", None, None]), score="p", by="g")
    table = db.table(p=[1, 1, 2, 11, 12], g=["a", "a", "a", None, None], h=[1, 2, 2, 1, 1])
    query = Scores(table, score="p", by=["h", "g"]).stability(base, bins=2)
    assert db.column(query, "psi") == pytest.approx([psi([1, 0], [0.5, 0.5]), 0, 0])
