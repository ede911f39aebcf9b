"""Series of bounded size from a log of any length."""

from collections import defaultdict
from functools import lru_cache

import numpy as np

from ....model.metrics import KEEP_NETWORK
from ....model.series import (
    THINNED_BUCKETS,
    TRACE_COLUMNS,
    Floats,
    Stretch,
    Trace,
    extremes,
    gaps_in,
)
from .categories import KEEP_IO, is_disk, is_interface
from .samples import BRIEF_SECONDS, Samples

MAX_POINTS = 10_000  # over 27 hours of samples; a longer series is thinned
_MOST_GAPS = 1000
_UNUSABLE = -1  # the rank of a rate that is none
_BACKLOG = 30_000  # points that may wait to be thinned

_BY_CATEGORY = {
    "cpu": "cpu",
    "mem": "memory",
    "statfs": "disk",
    "keepcache": "keep_cache",
    KEEP_NETWORK: "keep",
    KEEP_IO: "keep_io",
}
_RATES = {
    "cpu": ("user", "sys"),
    "network": ("tx", "rx"),
    "keep": ("tx", "rx"),
    "keep_io": ("write", "read"),
    "keep_cache": ("hit", "miss"),
    "disk_io": ("write", "read"),
}
# The rows of a trace's points; the values follow.
_TIME, _LINE, _DEVICE, _SECONDS, _VALUES = range(5)


@lru_cache(maxsize=1024)
def trace_of(category: str) -> str | None:
    """The name of the trace that a category's samples go into, if any."""
    if is_interface(category):
        return "network"
    return "disk_io" if is_disk(category) else _BY_CATEGORY.get(category)


class SeriesBuilder:
    """Builds every trace of one log."""

    def __init__(self) -> None:
        # By rank, then name. Undated points, and rates over brief intervals, rank lower: a trace
        # is made of them only if it has no better ones.
        self._builders: dict[int, dict[str, _TraceBuilder]] = defaultdict(dict)
        self._devices: dict[str, int] = {}

    def add(self, category: str, samples: Samples, clock: Floats, alone: bool) -> None:
        """`clock` times the undated lines. Devices are added up only for a task that is `alone`."""
        name = trace_of(category)
        assert name
        points = np.empty((_VALUES + len(TRACE_COLUMNS[name]), len(clock)))
        points[_TIME], points[_LINE], points[_SECONDS] = clock, samples.lines, samples.seconds
        points[_DEVICE] = self._devices.setdefault(category, len(self._devices)) if alone else -1
        with np.errstate(divide="ignore", invalid="ignore"):
            points[_VALUES:] = _values(name, samples)

        ranks = np.isnan(samples.times) * 2
        if name in _RATES:
            ranks += samples.seconds < BRIEF_SECONDS
            ranks[~((samples.seconds > 0) & (points[_VALUES:].min(axis=0) >= 0))] = _UNUSABLE
        for rank in set(ranks.tolist()) - {_UNUSABLE}:
            builder = self._builders[rank].setdefault(name, _TraceBuilder())
            builder.add(points.compress(ranks == rank, axis=1))

    def end_block(self) -> None:
        """Thin what has piled up, so that memory stays bounded."""
        for builders in self._builders.values():
            for builder in builders.values():
                builder.limit_backlog()

    def traces(self) -> dict[str, Trace]:
        """The finished traces, by name."""
        traces = {}
        for name, columns in TRACE_COLUMNS.items():
            ranks = [rank for rank, builders in self._builders.items() if name in builders]
            if ranks:
                points, gaps = self._builders[min(ranks)][name].finish()
                times, intervals, *values = points[[_TIME, *range(_SECONDS, len(points))]]
                by_column = dict(zip(columns, values, strict=True))
                traces[name] = Trace(times, by_column, min(ranks) < 2, intervals, gaps)
        return traces


def _values(name: str, samples: Samples) -> list[Floats]:
    if name == "memory":
        return [samples.value(field) for field in ("rss", "swap", "cache", "pgmajfault")]
    if name == "disk":
        used, total = samples.value("used"), samples.value("total")
        return [used, np.where(total > 0, used / total, np.nan)]
    first, second = (samples.delta(field) for field in _RATES[name])
    if name in ("keep_io", "disk_io"):
        written, read = samples.value("write"), samples.value("read")
        totals = [written, read] if name == "disk_io" else [written + read]
        return [first / samples.seconds, second / samples.seconds, *totals]
    deltas = [first, second, first + second][: len(TRACE_COLUMNS[name])]
    return [delta / samples.seconds for delta in deltas]


class _TraceBuilder:
    """The points of one trace, thinned as they pile up."""

    def __init__(self) -> None:
        self._backlog: list[Floats] = []
        self._kept: list[Floats] = []
        self._settled = 0  # points so far, before thinning
        self._gaps: list[Stretch] | None = None  # noted once thinning would hide them

    def add(self, points: Floats) -> None:
        self._backlog.append(points)

    def limit_backlog(self) -> None:
        if sum(points.shape[1] for points in self._backlog) < _BACKLOG:
            return
        points = _in_order(self._backlog)
        # The last round may go on in the next block.
        rounds = _round_numbers(points)
        is_open = rounds == rounds[points[_LINE].argmax()]
        if is_open.sum() > _BACKLOG / 2:  # no rounds to speak of: gauges, or a stopped clock
            is_open[:] = False
        self._backlog = [points.compress(is_open, axis=1)]
        self._settle(points.compress(~is_open, axis=1))

    def finish(self) -> tuple[Floats, list[Stretch] | None]:
        self._settle(_in_order(self._backlog))
        return self._kept[0], self._gaps

    def _settle(self, points: Floats) -> None:
        devices = points[_DEVICE]
        if len(devices) and 0 <= devices.min() < devices.max():
            points = _devices_added_up(points)
        self._settled += (new := points.shape[1])
        points = _in_order([*self._kept, points]) if self._kept else points
        if self._settled > MAX_POINTS:
            whole = points if self._gaps is None else points[:, -new - 1 :]
            gaps = [*(self._gaps or ()), *gaps_in(whole[_TIME], whole[_SECONDS])]
            self._gaps = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:_MOST_GAPS])
            kept = extremes(points[_TIME], points[_VALUES:], THINNED_BUCKETS)
            points = points.take(kept, axis=1)
        self._kept = [points]


def _in_order(parts: list[Floats]) -> Floats:
    points = np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0]
    if (points[_TIME, 1:] > points[_TIME, :-1]).all():
        return points
    return points.take(np.lexsort([points[_LINE], points[_TIME]]), axis=1)


def _round_numbers(points: Floats) -> Floats:
    """Lines written within half an interval of each other are of one round."""
    rounds: Floats = np.cumsum(np.diff(points[_TIME], prepend=-np.inf) > points[_SECONDS] / 2)
    return rounds


def _devices_added_up(points: Floats) -> Floats:
    """One point a round. A device that is in a round twice (a log joined to itself) counts once."""
    rounds = _round_numbers(points)
    summed = points.compress(np.diff(rounds, prepend=-1) != 0, axis=1)
    order = np.lexsort([points[_DEVICE], rounds])
    keys = np.array([rounds[order], points[_DEVICE, order]])
    firsts = np.flatnonzero(np.diff(keys, prepend=-1).any(axis=0))
    per_device = np.maximum.reduceat(points[_VALUES:].take(order, axis=1), firsts, axis=1)
    round_starts = np.flatnonzero(np.diff(keys[0, firsts], prepend=-1))
    summed[_VALUES:] = np.add.reduceat(per_device, round_starts, axis=1)
    return summed
