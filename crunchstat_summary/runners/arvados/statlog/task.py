"""The samples of one task: a container, or one of a Crunch v1 job's many."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from ....model.metrics import CpuLevel
from ....model.series import Floats, Indexes, is_late
from .categories import is_from_mount, is_interface
from .counters import Counters, Flags, before
from .samples import BRIEF_SECONDS, COUNTER_TOLERANCE, Samples
from .series import SeriesBuilder, trace_of

USUAL_INTERVAL = 10.0
MAX_OPENINGS = 10_000
MAX_GAPS = 100  # that are listed
MAX_CORES = 4096
_CLOCK_STEP = 2  # seconds by which a clock may be set right


class TaskCounters:
    """The counters of one task, with what only several categories together can tell."""

    def __init__(self, alone: bool) -> None:
        self.counters: dict[str, Counters] = {}
        self.cpu: CpuHistory | None = None
        self.first_time = math.inf  # of the container's own samples
        self._alone = alone
        self._first_round = math.inf
        self._cpu_starts = _CpuStarts()
        # The time and value with which each run of a category began.
        self._openings: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def add(self, block: dict[str, Samples], series: SeriesBuilder) -> None:
        """Take in one block's samples by category."""
        cpu_clock = _CpuClock(self.counters.get("cpu"), block.get("cpu"))
        for category, samples in sorted(block.items(), key=lambda item: item[0] != "cpu"):
            counters = self.counters[category]
            if not trace_of(category):
                counters.add(samples)
                continue
            clock = samples.times
            if math.isnan(clock.max()):
                clock = np.where(np.isnan(clock), cpu_clock.times(counters, samples), clock)
            starts = counters.add(samples, category != "cpu" and self._cpu_starts.precede(samples))
            series.add(category, samples, clock, self._alone)
            if category == "cpu":
                self.cpu = self.cpu or CpuHistory()
                self.cpu.add(samples, starts)
                self._cpu_starts.note(samples, starts)
            if not is_from_mount(category):
                self._note_openings(category, samples, clock, starts)

    def network_baseline(self) -> int:
        """What the interfaces showed in each run's first round: traffic that wasn't this run's."""
        rounds = np.array([self._first_round, *(time for time, _ in self._openings["cpu"])])
        reach = ((self.cpu and self.cpu.interval) or USUAL_INTERVAL) / 2
        return sum(
            round(value)
            for category, openings in self._openings.items()
            if is_interface(category)
            for time, value in openings
            if np.abs(rounds - time).min() < reach
        )

    def disk_baseline(self) -> int | None:
        """The disk space that was in use when it began."""
        return min((round(used) for _, used in self._openings["statfs"]), default=None)

    def _note_openings(
        self, category: str, samples: Samples, clock: Floats, starts: Indexes
    ) -> None:
        if not len(starts):
            return
        self._first_round = min(self._first_round, float(clock[starts].min()))
        self.first_time = float(np.fmin.reduce(samples.times[starts], initial=self.first_time))
        if is_interface(category):
            values = samples.value("tx") + samples.value("rx")
        elif category in ("cpu", "statfs"):
            values = samples.value("used")
        else:
            return
        openings = self._openings[category]
        starts = starts[: MAX_OPENINGS - len(openings)]
        openings += zip(clock[starts].tolist(), values[starts].tolist(), strict=True)


class _CpuStarts:
    """Which of the latest `cpu` lines began a run. A host's counters don't show that."""

    def __init__(self) -> None:
        self._lines: Indexes = np.empty(0, dtype=np.intp)
        self._is_start: Flags = np.zeros(1, dtype=bool)  # first, of the line before them

    def note(self, cpu: Samples, starts: Indexes) -> None:
        self._lines = cpu.lines
        self._is_start = np.concatenate([self._is_start[-1:], np.zeros(len(cpu.lines), bool)])
        self._is_start[starts + 1] = True

    def precede(self, samples: Samples) -> Flags:
        return self._is_start[self._lines.searchsorted(samples.lines)]


class _CpuClock:
    """Times for undated lines: the intervals of the `cpu` lines so far, else their own."""

    def __init__(self, counters: Counters | None, samples: Samples | None) -> None:
        self._start = counters.seconds if counters and counters.runs else np.nan
        self._samples = samples

    def times(self, counters: Counters, samples: Samples) -> Floats:
        own = counters.seconds + np.nancumsum(samples.seconds)
        ticks = np.full(len(own), self._start)
        if self._samples:
            since = np.nan_to_num(self._start) + np.nancumsum(self._samples.seconds)
            passed = self._samples.lines.searchsorted(samples.lines, side="right")
            ticks = np.concatenate([[self._start], since])[passed]
        use_own = np.isnan(ticks) | is_from_mount(counters.category)
        times: Floats = np.where(use_own, own, ticks).round(5)
        return times


class CpuHistory:
    """What a task's `cpu` lines say beyond their totals. They also serve as its heartbeat."""

    def __init__(self) -> None:
        self.cpu_seconds = self.seconds = 0.0  # between the first and last line of each run
        self.interval: float | None = None  # the first that isn't brief
        self.levels: dict[int, Floats] = defaultdict(lambda: np.zeros(2))
        self.gaps: list[tuple[float, float]] = []
        self.went_back = False  # in time, within a run
        self.last_time = self._last_total = np.nan

    def add(self, samples: Samples, starts: Indexes) -> None:
        """Fold in `cpu` samples, among which a run begins at each of `starts`."""
        totals = self._never_falling(samples.value("user") + samples.value("sys"), starts)
        deltas = samples.delta("user") + samples.delta("sys")
        used = totals - before(self._last_total, totals)
        earlier = before(self.last_time, samples.times)
        waited = samples.times - earlier
        self._last_total, self.last_time = totals[-1], samples.times[-1]

        undated = np.isnan(waited)
        jumped = undated & (used > deltas + COUNTER_TOLERANCE)
        late = is_late(waited, samples.seconds)
        waited[undated] = samples.seconds[undated]
        used[jumped] = deltas[jumped]  # the time that the rest took is unknown
        counted = ~np.isnan(waited)
        counted[starts] = late[starts] = False
        self.cpu_seconds += used[counted].sum()
        self.seconds += waited[counted].sum()
        self.went_back |= bool((waited[counted] < -_CLOCK_STEP).any())

        for line in np.flatnonzero(late)[: MAX_GAPS - len(self.gaps)]:
            self.gaps.append((earlier[line], samples.times[line] - samples.seconds[line]))
        measured = (samples.seconds > 0) & (deltas >= 0)
        self._add_levels(samples.seconds[measured], deltas[measured])

    def _never_falling(self, totals: Floats, starts: Indexes) -> Floats:
        """A cgroup that is gone reads as zero, which takes back no CPU time."""
        runs = np.split(np.concatenate([[self._last_total], totals]), starts + 1)
        return np.concatenate([np.fmax.accumulate(run) for run in runs])[1:]

    def _add_levels(self, seconds: Floats, cpu_seconds: Floats) -> None:
        if self.interval is None and len(long := seconds[seconds >= BRIEF_SECONDS]):
            self.interval = float(long[0])
        cores = np.ceil(np.minimum(cpu_seconds / seconds, MAX_CORES)).astype(np.intp)
        sums = np.array([np.bincount(cores, seconds), np.bincount(cores, cpu_seconds)])
        for level in np.flatnonzero(sums[0]).tolist():
            self.levels[level] += sums[:, level]


class CpuUse(Struct, frozen=True):
    """How a whole log used the CPU, and when its `cpu` lines came."""

    mean_cores: float | None
    profile: list[CpuLevel]
    gaps: list[tuple[float, float]]
    interval: float | None
    last_time: float | None


def cpu_use(histories: Sequence[CpuHistory]) -> CpuUse:
    """The use of all tasks together. Sums are rounded: their last bits depend on the blocks."""
    levels: dict[int, Floats] = defaultdict(lambda: np.zeros(2))
    for history in histories:
        for cores, sums in history.levels.items():
            levels[cores] += sums
    seconds = round(float(sum(history.seconds for history in histories)), 5)
    used = round(float(sum(history.cpu_seconds for history in histories)), 5)
    ends = [float(history.last_time) for history in histories if not np.isnan(history.last_time)]
    return CpuUse(
        mean_cores=used / seconds if seconds > 0 and used >= 0 else None,
        profile=[
            CpuLevel(cores, *(round(value, 5) for value in levels[cores].tolist()))
            for cores in sorted(levels)
        ],
        gaps=sorted(gap for history in histories for gap in history.gaps)[:MAX_GAPS],
        interval=max((history.interval or 0 for history in histories), default=0) or None,
        last_time=max(ends, default=None),
    )
