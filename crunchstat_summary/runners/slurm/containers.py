"""A job as a container."""

from datetime import datetime
from functools import lru_cache

from ...diagnose.exits import signal_of
from ...model.arithmetic import known, rounded
from ...model.container import Container
from ...model.limits import AT_LIMIT_SHARE, NEAR_LIMIT_SHARE, UNENFORCED_SHARE
from ...model.machines import Gpu
from ...model.outcomes import UNFINISHED
from ...units import DAY, duration, from_epoch, size
from ...untrusted import clean
from .endings import exit_code_of, own_limit_bytes, recorded_ending
from .jobs import Job
from .memory import Memory, at_once
from .naming import folder_of, step_of

USUAL_POLL_SECONDS = 30  # Slurm's default, which a dump doesn't state
LEAST_POLLS = 2
_LONGEST_SECONDS = 3650 * DAY
_MOST_CORES_ON_A_NODE = 4096
_IDLE_SHELL_CORES = 0.01
_THREADS_OF_A_CORE = 2

_clean = lru_cache(4096)(clean)


def container_of(job: Job, memory: Memory, location: str) -> Container:
    """Its figures, and its ending as Slurm recorded it."""
    ending = recorded_ending(job)
    exit_code = exit_code_of(job, ending)
    index = job.id.partition("_")[2]
    container = Container(
        name=job.name or job.id,
        step=step_of(job),
        step_is_given=True,
        is_standalone=True,
        origin="row",
        engine="slurm",
        uuid=job.id,
        request_uuid=job.id,
        location=location,
        cluster=_clean(job.cluster) or None,
        user=_clean(job.user) or None,
        owner=_clean(job.account or job.user) or None,
        queue=_clean(job.partition) or "default",
        array_index=int(index) if index.isdecimal() else None,
        work_folder=_clean(folder_of(job)) or None,
        host=(_clean(job.host) or None) if job.has_started else None,
        state=_clean(job.state.partition(" ")[0]) or None,
        exit_code=exit_code,
        signal=signal_of(exit_code),
        outcome=ending.outcome,
        cause=ending.cause,
        cause_kind=ending.kind,
        limit_option="srun --mem" if ending.kind and own_limit_bytes(job) else None,
        partial=job.is_damaged,
    )
    _add_request(container, job)
    _add_times(container, job)
    if container.outcome not in UNFINISHED:
        _add_cpu_use(container, job)
        _add_memory_use(container, job, memory)
    return container


def _add_request(container: Container, job: Job) -> None:
    container.vcpus_requested, container.ram_requested_bytes = job.cores or None, job.ram_bytes
    container.time_limit_seconds = round(job.time_limit or 0) or None
    container.gpu_requested = _gpus(job.gpus) if job.gpus else None
    container.ram_per_core = job.ram_per_core
    container.nodes = job.nodes or _nodes_by_cores(job)

    inner = [step for step in job.steps if not step.is_wrapper]
    tasks = at_once(job, inner, lambda step: step.tasks or step.cores or 2) if inner else 1
    is_spread = container.nodes != 1 if container.nodes else tasks != 1
    cores, asked = job.cores or 0, job.cores_asked or job.cores or 0
    has_whole_nodes = cores > _THREADS_OF_A_CORE * asked
    has_step_limits = any(0 < (step.ram_bytes or 0) < (job.ram_bytes or 0) for step in inner)
    container.cores_are_fixed = is_spread or tasks != 1 or cores > asked
    container.ram_is_fixed = is_spread or has_whole_nodes or has_step_limits


@lru_cache(64)
def _gpus(devices: int) -> Gpu:
    return Gpu(stack="", devices=devices)


def _nodes_by_cores(job: Job) -> int | None:
    """The batch script has all the job's cores on its first node."""
    first = next((step.cores for step in job.steps if step.id == "batch"), None)
    return -(-job.cores // first) if first and job.cores else None


def _add_times(container: Container, job: Job) -> None:
    container.requested_at = container.queued_at = _instant(job.submit)
    if container.outcome not in UNFINISHED:
        container.finished_at = _instant(job.end)
    if not job.has_started:
        return
    # Until it is eligible, it waits for other jobs or for its owner, and not for the queue.
    queued = job.eligible or job.submit
    container.queued_at, container.started_at = _instant(queued), _instant(job.start)
    if queued and job.start and job.start >= queued:
        container.wait_seconds = job.start - queued
    if (job.elapsed or 0) > _LONGEST_SECONDS:
        container.discarded_readings.append(f"a run time of {duration(job.elapsed or 0)}")
    elif job.elapsed is not None:
        container.run_seconds, container.run_is_estimate = job.elapsed, False


@lru_cache(4096)
def _instant(moment: float | None) -> datetime | None:
    """None also for a time of day without its date."""
    return from_epoch(moment) if moment and moment > DAY else None


def _add_cpu_use(container: Container, job: Job) -> None:
    # Without its steps, as from `sacct -X`, or where a site gathers no use, a job shows zero.
    used = job.cpu_seconds or sum(known(step.cpu_seconds for step in job.steps))
    seconds = container.run_seconds
    if not used:
        return
    longest = _LONGEST_SECONDS if seconds is None else seconds + 1
    if used > longest * max(_MOST_CORES_ON_A_NODE * (container.nodes or 1), job.cores or 0):
        container.discarded_readings.append(f"a CPU time of {duration(used)}")
        return
    # A kill loses the time of the processes that were running, which may leave only the shell's.
    was_killed = container.outcome != "succeeded" and (
        not container.exit_code or any(step.state.startswith("CANCELLED") for step in job.steps)
    )
    if was_killed and container.outcome != "unknown" and used < _IDLE_SHELL_CORES * (seconds or 1):
        return
    container.cpu_seconds = rounded(used)
    container.cpu_mean_cores = rounded(used / seconds) if seconds else None


def _add_memory_use(container: Container, job: Job, memory: Memory) -> None:
    reads = known(step.read_bytes for step in job.steps)
    writes = known(step.written_bytes for step in job.steps)
    container.disk_read_bytes = sum(reads) if reads else None
    container.disk_write_bytes = sum(writes) if writes else None
    if memory.impossible_bytes:
        container.discarded_readings.append(f"a peak of {size(memory.impossible_bytes)}")
    peak, limit = memory.peak_bytes, job.ram_bytes
    container.memory_peak_bytes = peak
    container.memory_floor_bytes = peak or memory.least_bytes
    container.memory_rounding_bytes = memory.rounding_bytes or None
    if not peak:
        container.ram_is_fixed |= memory.lacks_columns  # it may need more than any other job
        return
    seconds = container.run_seconds
    container.peak_may_be_missed = (
        seconds is not None and seconds < LEAST_POLLS * USUAL_POLL_SECONDS
    )
    # A dump doesn't say whether its site counts the page cache. Below the limit, that only makes a
    # cut more careful. At the limit, it would be taken for a need.
    is_at_limit = limit and NEAR_LIMIT_SHARE * limit <= peak <= UNENFORCED_SHARE * limit
    if is_at_limit and container.outcome != "out_of_memory" and not container.cause_kind:
        container.memory_includes_cache = True
        # Its I/O bounds the cache until the limit is reached. Mapped files are not in that count.
        has_floor = reads and writes and peak < AT_LIMIT_SHARE * (limit or 0)
        moved = sum(reads) + sum(writes)
        container.memory_floor_bytes = max(peak - moved, 0) if has_floor else None
