"""A year of loans in five towns, and the faults of a report that is hard to read."""

import datetime as dt

import numpy as np
import pandas as pd

TOWNS = ["Bath", "Crewe", "Derby", "Ely", "Leeds"]
FIRST, BREAK = dt.date(2025, 1, 1), dt.date(2025, 7, 1)


def loans(size=40_000, seed=0, is_faulty=True):
    """From July the model is blind in Crewe. Grade B defaults more often than grade C."""
    random = np.random.default_rng(seed)
    x, town = random.normal(size=size), random.choice(TOWNS, size)
    d = np.array([FIRST + dt.timedelta(int(n)) for n in random.integers(0, 365, size)])
    p = 1 / (1 + np.exp(2.2 - 1.3 * x))
    place = np.searchsorted([0.05, 0.07, 0.12, 0.3], p)
    risk = np.where(is_faulty & (place == 1), 0.13, p)
    risk = np.where(is_faulty & (town == "Crewe") & (d >= BREAK), 0.3, risk)
    was = np.clip(place + random.choice([-1, 0, 0, 0, 1], size), 0, 4)
    grades = np.array(list("ABCDE"))
    frame = pd.DataFrame({"y": (random.random(size) < risk) * 1.0, "p": p, "x": x, "d": d})
    frame = frame.assign(town=town, grade=grades[place], was=grades[was])
    return frame.assign(sex=random.choice(["f", "m"], size), age=random.integers(18, 80, size))
