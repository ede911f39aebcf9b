"""One container's use over time."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...model.container import UNSUCCESSFUL, Container
from ...model.figure import read, show
from ...model.series import Floats, Trace
from ...units import count, listed, size
from ..content.blocks import tone_of
from .axes import CORES, RATE, SIZE, SPEED, TimeAxis, Unit
from .charts import ChartStack, Event, Plot, stack
from .lines import Series, coordinate

_MOST_GAPS = 12  # that are shaded; the lines break at all of them
_SILENT_INTERVALS = 10  # without a sample, after which a line breaks
_NOTICEABLE = 1.02  # times the highest sample


class _Source(NamedTuple):
    label: str
    trace: str
    column: str
    peak: str | None = None  # the container's figure, where it knows more than the samples


class _Subject(NamedTuple):
    title: str
    unit: Unit
    request: str | None
    sources: tuple[_Source, ...]


# fmt: off
_SUBJECTS = (
    _Subject("CPU", CORES, "vcpus_requested", (
        _Source("Total", "cpu", "cpu_cores"),
        _Source("User", "cpu", "cpu_user_cores"),
        _Source("System", "cpu", "cpu_sys_cores"))),
    _Subject("Memory", SIZE, "ram_requested_bytes", (
        _Source("In use", "memory", "memory_bytes", "memory_peak_bytes"),
        _Source("Page cache", "memory", "cache_bytes"),
        _Source("Swap", "memory", "swap_bytes", "swap_peak_bytes"))),
    _Subject("Network", SPEED, None, (
        _Source("Received", "network", "network_rx_bytes_per_second"),
        _Source("Sent", "network", "network_tx_bytes_per_second"))),
    _Subject("Keep traffic", SPEED, None, (
        _Source("Fetched", "keep", "keep_rx_bytes_per_second"),
        _Source("Read", "keep_io", "keep_read_bytes_per_second"),
        _Source("Sent", "keep", "keep_tx_bytes_per_second"))),
    _Subject("Keep cache", RATE, None, (
        _Source("Hits", "keep_cache", "keep_cache_hits_per_second"),
        _Source("Misses", "keep_cache", "keep_cache_misses_per_second"))),
    _Subject("Disk I/O", SPEED, None, (
        _Source("Read", "disk_io", "disk_read_bytes_per_second"),
        _Source("Written", "disk_io", "disk_write_bytes_per_second"))),
    _Subject("Temp space", SIZE, "tmp_requested_bytes", (
        _Source("Growth", "disk", "disk_used_bytes"),)),
)
# fmt: on


def usage_charts(container: Container, most_bytes: int) -> ChartStack | None:
    traces = {name: trace for name, trace in (container.traces or {}).items() if len(trace.times)}
    if not traces:
        return None
    origin = _origin(container, traces)
    gaps = [
        (gap.start.timestamp() - origin, gap.end.timestamp() - origin)
        for gap in container.gaps
        if origin is not None
    ]
    plots, idle = [], []
    for subject in _SUBJECTS:
        series = [
            one
            for source in subject.sources
            if source.trace in traces
            and (one := _series(container, source, traces[source.trace], origin, gaps))
        ]
        requested = read(container, subject.request) if subject.request else None
        if any(one.peak for one in series) or (series and subject.request):
            plots.append(Plot(subject.title, subject.unit, series, requested))
        elif series:
            idle.append(subject.title)
    if not plots:
        return None

    events = [] if origin is None else list(_events(container, traces, origin))
    ends = [float(one.times[-1]) for plot in plots for one in plot.series]
    axis = TimeAxis(origin, round(max(1, *ends, *(event.at for event in events)), 1))
    charts = stack(axis, plots, most_bytes, any(trace.thinned for trace in traces.values()))
    widest = sorted(gaps, key=lambda gap: gap[0] - gap[1])[:_MOST_GAPS]
    charts.events = events
    charts.gaps = [(coordinate(start), coordinate(end)) for start, end in sorted(widest)]
    charts.notes += _notes(container, traces, idle)
    return charts


def _origin(container: Container, traces: Mapping[str, Trace]) -> float | None:
    starts = [float(trace.times[0]) for trace in traces.values() if trace.dated]
    if starts and container.started_at:
        starts.append(container.started_at.timestamp())
    return min(starts, default=None)


def _series(
    container: Container,
    source: _Source,
    trace: Trace,
    origin: float | None,
    gaps: list[tuple[float, float]],
) -> Series | None:
    times = trace.times - (origin if trace.dated and origin else 0)
    values = container.series_of(source.trace, source.column)
    known = np.isfinite(values)
    if not known.any():
        return None

    waits = np.diff(times)
    interval = float(np.median(waits)) if len(waits) else 0
    breaks = ~known
    breaks[_after_gaps(times, gaps)] = True
    if interval and not trace.thinned:
        breaks[1:] |= waits > _SILENT_INTERVALS * interval
    is_rate = source.column.endswith(("_per_second", "_cores"))
    figure = read(container, source.peak) if source.peak else None
    return Series(
        source.label,
        peak=max(figure or 0, float(values[known].max())),
        times=times[known],
        values=values[known],
        stretches=np.cumsum(breaks)[known],
        since=np.maximum(times[known] - interval, 0) if is_rate else None,
    )


def _after_gaps(times: Floats, gaps: list[tuple[float, float]]) -> list[int]:
    """The mount keeps a log of its own, which may go on through a gap in the other."""
    places = (
        np.searchsorted(times, [start + (end - start) / 4, end]).tolist() for start, end in gaps
    )
    return [after for inside, after in places if inside == after < len(times)]


def _events(container: Container, traces: Mapping[str, Trace], origin: float) -> Iterator[Event]:
    if container.preempted_at:
        yield Event(max(container.preempted_at.timestamp() - origin, 0), "Spot notice", "warning")
    if container.outcome not in UNSUCCESSFUL or not container.finished_at:
        return
    end = container.finished_at.timestamp()
    if (cpu := traces.get("cpu")) and cpu.dated and len(cpu.times) > 1 and not container.partial:
        # `finished_at` comes after the upload; the command ended before the next sample was due.
        end = min(end, float(cpu.times[-1] + np.median(np.diff(cpu.times))))
    label = show(container, "outcome").capitalize()
    if container.outcome == "failed" and container.signal:
        label = f"Killed by {container.signal}"
    yield Event(max(end - origin, 0), label, tone_of(container.outcome))


def _notes(container: Container, traces: Mapping[str, Trace], idle: list[str]) -> Iterator[str]:
    sampled = traces["memory"].peak("memory_bytes") if "memory" in traces else None
    if sampled and (peak := container.memory_peak_bytes) and peak > _NOTICEABLE * sampled:
        highest = f"the highest sample is {size(sampled)}"
        yield f"Memory peaked at {size(peak)} between samples; {highest}."
    if container.memory_includes_cache:
        yield "Memory in use includes the page cache."
    if gaps := len(container.gaps):
        shaded = f"the {_MOST_GAPS} longest gaps" if gaps > _MOST_GAPS else count(gaps, "gap")
        yield f"Shaded: {shaded} in the log, with no samples."
    if len({trace.dated for trace in traces.values()}) > 1:
        yield "Some samples have no times, and are placed by their intervals."
    if idle:
        yield f"Zero throughout, so not drawn: {listed(idle)}."
