"""Does another score rank better, surely and by enough to matter?"""

from collections.abc import Mapping
from typing import Any

from scoresql._judge.findings import FALSE_ALARM, Finding, Standard

_FEWEST_OF_CLASS, _CLEARLY_REVERSED = 30, 0.45
# As a part of the limit of a fall in AUC.
_LEAD_THAT_MATTERS = 0.2


def judged(row: Mapping[str, Any], smaller_class: float, standard: Standard) -> Finding:
    """`row` is of `compare`. A better challenger is no failure of this model, so it only warns."""
    name, ours, theirs = row["other"], row["roc_auc"], row["other_roc_auc"]
    if smaller_class < _FEWEST_OF_CLASS or ours is None:
        return Finding(
            "waiting", f"The {row['n']:,} rows that have every score are too few to judge {name}."
        )
    if seems_reversed(theirs, ours):
        return Finding("waiting", f"{name} is not compared, as its direction seems to be reversed.")
    size = (theirs - ours) / standard.limits.ranking
    figures = f"its AUC is {theirs:.3f}, against this model's {ours:.3f}"
    if row["p_value_holm"] is None or row["p_value_holm"] >= FALSE_ALARM:
        return Finding(
            "ok", f"{name} is not shown to rank better or worse: {figures}.", ours, theirs
        )
    if abs(size) < _LEAD_THAT_MATTERS:
        return Finding("ok", f"{name} ranks about as well: {figures}.", ours, theirs)
    if size < 0:
        return Finding("ok", f"{name} ranks clearly worse: {figures}.", ours, theirs)
    sentence = f"{name} ranks clearly better: {figures}; consider putting it in this model's place."
    return Finding("warn", sentence, ours, theirs, None, size)


def seems_reversed(theirs: float | None, ours: float | None) -> bool:
    return theirs is not None and theirs < _CLEARLY_REVERSED and (ours or 0) > 0.5
