"""What a DBA gets from `export`."""

import pytest

from tests.support import shells
from tests.support.databases import new_name
from tests.support.needs import ROOT

COLUMNS = ["--label", "y", "--score", "p", "--out", "sql"]


def scripts(folder):
    return {path.stem: path.read_text() for path in sorted(folder.glob("sql/*.sql"))}


@pytest.mark.parametrize("form", ["view", "table"])
def test_scripts_run_twice_say_which_check_fails_and_are_undone(cli, pg, tmp_path, form):
    table, prefix = pg.table(y=[1, 2], p=[0.9, 0.1]), f"{new_name()}_"
    line = f"export {table} --dialect postgresql --as {form} --prefix {prefix} --metric auc"
    cli(*line.split(), *COLUMNS)
    for text in [*scripts(tmp_path).values()] * 2:
        shells.psql(pg, text)
    assert pg.execute(f"SELECT * FROM {prefix}auc") == []
    assert pg.execute(f"SELECT fault FROM {prefix}checks") == [("unexpected label",)]
    for _ in range(2):
        shells.psql(pg, (tmp_path / "sql" / "undo" / "undo.sql").read_text())
    assert pg.execute(f"SELECT 1 FROM pg_class WHERE STARTS_WITH(relname, '{prefix}')") == []


def test_metrics_are_chosen_with_their_options(cli, pg, tmp_path):
    table = pg.table(y=[1, 0, 1, 0], p=[0.9, 0.8, 0.7, 0.1])
    chosen = ["lift --bins 2", "lift --bins 4", f"stability --baseline {table}"]
    cli("export", table, *COLUMNS, "--dialect", "postgresql", *(f"--metric={m}" for m in chosen))
    rows = {name: shells.psql(pg, text) for name, text in scripts(tmp_path).items()}
    assert [len(rows[name]) for name in ("01_lift", "02_lift_2", "03_stability")] == [2, 4, 1]
    for line, message in [("lyft", "Did you mean 'lift'"), ("lift --bins x", "--bins")]:
        done = cli("export", table, *COLUMNS, "--dialect", "oracle", "--metric", line, status=2)
        assert message in done.stderr


def test_a_job_file_chooses_them_too_and_the_index_tells_all(cli, tmp_path):
    job = ROOT / "examples" / "job.toml"
    cli("export", job, "--set", "run_date=2026-01-31", "--dialect=oracle", "--as=view", "--out=sql")
    found, index = scripts(tmp_path), (tmp_path / "sql" / "README.md").read_text()
    assert list(found) == ["00_labels", "01_summary", "02_counts", "99_checks"]
    for part in [
        *found,
        '"churn_scores"',
        '"scoresql_counts"',
        "CREATE VIEW",
        "not run on Oracle",
        "selftest",
    ]:
        assert part in index
    assert all("WHENEVER SQLERROR EXIT" in t and "SET NUMWIDTH" in t for t in found.values())


def test_with_a_database_the_statements_suit_the_table(cli, pg, postgresql_url, tmp_path):
    table = new_name()
    pg.execute(
        f"CREATE TABLE {table} AS SELECT i % 9 = 0 AS y, SIN(i) AS p"
        " FROM GENERATE_SERIES(1, 21000) i"
    )
    line = ["export", table, *COLUMNS, "--dialect", "postgresql", "--metric", "auc"]
    cli(*line, SCORESQL_DB=postgresql_url)
    blind = scripts(tmp_path)["01_auc"]
    cli(*line, "--db", postgresql_url)
    tuned = scripts(tmp_path)["01_auc"]
    assert ("WIDTH_BUCKET" in blind, "WIDTH_BUCKET" in tuned) == (False, True)
    assert len(tuned.splitlines()) <= 100
    assert shells.as_values(shells.psql(pg, tuned)) == [
        pytest.approx(shells.as_values(shells.psql(pg, blind))[0])
    ]


def test_bare_prints_the_statement_alone(cli, pg):
    line = ["auc", pg.table(y=[1, 0], p=[2, 1]), *COLUMNS[:4], "--sql", "postgresql", "--bare"]
    assert pg.execute(f"SELECT roc_auc FROM ({cli(*line).stdout}) model") == [(1,)]


def test_a_view_is_replaced_by_one_with_other_columns(cli, pg, tmp_path):
    table, prefix = pg.table(y=[1, 0], p=[0.9, 0.1], g=["a", "a"]), f"{new_name()}_"
    line = f"export {table} --dialect postgresql --as view --prefix {prefix} --metric auc"
    for more in ([], ["--by", "g"]):
        cli(*line.split(), *COLUMNS, *more)
        for text in scripts(tmp_path).values():
            shells.psql(pg, text)
    assert pg.execute(f"SELECT g, roc_auc FROM {prefix}auc") == [("a", 1)]


def test_the_header_names_every_table_and_the_setting_for_the_join(cli):
    line = "change ml.scored --labels ml.outcomes --on id --label y --score p --baseline ml.past"
    script = cli(*line.split(), "--sql", "postgresql").stdout
    assert "Rights: SELECT on ml.scored, ml.outcomes, ml.past." in script
    assert "enable_nestloop = off" in script
    assert script.count("The only step that reads the source") == 1


JOINED = """
version = 1
[scores]
source = "{scores}"
labels = "{labels}"
on = "id"
label = "y"
score = "p"
[[metric]]
name = "auc"
into = "{into}"
[[metric]]
name = "auc"
estimated = true
[[metric]]
name = "stability"
baseline = {{ source = "{scores}", score = "p" }}
"""


def test_a_bare_job_goes_through_a_driver(cli, pg, tmp_path):
    tables = {"scores": pg.table(id=[1, 2], p=[0.9, 0.1]), "labels": pg.table(id=[1, 2], y=[1, 0])}
    (tmp_path / "job.toml").write_text(JOINED.format(**tables, into=(into := new_name())))
    script = cli("run", "job.toml", "--sql", "postgresql", "--bare").stdout
    assert "SET LOCAL enable_nestloop = off" in script
    with pg.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.connection.driver_connection.execute(script)
    assert pg.execute(f"SELECT roc_auc FROM {into}") == [(1,)]
    assert "Leave --bare out" in cli("run", "job.toml", "--sql=oracle", "--bare", status=1).stderr


def test_each_script_has_a_description_of_its_own(cli, tmp_path):
    (tmp_path / "job.toml").write_text(JOINED.format(scores="a", labels="b", into="c"))
    cli("export", "job.toml", "--dialect", "oracle", "--out", "sql")
    lines = (tmp_path / "sql" / "README.md").read_text().splitlines()
    described = dict(line.split(" | ")[:2] for line in lines if ".sql |" in line)
    assert len(set(described.values())) == len(described) > 5
    [estimated] = [text for name, text in described.items() if name.startswith("| 02")]
    assert "stimate" in estimated
