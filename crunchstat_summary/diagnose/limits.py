"""What a container's peak says beside its limit. No log has a message when the kernel kills."""

from ..model.container import Container
from ..model.limits import NEAR_LIMIT_SHARE, UNENFORCED_SHARE
from ..model.outcomes import KILLED_EXIT_CODE
from ..units import in_mebibytes, percent
from .exits import Ending


def is_near_its_limit(container: Container, share: float = NEAR_LIMIT_SHARE) -> bool:
    """Whether memory came to a limit that was enforced. The page cache alone can take it there."""
    peak, limit = container.memory_peak_bytes, container.ram_requested_bytes
    if not peak or not limit or not container.ram_is_enforced:
        return False
    return share * limit <= peak <= UNENFORCED_SHARE * limit


def reclassify_by_resubmission(container: Container) -> Ending | None:
    """Out of memory, if the retry that its runner made needed more of its own than this one had."""
    retry, had = container.last_retry(), container.ram_requested_bytes
    if container.outcome != "failed" or not had or not retry or retry.outcome != "succeeded":
        return None
    if min(retry.own_memory_bytes() or 0, retry.ram_requested_bytes or 0) <= had:
        return None
    cause = f"a retry needed more than its {in_mebibytes(had)}"
    return Ending("out_of_memory", cause, "memory_kill")


def reclassify_memory_kill(container: Container) -> Ending | None:
    """Out of memory, if it was killed near a request that it was held to."""
    peak, limit = container.memory_peak_bytes, container.ram_requested_bytes
    if container.exit_code != KILLED_EXIT_CODE or not container.ram_is_enforced:
        return None
    if not peak or not limit or peak < NEAR_LIMIT_SHARE * limit:
        return None
    level = f"{percent(peak / limit)} of its {in_mebibytes(limit)}"
    return Ending(
        "out_of_memory", f"killed (exit code {KILLED_EXIT_CODE}) at {level}", "memory_kill"
    )
