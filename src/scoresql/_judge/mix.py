"""Has the mix of cases changed, or has the model got worse on like cases?"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.changes import Change
from scoresql._judge.claims import Kind
from scoresql._judge.findings import Finding, capped
from scoresql._judge.history import History
from scoresql._judge.segments import Segments

# The mix is the cause if the segments themselves show less than this part of the change.
_INSIDE = 0.3

_OF_MIX = Kind(
    "{fault}, because the mix of {feature} has changed and not the model",
    "look at `segments` for where it has always been weak",
    "{fault.fault}",
    "mix_changed",
)
_OF_MODEL = Kind(
    "{fault}, and on like cases too", "{fault.advice}", "{fault.fault}", "{fault.cause}"
)


def areas(segments: Segments) -> tuple[Array, Array]:
    return segments.areas, segments.counts.smaller_class


def errors(segments: Segments) -> tuple[Array, Array]:
    counts = segments.counts
    weights = counts.positives + counts.negatives
    return (counts.positives - counts.expected) / (weights + (weights == 0)), weights


def explained(
    found: Finding,
    history: History,
    change: Change,
    figure: Callable[[Segments], tuple[Array, Array]],
) -> Finding:
    """By the change inside each segment, where each counts as much as it does now."""
    periods, parts = np.searchsorted(history.starts, history.days, "right") - 1, {}
    for name, segments in history.segments.items():
        values, weights = figure(segments)
        spans = np.isin(periods, change.usual.places), np.isin(periods, change.now.places)
        before, after = (np.where(np.isfinite(values), weights, 0) * one[:, None] for one in spans)
        was, now = (
            (one * np.nan_to_num(values)).sum(0) / one.sum(0).clip(1e-300)
            for one in (before, after)
        )
        if (sizes := after.sum(0) * before.any(0)).any():
            parts[name] = sizes @ (now - was) / sizes.sum() / change.shift
    if not parts:
        return found
    if parts[feature := min(parts, key=parts.__getitem__)] >= _INSIDE:
        return replace(found, claim=_OF_MODEL(fault=found.claim))
    return replace(
        found, status=capped(found.status, False), claim=_OF_MIX(fault=found.claim, feature=feature)
    )
