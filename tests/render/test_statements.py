"""What a DBA is promised of the printed SQL."""

import re

import pytest

from scoresql import Classes, Scores, ScoreSqlError, Sql
from scoresql._engines import ENGINES, dialect_named
from scoresql._render.templates import called
from tests.support import catalogue
from tests.support.cases import assert_rows
from tests.support.needs import ROOT

MOST_LINES = {"auc": 65, "confusion": 85, "summary": 100, "roc": 105, "lift": 130}


def core(table):
    scores = Scores(table, label="churned", score="p_churn")
    return [(name, getattr(scores, name)()) for name in MOST_LINES] + [
        ("confusion", scores.confusion(0.3))
    ]


@pytest.mark.parametrize("dialect", ["postgresql", "oracle"])
def test_the_core_statements_are_short(dialect):
    for name, query in core("ml.churn_scores"):
        lines = query.sql(dialect).splitlines()
        assert len(lines) <= MOST_LINES[name], name
        assert max(map(len, lines)) <= 120, name


def test_the_statements_of_two_sources_or_many_features_are_short():
    scores, baseline = (Scores(name, label="y", score="p") for name in ("scores", "baseline"))
    features = ["age", "income"]
    for query, most in [
        (scores.stability(baseline), 120),
        (scores.information(features), 120),
        (scores.drift(features, baseline), 172),
        (scores.change(baseline), 170),
        (scores.segments(features), 210),
        (Classes("scores", label="y", probabilities={"a": "p_a", "b": "p_b"}).summary(), 190),
    ]:
        lines = query.sql("postgresql").splitlines()
        assert len(lines) <= most, query
        assert max(map(len, lines)) <= 120, query


@pytest.mark.parametrize("dialect", ENGINES)
def test_more_features_name_no_step_more_often(dialect):
    def reads(count):
        query = Scores("t").drift([f"x{n}" for n in range(count)], Scores("u"))
        return len(re.findall(r"\b(FROM|JOIN)\b", query.sql(dialect)))

    assert reads(30) == reads(2)


@pytest.mark.parametrize("dialect", ENGINES)
def test_the_fast_auc_is_short_and_states_its_limits(dialect):
    text = dict(core("ml.churn_scores"))["auc"].sql(dialect, plan="fast")
    assert len(text.splitlines()) <= 100
    assert max(map(len, text.splitlines())) <= 120
    assert ("-- Limits:" in text.partition("WITH")[0]) == bool(dialect_named(dialect).plans)


def test_the_core_statements_read_their_source_once(pg):
    table = pg.table(churned=[1, 0], p_churn=[0.9, 0.1])
    for name, query in core(table):
        plan = "\n".join(line for [line] in pg.execute(f"EXPLAIN {query.sql('postgresql')}"))
        assert len(re.findall(f"Scan on {table}", plan)) == 1, name
        assert "CTE Scan" not in plan, name


@pytest.mark.parametrize("engine", ["pg", "duck"])
@pytest.mark.slow
def test_printed_sql_has_the_columns_and_values_of_run(request, engine):
    db = request.getfixturevalue(engine)
    for name, query in catalogue.queries(db.table(**catalogue.ROWS)):
        wanted = query.run(db.engine, plan="fast").to_dicts()
        with db.engine.connect() as connection:
            printed = connection.exec_driver_sql(query.sql(db.dialect, plan="fast"))
            assert list(printed.keys()) == list(wanted[0]), name
            assert_rows([row._asdict() for row in printed], wanted, 1e-12)


def test_with_a_connection_the_types_spare_the_tests(pg):
    query = Scores(pg.table(y=[True, False], p=[2, 1]), label="y", score="p").auc()
    typed = query.sql("postgresql", db=pg.engine)
    assert "'NaN'" in query.sql("postgresql")
    assert "'NaN'" not in typed
    assert "unexpected" not in typed
    assert pg.execute(typed) == [(2, 0, 1)]
    with pytest.raises(ScoreSqlError, match="is PostgreSQL"):
        query.sql("oracle", db=pg.engine)


def test_a_baseline_named_like_a_step_is_not_hidden_by_it(duck):
    duck.table(name="source_rows_2", p=[0.1, 0.9])
    duck.execute("CREATE OR REPLACE VIEW bin_counts AS FROM source_rows_2")
    now = Scores(duck.table(p=[0.1, 0.1, 0.1, 0.9]), score="p")
    rows = [duck.one(now.stability(Scores(s, score="p"))) for s in ("bin_counts", "source_rows_2")]
    assert rows[0] == rows[1]
    assert rows[0]["psi"] > 0


def test_a_line_break_in_quoted_text_is_not_indented(pg):
    table = pg.table(y=[1, 0], p=[2, 1], note=["a\n\n b"] * 2)
    source = Sql(f"SELECT *\nFROM {table} -- it's here\nWHERE note = 'a\n\n b'")
    assert pg.one(Scores(source, label="y", score="p").auc())["n"] == 2


def test_a_misspelt_argument_of_a_macro_raises():
    duckdb = dialect_named("duckdb")
    assert called(duckdb, "ratio", top="a", bottom="b") == "a / NULLIF(b, 0)"
    with pytest.raises(TypeError, match="botom"):
        called(duckdb, "ratio", top="a", botom="b")


def test_no_template_asks_what_is_defined_and_no_stage_names_an_engine():
    for path in (ROOT / "sql_templates").rglob("*.j2"):
        assert not re.search(
            r"\w is (un)?defined *(%|\)|and|or|else)|\| default\(|with context", path.read_text()
        ), path
    for path in (ROOT / "src" / "scoresql").rglob("*.py"):
        if path.parent.name != "_engines":
            assert not re.search(rf"(==|!=|in \(?) ?\"({'|'.join(ENGINES)})\"", path.read_text()), (
                path
            )
