"""What one container used, beside what it asked for and over time."""

from collections.abc import Iterator

import numpy as np

from ...model.container import Container
from ...model.figure import UNKNOWN, show
from ...model.series import Traces
from ...model.shares import REQUEST_OF, share_of_request
from ...units import cores, number, percent, size, speed
from .blocks import Block, Cell, Heading, Spark, Table

_SPARK_WIDTH = 16
# Each row's trace, and the columns of it that are summed.
_DRAWN = {
    "CPU": ("cpu", ["cpu_cores"]),
    "Memory": ("memory", ["memory_bytes"]),
    "Swap": ("memory", ["swap_bytes"]),
    "Temp space": ("disk", ["disk_used_bytes"]),
    "Disk I/O": ("disk_io", ["disk_read_bytes_per_second", "disk_write_bytes_per_second"]),
    "Network": ("network", ["network_bytes_per_second"]),
    "Keep": ("keep", ["keep_rx_bytes_per_second", "keep_tx_bytes_per_second"]),
}
# The figure that a row sets against its request.
_MEASURED = {
    "CPU": "cpu_mean_cores",
    "Memory": "memory_peak_bytes",
    "Temp space": "disk_growth_bytes",
}


def resource_blocks(container: Container) -> Iterator[Block]:
    if rows := [_row(container, name, used) for name, used in _uses(container)]:
        yield Heading("Resources")
        headers = ["", "Used", "Requested", "Share", "Over time"]
        yield Table(headers, rows, left={0, 1, 4}).without_empty_columns()


def _uses(one: Container) -> Iterator[tuple[str, str]]:
    if one.cpu_mean_cores is not None:
        peak = "" if one.cpu_peak_cores is None else f", peak {number(one.cpu_peak_cores)}"
        yield "CPU", f"mean {cores(one.cpu_mean_cores)}{peak}"
    elif one.vcpus_requested:
        yield "CPU", UNKNOWN
    if one.memory_peak_bytes is not None:
        cache = " with cache" if one.memory_includes_cache else ""
        yield "Memory", f"peak {size(one.memory_peak_bytes)}{cache}"
    elif one.ram_requested_bytes:
        yield "Memory", UNKNOWN
    if one.swap_peak_bytes:
        yield "Swap", f"peak {size(one.swap_peak_bytes)}"
    if one.disk_growth_bytes is not None:
        fullness = show(one, "disk_peak_ratio")
        yield "Temp space", f"{size(one.disk_growth_bytes)}, disk {fullness} full"
    if one.disk_read_bytes is not None:
        yield "Disk I/O", f"{size(one.disk_read_bytes)} in, {show(one, 'disk_write_bytes')} out"
    if one.network_bytes is not None:
        rate = one.network_peak_bytes_per_second
        yield "Network", size(one.network_bytes) + ("" if rate is None else f", peak {speed(rate)}")
    if one.keep_bytes is not None:
        misses = one.keep_cache_miss_ratio
        note = "" if misses is None else f", {percent(misses)} misses"
        yield "Keep", size(one.keep_bytes) + note


def _row(container: Container, name: str, used: str) -> list[Cell]:
    key = _MEASURED.get(name)
    if not key or not (asked := getattr(container, REQUEST_OF[key])):
        return [name, used, "", "", _spark(container, *_DRAWN[name])]
    share = share_of_request(container, key)
    return [
        name,
        used,
        show(container, REQUEST_OF[key]),
        "" if share is None else percent(share),
        _spark(container, *_DRAWN[name], asked),
    ]


def _spark(container: Container, name: str, columns: list[str], asked: float = 0) -> Cell:
    """Each stretch's peak, against the request if there is one. All share one time axis."""
    traces = container.traces or Traces()
    if not (trace := traces.get(name)) or len(trace.times) < 2:
        return ""
    values = np.sum([trace.columns[column] for column in columns], axis=0)
    if name == "disk":
        values = values - values[0]
    peers = [other.times for other in traces.values() if other.dated == trace.dated]
    start, end = min(times[0] for times in peers), max(times[-1] for times in peers)
    width = min(_SPARK_WIDTH, max(map(len, peers)))
    places = ((trace.times - start) / (end - start or 1) * (width - 1)).round().astype(int)
    peaks = np.full(width, np.nan)
    np.fmax.at(peaks, places, values)
    top = max(asked, np.fmax.reduce(peaks, initial=0)) or 1
    return Spark([None if np.isnan(peak) else max(peak, 0) / top for peak in peaks])
