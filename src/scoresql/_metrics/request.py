"""One metric of some cases, and the rows that answer it."""

import datetime as dt
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from scoresql._metrics.layout import Layout
from scoresql._model.cases import Cases
from scoresql._model.columns import Columns, Kind
from scoresql._model.errors import ScoreSqlError
from scoresql._model.metric import Metric
from scoresql._model.sources import Frame
from scoresql._steps.plans.portable import Plan
from scoresql._steps.reading import Source
from scoresql._steps.step import Step

# The method of a plan that a statement calls. For "value_rows" that is `value_counts`, where each
# row that has a value adds as much to each measure.
Need = Literal[
    "pairs", "corners", "pieces", "points_where", "every_point", "curve_of", "paired",
    "value_counts", "value_rows", "feature_bins", "feature_counts", "first_rows",
]  # fmt: skip


@dataclass(frozen=True)
class Average:
    """The `by` columns that a result is averaged over, and what each group counts by."""

    over: tuple[str, ...]
    # Their names in the steps.
    keys: Sequence[str]
    weight: str
    # The columns of the result that is averaged.
    of: Columns


@dataclass(frozen=True)
class Checks:
    """What a metric needs of its input, besides sound labels and weights."""

    # If the scores must be probabilities: what to do when they are not.
    probabilities: str | None = None
    # Are the weights squared, for an interval or a test?
    squares: bool = False


@dataclass(frozen=True)
class Request:
    metric: Metric
    # Composes the steps, and gives the last. A metric binds its options with `partial`.
    statement: Callable[[Source, Plan], Step]
    cases: Cases
    layout: Layout
    # What the statement asks of its plan, and of any plan beside that.
    needs: tuple[Need, ...] = ()
    baseline: Cases | None = None
    average: Average | None = None
    checks: Checks = Checks()
    parallel: int | None = None

    def __post_init__(self) -> None:
        if self.cases.estimate and self.checks.squares:
            raise ScoreSqlError(
                "Estimated labels are not observations, so they give no intervals, tests or "
                f"counts to save. Run {self.name} on the real labels, or leave `ci` out."
            )
        refuse_taken_names(self.cases.by, self.columns, self.name)

    @property
    def name(self) -> str:
        return self.metric.name

    @property
    def columns(self) -> Columns:
        return self.layout.columns

    @property
    def options(self) -> Mapping[str, Any]:
        return self.statement.keywords if isinstance(self.statement, partial) else {}

    @property
    def title(self) -> str:
        title = f"average_{self.name}" if self.average else self.name
        return f"estimated_{title}" if self.cases.estimate else title

    @property
    def purpose(self) -> str:
        notes = [self.metric.purpose]
        if self.cases.estimate:
            basis = "the baseline's rates" if self.cases.reference else "the scores"
            notes.append(f"It is estimated from {basis}, without labels.")
        if self.average:
            notes.append("It is averaged over groups.")
        return " ".join(notes)

    @property
    def groups(self) -> list[str]:
        """The `by` columns of the result."""
        return [name for name in self.cases.by if not (self.average and name in self.average.over)]

    @property
    def period_name(self) -> str | None:
        return self.cases.period_name if self.cases.period_name in self.groups else None

    @property
    def row_keys(self) -> list[str]:
        """The columns that tell a group's rows apart. There are none where it has one row."""
        naming = (Kind.CLASS, Kind.NAME)
        return [
            name
            for name, kind in self.columns.items()
            if kind in naming or name in ("bin", *self.layout.row_keys)
        ]

    @property
    def names(self) -> tuple[str, ...]:
        """All columns of the result."""
        return (*self.groups, *self.columns)

    @property
    def is_as_long_as_source(self) -> bool:
        """May it have a row for each score, as counts and whole curves do?"""
        return bool(self.layout.size.roles) or "score" in self.layout.row_keys

    @property
    def why_empty(self) -> str:
        """Why the result may have no rows although the input passes every check."""
        causes = ["no row lies in the chosen periods"] if self.cases.dates else []
        if self.cases.is_weighted or not causes:
            causes.append("every weight is 0")
        return ", or ".join(causes)

    @property
    def needs_labels(self) -> bool:
        cases = self.cases
        return bool(cases.labels) and not cases.keeps_unlabelled and not cases.estimate

    @property
    def diagnostics(self) -> tuple[str, ...]:
        """Further columns that the runner asks for: the rows left out of the whole source, whether
        any event came before its score, the share of labelled rows in a group's own period, and
        the source's last period, where the result may lack that."""
        knows_labels = self.period_name and self.cases.labels and not self.cases.estimate
        # Counts hold labels even where the metric has no use for them, and a vintage awaits none.
        knows_labels = knows_labels and self.metric.name not in ("stability", "vintage")
        asked = {
            "all_excluded": True,
            "has_early_events": "event_at" in self.cases.columns,
            "label_share": knows_labels,
            "last_period": knows_labels and self.row_keys,
        }
        return tuple(name for name, is_asked in asked.items() if is_asked)

    @property
    def checks_probabilities(self) -> bool:
        return bool(self.checks.probabilities or (self.cases.estimate and not self.cases.reference))

    @property
    def all_cases(self) -> list[Cases]:
        """In the order in which their faults are sought."""
        return [cases for cases in (self.cases.reference, self.cases, self.baseline) if cases]

    @property
    def files(self) -> list[Path]:
        return [s for cases in self.all_cases for s in cases.sources if isinstance(s, Path)]

    @property
    def frames(self) -> list[Frame]:
        return [s for cases in self.all_cases for s in cases.sources if isinstance(s, Frame)]

    def of_alone(self, cases: Cases) -> Self:
        """This request's checks, for its own cases or for its baseline or reference."""
        return replace(
            self, cases=cases, checks=Checks() if cases is self.cases.reference else self.checks
        )

    def with_each(self, change: Callable[[Cases], Cases]) -> Self:
        """This request with its cases, and any baseline or reference, changed."""
        cases = change(self.cases)
        if (estimate := cases.estimate) and estimate.reference:
            cases = replace(cases, estimate=replace(estimate, reference=change(estimate.reference)))
        return replace(self, cases=cases, baseline=self.baseline and change(self.baseline))


@dataclass(frozen=True)
class Table:
    """A request's rows. `n_excluded` counts the source rows that were left out."""

    request: Request
    rows: Sequence[tuple[Any, ...]]
    n_excluded: int
    # Warnings that needed a further look at the input.
    notes: tuple[str, ...] = ()
    # For each row, the share of its group's rows in that very period that have a label, or None
    # if the group has no rows there. Empty without a Period.
    label_shares: Sequence[float | None] = ()
    last_period: dt.date | None = None
    # The values of the request's `extras`, for each row.
    extras: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    # Were the rows saved without being fetched?
    is_partial: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.request.names

    def to_dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.names, row, strict=True)) for row in self.rows]


def refuse_taken_names(by: Iterable[str], columns: Columns, title: str) -> None:
    for name in by:
        if name.lower() in columns:
            raise ScoreSqlError(
                f"The `by` column {name!r} has the name of a result column of {title}. "
                f"Give the column another name: by={{'my_{name}': {name!r}}}, or --by sql:{name}."
            )


def printable(text: str) -> str:
    return text if text.isprintable() else repr(text)


def counted(count: int, noun: str) -> str:
    """Such as: 1 day, or 1,200 days"""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def group_name(row: Mapping[str, Any], keys: Sequence[str]) -> str:
    """Such as: region=north, month=NULL"""
    values = ("NULL" if row[key] is None else printable(str(row[key])) for key in keys)
    return ", ".join(f"{key}={value}" for key, value in zip(keys, values, strict=True))


def for_groups(names: Sequence[str]) -> str:
    """Such as " for region=north; region=east", or nothing for a result that has no groups."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return f" for {'; '.join(names[:5])}{more}" if any(names) else ""


def titles(requests: Sequence[Request]) -> list[str]:
    """A name for each, such as auc, and auc_2 for a second."""
    plain = [request.title for request in requests]
    counts = [plain[: place + 1].count(title) for place, title in enumerate(plain)]
    return [f"{t}_{count}" if count > 1 else t for t, count in zip(plain, counts, strict=True)]
