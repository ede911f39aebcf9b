"""Scanned blocks, in order, to the figures of one log."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ....model.container import Metrics
from ....model.series import Trace
from ....units import HOUR
from ....untrusted import redact
from .categories import FIELDS, is_from_mount
from .counters import MAX_NAMES, Stream, metrics_of
from .cpu import CpuUse, cpu_use
from .samples import Part, Samples
from .scan import Span, StreamKey
from .series import Tracks
from .task import Task

MAX_CATEGORIES = 2000
MAX_STREAMS = 200_000  # categories x tasks
_PROSE_REACH = HOUR
_redacted = lru_cache(maxsize=1024)(redact)  # every log has the same categories


@dataclass(kw_only=True)
class Stats:
    """What the samples of one or more files add up to. Times are seconds since the epoch."""

    metrics: Metrics = field(default_factory=dict)
    traces: dict[str, Trace] = field(default_factory=dict)
    spans: dict[int | None, tuple[float, float]] = field(default_factory=dict)  # by task
    interval_seconds: float = 0.0  # the elapsed time of a log without times
    started: float | None = None
    cpu: CpuUse | None = None
    runs: int = 0
    network_baseline: int = 0
    disk_baseline: int | None = None
    lacks_head: bool = False

    @property
    def is_of_container(self) -> bool:
        return any(not is_from_mount(category) for category in self.metrics)

    def joined(self, other: "Stats") -> "Stats":
        """Two files of one container. Where both have a category, this one's stands."""
        main = self if self.cpu or (self.is_of_container and not other.cpu) else other
        spans = dict(self.spans)
        for task, (first, last) in other.spans.items():
            widen(spans, task, first, last)
        second = other if main is self else self
        return Stats(
            metrics=dict(sorted({**second.metrics, **main.metrics}.items())),
            traces={**second.traces, **main.traces},
            spans=spans,
            interval_seconds=max(self.interval_seconds, other.interval_seconds),
            started=main.started,
            cpu=main.cpu,
            runs=main.runs or second.runs,
            network_baseline=main.network_baseline or second.network_baseline,
            disk_baseline=main.disk_baseline,
            lacks_head=main.lacks_head,
        )


def widen(
    spans: dict[int | None, tuple[float, float]], task: int | None, first: float, last: float
) -> None:
    earliest, latest = spans.get(task, (first, last))
    spans[task] = float(min(earliest, first)), float(max(latest, last))


class Fold:
    def __init__(self) -> None:
        self._streamless_lines = 0
        self._tasks: dict[int | None, Task] = {}
        self._streams: dict[str, list[Stream]] = {}
        self._stream_count = 0
        self._tracks = Tracks()
        self._spans: dict[int | None, tuple[float, float]] = {}
        self._prose_span: dict[int | None, tuple[float, float]] = {}
        self._is_dated = False

    def add_span(self, span: Span) -> None:
        if span.is_prose:
            widen(self._prose_span, None, span.first, span.last)
        elif span.task in self._spans or len(self._spans) < MAX_STREAMS:
            widen(self._spans, span.task, span.first, span.last)

    def add(self, block: list[tuple[StreamKey, list[Part]]], lines_before: int) -> None:
        by_task: dict[int | None, dict[str, Samples]] = defaultdict(dict)
        # In the log's order, so that it alone decides which streams are over a limit.
        for key, parts in sorted(block, key=lambda item: min(item[1]).first_line):
            if not (stream := self._stream(key)):
                self._streamless_lines += sum(part.end - part.start for part in parts)
            elif samples := stream.join(parts, lines_before):
                by_task[key.task][key.category] = samples
                self._is_dated = self._is_dated or not np.isnan(samples.times).all()
        for task, categories in by_task.items():
            self._tasks[task].add(categories, self._tracks)
        self._tracks.end_block()

    def _stream(self, key: StreamKey) -> Stream | None:
        task = self._tasks.get(key.task)
        if task and key.category in task.streams:
            return task.streams[key.category]
        is_new = key.category not in self._streams and key.category not in FIELDS
        if self._stream_count >= MAX_STREAMS or (is_new and len(self._streams) >= MAX_CATEGORIES):
            return None
        task = task or self._tasks.setdefault(key.task, Task(alone=key.task is None))
        stream = task.streams[key.category] = Stream(key.category)
        self._streams.setdefault(key.category, []).append(stream)
        self._stream_count += 1
        return stream

    def has_samples(self) -> bool:
        return bool(self._streams)

    def cut_lines(self) -> int:
        return sum(stream.cut_lines for stream in self._streams.get("cpu", ()))

    def dropped_lines(self) -> int:
        return self._streamless_lines + sum(one.dropped_lines for one in self._all_streams())

    def has_gap(self) -> bool:
        is_late = any(task.cpu and task.cpu.gaps for task in self._tasks.values())
        return is_late or any(stream.has_gap for stream in self._all_streams())

    def is_out_of_order(self) -> bool:
        went_back = any(task.cpu and task.cpu.went_back for task in self._tasks.values())
        return went_back or any(stream.is_out_of_order for stream in self._all_streams())

    def has_simultaneous_runs(self) -> bool:
        """Whether the runs of a log that isn't a job's took longer, together, than it spans."""
        task, span = self._tasks.get(None), self._spans.get(None)
        if not (task and task.cpu and span and self._is_dated):
            return False
        return task.streams["cpu"].runs > 1 and task.cpu.seconds > span[1] - span[0] + 1

    def sampled_tasks(self) -> set[int]:
        return {task for task in self._tasks if task is not None}

    def limits_reached(self) -> Iterator[str]:
        if self._streamless_lines:
            yield f"has over {MAX_CATEGORIES:,} categories, or {MAX_STREAMS:,} over all tasks"
        if any(stream.dropped_lines for stream in self._all_streams()):
            yield f"has a category with over {MAX_NAMES} fields"

    def stats(self) -> Stats:
        tasks, streams = self._tasks.values(), self._all_streams()
        histories = [task.cpu for task in tasks if task.cpu]
        heartbeats = self._streams.get("cpu", streams)
        started = min((task.first_time for task in tasks), default=math.inf)
        disk_baselines = [used for task in tasks if (used := task.disk_baseline()) is not None]
        by_category = sorted(self._streams.items())
        return Stats(
            metrics={_redacted(name): metrics_of(group) for name, group in by_category},
            traces=self._tracks.traces(),
            spans=self._spans_with_prose() if self._is_dated or not streams else {},
            interval_seconds=round(float(max((one.seconds for one in streams), default=0)), 5),
            started=started if math.isfinite(started) else None,
            cpu=cpu_use(histories) if histories else None,
            runs=max((stream.runs for stream in heartbeats), default=0),
            network_baseline=sum(task.network_baseline() for task in tasks),
            disk_baseline=min(disk_baselines, default=None),
            lacks_head=any(stream.lacks_head for stream in heartbeats),
        )

    def _spans_with_prose(self) -> dict[int | None, tuple[float, float]]:
        """Messages count as part of the run, unless they are far from every sample."""
        spans = self._prose_span | self._spans
        for time in self._prose_span.get(None, ()):
            first, last = spans[None]
            if first - _PROSE_REACH <= time <= last + _PROSE_REACH:
                widen(spans, None, time, time)
        return spans

    def _all_streams(self) -> list[Stream]:
        return [stream for group in self._streams.values() for stream in group]
