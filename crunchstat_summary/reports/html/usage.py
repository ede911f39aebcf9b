"""One container's use over time."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...model.container import Container
from ...model.figure import read, show
from ...model.outcomes import UNSUCCESSFUL
from ...model.series import Trace
from ...model.traces import Traces
from ...units import listed, size
from ..content.blocks import tone_of
from .axes import CORES, RATE, SIZE, SPEED, TimeAxis, Unit
from .charts import MOST_GAPS, ChartStack, Event, Plot, Point, stack
from .lines import Series

_NOTICEABLE = 1.02  # times the highest sample
_FULL_SHARE, _LEAST_FALL_SHARE = 0.9, 0.1  # of the peak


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
    """A container's use over time, in about `most_bytes`, if it has any series."""
    traces = {name: trace for name, trace in (container.traces or {}).items() if len(trace.times)}
    if not traces:
        return None
    origin = _origin(container, traces)
    plots, idle = [], []
    for subject in _SUBJECTS:
        series = [
            one
            for source in subject.sources
            if source.trace in traces and (one := _series(container, source, traces, origin))
        ]
        requested = read(container, subject.request) if subject.request else None
        if any(line.peak for line in series) or (series and subject.request):
            point = _kill(container, origin) if subject.title == "Memory" else None
            plots.append(Plot(subject.title, subject.unit, series, requested, point))
        elif series:
            idle.append(subject.title)
    if not plots:
        return None

    events = [] if origin is None else list(_events(container, traces, origin))
    ends = [float(line.times[-1]) for plot in plots for line in plot.series]
    ends += [plot.point.at for plot in plots if plot.point]
    axis = TimeAxis(origin, round(max(1, *ends, *(event.at for event in events)), 1))
    charts = stack(axis, plots, most_bytes)
    charts.events = events
    has_gaps = any(chart.gaps for chart in charts.charts)
    charts.notes += _notes(container, traces, idle, has_gaps)
    return charts


def _origin(container: Container, traces: Mapping[str, Trace]) -> float | None:
    starts = [float(trace.times[0]) for trace in traces.values() if trace.dated]
    if starts and container.started_at:
        starts.append(container.started_at.timestamp())
    return min(starts, default=None)


def _series(
    container: Container, source: _Source, traces: Mapping[str, Trace], origin: float | None
) -> Series | None:
    trace = traces[source.trace]
    shift = origin if trace.dated and origin else 0
    times, values = trace.times - shift, container.series_of(source.trace, source.column)
    if not (known := np.isfinite(values)).any():
        return None

    # `mem` lines name no interval, so the `cpu` lines beside them tell better when one is missing.
    clock = traces.get("cpu", trace) if source.trace == "memory" else trace
    found = clock.gaps() if clock.dated == trace.dated else trace.gaps()
    gaps = [(start - shift, end - shift) for start, end in found]
    breaks = np.append(~known, False)
    breaks[times.searchsorted([(start + end) / 2 for start, end in gaps])] = True
    is_rate = source.column.endswith(("_per_second", "_cores"))
    figure = read(container, source.peak) if source.peak else None
    return Series(
        source.label,
        peak=max(figure or 0, float(values[known].max())),
        times=times[known],
        values=values[known],
        stretches=np.cumsum(breaks[:-1])[known],
        since=np.maximum(times - trace.intervals, 0)[known] if is_rate else None,
        gaps=gaps,
        is_thinned=trace.thinned,
        origin=shift,
        is_backdrop=source.column == "cache_bytes",
    )


def _kill(container: Container, origin: float | None) -> Point | None:
    """Where memory stood at a kill. The samples miss that, and crunch-run looks more often."""
    peak, kind = container.memory_peak_bytes, container.cause_kind
    if origin is None or not peak or kind not in ("memory_kill", "child_kill"):
        return None
    if kind == "memory_kill":
        moment = container.exited_at or container.near_memory_limit_at
        victim, at = "Killed", moment.timestamp() if moment else None
    else:
        victim, at = "A process killed", _child_killed_at(container, peak)
    return None if at is None else Point(max(at - origin, 0), peak, f"{victim} at {size(peak)}")


def _child_killed_at(container: Container, peak: int) -> float | None:
    """When memory fell from its limit. Reaching it tells nothing: the page cache does that."""
    warned, exited = container.near_memory_limit_at, container.exited_at
    memory = (container.traces or Traces()).get("memory")
    if not memory or not memory.dated:
        return None
    times, used = memory.times, memory.columns["memory_bytes"]
    is_full = used >= _FULL_SHARE * peak
    falls = np.where(is_full[:-1], np.nan_to_num(used[:-1] - used[1:]), 0)
    has_fallen = falls.max(initial=0) > _LEAST_FALL_SHARE * peak
    if is_full[-1] and exited and (container.outcome == "out_of_memory" or not has_fallen):
        return exited.timestamp()
    if has_fallen:
        return float(times[falls.argmax()])
    # A spike between two samples shows only in the warning.
    return warned.timestamp() if warned and not is_full.any() else None


def _events(container: Container, traces: Mapping[str, Trace], origin: float) -> Iterator[Event]:
    if container.preempted_at:
        yield Event(max(container.preempted_at.timestamp() - origin, 0), "Spot notice", "warning")
    if container.outcome not in UNSUCCESSFUL or not container.finished_at:
        return
    end, cpu = (container.exited_at or container.finished_at).timestamp(), traces.get("cpu")
    if not (container.exited_at or container.partial) and cpu and cpu.dated and len(cpu.times) > 1:
        # `finished_at` comes after the upload; the command ended before the next sample was due.
        end = min(end, float(cpu.times[-1] + np.median(np.diff(cpu.times))))
    label = show(container, "outcome").capitalize()
    if container.outcome == "failed" and container.signal:
        label = f"Killed by {container.signal}"
    yield Event(max(end - origin, 0), label, tone_of(container.outcome))


def _notes(
    container: Container, traces: Mapping[str, Trace], idle: list[str], has_gaps: bool
) -> Iterator[str]:
    sampled = traces["memory"].peak("memory_bytes") if "memory" in traces else None
    if sampled and (peak := container.memory_peak_bytes) and peak > _NOTICEABLE * sampled:
        highest = f"the highest sample is {size(sampled)}"
        yield f"Memory peaked at {size(peak)} between samples; {highest}."
    if container.memory_includes_cache:
        yield "Memory in use includes the page cache."
    if has_gaps:
        yield f"Gaps in the log, with no samples, are shaded: up to {MOST_GAPS} in a chart."
    if len({trace.dated for trace in traces.values()}) > 1:
        yield "Some samples have no times, and are placed by their intervals."
    if idle:
        yield f"Zero throughout, so not drawn: {listed(idle)}."
