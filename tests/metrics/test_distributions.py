"""The bins that stability, drift, information and segments share, with ties, weights and groups."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from scoresql import Scores, ScoreSqlError, ScoreSqlWarning
from tests.support import binning, frames
from tests.support.cases import assert_rows, for_random


def scores_of(db, frame, is_weighted, by, **columns):
    table = frames.load(db, frame, {"x": "float64", "c": "text", "g": "text"})
    return Scores(table, weight="w" if is_weighted else None, by=by, **columns)


def parts(frame, by):
    return frames.groups(frame, *by) if by else [({}, frame)]


def psi(ours, theirs):
    shares = pd.concat([ours / ours.sum(), theirs / theirs.sum()], axis=1).fillna(0)
    a, b = shares.replace(0, 1e-4).to_numpy().T
    return ((a - b) * np.log(a / b)).sum()


def test_drift_and_stability(db):
    @for_random(db, binning.SHAPES, fixed=[binning.FIXED_SHAPE])
    def _(shape):
        seed, kinds, is_weighted, by, bins = shape
        now, then = (binning.table(seed + k, 60, kinds, is_weighted) for k in (0, 1))
        drifts, indexes = [], []
        for key, rows in frames.groups(now, "g"):
            own = then[then.g.fillna("") == (key["g"] or "")] if by else then
            for name in "xc":
                ours, theirs = (binning.cells(side, own, name, bins) for side in (rows, own))
                ours = ours.where(ours.isin([*theirs, "missing"]), "unseen")
                ours, theirs = rows.w.groupby(ours).sum(), own.w.groupby(theirs).sum()
                drifts.append(key | {"feature": name, "n": len(rows), "psi": psi(ours, theirs)})
                if name == "x":
                    scored = (side.drop("missing", errors="ignore") for side in (ours, theirs))
                    indexes.append(key | {"n": rows.x.count(), "psi": psi(*scored)})
        scores = scores_of(db, now, is_weighted, "g", score="x")
        baseline = scores_of(db, then, is_weighted, by, score="x")
        assert_rows(db.rows(scores.drift(["x", "c"], baseline, bins=bins, categorical="c")), drifts)
        assert_rows(db.rows(scores.stability(baseline, bins=bins)), indexes)


def test_information_and_segments(db):
    @for_random(db, binning.SHAPES, fixed=[binning.FIXED_SHAPE])
    def _(shape):
        seed, kinds, is_weighted, by, bins = shape
        frame, values, segments = binning.table(seed, 70, kinds, is_weighted), [], []
        for key, rows in parts(frame, by):
            for name in "xc":
                cells = binning.cells(rows, rows, name, bins)
                counts = rows.w.groupby([cells, rows.y]).sum().unstack()
                half = rows.w.groupby(cells).mean().clip(upper=1) / 2
                good, bad = (counts[y].fillna(half) / counts[y].sum() for y in (0, 1))
                values.append(
                    key | {"feature": name, "iv": ((good - bad) * np.log(good / bad)).sum()}
                )
                segments += [
                    (str(key.get("g")), name, len(part), round(frames.auc(part, "w") or 0, 8))
                    for _, part in rows.groupby(cells)
                ]
        scores = scores_of(db, frame, is_weighted, by, label="y", score="p")
        options = {"bins": bins, "categorical": "c"}
        assert_rows(db.rows(scores.information(["x", "c"], **options)), values)
        assert sorted(segments) == sorted(
            (str(row.get("g")), row["feature"], row["n"], round(row["roc_auc"] or 0, 8))
            for row in db.rows(scores.segments(["x", "c"], min_cases=1, **options))
        )


def test_the_edges_in_detail_give_the_shares_in_detail(db):
    now, then = (binning.table(seed, 60, 12, False).dropna(subset="x") for seed in (1, 2))
    scores, baseline = (scores_of(db, frame, False, [], score="x") for frame in (now, then))
    for query in (scores.stability, lambda *a, **k: scores.drift("x", *a, **k)):
        rows = db.rows(query(baseline, bins=4, detail=True))
        edges = [-math.inf, *(row["low"] for row in rows[1:]), math.inf]
        assert [row["high"] for row in rows] == [*edges[1:-1], None]
        assert all(float(f"{edge:.6g}") == edge for edge in edges)
        for column, frame in [("actual_share", now), ("baseline_share", then)]:
            shares = np.histogram(frame.x, edges)[0] / len(frame)
            assert [row[column] for row in rows] == pytest.approx(shares)


def test_bins_of_ones_own_and_special_values(db):
    table = db.table({"x": "float64"}, x=[-999, -1, 5, 11, 19, 21, None, 21], y=[0, 1] * 4)
    now, then = Scores(table, label="y", score="y"), Scores(db.table(x=[-999.0, 0, 25, 30]))
    own = {"edges": {"x": [11, 21]}, "special": {"x": [-999, -1]}}
    names = ("kind", "low", "high", "category")
    bins = [("range", None, 11, None), ("range", 11, 21, None), ("range", 21, None, None)]
    bins += [("special", None, None, "-1"), ("special", None, None, "-999")]
    bins = [dict(zip(names, one, strict=True)) for one in [*bins, ("missing", None, None, None)]]
    rows = db.rows(now.drift("x", then, detail=True, **own))
    assert_rows(rows, bins)
    assert [row["actual_share"] * 8 for row in rows] == [1, 2, 2, 1, 1, 1]
    assert [row["baseline_share"] * 4 for row in rows] == [1, 0, 2, 0, 1, 0]
    assert_rows(db.rows(now.information("x", detail=True, **own)), bins)
    segments = db.column(now.segments("x", min_cases=1, **own), "segment")
    assert set(segments) == {"5", "11 to 19", "21", "-1", "-999", None}
    scored = Scores(table, score="x").stability(
        Scores(table, score="y"), edges=[0, 21], detail=True
    )
    assert_rows(
        db.rows(scored),
        [
            {"low": None, "high": 0, "actual_share": 2 / 7, "baseline_share": 0},
            {"low": 0, "high": 21, "actual_share": 3 / 7, "baseline_share": 1},
            {"low": 21, "high": None, "actual_share": 2 / 7, "baseline_share": 0},
        ],
    )


@pytest.mark.parametrize("bins", [2, 3, 6, 9])
def test_the_p_value_is_that_of_pearsons_test(db, bins):
    random = np.random.default_rng(bins)
    now, then = random.integers(0, bins, 60).clip(0, bins - 1.5).round(), np.arange(90) % bins
    counts = [np.bincount(side.astype(int), minlength=bins) for side in (now, then)]
    wanted = stats.chi2_contingency(counts, correction=False).pvalue
    scores, baseline = (Scores(db.table(x=side.tolist()), score="x") for side in (now, then * 1.0))
    for query in (scores.stability(baseline, test=True), scores.drift("x", baseline, test=True)):
        assert db.one(query)["p_value"] == pytest.approx(wanted, abs=1e-7)


def test_many_bins_and_equal_weights_leave_the_p_value_right(duck):
    random = np.random.default_rng(0)
    now, then = random.integers(0, 400, 9000), np.arange(8000) % 400
    wanted = stats.chi2_contingency([np.bincount(now), np.bincount(then)]).pvalue
    scores = Scores(duck.table(x=now.tolist(), w=[2.5] * 9000), score="x", weight="w")
    query = scores.stability(Scores(duck.table(x=then.tolist()), score="x"), bins=400, test=True)
    assert duck.one(query)["p_value"] == pytest.approx(wanted, abs=1e-7)


def test_minus_zero_is_the_category_zero(db):
    now, then = (Scores(db.table(x=[zero, 1.0])) for zero in (-0.0, 0.0))
    assert db.one(now.drift("x", then, categorical="x"))["psi"] == 0


def test_a_last_digit_moves_no_rounded_value_across_an_edge(db):
    then = [step / 100 for step in range(1, 31)] * 2
    now = Scores(db.table(x=[math.nextafter(x, 0) for x in then]), score="x")
    assert db.one(now.stability(Scores(db.table(x=then), score="x")))["psi"] == 0


def test_groups_of_other_types_in_the_baseline_are_found(pg):
    now = pg.table(g=["a"] * 2, k=[1, 1], x=[1, 2])
    pg.execute(f"CREATE TABLE {now}_b AS SELECT g::TEXT, k::NUMERIC(3, 1), x FROM {now}")
    scores, baseline = (Scores(t, score="x", by=["g", "k"]) for t in (now, f"{now}_b"))
    assert pg.one(scores.stability(baseline))["psi"] == 0


def test_a_segment_with_two_positives_does_not_lead(duck):
    frame = frames.scored(600).assign(c="large")
    frame.loc[:149, ["c", "y"]] = ["rare", 0]
    frame.loc[frame.p[:150].nsmallest(2).index, "y"] = 1
    scores = Scores(frames.load(duck, frame), label="y", score="p")
    assert duck.column(scores.segments("c"), "segment") == ["large", "rare"]


def test_most_rows_being_unseen_is_warned_of(duck):
    now, then = (Scores(duck.table(c=[name] * 300)) for name in ("web", "WEB"))
    with pytest.warns(ScoreSqlWarning, match="baseline lacks for feature=c"):
        duck.run(now.drift("c", then))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edges": {"z": [1]}}, "not among `features`"),
        ({"edges": {"x": [2, 1]}}, "rising"),
        ({"edges": [1, 2]}, "must map features"),
        ({"special": {"x": [math.nan]}}, "must be a number"),
        ({"special": {"x": [1]}, "categorical": "x"}, "is categorical"),
        ({"test": True, "detail": True}, "Leave `detail` out"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ScoreSqlError, match=message):
        Scores("t").drift("x", Scores("u"), **options).sql("duckdb")


@pytest.mark.parametrize(
    ("heavy", "moved", "others"),
    [
        (0, 0.05, np.linspace(100, 1000, 20)),
        (0, 3, [5000] * 20),
        (0, 1e-8, np.linspace(1e-7, 1, 20)),
        (5000.5, 5000, [0] * 20),
        (1700000000, 1700000001, []),
        (1e-12, 5e-10, []),
    ],
)
def test_cases_that_leave_a_heavy_value_show_however_wide_the_gap(duck, heavy, moved, others):
    then, now = ([value] * 40 + [heavy] * 40 + list(others) for value in (heavy, moved))
    now, then = (Scores(duck.table({"x": "float64"}, x=x), score="x") for x in (now, then))
    assert duck.one(now.drift("x", then))["psi"] > 0.5


def test_a_baseline_with_one_row_in_a_bin_has_its_edges_on_its_values(duck):
    values = np.sort(np.random.default_rng(0).beta(2, 5, 15))
    scores = Scores(duck.table({"x": "float64"}, x=values), score="x")
    assert set(duck.column(scores.stability(scores, detail=True), "low")) < {None, *values}
