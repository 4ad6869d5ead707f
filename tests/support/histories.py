"""Small scoring tables over time, with faults to plant."""

import datetime as dt

import numpy as np
import pandas as pd

LAST = dt.date(2026, 5, 3)


def ago(days):
    return LAST - dt.timedelta(days)


def history(days=60, rows=200, models="ab", seed=0):
    """Sound models up to LAST. `age` is the number of days before that."""
    random, count = np.random.default_rng(seed), days * rows * len(models)
    age, x = np.arange(count) // len(models) % days, random.normal(size=count)
    p = 1 / (1 + np.exp(1 - 1.5 * x))
    frame = {"m": np.resize(list(models), count), "age": age, "x": x, "p": p}
    return pd.DataFrame(frame).assign(
        y=(random.random(count) < p) * 1.0, d=list(map(ago, age.tolist()))
    )


def lately(frame, days, model="a"):
    return (frame.m == model) & (frame.age < days)


def reversed_lately(frame, days):
    """Its scores are as before, but rank the wrong way."""
    frame, hit = frame.copy(), lately(frame, days)
    frame.loc[hit, "p"] = 1 / (1 + np.exp(1 + 1.5 * frame.x[hit]))
    return frame


def faults(findings):
    """The status and the start of each fault, by its group, check and feature. All these histories
    lie in the past, so the warning of that is left out."""
    return {
        (row.get("m"), row["check"], row["feature"]): (row["status"], row["since"])
        for row in findings.to_dicts()
        if row["status"] in ("fail", "warn") and "name the day to judge" not in row["message"]
    }


def row_of(findings, check, model="a", feature=None):
    [row] = [
        row
        for row in findings.to_dicts()
        if (row.get("m", model), row["check"], row["feature"]) == (model, check, feature)
    ]
    return row
