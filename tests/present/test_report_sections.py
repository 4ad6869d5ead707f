"""The verdict, the sections that further input adds, and other readers than one at a desk."""

import datetime as dt
import io
import re

import numpy as np
import pandas as pd
import pytest

from scoresql import Period, Scores, ScoreSqlError, run_job
from tests.support import frames
from tests.support.pages import text_of


def loans(size, seed, shift=0.0):
    """The model is blind in group b. March has no labels yet."""
    random = np.random.default_rng(seed)
    x, g = random.normal(shift, 1, size), random.choice(["a", "b"], size)
    p = 1 / (1 + np.exp(-2 * x))
    y = (random.random(size) < np.where(g == "b", 0.5, p)) * 1.0
    month = random.integers(1, 4, size)
    frame = pd.DataFrame({"x": x, "g": g, "p": p, "y": np.where(month == 3, np.nan, y)})
    frame["d"] = [dt.date(2026, number, 9) for number in month]
    return frame.assign(noise=random.random(size), better=frame.y.fillna(0) + p)


@pytest.mark.parametrize("engine", ["pg", "spark"])
def test_every_section_holds_the_metrics_own_numbers(request, engine, file):
    db, columns = request.getfixturevalue(engine), {"label": "y", "score": "p"}
    table = frames.load(db, loans(900, 0))
    whole, baseline = (
        Scores(table, **columns),
        Scores(frames.load(db, loans(300, 1, 1.5)), **columns),
    )
    Scores(table, by=[Period("d", "month"), "g"], **columns).report(
        db.engine,
        file,
        baseline=baseline,
        challengers=["noise", "better"],
        features=["x"],
        notes="<b>a</b> & b",
    )
    monthly = Scores(table, by=Period("d", "month"), **columns)
    for section, query, column in [
        ("headlines", whole.summary(0.95), "gini_low"),
        ("periods", monthly.auc(), "roc_auc"),
        ("periods", monthly.estimated(whole).auc(), "roc_auc"),
        ("baseline", whole.change(baseline), "difference"),
        ("challengers", whole.compare(["noise", "better"]), "other_roc_auc"),
        ("features", whole.drift("x", baseline), "psi"),
        ("features", whole.segments("x"), "roc_auc_high"),
        ("scores", whole.backtest(), "jeffreys_p"),
    ]:
        values = [value for value in db.column(query, column) if value is not None]
        assert values
        assert all(f"{value:.3f}" in text_of(file, section) for value in values), section
    for sentence in ["better ranks clearly better", "x has shifted down", "For g b: AUC is 0."]:
        assert sentence in text_of(file, "verdict")
    assert text_of(file, "notes").endswith("<b>a</b> & b")


def test_without_further_input_there_are_no_further_sections(file):
    Scores(loans(300, 0), label="y", score="p", where={"g": "a"}).report(None, file)
    further = ("periods", "baseline", "challengers", "features", "notes", "groups")
    assert [name for name in further if text_of(file, name)] == []
    assert re.search(
        r"Filter g is a Rows used \d+ Rows left out \d+ Engine DuckDB", text_of(file, "audit")
    )
    with pytest.raises(ScoreSqlError, match="`notes` must be text"):
        Scores("t", label="y", score="p").report(None, file, notes=3)


@pytest.fixture(scope="module")
def rare():
    random = np.random.default_rng(0)
    y = (np.arange(20_000) < 60) * 1
    points = (650 - 40 * random.normal(2.2 * y, 1)).round()
    return Scores(
        pd.DataFrame({"y": y, "s": points}), label="y", score="s", higher_is_positive=False
    )


def test_rare_positives_and_credit_points(rare, file):
    rare.report(None, file)
    # Whole points tie, so the first band ends at the score that comes nearest to 1% of the cases.
    point = min(rare.roc(None).run().to_dicts(), key=lambda row: abs(row["tp"] + row["fp"] - 200))
    depth = f"{(point['tp'] + point['fp']) / 200:.3g}%"
    sentence = f"The {depth} with the lowest scores catches {point['tpr']:.0%} of all positives"
    assert sentence in text_of(file, "verdict")
    assert "flagging nobody is right for 99.70%" in file.read_text("utf-8")
    assert re.search(
        rf"0% to 0\.[01]\d*% .* to {depth} .* {depth} to [45]", text_of(file, "targeting")
    )
    words = " ".join(
        text_of(file, name) for name in ("verdict", "headlines", "targeting", "decision")
    )
    assert "(log scale)" in words
    assert not re.search(r"\b(best|top|highest scores?(?! \d))\b", words)


@pytest.mark.slow
@pytest.mark.parametrize(
    "names",
    [
        ["Jan", "Feb", "Apr"],
        ["Dec 2025", "Jan 2026", "April 2026"],
        ["12/2025", "01/2026", "06/2026"],
        ["2026-9", "2026-10", "2026-11"],
    ],
)
def test_months_come_in_their_order_and_as_a_line(file, names):
    frame = loans(300, 0).assign(month=names * 100)
    Scores(frame, label="y", score="p", by="month").report(None, file)
    page = file.read_text("utf-8")
    assert re.findall(r'data-heading="month" class="name">(.*?)<', page) == names
    assert "Ranking over time" in page
    assert "No check finds a fault that is one group" in page


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("screen", 800), ("print", 688)])
def test_large_counts_fit_their_cells(visit, file, media, width):
    Scores(loans(900, 0).assign(w=1e8), label="y", score="p", weight="w").report(None, file)
    page = visit(viewport={"width": width, "height": 800})
    page.emulate_media(media=media)
    assert page.evaluate(MISFITS) == []
    cells = page.locator(".matrix strong, #lift td")
    assert cells.evaluate_all("all => all.filter((c) => c.scrollWidth > c.clientWidth + 1)") == []


@pytest.mark.slow
def test_a_hundred_groups_stay_small(file):
    Scores(loans(20_000, 0).assign(k=np.arange(20_000) % 100), label="y", score="p", by="k").report(
        None, file
    )
    assert file.stat().st_size < 2_000_000
    assert "better groups" not in file.read_text("utf-8")


JOB = """
version = 1
[scores]
source = "now.csv"
label = "y"
score = "p"
[report]
out = "job.html"
period = { column = "d", every = "month" }
baseline = { source = "then.csv", label = "y", score = "p" }
challengers = ["noise"]
features = ["x", "g"]
notes = "Words."
"""


def test_the_command_and_a_job_file_give_the_same_page(cli, tmp_path):
    loans(600, 0).to_csv(tmp_path / "now.csv")
    loans(200, 1).to_csv(tmp_path / "then.csv")
    (tmp_path / "job.toml").write_text(JOB)
    options = "--period d --every month --baseline then.csv"
    options += " --challengers noise --features x,g --notes Words."
    cli("report", "now.csv", "--label", "y", "--score", "p", *options.split())
    assert run_job(tmp_path / "job.toml") == ({}, [])
    for section in ("verdict", "periods", "baseline", "challengers", "features", "notes"):
        assert len(text := text_of(tmp_path / "job.html", section)) > 9
        assert text == text_of(tmp_path / "report.html", section)


@pytest.fixture
def full(file):
    columns = {"label": "y", "score": "p"}
    Scores(loans(900, 0), by=[Period("d", "month"), "g"], **columns).report(
        None, file, baseline=Scores(loans(300, 1), **columns), challengers="noise", features="x"
    )


# Whatever reaches past the page's edge, and each number that takes two lines.
MISFITS = """() => [...document.querySelectorAll("td, dd, svg, .card")].filter((part) => {
    const text = document.createRange();
    text.selectNodeContents(part);
    const isNumber = part.matches("td:not(.name)[data-heading], .panel dd");
    return text.getBoundingClientRect().right > innerWidth + 1
        || (isNumber && text.getClientRects().length > 1);
}).map((part) => part.textContent)"""


@pytest.mark.usefixtures("full")
@pytest.mark.parametrize(
    ("media", "width"), [("screen", 360), ("screen", 800), ("screen", 1200), ("print", 688)]
)
def test_nothing_is_clipped_and_no_number_breaks(visit, media, width):
    page = visit(viewport={"width": width, "height": 800})
    page.emulate_media(media=media)
    assert page.evaluate(MISFITS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert all(
        len(chart.get_attribute("aria-label")) > 40 for chart in page.locator("figure > svg").all()
    )


@pytest.mark.usefixtures("full")
def test_the_pdf_holds_the_last_column_of_each_table(visit):
    from pypdf import PdfReader

    page = visit()
    text = " ".join(
        sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    )
    cells = page.locator(".data td:last-child").all_inner_texts()
    assert len(cells) > 15
    assert "Page 2 of" in text
    assert [cell for cell in cells if cell not in text] == []


def test_the_threshold_by_keyboard_and_after_back(rare, visit, file):
    rare.report(None, file)
    page = visit()
    page.focus("#slider")
    page.keyboard.press("End")
    assert page.inner_text("#flagged") == "100.0%"
    page.keyboard.press("Tab")
    page.keyboard.type("7")
    page.goto("about:blank")
    page.go_back()
    fp, fn, fp_cost = (
        page.get_attribute("#fp", "data-value"),
        page.get_attribute("#fn", "data-value"),
        page.input_value("#fp-cost"),
    )
    assert float(page.inner_text("#cost").replace(",", "")) == float(fp) * float(fp_cost) + float(
        fn
    )
    dot = page.get_attribute('[data-mark="pr"]', "transform")
    assert dot.removeprefix("translate(").rstrip(")").replace(" ", ",") in page.get_attribute(
        "#pr-chart polyline", "points"
    )


def test_a_statement_can_be_copied(rare, visit, file):
    rare.report(None, file)
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    page.click("#audit summary")
    page.click("#audit .copy")
    page.wait_for_selector("text=Copied")
    page.wait_for_selector("text=Copied", state="detached")
    assert page.evaluate("navigator.clipboard.readText()") == page.text_content("#audit pre")
