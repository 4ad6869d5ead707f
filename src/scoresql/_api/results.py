"""What `diagnose` and `recalibrate` give back."""

from typing import TYPE_CHECKING

from scoresql._engines import dialect_named
from scoresql._engines.connect import Database
from scoresql._metrics.target import Saved
from scoresql._model.errors import ScoreSqlError
from scoresql._present import plots
from scoresql._present.result import Result, Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from scoresql._tasks.diagnose import Diagnosed
    from scoresql._tasks.recalibrate import Recalibrated


class Findings(Rows):
    """A row for each group, check and feature, worst first.

    It converts and prints as a `Result` does. `as_of` is the last day that was judged.
    """

    def __init__(self, diagnosed: "Diagnosed") -> None:
        super().__init__(diagnosed.table)
        self._diagnosed = diagnosed
        self.as_of = diagnosed.as_of

    @property
    def incidents(self) -> Result:
        """A row for each cause, worst first. Its message holds the findings that follow."""
        return Result(self._diagnosed.incident_table)

    def failures(self) -> list[str]:
        """The message of each incident that fails."""
        return self._diagnosed.failures

    def save(
        self,
        db: Database | None,
        table: str,
        *,
        overwrite: bool = False,
        timeout: float | None = None,
    ) -> Saved:
        """Write the rows into a table, in the place of those of the same groups and `as_of`.

        With `overwrite`, they replace all rows of that `as_of`, also those of other groups.
        """
        return self._diagnosed.save(db, table, timeout, overwrite)


class Recalibration(Rows):
    """A map from scores to probabilities, with the calibration slope and intercept.

    `intercept` and `slope` are those of the logistic fit, for either method. Perfect probabilities
    have 0 and 1. The object converts and prints as a `Result` does, with a row for each group.
    """

    def __init__(self, recalibrated: "Recalibrated") -> None:
        super().__init__(recalibrated.table)
        self._recalibrated = recalibrated

    @property
    def intercept(self) -> float:
        return self._only("intercept")

    @property
    def slope(self) -> float:
        return self._only("slope")

    def expression(self, dialect: str) -> str:
        """The map as SQL over the score's column, for a view or for `Sql(...)`.

        The map keeps the ranking and never gives exactly 0 or 1. A missing score gives NULL, and
        so does a group that has no map.
        """
        return self._recalibrated.expression(dialect_named(dialect))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the calibration before and after the map, on the rows that it was fitted to."""
        ax = ax or plots.new_axes()
        self._recalibrated.draw(ax)
        return ax

    def _only(self, name: str) -> float:
        if len(self) > 1:
            raise ScoreSqlError(
                f"Each of the {len(self)} groups has its own {name}. Use fit[{name!r}]."
            )
        return float(self.one()[name])
