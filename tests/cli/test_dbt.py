import datetime as dt
import json
import os
import shutil
import subprocess

import jinja2
import pytest

from scoresql._metrics.glossary import meaning
from tests.support import catalogue
from tests.support.databases import new_name
from tests.support.needs import ROOT, missing

JOB = """
version = 1
[scores]
source = "{schema}.{table}"
labels = "outcomes"
on = "id"
label = "y"
score = "p"
period = {{ column = "d", since = {{ parameter = "since" }} }}
where = {{ note = "{{{{ 1 }}}} {{% raw" }}
[[metric]]
name = "auc"
require = [
    "roc_auc >= 0.7", "roc_auc >= previous - 0.1", "roc_auc >= 0.9", "roc_auc >= 0.7 * previous"
]
"""

VARIABLE_JOB = """
version = 1
[parameters]
team = "it's \\\\"
least = 0
[scores]
source = "{table}"
label = "y"
score = "p"
period = {{ column = "d", since = {{ parameter = "since" }} }}
where = {{ sql = "team = :team AND p >= :least" }}
[[metric]]
name = "auc"
"""


def test_every_column_has_a_description():
    names = {name for _, query in catalogue.queries("t") for name in query._request.columns}
    assert len(set(map(meaning, names))) > 0.9 * len(names)


def test_a_bare_name_is_a_model_and_a_gate_goes_to_each_metric_with_its_column(cli, tmp_path):
    line = [
        "export",
        "scored",
        "--label",
        "y",
        "--score",
        "p",
        "--dialect",
        "snowflake",
        "--as",
        "dbt",
    ]
    cli(*line, "--out", "a", "--require", "roc_auc > 0.7")
    assert (
        "FROM {{ ref('scored') }} scored" in (tmp_path / "a/models/scoresql_lift.sql").read_text()
    )
    gates = sorted(path.name for path in (tmp_path / "a/tests").glob("*gate*"))
    assert gates == ["scoresql_auc_gate_1.sql", "scoresql_summary_gate_1.sql"]
    assert "scoresql_auc_gate_1.sql is left from an earlier" in cli(*line, "--out", "a").stderr
    assert "no column 'area'" in cli(*line, "--out", "b", "--require", "area > 1", status=2).stderr


def test_a_sources_name_stays_text_in_the_yaml(cli, tmp_path):
    line = "--score p --metric volume --dialect postgresql --as dbt --out ."
    cli("export", "{% raw %}.{{ 1+1 }}", *line.split())
    [path] = tmp_path.glob("models/source_*.yml")
    [source] = json.loads(path.read_text())["sources"]
    names = [jinja2.Template(one["name"]).render() for one in (source, *source["tables"])]
    assert names == ["{% raw %}", "{{ 1+1 }}"]


def test_a_jobs_parameters_become_variables_that_stay_values(cli, pg, tmp_path):
    days, teams = [dt.date(2026, 1, 1 + i // 2) for i in range(4)], ["it's \\"] * 4
    table = pg.table(y=[1, 0, 0, 1], p=[4, 3, 2, 1], d=days, team=teams)
    (tmp_path / "job.toml").write_text(VARIABLE_JOB.format(table=table))
    cli("export", "job.toml", "--dialect", "postgresql", "--as", "dbt", "--out", ".")
    model = jinja2.Template((tmp_path / "models/scoresql_auc.sql").read_text())

    def areas(**given):
        sql = model.render(ref=str, var=lambda name, *default: given.get(name, *default))
        return [row[-1] for row in pg.execute(sql)]

    assert areas(since="2026-01-01") == [1, 0]
    assert areas(since="2026-01-02") == [0]
    assert areas(since="2026-01-01", least=1.5) == [1, None]
    assert areas(since="2026-01-01", team="x' OR 'a' = 'a") == []


@pytest.mark.slow
def test_dbt_builds_the_models_and_runs_the_gates(cli, pg, tmp_path):
    program = shutil.which("dbt", path=f"{ROOT / '.venv-dbt/bin'}{os.pathsep}{os.environ['PATH']}")
    program = program or missing("dbt", "make .venv-dbt/ready")
    [[schema]], url, prefix = pg.execute("SELECT current_schema()"), pg.engine.url, f"{new_name()}_"
    days = [dt.date(2026, 1, 1 + i // 4) for i in range(12)]
    table = pg.table(id=list(range(12)), p=[4, 3, 2, 1] * 3, d=days, note=["{{ 1 }} {% raw"] * 12)
    labels = pg.table(id=list(range(8)), y=[1, 1, 0, 0, 1, 0, 1, 0])
    (tmp_path / "job.toml").write_text(JOB.format(schema=schema, table=table))
    cli(
        "export",
        "job.toml",
        "--dialect",
        "postgresql",
        "--as",
        "dbt",
        "--out",
        ".",
        "--prefix",
        prefix,
    )
    # A second export from the same source, whose last period has labels of one class.
    line = "--label sql:(id=0)::int --score p --period d --metric auc --require roc_auc>0"
    line += f" --dialect postgresql --as dbt --out . --prefix {prefix}blind_"
    cli("export", f"{schema}.{table}", *line.split())
    (tmp_path / "models/outcomes.sql").write_text(f"SELECT * FROM {schema}.{labels}")
    (tmp_path / "dbt_project.yml").write_text("{name: monitor, profile: tests}")
    output = {"type": "postgres", "host": url.host, "port": url.port or 5432, "user": url.username}
    output |= {"password": url.password, "dbname": url.database, "schema": schema}
    profile = {"tests": {"target": "own", "outputs": {"own": output}}}
    (tmp_path / "profiles.yml").write_text(json.dumps(profile))
    environment = os.environ | {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1"}
    done = subprocess.run(
        [program, "build", "--vars", "{since: 2026-01-01}"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert "Done." in done.stdout, done.stdout
    results = json.loads((tmp_path / "target/run_results.json").read_text())["results"]
    statuses = {one["unique_id"].rpartition(prefix)[2]: one["status"] for one in results}
    assert [statuses[f"auc_gate_{n}"] for n in range(1, 5)] == ["pass", "fail", "fail", "pass"]
    assert (statuses["auc_has_rows"], statuses["blind_auc_gate_1"]) == ("pass", "fail")
    assert pg.execute(f"SELECT roc_auc FROM {prefix}auc ORDER BY period") == [
        (1,),
        (0.75,),
        (None,),
    ]
