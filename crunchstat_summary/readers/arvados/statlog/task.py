"""The streams of one task: a container, or one of a Crunch v1 job's many."""

import math
from collections import defaultdict

import numpy as np

from ....model.series import Floats, Indexes
from .categories import is_from_mount, is_interface
from .counters import Flags, Stream
from .cpu import CpuHistory
from .samples import Samples
from .series import Tracks, trace_of

USUAL_INTERVAL = 10.0
MAX_OPENINGS = 10_000


class Task:
    def __init__(self, alone: bool) -> None:
        self.streams: dict[str, Stream] = {}
        self.cpu: CpuHistory | None = None
        self.first_time = math.inf  # of the container's own samples
        self._alone = alone
        self._first_round = math.inf
        self._cpu_starts = _CpuStarts()
        # The time and value with which each run of a stream began.
        self._openings: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def add(self, block: dict[str, Samples], tracks: Tracks) -> None:
        """Fold in one block's samples by category."""
        cpu_clock = _CpuClock(self.streams.get("cpu"), block.get("cpu"))
        for category, samples in sorted(block.items(), key=lambda item: item[0] != "cpu"):
            stream = self.streams[category]
            if not trace_of(category):
                stream.add(samples)
                continue
            clock = samples.times
            if math.isnan(clock.max()):
                clock = np.where(np.isnan(clock), cpu_clock.times(stream, samples), clock)
            starts = stream.add(samples, category != "cpu" and self._cpu_starts.precede(samples))
            tracks.add(category, samples, clock, self._alone)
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

    def __init__(self, stream: Stream | None, samples: Samples | None) -> None:
        self._start = stream.seconds if stream and stream.runs else np.nan
        self._samples = samples

    def times(self, stream: Stream, samples: Samples) -> Floats:
        own = stream.seconds + np.nancumsum(samples.seconds)
        ticks = np.full(len(own), self._start)
        if self._samples:
            since = np.nan_to_num(self._start) + np.nancumsum(self._samples.seconds)
            passed = self._samples.lines.searchsorted(samples.lines, side="right")
            ticks = np.concatenate([[self._start], since])[passed]
        use_own = np.isnan(ticks) | is_from_mount(stream.category)
        times: Floats = np.where(use_own, own, ticks).round(5)
        return times
