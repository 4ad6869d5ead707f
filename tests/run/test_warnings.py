"""A job says each thing once, and nothing of rows that wait for their labels."""

import datetime as dt
import warnings

import pytest

from scoresql import Period, Scores, run_job
from tests.support.databases import new_name

JOB = """
version = 1
metric = [
    {{ name = "auc", into = "{table}", replace = ["period"], require = ["roc_auc > 0.5"] }},
    {{ name = "auc", period = {{ column = "d", rolling = 7 }} }},
    {{ name = "summary" }},
    {{ name = "confusion" }},
    {{ name = "lift", period = false }},
    {{ name = "volume" }},
]
[scores]
source = "{source}"
label = "y"
score = "p"
period = "d"
"""


def history(db, unlabelled=(), unscored=(), one_class=()):
    """Sixty days of four rows. The arguments hold ages in days, and the last ten days wait."""
    rows = [
        (
            dt.date(2026, 3, 1) - dt.timedelta(age),
            None if age < 10 or age in unlabelled else 1 if age in one_class else y,
            None if age in unscored and p == 0.9 else p,
        )
        for age in range(60)
        for y, p in [(1, 0.9), (0, 0.6), (1, 0.7), (0, 0.1)]
    ]
    return db.table(**dict(zip("dyp", map(list, zip(*rows, strict=True)), strict=True)))


def said_by(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call()
    return [str(one.message) for one in caught]


@pytest.fixture(params=["pg", "duck"])
def night(request, tmp_path):
    def run(**faults):
        db = request.getfixturevalue(request.param)
        job = JOB.format(source=history(db, **faults), table=new_name())
        (tmp_path / "job.toml").write_text(job)
        return said_by(lambda: run_job(tmp_path / "job.toml", db.engine))

    return run


def test_a_sound_night_with_late_labels_is_silent(night):
    assert night() == []


def test_a_missing_score_is_told_also_among_rows_that_wait(night):
    [message] = night(unscored=[2, 20])
    assert message.startswith("2 rows were left out")


def test_labels_that_are_overdue_are_told_once(night):
    left_out, undefined = night(unlabelled=[40])[:2]
    assert left_out.startswith("4 rows were left out")
    assert "roc_auc, " in undefined
    assert "period=2026-01-20" in undefined


def test_a_day_of_one_class_is_told_once_for_the_areas_of_all_metrics(night):
    assert sum("roc_auc" in message for message in night(one_class=[15])) == 1


def test_run_tells_every_row_that_it_leaves_out(duck):
    query = Scores(history(duck), label="y", score="p", by=Period("d")).auc()
    assert said_by(lambda: query.run(duck.engine))[0].startswith("40 rows were left out")
