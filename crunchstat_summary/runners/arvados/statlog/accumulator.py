"""Scanned blocks, in order, to the figures of one log."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from msgspec import Struct, field

from ....model.metrics import Metrics
from ....model.series import Trace
from ....units import HOUR
from ....untrusted import redact
from .categories import FIELDS, is_from_mount
from .counters import MAX_NAMES, Counters, metrics_of
from .samples import SampleRange, Samples
from .scan import CountersKey, Span
from .series import SeriesBuilder
from .task import CpuUse, TaskCounters, cpu_use

MAX_CATEGORIES = 2000
MAX_COUNTERS = 200_000  # categories x tasks
_PROSE_REACH = HOUR
_redacted = lru_cache(maxsize=1024)(redact)  # every log has the same categories


class Stats(Struct, kw_only=True):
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
        """Whether it has samples of the container itself, and not only of its mount."""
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
    """Widen a task's span to take in these times."""
    earliest, latest = spans.get(task, (first, last))
    spans[task] = float(min(earliest, first)), float(max(latest, last))


class LogAccumulator:
    """Takes a log's scanned blocks in order, and keeps a summary of bounded size."""

    def __init__(self) -> None:
        self._uncounted_lines = 0
        self._tasks: dict[int | None, TaskCounters] = {}
        self._counters: dict[str, list[Counters]] = {}
        self._counters_count = 0
        self._series = SeriesBuilder()
        self._spans: dict[int | None, tuple[float, float]] = {}
        self._prose_span: dict[int | None, tuple[float, float]] = {}
        self._is_dated = False

    def add_span(self, span: Span) -> None:
        """Take in the times that some lines cover."""
        if span.is_prose:
            widen(self._prose_span, None, span.first, span.last)
        elif span.task in self._spans or len(self._spans) < MAX_COUNTERS:
            widen(self._spans, span.task, span.first, span.last)

    def add(self, block: list[tuple[CountersKey, list[SampleRange]]], lines_before: int) -> None:
        """Fold in the samples of one block, which has `lines_before` lines before it."""
        by_task: dict[int | None, dict[str, Samples]] = defaultdict(dict)
        # In the log's order, so that it alone decides which categories are over a limit.
        for key, parts in sorted(block, key=lambda item: min(item[1]).first_line):
            if not (counters := self._counters_for(key)):
                self._uncounted_lines += sum(part.end - part.start for part in parts)
            elif len(parts) == 1 and counters.add_steady(parts[0]):
                self._is_dated = self._is_dated or not math.isnan(parts[0].table.times[0])
            elif samples := counters.join(parts, lines_before):
                by_task[key.task][key.category] = samples
                self._is_dated = self._is_dated or not math.isnan(np.fmax.reduce(samples.times))
        for task, categories in by_task.items():
            self._tasks[task].add(categories, self._series)
        self._series.end_block()

    def _counters_for(self, key: CountersKey) -> Counters | None:
        task = self._tasks.get(key.task)
        if task and key.category in task.counters:
            return task.counters[key.category]
        is_new = key.category not in self._counters and key.category not in FIELDS
        if self._counters_count >= MAX_COUNTERS or (
            is_new and len(self._counters) >= MAX_CATEGORIES
        ):
            return None
        task = task or self._tasks.setdefault(key.task, TaskCounters(alone=key.task is None))
        counters = task.counters[key.category] = Counters(key.category)
        self._counters.setdefault(key.category, []).append(counters)
        self._counters_count += 1
        return counters

    def has_samples(self) -> bool:
        """Whether any line was a sample."""
        return bool(self._counters)

    def cut_lines(self) -> int:
        """The number of `cpu` lines that are cut short."""
        return sum(counters.cut_lines for counters in self._counters.get("cpu", ()))

    def dropped_lines(self) -> int:
        """The number of samples that were past a limit, and so not counted."""
        return self._uncounted_lines + sum(
            counters.dropped_lines for counters in self._all_counters()
        )

    def has_gap(self) -> bool:
        """Whether samples are missing from some stretch."""
        is_late = any(task.cpu and task.cpu.gaps for task in self._tasks.values())
        return is_late or any(counters.has_gap for counters in self._all_counters())

    def is_out_of_order(self) -> bool:
        """Whether a time or a total ever went back."""
        went_back = any(task.cpu and task.cpu.went_back for task in self._tasks.values())
        return went_back or any(counters.is_out_of_order for counters in self._all_counters())

    def has_simultaneous_runs(self) -> bool:
        """Whether the runs of a log that isn't a job's took longer, together, than it spans."""
        task, span = self._tasks.get(None), self._spans.get(None)
        if not (task and task.cpu and span and self._is_dated):
            return False
        return task.counters["cpu"].runs > 1 and task.cpu.seconds > span[1] - span[0] + 1

    def sampled_tasks(self) -> set[int]:
        """The Crunch v1 tasks that have samples."""
        return {task for task in self._tasks if task is not None}

    def limits_reached(self) -> Iterator[str]:
        """A clause for each limit that the log is past."""
        if self._uncounted_lines:
            yield f"has over {MAX_CATEGORIES:,} categories, or {MAX_COUNTERS:,} over all tasks"
        if any(counters.dropped_lines for counters in self._all_counters()):
            yield f"has a category with over {MAX_NAMES} fields"

    def stats(self) -> Stats:
        """The summary of all that was added."""
        tasks, all_counters = self._tasks.values(), self._all_counters()
        histories = [task.cpu for task in tasks if task.cpu]
        heartbeats = self._counters.get("cpu", all_counters)
        started = min((task.first_time for task in tasks), default=math.inf)
        disk_baselines = [used for task in tasks if (used := task.disk_baseline()) is not None]
        by_category = sorted(self._counters.items())
        return Stats(
            metrics={_redacted(name): metrics_of(group) for name, group in by_category},
            traces=self._traces(),
            spans=self._spans_with_prose() if self._is_dated or not all_counters else {},
            interval_seconds=round(
                float(max((counter.seconds for counter in all_counters), default=0)), 5
            ),
            started=started if math.isfinite(started) else None,
            cpu=cpu_use(histories) if histories else None,
            runs=max((counters.runs for counters in heartbeats), default=0),
            network_baseline=sum(task.network_baseline() for task in tasks),
            disk_baseline=min(disk_baselines, default=None),
            lacks_head=any(counters.lacks_head for counters in heartbeats),
        )

    def _traces(self) -> dict[str, Trace]:
        """Undated lines are timed by the `cpu` line before them, but `mem` opens the next round."""
        traces, task = self._series.traces(), self._tasks.get(None)
        if (memory := traces.get("memory")) and not memory.dated and task and task.cpu:
            order = list(task.counters)
            if order.index("mem") < order.index("cpu"):
                memory.times[1:] += task.cpu.interval or 0
        return traces

    def _spans_with_prose(self) -> dict[int | None, tuple[float, float]]:
        """Messages count as part of the run, unless they are far from every sample."""
        spans = self._prose_span | self._spans
        for time in self._prose_span.get(None, ()):
            first, last = spans[None]
            if first - _PROSE_REACH <= time <= last + _PROSE_REACH:
                widen(spans, None, time, time)
        return spans

    def _all_counters(self) -> list[Counters]:
        return [counters for group in self._counters.values() for counters in group]
