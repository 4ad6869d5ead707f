"""The terms that a page explains, each where it first appears."""

from dataclasses import dataclass, field

from scoresql._judge.limits import Limits


@dataclass
class Terms:
    limits: Limits
    _explained: set[str] = field(default_factory=set)

    def __call__(self, text: str) -> str:
        """What those terms in the text mean that have not been explained yet."""
        meanings = {
            "AUC": "AUC is the chance that the model ranks a positive ahead of a negative: 0.5 "
            f"is a coin toss, 1 is perfect, and a fall of {self.limits.ranking:g} is large.",
            "PSI": "PSI, the population stability index, measures how far a distribution has "
            f"moved: 0 is not at all, and from {self.limits.score_shift:g} the shift is large.",
            "information value": "The information value says how well a feature separates "
            "positives from negatives. By custom, under 0.02 is useless and over 0.3 is strong.",
            "p-value": "A p-value is the chance of so large a difference if there were really "
            "none. Under 0.05 is usually taken as evidence, but not as a sign that it matters.",
        }
        new = [term for term in meanings if term in text and term not in self._explained]
        self._explained.update(new)
        return " ".join(meanings[term] for term in new)
