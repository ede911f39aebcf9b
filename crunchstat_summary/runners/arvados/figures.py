"""One attempt's evidence as a container. Each figure has one line here that works it out."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

from ...diagnose.exits import Ending, signal_of
from ...model.arithmetic import known, ratio, seconds_between
from ...model.container import Container
from ...model.metrics import KEEP_NETWORK, Gap, Metric, Metrics
from ...model.outcomes import UNFINISHED
from ...model.traces import Traces
from ...sources.bundle import LogCollection
from ...units import HOUR, from_epoch
from ...untrusted import clean
from .evidence import Evidence
from .outcome import recorded_ending
from .statlog.categories import KEEP_IO, is_disk, is_interface
from .symptoms import is_paging, longest_stall, memory_floor

_SILENCE_SECONDS = 60  # beyond two intervals, between the last sample and the exit
_EXPECTED_STATS = ("CPU", "memory", "network I/O", "storage space")


def container_of(evidence: Evidence, collection: LogCollection, attempt: int) -> Container:
    """The container, with all but what only the other containers of its run can tell."""
    record, request, asked = evidence.record, evidence.request, evidence.constraints
    stats, lifecycle, node = evidence.stats, evidence.lifecycle, evidence.node
    metrics, traces, cpu = stats.metrics, stats.traces, stats.cpu
    ending = recorded_ending(evidence)
    losses = [*evidence.losses, *_unseen(evidence, ending)]
    cost, cost_is_estimate = _cost(evidence, ending)
    instance_type = (node.provider_type or node.name) if node else None
    stall = longest_stall(evidence)
    return Container(
        name=collection.name,
        step=collection.name,
        uuid=evidence.uuid,
        request_uuid=request.uuid,
        parent_uuid=request.parent_uuid,
        attempt=attempt,
        host=lifecycle.host,
        instance_type=instance_type,
        log_bytes=evidence.log_bytes,
        # How it ended
        state=evidence.state,
        exit_code=evidence.exit_code,
        signal=signal_of(evidence.exit_code),
        outcome=ending.outcome,
        cause=ending.cause,
        cause_kind=ending.kind,
        reused=evidence.is_reused,
        partial=bool(losses),
        skipped_lines=evidence.skipped_lines,
        tasks=evidence.tasks,
        warnings=[clean(line) for line in (*losses, *evidence.notes, *_no_stats(evidence))],
        # Times
        requested_at=request.created_at,
        queued_at=record.created_at,
        started_at=evidence.started_at,
        finished_at=evidence.finished_at,
        exited_at=lifecycle.exited_at,
        preempted_at=lifecycle.preempted_at,
        wait_seconds=seconds_between(record.created_at, evidence.started_at),
        setup_seconds=seconds_between(
            lifecycle.launched_at or lifecycle.billed_from,
            lifecycle.started_at or record.started_at,
        ),
        run_seconds=evidence.run_seconds,
        run_is_estimate=None if evidence.run_seconds is None else not evidence.has_logged_times,
        elapsed_seconds=evidence.elapsed_seconds,
        stalled_since=from_epoch(stall.since) if stall and stall.since else None,
        stalled_seconds=stall.seconds if stall else None,
        # What it used
        cpu_seconds=float(_counted(metrics["cpu"]["user+sys"])) if cpu else None,
        cpu_mean_cores=cpu.mean_cores if cpu else None,
        cpu_peak_cores=metrics["cpu"]["user+sys"].max_rate if cpu else None,
        cpu_profile=cpu.profile if cpu else [],
        gaps=[Gap(from_epoch(start), from_epoch(end)) for start, end in cpu.gaps] if cpu else [],
        memory_peak_bytes=evidence.memory_peak("rss"),
        near_memory_limit_at=lifecycle.near_limit_at,
        memory_includes_cache=evidence.memory_includes_cache,
        memory_floor_bytes=memory_floor(evidence),
        paging=is_paging(evidence),
        swap_peak_bytes=evidence.memory_peak("swap"),
        major_faults=max(
            known([_total(metrics, "mem", "pgmajfault"), lifecycle.peaks.get("pgmajfault")]),
            default=None,
        ),
        disk_peak_bytes=evidence.peak("statfs", "used"),
        disk_peak_ratio=traces["disk"].peak("disk_used_ratio") if "disk" in traces else None,
        disk_growth_bytes=_above(evidence.peak("statfs", "used"), stats.disk_baseline),
        disk_read_bytes=_total_over(metrics, is_disk, "read"),
        disk_write_bytes=_total_over(metrics, is_disk, "write"),
        network_bytes=_above(_total_over(metrics, is_interface, "tx+rx"), stats.network_baseline),
        network_peak_bytes_per_second=(
            traces["network"].peak("network_bytes_per_second") if "network" in traces else None
        ),
        keep_bytes=_total(metrics, KEEP_NETWORK, "tx+rx"),
        keep_fetched_bytes=(fetched := _total(metrics, KEEP_NETWORK, "rx")),
        keep_read_bytes=(read := _total(metrics, KEEP_IO, "read")),
        keep_cache_utilization_ratio=ratio(read, fetched),
        keep_cache_miss_ratio=ratio(
            _total(metrics, "keepcache", "miss"), _total(metrics, "keepcalls", "get")
        ),
        metrics={**metrics, "time": {"elapsed": _elapsed(evidence)}} if metrics else {},
        traces=Traces(traces),
        # What it asked for
        vcpus_requested=asked.vcpus,
        ram_requested_bytes=asked.ram_bytes,
        tmp_requested_bytes=asked.tmp_bytes,
        outdir_requested_bytes=asked.outdir_bytes,
        keep_cache_ram_bytes=asked.keep_cache_ram_bytes,
        keep_cache_disk_bytes=asked.keep_cache_disk_bytes,
        time_limit_seconds=asked.time_limit_seconds,
        image_bytes=asked.image_bytes,
        gpu_requested=asked.gpu,
        preemptible=asked.preemptible,
        collection_cache_bytes=asked.collection_cache_bytes,
        is_runner=bool(asked.is_runner),
        # Where it ran, and what that cost
        origin="request" if request.uuid else "log",
        engine="arvados",
        instance=node,
        queue=instance_type or asked.partition or "default",
        cost=cost,
        cost_is_estimate=cost_is_estimate,
        owner=request.owner,
        resubmitted_as=request.resubmitted_as,
        workflow=collection.workflow,
        workflow_id=request.workflow_id,
        project=collection.project and clean(collection.project),
        user=collection.user and clean(collection.user),
        run=collection.run,
        location=collection.location,
    )


def _above(value: int | None, baseline: int | None) -> int | None:
    return None if value is None or baseline is None else max(value - baseline, 0)


def _total(metrics: Metrics, category: str, name: str) -> int | None:
    metric = metrics.get(category, {}).get(name)
    return round(_counted(metric)) if metric else None


def _total_over(metrics: Metrics, wanted: Callable[[str], bool], name: str) -> int | None:
    found = [fields[name] for key, fields in metrics.items() if name in fields and wanted(key)]
    return round(sum(map(_counted, found))) if found else None


def _counted(counter: Metric) -> float:
    """A counter's total, unless it fell at the end, as when what it counted is gone."""
    return max(counter.total or 0, counter.max)


def _elapsed(evidence: Evidence) -> Metric:
    """The clock seconds that the samples crossed, as the text format has always counted them."""
    if not (seconds := evidence.job_task_seconds):
        first, last = evidence.stats.spans.get(None, (0, round(evidence.stats.interval_seconds)))
        seconds = [math.floor(last) - math.floor(first)]
    return Metric(max(seconds), None, sum(seconds))


def _cost(evidence: Evidence, ending: Ending) -> tuple[float | None, bool | None]:
    """The cost, and whether it is an estimate."""
    if evidence.record.cost:
        return evidence.record.cost, ending.outcome in UNFINISHED
    estimate = _estimated_cost(evidence)
    return estimate, None if estimate is None else True


def _estimated_cost(evidence: Evidence) -> float | None:
    lifecycle = evidence.lifecycle
    list_price = evidence.node.price if evidence.node else None
    starts = [from_epoch(first) for first, _ in evidence.stats.spans.values()]
    earliest = min(known([*starts, evidence.started_at]), default=None)
    start = lifecycle.billed_from or lifecycle.launched_at or earliest
    end = evidence.finished_at or evidence.last_seen_at
    if not start or not end or end < start:
        seconds = evidence.run_seconds
        return list_price * seconds / HOUR if list_price and seconds is not None else None

    changes = sorted(lifecycle.prices, key=lambda change: change[0])
    # Until the first logged price is due, the list price holds if there is one.
    opening = list_price or (changes[0][1] if changes else None)
    if opening is None:
        return None
    prices = [opening, *(price for _, price in changes)]
    bounds = [start, *(min(max(since, start), end) for since, _ in changes), end]
    return sum(
        price * (until - since).total_seconds() / HOUR
        for price, (since, until) in zip(prices, pairwise(bounds), strict=True)
    )


def _unseen(evidence: Evidence, ending: Ending) -> Iterator[str]:
    """Why the log doesn't cover all of the container's work, if it doesn't."""
    lifecycle, cpu = evidence.lifecycle, evidence.stats.cpu
    if ending.outcome == "running":
        yield "it is still running"
    elif ending.outcome in ("waiting", "preempted"):  # a preempted log ends as its machine did
        return
    elif evidence.record.started_at and not (evidence.has_log or evidence.losses):
        yield "it left no log"
    elif lifecycle.lines and not lifecycle.state:
        yield "the log stops before the container's end"
    elif cpu and cpu.last_time:
        silence = seconds_between(from_epoch(cpu.last_time), lifecycle.exited_at) or 0
        if silence > 2 * (cpu.interval or 0) + _SILENCE_SECONDS:
            yield "the samples stop before the container's end"


def _no_stats(evidence: Evidence) -> Iterator[str]:
    """Notes on a log without any sample. Many healthy ones lack a kind or two, and get none."""
    if evidence.stats.metrics or not evidence.has_log or evidence.losses:
        return
    if evidence.stats.spans or evidence.job:
        yield from (f"{kind} stats are missing" for kind in _EXPECTED_STATS)
    elif (evidence.run_seconds or 0) < _SILENCE_SECONDS:
        yield "the log has no samples, as is normal for a very short container"
    else:
        yield "it has no samples: for its use over time, read crunchstat.txt too"
