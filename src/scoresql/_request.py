"""What is asked for, as plain data: the cases, and the metric wanted of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from sqlalchemy import FromClause, SelectBase

from scoresql._errors import ScoreSqlError
from scoresql._fragments import Sql

Source = str | Path | Sql | FromClause | SelectBase
Column = str | Sql
Groups = Column | Iterable[Column] | Mapping[str, Column]
Where = Sql | Mapping[str, Any]

LABEL_ROLES = ("label", "predicted")


@dataclass(frozen=True)
class Cases:
    """A scoring table. `columns` maps each role, such as "score", to the column that plays it."""

    source: Source
    columns: Mapping[str, Column]
    by: Mapping[str, Column]
    where: Sql | Mapping[str, tuple[Any, ...]] | None
    positive: Any = None
    negatives: tuple[Any, ...] = ()
    higher_is_positive: bool = True

    @property
    def labels(self) -> list[str]:
        return [role for role in self.columns if role in LABEL_ROLES]

    @property
    def numbers(self) -> list[str]:
        return [role for role in self.columns if role not in LABEL_ROLES]

    @property
    def is_csv(self) -> bool:
        return isinstance(self.source, Path) and self.source.suffix.lower() not in PARQUET_SUFFIXES

    def reading(self, metric: str, *roles: str) -> Self:
        """These cases with only the columns that a metric reads, the weight always among them."""
        for role in roles:
            if role not in self.columns:
                raise ScoreSqlError(f"{metric} needs a {role} column. Name it with `{role}`.")
        kept = {r: c for r, c in self.columns.items() if r in roles or r == "weight"}
        return replace(self, columns=kept)


PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")


@dataclass(frozen=True)
class Request:
    """One metric of some cases. `options` are handed to `metrics/<template>.sql.j2`."""

    name: str
    template: str
    cases: Cases
    columns: tuple[str, ...]
    order: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    parallel: int | None = None

    def __post_init__(self) -> None:
        for name in self.cases.by:
            if name.lower() in self.columns:
                raise ScoreSqlError(
                    f"The `by` column {name!r} has the name of a result column of {self.name}. "
                    f"Give it another: by={{'my_{name}': {name!r}}}."
                )


def label_listing(cases: Cases) -> Request:
    """The labels of these cases with their unusable rows, to explain a failed check."""
    counts = [f"missing_{role}" for role in cases.numbers]
    counts += ["bad_weight"] if "weight" in cases.columns else []
    columns = (*cases.labels, "row_count", *counts)
    return Request("labels", "labels", replace(cases, by={}), columns, tuple(cases.labels))
