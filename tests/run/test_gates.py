"""One table of cases, against the gates in Python and the same gates in dbt and a procedure."""

import datetime as dt
import random
import re
from contextlib import nullcontext
from dataclasses import replace

import pytest
import sqlalchemy as sa

from scoresql import Classes, Horizon, Period, Scores, ScoreSqlWarning, Sql, run_job
from scoresql._engines import dialect_named
from scoresql._judge.gates import Gate
from scoresql._render.plans import Planned
from scoresql._tasks.exports import dbt
from scoresql._tasks.exports.open_job import OpenJob
from scoresql._tasks.exports.procedure import Procedure
from scoresql._tasks.jobs import Task
from tests.support import shells
from tests.support.databases import new_name

# A day's labels by their AUC, best score first. "." waits for labels, and "-" has no rows.
LABELS = {"1": [1, 1, 0, 0], "7": [1, 0, 1, 0], "0": [0, 0, 1, 1], "?": [1] * 4, ".": [None] * 4}
# A third or a fifth of the labels, with an AUC of 0 or 1.
LABELS |= {"y": [0, 1, *[None] * 4], "s": [1, 0, *[None] * 4], "z": [0, 1, *[None] * 8]}
FIRST, FLOOR = dt.date(2026, 1, 1), "roc_auc > 0.5"
FALL = "roc_auc >= previous - 0.03"
# The days of each group, the metric, the gate, and the groups that fail.
CASES = [
    ({"a": "100", "b": "-17", "c": "-1?"}, "auc", FALL, "bc"),
    ({"a": "1111", "b": "11.."}, "auc", FALL, ""),
    ({"a": "1111", "b": "11.."}, "auc", "roc_auc > 0.5", ""),
    ({"a": "1111", "b": "17.."}, "auc", FALL, "b"),
    ({"a": "1111", "b": "1.1."}, "auc", "roc_auc > 0.5", "b"),
    ({"a": "111.", "b": "11--"}, "auc", FALL, "b"),
    ({"a": "1111", "b": "1---"}, "auc", FALL, ""),
    ({"a": "1111", "b": "...."}, "auc", "roc_auc > 0.5", ""),
    ({"a": "1111111", "b": "11111--"}, "pairs", FALL, "b"),
    ({"a": "11111.", "b": "111.--"}, "auc", FALL, "b"),
    ({"a": "1-0"}, "auc", FALL, ""),
    ({"a": "110.", "b": "111."}, "rolling", FALL, "a"),
    ({"a": "11..", "b": "10.."}, "confusion", "tp >= 1", "b"),
    ({"a": "1111", "b": "10..", "c": "111."}, "lift", "lift >= 0.5 * previous", "b"),
    ({"a": "11..", "b": "111-"}, "volume", "n >= 0.5 * previous", "b"),
    # Young labels wait, and a steady sample does not.
    ({"a": "111yy", "b": "sssyy", "c": "11y1y", "d": "11.1y"}, "auc", FLOOR, "bd"),
    # A new model's shares still rise with age.
    ({"a": "yyzzzz", "b": "yyyyzz"}, "auc", FLOOR, "b"),
    ({"a": "111yy", "b": "ssssy", "c": "110y."}, "auc", FALL, "bc"),
    ({"a": "1ssssss", "b": "1sssssy"}, "auc", FLOOR, "b"),
    ({"a": "y", "b": "yy", "c": "0"}, "auc", FLOOR, "bc"),
    ({"a": "11y", "b": "10y"}, "lift", "lift >= 0.5 * previous", "b"),
    # Labels may take 30 days.
    ({"a": "11" + "." * 30, "b": "1" + "." * 31, "c": "." * 32}, "auc", FLOOR, "bc"),
    ({"a": "11" + "." * 30, "b": "1" + "." * 31}, "auc", FALL, "b"),
    ({"a": "11" + "." * 30, "b": "1" + "." * 31}, "confusion", "fp <= 2", "b"),
    ({"a": "1" * 12 + "s" * 30, "b": "1" * 11 + "s" * 31}, "auc", FLOOR, "b"),
    ({"a": "11" + "." * 30}, "lift", "lift >= 0", ""),
    ({"a": "1" + "." * 31}, "lift", "lift >= 0", "a"),
    ({"a": "11" + "." * 31}, "lift", "lift >= 0.5 * previous", "a"),
    ({"a": "1" + "." * 31}, "volume", "n >= 4", ""),
    # With a horizon of two days, as of 5 January, the first three days are mature.
    ({"a": "11100", "b": "11011", "c": "11...", "d": "---00"}, "horizon", FLOOR, "bc"),
    ({"a": "11100", "b": "11011", "c": "11...", "d": "11s.."}, "horizon", FALL, "bcd"),
    # The week of 5 January is mature only in part.
    ({"a": "1111000", "b": "0000111"}, "weeks", FLOOR, "b"),
    ({"a": "11100", "b": "11..."}, "today", FLOOR, "ab"),
]
HORIZONS = {
    "horizon": Horizon("d", 2, as_of="2026-01-05"),
    "weeks": Horizon("d", 2, as_of="2026-01-12"),
    "today": Horizon("d", 2),
}


def table(db, days):
    rows = [
        (group, FIRST + dt.timedelta(day), label, 4 - place)
        for group, marks in days.items()
        for day, mark in enumerate(marks)
        for place, label in enumerate(LABELS.get(mark, []))
    ]
    return db.table(**dict(zip("gdyp", map(list, zip(*rows, strict=True)), strict=True)))


def query_of(source, metric):
    every, rolling = (
        "week" if metric == "weeks" else "day",
        {"rolling": 7, "pairs": 2}.get(metric, 1),
    )
    by = ["g", Period("d", every, rolling=rolling)]
    scores = Scores(source, label="y", score="p", by=by, horizon=HORIZONS.get(metric))
    queries = {"confusion": scores.confusion(3), "lift": scores.lift(2), "volume": scores.volume()}
    return queries.get(metric, scores.auc())


def failing(lines):
    return "".join(sorted({re.search(r"g=(\w)", line)[1] for line in lines}))


@pytest.mark.parametrize("engine", ["pg", "duck"])
@pytest.mark.parametrize(("days", "metric", "gate", "wanted"), CASES)
def test_python_and_sql_fail_the_same_groups(request, engine, days, metric, gate, wanted):
    db = request.getfixturevalue(engine)
    query = query_of(table(db, days), metric)
    assert failing(db.run(query).failures(gate)) == wanted
    assert failing_in_dbt(db, query, gate) == wanted


def failing_in_dbt(db, query, gate):
    model, gates = new_name(), [Gate.parsed(gate, query._request)]
    files = dbt.files({model: (Planned(query._request), gates)}, dialect_named(db.dialect))
    texts = {path: re.sub(r"{{ ref\('(\w+)'\) }}", r"\1", text) for path, text in files.items()}
    db.execute(f"CREATE TABLE {model} AS {texts[f'models/{model}.sql']}")
    rows = db.execute(texts[f"tests/{model}_gate_1.sql"])
    return "".join(sorted({row[0] for row in rows}))


@pytest.mark.parametrize(("days", "metric", "gate", "wanted"), CASES)
def test_a_procedure_fails_the_same_groups(pg, days, metric, gate, wanted):
    request, dialect = query_of(table(pg, days), metric)._request, dialect_named("postgresql")
    tasks = [Task(request, None, [Gate.parsed(gate, request)])]
    job = OpenJob(tasks, tasks, [], {}, [], [])
    procedure = Procedure(new_name(), job, [Planned(request)], "nobody", dialect)
    alone, message = (
        replace(pg, engine=pg.engine.execution_options(isolation_level="AUTOCOMMIT")),
        "",
    )
    alone.execute(";".join(procedure.definition()))
    try:
        alone.execute(procedure.call())
    except sa.exc.DBAPIError as error:
        message = str(error.orig)
    assert ("Failed gates" in message) == bool(message)
    assert failing(re.findall(r"g=\w", message)) == wanted


@pytest.mark.parametrize("seed", range(len(CASES)))
def test_python_and_sql_agree_on_random_histories(duck, seed):
    draw = random.Random(seed)
    days = {
        group: draw.choice("11y") + "".join(draw.choices("11170?ysz..--", k=4))
        for group in "abcdef"
    }
    days = {group: marks + draw.choice(".y-") * (seed % 2 * 28) for group, marks in days.items()}
    _, metric, gate, _ = CASES[seed]
    query = query_of(table(duck, days), metric)
    assert failing_in_dbt(duck, query, gate) == failing(duck.run(query).failures(gate)), days


def test_every_plan_tells_the_share_of_labels(db):
    source = table(db, {"a": "171", "b": "1s."})
    options = {"label": "y", "by": ["g", Period("d", rolling=2)]}
    scores, baseline = Scores(source, score="p", **options), Scores(source, label="y", score="p")
    queries = [scores.auc(), scores.confusion(3), scores.summary(0.9), scores.change(baseline)]
    queries += [scores.compare("p"), scores.information("p", bins=2), scores.lift(1)]
    for query in [*queries, Classes(source, predicted="y", **options).summary()]:
        found = db.run(query)._table
        assert found.label_shares == pytest.approx([1, 1, 1, 1, 1 / 3, 0])
        assert found.last_period == (dt.date(2026, 1, 3) if found.request.row_keys else None)
    average = db.run(scores.auc().average("g", weight="positives"))._table
    assert average.label_shares == pytest.approx([1, 2 / 3, 0.5])


def test_a_stray_row_makes_no_labels_late(pg):
    source = table(pg, {"a": "11..."})
    pg.execute(f"INSERT INTO {source} VALUES ('a', '2262-01-01', NULL, 1), ('a', NULL, NULL, 1)")
    query = query_of(source, "auc")
    assert (pg.run(query).failures(FLOOR), failing_in_dbt(pg, query, FLOOR)) == ([], "")


def test_a_horizon_on_another_column_allows_for_the_length_of_a_period(duck):
    def failures(as_of):
        source = table(duck, {"a": "1" * (as_of - dt.timedelta(40) - FIRST).days + "." * 41})
        horizon = Horizon("d", 41, as_of=as_of)
        by = Period(Sql("DATE_TRUNC('month', d)"), "month")
        return duck.run(Scores(source, label="y", score="p", by=by, horizon=horizon).auc())

    assert failures(dt.date(2026, 5, 1)).failures(FLOOR) == []


@pytest.mark.parametrize(("days", "is_late"), [(29, False), (30, True)])
def test_a_job_with_no_label_at_all_saves_its_volume_and_fails_in_time(
    pg, cli, tmp_path, days, is_late
):
    name = new_name()
    source = pg.table(
        {"y": "integer"}, d=[FIRST, FIRST + dt.timedelta(days - 1)], y=[None, None], p=[0.2, 0.4]
    )
    (job := tmp_path / f"{name}.toml").write_text(
        f"""version = 1
        scores = {{ source = "{source}", label = "y", score = "p", period = "d" }}
        metric = [
            {{ name = "auc", require = "{FLOOR}" }}, {{ name = "volume", into = "{name}_v" }}
        ]"""
    )
    assert bool(run_job(job, pg.engine).failures) == is_late
    cli("export", job, "--dialect=postgresql", "--as=procedure", "--out=sql")
    shells.psql(pg, (tmp_path / "sql" / "02_procedure.sql").read_text())
    alone = replace(pg, engine=pg.engine.execution_options(isolation_level="AUTOCOMMIT"))
    with pytest.raises(sa.exc.DBAPIError, match="labels are late") if is_late else nullcontext():
        alone.execute(f"CALL {name}()")
    assert pg.execute(f"SELECT COUNT(*) FROM {name}_v") == [(4,)]


def test_late_labels_are_named_once_and_a_job_may_allow_longer(duck, tmp_path):
    source, job = table(duck, {"a": "11" + "." * 85}), tmp_path / "job.toml"
    assert duck.run(query_of(source, "auc")).failures(FLOOR) == [
        "roc_auc > 0.5 fails for g=a, period=2026-01-03: its labels are late, after 30 days. "
        "If they take longer, give a horizon"
    ]
    job.write_text(
        f"""version = 1
        scores = {{ source = "{source}", label = "y", score = "p", period = "d" }}
        metric = [{{ name = "auc", require = "{FLOOR}" }}]
        diagnose = {{ as_of = 2026-03-28, limits = {{ labels = 90 }} }}"""
    )
    assert run_job(job, duck.engine).failures == []


def test_a_group_without_any_label_is_said_to_be_unjudged(duck):
    result = duck.run(query_of(table(duck, {"a": "11", "b": ".."}), "auc"))
    with pytest.warns(ScoreSqlWarning, match="not judged for g=b: no period has enough labels yet"):
        assert result.failures("roc_auc > 0.5") == []
