"""Does the model rank far worse in some groups or segments than in their peers?"""

import math

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.checks.ranking import BY_LEVEL, level_of
from scoresql._judge.claims import Kind
from scoresql._judge.findings import Finding, Standard, graded

# Groups differ by nature, so it takes so many times the limit of a fall in AUC.
GROUP_GAP, SEGMENT_GAP = 4, 8

_WEAKER = Kind("AUC is {auc:.3f}{level}, against {best:.3f} in the better {peers}", *BY_LEVEL)


def judged(
    areas: Array, variances: Array, peers: str, gap: float, standard: Standard
) -> list[Finding]:
    """Each against one of the best fifth, since most of them may be weak."""
    # A lucky small group is no yardstick.
    place = np.argsort(2 * np.sqrt(variances) - areas)[len(areas) // 5]
    best, bar, found = areas[place], standard.bar(len(areas)), []
    for area, variance in zip(areas, variances, strict=True):
        is_sure = best - area > bar * math.sqrt(variances[place] + variance)
        size = (best - area) / standard.limits.ranking / gap
        level = level_of(area, bar * math.sqrt(variance))
        claim = _WEAKER(auc=area, best=best, peers=peers, level=level)
        found.append(Finding(graded(is_sure, size), claim, area, best, None, size))
    return found
