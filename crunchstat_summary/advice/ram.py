"""How much RAM to request."""

import math
from collections.abc import Iterable

from ..errors import UsageError
from ..model.container import Container
from ..units import round_up
from . import thresholds
from .sizes import SizeGroup, is_witness


def recommend_ram(peak_bytes: Iterable[float]) -> int:
    """The bytes to request for a step whose finished containers peaked at `peak_bytes`.

    The margin over the highest peak grows with the peaks' spread, and shrinks with their number.
    """
    peaks = [float(peak) for peak in peak_bytes]
    if not peaks or not all(0 <= peak < math.inf for peak in peaks):
        raise UsageError("recommend_ram needs at least one peak, and each must be a size in bytes")
    highest, mean = max(peaks), math.fsum(peaks) / len(peaks)
    deviation = math.sqrt(math.fsum((peak - mean) ** 2 for peak in peaks) / len(peaks))
    doubt = (
        thresholds.RAM_MARGIN_SHARE * highest
        + thresholds.RAM_MARGIN_DEVIATIONS * deviation
        + thresholds.RAM_MARGIN_BYTES
    )
    margin = doubt / math.sqrt(len(peaks)) + thresholds.RAM_HEADROOM_BYTES
    return round_up(highest + margin, thresholds.RAM_STEP_BYTES)


def is_swapping(container: Container) -> bool:
    return (container.swap_peak_bytes or 0) >= thresholds.SWAPPING_BYTES


def is_near_limit(container: Container) -> bool:
    """Whether its peak came near its request. A peak that counts page cache proves nothing."""
    peak, request = container.memory_peak_bytes, container.ram_requested_bytes
    if not peak or not request or container.outcome == "out_of_memory":
        return False
    return not container.memory_includes_cache and peak >= thresholds.RAM_NEAR_LIMIT_SHARE * request


def _demand(container: Container) -> int:
    swapped = (container.swap_peak_bytes or 0) if is_swapping(container) else 0
    return (container.memory_peak_bytes or 0) + swapped


def can_size_ram(group: SizeGroup) -> bool:
    return any(one.memory_peak_bytes is not None for one in group.witnesses)


def advise_ram(group: SizeGroup) -> int | None:
    """The RAM to request: the present amount, where there is nothing to size it by."""
    current = group.first.ram_requested_bytes
    measured = [one for one in group.witnesses if one.memory_peak_bytes is not None]
    if not measured and not group.out_of_memory:
        return current

    advised = recommend_ram(map(_demand, measured)) if measured else 0
    # Others show only a lower bound of their need, which counts when it is above the rest.
    highest = max(
        map(_demand, (one for one in group.members if one.outcome != "out_of_memory")), default=0
    )
    if highest > max(map(_demand, measured), default=0):
        advised = recommend_ram([*map(_demand, measured), highest])
    is_tight = any(is_near_limit(one) or is_swapping(one) for one in group.members)
    if not is_tight:
        sufficient = [one.ram_requested_bytes or advised for one in measured]
        advised = min(advised, max(sufficient, default=advised))
    if group.first.is_runner:
        advised = max(advised, min(filter(None, [thresholds.RUNNER_RAM_BYTES, current])))
    if is_tight or not group.may_shrink:
        advised = max(advised, current or 0)
    floors = [
        highest,
        _earlier_need(group, measured),
        *(_after_kill(killed, group) for killed in group.out_of_memory),
    ]
    return advised if advised >= max(floors) else round_up(max(floors), thresholds.RAM_STEP_BYTES)


def _earlier_need(group: SizeGroup, measured: list[Container]) -> int:
    """The RAM that runs under an earlier request call for, up to what has sufficed since."""
    if not group.earlier:
        return 0
    need = recommend_ram(map(_demand, [*measured, *group.earlier]))
    return min(need, group.first.ram_requested_bytes or need)


def shown_need(killed: Container, group: SizeGroup) -> Container | None:
    """The retry that succeeded, if its peak accounts for the kill."""
    retry, limit = group.last_retry(killed), killed.ram_requested_bytes or 0
    if not retry or not is_witness(retry):
        return None
    return retry if _demand(retry) >= thresholds.RAM_NEAR_LIMIT_SHARE * limit else None


def _after_kill(killed: Container, group: SizeGroup) -> int:
    failed_at = max(killed.ram_requested_bytes or 0, killed.memory_peak_bytes or 0)
    if shown_need(killed, group):
        return failed_at + thresholds.RAM_STEP_BYTES
    return math.ceil(thresholds.OUT_OF_MEMORY_FACTOR * failed_at)
