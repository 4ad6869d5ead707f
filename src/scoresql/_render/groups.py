"""The group columns as each clause spells them, so that templates read the same without any."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Groups:
    keys: list[str] = field(default_factory=list)
    # The names that the result gives the keys.
    aliases: list[str] = field(default_factory=list)
    # Columns with one value in each group. They travel with the keys, and split no window.
    constants: list[str] = field(default_factory=list)
    # What to group by where there is nothing else, so that no rows give no row.
    otherwise: str = ""
    # Does a further step read the result?
    is_inner: bool = False

    @property
    def names(self) -> list[str]:
        return [*self.keys, *self.constants]

    def plus(self, *keys: str) -> "Groups":
        return replace(self, keys=[*self.keys, *keys])

    def without(self, *keys: str) -> "Groups":
        kept = [pair for pair in zip(self.keys, self.aliases, strict=True) if pair[0] not in keys]
        return replace(self, keys=[key for key, _ in kept], aliases=[alias for _, alias in kept])

    def with_constants(self, constants: list[str]) -> "Groups":
        return replace(self, constants=constants)

    def shared_with(self, other: "Groups") -> list[str]:
        """Our key for each of the other's own groups."""
        return [self.keys[self.aliases.index(alias)] for alias in other.aliases]

    def none(self) -> "Groups":
        return Groups()

    def select(self, step: str = "") -> str:
        return "\n".join(f"{step}.{name} AS {name}," if step else f"{name}," for name in self.names)

    def named(self) -> str:
        """As the first columns of the result."""
        if self.is_inner:
            return self.select()
        keys = [f"{key} AS {alias}" for key, alias in zip(self.keys, self.aliases, strict=True)]
        constants = [f"{name} AS scoresql_{name}" for name in self.constants]
        return "\n".join(f"{column}," for column in [*keys, *constants])

    def listed(self, *more: str) -> str:
        return ", ".join([*self.names, *more])

    def group_by(self, *more: str) -> str:
        columns = self.listed(*more) or self.otherwise
        return columns and f"GROUP BY {columns}"

    def partition(self, order: str = "") -> str:
        return f"PARTITION BY {', '.join(self.keys)} {order}".strip() if self.keys else order
