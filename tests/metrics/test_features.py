"""drift, information and segments."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from scoresql import Scores, ScoreSqlError, ScoreSqlWarning
from tests.support import frames
from tests.support.cases import NAN, assert_rows


def featured(size, seed, shift=0.0):
    random, frame = (
        np.random.default_rng(seed),
        frames.scored(size, seed).assign(g=["a", None] * (size // 2)),
    )
    frame["x"] = random.normal(shift, 1, size) + frame.y
    frame.loc[:19, "x"] = None
    frame["c"] = pd.Series(
        random.choice(np.array(["u", "it's", None, *["new", "newer"] * bool(shift)]), size),
        dtype=object,
    )
    return frame


def binned(values, baseline, bins):
    """The baseline's values are distinct, and their number a multiple of `bins`."""
    if values.dtype != float:
        return values.where(values.isin(baseline) | values.isna(), "unseen").fillna("missing")
    ordered = np.sort(baseline.dropna())
    found = np.digitize(values, ordered[:: len(ordered) // bins][1:])
    return pd.Series(found, values.index).where(values.notna(), -1)


def divergence(one, other):
    """Jeffreys' divergence of two series of weights. An empty bin counts as 0.0001."""
    shares = pd.concat([one / one.sum(), other / other.sum()], axis=1).fillna(0).replace(0, 1e-4)
    a, b = shares.to_numpy().T
    return a.sum() * (entropy(a, b) + np.log(a.sum() / b.sum())) + b.sum() * (
        entropy(b, a) + np.log(b.sum() / a.sum())
    )


@pytest.mark.parametrize("by", [[], ["g"]])
def test_drift(db, by):
    now, then = featured(80, 1, 0.7).assign(h=[1, 1, 2, 2] * 20), featured(100, 2)
    scores = Scores(frames.load(db, now), weight="w", by=["h", "g"])
    baseline, wanted = Scores(frames.load(db, then), by=by), []
    for key, rows in frames.groups(now, "h", "g"):
        own = then[then.g.fillna("") == (key["g"] or "")] if by else then
        for name in "xc":
            ours, theirs = (binned(side[name], own[name], 4) for side in (rows, own))
            wanted.append(
                key
                | {
                    "feature": name,
                    "n": len(rows),
                    "baseline_missing_rate": own[name].isna().mean(),
                }
                | {"psi": divergence(rows.w.groupby(ours).sum(), theirs.value_counts())}
                | {"missing_rate": np.average(rows[name].isna(), weights=rows.w)}
            )
    assert_rows(db.rows(scores.drift(["x", "c"], baseline, bins=4, categorical="c")), wanted)


def test_drift_in_detail_shows_what_the_baseline_lacks(db):
    then = Scores(db.table(k=[5, 5, 5, 5], c=[1.0, 1.0, 2.0, 2.0]))
    now = Scores(db.table(k=[5.0, 4.0, 6.0, NAN], c=[1, 1, 3, 4]))
    rows = db.rows(now.drift(["k", "c"], then, categorical=["c"], detail=True))
    names = ("feature", "bin", "kind", "category", "actual_share", "baseline_share")
    assert [tuple(row[name] for name in names) for row in rows] == [
        ("k", 1, "range", None, 0.25, 1),
        ("k", 2, "missing", None, 0.25, 0),
        ("k", 3, "unseen", None, 0.5, 0),
        ("c", 1, "category", "1", 0.5, 0.5),
        ("c", 2, "category", "2", 0, 0.5),
        ("c", 3, "unseen", None, 0.5, 0),
    ]


@pytest.mark.parametrize("db", ["pg", "duck"], indirect=True)
def test_with_a_connection_types_are_known(db):
    columns = {"t": ["a", "b"] * 5, "b": [True, False] * 5, "f": [i / 10 for i in range(10)]}
    now, then = Scores(db.table({"f": "float32"}, **columns)), Scores(db.table(**columns))
    assert db.column(now.drift(list(columns), then), "psi") == [0, 0, 0]
    with pytest.raises(ScoreSqlError, match="boolean in the source and integer"):
        db.run(now.drift("b", Scores(db.table(b=[0, 1]))))
    with pytest.raises(ScoreSqlError, match="'id' has 200 categories in 200 rows"):
        db.run(
            Scores(
                db.table(id=[f"c{i}" for i in range(200)], y=[0, 1] * 100), label="y"
            ).information("id")
        )


def test_information_of_known_shares_of_one_class_and_of_none(db):
    columns = {
        "y": [0] * 3 + [1] * 3 + [1, None],
        "w": [5, 3, 2, 2, 3, 5, 1, 1],
        "g": [*"aaaaaabc"],
    }
    scores = Scores(db.table(c=[*"uvwuvwuu"], **columns), label="y", weight="w", by="g")
    rows = db.rows(scores.information("c", categorical="c"))
    assert_rows(rows, [{"n": 6, "iv": 0.5497744391}, {"n": 1, "iv": None}, {"n": 0, "iv": None}])
    woe = db.column(scores.information("c", categorical="c", detail=True), "woe")
    assert woe[:3] == pytest.approx(np.log([2.5, 1, 0.4]))


@pytest.mark.parametrize("by", [[], ["g"]])
def test_segments_are_the_aucs_of_their_rows_weakest_first(db, by):
    frame = featured(140, 5).assign(all=0)
    frame["x"] = frame.x.round(4)
    wanted = {}
    for key, rows in frames.groups(frame, *by or ["all"]):
        for _, part in rows.groupby(binned(rows.x, rows.x, 2)):
            segment = None if part.x.isna().all() else f"{part.x.min():g} to {part.x.max():g}"
            wanted[key.get("g"), "x", segment] = part
        wanted |= {(key.get("g"), "c", k["c"]): part for k, part in frames.groups(rows, "c")}
    scores = Scores(frames.load(db, frame), label="y", score="p", by=by)
    found = db.rows(scores.segments(["x", "c"], bins=2, categorical="c", min_cases=15))
    parts = [wanted[row.get("g"), row["feature"], row["segment"]] for row in found]
    assert len(found) == sum(len(part) >= 15 for part in wanted.values())
    assert_rows(
        found, [{"n": len(p), "mean_score": p.p.mean(), "roc_auc": frames.auc(p)} for p in parts]
    )
    ends = [row["roc_auc_high"] for row in found if row.get("g") is None]
    assert ends == sorted(ends)
    alone = db.one(Scores(frames.load(db, parts[0][["y", "p"]]), label="y", score="p").auc(0.95))
    assert found[0]["roc_auc_low"] == pytest.approx(alone["roc_auc_low"])


def test_bad_features(duck):
    scores = Scores(duck.table(y=[1, 0], p=[2, 1], x=[1, 2]), label="y", score="p")
    with pytest.raises(ScoreSqlError, match="not among `features`"):
        scores.information(["x"], categorical=["z"])
    with pytest.raises(ScoreSqlError, match="each once"):
        scores.information(["x", "x"])
    with pytest.raises(ScoreSqlError, match="no column 'z'"):
        duck.run(scores.information("z"))
    with pytest.warns(ScoreSqlWarning, match="Lower `min_cases`"):
        assert duck.rows(scores.segments("x")) == []


@pytest.mark.parametrize("db", ["pg", "duck"], indirect=True)
def test_a_number_is_one_category_in_any_type_and_an_outage_is_missing(db):
    def scores(kind, values=(0.1, 0.5, 1.0)):
        return Scores(db.table({"x": kind}, x=list(values)))

    for kind in ("decimal", "float32"):
        assert db.one(scores(kind).drift("x", scores("float64"), categorical="x"))["psi"] == 0
    for empty, baseline in [("text", scores("float64")), ("float64", scores("text", "ab"))]:
        assert db.one(scores(empty, [None]).drift("x", baseline))["missing_rate"] == 1
