"""What a task's `cpu` lines say beyond their totals. They also serve as its heartbeat."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....model.container import CpuLevel
from ....model.series import Floats, Indexes
from .counters import BRIEF_SECONDS, COUNTER_TOLERANCE, before, is_late
from .samples import Samples

MAX_GAPS = 100  # that are listed
MAX_CORES = 4096
_CLOCK_STEP = 2  # seconds by which a clock may be set right


class CpuHistory:
    def __init__(self) -> None:
        self.cpu_seconds = self.seconds = 0.0  # between the first and last line of each run
        self.interval: float | None = None  # the first that isn't brief
        self.levels: dict[int, Floats] = defaultdict(lambda: np.zeros(2))
        self.gaps: list[tuple[float, float]] = []
        self.went_back = False  # in time, within a run
        self.last_time = self._last_total = np.nan

    def add(self, samples: Samples, starts: Indexes) -> None:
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


@dataclass(frozen=True)
class CpuUse:
    mean_cores: float | None
    profile: list[CpuLevel]
    gaps: list[tuple[float, float]]
    interval: float | None
    last_time: float | None


def cpu_use(histories: Sequence[CpuHistory]) -> CpuUse:
    """All tasks together. Sums are rounded, since their last bits depend on the blocks."""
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
