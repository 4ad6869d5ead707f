"""A scoring table, as the user describes it."""

import datetime as dt
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypeAlias, Union

from scoresql._model.errors import ScoreSqlError
from scoresql._model.fragments import Sql
from scoresql._model.horizon import Maturity
from scoresql._model.period import DateRange, Period, date_range, shifted
from scoresql._model.profile import Profile
from scoresql._model.sources import CsvOptions, Frame, format_of

if TYPE_CHECKING:
    from sqlalchemy import FromClause, SelectBase

Source: TypeAlias = Union[str, Path, Sql, Frame, Mapping[str, Any], "FromClause", "SelectBase"]
Column = str | Sql
Group = Column | Period
Groups = Group | Iterable[Group] | Mapping[str, Group]
Columns = Column | Iterable[Column] | Mapping[str, Column]
Where = Sql | Mapping[str, Any]

LABEL_ROLES = ("label", "predicted")
# The columns of a Horizon.
DATE_ROLES = ("scored_at", "event_at")
# The types of columns are told apart as these, as text, boolean and array, or else by the engine's
# own name.
NUMBER_TYPES = ("integer", "decimal", "float32", "float64")
TIME_TYPES = ("date", "timestamp", "timestamptz")


def role_name(role: str) -> str:
    """As a message calls it. Several columns of one kind have a number at the end."""
    return re.sub(r"_\d+$", "", role).replace("other_score", "challenger")


@dataclass(frozen=True)
class LabelTable:
    """A second source, which holds the labels. `on` maps the scores' key columns to its own."""

    source: Source
    on: Mapping[str, str]
    # What becomes of the labels that have no row among the scores. Their keys come from this table.
    unscored: Literal["dropped", "kept", "alone"] = "dropped"


@dataclass(frozen=True)
class LabelValues:
    """The labels that the user has named. Without any, they are 0 and 1, or the like."""

    positive: Any = None
    negatives: tuple[Any, ...] = ()
    # The classes whose probabilities play the roles probability_1, probability_2 and so on.
    classes: tuple[Any, ...] = ()
    # Where one class stands against the rest: the known classes. Any other is negative too.
    rest: tuple[Any, ...] | None = None

    @property
    def named(self) -> list[Any]:
        given = (self.positive, *self.negatives, *self.classes, *(self.rest or ()))
        return [value for value in given if value is not None]


@dataclass(frozen=True)
class Features:
    """Further columns, by their names in the result. A missing value leaves no row out."""

    columns: Mapping[str, Column] = field(default_factory=dict)
    categorical: frozenset[str] = frozenset()
    # For some numeric features: the user's own bins, and the values that each have a bin.
    edges: Mapping[str, Sequence[float]] = field(default_factory=dict)
    special: Mapping[str, Sequence[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Estimate:
    """The labels are what the scores lead one to expect: by themselves, or by a reference's rates
    in so many quantile bins, or else in narrow bands."""

    reference: "Cases | None" = None
    bins: int | None = None


class Described(Protocol):
    """A Scores or a Classes."""

    @property
    def _cases(self) -> "Cases": ...


@dataclass(frozen=True)
class Cases:
    """A scoring table. `columns` maps each role, such as "score", to the column that plays it."""

    source: Source
    columns: Mapping[str, Column]
    by: Mapping[str, Group]
    where: Sql | Mapping[str, tuple[Any, ...]] | None
    # From a Period's `since` and `until`. The range stays where a task leaves the groups out.
    dates: DateRange | None = None
    kind: Literal["scores", "counts", "classes"] = "scores"
    label_values: LabelValues = LabelValues()
    higher_is_positive: bool = True
    label_table: LabelTable | None = None
    # What the user's SQL calls the source, also where the labels need not be joined to it.
    source_alias: str = ""
    csv: CsvOptions = field(default_factory=CsvOptions)
    # Each weight above 0 counts as 1.
    has_unit_weights: bool = False
    # Is a row without a label used too?
    keeps_unlabelled: bool = False
    features: Features = Features()
    estimate: Estimate | None = None
    maturity: Maturity | None = None

    @property
    def profile(self) -> Profile:
        return Profile()

    @property
    def _cases(self) -> "Cases":
        """So that a task may pass cases where a user passes a Scores."""
        return self

    @property
    def as_described(self) -> "Cases":
        """The user's own cases, also where these read a temporary copy of them."""
        return self

    @property
    def reference(self) -> "Cases | None":
        return self.estimate.reference if self.estimate else None

    @property
    def labels(self) -> list[str]:
        """The labels that the steps see. Counts are read as labelled, weighted rows."""
        is_made = self.kind == "counts" or self.has_only_events
        return ["label", *self.label_columns] if is_made else self.label_columns

    @property
    def label_columns(self) -> list[str]:
        """The roles of the source's columns that hold labels."""
        return [role for role in self.columns if role in LABEL_ROLES]

    @property
    def has_only_events(self) -> bool:
        """Does any date of an event mark a positive?"""
        return "event_at" in self.columns and "label" not in self.columns

    @property
    def numbers(self) -> list[str]:
        roles = ["score", "weight"] if self.kind == "counts" else self.columns
        return [role for role in roles if role not in (*LABEL_ROLES, *DATE_ROLES)]

    @property
    def is_weighted(self) -> bool:
        return "weight" in self.numbers or bool(self.estimate)

    @property
    def group_keys(self) -> list[str]:
        return [f"group_{place}" for place in range(1, len(self.by) + 1)]

    @property
    def feature_keys(self) -> list[str]:
        return [f"feature_{place}" for place in range(1, len(self.features.columns) + 1)]

    @property
    def selected(self) -> dict[str, Column]:
        """Every column that is read, by its name in the steps."""
        groups = [
            group.column if isinstance(group, Period) else group for group in self.by.values()
        ]
        keys = [*self.group_keys, *self.feature_keys]
        return dict(zip(keys, [*groups, *self.features.columns.values()], strict=True)) | dict(
            self.columns
        )

    @property
    def period_name(self) -> str | None:
        return next((name for name, group in self.by.items() if isinstance(group, Period)), None)

    @property
    def by_without_period(self) -> dict[str, Column]:
        return {name: group for name, group in self.by.items() if not isinstance(group, Period)}

    @property
    def period_key(self) -> str | None:
        return self.period_name and self.group_keys[list(self.by).index(self.period_name)]

    @property
    def period(self) -> Period | None:
        return next((group for group in self.by.values() if isinstance(group, Period)), None)

    @property
    def dates_read(self) -> DateRange | None:
        """The range, with the earlier days that its first rolling window holds."""
        dates, period = self.dates, self.period
        if dates and dates.first and period:
            return replace(dates, first=shifted(period, dates.first, 1 - period.rolling))
        return dates

    @property
    def described(self) -> dict[str, Column]:
        """The columns whose types matter: those that are read, and that of the range of dates."""
        return self.selected | ({"dates": self.dates.column} if self.dates else {})

    @property
    def date_keys(self) -> list[str]:
        keys = [key for key in (self.period_key, "dates" if self.dates else None) if key]
        return keys + [role for role in DATE_ROLES if role in self.columns]

    @property
    def is_filtered(self) -> bool:
        return bool(self.where or self.dates)

    def grouped(self, by: Mapping[str, Group]) -> Self:
        """With these groups, and the range of dates that a Period among them gives."""
        regrouped = replace(self, by=by)
        if (period := regrouped.period) and self.maturity:
            regrouped = replace(
                regrouped, maturity=replace(self.maturity, timezone=period.timezone)
            )
        return replace(regrouped, dates=date_range(period))

    def as_of(self, day: dt.date | None) -> Self:
        """A horizon that has no day of its own takes this one."""
        if not self.maturity or self.maturity.as_of:
            return self
        return replace(self, maturity=replace(self.maturity, as_of=day))

    def pooled(self) -> Self:
        """The same rows as one group."""
        return replace(self, by={}, dates=self.dates_read)

    @property
    def categorical_keys(self) -> set[str]:
        """Those listed, and those that are known to hold neither numbers nor times."""
        return {
            key
            for key, name in zip(self.feature_keys, self.features.columns, strict=True)
            if name in self.features.categorical
            or self.profile.types.get(key) not in (None, *NUMBER_TYPES, *TIME_TYPES)
        }

    @property
    def sources(self) -> list[Source]:
        return [self.source, *([self.label_table.source] if self.label_table else [])]

    @property
    def is_csv(self) -> bool:
        files = self.profile.files
        return any(
            (files[side].format if side in files else format_of(source)) == "csv"
            for side, source in enumerate(self.sources)
            if isinstance(source, Path)
        )

    def reading(self, metric: str, *roles: str) -> Self:
        """These cases with only the columns that a metric reads, the weight always among them."""
        if self.estimate and "label" in roles:
            given = self.reading(metric, *(role for role in roles if role != "label"))
            return replace(self, columns=given.columns, maturity=None)
        cases = replace(self, estimate=None)
        if self.kind == "counts":
            return cases
        for role in roles:
            if role not in (*self.columns, *self.labels):
                raise ScoreSqlError(f"{metric} needs a {role} column. Name it with `{role}`.")
        if "label" not in roles:
            cases = replace(cases, maturity=None)
        wanted = (*roles, "weight", *(DATE_ROLES if cases.maturity else ()))
        return replace(cases, columns={r: c for r, c in self.columns.items() if r in wanted})

    def alone(self, side: int) -> "Cases":
        """All rows and no columns of the source (0) or of the table of labels (1)."""
        files = {0: self.profile.files[side]} if side in self.profile.files else {}
        bare = replace(self, columns={}, by={}, features=Features(), where=None, dates=None)
        bare = replace(bare, label_table=None, maturity=None, source=self.sources[side])
        return bare.probed(Profile(files=files))

    def probed(self, profile: Profile, original: "Cases | None" = None) -> "ProbedCases":
        described = {one.name: getattr(self, one.name) for one in fields(Cases)}
        return ProbedCases(**described, found=profile, original=original)

    def knowing(self, **facts: Any) -> "ProbedCases":
        return self.probed(replace(self.profile, **facts))

    def column_text(self, role: str) -> str:
        column = self.as_described.described.get(role, role)
        return repr(column.text if isinstance(column, Sql) else column)


@dataclass(frozen=True, kw_only=True)
class ProbedCases(Cases):
    """A description, together with what has been found of its table."""

    found: Profile
    # The user's own cases, where these read a temporary copy of them.
    original: Cases | None

    @property
    def profile(self) -> Profile:
        return self.found

    @property
    def as_described(self) -> Cases:
        return self.original or self

    def knowing(self, **facts: Any) -> "ProbedCases":
        return replace(self, found=replace(self.found, **facts))
