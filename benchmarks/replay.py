"""`diagnose`, night after night on real data: as it came, and with a fault in one segment."""

import datetime as dt
import random
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.real_data import SET_ASIDE, SETS, scored
from scoresql import Period, Scores

HISTORY = dt.timedelta(weeks=8)
NIGHTS = 50
AGE = 3
# A fault that changes fewer rows is not planted, since no judge could tell it from chance.
FEWEST_ROWS = 10
# Each takes a feature's values and its usual median.
OF_FEATURE: dict[str, Callable[[pd.Series, float], pd.Series | float]] = {
    "x100": lambda values, _: values * 100,
    "x60": lambda values, _: values * 60,
    "/100": lambda values, _: values / 100,
    "other unit": lambda values, _: (values - 32) / 1.8 if values.name == "temp" else values * 1.6,
    "zero": lambda *_: 0.0,
    "stuck": lambda _, median: median,
    "sentinel": lambda *_: -999.0,
    "null": lambda *_: np.nan,
}
OF_LABELS = ["labels reversed", "label leaked"]
KINDS = [*OF_FEATURE, "lost", "renamed", "loaded twice", "scores constant", *OF_LABELS]


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    night: dt.date
    since: dt.date
    column: str
    value: str
    feature: str | None

    @property
    def segment(self) -> str:
        return f"{self.column}={self.value}"


def nights(name: str) -> list[dt.date]:
    return _days(name, HISTORY)


def night_frame(name: str, night: dt.date) -> pd.DataFrame:
    return _seen_on(night, scored(name)[0])


def cases(name: str, each: int = 2) -> list[Case]:
    """So many cases of each kind. Asking for more keeps the first ones."""
    return [_drawn(name, kind, seed) for seed in range(each) for kind in KINDS]


def planted_frame(case: Case) -> pd.DataFrame:
    rows, model = scored(case.name)
    rows = rows[rows.day <= str(case.night)].copy()
    hit = _is_hit(case, rows)
    if case.feature:
        rows.loc[hit, case.feature] = _broken(case, rows)
    match case.kind:
        case "lost":
            rows = rows[~hit]
        case "renamed":
            rows.loc[hit, case.column] = f"{case.value}_v2"
        case "loaded twice":
            rows = pd.concat([rows, rows[hit]])
        case "scores constant":
            rows.loc[hit, "p"] = rows.p.median()
        case "labels reversed":
            rows.loc[hit, "y"] = 1 - rows.y
        case "label leaked":
            rows.loc[hit, "p"] = 0.3 * rows.p + 0.7 * rows.y.fillna(rows.p)
    if case.feature or case.kind == "renamed":
        rows.loc[hit, "p"] = model.predict_proba(rows.loc[hit, SETS[case.name].features])[:, 1]
    return _seen_on(case.night, rows)


def diagnosed(name: str, frame: pd.DataFrame, night: dt.date) -> Any:
    scores = Scores(frame, label="y", score="p", by=Period("day"))
    with warnings.catch_warnings(action="ignore"):
        return scores.diagnose(as_of=night, features=SETS[name].features, id="id")


def is_named(case: Case, findings: Any) -> bool:
    return any(
        (row["status"], row["segment"]) == ("fail", case.segment)
        and case.feature in (None, row["feature"])
        for row in findings.incidents.to_dicts()
    )


def report(names: list[str] | None, set_aside: bool, only: str | None, verbose: bool) -> None:
    names = names or [name for name in SETS if set_aside or name != SET_ASIDE]
    if unknown := set(names) - set(SETS):
        raise SystemExit(f"No such set: {unknown.pop()}. There are: {', '.join(SETS)}.")
    if SET_ASIDE in names and not set_aside:
        raise SystemExit(f"{SET_ASIDE} is set aside, and runs only with --set-aside.")
    lines = ["| data | sound nights that fail | faults that fail | and are named |"]
    lines.append("|---|---|---|---|")
    for name in names:
        alarms, failed, named = [], [], []
        for night in nights(name) if only != "planted" else []:
            failures = diagnosed(name, night_frame(name, night), night).failures()
            alarms.append(bool(failures))
            if verbose and failures:
                _show(f"False alarm: {name}, {night}", failures)
        for case in cases(name) if only != "quiet" else []:
            findings = diagnosed(name, planted_frame(case), case.night)
            failed.append(bool(findings.failures()))
            named.append(is_named(case, findings))
            if verbose and not named[-1]:
                fault = f"{case.feature or ''} {case.kind}".strip()
                _show(f"Miss: {name}, {case.night}, {fault} in {case.segment}", findings.failures())
        title = f"{name} (set aside)" if name == SET_ASIDE else name
        lines.append(f"| {title} | {' | '.join(map(_share, [alarms, failed, named]))} |")
    print("\n".join(lines))


def _days(name: str, history: dt.timedelta) -> list[dt.date]:
    data = SETS[name]
    days = pd.date_range(pd.Timestamp(data.first_day) + history, data.last_day).date
    # Even steps could fall on the same weekdays.
    parts = np.array_split(days, NIGHTS)
    return [random.Random(number).choice(list(part)) for number, part in enumerate(parts)]


def _seen_on(night: dt.date, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows.day <= str(night)].reset_index(drop=True)
    return rows.assign(y=rows.y.where(rows.known_on <= str(night))).drop(columns="known_on")


def _is_hit(case: Case, rows: pd.DataFrame) -> pd.Series:
    return rows.day.between(str(case.since), str(case.night)) & (rows[case.column] == case.value)


def _broken(case: Case, rows: pd.DataFrame) -> pd.Series | float:
    values = rows[case.feature]
    return OF_FEATURE[case.kind](values[_is_hit(case, rows)], values.median())


def _drawn(name: str, kind: str, seed: int) -> Case:
    data, draw = SETS[name], random.Random(f"{name} {kind} {seed}")
    age = dt.timedelta(data.label_age if kind in OF_LABELS else AGE)
    while True:
        night, column = draw.choice(_days(name, HISTORY + age)), draw.choice(data.categorical)
        rows = night_frame(name, night)
        shares = rows[column][rows.day > str(night - HISTORY)].value_counts(normalize=True)
        # A third lets in one of three airports.
        if values := sorted(shares.index[shares.between(0.05, 1 / 3)]):
            feature = draw.choice(data.numeric) if kind in OF_FEATURE else None
            case = Case(name, kind, night, night - age, column, draw.choice(values), feature)
            if _changes_rows(case, rows):
                return case


def _changes_rows(case: Case, rows: pd.DataFrame) -> bool:
    hit = rows[_is_hit(case, rows)]
    if case.feature:
        before = hit[case.feature]
        changed = before.notna() & (before != _broken(case, rows))
        return changed.sum() >= max(FEWEST_ROWS, len(hit) / 2)
    if case.kind in OF_LABELS:
        return hit.y.count() >= FEWEST_ROWS and hit.y.nunique() == 2
    return len(hit) >= FEWEST_ROWS


def _show(title: str, failures: Iterable[str]) -> None:
    print(title, *failures, sep="\n    ", end="\n\n", flush=True)


def _share(flags: list[bool]) -> str:
    return f"{sum(flags)} of {len(flags)} ({np.mean(flags):.0%})" if flags else ""
