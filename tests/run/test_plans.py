"""Python's choice of a plan changes the speed, never the result."""

import logging

import duckdb
import numpy as np
import pytest

from scoresql import Classes, Period, Scores, ScoreSqlError, Sql
from scoresql._run import runner
from scoresql._steps.plans.tuning import TUNING
from scoresql._tasks import jobs
from tests.support import expected
from tests.support.cases import Table, assert_rows
from tests.support.databases import new_name

ROWS = 400


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(TUNING, "sample_rows", 100)
    monkeypatch.setattr(TUNING, "cached_rows", 100)


def table(prevalence=0.1, decimals=3, groups=0, is_sorted=False):
    random = np.random.default_rng(0)
    label = (random.random(ROWS) < prevalence) * 1
    label = np.sort(label) if is_sorted else label
    score = (random.random(ROWS) * 0.8 + 0.2 * label).round(decimals)
    by = [f"g{i % groups:03}" for i in range(ROWS)] if groups else None
    return Table(label.tolist(), score.tolist(), by=by)


def areas(rows):
    return [s.key | {"n": s.n, "roc_auc": expected.roc_auc(s)} for s in rows.samples()]


@pytest.mark.parametrize(
    ("shape", "metric", "mark"),
    [
        ({}, "auc", "sorted_positive_scores"),
        ({"prevalence": 0.9}, "auc", "sorted_negative_scores"),
        ({"prevalence": 0.5}, "auc", "passes"),
        ({"is_sorted": True}, "auc", "class_scores"),
        ({"groups": 3}, "auc", "class_scores"),
        ({"groups": 200, "prevalence": 0.9}, "auc", "class_scores"),
        ({"decimals": 1}, "auc", "tallies"),
        ({}, "summary", "sorted_negative_scores"),
        ({"groups": 3}, "summary", "class_scores"),
    ],
)
def test_each_shape_gets_its_plan_and_the_same_area(pg, shape, metric, mark):
    rows = table(**shape)
    query = getattr(rows.on(pg), metric)()
    pg.execute(f"ANALYZE {query._request.cases.source}")
    assert f"\n{mark} AS" in query.sql("postgresql", db=pg.engine)
    assert_rows(pg.rows(query), areas(rows))


def test_curves_are_banded_unless_the_groups_are_many(pg):
    assert "open_bands" in table(groups=3).on(pg).roc().sql("postgresql", db=pg.engine)
    assert "open_bands" not in table(groups=200).on(pg).roc().sql("postgresql", db=pg.engine)


@pytest.mark.parametrize(
    "call", [Scores.auc, Scores.summary, lambda s: s.auc(0.9), lambda s: s.compare("other")]
)
def test_past_the_limit_of_an_array_another_plan_takes_over(pg, monkeypatch, caplog, call):
    rows = table()
    query = call(rows.on(pg, other=rows.score[::-1]))
    wanted = query.run(pg.engine, plan="portable").to_dicts()
    monkeypatch.setattr(TUNING, "array_rows", 20)
    assert pg.execute(query.sql("postgresql", plan="fast")) == []
    with caplog.at_level(logging.INFO, "scoresql"):
        assert_rows(pg.rows(query), wanted)
    assert "sorted_" in caplog.text
    query.save(pg.engine, saved := new_name())
    assert pg.execute(f"SELECT roc_auc FROM {saved}") == [(pytest.approx(wanted[0]["roc_auc"]),)]


@pytest.mark.parametrize(
    "call",
    [
        Scores.auc,
        lambda s: s.summary(0.9),
        lambda s: s.stability(s, detail=True),
        lambda s: s.drift(["other", "score"], s, detail=True),
        lambda s: s.segments(["other", "score"], bins=2, min_cases=1),
        lambda s: s.change(s),
    ],
)
@pytest.mark.parametrize("most", [20, ROWS - 1, ROWS, 2 * ROWS - 1, 2 * ROWS])
def test_the_arrays_of_groups_give_all_rows_or_none(pg, monkeypatch, call, most):
    rows = table(groups=3, prevalence=0.3)
    query = call(rows.on(pg, other=rows.score[::-1]))
    wanted = query.run(pg.engine, plan="portable").to_dicts()
    monkeypatch.setattr(TUNING, "gathered_values", most)
    printed = pg.execute(query.sql("postgresql", plan="fast"))
    assert len(printed) in ({0} if most < ROWS else {0, len(wanted)})
    assert_rows(pg.rows(query), wanted)
    if printed:
        assert [row[-1] for row in printed] == pytest.approx([[*w.values()][-1] for w in wanted])


def test_segments_past_the_limit_keep_their_bins_where_the_fast_plan_is_asked_for(pg, monkeypatch):
    monkeypatch.setattr(TUNING, "sample_rows", 300)
    monkeypatch.setattr(TUNING, "gathered_values", ROWS // 2)
    rows = table(groups=101, prevalence=0.5, decimals=9)
    query = rows.on(pg).segments(["score"], bins=2, min_cases=1)
    pg.execute(f"ANALYZE {query._request.cases.source}")
    assert len(query.run(pg.engine, plan="fast")) == 202


def test_the_portable_plan_takes_over_where_many_features_exhaust_duckdbs_memory():
    names = [f"x{number}" for number in range(100)]
    columns = ", ".join(f"i AS {name}" for name in names)
    with duckdb.connect(config={"memory_limit": "128MB", "threads": 2}) as db:
        db.execute(f"CREATE TABLE t AS SELECT {columns} FROM range(300) AS numbers(i)")
        assert Scores("t").drift(names, Scores("t")).run(db)["psi"] == [0] * 100


@pytest.mark.parametrize("call", [Scores.auc, Scores.summary])
@pytest.mark.parametrize("most", [20, ROWS])
def test_a_view_is_computed_twice_on_either_side_of_the_limit(pg, monkeypatch, caplog, call, most):
    rows, view = table(), new_name()
    source = rows.on(pg)._cases.source
    pg.execute(f"ANALYZE {source}")
    pg.execute(f"CREATE VIEW {view} AS SELECT * FROM {source}")
    monkeypatch.setattr(TUNING, "array_rows", most)
    monkeypatch.setattr(TUNING, "gathered_values", most)
    with caplog.at_level(logging.INFO, "scoresql"):
        [found] = pg.rows(call(Scores(view, label="label", score="score")))
    assert found["roc_auc"] == pytest.approx(areas(rows)[0]["roc_auc"])
    sent = [text for text in caplog.messages if f"FROM {view}" in text]
    computing = [text for text in sent if "EXPLAIN" not in text and "LIMIT 0" not in text]
    assert len(computing) == 2
    assert ("ARRAY(" in computing[1]) == (most == ROWS)


def test_groups_are_gathered_in_parallel_where_the_server_can(pg):
    [(release,)] = pg.execute("SELECT CURRENT_SETTING('server_version_num')::INT / 10000")
    statement = table(groups=3).on(pg).auc().sql("postgresql", db=pg.engine)
    assert ("LIMIT" in statement) == (release < 16)


def test_only_a_statement_that_gathers_arrays_gets_more_memory(pg):
    scores = table(groups=3).on(pg)
    source, seen = scores._cases.source, Sql("CURRENT_SETTING('work_mem')")
    grouped = Scores(source, label="label", score="score", by={"memory": seen})
    with pg.engine.connect() as connection:
        connection.exec_driver_sql("SET work_mem = '5MB'")
        tasks = [jobs.Task(query._request, None, ()) for query in (grouped.auc(), grouped.volume())]
        outcomes = jobs.run(tasks[:1], connection, None) + jobs.run(tasks[1:], connection, None)
        assert [outcome.table.rows[0][0] for outcome in outcomes] == ["128MB", "5MB"]
        assert connection.exec_driver_sql("SHOW work_mem").scalar() == "5MB"
        connection.invalidate()


@pytest.mark.parametrize(
    ("pays", "own", "seen"), [(True, "on", "on"), (True, "off", "off"), (False, "on", "off")]
)
def test_a_statement_is_compiled_where_that_pays_and_the_session_allows(
    pg, monkeypatch, pays, own, seen
):
    monkeypatch.setattr(runner, "pays_to_compile", lambda *_: pays)
    source, by = table().on(pg)._cases.source, {"jit": Sql("CURRENT_SETTING('jit')")}
    query = Scores(source, label="label", score="score", by=by).confusion()
    with pg.engine.connect() as connection:
        connection.exec_driver_sql(f"SET jit = {own}; SET jit_inline_above_cost = 7")
        assert query.run(connection)["jit"] == [seen]
        query.save(connection, saved := new_name())
        settings = "CURRENT_SETTING('jit'), CURRENT_SETTING('jit_inline_above_cost')"
        after = connection.exec_driver_sql(f"SELECT jit, {settings} FROM {saved}")
        assert after.all() == [(seen, own, "7")]
        connection.invalidate()


@pytest.mark.parametrize("decimals", [1, 9])
def test_balanced_classes_are_looked_up_in_order_with_ties_and_infinities(
    pg, monkeypatch, decimals
):
    monkeypatch.setattr(TUNING, "many_scores", 0)
    rows = table(prevalence=0.5, decimals=decimals)
    rows.score[:12] = [-np.inf, np.inf, 0.0, -0.0, 5e-324, None] * 2
    query = rows.on(pg).auc()
    pg.execute(f"ANALYZE {query._request.cases.source}")
    assert "passes AS" in query.sql("postgresql", db=pg.engine)
    assert_rows(pg.rows(query), areas(rows))


def test_rolling_windows_repeat_counts_and_not_rows():
    scores = Scores("t", label="y", score="p", by=Period("d", rolling=7))
    for query in (scores.auc(), scores.volume(), scores.confusion()):
        text = query.sql("oracle")
        assert text.index("GROUP BY") < text.index("CONNECT BY")


def test_an_unknown_plan_is_refused(duck):
    with pytest.raises(ScoreSqlError, match="Did you mean 'fast'"):
        table().on(duck).auc().run(duck.engine, plan="fats")


CALLS = {
    "auc": Scores.auc,
    "summary": Scores.summary,
    "lift": Scores.lift,
    "roc": lambda s: s.roc(5),
    "histogram": Scores.histogram,
    "binned": lambda s: s.auc(bins=10),
    "interval": lambda s: s.auc(0.9),
    "compare": lambda s: s.compare(Sql("1 - score")),
    "best": lambda s: s.best_threshold("f1"),
}


@pytest.fixture
def counted_view(pg):
    """A view, and a list that gets an entry each time the view is computed."""
    name, computed = new_name(), []
    pg.execute(
        f"CREATE FUNCTION {name}() RETURNS SETOF {(source := table().on(pg)._cases.source)} STABLE"
        f" LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'read'; RETURN QUERY TABLE {source}; END $$;"
        f"CREATE VIEW {name} AS SELECT * FROM {name}()"
    )
    with pg.engine.connect() as connection:
        connection.connection.driver_connection.add_notice_handler(computed.append)
        yield Scores(name, label="label", score="score"), connection, computed
        connection.invalidate()


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_view_is_computed_twice_at_most(counted_view, call):
    scores, connection, computed = counted_view
    call(scores).run(connection)
    assert 1 <= len(computed) <= 2


def test_a_report_computes_a_view_once_and_leaves_nothing(counted_view, tmp_path):
    scores, connection, computed = counted_view
    scores.report(connection, tmp_path / "report.html")
    assert len(computed) == 1
    temporary = "SELECT 1 FROM pg_class WHERE relnamespace = pg_my_temp_schema()"
    assert connection.exec_driver_sql(temporary).all() == []
    assert "scoresql_copy" not in (tmp_path / "report.html").read_text()


def test_a_report_needs_no_temporary_table(counted_view, tmp_path):
    scores, connection, _ = counted_view
    connection.exec_driver_sql("SET TRANSACTION READ ONLY")
    scores.report(connection, tmp_path / "report.html")
    assert f"{ROWS} cases" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "where", [lambda: None, lambda: {"label": [0, 1]}, lambda: Sql("score > :low", low=0.1)]
)
def test_a_job_computes_a_view_once(counted_view, where):
    scores, connection, computed = counted_view

    def filtered():
        return Scores(scores._cases.source, label="label", score="score", where=where())

    requests = [call(filtered())._request for call in CALLS.values()]
    outcomes = jobs.run([jobs.Task(request, None, ()) for request in requests], connection, None)
    assert len(computed) == 1
    for call, found in zip(CALLS.values(), outcomes, strict=True):
        assert_rows(found.table.to_dicts(), call(filtered()).run(connection).to_dicts())


def test_filters_that_differ_in_a_value_share_no_copy(counted_view):
    scores, connection, _ = counted_view
    view, limits = scores._cases.source, (0.2, 0.2, 0.6, 0.6)
    queries = [
        Scores(view, label="label", score="score", where=Sql("score > :low", low=low)).auc()
        for low in limits
    ]
    outcomes = jobs.run([jobs.Task(q._request, None, ()) for q in queries], connection, None)
    sizes = [outcome.table.to_dicts()[0]["n"] for outcome in outcomes]
    assert sizes == [sum(score > low for score in table().score) for low in limits]


@pytest.mark.slow
def test_no_plan_needs_fresh_statistics(pg, monkeypatch):
    """The planner expects one row of the new day. A nested loop would then compare all pairs."""
    monkeypatch.setattr(TUNING, "sample_rows", 20_000)
    name, rows = (
        new_name(),
        "SELECT i, i % 2, RANDOM(), RANDOM(), i % 20000, {} FROM GENERATE_SERIES({}) i",
    )
    pg.execute(
        f"CREATE TABLE {name} (id INT, y INT, p FLOAT8, q FLOAT8, g INT, day INT)"
        f" WITH (autovacuum_enabled = FALSE); INSERT INTO {name} {rows.format(1, '1, 1000')};"
        f" ANALYZE {name}; INSERT INTO {name} {rows.format(2, '1001, 61000')}"
    )
    new = {"label": "y", "score": "p", "where": {"day": 2}}
    grouped, whole = Scores(name, by="g", **new), Scores(name, **new)
    for query in (
        Scores.joined(name, name, on="id", **new).auc(),
        grouped.stability(grouped),
        grouped.stability(whole),
        grouped.drift("q", whole),
        grouped.drift("q", grouped, bins=2),
        grouped.estimated(grouped, bins=2).auc().average("g", weight="positives"),
        grouped.summary(),
        grouped.auc(0.9),
        grouped.histogram(2),
        grouped.lift(2),
        Classes(name, label="y", predicted="y", by="g", where={"day": 2}).confusion(),
    ):
        assert len(query.run(pg.engine, timeout=60))


@pytest.mark.parametrize(
    ("engine", "rows"),
    [
        ("pg", "SELECT * FROM {} ORDER BY RANDOM() LIMIT 200"),
        ("pg", "SELECT * FROM {} TABLESAMPLE BERNOULLI (60) LIMIT 200"),
        ("duck", "SELECT * FROM {} USING SAMPLE 200 ROWS"),
    ],
)
def test_14_all_numbers_come_from_one_set_of_rows(request, monkeypatch, engine, rows):
    monkeypatch.setattr(TUNING, "band_bits", 3)
    db, view = request.getfixturevalue(engine), new_name()
    source = table().on(db)._cases.source
    db.execute(f"CREATE VIEW {view} AS {rows.format(source)}")
    scores = Scores(view, label="label", score="score")
    for _ in range(5):
        assert db.column(scores.lift(), "total") == pytest.approx([20] * 10)
        printed = db.execute(scores.lift().sql(db.dialect, plan="fast"))
        assert [row[3] for row in printed] == pytest.approx([20] * 10)
        [(n, *_)] = db.execute(scores.auc().sql(db.dialect, plan="fast"))
        assert n == 200
        summary = db.one(scores.summary())
        assert summary["n"] == summary["positives"] + summary["negatives"] == 200
        assert 0 <= summary["ks"] <= 1
    drawn = Scores(source, label="label", score="score", where=Sql("RANDOM() < 0.5"))
    totals = db.column(drawn.lift(), "total")
    assert totals == pytest.approx([totals[0]] * 10)


def test_neither_a_views_subquery_nor_waiting_days_cost_a_third_read(counted_view):
    scores, connection, computed = counted_view
    name, days = new_name(), "GENERATE_SERIES(0, 3) i"
    connection.exec_driver_sql(
        f"CREATE VIEW {name} AS SELECT CURRENT_DATE + i / 2 AS d, CASE WHEN i < 2 THEN i END AS y,"
        f" i AS p FROM {days} WHERE (SELECT COUNT(*) FROM {scores._cases.source}) > 0"
    )
    result = Scores(name, label="y", score="p", by=Period("d")).auc().run(connection)
    assert (len(result), result.failures("roc_auc = 1"), len(computed)) == (2, [], 2)


def test_two_spellings_of_the_negative_label_are_one_class_in_a_groups_arrays(pg):
    rows, name = table(groups=2, prevalence=0.3), new_name()
    spelled = "CASE WHEN label = 1 THEN 1 WHEN score < 0.4 THEN 0.0 ELSE 0.00 END"
    source = rows.on(pg)._cases
    pg.execute(f"CREATE TABLE {name} AS SELECT *, {spelled} AS y FROM {source.source}")
    query = Scores(name, label="y", score="score", positive=1, by=source.by).auc()
    found = [row[-1] for row in pg.execute(query.sql("postgresql", plan="fast"))]
    assert found == pytest.approx([row["roc_auc"] for row in areas(rows)])
