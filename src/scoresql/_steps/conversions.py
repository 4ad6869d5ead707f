"""How each column of the source becomes a column of the step `cases`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from scoresql._model.cases import NUMBER_TYPES, Cases
from scoresql._model.csv_text import csv_label, missing_marks
from scoresql._model.dialect import Dialect, label_text
from scoresql._steps.features import FeatureSet
from scoresql._steps.rows import LabelCheck
from scoresql._steps.step import Fragment, Step, Twice, fragment, macro, step

# Each role's column, by its name or as SQL.
Given = Mapping[str, str | Fragment]


@dataclass(frozen=True)
class _Label:
    """A label that the user named, as literals."""

    # For a column of any type.
    quoted: str
    # For each role whose column's type is known and can hold it.
    typed: Mapping[str, str]


def rough_label(cases: Cases, dialect: Dialect) -> Fragment | None:
    """1 for a positive of `source_rows`, whatever a horizon says. It serves to choose a plan."""
    if cases.has_only_events:
        return fragment("steps/cases/any_event")
    is_binary = cases.kind != "classes" and not cases.is_csv
    return _given_labels(cases, dialect).get("label") if is_binary else None


def _given_labels(cases: Cases, dialect: Dialect) -> dict[str, Fragment]:
    def converted(role: str) -> Fragment:
        column = {"role": role, "type": _label_type(cases, role)}
        if cases.kind == "classes":
            classes = [_label(value, cases, dialect) for value in cases.label_values.classes]
            return fragment("steps/cases/class_label", **column, classes=classes)
        if cases.label_values.positive is None:
            return fragment("steps/cases/plain_label", **column)
        positive = _label(cases.label_values.positive, cases, dialect)
        negatives = [_label(value, cases, dialect) for value in cases.label_values.negatives]
        return fragment("steps/cases/named_label", **column, positive=positive, negatives=negatives)

    return {role: converted(role) for role in cases.label_columns}


def labels(cases: Cases, dialect: Dialect) -> dict[str, Fragment]:
    """A binary label becomes 1 if it is positive, and NULL if the row is left out for it."""
    found = _given_labels(cases, dialect)
    if cases.has_only_events:
        found["label"] = fragment("steps/cases/plain_label", role="label", type="integer")
    elif "event_at" in cases.columns:
        found["label"] = fragment(
            "steps/cases/event_label",
            label=found["label"],
            names_negatives=bool(cases.label_values.negatives),
            is_present=macro("source.is_present", role="label", type=_label_type(cases, "label")),
        )
    return found


def label_checks(cases: Cases) -> list[LabelCheck]:
    """For the columns that could hold an unexpected label."""
    if (
        cases.kind != "scores"
        or cases.label_values.negatives
        or cases.label_values.rest is not None
    ):
        return []
    is_named = cases.label_values.positive is not None
    is_untyped = is_named and not (_are_of(cases, NUMBER_TYPES) or _are_of(cases, ["text"]))
    return [
        LabelCheck(role, is_named, is_untyped)
        for role in cases.label_columns
        if is_named or _label_type(cases, role) != "boolean"
    ]


def other_labels(cases: Cases, dialect: Dialect) -> dict[str, Fragment]:
    return {
        f"other_{check.role}": fragment(
            "steps/cases/other_label",
            role=check.role,
            type=_label_type(cases, check.role),
            positive=_label(cases.label_values.positive, cases, dialect),
            is_number=_are_of(cases, NUMBER_TYPES),
        )
        for check in label_checks(cases)
        if check.is_named
    }


def numbers(cases: Cases, negated: Collection[str], given: Given) -> dict[str, Fragment]:
    def converted(role: str) -> Fragment:
        column = {"column": given[role], "type": cases.profile.types.get(role)}
        if role == "weight" and cases.has_unit_weights:
            return fragment("steps/cases/unit_weight", **column)
        return fragment("steps/cases/number", **column, is_negated=role in negated)

    return {role: converted(role) for role in cases.numbers}


def features(cases: Cases, described: FeatureSet, given: Given) -> dict[str, Fragment]:
    """Each as a number, or as the text of its category."""
    converted = {}
    for feature in described.each:
        column, type_ = given[feature.column], cases.profile.types.get(feature.column)
        value = macro("typed", column=column, type=type_)
        if feature.is_float32 and type_ != "float32":
            value = macro("as_score", value=value, precision="float32")
        if feature.is_categorical:
            value = fragment(
                "steps/cases/category",
                column=column,
                type=type_,
                number=value if type_ in ("decimal", "float32", "float64") else None,
                is_float32=feature.is_float32,
            )
        converted[feature.column] = value
    return converted


def spellings(rows: Step, cases: Cases) -> Step:
    return step("files/spellings", rows=rows, labels=cases.label_columns)


def file_labels(rows: Step, cases: Cases) -> Step:
    """All of `rows`, with each label of a CSV file as text in one spelling."""
    keeps_spelling = cases.kind == "classes" and not cases.label_values.classes
    return step(
        "files/labelled_rows",
        rows=rows,
        spellings=Twice(spellings(rows, cases)) if keeps_spelling else None,
        labels=cases.label_columns,
        marks=missing_marks(cases),
    )


def _label_type(cases: Cases, role: str) -> str | None:
    return "text" if cases.is_csv else cases.profile.types.get(role)


def _are_of(cases: Cases, types: Collection[str]) -> bool:
    return all(_label_type(cases, role) in types for role in cases.label_columns)


def _label(value: Any, cases: Cases, dialect: Dialect) -> _Label:
    spelled = csv_label(value) if cases.is_csv else value
    typed = {role: _as_type(label_text(spelled), _label_type(cases, role)) for role in cases.labels}
    literals = {role: dialect.literal(v) for role, v in typed.items() if v is not None}
    return _Label(dialect.label(spelled), literals)


def _as_type(text: str, type_: str | None) -> Any:
    if type_ == "text":
        return text
    if type_ == "boolean":
        return {"1": True, "true": True, "0": False, "false": False}.get(text.lower())
    is_number = type_ in ("integer", "decimal", "float64") and re.fullmatch(r"-?\d+", text)
    return Decimal(text) if is_number else None
