"""The statements that count the daily summary, which `diagnose` and the report judge.

Values are counted in bands of a logarithmic scale. Its edges depend on no data, so days add up,
and a band of a finer resolution lies wholly inside one of a coarser.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

from scoresql._metrics.layout import Layout
from scoresql._metrics.request import Checks, Request
from scoresql._model.cases import Cases, Column, Features
from scoresql._model.columns import amounts
from scoresql._model.metric import Metric
from scoresql._steps.checks import checked_counts
from scoresql._steps.measures import NONE, maxima, measures, sums
from scoresql._steps.plans.portable import Plan
from scoresql._steps.reading import Source
from scoresql._steps.step import Step, step
from scoresql._steps.thresholds import cut_rows

_FOLDER = "metrics/monitoring/summary"


class Part(NamedTuple):
    """What one statement counts. In bands: the score by label; the same in each segment of a
    categorical feature; or the values of a numeric feature. Without bands: the other features in
    each segment, or the decisions at a threshold."""

    kind: Literal["score", "segments", "values", "profiles", "decisions"]
    feature: str | None = None
    threshold: float | None = None

    def __str__(self) -> str:
        """Its name in a store."""
        subject = self.feature or self.threshold
        return self.kind if subject is None else f"{self.kind} of {subject}"

    @property
    def has_bands(self) -> bool:
        return self.kind not in ("profiles", "decisions")

    @property
    def resolution(self) -> int:
        """Bands to a unit of the scale, unless the values are crowded. With 8, each spans 13%."""
        return 2 if self.kind == "segments" else 8

    def checksums(self, cases: Cases) -> list[str]:
        """The columns of `days` that change when this part does. Not all cases have them all."""
        features = [
            column
            for name, key in zip(cases.features.columns, cases.feature_keys, strict=True)
            if name == self.feature or self.kind == "profiles"
            for column in (f"n_{key}", f"of_{key}")
        ]
        scores = ["labelled", "n", "of_score", "of_positives"]
        is_of_scores = self.kind not in ("values", "profiles")
        return ["row_count", *scores * is_of_scores, "of_weight", *features]


SCORE = Part("score")


def days(cases: Cases, has_checksums: bool = False) -> Request:
    """The rows of each group and day. It checks the input for all statements of the summary."""
    checksums = list(_checksums(cases)) if has_checksums else []
    checksums += ["repeats"] if cases.label_table and "label" in cases.labels else []
    return Request(
        _DAYS,
        partial(_days, has_checksums=has_checksums),
        _scored(cases if has_checksums else replace(cases, features=Features())),
        Layout(amounts(" ".join(["row_count", "n", *checksums]))),
        checks=Checks(squares=True),
    )


def _checksums(cases: Cases) -> dict[str, tuple[str, str]]:
    found = {"of_score": ("sum", "score")}
    if cases.is_weighted:
        found["of_weight"] = "weighted", "score"
    if "label" in cases.labels:
        found |= {"labelled": ("count", "label"), "of_positives": ("of positives", "score")}
    for key in cases.feature_keys:
        found[f"n_{key}"] = "count", key
        found[f"of_{key}"] = "hash" if key in cases.categorical_keys else "sum", key
    return found


def _days(source: Source, plan: Plan, *, has_checksums: bool) -> Step:
    # By now the features' types are known.
    checksums = _checksums(source.cases) if has_checksums else {}
    rows, counted = source.read(negated=()), NONE
    if checksums:
        counted = measures(f"{_FOLDER}/checksums", sums(*checksums), checksums=checksums)
    columns = ["row_count", "n", *checksums]
    if rows.checks.has_join:
        # Repeated keys are a finding here, and no error.
        rows = replace(rows, checks=replace(rows.checks, has_join=False))
        counted += measures("measures/repeats", maxima("repeats"))
        columns.append("repeats")
    counts = checked_counts(rows, counted, "day_counts", "The rows of each group and day.")
    return step(f"{_FOLDER}/days", counts=counts, by=rows.result_by, columns=columns)


def bands(
    cases: Cases,
    part: Part,
    resolution: int | None = None,
    only: Mapping[str, Sequence[Any]] | None = None,
) -> Request:
    """`only` lists the values of some group keys."""
    cases, is_score = _with_feature(cases, part.feature), part.kind != "values"
    resolution = resolution or part.resolution
    statement = partial(_bands, is_score=is_score, resolution=resolution, only=only or {})
    return Request(
        _BANDS, statement, _scored(cases) if is_score else cases.reading("diagnose"), Layout({})
    )


def _bands(
    source: Source, plan: Plan, *, is_score: bool, resolution: int, only: Mapping[str, Any]
) -> Step:
    rows, features = source.read(negated=()), source.cases.feature_keys
    roles, [value] = rows.roles, ["score"] if is_score else features
    by = rows.by.plus(*features, *roles.labels) if is_score else rows.by
    kept = [*by.keys, value, *(c for c in rows.carried if c in ("weight", "row_count", "squares"))]
    places = step(
        f"{_FOLDER}/places",
        rows=rows.step,
        kept=kept,
        value=value,
        is_score=is_score,
        resolution=resolution,
        only=only,
    )
    shared = {"by": by, "roles": roles, "is_score": is_score}
    counts = step(f"{_FOLDER}/bands", rows=places, value=value, **shared)
    return step(f"{_FOLDER}/result", bands=counts, **shared)


def profiles(cases: Cases, feature: str) -> Request:
    keys = dict(zip(cases.features.columns, cases.feature_keys, strict=True))

    def statement(source: Source, plan: Plan) -> Step:
        rows, categorical = source.read(negated=()), source.cases.categorical_keys
        others = {key: key in categorical for name, key in keys.items() if name != feature}
        by = rows.by.plus(keys[feature])
        return step(f"{_FOLDER}/profiles", rows=rows.step, by=by, features=others)

    return Request(_PROFILES, statement, cases.reading("diagnose"), Layout({}))


def decisions(cases: Cases, threshold: float | None) -> Request:
    def statement(source: Source, plan: Plan) -> Step:
        rows, cutoff = cut_rows(source, threshold)
        folder = f"{_FOLDER}/decisions"
        return step(folder, rows=rows.step, by=rows.by, roles=rows.roles, cutoff=cutoff)

    return Request(_DECISIONS, statement, _scored(_with_feature(cases, None)), Layout({}))


def counts_of(cases: Cases, part: Part, resolution: int, only: Mapping[str, Any]) -> Request:
    if part.kind == "profiles":
        return profiles(cases, str(part.feature))
    if part.kind == "decisions":
        return decisions(cases, part.threshold)
    return bands(cases, part, resolution, only)


def repeats(cases: Cases, id: Column) -> Request:
    # As a group, the id is read as it is.
    own = replace(_with_feature(cases, None), by={**cases.by, "id": id}).reading("diagnose")

    def statement(source: Source, plan: Plan) -> Step:
        *groups, key = own.group_keys
        return step(f"{_FOLDER}/repeats", rows=source.read(negated=()).step, groups=groups, id=key)

    return Request(_REPEATS, statement, own, Layout({}))


def outside(cases: Cases) -> Request:
    def statement(source: Source, plan: Plan) -> Step:
        *groups, day = cases.group_keys
        rows, first = source.read(negated=()).step, cases.dates and cases.dates.first
        return step(f"{_FOLDER}/outside", rows=rows, groups=groups, day=day, first=first)

    own = replace(_with_feature(cases, None), dates=None).reading("diagnose")
    return Request(_OUTSIDE, statement, own, Layout({}))


def categories(cases: Cases, feature: str, most: int) -> Request:
    def statement(source: Source, plan: Plan) -> Step:
        rows = source.read(negated=()).step
        return step(f"{_FOLDER}/categories", rows=rows, feature="feature_1", most=most)

    own = replace(_with_feature(cases, feature).reading("diagnose"), by={})
    return Request(_CATEGORIES, statement, own, Layout({}))


def _with_feature(cases: Cases, feature: str | None) -> Cases:
    columns = {feature: cases.features.columns[feature]} if feature else {}
    return replace(cases, features=Features(columns, cases.features.categorical & {*columns}))


def _scored(cases: Cases) -> Cases:
    read = cases.reading("diagnose", *(["label"] if "label" in cases.labels else []), "score")
    return replace(read, keeps_unlabelled=True)


_DAYS = Metric("days", "The rows of each day, and the checks of the input.", "", days, [])
_BANDS = Metric("bands", "Each day's rows in narrow bands of one column.", "", bands, [])
_PROFILES = Metric("profiles", "Each day's features in each segment.", "", profiles, [])
_DECISIONS = Metric("decisions", "Each day's decisions at the threshold.", "", decisions, [])
_REPEATS = Metric("repeats", "Each day's repeated ids.", "", repeats, [])
_OUTSIDE = Metric("outside", "The groups that have undated or earlier rows.", "", outside, [])
_CATEGORIES = Metric("categories", "The number of a feature's values.", "", categories, [])
