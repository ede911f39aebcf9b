"""Use of a resource over a run: a constant, or a function of progress from 0 to 1."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

Curve = Callable[[float], float]
Profile = float | Curve


def as_curve(profile: Profile) -> Curve:
    return profile if callable(profile) else lambda progress: profile


def ramp(*levels: float) -> Curve:
    """Straight lines through evenly spaced levels: `ramp(0, 8, 2)` peaks halfway."""

    def curve(progress: float) -> float:
        position = progress * (len(levels) - 1)
        for index, (before, after) in enumerate(pairwise(levels)):
            if position <= index + 1:
                return before + (after - before) * (position - index)
        return levels[-1]

    return curve


def phases(*levels: float) -> Curve:
    """Flat phases of equal length: `phases(1, 8, 8, 1)` is busy for the middle half."""
    return lambda progress: levels[min(int(progress * len(levels)), len(levels) - 1)]
