"""What `run` gives back."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scoresql._judge.gates import Gate
from scoresql._metrics.request import Table
from scoresql._model.errors import ScoreSqlError, suggestion
from scoresql._model.listing import Listing
from scoresql._present import formats, plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _NoSuchColumnError(ScoreSqlError, KeyError):
    # A KeyError would put its message in quotes.
    __str__ = ScoreSqlError.__str__


class Rows:
    """A small table that converts and prints."""

    def __init__(self, table: Table | Listing) -> None:
        self._table = table

    def to_dicts(self) -> list[dict[str, Any]]:
        """A dict for each row."""
        return self._table.to_dicts()

    def one(self) -> dict[str, Any]:
        """The single row, as a dict."""
        if len(self) != 1:
            raise ScoreSqlError(f"The result has {len(self):,} rows, not one. Use to_dicts().")
        return self.to_dicts()[0]

    def to_pandas(self) -> Any:
        """A pandas DataFrame."""
        return _library("pandas").DataFrame(self._by_column())

    def to_polars(self) -> Any:
        """A Polars DataFrame."""
        return _library("polars").DataFrame(self._by_column())

    def to_arrow(self) -> Any:
        """A PyArrow Table."""
        return _library("pyarrow").table(self._by_column())

    def _by_column(self) -> dict[str, list[Any]]:
        return {name: self[name] for name in self._table.names}

    def __getitem__(self, column: str) -> list[Any]:
        """One column, as a list."""
        names = self._table.names
        if column not in names:
            raise _NoSuchColumnError(
                f"The result has no column {column!r}. {suggestion(str(column), names)}"
            )
        place = names.index(column)
        return [row[place] for row in self._table.rows]

    def __contains__(self, column: object) -> bool:
        return column in self._table.names

    # Python would otherwise iterate by asking for the columns 0, 1 and so on.
    __iter__ = None

    def __len__(self) -> int:
        return len(self._table.rows)

    def __repr__(self) -> str:
        return formats.as_table(self._table, most_rows=60)

    def _repr_html_(self) -> str:
        return formats.as_html(self._table, most_rows=60)


class Result(Rows):
    """The rows of a metric. `result["roc_auc"]` gives a column as a list.

    `n_excluded` counts the source rows that were left out.
    """

    def __init__(self, table: Table | Listing) -> None:
        super().__init__(table)
        self.n_excluded = table.n_excluded if isinstance(table, Table) else 0

    @property
    def _metric(self) -> Table:
        if isinstance(self._table, Listing):
            raise ScoreSqlError("Incidents have no gates and no plot. Use findings.failures().")
        return self._table

    def failures(self, *gates: str) -> list[str]:
        """A message for each row that fails a gate, such as "roc_auc >= 0.75".

        A gate such as "roc_auc >= previous - 0.03" compares the latest `Period` with the one
        before it. An undefined value fails.
        """
        parsed = [Gate.parsed(text, self._metric.request) for text in gates]
        return [line for gate in parsed for line in gate.failures(self._metric)]

    def plot(
        self, ax: "Axes | None" = None, *, label: str | None = None, threshold: float | None = None
    ) -> "Axes":
        """Draw the result on these Matplotlib axes, or on a new figure, and return the axes.

        `label` names a curve, or the lines over time, in the legend.
        `threshold` is the score that a histogram marks; for probabilities it defaults to 0.5.
        """
        return plots.draw(self._metric, ax, threshold, label)


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise ScoreSqlError(f"This needs {name}. Install it: pip install {name}") from None
