"""How much RAM to request."""

import math
from collections.abc import Iterable, Iterator

from ..engines.engine import Engine
from ..errors import UsageError
from ..model.container import Container
from ..model.limits import NEAR_LIMIT_SHARE
from ..units import round_up
from . import thresholds
from .commands import fills_request, heap_above_request, larger_heap, least_ram, ram_for
from .needs import Need
from .sizes import SizeGroup, is_fully_measured, is_too_short, lacked_memory, maps_files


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


def _share_of_request(container: Container) -> float:
    """Its own memory over its request. The page cache is left out, since that proves nothing."""
    if lacked_memory(container) or container.paging or is_too_short(container):
        return 0
    return (container.own_memory_bytes() or 0) / (container.ram_requested_bytes or math.inf)


def is_near_limit(container: Container) -> bool:
    is_near = _share_of_request(container) >= NEAR_LIMIT_SHARE
    return is_above_request(container) or (is_near and not fills_request(container))


def is_above_request(container: Container) -> bool:
    """Whether it used more than it asked for, as it can where nothing enforces the request."""
    return _share_of_request(container) > thresholds.UNCAPPED_FACTOR


def demand(container: Container) -> int:
    """The RAM that is known to hold it. Page cache beyond its request is no part of that."""
    peak = (container.memory_peak_bytes or 0) + (container.memory_rounding_bytes or 0)
    if container.memory_includes_cache and container.ram_requested_bytes:
        peak = min(peak, max(container.ram_requested_bytes, container.memory_floor_bytes or 0))
    return peak + ((container.swap_peak_bytes or 0) if is_swapping(container) else 0)


def _measured(group: SizeGroup) -> list[Container]:
    return [one for one in group.fully_measured if one.memory_peak_bytes is not None]


def is_ram_known(group: SizeGroup) -> bool | None:
    """False where the page cache hides the need, and None where memory wasn't measured."""
    if not (measured := _measured(group)):
        return None
    if any(maps_files(one) or _is_full_of_cache(one) for one in measured):
        return False
    ceiling = recommend_ram(one.memory_peak_bytes or 0 for one in measured)
    floor = recommend_ram(one.own_memory_bytes() or 0 for one in measured)
    return ceiling < thresholds.OVER_REQUEST_FACTOR * floor


def _is_full_of_cache(container: Container) -> bool:
    """Whether the cache took it to its limit. From then on, the log can't show the program grow."""
    near = NEAR_LIMIT_SHARE * (container.ram_requested_bytes or math.inf)
    return (container.own_memory_bytes() or 0) < near <= (container.memory_peak_bytes or 0)


def size_ram(group: SizeGroup, engine: Engine) -> Need | None:
    """The RAM to request, or None if there is nothing to size it by."""
    troubles = list(_after_trouble(group))
    if not troubles and not _by_use(group):
        return None
    current = group.first.ram_requested_bytes or 0
    need = max([*troubles, *_other_needs(group, engine)], key=lambda need: need.amount)
    cure = next((trouble for trouble in troubles if trouble.amount > current), None)
    is_urgent = bool(cure) or any(map(is_above_request, group.members))
    return Need(need.amount, cure.reason if cure else need.reason, is_urgent)


def _other_needs(group: SizeGroup, engine: Engine) -> Iterator[Need]:
    current = group.first.ram_requested_bytes or 0
    yield Need(_by_use(group))
    yield Need(_earlier_need(group))
    if not group.step.may_cut_ram or any(map(fills_request, group.members)):
        yield Need(current)
    by_options = least_ram(group, group.highest(Container.own_memory_bytes) or 0)
    if heap_above_request(group):
        yield Need(by_options, "Its Java heap may outgrow its request.")
    else:
        yield Need(min(by_options, current or by_options))
    if group.first.is_runner:
        usual = thresholds.RUNNER_RAM_BYTES + engine.added_ram(group.first.collection_cache_bytes)
        yield Need(min(usual, current or usual))


def _by_use(group: SizeGroup) -> int:
    """The RAM that the peaks call for. A request that proved enough, with room, isn't raised."""
    if not (measured := _measured(group)):
        return 0
    peaks = list(map(demand, measured))
    # Others show only a lower bound of their need, which counts when it is above the rest.
    highest = max(demand(one) for one in group.members if not lacked_memory(one))
    advised = recommend_ram([*peaks, highest] if highest > max(peaks) else peaks)
    if any(is_near_limit(one) or is_swapping(one) for one in group.members):
        return max(advised, group.first.ram_requested_bytes or 0)
    return min(advised, max(one.ram_requested_bytes or advised for one in measured))


def _after_trouble(group: SizeGroup) -> Iterator[Need]:
    """The least RAM that would have spared the members that ran out of it, or paged."""
    if heap_bytes := larger_heap(group):
        yield Need(ram_for(heap_bytes), "Its Java heap was full.")
    for killed in group.out_of_memory:
        if killed.cause_kind != "heap" and (amount := _after_kill(killed, group)):
            yield Need(round_up(amount, thresholds.RAM_STEP_BYTES), "It ran out of memory.")
    for member in group.members:
        if member.paging and (
            amount := thresholds.PAGING_FACTOR * (member.ram_requested_bytes or 0)
        ):
            yield Need(round_up(amount, thresholds.RAM_STEP_BYTES), "It was paging.")


def _earlier_need(group: SizeGroup) -> int:
    """The RAM that runs under an earlier request call for, up to what has sufficed since."""
    if not group.earlier:
        return 0
    need = recommend_ram(map(demand, [*_measured(group), *group.earlier]))
    return min(need, group.first.ram_requested_bytes or need)


def shown_need(killed: Container, group: SizeGroup) -> Container | None:
    """The retry that succeeded, if its peak accounts for the kill."""
    retry, limit = group.last_retry(killed), killed.ram_requested_bytes or 0
    if not retry or not is_fully_measured(retry):
        return None
    return retry if demand(retry) >= NEAR_LIMIT_SHARE * limit else None


def _after_kill(killed: Container, group: SizeGroup) -> int:
    failed_at = max(killed.ram_requested_bytes or 0, demand(killed))
    if shown_need(killed, group):
        return failed_at + thresholds.RAM_STEP_BYTES
    return math.ceil(thresholds.OUT_OF_MEMORY_FACTOR * failed_at)
