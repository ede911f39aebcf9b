"""Charts that share one time axis, drawn within a budget of bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from ..content.blocks import Tone
from .axes import TimeAxis, Unit, ValueAxis
from .lines import Series, coordinate, path, thin

MOST_GAPS = 12  # that a chart shades; its lines break at all of them
_MOST_BUCKETS = 2048
_FEWEST_BUCKETS = 8
_LEAST_BYTES_PER_BUCKET = 50  # over all lines; it only saves tries that are sure to be too large


class Point(NamedTuple):
    """A value that is known from somewhere other than the samples."""

    at: float
    value: float
    label: str


class Plot(NamedTuple):
    """What a chart is to show."""

    title: str
    unit: Unit
    series: Sequence[Series]
    requested: float | None = None
    point: Point | None = None


class Line(NamedTuple):
    label: str
    peak: str
    path: str
    is_dot: bool


class Chart(NamedTuple):
    title: str
    axis: ValueAxis
    lines: list[Line]
    requested: float | None
    fitted: ValueAxis | None  # to the use alone, where the request dwarfs it
    point: Point | None
    gaps: list[tuple[str, str]]  # from and to, as coordinates
    spacing: float  # the seconds from one drawn sample to the next


class Event(NamedTuple):
    at: float
    label: str
    tone: Tone


class ChartStack(Struct):
    axis: TimeAxis
    charts: list[Chart]
    is_thinned: bool
    notes: list[str] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


def stack(axis: TimeAxis, plots: Sequence[Plot], most_bytes: int, is_thinned: bool) -> ChartStack:
    """`most_bytes` is for all the paths. `is_thinned`: some series comes with points left out."""
    buckets = min(most_bytes // _LEAST_BYTES_PER_BUCKET, _MOST_BUCKETS)
    while True:
        charts = [_chart(plot, buckets) for plot in plots]
        used = sum(len(line.path) for chart in charts for line in chart.lines)
        if used <= most_bytes or buckets <= _FEWEST_BUCKETS:
            break
        buckets = max(buckets // max(used // most_bytes, 2), _FEWEST_BUCKETS)
    is_thinned |= any(len(one.times) > 2 * buckets for plot in plots for one in plot.series)
    return ChartStack(axis, charts, is_thinned)


def _chart(plot: Plot, buckets: int) -> Chart:
    peak = max(one.peak for one in plot.series)
    axis = ValueAxis(plot.unit, max(plot.requested or 0, peak))
    fitted = ValueAxis(plot.unit, peak)
    lines, spacing = [], 0.0
    for one in plot.series:
        drawn = path(one, kept := thin(one, buckets), axis.factor)
        if len(kept) > 1:
            spacing = max(spacing, float(np.quantile(np.diff(one.times[kept]), 0.95)))
        is_dot = one.times[-1] == (one.times if one.since is None else one.since)[0]
        lines.append(Line(one.label, plot.unit.write(one.peak), drawn, is_dot))
    is_dwarfed = peak > 0 and fitted.top < axis.top / 2
    gaps = max((one.gaps for one in plot.series), key=len)
    widest = sorted(gaps, key=lambda gap: gap[0] - gap[1])[:MOST_GAPS]
    shaded = [(coordinate(start), coordinate(end)) for start, end in sorted(widest)]
    second_axis = fitted if is_dwarfed else None
    return Chart(plot.title, axis, lines, plot.requested, second_axis, plot.point, shaded, spacing)
