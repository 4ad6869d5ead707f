"""Random scoring tables, and their usable rows worked out without scoresql."""

import math
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

INF, NAN = math.inf, math.nan
PROBABILITIES = st.sampled_from([0.0, 1.0, 0.5, 0.7, 0.15, 1e-200]) | st.floats(0, 1)
SCORES = [
    ("float64", PROBABILITIES),
    ("float64", PROBABILITIES),
    ("float64", st.floats(allow_nan=False) | st.sampled_from([INF, -INF, 0.0, -0.0, 5e-324])),
    ("float64", st.integers(0, 4).map(lambda steps: 0.75 + steps * 2**-53)),
    ("float32", st.floats(0, 1, width=32, allow_subnormal=False)),
    ("float32", st.floats(width=32, allow_nan=False, allow_subnormal=False)),
    ("integer", st.integers(-5, 900)),
    ("decimal", st.integers(0, 1000).map(lambda thousandths: Decimal(thousandths) / 1000)),
]
WEIGHTS = st.sampled_from([1.0, 1.0, 0.1, 2.5, 0.0, None, NAN]) | st.floats(0.01, 1000)


@dataclass
class Sample:
    """One group's usable rows of nonzero weight. `s` is negated where lower is positive."""

    key: dict
    y: np.ndarray
    s: np.ndarray
    w: np.ndarray
    n: int
    n_excluded: int

    @property
    def ranks(self):
        """Stands in for the scores, since scikit-learn refuses infinities."""
        return np.unique(self.s, return_inverse=True)[1]

    @property
    def has_both(self):
        return len(set(self.y)) == 2

    def cells(self, flagged):
        pairs = {"tp": (1, True), "fp": (0, True), "fn": (1, False), "tn": (0, False)}
        return {k: self.w[(self.y == y) & (flagged == f)].sum() for k, (y, f) in pairs.items()}


@dataclass
class Table:
    label: list
    score: list
    kind: str = "float64"
    weight: list | None = None
    by: list | None = None
    higher_is_positive: bool = True

    @property
    def sign(self):
        return 1 if self.higher_is_positive else -1

    def on(self, db, **more):
        options = {k: v for k, v in {"weight": self.weight, "by": self.by}.items() if v}
        types = {"score": self.kind, "w": "float64", "g": "text", "other": "float64"}
        direction = self.higher_is_positive
        return db.scores(
            self.label, self.score, types, higher_is_positive=direction, **options, **more
        )

    def _rows(self):
        weights = self.weight or [1.0] * len(self.label)
        return np.array([self.label, self.score, weights], dtype=float)

    @property
    def usable_scores(self):
        rows = self._rows()
        return rows[1, ~np.isnan(rows).any(axis=0)]

    @property
    def is_probability(self):
        return self.higher_is_positive and all(0 <= s <= 1 for s in self.usable_scores)

    def as_score(self, threshold):
        with np.errstate(over="ignore"):
            rounded = float(np.float32(threshold))
        return rounded if self.kind == "float32" and math.isfinite(rounded) else threshold

    def samples(self):
        rows, groups = self._rows(), np.array(self.by or [None] * len(self.label))
        for group in sorted(set(groups.tolist()), key=lambda name: (name is None, name)):
            mine = rows[:, groups == group]
            usable = mine[:, ~np.isnan(mine).any(axis=0)]
            y, s, w = usable[:, usable[2] > 0]
            n, key = usable.shape[1], {"g": group} if self.by else {}
            yield Sample(key, y.astype(int), s * self.sign, w, n, mine.shape[1] - n)


# Weighted, grouped and tied, for the engines that are too slow for many random tables.
FIXED_TABLE = Table(
    label=[1, 0, 1, 0, 1, 0, None, 1, 0, 0, 1, 1, 0, 1],
    score=[0.9, 0.8, 0.6, 0.6, 0.3, 0.1, 0.5, 0.7, 0.7, 0.15, None, 0.15, 0.4, 0.4],
    weight=[2.0, 1.0, 0.5, 3.0, 1.0, 2.5, 1.0, 1.0, 0.1, 2.0, 1.0, 1.5, 0.0, 1.0],
    by=[*"aaaaaaa", *[None] * 5, "b", "b"],
)


@st.composite
def tables(draw, scores=SCORES):
    kind, values = draw(st.sampled_from(scores))
    size = draw(st.integers(1, 40))
    pool = draw(st.lists(values, min_size=1, max_size=draw(st.sampled_from([3, 40]))))
    pool += draw(st.lists(values, min_size=min(size, 4), max_size=4))
    gaps = [None, NAN] if kind.startswith("float") else [None]

    def column(first, rest):
        # The first row is always usable.
        return [first, *draw(st.lists(rest, min_size=size, max_size=size))]

    return Table(
        label=column(draw(st.integers(0, 1)), st.sampled_from([0, 1, 0, 1, 0, 1, 0, None])),
        score=column(pool[0], st.sampled_from(pool * 3 + gaps)),
        kind=kind,
        weight=column(1.5, WEIGHTS) if draw(st.booleans()) else None,
        by=column("a", st.sampled_from(["a", "b", None])) if draw(st.booleans()) else None,
        higher_is_positive=draw(st.sampled_from([True, True, False])),
    )


def for_random(db, *strategies, fixed=None):
    """Run the decorated check at once, on `fixed` input and on seeded random input."""

    def run(check):
        if fixed:
            check(*fixed)
        quick = settings(
            max_examples=db.examples,
            derandomize=True,
            database=None,
            deadline=None,
            # Shrinking would make hundreds of tables.
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        quick(given(*strategies)(check))()

    return run


def ratio(top, bottom):
    return top / bottom if bottom else None


def assert_rows(actual, expected, tolerance=1e-9):
    """The rows agree in the expected columns."""
    assert len(actual) == len(expected), (actual, expected)
    for row, wanted in zip(actual, expected, strict=True):
        near = {
            name: pytest.approx(value, tolerance, tolerance) if isinstance(value, Real) else value
            for name, value in wanted.items()
            if name != "threshold"
        }
        assert {name: row[name] for name in wanted} == wanted | near
