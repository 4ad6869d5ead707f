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
from scoresql._model.cases import Cases, Features
from scoresql._model.columns import amounts
from scoresql._model.metric import Metric
from scoresql._steps.checks import checked_counts
from scoresql._steps.measures import NONE, measures, sums
from scoresql._steps.plans.portable import Plan
from scoresql._steps.reading import Source
from scoresql._steps.step import Step, step

_FOLDER = "metrics/monitoring/summary"


class Part(NamedTuple):
    """What one statement counts in bands: the score by label; the score by label in each segment
    of a categorical feature; or the values of a numeric feature."""

    kind: Literal["score", "segments", "values"]
    feature: str | None = None

    @property
    def resolution(self) -> int:
        """Bands to a unit of the scale, unless the values are crowded. With 8, each spans 13%."""
        return 2 if self.kind == "segments" else 8

    def checksums(self, cases: Cases) -> list[str]:
        """The columns of `days` that change when this part does. Not all cases have them all."""
        key = dict(zip(cases.features.columns, cases.feature_keys, strict=True)).get(
            self.feature or ""
        )
        scores = [] if self.kind == "values" else ["labelled", "n", "of_score", "of_positives"]
        return ["row_count", *scores, "of_weight", *([f"n_{key}", f"of_{key}"] if key else [])]


SCORE = Part("score")


def days(cases: Cases, has_checksums: bool = False) -> Request:
    """The rows of each group and day. It checks the input for all statements of the summary."""
    checksums = list(_checksums(cases)) if has_checksums else []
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
    counts = checked_counts(rows, counted, "day_counts", "The rows of each group and day.")
    columns = ["row_count", "n", *checksums]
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
_CATEGORIES = Metric("categories", "The number of a feature's values.", "", categories, [])
