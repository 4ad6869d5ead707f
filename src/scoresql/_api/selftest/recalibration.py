"""Fits each kind of map to generated rows, and runs its expression."""

from collections.abc import Iterator
from functools import partial

from scoresql._api.scores import Scores
from scoresql._api.selftest.answers import Check
from scoresql._api.selftest.rows import generated_rows
from scoresql._engines.session import Session
from scoresql._judge.recalibration import METHODS
from scoresql._metrics.recalibration import bands
from scoresql._model.fragments import Sql
from scoresql._run import runner
from scoresql._tasks.recalibrate import recalibrated

# The true chance is p. This score has twice its log odds, so the slope is a half.
_OVERCONFIDENT = Sql("p * p / (p * p + (1 - p) * (1 - p))")


def checks(session: Session) -> Iterator[Check]:
    for method in METHODS:
        yield f"recalibrate, {method}", partial(_wrong_map, method, session)


def _wrong_map(method: str, session: Session) -> str | None:
    rows = generated_rows(session.dialect, 1)
    scores = Scores(rows, label="label", score=_OVERCONFIDENT)
    found = recalibrated(bands(scores._cases), method, session)
    [fit] = found.table.to_dicts()
    mapped = Scores(rows, label="label", score=Sql(found.expression(session.dialect)))
    [summary] = runner.run(mapped.summary()._request, session).to_dicts()
    # True chances that are spread evenly have a Brier score of 1/6. Before the map it is 0.178.
    if abs(fit["slope"] - 0.5) < 0.03 and abs((summary["brier"] or 0) - 1 / 6) < 0.004:
        return None
    return f"the slope is {fit['slope']}, and the Brier score after the map {summary['brier']}"
