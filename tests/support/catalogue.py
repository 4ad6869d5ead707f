"""Every metric with every option, found from the signatures: a new metric joins by itself, and a
new option needs a value in SAMPLES."""

import inspect

from scoresql import Classes, Query, Scores, Sql

SAMPLES = {
    "baseline": [],
    "ci": [{"ci": 0.9}],
    "decimals": [{"decimals": 1}],
    "detail": [{"detail": True}],
    "fn_cost": [],
    "fp_cost": [{"goal": "cost", "fp_cost": 1, "fn_cost": 3}],
    "goal": [{"goal": "youden"}, {"goal": "prevalence"}],
    "k": [{"goal": "top", "k": 4}],
    "max_fpr": [{"max_fpr": 0.3}],
    "min_precision": [{"goal": "recall", "min_precision": 0.6}],
    "min_recall": [{"goal": "precision", "min_recall": 0.6}],
    "other_higher_is_positive": [{"other_higher_is_positive": False}],
    "other_score": [],
    "strategy": [{"strategy": "quantile"}],
    "beta": [{"beta": 2}],
    "bins": [{"bins": 3}],
    "depths": [{"depths": [0.1, 0.5]}],
    "points": [{"points": None}, {"points": 6}],
    "range": [{"range": (0.1, 0.7)}],
    "threshold": [{"threshold": 0.6}, {"threshold": [0.6, 0.25]}],
    "ties": [{"ties": "keep"}],
}
ROWS = {
    "y": [1, 0, 1, 0, 1, 0, 1, 0, 0, 1, None, 2],
    "p": [0.9, 0.8, 0.6, 0.6, 0.3, 0.1, 0.7, 0.2, 0.75, 0.95, 0.5, 0.4],
    "q": [0.8, 0.3, 0.2, 0.6, 0.9, 0.1, 0.4, 0.5, 0.25, 0.35, 0.5, 0.4],
    "guess": [1, 1, 0, 0, 1, 0, 1, 0, 1, 1, 0, 2],
    "w": [2.0, 1.0, 1.0, 3.0, 1.0, 2.0, 1.0, 1.0, 0.5, 2.0, 1.0, 1.0],
    "Region": [*["north"] * 6, *[None] * 6],
}


def metrics(kind):
    members = inspect.getmembers(kind, inspect.isfunction)
    return {
        name: list(inspect.signature(method).parameters.values())[1:]
        for name, method in members
        if not name.startswith("_") and inspect.signature(method).return_annotation is Query
    }


def descriptions(table):
    """The plainest description of the table, and one with every option on."""
    plain = Scores(table, label="y", score="p", where=Sql("y < 2"))
    options = {"by": "Region", "weight": "w", "predicted": "guess", "higher_is_positive": False}
    full = Scores(table, label="y", score=Sql("1 - p"), positive=1, negative=0, **options)
    probabilities = {0: "q", 1: "p", 2: Sql("1 - p - q")}
    return {
        "plain": plain,
        "full": full,
        "predicted": Classes(table, label="y", predicted="guess"),
        "likeliest": Classes(
            table, label="y", probabilities=probabilities, by="Region", weight="w"
        ),
    }


def queries(table):
    """A name and a query for each metric and option, on a table of ROWS."""
    for title, cases in descriptions(table).items():
        for name, parameters in metrics(type(cases)).items():
            needed = {"goal": "f1", "other_score": "q", "baseline": Scores(table, score="q")}
            given = {p.name: needed[p.name] for p in parameters if p.default is p.empty}
            for options in [{}, *(sample for p in parameters for sample in SAMPLES[p.name])]:
                if "max_fpr" in options and "goal" in given:
                    options = {"goal": "recall", **options}
                # A scorecard has no calibration.
                if (title, name) != ("full", "calibration"):
                    yield f"{title} {name} {options}", getattr(cases, name)(**given | options)
    counted = Scores.from_counts(table, score="p", positives="w", negatives="guess", by="Region")
    joined = Scores.joined(
        table, table, on=["p", "q"], label="guess", score="p", where=Sql("scores.y < 2")
    )
    yield "counted", counted.summary()
    yield "joined", joined.auc()
