"""The Oracle text that diagnose sends. None of these checks is Oracle itself."""

import logging

import numpy as np
import pytest

from scoresql import Period, Scores
from tests.engines.oracle import rules
from tests.support.databases import new_name
from tests.support.histories import ago, history, row_of


def test_what_two_nights_send_parses_and_breaks_no_rule(oracle, grammar_errors, caplog):
    frame = history(3, 10).assign(c="R&D", w=0.5)
    table = oracle.table(**frame.to_dict("list"))
    with caplog.at_level(logging.INFO, "scoresql"):
        for weight in (None, "w"):
            store = new_name()
            scores = Scores(table, label="y", score="p", weight=weight, by=["m", Period("d")])
            for day in (ago(1), ago(0)):
                options = {"features": ["x", "c"], "id": "age", "threshold": 0.3}
                scores.diagnose(oracle.engine, **options, as_of=day, store=store)
    sent = list({one.message.partition("\n")[2] for one in caplog.records})
    queries = [one for one in sent if one.startswith("WITH") or "FROM t_" in one]
    assert all(word in "".join(queries) for word in ("LISTAGG", "ORA_HASH", "WHERE part"))
    assert {sql: broken for sql in queries if (broken := rules.broken(sql))} == {}
    errors = grammar_errors([f"{sql};" for sql in sent])
    assert {sql: error for sql, error in zip(sent, errors, strict=True) if error} == {}


def test_no_list_of_bands_is_too_long_for_listagg(oracle, duck, caplog):
    """H2 has no such limit, so the lists are measured."""
    frame = history(1, 1000, "a").assign(p=lambda f: np.exp(50 * f.x), w=lambda f: f.p**0.01 / 1e9)
    areas = []
    for db in (duck, oracle):
        scores = Scores(db.table(**frame.to_dict("list")), label="y", score="p", weight="w")
        with caplog.at_level(logging.INFO, "scoresql"):
            areas.append(row_of(scores.diagnose(db.engine), "ranking")["value"])
    [sql] = [one.message.partition("\n")[2] for one in caplog.records if "LISTAGG" in one.message]
    lists = [row[-1] for row in oracle.execute(sql)]
    assert max(map(len, lists)) <= 4000 < sum(map(len, lists)) / 2
    # A code has up to 16 characters, a weight up to 23, and each a space.
    assert max(len(one.split()) for one in lists) / 2 * 41 <= 4000
    assert areas[1] == pytest.approx(areas[0])
