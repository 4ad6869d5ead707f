"""Which algorithm a statement holds. The choice changes the speed, never the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from scoresql._model.arguments import choice
from scoresql._model.cases import Cases
from scoresql._model.request import Need, Request
from scoresql._render.dialect import Dialect


@dataclass
class Tuning:
    # 16 bytes each, in every worker: far from the 1 GB that PostgreSQL allows an array.
    array_rows: int = 10_000_000
    sample_rows: int = 20_000
    # Above this share of different scores in the sample, GROUP BY would shrink little.
    many_scores: float = 0.6
    # Significant bits that the scores of one band share: in the bands plan, and on Spark.
    band_bits: int = 9
    partition_bits: int = 14


TUNING = Tuning()


@dataclass(frozen=True)
class Plan:
    """The macro `provides` of sql_templates/plans/<name>.sql.j2. The portable plan has the rest."""

    name: str
    provides: Need | None = None
    # Can it give the right result for such cases?
    fits: Callable[[Cases], bool] = lambda _: True
    # Is it likely to be the quicker?
    pays: Callable[[Cases], bool] = lambda _: True
    # The plan of a second part of the statement.
    beside: "Plan | None" = None

    @property
    def parts(self) -> list["Plan"]:
        return [plan for plan in (self, self.beside) if plan and plan.provides]

    @property
    def has_size_limit(self) -> bool:
        """Does it give no rows where the data passes a limit?"""
        return self.name == "sorted_array"

    @property
    def header(self) -> list[str]:
        names = dict.fromkeys(plan.name for plan in self.parts or [self])
        return "\n".join(_HEADERS[n] for n in names).format(rows=TUNING.array_rows).splitlines()


PORTABLE = Plan("portable")
# The portable steps on one row for each label and score.
TALLIES = Plan("tallies")

_HEADERS = {
    "portable": "",
    "tallies": "Plan: equal rows are counted first, for few distinct scores.\nLimits: none.",
    "sorted_array": (
        "Plan: binary search of one class's scores among the sorted scores of the other.\n"
        "Limits: no rows if a sorted class has over {rows:,} cases. Each worker holds up to\n"
        "16 bytes for each. Written without a connection, it stores the rows, and so is slower."
    ),
    "ranks": (
        "Plan: one sort of the rows, for their ranks.\n"
        "Limits: none, as the sort spills to disk. Few distinct scores suit the portable plan."
    ),
    "bands": (
        "Plan: bands of scores are counted, and only those that matter are sorted.\n"
        "Limits: none. Over 100 groups, or few distinct scores, suit the portable plan."
    ),
    "two_level": (
        "Plan: a window inside each band of scores, so that no partition holds them all.\n"
        "Limits: equal scores share a partition. It fails if two reads of the source differ."
    ),
}


def _is_unweighted(cases: Cases) -> bool:
    return not cases.is_weighted


def _is_plain(cases: Cases) -> bool:
    return not cases.is_weighted and not cases.by


def _sorts(share: Callable[[float], float]) -> Callable[[Cases], bool]:
    """An array pays if it fits, which a sample of one class does not tell."""

    def pays(cases: Cases) -> bool:
        prevalence, rows = cases.profile.prevalence, cases.profile.rows
        if prevalence is None:
            return True
        return 0 < prevalence < 1 and rows * share(prevalence) < TUNING.array_rows

    return pays


_FAST = [
    Plan("sorted_array", "pairs", _is_plain, _sorts(lambda share: min(share, 1 - share))),
    Plan("sorted_array", "corners", _is_plain, _sorts(lambda share: 1 - share)),
    Plan("sorted_array", "pieces", _is_plain, _sorts(lambda share: 1 - share)),
    Plan("sorted_array", "paired", _is_plain, _sorts(lambda share: max(share, 1 - share))),
    Plan("ranks", "pairs", _is_unweighted),
    Plan("ranks", "corners"),
    Plan("ranks", "pieces", _is_unweighted),
    Plan("bands", "points_where", pays=lambda cases: not cases.profile.has_many_groups),
    Plan("bands", "value_counts", pays=lambda cases: not cases.profile.has_many_groups),
    Plan("two_level", "pairs", _is_unweighted),
    Plan("two_level", "corners"),
    Plan("two_level", "pieces"),
    Plan("two_level", "points_where"),
    Plan("two_level", "every_point"),
    Plan("two_level", "curve_of"),
    Plan("two_level", "paired"),
]


def ranked_cases(request: Request) -> Cases:
    """Those whose scores the plan sorts."""
    is_cut = request.baseline and request.needs == ("value_counts",)
    return request.baseline if request.baseline and is_cut else request.cases


def fitting(request: Request, dialect: Dialect) -> list[Plan]:
    return [
        plan
        for name in dialect.plans
        for need in request.needs
        for plan in _FAST
        if (plan.name, plan.provides) == (name, need)
        and all(plan.fits(cases) for cases in (request.cases, request.baseline) if cases)
        and not (request.adds_groups and plan.has_size_limit)
    ]


def _pays_to_tally(request: Request, dialect: Dialect) -> bool:
    cases, first = request.cases, request.cases.profile.first_rows
    is_large = first is not None and first.rows == TUNING.sample_rows
    is_plain = cases.numbers == ["score"] and not request.baseline and not cases.features.columns
    return is_large and is_plain and TALLIES.name in dialect.plans


@dataclass(frozen=True)
class Planned:
    """A request with all that is known of its cases, and the plans to try in turn."""

    request: Request
    plans: Sequence[Plan] = (PORTABLE,)


def planned(request: Request, dialect: Dialect, wish: str) -> Planned:
    return Planned(request, _candidates(request, dialect, wish))


def checked_plan(wish: object) -> str:
    return choice("plan", wish, ("auto", "portable", "fast"))


def _candidates(request: Request, dialect: Dialect, wish: str) -> list[Plan]:
    """The plans to try in turn. Only the last is sure not to give up."""
    cases = ranked_cases(request)
    wish = checked_plan(wish)
    # A fast plan may read again where the portable one does not.
    is_changing = any(one.profile.picked_by for one in request.all_cases)
    if wish == "portable" or (wish == "auto" and is_changing):
        return [PORTABLE]
    if wish == "auto" and not cases.profile.has_many_scores:
        return [TALLIES if _pays_to_tally(request, dialect) else PORTABLE]
    plans = [plan for plan in fitting(request, dialect) if wish == "fast" or plan.pays(cases)]
    sure = next((plan for plan in plans if not plan.has_size_limit), PORTABLE)
    if request.also_needs:
        second = fitting(replace(request, needs=request.also_needs), dialect)
        sure = replace(sure, beside=next(iter(second), None))
    return [plans[0], sure] if plans and plans[0].has_size_limit else [sure]
