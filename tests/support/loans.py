"""A sound model with two numeric and two categorical features, in which faults are planted."""

import numpy as np
import pandas as pd

from scoresql import Period, Scores
from tests.support.histories import LAST, ago

FEATURES = ["income", "years", "channel", "region"]


def scored(frame):
    income = np.log(frame.income.fillna(40_000).clip(1) / 40_000)
    return frame.assign(p=1 / (1 + np.exp(1.6 + 1.8 * income + 0.04 * (frame.years - 40))))


def loans(days=50, rows=600, models="a", seed=0):
    """`age` is the number of days before LAST."""
    random, count = np.random.default_rng(seed), days * rows * len(models)
    age = random.integers(days, size=count)
    frame = {
        "id": np.arange(count),
        "m": np.resize(list(models), count),
        "age": age,
        "d": np.datetime64(LAST) - age,
        "income": random.lognormal(np.log(40_000), 0.5, count),
        "years": random.integers(18, 70, count) * 1.0,
        "channel": random.choice(
            ["app", "web", "partner", "phone"], count, p=[0.5, 0.3, 0.15, 0.05]
        ),
        "region": random.choice(["north", "south", "east", "west"], count),
    }
    frame = scored(pd.DataFrame(frame))
    return frame.assign(y=(random.random(count) < frame.p) * 1.0)


def changed(frame, where, days, **columns):
    """The latest rows that match `where` get these values. A broken input reaches the score."""
    frame = frame.copy()
    hit = frame.eval(where) & (frame.age < days) if where else frame.age < days
    for name, value in columns.items():
        frame.loc[hit, name] = value(frame[hit]) if callable(value) else value
    return frame if "p" in columns else scored(frame)


def diagnosed(frame, db=None, *, nights_ago=0, every="day", **options):
    scores = Scores(frame, label="y", score="p", by=["m", Period("d", every)])
    return scores.diagnose(db, **{"as_of": ago(nights_ago), "features": FEATURES} | options)


def told(findings, *columns):
    """These columns of each incident."""
    columns = columns or ("status", "cause", "feature", "segment", "since")
    return [tuple(row[name] for name in columns) for row in findings.incidents.to_dicts()]
