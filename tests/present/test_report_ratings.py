"""Grades, fairness, gates and the workbook."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from scoresql import Scores, ScoreSqlError
from tests.support.pages import text_of

JOB = """
version = 1
[scores]
source = "r.csv"
label = "y"
score = "p"
[[metric]]
name = "auc"
require = ["roc_auc >= 0.99"]
[report]
out = "job.html"
grade = "now"
previous_grade = "was"
attributes = ["sex"]
limits = { ranking = 0.03 }
"""


def rated(seed=0, names=("Z", "A", "B")):
    random = np.random.default_rng(seed)
    place = random.integers(0, 3, 1500)
    was = np.where(random.random(1500) < 0.8, place, random.integers(0, 3, 1500))
    p = np.array([0.02, 0.1, 0.3])[place]
    y = random.random(1500) < p * np.where(place == 1, 2.5, 1)
    columns = {"now": np.array(names)[place], "was": np.array(names)[was], "p": p, "y": y * 1}
    return pd.DataFrame(columns).assign(sex=random.choice(["f", "m"], 1500))


@pytest.mark.slow
@pytest.mark.parametrize("names", [("Z", "A", "B"), (10, 2, 3)])
@pytest.mark.parametrize("engine", ["duck", "pg"])
def test_grades_come_in_order_of_risk_with_lights_shares_and_migration(
    request, engine, names, file
):
    db, frame = request.getfixturevalue(engine), rated(0, names)
    scores, then = (
        Scores(
            db.table(**rows.to_dict("list")), label="y", score="p", by="now", where={"y": [0, 1]}
        )
        for rows in (frame, rated(1, names))
    )
    scores.report(
        db.engine, file, grade="now", previous_grade="was", baseline=then, attributes="sex"
    )
    text, (best, middle, worst) = text_of(file, "grades"), names
    sizes = frame.now.value_counts()
    places = [
        text.index(part)
        for part in (
            f"{best} {sizes[best]}",
            f"{middle} ✕ Fail {sizes[middle]}",
            "✕ red",
            f"{worst} {sizes[worst]}",
        )
    ]
    assert places == sorted(places)
    assert f"{(frame.now == frame.was).mean():.1%} kept their grade" in text
    assert f"{(sizes**2).sum() / 1500**2:.3f}" in text
    assert "The PSI of the grades is 0.00" in text
    assert "AUC" not in text
    assert not text_of(file, "groups")
    assert f"f {(frame.sex == 'f').sum()}" in text_of(file, "fairness")
    assert text_of(file, "fairness").count("% to ") >= 8


def test_an_order_that_lacks_a_grade_is_refused(file):
    with pytest.raises(ScoreSqlError, match="lacks the grade 'Z'"):
        Scores(rated(), label="y", score="p").report(path=file, grade="now", grade_order=["A", "B"])


def test_a_jobs_report_lists_its_limits_and_gates(cli, tmp_path):
    rated().to_csv(tmp_path / "r.csv")
    (tmp_path / "job.toml").write_text(JOB)
    cli("run", "job.toml", status=3)
    text = text_of(tmp_path / "job.html", "limits")
    assert "0.12 under that of the best groups, and a segment at 0.24. ✓ Fine 0.03" in text
    assert "roc_auc >= 0.99 fails" in text
    assert "Approved by" in text


def test_a_workbook_keeps_numbers_as_numbers_and_text_as_text(cli, tmp_path):
    frame = rated(0, ("=1+1", "007", "{=A1}"))
    frame.to_csv(tmp_path / "r.csv")
    cli("report", "r.csv", "--label", "y", "--score", "p", "--grade", "now", "--out", "r.xlsx")
    sheets = {
        one.title.partition(" ")[2]: one for one in openpyxl.load_workbook(tmp_path / "r.xlsx")
    }
    assert {"about", "findings", "summary", "lift", "concentration"} <= set(sheets)
    grades, sizes, *_ = sheets["backtest of grades"].iter_cols(min_row=2)
    assert {cell.data_type for cell in grades} == {"s"}
    assert {a.value: b.value for a, b in zip(grades, sizes, strict=True)} == dict(
        frame.now.value_counts()
    )


def test_grades_of_credit_points_have_rates_but_no_test(file):
    frame = rated().assign(points=lambda f: 700 - 500 * f.p)
    Scores(frame, label="y", score="points", higher_is_positive=False).report(
        path=file, grade="now"
    )
    best = frame[frame.now == "Z"]
    assert f"Mean score Z {len(best)} {len(best)} {best.y.sum()} " in text_of(file, "grades")


def test_an_earlier_grade_that_nobody_has_now_needs_an_order(file):
    scores = Scores(rated().query("now != 'A'"), label="y", score="p")
    with pytest.raises(ScoreSqlError, match="earlier grade 'A'"):
        scores.report(path=file, grade="now", previous_grade="was")
    scores.report(path=file, grade="now", previous_grade="was", grade_order=list("ZAB"))
    assert f"the {sum(rated().now != 'A')} cases" in text_of(file, "grades").replace(",", "")
