import json
import math
import random
import re
import sys

import pytest
import sqlalchemy as sa

from scoresql import Scores, ScoreSqlError
from scoresql._present.report.brief import Brief
from scoresql._tasks import report
from scoresql._tasks.report.gathering import gather
from tests.support.needs import ROOT

CELLS = ("tp", "fp", "fn", "tn")
ODD_NAMES = ["$a_b$", "</script><b>x"]
DEMO = [ROOT / "src/scoresql/data/demo.csv", "--label", "malignant", "--score", "p_malignant"]


def sample(n=200, rate=0.4):
    """Labels and probabilities that give no cause for caution."""
    draw = random.Random(1)
    labels = [int(i < n * rate) for i in range(n)]
    return labels, [0.6 * draw.random() + 0.4 * label for label in labels]


def cells(page):
    return [float(page.get_attribute(f"#{cell}", "data-value")) for cell in CELLS]


def stops(page):
    return json.loads(page.text_content("#stops"))


def assert_slider_agrees(page, db, scores):
    last = int(page.get_attribute("#slider", "max"))
    for place in {int(page.input_value("#slider")), 0, 1, last // 3, last - 1, last}:
        page.fill("#slider", str(place))
        if page.is_visible("#none"):
            assert cells(page)[:2] == [0, 0]
            assert page.inner_text("#precision") == "n/a"
        else:
            row = db.one(scores.confusion(float(page.get_attribute("#threshold", "data-value"))))
            assert cells(page) == pytest.approx([row[cell] for cell in CELLS], rel=1e-12, abs=1e-9)
            for rate in (rate for rate in ("precision", "recall") if row[rate] is not None):
                shown = float(page.inner_text(f"#{rate}").rstrip("%"))
                assert shown == pytest.approx(100 * row[rate], abs=0.051)
    assert not re.search(r"\b(None|NaN|nan|undefined)\b", page.inner_text("body"))


LABELS, SCORES = sample()
KINDS = {
    "thinned": lambda db: db.scores(*sample(3000)),
    "float32": lambda db: db.scores(LABELS, SCORES, {"score": "float32"}),
    "weighted": lambda db: db.scores(LABELS, SCORES, weight=[i % 7 / 3 for i in range(200)]),
    "points": lambda db: db.scores(
        LABELS, [round(800 - 500 * s) for s in SCORES], higher_is_positive=False
    ),
    "infinite": lambda db: db.scores([1, 0, 1, 0], [math.inf, 2.0, 1.0, -math.inf]),
    "only infinite": lambda db: db.scores([1, 0], [math.inf, -math.inf]),
    "rare": lambda db: db.scores(LABELS, [s / 300 for s in SCORES]),
    "one class": lambda db: db.scores([0, 0, 0], [0.1, 0.2, 0.7]),
    "one score": lambda db: db.scores([0, 1, 0], [0.0, 0.0, 0.0]),
    "counts": lambda db: Scores.from_counts(
        db.table(score=[0.2, 0.5, 0.9], p=[1, 5, 40], q=[90, 9, 3]), positives="p", negatives="q"
    ),
    "joined": lambda db: Scores.joined(
        db.table(id=list(range(200)), p=SCORES),
        db.table(id=list(range(150)), y=LABELS[:150]),
        **{"on": "id", "label": "y", "score": "p"},
    ),
}


@pytest.mark.parametrize("engine", ["duck", "pg"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_sliders_counts_are_those_of_confusion(request, visit, file, engine, kind):
    db = request.getfixturevalue(engine)
    scores = KINDS[kind](db)
    scores.report(db.engine, file)
    assert_slider_agrees(visit(), db, scores)


@pytest.mark.parametrize("db", ["pg", "duck", "oracle"], indirect=True)
def test_every_engine_writes_it(db, file):
    scores = db.scores([1, 0, 1, 0], [0.9, 0.7, 0.4, 0.1], by=["a", "a", "b", "b"])
    scores.report(db.engine, file)
    assert "<strong>0.750</strong>" in file.read_text("utf-8")


def test_costs_can_be_edited_and_minimised(duck, visit, file):
    scores = duck.scores(LABELS, SCORES)
    scores.report(duck.engine, file, threshold=0.45)
    page, row = visit(), duck.one(scores.confusion(0.45))
    page.fill("#fp-cost", "2")
    page.fill("#fn-cost", "7")
    assert float(page.inner_text("#cost")) == 2 * row["fp"] + 7 * row["fn"]
    page.click("#cheapest")
    thresholds = [float(stop["threshold"]) for stop in stops(page)[:-1]]
    costs = [2 * row["fp"] + 7 * row["fn"] for row in duck.rows(scores.confusion(thresholds))]
    assert float(page.inner_text("#cost")) == min(costs)
    page.fill("#fn-cost", "")
    assert page.inner_text("#cost") == "n/a"
    assert "Give both costs" in page.inner_text("#cost-fault")
    page.fill("#typed", str(thresholds[7] + 1e-6))
    assert float(page.inner_text("#threshold")) == thresholds[7]


def test_the_slider_does_not_start_where_nobody_is_flagged(duck, visit, file):
    duck.scores(LABELS, [s / 3 for s in SCORES]).report(duck.engine, file)
    assert cells(visit())[0] > 0


def test_it_reads_the_same_without_javascript(duck, visit, file):
    duck.scores(LABELS, SCORES).report(duck.engine, file)
    still, live = visit(java_script_enabled=False), visit()
    assert not still.is_visible("#slider")
    assert still.locator("svg").count() == 6
    for part in ("#headlines", ".matrix", "dl", "#threshold"):
        assert still.inner_text(part) == live.inner_text(part)


def test_the_headlines_and_the_charts_hold_the_results(duck, visit, file):
    scores = duck.scores(LABELS, SCORES)
    scores.report(duck.engine, file)
    page, top = visit(), duck.rows(scores.lift())[1]
    assert (
        f"The top 20% by score holds {top['cumulative_gain']:.0%} of all positives, "
        f"{top['cumulative_lift']:.1f} times what picking at random finds."
    ) in page.inner_text("#headlines")
    assert f"{duck.one(scores.auc())['roc_auc']:.3f}" in page.inner_text("#headlines")
    points = page.get_attribute("#roc-chart polyline", "points").split()
    xs, ys = zip(*(map(float, point.split(",")) for point in points), strict=True)
    for drawn, cell, total in [(xs, "fp", 120), (ys, "tp", 80)]:
        shares = [(value - drawn[0]) / (drawn[-1] - drawn[0]) for value in drawn]
        assert shares == pytest.approx([one[cell] / total for one in stops(page)[::-1]], abs=1e-3)
    statement = page.locator("details", has_text="SQL: backtest").locator("pre")
    assert statement.text_content() == scores.backtest().sql("duckdb", db=duck.engine)
    assert not statement.is_visible()
    of_lift = page.locator("details", has_text="SQL: lift").locator("pre").text_content()
    assert page.text_content("#waterfall-chart pre") == of_lift


def test_the_histogram_closes_in_on_small_probabilities(duck, visit, file):
    KINDS["rare"](duck).report(duck.engine, file)
    assert "0.005" in visit().locator("#histogram-chart text").all_text_contents()


def test_names_stay_text_and_fit_a_phone(duck, visit, file):
    table = duck.table(y=LABELS, p=SCORES, g=ODD_NAMES * 100)
    scores = Scores(table, label="y", score="p", by="g", where={"g": ODD_NAMES})
    scores.report(duck.engine, file, title=ODD_NAMES[1])
    page = visit(viewport={"width": 360, "height": 700})
    assert page.locator("#groups td.name").all_inner_texts() == ODD_NAMES
    assert page.inner_text("h1") == page.title() == ODD_NAMES[1]
    assert ODD_NAMES[1] in page.text_content("#audit pre")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_group_with_no_usable_rows_keeps_its_row(duck, visit, file):
    duck.scores([1, 0, 1], [0.9, 0.1, None], by=["a", "a", None]).report(duck.engine, file)
    assert visit().locator("#groups td.name").all_inner_texts() == ["a", "missing"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("caution", "labels", "values", "options"),
    [
        (None, LABELS, SCORES, {}),
        (None, LABELS, SCORES, {"weight": [0.001] * 200}),
        ("Accuracy is no better", LABELS, [*(s / 3 for s in SCORES[:-10]), *[0.9] * 10], {}),
        ("score or the label is reversed", LABELS, [1 - s for s in SCORES], {}),
        ("Very few positives", *sample(rate=0.05), {}),
        ("Very few positives", *sample(rate=0.05), {"weight": [100] * 200}),
        ("Very few positives", LABELS, SCORES, {"weight": [0] * 75 + [1] * 125}),
        ("Many rows were left out", LABELS, [*SCORES[:-20], *[None] * 20], {}),
        ("Many scores are tied", LABELS, [round(s, 1) for s in SCORES], {}),
        ("Only one class", [1] * 200, SCORES, {}),
        (
            "worse than chance",
            [*LABELS * 5, *[1, 0] * 30],
            [*SCORES * 5, *[0.1, 0.9] * 30],
            {"by": [1] * 1000 + [2] * 60},
        ),
    ],
)
def test_cautions(duck, file, caution, labels, values, options):
    duck.scores(labels, values, **options).report(duck.engine, file)
    text = file.read_text("utf-8")
    assert caution in text if caution else "Read with care" not in text


def test_weights_do_not_hide_a_thin_group(duck, visit, file):
    labels, groups = [*LABELS, 1, *[0] * 199], ["full"] * 200 + ["thin"] * 200
    duck.scores(labels, SCORES * 2, by=groups, weight=[50] * 400).report(duck.engine, file)
    assert [
        text[5:] for text in visit().locator('#groups [data-heading="AUC"]').all_inner_texts()
    ] == ["", "*"]


def test_an_outlier_does_not_squeeze_the_histogram(duck, visit, file):
    duck.scores([*LABELS, 1], [*(100 * s for s in SCORES), 9999999.0]).report(duck.engine, file)
    assert "40" in visit().locator("#histogram-chart text").all_text_contents()


def test_all_sections_see_one_snapshot_and_share_their_queries(pg, visit, file):
    scores, steps = pg.scores(LABELS, SCORES), []

    def meddle(step):
        if steps:
            pg.execute(f"INSERT INTO {scores._cases.source} VALUES (1, 0.99)")
        steps.append(step.replace(" the ", " ").split()[1])

    report.write(Brief(scores._cases), pg.engine, file, progress=meddle)
    at_stops = "cases roc confusion lift calibration"
    assert " ".join(steps) == f"summary quantiles backtest daily {at_stops}"
    page = visit()
    assert sum(cells(page)) == 200
    assert sum(map(int, page.locator("#lift td:nth-child(2)").all_inner_texts())) == 200


@pytest.mark.parametrize("db", ["pg", "duck"], indirect=True)
@pytest.mark.parametrize("kind", KINDS)
def test_the_shown_statements_give_the_figures_that_came_from_counts(db, kind):
    found = gather(Brief(KINDS[kind](db)._cases), db.engine, None, lambda _: None)
    for title in found.sql.keys() & {"roc", "confusion", "lift", "calibration"}:
        with db.engine.connect() as connection:
            options = {"no_parameters": True}
            rows = connection.exec_driver_sql(found.sql[title], execution_options=options)
            rows = rows.mappings().all()
        # The curve gains its origin, and lift is named by stops.
        shown = found.tables[title][title == "roc" :]
        for name in rows[0].keys() & shown[0].keys() - (
            {"threshold"} if title == "lift" else set()
        ):
            assert [row[name] for row in shown] == pytest.approx([row[name] for row in rows])


def test_it_holds_no_address_and_needs_no_matplotlib(pg, postgresql_url, file, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    url = sa.make_url(postgresql_url)
    url = url.set(password=url.password or "s3cret-word")
    pg.scores(LABELS, SCORES).report(url.render_as_string(hide_password=False), file)
    text = file.read_text("utf-8")
    assert url.password not in text
    assert "://" not in text


def test_a_failure_leaves_the_old_file(duck, file):
    file.write_text("old")
    table = duck.table(y=LABELS, p=SCORES)
    with pytest.raises(ScoreSqlError, match="absent"):
        Scores(table, label="y", score="p", by="absent").report(duck.engine, file)
    with pytest.raises(ScoreSqlError, match="every weight is 0"):
        duck.scores([0, 1], [0.1, 0.9], weight=[0, 0]).report(duck.engine, file)
    with pytest.raises(ScoreSqlError, match="report needs a score"):
        Scores(table, label="y").report(duck.engine, file)
    with pytest.raises(ScoreSqlError, match=r"must end in \.html"):
        Scores(table, label="y", score="p").report(duck.engine, file.with_suffix(".csv"))
    assert file.read_text() == "old"


def test_the_commands_write_it_and_print_its_path(cli, tmp_path):
    assert cli("report", *DEMO, "--out", "a.html", "--title", "Tumours").stdout == "a.html\n"
    assert "<h1>Tumours</h1>" in (tmp_path / "a.html").read_text("utf-8")
    assert str(tmp_path / "b.html") in cli("demo", "--report", "b.html").stdout
    assert "569 cases" in (tmp_path / "b.html").read_text("utf-8")
