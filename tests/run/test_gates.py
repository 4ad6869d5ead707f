"""One table of cases, against the gates in Python and the same gates as dbt tests."""

import datetime as dt
import re

import pytest

from scoresql import Classes, Period, Scores, ScoreSqlWarning
from scoresql._engines import dialect_named
from scoresql._judge.gates import Gate
from scoresql._render.plans import Planned
from scoresql._tasks import dbt
from tests.support.databases import new_name

# A day's labels by their AUC, best score first. "." waits for labels, and "-" has no rows.
LABELS = {"1": [1, 1, 0, 0], "7": [1, 0, 1, 0], "0": [0, 0, 1, 1], "?": [1] * 4, ".": [None] * 4}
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
]


def table(db, days):
    rows = [
        (group, dt.date(2026, 1, day), label, 4 - place)
        for group, marks in days.items()
        for day, mark in enumerate(marks, 1)
        for place, label in enumerate(LABELS.get(mark, []))
    ]
    return db.table(**dict(zip("gdyp", map(list, zip(*rows, strict=True)), strict=True)))


def query_of(source, metric):
    by = ["g", Period("d", rolling={"rolling": 7, "pairs": 2}.get(metric, 1))]
    scores = Scores(source, label="y", score="p", by=by)
    queries = {"confusion": scores.confusion(3), "lift": scores.lift(2), "volume": scores.volume()}
    return queries.get(metric, scores.auc())


def failing(lines):
    return "".join(sorted({re.search(r"g=(\w)", line)[1] for line in lines}))


@pytest.mark.parametrize("engine", ["pg", "duck"])
@pytest.mark.parametrize(("days", "metric", "gate", "wanted"), CASES)
def test_python_and_sql_fail_the_same_groups(request, engine, days, metric, gate, wanted):
    db, model = request.getfixturevalue(engine), new_name()
    query = query_of(table(db, days), metric)
    assert failing(db.run(query).failures(gate)) == wanted
    gates = [Gate.parsed(gate, query._request)]
    files = dbt.files({model: (Planned(query._request), gates)}, dialect_named(db.dialect))
    texts = {path: re.sub(r"{{ ref\('(\w+)'\) }}", r"\1", text) for path, text in files.items()}
    db.execute(f"CREATE TABLE {model} AS {texts[f'models/{model}.sql']}")
    rows = db.execute(texts[f"tests/{model}_gate_1.sql"])
    assert "".join(sorted({row[0] for row in rows})) == wanted


def test_every_plan_tells_which_periods_have_labels(db):
    source = table(db, {"a": "171", "b": "17."})
    options = {"label": "y", "by": ["g", Period("d", rolling=2)]}
    scores, baseline = Scores(source, score="p", **options), Scores(source, label="y", score="p")
    queries = [scores.auc(), scores.confusion(3), scores.summary(0.9), scores.change(baseline)]
    queries += [scores.compare("p"), scores.information("p", bins=2), scores.lift(1)]
    for query in [*queries, Classes(source, predicted="y", **options).summary()]:
        assert db.run(query)._table.has_labels == [True] * 5 + [False]
    assert db.run(scores.auc().average("g", weight="positives"))._table.has_labels == [True] * 3


def test_a_group_without_any_label_is_said_to_be_unjudged(duck):
    result = duck.run(query_of(table(duck, {"a": "11", "b": ".."}), "auc"))
    with pytest.warns(ScoreSqlWarning, match="not judged for g=b: no period has a label yet"):
        assert result.failures("roc_auc > 0.5") == []
