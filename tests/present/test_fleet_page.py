"""The page of diagnose, in a browser."""

import numpy as np
import pandas as pd
import pytest

from tests.support.histories import LAST, ago, history, lately
from tests.support.loans import changed, loans

NAME = "<script>alert(1)</script>" + "_long" * 12
PARTNER = "channel == 'partner'"


@pytest.fixture
def written(cli, tmp_path, file):
    def write(frame, *options, status=3, period=("--period", "d", "--as-of", LAST)):
        frame.to_csv(tmp_path / "s.csv", index=False)
        columns = ["--label", "y", "--score", "p", "--by", "m", *period]
        cli("diagnose", "s.csv", *columns, *options, "--out", file, status=status)

    return write


def test_500_models_stay_small_and_fit_a_phone_worst_first(written, file, visit):
    frame = history(days=20, rows=15, models=[*(f"m{n}" for n in range(499)), NAME])
    written(frame[~lately(frame, 3, NAME)])
    page = visit(viewport={"width": 360, "height": 740})
    assert page.title() == "✕ Fail (1 of 500), as of 2026-05-03"
    assert page.locator("#groups tr").count() == 501
    assert (
        page.locator(".incident summary").first.inner_text().startswith(f"✕ Fail {NAME}: No rows")
    )
    page.locator(".incident summary").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert file.stat().st_size < 400_000


def test_a_link_opens_the_evidence_whose_days_can_be_read(written, file, visit):
    frame = changed(
        loans(40, 300, "ab"), f"{PARTNER} and m == 'a'", 2, income=lambda rows: rows.income * 100
    )
    written(
        changed(frame, "m == 'b'", 12, y=lambda rows: 1 - rows.y), "--features", "income,channel"
    )
    page = visit(viewport={"width": 1280, "height": 640})
    newest, older = page.locator(".incident").all()
    assert older.bounding_box()["y"] + older.bounding_box()["height"] < 640
    assert not any(text in page.inner_text("body") for text in ("`", "m=a", "score_shift"))
    page.evaluate("id => location.hash = id", newest.get_attribute("id"))
    newest.locator(".readable").wait_for()

    def reading(age):
        means = frame.query(f"m == 'a' and age == {age}").groupby(frame.eval(PARTNER)).income.mean()
        return f"{ago(age)}: partner {means[True]:,.0f}, the other rows {means[False]:,.0f}"

    assert newest.locator("output").inner_text() == reading(0)
    newest.locator(".readable").press("ArrowLeft")
    assert newest.locator("output").inner_text() == reading(1)
    newest.locator("svg").first.hover(position={"x": 1, "y": 50})
    assert newest.locator("output").inner_text() == reading(39)
    assert newest.locator(".usual").count() == newest.locator(".since").count() == 1
    shares = [
        float(text[:-1])
        for text in newest.locator(".bars tr").last.locator("td").all_inner_texts()[1:]
    ]
    assert shares[1] > shares[0] + 10


@pytest.mark.parametrize(
    ("where", "columns", "figure"),
    [
        (None, {"income": np.nan}, "Rows that lack income"),
        (PARTNER, {"income": np.nan}, "Rows that lack income"),
        (None, {"income": lambda rows: rows.income / 1000}, "Values of income"),
        (None, {"channel": "web"}, "Shift of channel"),
        (PARTNER, {"channel": "call"}, "Rows a day"),
        (PARTNER, {"p": 0.2}, "Mean of the score"),
        (PARTNER, {"y": 1.0}, "Positives that occurred"),
        (None, {"y": 0.0}, "Share of the rows"),
        (None, {"p": lambda rows: rows.p * 0.4}, "Share of positives"),
        (None, {"p": lambda rows: (rows.p + rows.y) / 2}, "AUC"),
    ],
)
def test_each_kind_of_incident_shows_its_own_figure(written, file, where, columns, figure):
    written(changed(loans(30, 400), where, 4, **columns), "--features", "income,channel")
    assert file.read_text("utf-8").split("<h3>")[1].startswith(figure)


def test_a_page_needs_no_fault_no_period_and_no_rows(written, visit):
    frame = pd.concat([loans(70, 60), loans(3, 5, "w"), loans(70, 60, "r").query("age > 50")])
    written(frame, "--every", "week", status=0)
    page = visit()
    assert page.locator(".incident").count() == 0
    assert f"Retired\tr\t{ago(51)}: " in page.inner_text("#groups")
    written(changed(loans(5, 200), None, 5, y=lambda rows: 1 - rows.y), period=())
    assert "worse than chance" in visit().inner_text(".incident")
    written(frame.query("age < 5"), period=("--period", "d", "--as-of", ago(30)))
    assert "no rows to judge" in visit().inner_text(".incident")
