"""What a container's series say of its health: its least need of memory, kills, paging, stalls."""

from typing import NamedTuple

import numpy as np

from ...diagnose.limits import is_near_its_limit
from ...model.container import Container
from ...model.limits import AT_LIMIT_SHARE, NEAR_LIMIT_SHARE, UNENFORCED_SHARE
from ...model.machines import default_keep_cache
from ...model.series import Floats, Trace
from ...units import KIB, MINUTE
from .evidence import Evidence

_UNEXPLAINED_SHARE = 0.85  # of the request, that file I/O can't account for
_FALL_SHARE = 0.7  # of the request, below which memory has fallen from the limit
_JUST_ARRIVED_SAMPLES = 2

_PAGE_BYTES = 4 * KIB
_PAGING_FAULTS_PER_SECOND = 100
_PAGING_INTERVALS = 3
_PAGING_SHARE = 0.25  # of the request, read back while at the limit

_FULL_DISK_SHARE = 0.995

_IDLE_CORES = 0.01
_IDLE_BYTES_PER_SECOND = 10 * KIB
_TRAFFIC_TRACES = ("disk_io", "network", "keep", "keep_io")
# A stall is a long part of the run, or a shorter time if that is most of the run.
_STALLS = ((10 * MINUTE, 0.25), (45, 0.6))


class Stall(NamedTuple):
    """A stretch of the run in which no work was done."""

    since: float | None  # seconds since the epoch, if the log has times
    seconds: float


def memory_floor(evidence: Evidence) -> int | None:
    """The most memory that file I/O can't explain as page cache."""
    if not evidence.memory_includes_cache:
        is_known = evidence.memory_includes_cache is False
        return evidence.memory_peak("rss") if is_known else None
    if (unexplained := _unexplained_memory(evidence)) is None:
        return None
    floor = float(np.nanmax(unexplained))
    # crunch-run's finer peak has no time, so all the I/O of the run counts against it.
    memory = evidence.stats.traces["memory"].columns["memory_bytes"]
    explained = np.nanmax(memory - unexplained)
    return round(max(floor, (evidence.memory_peak("rss") or 0) - explained, 0))


def _unexplained_memory(evidence: Evidence) -> Floats | None:
    """At each sample, memory less all that was read and written so far."""
    traces = evidence.stats.traces
    if not (memory := traces.get("memory")):
        return None
    used = memory.columns["memory_bytes"]
    if not evidence.memory_includes_cache:
        return used
    through_mount = _so_far(traces.get("keep_io"), "keep_moved_bytes", memory)
    # Written data is in the cache before blkio counts it, but the file system shows it at once.
    growth = _so_far(traces.get("disk"), "disk_used_bytes", memory)
    written = np.maximum(
        _so_far(traces.get("disk_io"), "disk_written_bytes", memory),
        growth - np.minimum(through_mount, _keep_disk_cache(evidence)),
    )
    read = _so_far(traces.get("disk_io"), "disk_read_bytes", memory)
    return used - through_mount - written - read


def _so_far(trace: Trace | None, column: str, clock: Trace) -> Floats:
    """How far a running total had risen since the container's start, at each time of `clock`."""
    if not trace or trace.dated != clock.dated:
        return np.zeros(len(clock.times))
    times, totals = trace.times, trace.columns[column]
    if column != "disk_used_bytes" and times[0] > clock.times[0]:  # it counts from zero
        times, totals = np.append(clock.times[0], times), np.append(0, totals)
    at_times = np.nan_to_num(np.interp(clock.times, times, totals))
    return np.maximum.accumulate(at_times - at_times[0])


def _keep_disk_cache(evidence: Evidence) -> int:
    asked = evidence.constraints
    if asked.keep_cache_ram_bytes:
        return 0
    return asked.keep_cache_disk_bytes or default_keep_cache(asked.ram_bytes or 0)


def ends_with_full_disk(evidence: Evidence) -> bool:
    """Whether the temp folder's file system was full at the last sample."""
    disk = evidence.stats.traces.get("disk")
    return bool(disk and disk.columns["disk_used_ratio"][-1] >= _FULL_DISK_SHARE)


def ends_with_filling_disk(evidence: Evidence) -> bool:
    """Whether it was full in one of the last samples, or would have been by the next."""
    if not (disk := evidence.stats.traces.get("disk")):
        return False
    last = disk.columns["disk_used_ratio"][-3:]
    return bool(max(last.max(), 2 * last[-1] - last[-2:][0]) >= _FULL_DISK_SHARE)


def shows_kill(container: Container, evidence: Evidence) -> bool:
    """Whether the program's own memory filled the limit, and then it fell or the run ended."""
    if not is_near_its_limit(container, AT_LIMIT_SHARE):
        return False
    if (own := _unexplained_memory(evidence)) is None:
        return False
    limit = evidence.constraints.ram_bytes or 0
    used = evidence.stats.traces["memory"].columns["memory_bytes"]
    is_full = (own >= _UNEXPLAINED_SHARE * limit) & (used >= NEAR_LIMIT_SHARE * limit)
    if (is_full[:-1] & (used[1:] < _FALL_SHARE * limit)).any():
        return True
    # One that sat at the limit for long, and then succeeded, merely fits its request tightly.
    has_just_arrived = len(is_full) > _JUST_ARRIVED_SAMPLES >= is_full.sum()
    return bool(is_full[-1] and (evidence.exit_code or has_just_arrived))


def is_paging(evidence: Evidence) -> bool | None:
    """Whether major faults went on while memory, with the cache, was at the limit."""
    memory, limit = evidence.stats.traces.get("memory"), evidence.constraints.ram_bytes
    faults = evidence.peak("mem", "pgmajfault")
    if not memory or not limit or faults is None:
        return None
    if faults * _PAGE_BYTES < _PAGING_SHARE * limit / 32:  # even with all the read-ahead there is
        return False
    used = memory.columns["memory_bytes"] + np.nan_to_num(memory.columns["cache_bytes"])
    is_full = (used >= NEAR_LIMIT_SHARE * limit) & (used <= UNENFORCED_SHARE * limit)
    new_faults, seconds = np.diff(memory.columns["major_faults"]), np.diff(memory.times)
    paged = is_full[:-1] & is_full[1:] & (new_faults > _PAGING_FAULTS_PER_SECOND * seconds)
    is_much = new_faults[paged].sum() * _PAGE_BYTES >= _PAGING_SHARE * limit
    return bool(is_much and paged.sum() >= _PAGING_INTERVALS)


def longest_stall(evidence: Evidence) -> Stall | None:
    """The longest stretch with no work in CPU, disk, network or Keep, if it is long enough."""
    traces, asked = evidence.stats.traces, evidence.constraints
    # A runner waits for its steps, and the work of a GPU is in no log.
    if not (cpu := traces.get("cpu")) or asked.is_runner or asked.gpu or not evidence.stats.cpu:
        return None
    if not (is_idle := cpu.columns["cpu_cores"] < _IDLE_CORES).any():
        return None
    for trace in (traces[name] for name in _TRAFFIC_TRACES if name in traces):
        rates = [rate for name, rate in trace.columns.items() if name.endswith("_per_second")]
        busy_at = trace.times[np.fmax.reduce(rates) > _IDLE_BYTES_PER_SECOND]
        busy_at = busy_at[(busy_at >= cpu.times[0]) & (busy_at <= cpu.times[-1])]
        is_idle[cpu.times.searchsorted(busy_at)] = False
    for _, end in evidence.stats.cpu.gaps:  # nobody knows what it did meanwhile
        is_idle[min(int(cpu.times.searchsorted(end)), len(is_idle) - 1)] = False

    # Interval n lasts from bounds[n] to bounds[n + 1].
    bounds = np.append(cpu.times[0] - (evidence.stats.cpu.interval or 0), cpu.times)
    edges = bounds[np.flatnonzero(np.diff(is_idle, prepend=False, append=False))].reshape(-1, 2)
    start, end = max(edges.tolist(), key=lambda edge: edge[1] - edge[0], default=(0, 0))
    idle, whole = end - start, bounds[-1] - bounds[0]
    if not any(idle >= least and idle >= share * whole for least, share in _STALLS):
        return None
    return Stall(start if cpu.dated else None, round(idle, 3))
