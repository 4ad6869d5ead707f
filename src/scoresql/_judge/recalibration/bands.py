"""What the database counted in each band of scores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Moments(NamedTuple):
    mean: float
    variance: float


@dataclass(frozen=True)
class Part:
    """The cases of one class in one band."""

    weight: float
    rows: int
    lowest: float
    highest: float
    score: Moments
    logit: Moments


@dataclass(frozen=True)
class Band:
    positives: Part | None
    negatives: Part | None

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Band":
        return cls(_part(row, "positive"), _part(row, "negative"))

    @property
    def parts(self) -> list[Part]:
        return [part for part in (self.positives, self.negatives) if part]

    @property
    def weight(self) -> float:
        return weight_of(self.parts)

    @property
    def positive_weight(self) -> float:
        return self.positives.weight if self.positives else 0

    @property
    def mean_score(self) -> float:
        mean = sum(part.weight / self.weight * part.score.mean for part in self.parts)
        # Rounding must not move it into another band.
        return min(max(mean, min(p.lowest for p in self.parts)), max(p.highest for p in self.parts))


def weight_of(items: Iterable[Part | Band]) -> float:
    return sum(item.weight for item in items)


def _part(row: Mapping[str, Any], class_: str) -> Part | None:
    if not (weight := row[f"{class_}s"]):
        return None

    def moments(name: str) -> Moments:
        mean, square = ((row[f"{class_}_{of}"] or 0) / weight for of in (name, f"squared_{name}"))
        return Moments(mean, max(0, square - mean * mean))

    ends = row[f"{class_}_lowest"], row[f"{class_}_highest"]
    return Part(weight, row[f"{class_}_rows"], *ends, moments("scores"), moments("logits"))
