"""A series as an SVG path of bounded size.

The path is the page's only copy of the data: the script reads its values back from it.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from ...model.series import Floats, Indexes, Stretch, extremes

_SPIKE_SHARE = 0.2  # of the highest value, by which a spike differs from its neighbour


class Series(Struct, frozen=True):
    """Known values in order of time. The line breaks where `stretches` changes."""

    label: str
    peak: float
    times: Floats
    values: Floats
    stretches: Indexes
    # For values that each hold over an interval, as rates do: when the interval began.
    since: Floats | None = None
    gaps: Sequence[Stretch] = ()


def thin(series: Series, buckets: int) -> Indexes:
    """Each bucket's peak and trough, the neighbours of a spike, and both ends of every stretch."""
    times, values = series.times, series.values
    if len(times) <= 2 * buckets:
        return np.arange(len(times))
    kept = extremes(times, values[np.newaxis], buckets, with_neighbours=False)
    sides = np.array([kept - 1, kept + 1]).clip(0, len(times) - 1)
    is_sudden = abs(values[sides] - values[kept]) > _SPIKE_SHARE * series.peak
    waits = np.flatnonzero(np.diff(times) > 2 * (times[-1] - times[0]) / buckets)
    ends = np.concatenate([waits, np.flatnonzero(np.diff(series.stretches))[:buckets]])
    return np.unique(np.concatenate([kept, sides[is_sudden], ends, ends + 1, [0, len(times) - 1]]))


def path(series: Series, kept: Indexes, factor: float) -> str:
    """x is in seconds and y in multiples of `factor`."""
    parts = []
    for stretch in np.split(kept, np.flatnonzero(np.diff(series.stretches[kept])) + 1):
        xs = [coordinate(time) for time in series.times[stretch].tolist()]
        ys = [f"{value:.5g}" for value in (series.values[stretch] / factor).tolist()]
        if series.since is None:
            parts.append(_through_points(xs, ys))
        else:
            parts.append(_in_steps(coordinate(series.since[stretch[0]]), xs, ys))
    return "".join(parts)


def coordinate(seconds: float) -> str:
    return f"{seconds:.1f}".removesuffix(".0") if seconds < 100 else f"{seconds:.0f}"


def _through_points(xs: list[str], ys: list[str]) -> str:
    last = len(xs) - 1
    points = [
        f"{xs[index]},{y}"
        for index, y in enumerate(ys)
        if index in (0, last) or not ys[index - 1] == y == ys[index + 1]
    ]
    return f"M{points[0]}L{' '.join(points[1:] or points)}"  # a lone point is drawn as a dot


def _in_steps(start: str, xs: list[str], ys: list[str]) -> str:
    if (start, "0") == (xs[0], ys[0]) and len(xs) > 1:  # nothing, for no time
        xs, ys = xs[1:], ys[1:]
    turns = (f"H{x}V{after}" for x, y, after in zip(xs, ys, ys[1:], strict=False) if y != after)
    return f"M{start},{ys[0]}{''.join(turns)}H{xs[-1]}"
