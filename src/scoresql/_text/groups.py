from dataclasses import dataclass


@dataclass(frozen=True)
class Groups:
    """The group columns as each clause spells them, so that templates read the same without any."""

    names: list[str]

    def __bool__(self) -> bool:
        return bool(self.names)

    def plus(self, *names: str) -> "Groups":
        return Groups([*self.names, *names])

    def of(self, step: str) -> "Groups":
        return Groups([f"{step}.{name}" for name in self.names])

    def select(self, step: str = "") -> str:
        prefix = f"{step}." if step else ""
        return "\n        ".join(f"{prefix}{name}," for name in self.names)

    def listed(self, *more: str) -> str:
        return ", ".join([*self.names, *more])

    def group_by(self, *more: str) -> str:
        return f"GROUP BY {self.listed(*more)}" if self.names or more else ""

    def partition(self, order: str = "") -> str:
        return f"PARTITION BY {self.listed()} {order}".strip() if self.names else order
