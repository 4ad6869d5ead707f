"""The report says what to do, and each section shows its findings and answers its question."""

import datetime as dt
import html
import io
import re

import numpy as np
import pandas as pd
import pytest

from scoresql import Horizon, Period, Scores
from tests.support.pages import text_of
from tests.support.towns import BREAK, loans

COLUMNS, MONTHS = {"label": "y", "score": "p"}, Period("d", "month")
LATE = dt.date(2025, 11, 1)
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def crewe_page(tmp_path_factory):
    Scores(loans(), by=[MONTHS, "town"], **COLUMNS).report(
        path=(path := tmp_path_factory.mktemp("crewe") / "report.html"),
        baseline=Scores(loans(10_000, 1, False), **COLUMNS),
        features=["x", "age"],
        grade="grade",
        previous_grade="was",
        attributes="sex",
    )
    return path.read_bytes()


@pytest.fixture
def crewe(crewe_page, file):
    file.write_bytes(crewe_page)
    return file


def links(file):
    """Each finding's words, and the section that it links to."""
    pattern = r'<span class="claim">(.*?)</span>.*?href="#(\w+)">Evidence: \w'
    found = re.findall(pattern, file.read_text("utf-8"), re.DOTALL)
    return [(html.unescape(claim), section) for claim, section in found]


def test_one_sentence_says_what_to_do_and_one_town_is_one_finding(crewe, visit):
    page = visit()
    assert page.inner_text(".conclusion").endswith(
        "Do not rely on the model in Crewe, where it is no better than chance; elsewhere it ranks "
        "as before, but it gives probabilities that are too low for grade B."
    )
    town, grade = page.locator("#verdict ol > li").all()
    assert (town.locator(".claim").count(), town.locator("b:not(.badge)").count()) == (4, 1)
    assert "Crewe" not in grade.inner_text()
    assert not re.search("`|from its square|parts the classes", page.inner_text("main"))


def test_a_groups_fall_is_drawn_from_its_own_periods(crewe, visit):
    from sklearn.metrics import roc_auc_score

    rows = loans().query("town == 'Crewe'")
    chart = visit().locator("#groups figure", has_text="Ranking: town Crewe")
    since = rows[rows.d >= BREAK]
    shown = re.search(r"The finding: ([\d.]+)", chart.inner_text())[1]
    assert float(shown) == pytest.approx(roc_auc_score(since.y, since.p), abs=0.002)
    points = chart.locator("polyline").first.get_attribute("points").split()
    months = rows.groupby(pd.to_datetime(rows.d).dt.month)
    areas = [roc_auc_score(own.y, own.p) for _, own in months]
    assert np.corrcoef([float(one.split(",")[1]) for one in points], areas)[0, 1] < -0.999


def late(frame, column, values, rows=True):
    return frame.assign(**{column: frame[column].mask((frame.d >= LATE) & rows, values)})


def noise(frame):
    return pd.Series(np.random.default_rng(9).permutation(frame.p), frame.index)


DATED, BASELINE = {"by": MONTHS}, {"baseline": Scores(loans(5000, 1, False), **COLUMNS)}
# The fault, the report's options, words of the finding, and its section.
KINDS = {
    "chance": (lambda f: f.assign(p=noise(f)), {}, "than chance", "headlines"),
    "fall": (lambda f: late(f, "p", noise(f)), DATED, "AUC has fallen since", "periods"),
    "spell": (
        lambda f: f.assign(
            p=f.p.mask(f.d.between(dt.date(2025, 5, 1), dt.date(2025, 8, 31)), noise(f))
        ),
        DATED,
        "AUC was",
        "periods",
    ),
    "under the baseline": (
        lambda f: f.assign(p=f.p.mask(f.age < 40, noise(f))),
        BASELINE,
        "in the baseline",
        "baseline",
    ),
    "weak group": (
        lambda f: f.assign(p=f.p.mask(f.town == "Ely", noise(f))),
        {"by": "town"},
        "For town Ely: AUC",
        "groups",
    ),
    "weak segment": (
        lambda f: f.assign(p=f.p.mask(f.town == "Ely", noise(f))),
        {"features": "town"},
        "better segments",
        "features",
    ),
    "segment that turns": (
        lambda f: late(f, "y", 1 - f.y, f.town == "Ely"),
        DATED | {"features": "town"},
        "for town=Ely",
        "features",
    ),
    "calibration": (lambda f: f.assign(p=f.p / 3), {}, "too low", "scores"),
    "calibration since": (lambda f: late(f, "p", f.p / 3), DATED, "too low since", "periods"),
    "band": (lambda f: f.assign(p=f.p.mask(f.p < 0.05, f.p / 9)), {}, "For score", "scores"),
    "grade": (
        lambda f: f.assign(p=f.p.mask(f.grade == "B", f.p / 4)),
        {"grade": "grade"},
        "For grade B",
        "grades",
    ),
    "score shift": (lambda f: f[f.p > 0.1], BASELINE, "scores have shifted", "baseline"),
    "feature shift": (
        lambda f: late(f, "x", f.x + 1),
        DATED | {"features": "x"},
        "x has shifted",
        "features",
    ),
    "missing scores": (lambda f: late(f, "p", np.nan, f.age < 50), DATED, "missing", "periods"),
    "missing feature": (
        lambda f: late(f, "x", np.nan, f.age < 50),
        DATED | {"features": "x"},
        "x is missing",
        "features",
    ),
    "values": (
        lambda f: late(f, "age", f.age * 100),
        DATED | {"features": "age"},
        "usual",
        "features",
    ),
    "volume": (lambda f: f[(f.d < LATE) | (f.age < 25)], DATED, "Volume has", "periods"),
    "duplicates": (lambda f: pd.concat([f, f[f.d >= LATE]]), DATED, "loaded twice", "periods"),
    "labels": (
        lambda f: late(f, "y", np.nan),
        DATED | {"limits": {"labels": 7}},
        "label",
        "periods",
    ),
    "freshness": (lambda f: f, DATED | {"as_of": "2026-03-31"}, "No rows have come", "periods"),
    "challenger": (
        lambda f: f.assign(new=f.p + f.y / 9),
        {"challengers": "new"},
        "clearly better",
        "challengers",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_section_that_a_finding_links_to_shows_its_figures(file, kind):
    broken, options, words, section = KINDS[kind]
    options = dict(options)
    rows = broken(loans(30_000, 3, False))
    Scores(rows, by=options.pop("by", ()), **COLUMNS).report(path=file, **options)
    found = links(file)
    assert section in [own for claim, own in found if words in claim], found
    assert [claim for claim, own in found if claim not in text_of(file, own)] == []
    assert not re.search(r"`|\bNone\b|--\w", text_of(file, "verdict"))
    assert re.match(r"\S+ \w+ (Do not rely on|Keep using) the model", text_of(file, "verdict"))


def test_a_towns_collapse_is_named_among_four_months(file):
    rows = loans(120_000, 3, False)
    rows = rows[rows.d >= dt.date(2025, 9, 1)]
    is_blind = (rows.town == "Crewe") & (rows.d >= dt.date(2025, 11, 15))
    rows = rows.assign(p=rows.p.mask(is_blind, noise(rows)))
    Scores(rows, by=[MONTHS, "town"], **COLUMNS).report(path=file)
    assert "Do not rely on the model in Crewe" in text_of(file, "verdict")
    assert "slid" not in text_of(file, "verdict")


def test_a_broken_feed_has_its_chart(file):
    rows = late(loans(20_000, 3, False), "age", np.nan).query("town != 'Ely' or d < @LATE")
    Scores(rows, by=[MONTHS, "town"], **COLUMNS).report(path=file, features="age")
    text = file.read_text("utf-8")
    assert "Missing values: all rows" in text
    late_stop = rows.query("town != 'Bath' or d < @LATE.replace(month=12, day=20)")
    Scores(late_stop, by=[MONTHS, "town"], **COLUMNS).report(path=file)
    assert "Fresh rows: town Bath" in text_of(file, "groups")


def test_fairness_needs_two_values(file):
    Scores(loans(2000, 0, False).assign(sex="f"), **COLUMNS).report(
        path=file, attributes="sex", threshold=0.2
    )
    assert "nothing to compare" in text_of(file, "fairness")


def test_a_small_town_does_not_hide_a_fault_of_all_towns(file):
    rows = loans(30_000, 3, False).pipe(lambda f: f.assign(p=f.p.mask(f.town == "Ely", noise(f))))
    Scores(rows.assign(p=rows.p / 3), by="town", **COLUMNS).report(path=file)
    assert re.search(
        r"in Ely, .* but it gives probabilities that are too low\.", text_of(file, "verdict")
    )


@pytest.mark.parametrize("has_own_fault", [False, True])
def test_a_blind_town_accounts_for_a_grades_error_only_if_it_is_large_enough(file, has_own_fault):
    rows = loans(30_000, 3, False)
    rows["y"] = rows.y.mask(rows.town == "Ely", np.random.default_rng(9).permutation(rows.y))
    if has_own_fault:
        rows["p"] = rows.p.mask(rows.grade == "D", rows.p / 3)
    Scores(rows, by="town", **COLUMNS).report(path=file, grade="grade")
    text = text_of(file, "verdict")
    assert "For grade A" in text.partition("Recalibrate")[0]
    assert ("too low for grade D." in text) == ("Recalibrate" in text) == has_own_fault


def test_each_section_opens_with_its_answer(crewe, visit):
    page = visit()
    for section in page.locator("section", has=page.locator("h2", has_text="?")).all():
        assert section.locator("h2 + .lead").inner_text().strip()
    for section, answer in {
        "baseline": r"✕ Fail AUC has fallen by 0\.06\d, .* past the limit of 0\.05",
        "grades": r"The grades are out of order: grade B has a higher rate .* than grade C",
        "features": "No check finds a fault .* x best separates",
        "fairness": r"This is close to an empty test\. The threshold 0\.5 flags 4\.5%",
    }.items():
        assert re.match(answer, page.inner_text(f"#{section} h2 + .lead"))
    assert all(text.strip() for text in page.locator(".sql pre").all_text_contents())


@pytest.mark.parametrize(
    ("change", "answer"),
    [
        (1, "Yes, at the"),
        (0.4, "sex m is flagged 0.28"),
        (0, "sex m is flagged while that group never"),
    ],
)
def test_fairness_names_who_is_treated_differently(file, change, answer):
    rows = loans(6000, 0, False).assign(sex=["f", "f", "m"] * 2000)
    rows["p"] = rows.p.mask(rows.sex == ("m" if change else "f"), rows.p * change)
    Scores(rows, **COLUMNS).report(path=file, attributes="sex", threshold=0.15)
    assert answer in text_of(file, "fairness")


def test_checks_that_did_not_run_have_no_limit(file):
    Scores(loans(2000, 0, False), **COLUMNS).report(path=file)
    lead, table = text_of(file, "limits").split("What is measured")
    assert re.search("Not checked:.*Fresh rows", lead)
    assert "Fresh rows" not in table
    assert "Ranking" in table


@pytest.mark.parametrize("by", [MONTHS, Period("d", "week"), ()], ids=["months", "weeks", "none"])
def test_a_horizon_brings_vintages_and_says_which_cases_are_mature(file, by):
    rows = loans(4000, 2, False).assign(d=lambda f: pd.to_datetime(f.d), w=lambda f: f.age)
    delays = pd.Series(np.random.default_rng(0).integers(0, 100, len(rows)))
    rows["e"] = (rows.d + pd.to_timedelta(delays, "D")).where(rows.y > 0)
    horizon = Horizon("d", 80, event_at="e", as_of="2025-12-31")
    Scores(rows, by=by, horizon=horizon, weight="w", **COLUMNS).report(path=file)
    text = text_of(file, "vintages")
    assert "scored up to 2025-10-12 have had the 80 days" in text
    if by != Period("d", "week"):
        first = rows.d < "2025-03-01"
        rates = [f"{((rows.y > 0) & (delays <= age))[first].mean():.1%}" for age in (20, 40, 60)]
        assert f"Jan 2025 to Feb 2025 {first.sum()} {' '.join(rates)}" in text
        # December's last cases have reached no age, so nothing is told of the others.
        assert re.search(r"Nov 2025 to Dec 2025 \d+( not yet){6}", text)
    else:
        assert f"2024-12-30 to 2025-03-02 {(rows.d <= '2025-03-02').sum()} " in text
    if by == MONTHS:
        assert re.search(r"yes Oct 2025 .* in part Nov 2025 .* no Dec", text_of(file, "periods"))


def test_a_horizon_without_events_has_no_vintages(file):
    horizon = Horizon("d", 80, as_of="2025-12-31")
    Scores(loans(2000, 2, False), horizon=horizon, **COLUMNS).report(path=file)
    assert "need the date of each event" in text_of(file, "vintages")


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_no_short_table_splits_on_paper(crewe, visit, paper):
    from pypdf import PdfReader

    page = visit()
    count = page.locator(".data").evaluate_all(
        """(tables) => tables.map((table, place) => {
            table.rows[0].cells[0].append(` top${place}x`);
            table.rows[table.rows.length - 1].cells[0].append(` end${place}x`);
        }).length"""
    )
    sheets = [one.extract_text() for one in PdfReader(io.BytesIO(page.pdf(format=paper))).pages]
    for place in range(count):
        [sheet] = [one for one in sheets if f"top{place}x" in one]
        assert f"end{place}x" in sheet


@pytest.mark.parametrize("width", [360, 768])
def test_on_a_small_screen_no_cell_runs_into_the_next(crewe, visit, width):
    page = visit(viewport={"width": width, "height": 640})
    cells = page.locator(".data td")
    assert cells.evaluate_all("all => all.filter((c) => c.scrollWidth > c.clientWidth + 1)") == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("#migration").evaluate("one => getComputedStyle(one).display") == "table"


def test_the_cheapest_stop_shows_on_a_phone_and_in_the_field(crewe, visit):
    page = visit(viewport={"width": 360, "height": 640})
    page.fill("#typed", "0.9")
    page.fill("#fn-cost", "8")
    page.click("#cheapest")
    threshold = page.inner_text("#threshold")
    assert page.input_value("#typed") == threshold
    assert f"the threshold {threshold}," in page.inner_text("#cheapest-found")
    box = page.locator("#cheapest-found").bounding_box()
    assert 0 <= box["y"] <= 640 - box["height"]
