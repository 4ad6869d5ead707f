"""Refuses a result that is too large, from the source's first rows where they show it."""

from scoresql._engines.session import Session
from scoresql._metrics.request import Request
from scoresql._model.errors import ScoreSqlError, TooManyRowsError
from scoresql._model.profile import Sample
from scoresql._run.profiling import sample
from scoresql._steps.plans.tuning import TUNING


def too_many_rows(max_rows: int) -> ScoreSqlError:
    return TooManyRowsError(
        f"The result has more than {max_rows:,} rows. Group by fewer values, ask for fewer points "
        "or bins; or, outside a report, save it in the database or raise `max_rows`."
    )


def refuse_early(request: Request, session: Session, max_rows: int) -> None:
    """Rows that will be left out are counted here too, hence the margin of two."""
    cases = request.cases
    if request.average or session.bills_reads or not (cases.by or request.layout.size.roles):
        return
    seen = cases.profile.first_rows or sample(request, cases, session, TUNING.sample_rows)
    least = _least_rows(request, seen)
    is_growing = seen.row_values > 0.8 * seen.rows or seen.has_groups_in_turn
    # A longer look, if at this rate its rows would show the excess.
    if seen.rows == TUNING.sample_rows and is_growing and 0.8 * seen.rows < least <= 2 * max_rows:
        rows = max(2, 3 * max_rows * seen.rows // least)
        least = _least_rows(request, sample(request, cases, session, rows))
    if least > 2 * max_rows:
        raise too_many_rows(max_rows)


def _least_rows(request: Request, seen: Sample) -> int:
    if request.layout.size.is_square:
        return seen.row_values**2 // max(1, seen.groups)
    return seen.row_values * request.layout.size.rows
