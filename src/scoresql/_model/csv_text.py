"""How the text of a CSV file spells labels and missing values."""

from typing import Any

from scoresql._model.cases import Cases

# As pandas, R, Excel, MySQL, SAS and Weka write a missing value.
_MISSING_MARKS = ("na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", r"\n", ".", "?")


def missing_marks(cases: Cases) -> list[str]:
    """In lower case. A usual mark that the user names as a label is none."""
    named = set(map(csv_label, cases.label_values.named))
    # "None" is a likely name for one of several classes.
    named |= {"none"} if cases.kind == "classes" or cases.label_values.rest is not None else set()
    return list(
        dict.fromkeys(
            ["", *(mark for mark in _MISSING_MARKS if mark not in named), *own_marks(cases)]
        )
    )


def own_marks(cases: Cases) -> list[str]:
    return [mark.strip().lower() for mark in cases.csv.missing]


def csv_label(value: Any) -> Any:
    """A label as files/labelled_rows spells those of the file."""
    if not isinstance(value, str):
        return value
    text = value.strip(" \t\xa0").lower()
    whole, _, decimals = text.replace(",", ".").partition(".")
    if whole.removeprefix("-").isdigit() and decimals in ("0", "00"):
        return whole
    return {"true": "1", "false": "0"}.get(text, text)
