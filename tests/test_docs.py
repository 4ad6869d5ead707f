"""Runs the Python and the commands that the README and the docs show."""

import re
import shlex
import shutil

import pandas as pd
import pytest
import sqlalchemy as sa

from scoresql import Scores
from tests.support.databases import new_name
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def examples(pg, tmp_path, monkeypatch):
    """The tables and files that the examples speak of, and the URL of their schema."""
    demo = pd.read_csv(ROOT / "src/scoresql/data/demo.csv")
    rows = pd.DataFrame({"churned": demo.malignant, "p_churn": demo.p_malignant})
    rows = rows.assign(id=rows.index, region=demo["size"], p_old=rows.p_churn.round(1))
    rows = rows.assign(scored_on=pd.Timestamp("2026-01-31").date(), guess=(rows.p_churn > 0.5) * 1)
    schema = new_name()
    pg.execute(f"CREATE SCHEMA {schema}")
    url = pg.engine.url.update_query_dict({"options": f"-csearch_path={schema}"})
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    for name in ("churn_scores", "churn_outcomes", "development_scores"):
        rows.to_sql(name, engine, index=False)
    rows.to_csv(tmp_path / "scores.csv", index=False)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCORESQL_DB", url.render_as_string(hide_password=False))
    yield engine
    pg.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, examples, cli):
    scores = Scores("churn_scores", label="churned", score="p_churn")
    names = {"engine": examples, "scores": scores}
    for code in blocks(page, "python"):
        exec(code, names)
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", " ").splitlines():
            # A line that names a server of its own cannot be run here.
            if line.startswith("scoresql ") and "://" not in line:
                url = examples.url.render_as_string(hide_password=False)
                cli(*shlex.split(line, comments=True)[1:], SCORESQL_DB=url)
    links = re.findall(r"\]\(([^):#]+)[)#]", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
