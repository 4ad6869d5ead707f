"""Each call beside pulling the rows out. A `run` is a whole call, its checks included."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import sqlalchemy as sa

from benchmarks import fleet, shapes, timing
from benchmarks.peers import Peer
from benchmarks.shapes import (
    BALANCED,
    BASELINE,
    DAYS,
    DISTINCT,
    DRIFTING,
    GROUPED,
    ROUNDED_DAYS,
    SEGMENTED,
    Shape,
)
from scoresql import Period, Scores

_FEATURES = list(DRIFTING.more)
FLEET_SEED = 1001


@dataclass(frozen=True)
class Race:
    """Our calls by their titles, and the peer's work that each is held against."""

    tables: Sequence[Shape]
    peer: Callable[[Peer], Any]
    ours: dict[str, Callable[[sa.Engine], Any]]


def _by_day(shape: Shape, rolling: int = 1) -> Scores:
    return shape.scores(by=Period("d", rolling=rolling))


def _whole_table(shape: Shape, title: str) -> list[Race]:
    auc, summary = shape.scores().auc(), shape.scores().summary()
    return [
        Race([shape], lambda peer: peer.auc(shape.name), {f"`auc()`{title}": auc.run}),
        Race([shape], lambda peer: peer.summary(shape.name), {f"`summary()`{title}": summary.run}),
    ]


def _rolling(shape: Shape, title: str) -> Race:
    ours = {f"`auc()` by day, `rolling=7`{title}": _by_day(shape, 7).auc().run}
    return Race([shape], lambda peer: peer.auc_by(shape.name, "d", 7), ours)


def diagnose(engine: sa.Engine, table: str = "fleet", store: str | None = None) -> None:
    scores = Scores(table, label="y", score="p", by=["model", Period("scored_on")])
    scores.diagnose(engine, as_of=fleet.as_of(FLEET_SEED), features=["income", "age"], store=store)


RACES = [
    *_whole_table(DISTINCT, ""),
    *_whole_table(BALANCED, ", balanced classes"),
    Race(
        [DISTINCT],
        lambda peer: peer.auc(DISTINCT.name),
        {"`lift()`, against the pull's AUC": DISTINCT.scores().lift().run},
    ),
    Race(
        [DISTINCT],
        lambda peer: peer.top(DISTINCT.name, 100),
        {"`top(100)`": DISTINCT.scores().top(100).run},
    ),
    Race(
        [DAYS],
        lambda peer: peer.auc_by(DAYS.name, "d"),
        {
            "`auc()` by day": _by_day(DAYS).auc().run,
            "`auc(ci=0.95)` by day": _by_day(DAYS).auc(0.95).run,
        },
    ),
    _rolling(DAYS, ""),
    _rolling(ROUNDED_DAYS, ", 1,000 distinct scores"),
    Race(
        [DRIFTING, BASELINE],
        lambda peer: peer.drift(DRIFTING.name, BASELINE.name, _FEATURES),
        {"`drift()`": Scores(DRIFTING.name).drift(_FEATURES, Scores(BASELINE.name)).run},
    ),
    Race(
        [SEGMENTED],
        lambda peer: peer.segments(SEGMENTED.name, _FEATURES),
        {"`segments()`": SEGMENTED.scores().segments(_FEATURES).run},
    ),
    Race([], lambda peer: peer.table("fleet", "*"), {"`diagnose()`": diagnose}),
]
PANDAS_RACES = [
    Race(
        [DISTINCT],
        lambda peer: peer.auc_by_pandas(DISTINCT.name),
        {"`auc()`, against `pandas.read_sql` and scikit-learn": DISTINCT.scores().auc().run},
    )
]
GROUP_RACES = [
    Race(
        [GROUPED],
        partial(Peer.auc_by, name=GROUPED.name, group=group),
        {f"`auc()` by {group}": GROUPED.scores(by=group).auc().run},
    )
    for group in GROUPED.more
]


def load_fleet(engine: sa.Engine) -> None:
    if sa.inspect(engine).has_table("fleet"):
        return
    rows = fleet.fleet(FLEET_SEED)[0].sort_values("scored_on", kind="stable")
    rows = rows.assign(scored_on=rows.scored_on.dt.date, y=rows.y.astype("Int32"))
    Peer(engine).store("fleet", rows)
    shapes.analyze(engine, "fleet")


def compare(races: Sequence[Race], engine: sa.Engine, rows: int, repeat: int) -> None:
    title = f"Against the pull on {engine.dialect.name}"
    timing.head(title, "call", "seconds", "the peer's seconds", "MB pulled", "times as fast")
    for race in races:
        for shape in race.tables:
            shapes.load(engine, shape, rows)
        if not race.tables:
            load_fleet(engine)
        peer, ours = Peer(engine), {name: partial(one, engine) for name, one in race.ours.items()}
        with warnings.catch_warnings(action="ignore"):
            seconds = timing.medians({"peer": partial(race.peer, peer), **ours}, repeat)
        for name in ours:
            megabytes, speed = round(peer.megabytes / repeat), seconds["peer"] / seconds[name]
            timing.row(name, seconds[name], seconds["peer"], megabytes, speed)
