"""The documented bins, by plain loops over exact fractions, and tables to try them on."""

import math
from bisect import bisect_right
from collections import Counter
from fractions import Fraction
from itertools import groupby, pairwise

import numpy as np
import pandas as pd
from hypothesis import strategies as st


def edges_of(values, weights, bins):
    """The edges between the baseline's bins."""
    weight, rows = Counter(), Counter(values)
    for value, one in zip(values, weights, strict=True):
        weight[value] += Fraction(one)
    ordered = sorted(value for value in weight if weight[value])
    total, is_few = sum(weight.values()), len(ordered) <= bins

    def quantile(value):
        below = sum(weight[other] for other in ordered if other < value)
        return value if is_few else math.floor((below + weight[value] / 2) * bins / total)

    edges = []
    for lower, upper in pairwise([list(run) for _, run in groupby(ordered, quantile)]):
        below, lowest = lower[-1], upper[0]
        if is_few and max(weight[below], weight[lowest]) <= total / 2:
            edges.append((below + lowest) / 2)
        elif len(lower) == 1 and (len(upper) > 1 or weight[lowest] < weight[below]):
            edges.append(below + (lowest - below) / 1000)
        elif is_few or (rows[lowest] > 1 and lowest % 1):
            edges.append(lowest - (lowest - below) / 1000)
        else:
            edges.append(lowest)
    return [round(edge, 10) if edge not in ordered else edge for edge in edges]


def cells(rows, baseline, name, bins):
    """Each row's bin among those of the baseline's feature."""
    if name == "c":
        return rows.c.fillna("missing")
    known = baseline[baseline[name].notna() & (baseline.w > 0)]
    edges = edges_of(known[name].tolist(), known.w.tolist(), bins)
    return rows[name].map(lambda x: "missing" if pd.isna(x) else str(bisect_right(edges, x)))


def table(seed, size, kinds, is_weighted):
    """The feature x takes so many `kinds` of value, or any if that is 0, and often takes 0."""
    random = np.random.default_rng(seed)
    x = random.integers(0, kinds, size) / 4 if kinds else random.normal(size=size)
    frame = pd.DataFrame({"x": x * (random.random(size) < random.choice([0.3, 1, 1])) + 0.0})
    frame.loc[random.random(size) < 0.1, "x"] = None
    frame.loc[:5, "x"] = [0.25] * 3 + [0.5] * 3
    for name, values in [("c", ["u", "it's", None, f"new {seed % 2}"]), ("g", ["a", "b", None])]:
        frame[name] = pd.Series([*values[:3] * 2, *random.choice(values, size - 6)], dtype=object)
    frame["w"] = random.choice([0.5, 1, 1, 3], size) if is_weighted else 1.0
    frame["p"] = random.random(size).round(1)
    return frame.assign(y=(random.random(size) < frame.p) * 1)


# A seed, the kinds of value, whether there are weights, the groups, and the number of bins.
SHAPES = st.tuples(
    st.integers(0, 10**6),
    st.sampled_from([0, 3, 5, 12, 40]),
    st.booleans(),
    st.sampled_from([[], ["g"]]),
    st.sampled_from([2, 4, 10]),
)
FIXED_SHAPE = (7, 12, True, ["g"], 4)
