"""Each group meets its own rows in a baseline, by every route that promises it."""

import json
import re

import duckdb
import numpy as np
import pandas as pd
import pytest

from scoresql import Period, Scores, ScoreSqlError, ScoreSqlWarning, Sql, run_job

COLUMNS = {"label": "y", "score": "p"}
LINE = ["--label", "y", "--score", "p", "--by", "model", "--format", "json"]
JOB = """
version = 1
[scores]
source = "now.csv"
label = "y"
score = "p"
by = ["model"]
[{section}]
baseline = {{ source = "then.csv", label = "y", score = "p" }}
{more}
"""
pytestmark = pytest.mark.filterwarnings("ignore:diagnose skips")


def two_models(seed, rows=6000):
    """Both are calibrated and never change, but one scores far higher than the other."""
    random = np.random.default_rng(seed)
    model = np.repeat(["a", "b"], rows // 2)
    p = 1 / (1 + np.exp(-random.normal(np.where(model == "a", -1.5, 1.5), 1)))
    day = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(rows) % 20, "D")
    y = (random.random(rows) < p).astype(int)
    region = random.choice(["n", "s"], rows)
    return pd.DataFrame({"model": model, "region": region, "d": day, "p": p, "y": y})


NOW, THEN = two_models(1), two_models(2)


@pytest.fixture(autouse=True)
def files(tmp_path):
    NOW.to_csv(tmp_path / "now.csv", index=False)
    THEN.to_csv(tmp_path / "then.csv", index=False)


def psis(rows):
    return [row["value"] for row in rows if row["check"] == "score_shift"]


def assert_unchanged(rows, groups=2):
    assert {row["check"] for row in rows if row["status"] in ("warn", "fail")} <= {"freshness"}
    assert psis(rows) == pytest.approx([0] * groups, abs=0.03)


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        (["stability"], "then.csv"),
        (["stability"], "then.jsonl"),
        (["drift", "--features", "p"], "then.parquet"),
    ],
)
def test_a_metric_of_the_command(cli, tmp_path, metric, name):
    THEN.to_parquet(tmp_path / "then.parquet")
    THEN.drop(columns="d").to_json(tmp_path / "then.jsonl", orient="records", lines=True)

    def found(*more):
        done = cli(*metric, "now.csv", *LINE, "--baseline", name, *more)
        return [row["psi"] for row in json.loads(done.stdout)]

    assert found() == pytest.approx([0, 0], abs=0.02)
    assert found("--period", "d", "--every", "year") == pytest.approx(found())
    assert min(found("--pooled-baseline")) > 1


@pytest.mark.parametrize("region", ["region", "sql:UPPER(region)"])
def test_a_baseline_is_matched_by_the_columns_that_it_has(cli, tmp_path, region):
    def found(*dropped):
        THEN.drop(columns=list(dropped)).to_csv(tmp_path / "less.csv", index=False)
        done = cli("stability", "now.csv", *LINE, "--by", region, "--baseline", "less.csv")
        return [row["psi"] for row in json.loads(done.stdout)]

    assert found("region") == pytest.approx([0] * 4, abs=0.03)
    assert found("region") != pytest.approx(found())
    assert min(found("region", "model")) > 1


def test_groups_of_unlike_types_are_named(cli, tmp_path):
    THEN.assign(model=1).to_csv(tmp_path / "then.csv")
    done = cli("stability", "now.csv", *LINE, "--baseline", "then.csv", status=1)
    assert "'model' is of type text in the source and integer in the baseline" in done.stderr


def test_printed_sql_matches_the_groups_or_fails(cli):
    line = ["stability", "now", *LINE, "--baseline", "past", "--sql", "duckdb", "--bare"]
    connection = duckdb.connect().register("now", NOW).register("past", THEN)
    matching, pooled = cli(*line).stdout, cli(*line, "--pooled-baseline").stdout
    assert list(connection.sql(matching).df().psi) == pytest.approx([0, 0], abs=0.02)
    connection.register("past", THEN.drop(columns="model"))
    with pytest.raises(duckdb.BinderException, match="model"):
        connection.sql(matching)
    assert min(connection.sql(pooled).df().psi) > 1


def test_a_metric_in_python_takes_its_baseline_as_described():
    now = Scores(NOW, **COLUMNS, by="model")
    assert min(now.stability(Scores(THEN, **COLUMNS)).run()["psi"]) > 1
    assert max(now.stability(Scores(THEN, **COLUMNS, by="model")).run()["psi"]) < 0.02


def test_the_command_diagnose(cli):
    line = ["diagnose", "now.csv", *LINE, "--baseline", "then.csv"]
    assert_unchanged(json.loads(cli(*line).stdout))
    assert min(psis(json.loads(cli(*line, "--pooled-baseline", status=3).stdout))) > 1


@pytest.mark.parametrize("engine", ["pg", "duck"])
def test_diagnose_in_a_database(request, engine):
    database = request.getfixturevalue(engine)
    tables = {"now": NOW, "then": THEN.drop(columns="region"), "bare": THEN[["y", "p"]]}
    for name, frame in tables.items():
        columns = frame.to_dict("list")
        database.table({"d": "timestamp"}, f"matched_{name}", **columns)
    now = Scores("matched_now", **COLUMNS, by=["model", "region", Period("d", "year")])

    def found(name, **options):
        baseline = Scores(f"matched_{name}", **COLUMNS)
        return now.diagnose(database.engine, baseline=baseline, **options).to_dicts()

    assert_unchanged(found("then"), groups=4)
    assert min(psis(found("bare"))) > 1
    assert psis(found("then", pooled_baseline=True)) == pytest.approx(psis(found("bare")))


def test_a_baseline_keeps_the_groups_that_it_names():
    now, renamed = Scores(NOW, **COLUMNS, by="model"), THEN.rename(columns={"model": "m"})
    assert_unchanged(
        now.diagnose(baseline=Scores(renamed, **COLUMNS, by={"model": "m"})).to_dicts()
    )
    with pytest.raises(ScoreSqlError, match=r"column.*model"):
        now.diagnose(baseline=Scores(renamed, **COLUMNS, by="model"))


def test_a_group_of_the_table_of_labels_is_matched():
    rows = NOW.reset_index()
    sides = rows[["index", "p"]], rows[["index", "y", "model"]]
    now = Scores.joined(*sides, on="index", **COLUMNS, by={"model": "labels.model"})
    assert_unchanged(now.diagnose(baseline=Scores(THEN, **COLUMNS)).to_dicts())


def test_a_model_that_the_baseline_lacks_is_judged_against_its_past():
    shifted = NOW.assign(p=NOW.p.where((NOW.model == "a") | (NOW.d < "2026-01-16"), NOW.p / 3))
    now = Scores(shifted, score="p", by=["model", Period("d")])
    baseline = Scores(THEN, score="p", where=Sql("model = 'a'"))
    with pytest.warns(ScoreSqlWarning, match="no rows for model=b.*pooled_baseline"):
        [failure] = now.diagnose(baseline=baseline, limits={"score_shift": 0.25}).failures()
    assert failure.startswith("model=b: The scores have shifted down since 2026-01-16")


def test_diagnose_in_a_job(tmp_path):
    def found(more):
        (tmp_path / "job.toml").write_text(JOB.format(section="diagnose", more=more))
        return run_job(tmp_path / "job.toml").results["diagnose"].to_dicts()

    assert_unchanged(found(""))
    assert min(psis(found("pooled_baseline = true"))) > 1


@pytest.mark.slow
@pytest.mark.parametrize("route", ["command", "python", "job"])
def test_the_report_holds_each_group_to_its_own_baseline(cli, tmp_path, route):
    def status(is_pooled=False):
        page = tmp_path / "report.html"
        if route == "command":
            pooled = ["--pooled-baseline"] * is_pooled
            cli("report", "now.csv", *LINE[:-2], "--baseline", "then.csv", *pooled)
        elif route == "python":
            baseline = Scores(tmp_path / "then.csv", **COLUMNS)
            now = Scores(tmp_path / "now.csv", **COLUMNS, by="model")
            now.report(path=page, baseline=baseline, pooled_baseline=is_pooled)
        else:
            more = f'out = "report.html"\npooled_baseline = {json.dumps(is_pooled)}'
            (tmp_path / "job.toml").write_text(JOB.format(section="report", more=more))
            run_job(tmp_path / "job.toml")
        return re.search(r'id="verdict"[^>]*data-status="(\w+)"', page.read_text())[1]

    assert status() == "ok"
    # With the models' names swapped, all rows together are the same as before.
    THEN.assign(model=THEN.model.map({"a": "b", "b": "a"})).to_csv(tmp_path / "then.csv")
    assert status() == "warn"
    assert status(is_pooled=True) == "ok"
