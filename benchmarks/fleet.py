"""A simulated fleet of models, with planted faults, on which `diagnose` is measured."""

import datetime as dt
import warnings
from collections import defaultdict
from statistics import median

import numpy as np
import pandas as pd

from scoresql import Period, Scores

DAYS = 120
# Each fault, with the check and feature that must name it.
SUDDEN = {
    "silent": ("freshness", None),
    "quarter of the volume": ("volume", None),
    "scores missing": ("missing", None),
    "constant score": ("score_shift", None),
    "scores shifted": ("score_shift", None),
    "feature shifted": ("feature_shift", "income"),
    "feature half missing": ("missing", "income"),
}
NEED_LABELS = {
    "labels stopped": ("labels", None),
    "AUC fell": ("ranking", None),
    "AUC decayed": ("ranking", None),
    "reversed": ("ranking", None),
    "odds doubled": ("calibration", None),
}
FAULTS = SUDDEN | NEED_LABELS
SOUND = [
    "plain",
    "quiet weekends",
    "empty weekends",
    "growth",
    "six days old",
    "25 a day",
    "1% positives",
    "five grades",
    "positives sooner",
    "a third labelled",
    "days differ",
]


def as_of(seed):
    """Each weekday has its turn."""
    return dt.date(2026, 5, 3) - dt.timedelta(seed % 7)


def expit(logit):
    return 1 / (1 + np.exp(-logit))


def model(random, kind, last_day, strength=1.0, age=None):
    """A model's rows, and the first day of its fault, which is `age` days old."""
    # Half of the models get all their labels after one delay, and half over 1 to 30 days.
    delay = random.integers(1, 31) if random.random() < 0.5 else None
    if age is None:
        age = 3 if kind == "silent" else random.integers(2, 4)
        if kind in NEED_LABELS:
            # A month, or the labels' delay and a week if that is longer, and up to two more weeks.
            age = max(31, (delay or 0) + 7) + random.integers(0, 15)
        age = random.integers(60, 91) if kind == "AUC decayed" else age
    start, days = DAYS - age, np.arange(DAYS)
    is_weekend = (last_day.weekday() - (DAYS - 1 - days)) % 7 >= 5
    # A faulty model also has one of the quirks that leave its size alone.
    quirk = kind if kind in SOUND else random.choice(["plain", "quiet weekends", "days differ"])
    noise = (quirk == "days differ") * random.normal(size=(5, DAYS))
    size = (25 if kind == "25 a day" else random.uniform(300, 1200)) * np.exp(0.15 * noise[0])
    size *= {
        "quiet weekends": np.where(is_weekend, 0.2, 1),
        "empty weekends": ~is_weekend,
        "growth": np.linspace(0.5, 1.5, DAYS),
        "six days old": days >= DAYS - 6,
    }.get(quirk, 1)
    loss = {"silent": 1, "quarter of the volume": 0.75 * strength}.get(kind, 0)
    day = np.repeat(days, random.poisson(size * (1 - loss * (days >= start))))
    count, hit = len(day), (day >= start) * strength

    def planted(name):
        return hit * (kind == name)

    income = random.normal(0.15 * noise[1][day] + 0.8 * planted("feature shifted"))
    years = random.normal(0.15 * noise[2][day])
    own = random.normal(size=count)
    signal = 0.4 * income + 0.3 * years + 0.866 * own + 0.8 * planted("scores shifted")
    base = -5.2 if kind == "1% positives" else random.uniform(-2.65, -1.1)
    # Keeping 0.45 of the signal takes AUC from about 0.78 to 0.63.
    kept = 1 - 0.55 * (planted("AUC fell") + planted("AUC decayed") * (day - start + 1) / age)
    truth = kept * signal + np.sqrt(1 - kept**2) * random.normal(size=count)
    slope = 1.2 * np.exp(0.1 * noise[3][day])
    chance = expit(
        base + slope * truth + 0.15 * noise[4][day] + np.log(2) * planted("odds doubled")
    )
    y = (random.random(count) < chance).astype(float)
    p = expit(base + 1.2 * np.where(planted("reversed"), -signal, signal))
    if kind == "five grades":
        grade = np.digitize(p, np.quantile(p, [0.3, 0.6, 0.8, 0.95]))
        p = pd.Series(p).groupby(grade).transform("mean").to_numpy()
    p = np.where(planted("constant score"), 0.2, p)
    p[random.random(count) < 0.4 * planted("scores missing")] = np.nan
    income[random.random(count) < 0.02 + 0.48 * planted("feature half missing")] = np.nan
    wait = random.integers(1, 31, count) if delay is None else np.full(count, delay)
    if kind == "positives sooner":
        wait = np.where(y == 1, random.integers(1, 8, count), random.integers(15, 31, count))
    y[day + wait >= (start if kind == "labels stopped" else DAYS)] = np.nan
    y[random.random(count) < (2 / 3 if kind == "a third labelled" else 0)] = np.nan
    if kind == "labels stopped":
        # The table has no dates of labels, so the fault begins with the first rows that lack all.
        start -= delay or 1
    first = np.datetime64(last_day) - (DAYS - 1)
    rows = {"scored_on": first + day, "y": y, "p": p, "income": income, "age": years}
    return pd.DataFrame(rows), last_day - dt.timedelta(int(DAYS - 1 - start))


def fleet(seed, kinds=(*FAULTS, *SOUND, *SOUND, *SOUND[:8]), **options):
    """The rows of 42 models, and each model's kind and first faulty day by its name."""
    random, frames, truth = np.random.default_rng(seed), [], {}
    for number, kind in enumerate(kinds):
        rows, start = model(random, kind, as_of(seed), **options)
        frames.append(rows.assign(model=f"m{number:02}"))
        truth[f"m{number:02}"] = kind, start
    return pd.concat(frames, ignore_index=True), truth


def diagnosed(rows, day):
    scores = Scores(rows, label="y", score="p", by=["model", Period("scored_on")])
    with warnings.catch_warnings(action="ignore"):
        return scores.diagnose(as_of=day, features=["income", "age"]).to_dicts()


def outcomes(seed, **options):
    """For each model: its kind, the rows that name it rightly or falsely, and its fault's start."""
    rows, truth = fleet(seed, **options)
    faults = [row for row in diagnosed(rows, as_of(seed)) if row["status"] in ("fail", "warn")]
    for name, (kind, start) in truth.items():
        own = [row for row in faults if row["model"] == name]
        right = [row for row in own if (row["check"], row["feature"]) == FAULTS.get(kind)]
        yield kind, right if kind in FAULTS else own, start


def rates(seeds):
    found = defaultdict(list)
    for seed in seeds:
        for kind, rows, start in outcomes(seed):
            found[kind].append((rows, start))
    print("| fault | models | named | as `fail` | `since` in time | median error, days |")
    print("|---|---|---|---|---|---|")
    for kind in FAULTS:
        named = [(rows[0], start) for rows, start in found[kind] if rows]
        errors = [
            abs((row["since"] - start).days) if row["since"] else DAYS for row, start in named
        ]
        timely = sum(error <= (2 if kind in SUDDEN else 7) for error in errors)
        failed = sum(row["status"] == "fail" for row, _ in named)
        cells = [kind, len(found[kind]), len(named), failed, timely, f"{median(errors or [0]):g}"]
        print(f"| {' | '.join(map(str, cells))} |")
    print("\n| sound model | models | any warning or failure | by check |\n|---|---|---|---|")
    for kind in SOUND:
        alarms = [rows for rows, _ in found[kind] if rows]
        checks = ", ".join(sorted({row["check"] for rows in alarms for row in rows}))
        print(f"| {kind} | {len(found[kind])} | {len(alarms)} | {checks} |")


def sensitivity(seeds):
    """The share that is named of weaker and of younger faults, in fleets of the usual size."""
    scaled = [kind for kind in FAULTS if kind not in ("silent", "labels stopped", "AUC decayed")]
    scaled = [kind for kind in scaled if kind not in ("constant score", "reversed")]
    ways = {"half the size": {"strength": 0.5}, "a quarter": {"strength": 0.25}}
    ways |= {f"{age} days old": {"age": age} for age in (1, 14)}
    found = defaultdict(list)
    for seed in seeds:
        for way, options in ways.items():
            for kind, rows, _ in outcomes(seed, kinds=scaled * 6, **options):
                found[kind, way].append(bool(rows))
    print(f"| fault | {' | '.join(ways)} |\n|---|{'---|' * len(ways)}")
    for kind in scaled:
        print(f"| {kind} | {' | '.join(f'{np.mean(found[kind, way]):.0%}' for way in ways)} |")
