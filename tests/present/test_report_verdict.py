"""What the verdict names, and when it stays calm."""

import datetime as dt
import re

import numpy as np
import pandas as pd
import pytest

from scoresql import Period, Scores, ScoreSqlWarning
from tests.support.pages import status_of, text_of

MONTHS = Period("d", "month")
NAMES = ["north", "south", "east", "west"]
# Each writes whole reports, of thousands of rows.
pytestmark = pytest.mark.slow
# The gaps between the classes that give these AUCs.
AT_82, AT_58 = 1.3, 0.29


def blocks(*parts, seed=1):
    """Each part is a month and a group: its count of cases, and how far its classes lie apart."""
    random, made = np.random.default_rng(seed), []
    for place, (count, gap) in enumerate(parts):
        y = np.arange(count) % 2
        p, d = random.normal(gap * (y - 0.5), 1), dt.date(2025, place + 1, 28)
        made.append(pd.DataFrame({"y": y, "p": p / p.std(), "d": d, "g": NAMES[place % 4]}))
    return pd.concat(made, ignore_index=True)


def calibrated(size, seed=0, days=1):
    random = np.random.default_rng(seed)
    x, other = random.normal(size=(2, size))
    p = 1 / (1 + np.exp(1.5 - x - 0.6 * other))
    d = [dt.date(2025, 1, 6) + dt.timedelta(n % days) for n in range(size)]
    frame = pd.DataFrame({"y": (random.random(size) < p) * 1.0, "p": p, "x": x, "d": d})
    return frame.assign(g=random.choice(NAMES, size))


def verdict_of(file, rows, by=(), where=None, **more):
    Scores(rows, label="y", score="p", by=by, where=where).report(path=file, **more)
    links = re.findall(r'href="#([\w-]+)"', page := file.read_text("utf-8"))
    assert [link for link in links if f'id="{link}"' not in page] == []
    return text_of(file, "verdict")


@pytest.mark.parametrize(
    ("gaps", "opening"),
    [
        (
            [AT_82, AT_82, 0],
            "in east, where it is no better than chance; elsewhere it ranks",
        ),
        (
            [AT_82, 0, 0],
            "in east and south, where it is no better than chance; elsewhere",
        ),
        (
            [AT_82, AT_58, AT_58, AT_58],
            "in east, south and west, where it ranks less well; elsewhere",
        ),
    ],
)
def test_it_opens_with_the_groups_in_which_the_model_fails(file, gaps, opening):
    assert verdict_of(file, blocks(*((3000, gap) for gap in gaps)), "g").startswith(
        f"✕ Fail Do not rely on the model {opening}"
    )
    table = text_of(file, "groups").partition("95% interval")[2]
    assert table.count("✕ Fail") + table.count("▲") == len(gaps) - gaps.count(AT_82)


def test_it_says_what_diagnose_says(file):
    rows = blocks(*[(900, AT_82)] * 8, *[(900, AT_58)] * 4)
    with pytest.warns(ScoreSqlWarning, match="skips calibration"):
        found = Scores(rows, label="y", score="p", by=MONTHS).diagnose().to_dicts()
    [failure] = [row["message"] for row in found if row["status"] == "fail"]
    assert failure.partition(";")[0] in verdict_of(file, rows, MONTHS)
    assert "Sep 2025" in text_of(file, "periods")


def test_months_at_chance_in_mid_year_are_named(file):
    text = verdict_of(
        file, blocks(*[(700, AT_82)] * 4, *[(700, 0)] * 4, *[(700, AT_82)] * 4), MONTHS
    )
    assert "ranked badly for a time" in text
    assert "for 4 months from 2025-05-01 until 2025-09-01" in text


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_decay_on_8000_rows_is_named(file, seed):
    rows = blocks(*((666, gap) for gap in np.linspace(AT_82, 0.75, 12)), seed=seed)
    assert re.search("AUC has (slid|fallen) since", verdict_of(file, rows, MONTHS))


@pytest.mark.parametrize("options", [{"grade": "k"}, {"by": "k"}, {}])
def test_a_grade_whose_error_cancels_in_the_total_is_named(file, options):
    grades = [("A", 0.05, 0.25), ("B", 0.3, 0.3), ("C", 0.7, 0.5)]
    rows = [(k, p, int(n < 600 * rate)) for k, p, rate in grades for n in range(600)]
    text = verdict_of(file, pd.DataFrame(rows, columns=["k", "p", "y"]), **options)
    assert "too low: they predict 5.0% positives, and 25% occurred" in text
    assert "chance in" not in text
    assert "Every row has the score" not in text


def test_a_month_that_has_half_its_labels_hides_no_band_that_is_off(file):
    rows = calibrated(9000, days=84)
    rows["p"] = rows.p.where(rows.p > 0.1, rows.p / 4)
    rows.loc[rows.d > dt.date(2025, 3, 15), "y"] = np.nan
    assert re.search("For score .*: The scores are too low", verdict_of(file, rows, MONTHS))


def test_weeks_of_shift_are_told_as_such_although_the_newest_is_small(file):
    rows = calibrated(21_000, days=140)
    rows = rows[(rows.d < dt.date(2025, 5, 19)) | (rows.index < 1200)].copy()
    rows.loc[rows.d >= dt.date(2025, 4, 21), "x"] += 1
    baseline = Scores(calibrated(5000, 1), label="y", score="p")
    text = verdict_of(file, rows, Period("d", "week"), baseline=baseline, features="x")
    assert "x has shifted up since 2025-04-21" in text
    assert "Each period's PSI against the baseline" in text_of(file, "periods")


def test_a_filter_that_the_baseline_lacks_gets_a_caution(file):
    rows = blocks((2000, AT_82), (2000, AT_58))
    verdict_of(file, rows, where={"g": "south"}, baseline=Scores(rows, label="y", score="p"))
    assert "The baseline is not filtered" in file.read_text("utf-8")


def test_chance_is_not_called_reversed_nor_a_hair_clearly_better(file):
    assert "reversed" not in verdict_of(file, blocks((1800, -0.05)))
    assert "reversed" not in file.read_text("utf-8")
    rows = calibrated(20_000).assign(new=lambda f: f.p + 0.002 * f.y, points=lambda f: -f.p)
    verdict_of(file, rows, challengers=["new", "points"])
    assert status_of(file) == "ok"
    assert "new ranks about as well" in text_of(file, "challengers")
    assert "points is not compared" in text_of(file, "challengers")


def test_a_few_cases_are_neither_a_pass_nor_a_failure(file):
    few = Scores(blocks((6, 99)), label="y", score="p")
    text = verdict_of(file, blocks((8, 1), (6, -99)), "g", baseline=few)
    assert text.startswith("▲ Warning There are too few cases to say")
    assert not re.search("fallen|shifted|worse than", text)


def test_rows_that_wait_for_labels_are_no_bad_data(file):
    rows = calibrated(12_000, days=300)
    rows.loc[rows.d >= dt.date(2025, 7, 1), "y"] = np.nan
    rows.loc[:9, "d"] = None
    verdict_of(file, rows, MONTHS)
    assert status_of(file) == "ok"
    assert "still wait for their labels" in file.read_text("utf-8")
    assert "Many rows were left out" not in file.read_text("utf-8")
    assert "10 scored rows have no date" in text_of(file, "periods")


@pytest.mark.parametrize("seed", range(10))
def test_a_sound_model_gets_a_calm_verdict(file, seed):
    """Half of them by day, on a hundred rows a day."""
    by = ["g", Period("d", "day" if seed % 2 == 0 else "week")]
    baseline = Scores(calibrated(4000, 100 + seed), label="y", score="p")
    text = verdict_of(file, calibrated(9000, seed, 90), by, baseline=baseline, features="x")
    assert text.startswith("✓ Fine Keep using the model")
    assert len(text.split()) < 80


@pytest.mark.parametrize(
    ("score", "opening"),
    [
        (lambda f: 1 - f.p, "ranks the wrong way"),
        (lambda f: np.random.default_rng(5).random(len(f)), "is no better than chance"),
    ],
)
def test_a_useless_ranking_comes_before_the_calibration_that_follows_from_it(file, score, opening):
    text = verdict_of(file, calibrated(5000).assign(p=score))
    assert text.startswith(f"✕ Fail Do not rely on the model: it {opening}.")


def test_any_name_of_a_group_and_a_weightless_month_leave_it_calm(file):
    rows = calibrated(4000, days=170).assign(bin=lambda f: f.g, lowest=1)
    rows["w"] = (rows.d < dt.date(2025, 6, 1)) * 1.0
    Scores(rows, label="y", score="p", weight="w", by=["bin", "lowest", MONTHS]).report(path=file)
    assert status_of(file) == "ok"
