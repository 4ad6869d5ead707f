"""What users stored with a release keeps opening. The files of each release never change."""

import datetime as dt
import json
import shutil
from pathlib import Path

import pytest
import sqlalchemy as sa

from scoresql import Period, Scores, Sql, run_job
from tests.support.cases import assert_rows
from tests.support.databases import Database, new_name

HERE = Path(__file__).parent


@pytest.fixture(params=["postgresql", "duckdb"])
def stored(request, tmp_path):
    """A database that holds the released tables and nothing else."""
    url, schema = f"duckdb:///{tmp_path / 'released.duckdb'}", new_name()
    pg = request.param == "postgresql" and request.getfixturevalue("pg")
    if pg:
        pg.execute(f"CREATE SCHEMA {schema}")
        url = pg.engine.url.update_query_dict({"options": f"-csearch_path={schema}"})
    db = Database(request.param, sa.create_engine(url, poolclass=sa.NullPool))
    for path in HERE.glob("*/tables.sql"):
        db.execute(path.read_text())
    yield db
    if pg:
        pg.execute(f"DROP SCHEMA {schema} CASCADE")


def test_a_counts_table_gives_the_metrics_of_its_rows(stored):
    counted = Scores.from_counts("released_counts", by="region")
    options = {"by": "region", "weight": "w", "where": Sql("y < 2")}
    raw = Scores("released_scores", label="y", score="p", **options)
    for call in (Scores.summary, Scores.lift, lambda s: s.auc(0.95), lambda s: s.confusion(0.7)):
        assert_rows(stored.rows(call(counted)), stored.rows(call(raw)))


def test_a_job_file_saves_the_same_rows_into_the_old_tables(stored, cli):
    def tables(day):
        return [
            pytest.approx(row[:-1])
            for table in ("released_results ORDER BY 1", "released_counts ORDER BY 1, 2")
            for row in stored.execute(f"SELECT * FROM {table}")
            if row[-1] == dt.date(2026, 1, day)
        ]

    released, url = tables(31), stored.engine.url.render_as_string(hide_password=False)
    for day in (31, 30):
        settings = ["--set", f"run_date=2026-01-{day}", "--set", "classes=2", "--format", "json"]
        printed = cli("run", HERE / "0.1.0/job.toml", *settings, "--db", url).stdout
        assert [row.expected for row in tables(day)] == released
    assert len(released) == 12
    assert len(json.JSONDecoder().raw_decode(printed)[0]) == 10


def test_a_job_with_periods_and_a_report_replaces_its_old_rows_by_the_same(stored, tmp_path):
    def tables():
        return [
            row
            for name in ("auc", "volume", "counts", "drift")
            for row in stored.execute(f"SELECT * FROM released_daily_{name} ORDER BY 1, 2, 3")
        ]

    released = tables()
    results, _ = run_job(shutil.copy(HERE / "0.2.0/job.toml", tmp_path), stored.engine, first_id=0)
    assert tables() == [pytest.approx(row) for row in released]
    assert len(released) == 36
    assert len(results["estimated_average_auc"]) == 3
    assert "<h1>Released</h1>" in (tmp_path / "report.html").read_text()


def test_counts_saved_by_period_roll_up(stored):
    counted = Scores.from_counts("released_daily_counts", by=Period("period", "month"))
    assert_rows(stored.rows(counted.summary()), [{"n": 16, "n_excluded": 6, "positives": 8}])


def test_findings_replace_their_old_rows_and_a_summary_keeps_its_keys(stored, cli, tmp_path):
    def findings():
        return stored.execute('SELECT model, "check", as_of FROM released_findings ORDER BY 1, 2')

    released, url = findings(), stored.engine.url.render_as_string(hide_password=False)
    # The changelog's upgrade step for a job on rows of the past.
    job = (HERE / "0.3.0/job.toml").read_text()
    (tmp_path / "job.toml").write_text(
        job.replace("\n[diagnose]", f"\n[diagnose]\nas_of = {released[0][2]}")
    )
    cli("run", "job.toml", "--db", url, "--summary", "now.json")
    assert [row for row in findings() if row[1] not in ("values", "duplicates")] == released
    old, new = (
        json.loads(f.read_text()) for f in (HERE / "0.3.0/summary.json", tmp_path / "now.json")
    )
    assert old.keys() <= new.keys()
    for part in ("saves", "gates", "findings"):
        assert old[part][0].keys() <= new[part][0].keys()
    assert_rows(new["results"]["compare"], old["results"]["compare"])


def test_a_job_with_a_horizon_gives_its_old_findings_incidents_and_vintages(stored, cli, tmp_path):
    def tables():
        return [
            *stored.execute("SELECT * FROM released_vintages ORDER BY age"),
            *stored.execute(
                'SELECT "check", feature, status, since FROM released_loan_findings ORDER BY 1, 2'
            ),
        ]

    released, url = tables(), stored.engine.url.render_as_string(hide_password=False)
    cli("run", HERE / "0.4.0/job.toml", "--db", url, "--summary", "now.json", status=3)
    assert tables() == [pytest.approx(row) for row in released]
    assert len(released) == 19
    old, new = (
        json.loads(f.read_text()) for f in (HERE / "0.4.0/summary.json", tmp_path / "now.json")
    )
    assert old.keys() <= new.keys()
    assert old["incidents"][0].keys() <= new["incidents"][0].keys()


def test_an_old_store_carries_its_history_and_its_incident_into_the_next_night(stored, tmp_path):
    stored.execute("""
        INSERT INTO released_loans
        SELECT id + 200, model, scored_on + 1, channel, income, p, defaulted_on + 1
        FROM released_loans WHERE scored_on = DATE '2026-03-30';
        DELETE FROM released_loans WHERE scored_on < DATE '2026-03-27'
    """)
    job = (HERE / "0.4.0/job.toml").read_text().replace("2026-03-30", "2026-03-31")
    (tmp_path / "job.toml").write_text(job)
    findings = run_job(tmp_path / "job.toml", stored.engine).results["diagnose"]
    [old] = json.loads((HERE / "0.4.0/summary.json").read_text())["incidents"]
    new = findings.incidents.one()
    assert (new["incident"], new["state"]) == (old["incident"], "ongoing")
    assert "waiting" not in findings["status"]


@pytest.mark.parametrize(
    ("old", "new", "metric"),
    [
        ("other_score", "challengers", 'name = "compare"\n{} = "q"'),
        (
            "reference",
            "baseline",
            'name = "auc"\nestimated.{} = {{ source = "t.csv", label = "y", score = "q" }}',
        ),
    ],
)
def test_the_old_keys_of_a_job_file_mean_the_new_ones(tmp_path, old, new, metric):
    (tmp_path / "t.csv").write_text("y,p,q\n1,.9,.4\n0,.8,.3\n1,.6,.7\n0,.2,.5\n0,.1,.2\n1,.3,.8\n")

    def rows(key):
        scores = 'version = 1\n[scores]\nsource = "t.csv"\nlabel = "y"\nscore = "p"\n'
        (tmp_path / "job.toml").write_text(f"{scores}[[metric]]\n{metric.format(key)}")
        [result] = run_job(tmp_path / "job.toml").results.values()
        return result.one()

    assert rows(old) == rows(new)
    assert rows(old)["n"] == 6
