"""Gates against the previous period, and jobs that meet late labels."""

import datetime as dt
import runpy

import pandas as pd
import pytest

from scoresql import Period, Scores, ScoreSqlError, ScoreSqlWarning, Sql, run_job
from tests.support.databases import new_name
from tests.support.needs import ROOT

LABELS = {1: [1, 1, 0, 0], 0.75: [1, 0, 1, 0], 0: [0, 0, 1, 1], None: [1] * 4, "late": [None] * 4}


def areas(every="day", **days):
    """Each keyword is a group, and maps days of January to their AUC."""
    rows = [
        (g, dt.date(2026, 1, 1) + dt.timedelta(day - 1), y, 4 - place)
        for g, by_day in days.items()
        for day, area in by_day.items()
        for place, y in enumerate(LABELS[area])
    ]
    frame = pd.DataFrame(rows, columns=["g", "d", "y", "p"])
    return Scores(frame, label="y", score="p", by=["g", Period("d", every)]).auc().run()


def test_previous_judges_the_latest_period_alone():
    result = areas(a={1: 1, 2: 0, 3: 0}, b={2: 1, 3: 0.75}, c={2: 1, 3: None})
    assert result.failures("roc_auc >= previous - 0.03") == [
        "roc_auc >= previous - 0.03 fails for g=b, period=2026-01-03: it is 0.75, and was 1.0",
        "roc_auc >= previous - 0.03 fails for g=c, period=2026-01-03: "
        "it is undefined (NULL), and was 1.0",
    ]
    counts = [
        len(result.failures(f"roc_auc >= {limit}"))
        for limit in ("0.7 * previous", "previous*0.8", "0.5")
    ]
    assert counts == [1, 2, 3]
    assert len(areas("month", a={0: 1, 31: 0}).failures("roc_auc >= previous")) == 1


def test_periods_that_wait_for_labels_are_not_judged():
    result = areas(a={1: 1, 2: 0.75, 3: "late"})
    assert result.failures("roc_auc > 0.5") == []
    assert "2026-01-02" in result.failures("roc_auc >= previous")[0]
    assert len(areas(a={1: "late", 2: 1}).failures("roc_auc > 0.5")) == 1


def test_a_gap_is_no_previous_period():
    with pytest.warns(ScoreSqlWarning, match="not judged .* no value for 2026-01-02"):
        assert areas(a={1: 1, 3: 0}).failures("roc_auc >= previous") == []


def test_previous_needs_a_period(duck):
    with pytest.raises(ScoreSqlError, match="Put a Period in `by`"):
        duck.run(duck.scores([1, 0], [2, 1]).auc()).failures("roc_auc >= previous")


JOB = """
version = 1
[scores]
source = "{source}"
label = "y"
score = "p"
by = ["g"]
period = "d"
where = {{ d = {{ parameter = "day" }} }}
[[metric]]
name = "auc"
into = "{table}_auc"
replace = ["period"]
require = "roc_auc > 0.9"
[[metric]]
name = "volume"
by = []
into = "{table}_volume"
replace = "period"
[[metric]]
name = "estimated"
period = {{ column = "d", every = "year" }}
average = "g"
[[metric]]
name = "volume"
where = {{}}
period = false
"""


@pytest.mark.parametrize("engine", ["pg", "duck", "oracle", "spark"])
def test_a_day_without_labels_saves_what_needs_none(request, engine, tmp_path):
    db, table, days = (
        request.getfixturevalue(engine),
        new_name(),
        [dt.date(2026, 1, d) for d in (1, 2, 3)],
    )
    source = db.table(y=[0, 1, None, None], p=[0.9, 0.1] * 2, g=["a"] * 4, d=sorted(days[:2] * 2))
    (path := tmp_path / "job.toml").write_text(JOB.format(source=source, table=table))
    results, failures = run_job(path, db.engine, day=days[0])
    assert list(results) == ["auc", "volume", "estimated_average_summary", "volume_2"]
    assert results["estimated_average_summary"].one()["roc_auc"] == pytest.approx(0.9)
    assert (results["volume_2"].one()["n"], len(failures)) == (4, 1)
    with pytest.warns(ScoreSqlWarning, match="No row has a label yet, so auc"):
        assert run_job(path, db.engine, day=days[1]).failures == []
    assert [len(db.execute(f"SELECT * FROM {table}_{name}")) for name in ("auc", "volume")] == [
        1,
        2,
    ]
    with pytest.raises(ScoreSqlError, match="no usable rows"):
        run_job(path, db.engine, day=days[2])


@pytest.mark.slow
def test_the_example_catches_the_planted_decay(pg):
    example = runpy.run_path(ROOT / "examples" / "monitor" / "simulate.py")
    backfill, *nights = example["simulate"](pg.engine)
    assert backfill.failures == []
    told = [
        [
            (row["state"], row["model"], row["segment"], row["since"])
            for row in found.incidents.to_dicts()
        ]
        for found in (night.results["diagnose"] for night in nights)
    ]
    ages = "mortgages", "channel=branch", example["date_of"](91)
    decay = "new", "cards", None, example["date_of"](86)
    assert told == [[("new", *ages)], [("ongoing", *ages)], [decay, ("resolved", *ages)]]
    assert pg.execute("SELECT COUNT(DISTINCT scored_on) FROM daily_summary") == [(93,)]
    # Each day stands once, and all but the last week's have their labels by now.
    counts = "COUNT(*), COUNT(DISTINCT period), COUNT(roc_auc), MIN(n + n_excluded)"
    assert pg.execute(f"SELECT {counts} FROM daily_auc") == [(186, 93, 172, 1000)]
    saved = pg.execute(listing := "SELECT period, model, n FROM daily_auc ORDER BY 1, 2")
    run_job(example["JOB"], pg.engine, since=dt.date(2026, 3, 1), as_of=dt.date(2026, 4, 3))
    assert pg.execute(listing) == saved


def test_a_model_that_failed_and_a_group_that_vanished_fail():
    days = [dt.date(2026, 1, day) for day in (1, 1, 2, 2, 3, 3)]
    frame = pd.DataFrame({"d": days, "y": [1, 0, 1, 0, None, None], "p": [2, 1, None, None, 2, 1]})
    scores = Scores(frame.assign(g=[*"abaaaa"]), label="y", score="p", by=Period("d"))
    [failure] = scores.auc().run().failures("roc_auc > 0.5")
    assert "2026-01-02" in failure
    assert len(scores.top(1).run().failures("precision > 0.5", "n > 2")) == 1 + 3
    grouped = Scores(frame[:4].assign(g=[*"abaa"], p=1), score="p", by=[Period("d"), "g"])
    [failure] = grouped.volume().run().failures("n >= 0.5 * previous")
    assert "g=b" in failure


def test_a_save_of_no_segment_saves_nothing(duck):
    table = duck.table(y=[1], p=[0.5], d=[day := dt.date(2026, 1, 7)])
    scores = Scores(table, label="y", score="p", by=Period("d", "week"), where={"d": day})
    with pytest.warns(ScoreSqlWarning, match="No segment"):
        assert scores.segments("p").save(duck.engine, new_name()).written == 0


def test_the_metrics_of_a_job_do_not_change_each_other(tmp_path):
    rows = [f"{i},{i % 24:02},0.5" for i in range(96)]
    (tmp_path / "a.csv").write_text("\n".join(["id,k,p", *rows]))
    (tmp_path / "b.csv").write_text(
        "\n".join(["id,y", *(f"{i},{int(i % 5 == 0)}" for i in range(96))])
    )
    job = 'version = 1\n[scores]\nsource = "a.csv"\nlabels = "b.csv"\non = "id"\n'
    job += 'label = "y"\nscore = "p"\n'
    metric = '[[metric]]\nname = "information"\nfeatures = "k"\nbins = 3\n'

    def run(text):
        (tmp_path / "job.toml").write_text(job + text)
        return run_job(tmp_path / "job.toml").results

    assert (
        run(f'{metric}{metric}categorical = "k"')["information"].one()
        == run(metric)["information"].one()
    )
    (tmp_path / "b.csv").write_text("id,y\n")
    assert list(run(f'{metric}[[metric]]\nname = "volume"')) == ["volume"]


LABELLED_APART = """
version = 1
[scores]
source = "{scores}"
labels = "{labels}"
on = "id"
label = "y"
score = "p"
where = {{ sql = "scores.id > :first AND p > 0" }}
[[metric]]
name = "drift"
features = "p"
baseline = {{ source = "{scores}" }}
into = "{table}_drift"
[[metric]]
name = "volume"
into = "{table}_volume"
"""


@pytest.mark.parametrize("engine", ["pg", "duck"])
def test_a_repeated_key_in_the_labels_stops_only_what_needs_labels(request, engine, tmp_path):
    db, table, path = request.getfixturevalue(engine), new_name(), tmp_path / "job.toml"
    tables = {"scores": db.table(id=[1, 2], p=[0.2, 0.7]), "labels": db.table(id=[1, 1], y=[0, 1])}
    path.write_text(job := LABELLED_APART.format(table=table, **tables))
    with pytest.warns(ScoreSqlWarning, match="duplicate keys.*labelled_share is NULL"):
        assert run_job(path, db.engine, first=0).results["volume"].one()["n"] == 2
    path.write_text(job + '[[metric]]\nname = "auc"')
    with pytest.raises(ScoreSqlError, match=r"duplicate keys.*were saved: drift, volume"):
        run_job(path, db.engine, first=0)
    assert db.execute(f"SELECT n FROM {table}_drift") == [(2,), (2,)]
    with pytest.raises(ScoreSqlError, match="no row of the source matches `where`"):
        Scores(tables["labels"], label="y", score="id", where={"id": 9}).auc().run(db.engine)


def test_the_labels_are_read_only_where_a_column_of_theirs_is(duck):
    source, labels = duck.table(id=[1, 2], p=[0.2, 0.7]), duck.table(id=[1, 2], y=[0, 1])
    for where, is_read in [
        (None, False),
        ("p > 0", False),
        ("y = 1", True),
        ("labels.id = 1", True),
    ]:
        scores = Scores.joined(source, labels, on="id", score="p", where=where and Sql(where))
        assert (labels in scores.histogram().sql("duckdb", db=duck.engine)) == is_read
        assert duck.one(scores.volume())["n"] == 2 - is_read
