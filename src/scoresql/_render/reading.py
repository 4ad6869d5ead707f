"""Cases as the templates see them, in the argument `cases`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from scoresql._model.cases import NUMBER_TYPES, Cases
from scoresql._model.errors import ScoreSqlError
from scoresql._model.period import DateRange, Period
from scoresql._render import files, sources
from scoresql._render.dialect import Dialect, label_text
from scoresql._render.filters import float32
from scoresql._render.groups import Groups
from scoresql._render.tokens import verbatim


@dataclass(frozen=True)
class Label:
    """A label that the user named, as literals."""

    # For a column of any type.
    quoted: str
    # For each role whose column's type is known and can hold it.
    typed: Mapping[str, str]
    # As a result gives it back.
    shown: str


@dataclass(frozen=True)
class LabelCheck:
    """All labels but the positive one, which `other` gives, must be one value."""

    name: str
    other: str
    # Did the user name the positive label? Otherwise the other one must be 0 or -1.
    is_named: bool
    # Is it the text of a column of unknown type, in which a number may be 0 or 0.00?
    is_untyped: bool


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


@dataclass(frozen=True)
class Reading:
    source: sources.SourceSql
    by: Groups
    # The roles of the columns, and the types of those that are known.
    labels: list[str]
    numbers: list[str]
    types: Mapping[str, str]
    positive: Label | None
    negatives: list[Label]
    classes: list[Label]
    is_binary: bool
    is_weighted: bool
    # Does each row stand for `row_count` rows?
    is_counted: bool
    is_counts_table: bool
    # May the source be read twice instead of being stored?
    is_table: bool
    has_unit_weights: bool
    is_mostly_positive: bool
    keeps_unlabelled: bool
    features: list[Feature]
    period: Period | None
    period_key: str | None
    # Rolling windows end inside this range, although they read earlier rows.
    dates: DateRange | None
    # If the labels are estimated: the cases as they are read, and those whose rates serve.
    given: "Reading | None" = None
    reference: "Reading | None" = None
    reference_bins: int | None = None
    # If two sources are stacked: each as it is read.
    sides: "tuple[Reading, ...]" = ()
    # In how many further groups, such as features, each row stands.
    copies: int = 1
    negated: tuple[str, ...] = ()
    needs_probabilities: bool = False
    needs_squares: bool = False
    # Those of Request.diagnostics that the result carries after its groups.
    diagnostics: tuple[str, ...] = ()

    @property
    def result_by(self) -> Groups:
        """The groups in the steps that follow the verdict."""
        return replace(self.by, constants=list(self.diagnostics), otherwise="input_error")

    @property
    def own_keys(self) -> list[str]:
        """The user's groups, without those that a metric adds."""
        return self.by.keys[: len(self.by.aliases)]

    @property
    def required_labels(self) -> list[str]:
        """Those without which a row is left out."""
        return [] if self.keeps_unlabelled else self.labels

    @property
    def is_rolling(self) -> bool:
        return self.period is not None and self.period.rolling > 1

    @property
    def costs(self) -> list[str]:
        return [role for role in self.numbers if role in ("fp_cost", "fn_cost")]

    @property
    def carried(self) -> list[str]:
        """The columns of the step `cases` that the measures read, but for the groups."""
        return [
            *(["repeated_keys"] if self.source.label_keys else []),
            *(["row_count", "squares"] if self.is_counted else []),
            *(["own_period"] if self.is_rolling else []),
            *(f"other_{role}" for role in self.checked_labels if self.positive),
            *self.labels,
            *self.numbers,
        ]

    def but(self, **changes: Any) -> "Reading":
        """As a later step holds the cases, which has other groups or numbers."""
        return replace(self, **changes)

    def estimated(self) -> "Reading":
        """With each row as a positive and a negative, which share its weight."""
        return replace(
            self,
            given=replace(self, period=None),
            labels=["label"],
            numbers=["score", "weight", *self.costs],
            is_weighted=True,
            is_counted=True,
        )

    def stacked_on(self, baseline: "Reading") -> "Reading":
        """With the baseline's rows among these, as the further group is_baseline."""
        is_weighted = self.is_weighted or baseline.is_weighted
        period = self.period if self.is_rolling or not baseline.is_rolling else baseline.period
        return replace(
            self,
            sides=(self, baseline),
            by=Groups([*self.by.keys, "is_baseline"], [*self.by.aliases, "is_baseline"]),
            source=self.source if self.source.label_keys else baseline.source,
            numbers=["score", "weight"] if is_weighted else ["score"],
            is_weighted=is_weighted,
            needs_squares=is_weighted,
            is_counted=self.is_counted or baseline.is_counted,
            is_table=self.is_table and baseline.is_table,
            period=period,
        )

    @property
    def label_checks(self) -> list["LabelCheck"]:
        checks = []
        for is_baseline, side in enumerate(self.sides or [self]):
            for role in side.checked_labels:
                name = f"base_{role}" if is_baseline else role
                other = f"other_{name}" if side.positive else f"NULLIF({role}, 1)"
                if self.sides and not side.positive:
                    other = f"CASE WHEN is_baseline = {is_baseline} THEN {other} END"
                is_text = bool(side.positive) and not side.label_type
                checks.append(LabelCheck(name, other, bool(side.positive), is_text))
        return checks

    def tallied(self) -> "Reading":
        """With equal rows counted first, and their number as their weight."""
        numbers, types = [*self.numbers, "weight"], {**self.types, "weight": "float64"}
        return replace(self, numbers=numbers, types=types, is_weighted=True, is_counted=True)

    @property
    def checked_labels(self) -> list[str]:
        """The roles whose columns could hold an unexpected label."""
        if not self.is_binary or self.is_counts_table or self.negatives or self.given:
            return []
        return [r for r in self.labels if self.positive or self.types.get(r) != "boolean"]

    @property
    def label_type(self) -> str | None:
        """What the columns of labels are all known to hold, if that is numbers or text."""
        types = {self.types.get(role) for role in self.labels}
        return "number" if types <= set(NUMBER_TYPES) else "text" if types == {"text"} else None

    @property
    def probabilities(self) -> list[str]:
        return [role for role in self.numbers if role != "weight"]

    @property
    def is_float32(self) -> bool | str:
        """Are thresholds compared as float32? Or else the column that will tell."""
        if "score_bits" in self.source.columns or "score" not in self.types:
            return "is_float32"
        return self.types["score"] == "float32"


def reading(cases: Cases, dialect: Dialect, beside: Cases | None = None) -> Reading:
    """`beside` holds the cases whose features these are compared with."""
    types = dict(cases.profile.types)
    if cases.is_csv:
        types |= dict.fromkeys(set(cases.labels) & set(cases.columns), "text")

    def label(value: Any) -> Label:
        spelled = files.csv_label(value) if cases.is_csv else value
        typed = {role: _as_type(label_text(spelled), types.get(role)) for role in cases.labels}
        literals = {role: dialect.literal(v) for role, v in typed.items() if v is not None}
        return Label(dialect.label(spelled), literals, dialect.literal(value))

    aliases = [verbatim(dialect.identifier(name)) for name in cases.by]
    features = [_feature(key, [cases, beside or cases]) for key in cases.feature_keys]
    return Reading(
        source=sources.describe(cases, dialect),
        by=Groups(cases.group_keys, aliases),
        labels=cases.labels,
        numbers=cases.numbers,
        types=types,
        positive=None if cases.positive is None else label(cases.positive),
        negatives=[label(value) for value in cases.negatives],
        classes=[label(value) for value in cases.classes],
        is_binary=cases.kind != "classes",
        is_weighted="weight" in cases.numbers,
        is_counted=cases.kind == "counts",
        is_counts_table=cases.kind == "counts",
        is_table=cases.profile.is_table,
        has_unit_weights=cases.has_unit_weights,
        is_mostly_positive=(cases.profile.prevalence or 0) > 0.5,
        keeps_unlabelled=cases.keeps_unlabelled,
        features=features,
        period=cases.period,
        period_key=cases.period_key,
        dates=cases.dates,
    )


def _feature(key: str, sides: list[Cases]) -> Feature:
    described = sides[0].features
    name = list(described.columns)[sides[0].feature_keys.index(key)]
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


def _as_type(text: str, type_: str | None) -> Any:
    if type_ == "text":
        return text
    if type_ == "boolean":
        return {"1": True, "true": True, "0": False, "false": False}.get(text.lower())
    is_number = type_ in ("integer", "decimal", "float64") and re.fullmatch(r"-?\d+", text)
    return Decimal(text) if is_number else None
