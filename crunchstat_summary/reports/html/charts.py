"""Charts that share one time axis, drawn within a budget of bytes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from ...model.series import THINNED_BUCKETS
from ..content.blocks import Tone
from .axes import TimeAxis, Unit, ValueAxis
from .lines import Series, coordinate, line_path, range_band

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
    """A series as it is drawn."""

    label: str
    peak: str
    shape: str  # `extent` for a band of its range, `dot` for a lone sample, else empty
    path: str
    spikes: str
    is_backdrop: bool


class Chart(NamedTuple):
    """A plot as it is drawn."""

    title: str
    axis: ValueAxis
    lines: list[Line]
    requested: float | None
    fitted: ValueAxis | None  # to the use alone, where the request dwarfs it
    point: Point | None
    gaps: list[tuple[str, str]]  # from and to, as coordinates
    spacing: float  # the seconds from one drawn sample to the next


class Event(NamedTuple):
    """A moment that is marked on every chart of a stack."""

    at: float
    label: str
    tone: Tone


class ChartStack(Struct):
    """Charts under one another, with one time axis."""

    axis: TimeAxis
    charts: list[Chart]
    notes: list[str] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    @property
    def is_thinned(self) -> bool:
        """Whether some series is drawn as a band."""
        return any(line.shape == "extent" for chart in self.charts for line in chart.lines)


def stack(axis: TimeAxis, plots: Sequence[Plot], most_bytes: int) -> ChartStack:
    """The charts in as much detail as fits `most_bytes`, which is for all their paths."""
    buckets = min(most_bytes // _LEAST_BYTES_PER_BUCKET, _MOST_BUCKETS)
    while True:
        charts = [_chart(plot, axis, buckets) for plot in plots]
        used = sum(len(line.path) + len(line.spikes) for chart in charts for line in chart.lines)
        if used <= most_bytes or buckets <= _FEWEST_BUCKETS:
            return ChartStack(axis, charts)
        buckets = max(buckets // max(used // most_bytes, 2), _FEWEST_BUCKETS)


def _chart(plot: Plot, time_axis: TimeAxis, buckets: int) -> Chart:
    peak = max(series.peak for series in plot.series)
    axis = ValueAxis(plot.unit, max(plot.requested or 0, peak))
    fitted = ValueAxis(plot.unit, peak)
    # A band's buckets must hold whole ones of those to which a long log was thinned.
    width = 2.0 ** math.ceil(math.log2(time_axis.seconds / (min(buckets, THINNED_BUCKETS) - 1)))
    lines, spacing = [], 0.0
    for series in plot.series:
        if series.is_thinned or len(series.times) > 2 * buckets:
            shape, (path, spikes) = "extent", range_band(series, width, axis.factor)
        else:
            shape = "dot" if series.times[-1] == series.starts[0] else ""
            path, spikes = line_path(series, axis.factor), ""
            if len(series.times) > 1:
                spacing = max(spacing, float(np.quantile(np.diff(series.times), 0.95)))
        highest = plot.unit.write(series.peak)
        lines.append(Line(series.label, highest, shape, path, spikes, series.is_backdrop))
    is_dwarfed = peak > 0 and fitted.top < axis.top / 2
    gaps = max((series.gaps for series in plot.series), key=len)
    widest = sorted(gaps, key=lambda gap: gap[0] - gap[1])[:MOST_GAPS]
    shaded = [(coordinate(start), coordinate(end)) for start, end in sorted(widest)]
    second_axis = fitted if is_dwarfed else None
    return Chart(plot.title, axis, lines, plot.requested, second_axis, plot.point, shaded, spacing)
