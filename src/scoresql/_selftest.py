"""Every metric on a few inline rows, against answers worked out on paper."""

import math
from collections.abc import Iterator
from typing import Any

from scoresql import _runner
from scoresql._classes import Classes
from scoresql._engines.session import Session
from scoresql._errors import ScoreSqlError
from scoresql._fragments import Sql
from scoresql._query import Query
from scoresql._scores import Scores
from scoresql._text.dialects import Dialect
from scoresql._text.templates import fill

_COLUMNS = ("region", "label", "guess", "p", "single", "w")
# In the north, positives weigh 4 and negatives 6, and two scores tie. The NULL region is perfect.
_ROWS = [
    ("north", 1, 1, 0.9, 0.7, 2),
    ("north", 0, 1, 0.8, 0.7, 1),
    ("north", 1, 0, 0.6, 0.1, 1),
    ("north", 0, 0, 0.6, 0.1, 3),
    ("north", 1, 1, 0.3, 0.1, 1),
    ("north", 0, 0, 0.1, 0.1, 2),
    ("north", None, 0, 0.5, 0.1, 1),
    ("north", 1, None, None, None, 1),
    (None, 1, 1, 0.75, math.inf, 1),
    (None, 0, 0, 0.25, -math.inf, 1),
    (None, 1, None, math.nan, math.nan, 1),
]

Answers = dict[str, list[Any]]


def inline_rows(dialect: Dialect) -> Sql:
    rows = [dict(zip(_COLUMNS, row, strict=True)) for row in _ROWS]
    return Sql(fill("selftest_rows", dialect, rows=rows))


def checks(dialect: Dialect) -> dict[str, tuple[Query, Answers]]:
    """Each check's query, with the values that some of its columns must have."""
    source = inline_rows(dialect)

    def scores(**options: Any) -> Scores:
        return Scores(source, label="label", score=options.pop("score", "p"), **options)

    grouped = scores(by="region", weight="w")
    north = scores(where={"region": "north"}, weight="w")
    classes = Classes(source, label="label", predicted="guess")
    north_loss = -math.log(0.9**2 * 0.2 * 0.6 * 0.4**3 * 0.3 * 0.9**2) / 10
    return {
        "summary": (
            grouped.summary(),
            {
                "region": ["north", None],
                "n": [6, 2],
                "n_excluded": [2, 1],
                "roc_auc": [35 / 48, 1],
                "average_precision": [(2 + 3 / 7 + 1 / 2) / 4, 1],
                "ks": [1 / 2, 1],
                "brier": [0.241, 1 / 16],
                "log_loss": [north_loss, -math.log(0.75)],
            },
        ),
        "auc": (scores().auc(), {"roc_auc": [11.5 / 16]}),
        "auc, lower is positive": (scores(higher_is_positive=False).auc(), {"roc_auc": [4.5 / 16]}),
        "auc, infinite scores": (scores(score="single").auc(), {"n": [8], "roc_auc": [11.5 / 16]}),
        "auc, binned": (north.auc(bins=1000), {"roc_auc_min": [35 / 48], "roc_auc_max": [35 / 48]}),
        "confusion": (north.confusion(), {"tp": [3], "fp": [4], "f1": [6 / 11]}),
        "confusion, predicted": (scores(predicted="guess").confusion(), {"mcc": [1 / 2]}),
        "confusion, float32": (scores(score="single").confusion([0.7, 0.1]), {"tp": [2, 4]}),
        "roc": (north.roc(), {"threshold": [None, 0.9, 0.8, 0.6, 0.3, 0.1]}),
        "pr": (north.pr(), {"precision": [1, 2 / 3, 3 / 7, 1 / 2, 2 / 5]}),
        "lift": (north.lift(2), {"positives": [2.5, 1.5], "lift": [1.25, 0.75]}),
        "waterfall": (north.waterfall(2), {"response_rate": [0.5, 0.3]}),
        "auc, interval": (scores().auc(0.95), {"roc_auc_se": [math.sqrt(67 / 1536)]}),
        "auc, partial": (north.auc(max_fpr=1 / 6), {"partial_auc": [1 / 12]}),
        "best_threshold": (north.best_threshold("f1"), {"threshold": [0.9], "f1": [2 / 3]}),
        "calibration": (north.calibration(2), {"observed_rate": [1 / 3, 3 / 7], "ece": [0.25] * 2}),
        "compare": (scores().compare(Sql("1 - p")), {"difference": [7 / 16]}),
        "stability": (scores().stability(north, bins=2), {"psi": [8 / 99 * math.log(7 / 5)]}),
        "counts": (north.counts(0), {"score": [0, 1, None], "negatives": [2, 4, 0]}),
        "per_class": (classes.per_class(), {"label": [0, 1], "f1": [3 / 4, 3 / 4]}),
        "summary, multiclass": (classes.summary(), {"kappa": [1 / 2], "n_excluded": [3]}),
        "histogram": (north.histogram(5), {"negatives": [2, 0, 0, 3, 1]}),
    }


def run(session: Session) -> Iterator[tuple[str, str | None]]:
    """Each check's name, with what went wrong if it failed."""
    for name, (query, answers) in checks(session.dialect).items():
        try:
            rows = _runner.run(query._request, session, "auto").to_dicts()
        except ScoreSqlError as error:
            yield name, str(error)
            continue
        found = {column: [row[column] for row in rows] for column in answers}
        wrong = [c for c in answers if not _agree(found[c], answers[c])]
        yield name, "; ".join(f"{c} is {found[c]}, not {answers[c]}" for c in wrong) or None


def _agree(found: list[Any], wanted: list[Any]) -> bool:
    return len(found) == len(wanted) and all(
        abs(a - b) < 1e-9 if isinstance(a, float) and b is not None else a == b
        for a, b in zip(found, wanted, strict=True)
    )
