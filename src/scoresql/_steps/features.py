"""The features of some cases, and their values as rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from scoresql._model.cases import Cases
from scoresql._model.dialect import float32, label_text
from scoresql._model.errors import ScoreSqlError
from scoresql._steps.groups import Match
from scoresql._steps.rows import Rows
from scoresql._steps.step import Fragment, Step, macro, step


@dataclass(frozen=True)
class Feature:
    column: str
    name: str
    is_categorical: bool
    # Is it compared as float32, because it is that on one side?
    is_float32: bool
    # The user's edges, as given and in the feature's precision; and its special values by name.
    given_edges: Sequence[float]
    edges: Sequence[float]
    special: Mapping[str, float]

    @property
    def has_categories(self) -> bool:
        return self.is_categorical or bool(self.special)


@dataclass(frozen=True)
class FeatureSet:
    """The features, which the steps know by their feature_number, from 1."""

    each: Sequence[Feature]

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.each]

    @property
    def has_categories(self) -> bool:
        return any(feature.has_categories for feature in self.each)

    @property
    def numbers_with_edges(self) -> list[int]:
        return [number for number, feature in enumerate(self.each, 1) if feature.edges]

    @property
    def ranked(self) -> dict[int, Feature]:
        """By their numbers, the features that are cut at quantiles."""
        numbered = enumerate(self.each, 1)
        return {number: one for number, one in numbered if not (one.is_categorical or one.edges)}

    @property
    def numbers_with_special(self) -> list[int]:
        return [number for number, feature in enumerate(self.each, 1) if feature.special]

    @property
    def categories(self) -> list[str]:
        return ["category"] if self.has_categories else []

    @property
    def fixed_cells(self) -> list[str]:
        """The columns that put a value into its cell with no look at the other values."""
        return [*self.categories, "given_bin"] if self.numbers_with_edges else self.categories

    @property
    def ranked_value(self) -> str | Fragment:
        """What quantiles are found of. It is NULL where a row's cell is fixed."""
        return macro("binning.ungiven_value") if self.numbers_with_edges else "feature_value"


@dataclass(frozen=True)
class FeatureEdges:
    """A step with feature_number, the groups that have edges of their own, and a column of edges,
    which may hold NULL."""

    step: Step
    column: str
    matches: Sequence[Match]
    # No feature of a group has more edges.
    most: int


def feature_values(rows: Rows, features: FeatureSet, bins: Sequence[Fragment] = ()) -> Rows:
    """Each row once for each feature, which is a further group, with feature_value and the fixed
    cells. Where the rows hold each feature's bin already, `bins` reads those."""
    cells = features.categories if bins else features.fixed_cells
    lists = {
        name: [macro(f"binning.{name}", feature=feature) for feature in features.each]
        for name in ["feature_value", *cells]
    }
    lists |= {"bin": list(bins)} if bins else {}
    kept = [*rows.by.names, *rows.carried]
    values = step("steps/bins/feature_values", rows=rows.step, kept=kept, lists=lists).row_wise()
    return rows.at(values).split_by("feature_number", copies=len(features.each))


@dataclass(frozen=True)
class FeatureRows:
    """Rows with a column for each feature."""

    rows: Rows
    features: FeatureSet

    @cached_property
    def values(self) -> Rows:
        return feature_values(self.rows, self.features)


def features_of(cases: Cases, other: Cases | None) -> FeatureSet:
    """`other` holds the cases whose features these are compared with."""
    sides = [cases, other or cases]
    named = zip(cases.feature_keys, cases.features.columns, strict=True)
    return FeatureSet([_feature(key, name, sides) for key, name in named])


def _feature(key: str, name: str, sides: list[Cases]) -> Feature:
    described = sides[0].features
    is_categorical = any(key in side.categorical_keys for side in sides)
    is_float32 = any(side.profile.types.get(key) == "float32" for side in sides)
    edges, special = described.edges.get(name, ()), described.special.get(name, ())
    if is_categorical and (edges or special):
        raise ScoreSqlError(
            f"The feature {name!r} is categorical, so each of its values has a bin already. "
            "Leave it out of `edges` and `special`."
        )
    compared = float32 if is_float32 else float
    return Feature(
        key,
        name,
        is_categorical,
        is_float32,
        edges,
        list(map(compared, edges)),
        {label_text(value): compared(value) for value in special},
    )
