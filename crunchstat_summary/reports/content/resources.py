"""What was used, beside what was asked for and over time."""

from collections.abc import Iterator, Sequence

from ...model.arithmetic import ratio
from ...model.container import Container
from ...model.figure import show
from ...model.results import Results
from ...model.traces import Traces
from ...model.workflow import Occupancy, Workflow
from ...units import cores, number, percent, roughly, size, speed
from .blocks import Column, Detail, Spark, Table, Text, Use, table_of

_SPARK_WIDTH, _TIMELINE_WIDTH = 16, 40
_NOT_MEASURED = "not measured"
# Each resource's trace, and the columns of it that are summed.
_DRAWN = {
    "CPU": ("cpu", ["cpu_cores"]),
    "Memory": ("memory", ["memory_bytes"]),
    "Swap": ("memory", ["swap_bytes"]),
    "Temp space": ("disk", ["disk_used_bytes"]),
    "Disk I/O": ("disk_io", ["disk_read_bytes_per_second", "disk_write_bytes_per_second"]),
    "Network": ("network", ["network_bytes_per_second"]),
    "Keep": ("keep", ["keep_rx_bytes_per_second", "keep_tx_bytes_per_second"]),
}
_NAME = Column[Use]("", lambda use: Text(use.name), is_text=True)
_REQUESTED = Column[Use]("Requested", lambda use: Text(use.requested))
_SHARE = Column[Use]("Share", lambda use: Text("" if use.share is None else percent(use.share)))


def container_uses(container: Container) -> list[Use]:
    """Each resource that a container used or asked for."""
    uses = [_cpu(container), _memory(container)]
    if container.memory_includes_cache and (floor := container.memory_floor_bytes) is not None:
        share = ratio(floor, container.ram_requested_bytes)
        uses.append(Use("Own memory", f"{roughly(size(floor))} (estimate)", share=share))
    if container.swap_peak_bytes:
        uses.append(Use("Swap", f"peak {size(container.swap_peak_bytes)}"))
    if (tmp_bytes := container.tmp_used_bytes()) is not None:
        used = f"{size(tmp_bytes)}, disk {show(container, 'disk_peak_ratio')} full"
        asked = container.tmp_requested_bytes
        share = ratio(tmp_bytes, asked)
        uses.append(Use("Temp space", used, size(asked) if asked else "", share))
    if container.disk_read_bytes is not None:
        moved = f"{size(container.disk_read_bytes)} in, {show(container, 'disk_write_bytes')} out"
        uses.append(Use("Disk I/O", moved))
    if container.network_bytes is not None:
        rate = container.network_peak_bytes_per_second
        peak = "" if rate is None else f", peak {speed(rate)}"
        uses.append(Use("Network", size(container.network_bytes) + peak))
    if container.keep_bytes is not None:
        share = container.keep_cache_miss_ratio
        misses = "" if share is None else f", {percent(share)} misses"
        uses.append(Use("Keep", size(container.keep_bytes) + misses))
    return [use for use in uses if use.requested or use.used != _NOT_MEASURED]


def _cpu(container: Container) -> Use:
    mean, peak, asked = (
        container.cpu_mean_cores,
        container.cpu_peak_cores,
        container.vcpus_requested,
    )
    used = _NOT_MEASURED if mean is None else f"mean {cores(mean)}"
    if mean is not None and peak is not None:
        used += f", peak {number(peak)}"
    return Use("CPU", used, cores(asked) if asked else "", ratio(mean, asked), ratio(peak, asked))


def _memory(container: Container) -> Use:
    peak, asked = container.memory_peak_bytes, container.ram_requested_bytes
    cache = " with cache" if container.memory_includes_cache else ""
    return Use(
        "Memory",
        _NOT_MEASURED if peak is None else f"peak {size(peak)}{cache}",
        size(asked) if asked else "",
        ratio(peak, asked),
        tone="bad" if container.outcome == "out_of_memory" else "plain",
    )


def container_use_table(container: Container, detail: Detail) -> Table:
    """What a container used of each resource, beside what it asked for."""
    columns = [
        _NAME,
        Column[Use]("Used", lambda use: Text(use.used), is_text=True),
        _REQUESTED,
        _SHARE,
        Column[Use]("Over time", lambda use: Text("", spark=_spark(container, use.name)), True),
    ]
    return table_of("resource", container_uses(container), columns, detail)


def _spark(container: Container, resource: str) -> Spark | None:
    """Each stretch's peak, against the request if there is one. All share one time axis."""
    (name, columns), traces = _DRAWN.get(resource, ("", [])), container.traces or Traces()
    if not (trace := traces.get(name)) or len(trace.times) < 2:
        return None
    import numpy as np

    values = np.sum([container.series_of(name, column) for column in columns], axis=0)
    peers = [other.times for other in traces.values() if other.dated == trace.dated]
    start, end = min(times[0] for times in peers), max(times[-1] for times in peers)
    width = min(_SPARK_WIDTH, max(map(len, peers)))
    places = ((trace.times - start) / (end - start or 1) * (width - 1)).round().astype(int)
    peaks = np.full(width, np.nan)
    np.fmax.at(peaks, places, values)
    if not trace.gaps():  # a column between two samples is no gap
        following = places.searchsorted(np.arange(places[0], places[-1] + 1))
        peaks[places[0] : places[-1] + 1] = peaks[places[following]]
    asked = {
        "CPU": container.vcpus_requested,
        "Memory": container.ram_requested_bytes,
        "Temp space": container.tmp_requested_bytes,
    }.get(resource)
    top = max(asked or 0, np.fmax.reduce(peaks, initial=0)) or 1
    return Spark([None if np.isnan(peak) else max(peak, 0) / top for peak in peaks])


def workflow_uses(results: Results) -> Iterator[Use]:
    """What all containers used of CPU and memory, beside what they asked for."""
    workflow = results.workflow
    if workflow.vcore_seconds is not None:
        used, asked = show(workflow, "used_vcore_seconds"), show(workflow, "vcore_seconds")
        yield Use("CPU", used, asked, ratio(workflow.used_vcore_seconds, workflow.vcore_seconds))
    if workflow.mib_seconds is not None:
        used, asked = show(workflow, "used_mib_seconds"), show(workflow, "mib_seconds")
        is_estimate = any(container.memory_includes_cache for container in results.containers)
        if is_estimate and workflow.used_mib_seconds is not None:
            used = f"{roughly(used)} (estimate)"
        yield Use("Memory", used, asked, ratio(workflow.used_mib_seconds, workflow.mib_seconds))


def workflow_use_table(results: Results, detail: Detail) -> Table:
    """Those uses as a table, with what preemptions took."""
    workflow = results.workflow

    def preempted(use: Use) -> Text:
        key = "preempted_vcore_seconds" if use.name == "CPU" else "preempted_mib_seconds"
        return Text(show(workflow, key) if workflow.preempted_containers else "")

    used = Column[Use]("Used", lambda use: Text(use.used))
    columns = [_NAME, _REQUESTED, used, _SHARE, Column("Preempted", preempted)]
    return table_of("resource", list(workflow_uses(results)), columns, detail)


def occupancy_table(workflow: Workflow) -> Table:
    """The most containers that ran and waited at once, and how many did over time."""
    timeline = workflow.timeline
    rows = [
        [Text(state), Text(f"{peak:,}"), Text("", spark=_occupancy(timeline, levels, peak))]
        for state, peak, levels in (
            ("Running", workflow.peak_running, [point.running for point in timeline]),
            ("Waiting", workflow.peak_waiting, [point.waiting or 0 for point in timeline]),
        )
        if peak is not None
    ]
    columns = [Column("", Text, True), Column("Most", Text), Column("Over time", Text, True)]
    return Table("state", columns, rows)


def _occupancy(timeline: Sequence[Occupancy], levels: Sequence[int], peak: int) -> Spark:
    start = timeline[0].at
    span = (timeline[-1].at - start).total_seconds() or 1
    places = [
        int((point.at - start).total_seconds() / span * (_TIMELINE_WIDTH - 1)) for point in timeline
    ]
    heights = [0.0] * _TIMELINE_WIDTH
    for level, place, following in zip(levels, places, [*places[1:], places[-1]], strict=True):
        for column in range(place, following + 1):
            heights[column] = max(heights[column], level / (peak or 1))
    return Spark(heights)
