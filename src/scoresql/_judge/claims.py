"""What a check has found, as data: a kind and its figures. The words are made last."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from string import Formatter
from typing import Any

from scoresql._metrics.request import counted, printable

_DIGITS = {"number": 3, "chance": 2}


@dataclass(frozen=True, eq=False)
class Kind:
    """Its texts are formats of the figures. `fault` completes "The model ..." in a report, and
    `cause` is that of an incident which begins with such a claim.

    Besides Python's own, a figure may have the format %, since, for (of a segment), number, chance,
    or a unit of time such as day.
    """

    says: str
    advice: str = ""
    fault: str = ""
    cause: str = "unknown"

    def __call__(self, **figures: Any) -> "Claim":
        return Claim(self, figures)


@dataclass(frozen=True)
class Claim:
    """A figure may be a further claim."""

    kind: Kind
    figures: Mapping[str, Any]

    def __str__(self) -> str:
        return self._worded(self.kind.says)

    @property
    def advice(self) -> str:
        return self._worded(self.kind.advice)

    @property
    def fault(self) -> str:
        return self._worded(self.kind.fault)

    @property
    def cause(self) -> str:
        return self._worded(self.kind.cause)

    def _worded(self, text: str) -> str:
        return _Words().vformat(text, (), self.figures)


def about(feature: str | None) -> dict[str, Any]:
    """The figures that name a feature or the score, and whom to ask about it."""
    whom = f"ask who feeds {feature}" if feature else "check the scoring job and the model's inputs"
    return {"subject": feature or "The score", "whom": whom}


def broken(says: str, cause: str) -> Kind:
    """Of a column. Its claims take the figures of `about`."""
    return Kind(says, "{whom}", "has a broken input or score", cause)


class _Words(Formatter):
    def format_field(self, value: Any, spec: str) -> str:
        if spec == "%":
            return _percent(value)
        if spec == "since":
            return f" since {value}" if value else ""
        if spec == "for":
            return f" for {printable(str(value))}" if value else ""
        if spec in _DIGITS and abs(value) >= 1e30:
            return "infinity" if value > 0 else "minus infinity"
        if spec in _DIGITS:
            rounded = Decimal(f"{value + 0:.{_DIGITS[spec]}g}")
            return format(rounded, ",f" if abs(rounded.adjusted()) < 10 else "g")
        if spec in ("day", "week", "month", "quarter", "year"):
            return counted(value, spec)
        return format(value, spec)


def _percent(share: float) -> str:
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.0%}" if share == 0 or 0.095 <= share <= 0.99 or share == 1 else f"{share:.1%}"
