"""What a container used."""

import math
from collections.abc import Callable

from ...model.arithmetic import known, ratio
from ...model.container import Container, Gap, Metric, Metrics
from ...model.series import Traces
from ...units import from_epoch
from .evidence import Evidence
from .statlog.accumulator import Stats
from .statlog.categories import KEEP_IO, KEEP_NETWORK, is_disk, is_interface
from .statlog.job import Job


def add_usage(container: Container, evidence: Evidence) -> None:
    stats = evidence.stats
    container.metrics, container.traces = dict(stats.metrics), Traces(stats.traces)
    _add_elapsed(container, stats, evidence.job)
    _add_cpu(container, stats)
    _add_memory(container, stats.metrics, evidence.lifecycle.peaks)
    _add_disk(container, stats)
    _add_network(container, stats)
    _add_keep(container, stats.metrics)


def _add_elapsed(container: Container, stats: Stats, job: Job | None) -> None:
    """`metrics.time` counts clock seconds that were crossed, as the text format always has."""
    if not stats.metrics:
        return
    if tasks := {task: span for task, span in stats.spans.items() if task is not None}:
        reported = job.seconds if job else {}
        seconds = [reported.get(task, round(last - first)) for task, (first, last) in tasks.items()]
        container.tasks, container.elapsed_seconds = len(tasks), float(sum(seconds))
    elif stats.spans:
        first, last = stats.spans[None]
        seconds = [math.floor(last) - math.floor(first)]
        container.tasks, container.elapsed_seconds = stats.runs, round(last - first, 6)
    else:
        seconds = [round(stats.interval_seconds)]
        container.tasks, container.elapsed_seconds = stats.runs, stats.interval_seconds or None
    container.metrics["time"] = {"elapsed": Metric(max(seconds), None, sum(seconds))}


def _add_cpu(container: Container, stats: Stats) -> None:
    if not stats.cpu:
        return
    both = stats.metrics["cpu"]["user+sys"]
    container.cpu_seconds, container.cpu_peak_cores = float(_counted(both)), both.max_rate
    container.cpu_mean_cores, container.cpu_profile = stats.cpu.mean_cores, stats.cpu.profile
    container.gaps = [Gap(from_epoch(start), from_epoch(end)) for start, end in stats.cpu.gaps]


def _add_memory(container: Container, metrics: Metrics, finer_peaks: dict[str, int]) -> None:
    memory = metrics.get("mem", {})

    def highest(name: str, sampled: int | None) -> int | None:
        return max(known([sampled, finer_peaks.get(name)]), default=None)

    container.memory_peak_bytes = highest("rss", _peak(metrics, "mem", "rss"))
    container.swap_peak_bytes = highest("swap", _peak(metrics, "mem", "swap"))
    container.major_faults = highest("pgmajfault", _total(metrics, "mem", "pgmajfault"))
    container.memory_includes_cache = "cache" not in memory if "rss" in memory else None


def _add_disk(container: Container, stats: Stats) -> None:
    container.disk_read_bytes = _total_over(stats.metrics, is_disk, "read")
    container.disk_write_bytes = _total_over(stats.metrics, is_disk, "write")
    container.disk_peak_bytes = peak = _peak(stats.metrics, "statfs", "used")
    if peak is not None and stats.disk_baseline is not None:
        container.disk_peak_ratio = stats.traces["disk"].peak("disk_used_ratio")
        container.disk_growth_bytes = peak - stats.disk_baseline


def _add_network(container: Container, stats: Stats) -> None:
    if (total := _total_over(stats.metrics, is_interface, "tx+rx")) is not None:
        container.network_bytes = max(total - stats.network_baseline, 0)
    if trace := stats.traces.get("network"):
        container.network_peak_bytes_per_second = trace.peak("network_bytes_per_second")


def _add_keep(container: Container, metrics: Metrics) -> None:
    container.keep_bytes = _total(metrics, KEEP_NETWORK, "tx+rx")
    container.keep_fetched_bytes = fetched = _total(metrics, KEEP_NETWORK, "rx")
    container.keep_read_bytes = read = _total(metrics, KEEP_IO, "read")
    misses, calls = _total(metrics, "keepcache", "miss"), _total(metrics, "keepcalls", "get")
    container.keep_cache_miss_ratio = ratio(misses, calls)
    container.keep_cache_utilization_ratio = ratio(read, fetched)


def _peak(metrics: Metrics, category: str, name: str) -> int | None:
    metric = metrics.get(category, {}).get(name)
    return round(metric.max) if metric else None


def _total(metrics: Metrics, category: str, name: str) -> int | None:
    return _total_over(metrics, lambda other: other == category, name)


def _total_over(metrics: Metrics, wanted: Callable[[str], bool], name: str) -> int | None:
    found = [fields[name] for key, fields in metrics.items() if wanted(key) and name in fields]
    return round(sum(map(_counted, found))) if found else None


def _counted(counter: Metric) -> float:
    """Its total, unless it fell at the end, as when what it counted is gone."""
    return max(counter.total or 0, counter.max)
