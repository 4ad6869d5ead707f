"""Three checks on the Oracle text of every metric and option. None of them is Oracle itself."""

import datetime as dt

import pytest
import sqlalchemy as sa
import sqlglot

from scoresql import Scores, Sql
from scoresql._api.selftest.rows import generated_rows, inline_rows
from scoresql._engines.oracle import DIALECT as ORACLE
from scoresql._metrics import inspection
from scoresql._metrics.recalibration import bands
from scoresql._metrics.stops import counts_between, slices
from scoresql._metrics.target import Target
from scoresql._model.score_maps import IsotonicMap, Knot, LogisticMap
from scoresql._render.plans import Planned
from scoresql._render.saves import Save
from scoresql._render.score_maps import expression
from scoresql._render.statements import render, sample
from scoresql._render.templates import fill, macros, save_macros
from scoresql._tasks.exports.folder import Export
from tests.engines.oracle import rules
from tests.support import catalogue
from tests.support.cases import assert_rows
from tests.support.databases import new_name


def statements():
    found = {name: query.sql("oracle") for name, query in catalogue.queries("ml.scores")}
    source = Sql("WITH recent AS (SELECT * FROM t WHERE day > :day) SELECT * FROM recent", day=DAY)
    where = {"id": range(1500), "name": "A & B", "flag": True}
    request = (
        Scores(source, label="y", score="level", where=where, by="g").auc().parallel(4)._request
    )
    found["run"] = render(request, ORACLE, diagnostics=request.diagnostics, most_rows=9)
    found["saved"] = render(request, ORACLE, key={"day": DAY, "model": "a"})
    found["checks"] = render(inspection.verdict(request), ORACLE)
    found["sample"] = sample(request.cases, ORACLE, 9, [["score"]])
    found["labels"] = render(inspection.labels(request.cases), ORACLE)
    typed = Scores("t", score="p", by="g").drift(["f"], Scores("u", by="g"), categorical="f")
    types = {"score": "float64", "feature_1": "decimal", "group_1": "text"}
    known = typed._request.with_each(lambda cases: cases.knowing(types=types))
    found["typed"] = render(known, ORACLE)
    save = Save(Planned(request), Target.checked(request, "r", {"day": DAY}, "g"), ORACLE, "s")
    sql = save_macros(ORACLE)
    found["replace"] = fill(sql.delete, save, sql.subquery(save.query))
    guard = macros(ORACLE, "statements/save/fewer_rows").first_group
    found["fewer rows"] = fill(guard, save, sql.subquery(save.query))
    found["slices"] = render(slices(request.cases), ORACLE)
    found["counts between"] = render(counts_between(request.cases, [0.2, 0.5]), ORACLE)
    found["bands"] = render(bands(request.cases), ORACLE)
    knots = IsotonicMap([Knot(-1, 0.1), Knot(0.5, 0.2), Knot(2, 0.9)])
    maps = [(["a"], knots), ([None], LogisticMap(-1, 2, True))]
    found["map"] = f"SELECT {expression(request.cases, maps, ORACLE)} AS chance FROM t"
    found["generated"] = generated_rows(ORACLE, 9).text
    found["selftest"] = Scores(inline_rows(ORACLE), label="label", score="p").auc().sql("oracle")
    return found


DAY = dt.date(2026, 1, 31)


def test_it_runs_and_agrees_with_duckdb(oracle, duck):
    tables = [catalogue.queries(db.table(**catalogue.ROWS)) for db in (oracle, duck)]
    for (name, query), (_, twin) in zip(*tables, strict=True):
        # Engines may thin a curve to different points; test_curves.py checks those.
        if "'points': 6" not in name:
            assert_rows(oracle.rows(query), duck.rows(twin))


def test_running_refuses_bad_sql(oracle):
    with pytest.raises(sa.exc.DBAPIError):
        oracle.execute("WITH a AS (SELECT 1 AS b FROM DUAL) SELECT c FROM a")


def test_it_parses_under_the_plsql_grammar(grammar_errors):
    scripts = {name: f"{sql};" for name, sql in statements().items()}
    mined = Scores("t", label="y", score=Sql("PREDICTION_PROBABILITY(model, 1 USING *)")).auc()
    for form in ("view", "table"):
        files = Export(ORACLE, form, "a_").files({"01_auc": Planned(mined._request)})
        scripts |= {f"{form} {name}": text for name, text in files.items() if name.endswith(".sql")}
    errors = dict(zip(scripts, grammar_errors(list(scripts.values())), strict=True))
    assert {name: error for name, error in errors.items() if error} == {}


def test_the_grammar_refuses_bad_sql(grammar_errors):
    bad = [
        "SELECT 1;",
        "SELECT a FROM t AS u;",
        "SELECT a::int FROM t;",
        "SELECT a FROM t LIMIT 1;",
    ]
    assert all(grammar_errors(bad))


@pytest.mark.slow
def test_it_breaks_no_rule():
    assert {name: b for name, sql in statements().items() if (b := rules.broken(sql))} == {}


@pytest.mark.parametrize(
    ("sql", "rule"),
    [
        ("SELECT TRUE AS a FROM t", "boolean literal"),
        ("SELECT a > 1 AS b FROM t", "condition as a value"),
        ("SELECT SUM((a IS NULL)) FROM t", "condition as a value"),
        ("SELECT a + 1 AS b FROM t GROUP BY b", "GROUP BY an alias or a position"),
        ("SELECT a FROM t GROUP BY 1", "GROUP BY an alias or a position"),
        ("SELECT 1 FROM t GROUP BY (SELECT b FROM u)", "subquery in GROUP BY"),
        ("SELECT a AS share FROM t", "reserved word"),
        ("SELECT *, a FROM t", "bare * beside columns"),
        ("SELECT 1", "no FROM"),
        ("SELECT a FROM t WHERE b = ''", "empty text"),
        ("SELECT a FROM t WHERE a IS NOT DISTINCT FROM b", "IS DISTINCT FROM"),
        ("SELECT CAST(a AS DOUBLE PRECISION) FROM t", "DOUBLE PRECISION"),
        ("SELECT SUM(a) FILTER (WHERE b = 1) FROM t", "FILTER"),
        (
            "SELECT a FROM t LEFT JOIN u ON a = b OR (a IS NULL AND b IS NULL)",
            "outer join on equal or both NULL",
        ),
        (
            "WITH u AS (SELECT b FROM v) SELECT a FROM t LEFT JOIN u ON DECODE(a, b, 1) = 1",
            "outer join with no equality, to rows that are not stored",
        ),
        (
            "SELECT a FROM t WHERE EXISTS (WITH u AS (SELECT b FROM v) SELECT b FROM u)",
            "steps inside EXISTS",
        ),
        (
            "SELECT CAST(CAST(a AS BINARY_DOUBLE) AS VARCHAR2(9)) FROM t",
            "binary number cast to text",
        ),
        ("SELECT a FROM t WHERE SIGN(a) = 0", "SIGN is never 0 for a binary number"),
        ("SELECT ROUND(a, 2) FROM t", "ROUND to decimals turns a binary number into a NUMBER"),
        ("SELECT SUM(a) OVER w FROM t WINDOW w AS (ORDER BY a)", "named window"),
        ("SELECT ARRAY_AGG(a) FROM t", "function ARRAY_AGG"),
        (f"SELECT a FROM t WHERE a IN {tuple(range(1001))}", "long IN list"),
        ("WITH a AS (WITH b AS (SELECT c FROM t) SELECT c FROM b) SELECT c FROM a", "nested WITH"),
    ],
    ids=lambda text: text[:30],
)
def test_the_rules_refuse_bad_sql(sql, rule):
    assert rule in rules.broken(sql)


def test_a_model_is_applied_where_its_predictors_are_in_scope():
    score = Sql("PREDICTION_PROBABILITY(model, 1 USING *)")
    sql = Scores("ml.cases", label="y", score=score).auc().sql("oracle")
    assert f"({score.text}) AS score\n    FROM ml.cases\n" in sql


@pytest.mark.parametrize(
    "source",
    ["cases", "SOURCE_ROWS", Sql("WITH cumulative AS (SELECT * FROM t) SELECT * FROM cumulative")],
)
def test_no_step_takes_a_name_of_the_source(source):
    tree = sqlglot.parse_one(Scores(source, label="y", score="p").auc().sql("oracle"), "oracle")
    names = [step.alias.lower() for step in tree.ctes]
    assert len(set(names)) == len(names)
    assert isinstance(source, Sql) or source.lower() not in names


def test_a_baseline_of_unknown_types_is_joined_on_equalities():
    query = Scores("t", score="p", by="g").stability(Scores("u", score="p", by="g"))
    joins = sqlglot.parse_one(query.sql("oracle"), "oracle").find_all(sqlglot.exp.Join)
    assert {rules._is_hashed(join) for join in joins if "edge_group" in join.sql()} == {True}


@pytest.mark.parametrize("groups", [["a", "b"], [1, 2], [0.1, 2.5], [DAY, dt.date(2026, 2, 1)]])
def test_a_printed_join_finds_each_group_and_null(oracle, groups):
    rows = {"g": [*groups, None] * 4, "p": [n / 16 for n in range(12)]}
    tables = [oracle.table(**rows), oracle.table(**rows | {"p": [p**2 for p in rows["p"]]})]
    now, before = (Scores(table, score="p", by="g") for table in tables)
    query = now.stability(before, bins=2)
    wanted = oracle.rows(query)
    printed = [
        dict(zip(wanted[0], row, strict=True)) for row in oracle.execute(query.sql("oracle"))
    ]
    assert len(wanted) == 3
    assert [float(row["psi"]) for row in printed] == pytest.approx([row["psi"] for row in wanted])


def test_every_reserved_word_is_quoted():
    assert [word for word in rules.RESERVED if ORACLE.identifier(word) == word] == []


def test_an_ampersand_matches_a_padded_column(oracle):
    table = new_name()
    oracle.execute(f"CREATE TABLE {table} (y BINARY_DOUBLE, p BINARY_DOUBLE, team CHAR(9))")
    for row in ("1, 2", "-1, 1"):
        oracle.execute(f"INSERT INTO {table} VALUES ({row}, 'R' || CHR(38) || 'D')")
    query = Scores(table, label="y", score="p", where={"team": "R&D"}).auc()
    assert "AS CHAR(3 CHAR))" in query.sql("oracle")
    assert oracle.execute(query.sql("oracle")) == [(2, 0, 1)]


def test_the_printed_text_runs(oracle):
    table = oracle.table({"p": "float32"}, y=[1, 0, 1, 0], p=[0.9, 0.7, 0.7, 0.1])
    scores = Scores(table, label="y", score="p")
    for query in (
        *(scores.auc(), scores.summary(), scores.confusion(0.7), scores.roc(), scores.lift(2)),
        *(scores.best_threshold("f1"), scores.auc(0.9), scores.counts(), scores.histogram(2)),
    ):
        wanted = oracle.rows(query)
        printed = [
            dict(zip(wanted[0], row, strict=True)) for row in oracle.execute(query.sql("oracle"))
        ]
        assert_rows([{k: v and float(v) for k, v in row.items()} for row in printed], wanted)
