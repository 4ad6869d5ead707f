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
    {{ name = "top", k = 2 }},
    {{ name = "roc", period = false, where = {{ sql = "p > 0.05" }} }},
]
[recalibrate]
[scores]
source = "{source}"
label = "y"
score = "p"
period = "d"
"""
AUC = 'name = "auc"'


def history(db, unlabelled=(), unscored=(), one_class=()):
    """Sixty days of four rows. The arguments hold ages in days, and the last ten days wait."""
    rows = [
        (
            dt.date(2026, 3, 1) - dt.timedelta(age),
            None if age < 10 or age in unlabelled else 1 if age in one_class else y,
            None if age in unscored and p == 0.9 else p,
        )
        for age in range(60)
        for y, p in [(1, 0.9), (0, 0.6), (1, 0.7 - 0.2 * (age % 5 == 0)), (0, 0.1)]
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
    [message] = set(night(unscored=[2, 20]))
    assert message.startswith("2 rows were left out")


def test_labels_that_are_overdue_are_told_once(night):
    left_out, undefined = night(unlabelled=[40])[:2]
    assert left_out.startswith("4 rows were left out")
    assert "roc_auc, " in undefined
    assert "period=2026-01-20" in undefined


def test_a_day_of_one_class_is_told_once_for_the_areas_of_all_metrics(night):
    assert sum("roc_auc" in message for message in night(one_class=[15])) == 1


@pytest.fixture
def job_on(duck, tmp_path):
    """Sixty days of a hundred rows in two groups, changed by SQL. The last five days wait."""

    def run(change, *metrics, options=""):
        table = new_name()
        duck.execute(f"""
            CREATE TABLE {table} AS
            SELECT i, DATE '2026-01-01' + (i // 100)::INT AS d, i % 100 / 100 AS p, i % 2 AS g,
                CASE WHEN i < 5500 THEN (i * 37 % 100 < i % 100)::INT END AS y
            FROM range(6000) AS numbers(i);
            UPDATE {table} SET {change}
        """)
        scores = f'source = "{table}"\nlabel = "y"\nscore = "p"\nperiod = "d"\n{options}'
        asked = "".join(f"\n[[metric]]\n{one}" for one in metrics or [AUC])
        (tmp_path / "job.toml").write_text(f"version = 1\n[scores]\n{scores}{asked}")
        return said_by(lambda: run_job(tmp_path / "job.toml", duck.engine))

    return run


def test_a_label_that_is_neither_positive_nor_negative_does_not_wait(job_on):
    said = job_on("y = 7 WHERE i BETWEEN 5000 AND 5099", options="positive = 1\nnegative = 0")
    assert said[0].startswith("100 rows were left out")


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ("y = IF(i = 5000, NULL, 0) WHERE i BETWEEN 5000 AND 5099", ""),
        ("y = IF(g = 0, NULL, 0) WHERE i BETWEEN 5000 AND 5099", 'by = ["g"]'),
    ],
)
def test_labels_of_one_class_are_told_beside_rows_that_wait(job_on, change, options):
    [message] = job_on(change, options=options)
    assert "roc_auc is undefined (NULL) for period=2026-02-20" in message
    assert "g=0" not in message


def test_as_many_overdue_rows_in_one_group_as_wait_in_another_are_told(job_on):
    change = "y = IF(g = 0 AND i >= 5500 OR g = 1 AND i < 500, NULL, COALESCE(y, i % 3 % 2))"
    said = job_on(change, f"{AUC}\nwhere.g = 0", f"{AUC}\nwhere.g = 1")
    assert said[0].startswith("250 rows were left out")


def test_a_reversed_challenger_hides_no_reversed_score(job_on):
    compare = 'name = "compare"\nchallengers = [{ sql = "1 - p" }]\nwhere.g = 0'
    said = job_on("p = 1 - p WHERE g = 1", compare, f"{AUC}\nwhere.g = 1")
    assert [message[:6] for message in said] == ["The ot", "An AUC"]


def test_run_tells_every_row_that_it_leaves_out(duck):
    query = Scores(history(duck), label="y", score="p", by=Period("d")).auc()
    assert said_by(lambda: query.run(duck.engine))[0].startswith("40 rows were left out")
