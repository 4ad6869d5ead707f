"""What a report is asked to cover, checked before any query runs."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Column
from scoresql._model.errors import ScoreSqlError


@dataclass(frozen=True)
class Brief:
    cases: Cases
    title: str = "Model report"
    threshold: float | None = None
    baseline: Cases | None = None
    challengers: Mapping[str, Column] = field(default_factory=dict)
    features: Mapping[str, Column] = field(default_factory=dict)
    categorical: frozenset[str] = frozenset()
    notes: str | None = None

    @classmethod
    def checked(
        cls,
        cases: Cases,
        title: Any,
        threshold: Any,
        baseline: Cases | None,
        challengers: Any,
        features: Any,
        categorical: Any,
        notes: Any,
    ) -> "Brief":
        for name, text in {"title": title, "notes": notes}.items():
            if not isinstance(text, str | None):
                raise ScoreSqlError(f"`{name}` must be text, not {text!r}.")
        cases = cases.reading("report", "label", "score")
        if cases.estimate:
            raise ScoreSqlError(
                "A report judges real labels. With a Period in `by`, it shows the estimate too."
            )
        featured = cases
        if check.is_given(features) or check.is_given(categorical):
            featured = check.with_features(cases, features, categorical)
        return cls(
            cases,
            title or cls.title,
            None if threshold is None else check.number("threshold", threshold),
            baseline and replace(_with_score(baseline), by={}),
            check.named_columns("challengers", challengers, 6)
            if check.is_given(challengers)
            else {},
            featured.features.columns,
            featured.features.categorical,
            notes,
        )


def _with_score(baseline: Cases) -> Cases:
    baseline.reading("The report's baseline", "score")
    return baseline


def page_file(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise ScoreSqlError(f"`path` must name the file to write, not {path!r}.")
    file = Path(path).expanduser()
    if file.suffix.lower() not in (".html", ".htm"):
        raise ScoreSqlError(f"The output is a web page, so {file} must end in .html.")
    if not file.parent.is_dir():
        raise ScoreSqlError(f"The folder {file.parent} does not exist. Create it first.")
    return file
