"""A report must not tell a person's label to someone who knows the person's score."""

import datetime as dt
import json
import math
import re
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pytest

from scoresql import Period, Scores
from scoresql._tasks.report.gathering import gather
from tests.support import frames
from tests.support.pages import text_of

CELLS = ("tn", "fp", "fn", "tp")


def people(size=3000, positives=500):
    random = np.random.default_rng(3)
    y = (np.arange(size) < positives) * 1
    risk = random.normal(2 * y - 3, 1)
    rival = risk + random.normal(0, 1, size)
    columns = {"y": y, "p": 1 / (1 + np.exp(-risk)), "rival": 1 / (1 + np.exp(-rival))}
    return pd.DataFrame(columns | {"income": random.lognormal(10, 1, size)})


def written(scores, db, file, **options):
    """The page's text, and the workbook's rows by sheet."""
    briefs, found = [], []

    def gather_once(brief, *more):
        briefs.append(brief)
        found[:] = found or [gather(brief, *more)]
        return found[0]

    with mock.patch("scoresql._tasks.report.gather", gather_once):
        scores.report(db, file, **options)
        scores.report(db, book := file.with_suffix(".xlsx"), **options)
    # Both ask for the same results, so the queries need not run twice.
    assert briefs[0] == briefs[1]
    sheets = {}
    for sheet in openpyxl.load_workbook(book):
        names, *rows = sheet.values
        sheets[sheet.title.partition(" ")[2]] = [dict(zip(names, r, strict=True)) for r in rows]
    return file.read_text("utf-8"), sheets


def slider(page):
    stops = json.loads(re.search(r'id="stops"[^>]*>(.*?)</script>', page)[1])
    return [stop for stop in stops if stop["threshold"] is not None]


def assert_holds_none_of(values, page, sheets):
    """In full, or with the six decimals of a segment's name."""
    numbers = re.findall(r"\d+\.\d+(?:e-\d+)?", page + repr(sheets))
    assert len(numbers) > 100
    values = np.abs(np.asarray(values, float))
    assert not {f"{value:.12g}" for value in values} & {f"{float(n):.12g}" for n in numbers}
    assert not {f"{value:.6f}" for value in values[values > 1]} & set(numbers)


def assert_is_cut_safely(frame, page, sheets, rises=True, column="p", sheet="roc"):
    """Returns the numbers of cases at which some table cuts the ranking."""
    frame = frame[frame.w > 0] if "w" in frame else frame.assign(w=1)
    scores, sign = frame[column].to_numpy(), 1 if rises else -1

    def flags(threshold):
        return sign * scores >= sign * scores.dtype.type(float(threshold))

    def cells(flagged):
        return np.bincount(2 * frame.y.to_numpy() + flagged, frame.w, len(CELLS))

    points = sheets[sheet][1:]
    thresholds = []
    if sheet == "roc":
        points = points + slider(page) + sheets["confusion"]
        for row in sheets["lift"]:
            _, fp, _, tp = cells(flags(row["threshold"]))
            assert row["depth"] == pytest.approx((tp + fp) / frame.w.sum(), rel=1e-11)
            assert row["cumulative_gain"] == pytest.approx(tp / (frame.w * frame.y).sum())
            thresholds.append(row["threshold"])
        for name in sheets.keys() & {"histogram", "calibration"}:
            edges = [row["low"] for row in sheets[name][1:]]
            bins = np.digitize(scores, np.array(edges, scores.dtype))
            totals = [
                row.get("total") or row["positives"] + row["negatives"] for row in sheets[name]
            ]
            assert totals == pytest.approx(np.bincount(bins, frame.w, len(totals)), abs=1e-6)
            thresholds += edges
    for threshold, *shown in {(float(r["threshold"]), *(r[c] for c in CELLS)) for r in points}:
        assert shown == pytest.approx(cells(flags(threshold)), abs=1e-6)
        thresholds.append(threshold)
    finite = np.array([one for one in map(float, thresholds) if math.isfinite(one)], scores.dtype)
    assert not np.isin(finite, scores).any()
    counts = sorted({0, len(frame), *(flags(one).sum() for one in thresholds)})
    assert min(np.diff(counts)) >= min(10, len(frame))
    return counts


@pytest.mark.slow
def test_fifty_thousand_rows_with_few_positives(file):
    frame = people(50_000, 119)
    scores = Scores(frame, label="y", score="p")
    page, sheets = written(scores, None, file, challengers="rival", features="income")
    assert_holds_none_of(frame[["p", "rival", "income"]].to_numpy().ravel(), page, sheets)
    assert len(assert_is_cut_safely(frame, page, sheets)) > 200
    assert len(assert_is_cut_safely(frame, page, sheets, True, "rival", "roc of rival")) > 200
    assert [row["depth"] for row in sheets["lift"]][:3] == pytest.approx([0.001, 0.005, 0.01])


@pytest.mark.slow
@pytest.mark.parametrize("offset", [0, 1000])
def test_many_rows_are_cut_near_the_tenths_even_if_their_scores_are_crowded(pg, file, offset):
    frame = people(120_000, 12_000).assign(p=lambda f: f.p + offset)
    page, sheets = written(Scores(frames.load(pg, frame), label="y", score="p"), pg.engine, file)
    assert len(assert_is_cut_safely(frame, page, sheets)) > 150
    depths = [row["depth"] for row in sheets["lift"]]
    assert depths == pytest.approx(np.arange(1, 11) / 10, abs=0.002)


def test_the_stops_do_not_follow_the_labels(file):
    frame, found = people(), []
    for labels in (frame.y, frame.y.to_numpy()[::-1]):
        Scores(frame.assign(y=labels), label="y", score="p").report(None, file)
        found.append([stop["threshold"] for stop in slider(file.read_text("utf-8"))])
    assert found[0] == found[1]


KINDS = {
    "weights": (lambda f: f.assign(w=np.arange(3000) % 7 * 100 / 3), 100),
    "lower is positive": (lambda f: f.assign(p=700 - 400 * f.p), 100),
    "lower is positive, whole points": (lambda f: f.assign(p=(700 - 400 * f.p).round()), 50),
    "float32": (lambda f: f.assign(p=f.p.astype("float32")), 100),
    "float32 with ties": (lambda f: f.assign(p=f.p.round(2).astype("float32")), 30),
    "ties": (lambda f: f.assign(p=f.p.round(3)), 80),
    "an outlier": (lambda f: f.assign(p=(100 * f.p).where(f.index > 0, 98765.4321)), 100),
    "small": (lambda f: f[::75], 3),
    "tiny": (lambda f: f[::400], 2),
}


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["duck", "pg"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_cut_is_safe_and_has_the_counts_of_its_threshold(request, engine, kind, file):
    db, (changed, fewest_cuts) = request.getfixturevalue(engine), KINDS[kind]
    frame, rises = changed(people()), "lower" not in kind
    scores = db.scores(
        frame.y.tolist(),
        frame.p.tolist(),
        {"score": "float32"} if "float32" in kind else {},
        higher_is_positive=rises,
        **({"weight": frame.w.tolist()} if "w" in frame else {}),
    )
    page, sheets = written(scores, db.engine, file)
    assert len(assert_is_cut_safely(frame, page, sheets, rises)) >= fewest_cuts
    if frame.p.is_unique:
        assert_holds_none_of(frame.p, page, sheets)


def test_saved_counts_of_weights_are_cut_by_their_cases(duck, file):
    frame = people().assign(w=250.0)
    counts = Scores(frame, label="y", score="p", weight="w").counts().run().to_pandas()
    assert_is_cut_safely(frame, *written(Scores.from_counts(counts), None, file))


def test_a_given_threshold_stays_unless_it_sets_few_cases_apart(file):
    frame = people()
    scores, third = Scores(frame, label="y", score="p"), frame.p.nlargest(3).min() - 1e-9
    page, sheets = written(scores, None, file, threshold=0.123)
    assert_is_cut_safely(frame, page, sheets)
    assert sheets["confusion"][0]["threshold"] == 0.123
    assert "was moved" not in page
    page, sheets = written(scores, None, file, threshold=third)
    assert_is_cut_safely(frame, page, sheets)
    assert "The threshold was moved" in page
    assert "The threshold was moved" in repr(sheets["about"])


def test_a_recalibrated_challenger_gives_no_step_away(file):
    frame = people().assign(rival=lambda f: f.p**0.5)
    page, sheets = written(Scores(frame, label="y", score="p"), None, file, challengers="rival")
    theirs = assert_is_cut_safely(frame, page, sheets, True, "rival", "roc of rival")
    assert len(theirs) > 10
    assert min(np.diff(sorted({*theirs, *assert_is_cut_safely(frame, page, sheets)}))) >= 10


@pytest.mark.parametrize("role", ["grade", "by"])
def test_bands_of_the_score_give_no_step_away(file, role):
    frame, ends = people(), [1, 303, 1204]
    frame["band"] = np.digitize(frame.p.rank(ascending=False), ends, right=True)
    scores = Scores(frame, label="y", score="p", by="band" if role == "by" else ())
    page, sheets = written(scores, None, file, **({"grade": "band"} if role == "grade" else {}))
    assert_holds_none_of(frame.p, page, sheets)
    assert min(np.diff(sorted({*ends[1:], *assert_is_cut_safely(frame, page, sheets)}))) >= 10
    rows = sheets["backtest of grades" if role == "grade" else "backtest of groups"]
    withheld = [row["band"] for row in rows if row["positives"] is None]
    assert withheld == ([0, 1] if role == "grade" else [0])


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["duck", "pg"])
@pytest.mark.parametrize("size", [3000, 498])
def test_segments_are_named_by_ends_that_no_row_has(request, engine, size, file):
    db, frame = request.getfixturevalue(engine), people(size, 200)
    frame["age"] = np.where(frame.index % 2, "18 to 30", "31 to 99")
    scores = Scores(frames.load(db, frame), label="y", score="p")
    page, sheets = written(scores, db.engine, file, features=["income", "age"])
    assert_holds_none_of(frame.income, page, sheets)
    names = {row["segment"]: row["n"] for row in sheets["segments"]}
    assert names.pop("18 to 30") == names.pop("31 to 99") == size / 2
    assert len(names) >= 2
    for name, rows in names.items():
        ends = name.replace("under", "0 to").replace("over ", "inf to ").split(" to ")
        assert frame.income.between(*sorted(map(float, ends))).sum() == rows
        assert name in text_of(file, "features")


def test_fairness_withholds_the_labels_of_a_few_flagged_cases(file):
    frame = people().sort_values("p", ascending=False, ignore_index=True)
    frame["g"] = np.where(frame.index % 3, "large", "middle")
    frame.loc[[0, 1, *range(2900, 3000)], "g"] = "small"
    _, sheets = written(
        Scores(frame, label="y", score="p"), None, file, attributes="g", threshold=0.2
    )
    rows = {row["g"]: row for row in sheets["fairness by g"]}
    assert [name for name, row in rows.items() if row["precision"] is None] == ["middle", "small"]
    assert rows["small"]["flag_rate"] == pytest.approx(2 / 102)


def test_a_day_or_group_of_one_row_shows_only_its_size(file):
    frame = people(300, 20).assign(day=dt.date(2026, 1, 5), g="many")
    frame.loc[0, ["day", "g"]] = dt.date(2026, 1, 6), "one"
    scores = Scores(frame, label="y", score="p", by=["g", Period("day", "day")])
    page, sheets = written(scores, None, file)
    assert_holds_none_of(frame.p, page, sheets)
    for name in ("groups", "periods"):
        assert [(row["n"], row["positives"]) for row in sheets[name]] == [(299, 19), (1, None)]
    assert "With only 20," in page


def test_no_step_shows_the_weight_of_one_positive(tmp_path):
    frame = people(3000, 60)
    scores = Scores(frame, label="y", score="p", weight="income")
    page, sheets = written(scores, None, tmp_path / "report.html")
    weights = frame.income[frame.y == 1].to_numpy()
    for points in (sheets["roc"], slider(page)):
        steps = np.diff(sorted({0, *(point["tp"] for point in points)}))
        assert len(steps) > 10
        assert not np.isclose(steps[:, None], weights, rtol=1e-9).any()
