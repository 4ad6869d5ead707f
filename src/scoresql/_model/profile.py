"""What a look at the database finds of a scoring table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scoresql._model.sources import Files


@dataclass(frozen=True)
class Sample:
    """Counts of a source's first rows."""

    rows: int
    positives: int
    # In the first half of them, and in all.
    early_groups: int
    groups: int
    # Different values within groups: of the score, and of what the result has a row for.
    scores: int
    row_values: int
    # For each feature, its different values and the rows that have one.
    feature_values: Sequence[tuple[int, int]] = ()

    @property
    def has_groups_in_turn(self) -> bool:
        """Then there are more to come."""
        return self.groups > 1.3 * self.early_groups


@dataclass(frozen=True)
class Profile:
    """What is known of the cases. The defaults stand for knowing nothing."""

    # Facts: the type of each role's column, and whether stored rows can be read twice alike.
    types: Mapping[str, str] = field(default_factory=dict)
    is_table: bool = False
    # Can the server's parallel workers each gather a part of an array?
    gathers_in_parallel: bool = False
    # What may give other rows at each read, such as LIMIT, where the engine cannot store them.
    picked_by: str | None = None
    # For each source that is a Path, by its place among the sources.
    files: Mapping[int, Files] = field(default_factory=dict)
    # Guesses, which may change the speed but never the result.
    first_rows: Sample | None = None
    has_many_scores: bool = False
    has_many_groups: bool = False
    prevalence: float | None = None
    rows: float = 0

    @property
    def is_large_table(self) -> bool:
        return self.rows >= 1_000_000
