"""What is asked for, as plain data: the cases, and the metric wanted of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from sqlalchemy import FromClause, SelectBase

from scoresql._errors import ScoreSqlError
from scoresql._fragments import Sql

Source = str | Path | Sql | FromClause | SelectBase
Column = str | Sql
Groups = Column | Iterable[Column] | Mapping[str, Column]
Where = Sql | Mapping[str, Any]

LABEL_ROLES = ("label", "predicted")


def is_csv(source: Source) -> bool:
    return isinstance(source, Path) and source.suffix.lower() not in (".parquet", ".parq", ".pq")


@dataclass(frozen=True)
class LabelTable:
    """A second source, which holds the labels. `on` maps the scores' key columns to its own."""

    source: Source
    on: Mapping[str, str]


@dataclass(frozen=True)
class Cases:
    """A scoring table. `columns` maps each role, such as "score", to the column that plays it."""

    source: Source
    columns: Mapping[str, Column]
    by: Mapping[str, Column]
    where: Sql | Mapping[str, tuple[Any, ...]] | None
    kind: Literal["scores", "counts", "classes"] = "scores"
    positive: Any = None
    negatives: tuple[Any, ...] = ()
    higher_is_positive: bool = True
    label_table: LabelTable | None = None
    # The classes whose probabilities play the roles probability_1, probability_2 and so on.
    classes: tuple[Any, ...] = ()
    encoding: str | None = None
    # For a CSV file, the lines above its header, once they have been counted.
    title_lines: Mapping[Path, int] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        """The labels that the steps see. Counts are read as labelled, weighted rows."""
        roles = ["label"] if self.kind == "counts" else self.columns
        return [role for role in roles if role in LABEL_ROLES]

    @property
    def numbers(self) -> list[str]:
        roles = ["score", "weight"] if self.kind == "counts" else self.columns
        return [role for role in roles if role not in LABEL_ROLES]

    @property
    def sources(self) -> list[Source]:
        return [self.source, *([self.label_table.source] if self.label_table else [])]

    @property
    def is_csv(self) -> bool:
        return any(map(is_csv, self.sources))

    def reading(self, metric: str, *roles: str) -> Self:
        """These cases with only the columns that a metric reads, the weight always among them."""
        if self.kind == "counts":
            return self
        for role in roles:
            if role not in self.columns:
                raise ScoreSqlError(f"{metric} needs a {role} column. Name it with `{role}`.")
        kept = {r: c for r, c in self.columns.items() if r in roles or r == "weight"}
        return replace(self, columns=kept)


@dataclass(frozen=True)
class Request:
    """One metric of some cases. `options` are handed to `metrics/<template>.sql.j2`."""

    name: str
    template: str
    cases: Cases
    columns: tuple[str, ...]
    order: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    baseline: Cases | None = None
    parallel: int | None = None

    def __post_init__(self) -> None:
        for name in self.cases.by:
            if name.lower() in self.columns:
                raise ScoreSqlError(
                    f"The `by` column {name!r} has the name of a result column of {self.name}. "
                    f"Give it another: by={{'my_{name}': {name!r}}}, or --by sql:{name}."
                )

    @property
    def all_cases(self) -> list[Cases]:
        return [self.cases, *([self.baseline] if self.baseline else [])]

    @property
    def files(self) -> list[Path]:
        return [s for cases in self.all_cases for s in cases.sources if isinstance(s, Path)]


def label_listing(cases: Cases) -> Request:
    """The labels of these cases with their unusable rows, to explain a failed check."""
    counts = [f"missing_{role}" for role in cases.numbers]
    counts += ["bad_weight"] if "weight" in cases.numbers else []
    columns = (*cases.labels, "row_count", *counts)
    return Request("labels", "labels", replace(cases, by={}), columns, tuple(cases.labels))
