"""Use over time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Stretch = tuple[float, float]  # from one time to another

THINNED_BUCKETS = 1024  # of time, in each of which a long trace keeps its extremes
_SILENT_INTERVALS = 10  # after which samples that name no interval are overdue

# Each trace's columns. A rate stands at the end of the interval that it covers.
# `major_faults`, and the bytes moved, written and read, are running totals.
TRACE_COLUMNS = {
    "cpu": ("cpu_user_cores", "cpu_sys_cores", "cpu_cores"),
    "memory": ("memory_bytes", "swap_bytes", "cache_bytes", "major_faults"),
    "network": (
        "network_tx_bytes_per_second",
        "network_rx_bytes_per_second",
        "network_bytes_per_second",
    ),
    "keep": ("keep_tx_bytes_per_second", "keep_rx_bytes_per_second"),
    "keep_io": ("keep_write_bytes_per_second", "keep_read_bytes_per_second", "keep_moved_bytes"),
    "keep_cache": ("keep_cache_hits_per_second", "keep_cache_misses_per_second"),
    "disk_io": (
        "disk_write_bytes_per_second",
        "disk_read_bytes_per_second",
        "disk_written_bytes",
        "disk_read_bytes",
    ),
    "disk": ("disk_used_bytes", "disk_used_ratio"),
}


@dataclass(frozen=True, eq=False)
class Trace:
    """Columns of values on shared times. NaN is a value that the log doesn't have."""

    times: Floats  # seconds since the epoch, or since the start if not `dated`
    columns: Mapping[str, Floats]
    dated: bool
    intervals: Floats  # the seconds that each point's rates cover
    gaps_before_thinning: list[Stretch] | None = None  # None if it has every sample

    @property
    def thinned(self) -> bool:
        """Whether it has fewer points than the log has samples."""
        return self.gaps_before_thinning is not None

    def gaps(self) -> list[Stretch]:
        """The stretches for which the log has no sample."""
        known = self.gaps_before_thinning
        return gaps_in(self.times, self.intervals) if known is None else known

    def peak(self, column: str) -> float | None:
        """The highest value of a column, or None if it has none."""
        highest = float(np.fmax.reduce(self.columns[column]))
        return None if np.isnan(highest) else highest


def is_late(waited: Floats, interval: Floats) -> NDArray[np.bool_]:
    """Whether a line came so long after the last that another must have been due."""
    return waited > interval * 1.5 + 2


def gaps_in(times: Floats, intervals: Floats) -> list[Stretch]:
    """The stretches in which samples were due and none came."""
    waited, covered = np.diff(times), intervals[1:]
    if not len(waited):
        return []
    is_overdue = waited > _SILENT_INTERVALS * max(np.median(waited), 1)
    late = np.flatnonzero(np.where(np.isnan(covered), is_overdue, is_late(waited, covered)))
    ends = times[late + 1] - np.nan_to_num(covered[late])
    return list(zip(times[late].tolist(), ends.tolist(), strict=True))


def extremes(times: Floats, values: Floats, most_buckets: int) -> Indexes:
    """The positions that hold each row's peak and trough in every bucket of (sorted) time.

    A peak keeps its neighbours, which show how brief it was, and the last point stays too.
    Buckets are a power of two wide and aligned to zero, so they nest: thinning a series in
    stages keeps the very points that thinning it at once would.
    """
    width = 1.0
    while len(starts := _bucket_starts(times, width)) > most_buckets:
        width *= 2
    sizes = np.diff(starts, append=len(times))
    bucket = np.repeat(starts, sizes)
    kept = np.zeros(len(times), dtype=bool)
    for extreme in (np.fmax, np.fmin):
        for row, bound in zip(values, extreme.reduceat(values, starts, axis=1), strict=True):
            ties = np.flatnonzero(row == np.repeat(bound, sizes))
            firsts = ties[np.diff(bucket[ties], prepend=-1) > 0]
            for shift in (-1, 0, 1) if extreme is np.fmax else (0,):
                kept[(firsts + shift).clip(0, len(times) - 1)] = True
    kept[-1:] = True
    return np.flatnonzero(kept)


def _bucket_starts(times: Floats, width: float) -> Indexes:
    return np.flatnonzero(np.diff(np.floor(times / width), prepend=-np.inf))


def frame_of(traces: Mapping[str, Trace]) -> "pandas.DataFrame":
    """All traces in one DataFrame, a row for each second that has a sample."""
    import pandas

    frames = []
    for trace in traces.values():
        seconds = np.floor(trace.times).astype(np.int64)
        frames.append(pandas.DataFrame(dict(trace.columns)).groupby(seconds).max())
    if not frames:
        return pandas.DataFrame(index=pandas.DatetimeIndex([], tz="UTC", name="time"))
    frame = pandas.concat(frames, axis=1).sort_index().dropna(axis=1, how="all")
    if all(trace.dated for trace in traces.values()):
        frame.index = pandas.to_datetime(frame.index, unit="s", utc=True)
    else:
        frame.index = pandas.to_timedelta(frame.index, unit="s")
    frame.attrs["thinned"] = any(trace.thinned for trace in traces.values())
    return frame.rename_axis("time")
