"""What a report is asked to cover, checked before any query runs."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scoresql._judge.gates import Trial
from scoresql._judge.limits import Limits
from scoresql._metrics import grades
from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Column
from scoresql._model.errors import ScoreSqlError


@dataclass(frozen=True)
class Rating:
    """A rating system's grades. Without an `order`, the grades' mean scores give it."""

    name: str
    grade: Column
    order: Sequence[str]
    previous: Column | None

    @classmethod
    def checked(cls, grade: Any, order: Any, previous: Any) -> "Rating | None":
        if grade is None:
            if check.is_given(order) or previous is not None:
                raise ScoreSqlError("`grade_order` and `previous_grade` need `grade`.")
            return None
        grade = check.column("grade", grade)
        listed = grades.in_order(order, "grade_order") if check.is_given(order) else []
        previous = None if previous is None else check.column("previous_grade", previous)
        name = grade if isinstance(grade, str) else "grade"
        return cls(name, grade, [one.text for one in listed], previous)


@dataclass(frozen=True)
class Brief:
    cases: Cases
    title: str = "Model report"
    threshold: float | None = None
    # As one group, for all rows.
    baseline: Cases | None = None
    baseline_of_groups: Cases | None = None
    challengers: Mapping[str, Column] = field(default_factory=dict)
    features: Mapping[str, Column] = field(default_factory=dict)
    categorical: frozenset[str] = frozenset()
    notes: str | None = None
    as_of: dt.date | None = None
    limits: Limits = field(default_factory=Limits)
    rating: Rating | None = None
    attributes: Mapping[str, Column] = field(default_factory=dict)
    # Those of the job that writes the report.
    trials: Sequence[Trial] = ()
