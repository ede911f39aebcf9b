"""What one container's figures show, as far as the advice is concerned."""

from ..model.arithmetic import known
from ..model.container import Container
from ..model.outcomes import KILLED_EXIT_CODE, MEMORY_KINDS, CauseKind
from ..model.resources import Resource
from . import thresholds

# After these, nothing says that a lack of some resource wasn't the reason.
_UNEXPLAINED: frozenset[CauseKind | None] = frozenset({None, "other", "crash", "unexplained_kill"})


def requested(container: Container, resource: Resource) -> int | None:
    """The cores, bytes or seconds that it asked for."""
    if resource is Resource.CORES:
        return container.vcpus_requested
    if resource is Resource.RAM:
        return container.ram_requested_bytes
    if resource is Resource.TMP:
        return container.tmp_requested_bytes
    if resource is Resource.TIME:
        return container.time_limit_seconds
    return container.keep_cache_bytes()


def is_too_short(container: Container) -> bool:
    """Whether it has too few samples to size by. The Keep mount's earlier lines don't count."""
    if container.measured_to_exit:
        return False
    if container.peak_may_be_missed:
        return True
    if "cpu" in container.metrics:
        seconds = [sum(level.seconds for level in container.cpu_profile)]
    else:
        seconds = known([container.elapsed_seconds, container.run_seconds])
    return bool(seconds) and round(min(seconds)) <= thresholds.SHORT_RUN_SECONDS


def has_cpu_use(container: Container) -> bool:
    """Whether anything is known of its CPU use, from samples or as a total."""
    return container.cpu_seconds is not None or container.cpu_mean_cores is not None


def is_fully_measured(container: Container) -> bool:
    """Whether it finished and was measured throughout. Only such evidence lowers a request."""
    if container.outcome not in ("succeeded", "unknown") or container.partial:
        return False
    is_measured = container.memory_peak_bytes is not None or has_cpu_use(container)
    return is_measured and not container.cause_kind and not is_too_short(container)


def is_unexplained_kill(container: Container) -> bool:
    """Whether it, or a process in it, was killed, and nothing says why."""
    if container.cause_kind:
        return container.cause_kind == "unexplained_kill"
    return container.outcome == "failed" and container.exit_code == KILLED_EXIT_CODE


def ended_for_unknown_reason(container: Container) -> bool:
    """Whether it failed in a way that too small a request can't be ruled out for."""
    is_unexplained = container.outcome == "failed" and container.cause_kind in _UNEXPLAINED
    return is_unexplained or container.cause_kind == "unexplained_kill"


def lacked_memory(container: Container) -> bool:
    """Whether it, or a process in it, ended for want of memory."""
    return container.outcome == "out_of_memory" or container.cause_kind in MEMORY_KINDS


def maps_files(container: Container) -> bool:
    """Whether it maps large files, such as a database. They count as cache, and are needed."""
    return (container.major_faults or 0) >= thresholds.MAPPED_FAULTS


def is_swapping(container: Container) -> bool:
    """Whether more than a trace of it was in swap."""
    return (container.swap_peak_bytes or 0) >= thresholds.SWAPPING_BYTES


def was_starved(container: Container) -> bool:
    """Whether it waited so long for cores that its use says little of what it could use."""
    waited = container.cpu_wait_seconds
    return bool(waited and waited > thresholds.STARVED_SHARE * (container.run_seconds or 0))
