"""A series as an SVG path of bounded size: a line through its samples, or a band of its range.

The path is the page's only copy of the data: the script reads its values back from it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from ...model.series import Floats, Indexes, Stretch

_SPIKE_SHARE = 0.2  # of the highest value, by which a spike stands above its neighbours
_BUCKETS_PER_SPIKE = 16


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
    is_thinned: bool = False  # it has only the extremes of each bucket of time
    origin: float = 0  # of `times`, on the clock to which those buckets are aligned
    is_backdrop: bool = False  # the cursor doesn't look for its peaks

    @property
    def starts(self) -> Floats:
        """When each value began to hold."""
        return self.times if self.since is None else self.since


class RangeBand(NamedTuple):
    """The paths of a series that is too long to draw whole."""

    outline: str  # of each stretch: out along the highest values, and back along the lowest
    spikes: str  # a dot on each of the samples that stand out most


def line_path(series: Series, factor: float) -> str:
    """A line through every sample. x is in seconds and y in multiples of `factor`."""
    parts = []
    for stretch in _split(series.stretches):
        xs, ys = _xs(series.times[stretch]), _ys(series.values[stretch], factor)
        if series.since is None:
            parts.append(_through_points(xs, ys))
        else:
            parts.append(_in_steps(coordinate(series.since[stretch[0]]), xs, ys))
    return "M" + "M".join(parts)


def range_band(series: Series, width: float, factor: float) -> RangeBand:
    """The lowest and highest value in each `width` seconds, which must be a power of two.

    A line through those values would claim that they lasted until the next.
    """
    edges = np.floor((series.times + series.origin) / width) * width - series.origin
    stretches = _joined_across_brief_gaps(series, width)
    lasts_long = series.times - series.starts > width
    is_new = (np.diff(edges) > 0) | (np.diff(stretches) > 0) | lasts_long[1:] | lasts_long[:-1]
    firsts = np.flatnonzero(np.append(True, is_new))
    lasts = np.append(firsts[1:], len(edges)) - 1
    highs, lows = (bound.reduceat(series.values, firsts) for bound in (np.maximum, np.minimum))
    starts = edges[firsts].clip(series.times[(firsts - 1).clip(0)], series.starts[firsts])

    outline = []
    for buckets in _split(stretches[firsts]):
        start, end = series.starts[firsts[buckets[0]]], series.times[lasts[buckets[-1]]]
        xs = _xs(np.concatenate([[start], starts[buckets[1:]], [end]]))
        out = _in_steps(xs[0], xs[1:], _ys(highs[buckets], factor))
        back = _in_steps(xs[-1], xs[-2::-1], _ys(lows[buckets[::-1]], factor))
        outline.append(f"M{out}L{back}z")

    spikes = [
        firsts[bucket] + series.values[firsts[bucket] : lasts[bucket] + 1].argmax()
        for bucket in _spikes(highs)
    ]
    dots = zip(_xs(series.times[spikes]), _ys(series.values[spikes], factor), strict=True)
    return RangeBand("".join(outline), "".join(f"M{x},{y}h0" for x, y in dots))


def _joined_across_brief_gaps(series: Series, width: float) -> Indexes:
    """The stretches of a band: it breaks at most once in a bucket, so that its size is bounded."""
    breaks = np.flatnonzero(np.diff(series.stretches)) + 1
    is_long = series.starts[breaks] - series.times[breaks - 1] > width
    is_first = np.diff(series.times[breaks] // width, prepend=-np.inf) > 0
    return breaks[is_long | is_first].searchsorted(np.arange(len(series.times)), side="right")


def _spikes(highs: Floats) -> list[int]:
    """The highest bucket, and those that stand farthest above both of their neighbours."""
    padded = np.pad(highs, 1, mode="reflect")
    rises = highs - np.maximum(padded[:-2], padded[2:])
    steepest = np.argsort(-rises, kind="stable")[: len(highs) // _BUCKETS_PER_SPIKE]
    sudden = steepest[rises[steepest] > _SPIKE_SHARE * highs.max()]
    return sorted({int(highs.argmax()), *sudden.tolist()})


def coordinate(seconds: float) -> str:
    """A time as a path has it, with no more digits than a chart can show."""
    return f"{seconds:.1f}".removesuffix(".0") if seconds < 100 else f"{seconds:.0f}"


def _xs(times: Floats) -> list[str]:
    return [coordinate(time) for time in times.tolist()]


def _ys(values: Floats, factor: float) -> list[str]:
    return [f"{value:.5g}" for value in (values / factor).tolist()]


def _split(stretches: Indexes) -> list[Indexes]:
    return np.split(np.arange(len(stretches)), np.flatnonzero(np.diff(stretches)) + 1)


def _through_points(xs: list[str], ys: list[str]) -> str:
    last = len(xs) - 1
    points = [
        f"{xs[index]},{y}"
        for index, y in enumerate(ys)
        if index in (0, last) or not ys[index - 1] == y == ys[index + 1]
    ]
    return f"{points[0]}L{' '.join(points[1:] or points)}"  # a lone point is drawn as a dot


def _in_steps(start: str, xs: list[str], ys: list[str]) -> str:
    if (start, "0") == (xs[0], ys[0]) and len(xs) > 1:  # nothing, for no time
        xs, ys = xs[1:], ys[1:]
    turns = (f"H{x}V{after}" for x, y, after in zip(xs, ys, ys[1:], strict=False) if y != after)
    return f"{start},{ys[0]}{''.join(turns)}H{xs[-1]}"
