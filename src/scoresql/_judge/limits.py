"""What counts as large, by check."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from scoresql._model import arguments as check
from scoresql._model.errors import ScoreSqlError

_SHARE = 1e-4, 1
_RANGES = {"volume": (0.01, 1), "calibration": (1.001, 1e6), "decisions": (1.001, 1e6)}
_RANGES |= {"freshness": (1, 1e6), "labels": (1, 1e6)}
_RANGES |= dict.fromkeys(("missing", "ranking", "values", "duplicates"), _SHARE)
_OF_FEATURES = ("missing", "values", "feature_shift")


@dataclass(frozen=True)
class Limits:
    # Days without rows in which rows were due, or periods for a model that scores less often.
    freshness: float = 1
    # The share of the usual rows that is lost.
    volume: float = 0.5
    # The share of the rows that repeat another.
    duplicates: float = 0.01
    # The rise in the share of missing values.
    missing: float = 0.1
    # The share of the rows that have odd values.
    values: float = 0.01
    # The days that labels may take. The default depends on the length of the periods.
    labels: float | None = None
    # The fall in AUC.
    ranking: float = 0.05
    # The factor between the observed and the predicted odds.
    calibration: float = 1.5
    # The factor between the odds of being flagged, of precision or of recall, and their usual.
    decisions: float = 2
    # PSI.
    score_shift: float = 0.25
    feature_shift: float = 0.25
    # The user's own, as check, feature or None, and limit.
    given: tuple[tuple[str, str | None, float], ...] = ()

    def asks(self, name: str) -> bool:
        """The user's own limit fails a check that would otherwise only warn."""
        return any(own[:2] == (name, None) for own in self.given)

    def of(self, feature: str | None) -> Self:
        own = [(name, None, limit) for name, one, limit in self.given if one and one == feature]
        return self._with(own) if own else self

    def insisting(self, *names: str) -> Self:
        return self._with([(name, None, getattr(self, name)) for name in names])

    def _with(self, given: list[Any]) -> Self:
        general = {name: limit for name, feature, limit in given if not feature}
        return replace(self, **general, given=(*self.given, *given))

    @classmethod
    def checked(cls, given: Any, features: Any = None) -> Self:
        """A feature's own limit is named check.feature, or stands in a mapping under its check."""
        if not isinstance(given, Mapping | None):
            raise ScoreSqlError(f"must map checks to numbers, not {given!r}.", option="limits")
        found = []
        for key, value in (given or {}).items():
            name, _, named = str(key).partition(".")
            check.choice("check in `limits`", name, CHECKS)
            for feature, limit in (value if isinstance(value, Mapping) else {named: value}).items():
                if feature:
                    check.choice("check of one feature in `limits`", name, _OF_FEATURES)
                if feature and features is not None and feature not in features:
                    raise ScoreSqlError(f"`limits` names {feature!r}. Add it to `features`.")
                limit = check.number(f"the limit of {name}", limit, *_RANGES.get(name, (1e-4, 1e6)))
                found.append((name, feature or None, limit))
        return cls()._with(found)


CHECKS = [one.name for one in fields(Limits)][:-1]
