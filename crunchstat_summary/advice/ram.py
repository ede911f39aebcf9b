"""How much RAM to request: what its use calls for, and the least that its troubles allow."""

import math
from collections.abc import Iterable, Iterator

from ..engines.engine import Engine
from ..engines.settings import heap_name
from ..errors import UsageError
from ..model.container import Container
from ..model.groups import grouped
from ..model.limits import NEAR_LIMIT_SHARE
from ..model.resources import Resource
from ..units import round_up, size
from . import thresholds
from .commands import (
    fills_request,
    full_heaps,
    heap_above_request,
    heap_follows_request,
    larger_heap,
    ram_for,
    ram_for_options,
)
from .history import is_submitted_alone, work_of
from .needs import Need
from .signs import (
    ended_for_unknown_reason,
    is_fully_measured,
    is_swapping,
    is_too_short,
    lacked_memory,
    maps_files,
)
from .sizes import SizeGroup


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


def own_peak(container: Container) -> int:
    """The most memory of its own that it can have had, by its record; 0 if that is unknown."""
    peak = container.own_memory_bytes()
    return peak + (container.memory_rounding_bytes or 0) if peak else 0


def demand(container: Container) -> int:
    """The RAM that is known to hold it. Page cache beyond its request is no part of that."""
    peak = (container.memory_peak_bytes or 0) + (container.memory_rounding_bytes or 0)
    if container.memory_includes_cache and container.ram_requested_bytes:
        peak = min(peak, max(container.ram_requested_bytes, container.memory_floor_bytes or 0))
    return peak + ((container.swap_peak_bytes or 0) if is_swapping(container) else 0)


def is_near_limit(container: Container, request: int | None) -> bool:
    """Whether its own memory, without the page cache, came near this request or passed it."""
    if not request or (container.own_memory_bytes() or 0) < NEAR_LIMIT_SHARE * request:
        return False
    if lacked_memory(container) or container.paging or is_too_short(container):
        return False
    return (container.own_memory_bytes() or 0) > request or not fills_request(container)


def with_peaks(group: SizeGroup) -> list[Container]:
    """The containers whose peaks can argue for less."""
    return [done for done in group.fully_measured if done.memory_peak_bytes is not None]


def is_ram_known(group: SizeGroup) -> bool | None:
    """False where the page cache hides the need, and None where memory wasn't measured."""
    if not (measured := with_peaks(group)):
        return None
    if any(map(maps_files, measured)):
        return False
    with_cache = [container for container in measured if container.memory_includes_cache]
    if not with_cache:
        return True
    if any(map(_is_full_of_cache, with_cache)):
        return False
    ceiling = recommend_ram(container.memory_peak_bytes or 0 for container in measured)
    floor = recommend_ram(container.own_memory_bytes() or 0 for container in measured)
    return ceiling < thresholds.OVER_REQUEST_FACTOR * floor


def _is_full_of_cache(container: Container) -> bool:
    """Whether the cache took it to its limit. From then on, the log can't show the program grow."""
    near = NEAR_LIMIT_SHARE * (container.ram_requested_bytes or math.inf)
    return (container.own_memory_bytes() or 0) < near <= (container.memory_peak_bytes or 0)


def ram_by_use(group: SizeGroup, engine: Engine) -> Need | None:
    """The RAM that the peaks call for. A request that proved enough, with room, isn't raised."""
    if not (measured := with_peaks(group)):
        return None
    now, peaks = group.request[Resource.RAM], list(map(demand, measured))
    # Others show only a lower bound of their need, which counts when it is above the rest.
    highest = max(demand(other) for other in group.evidence if not lacked_memory(other))
    advised = recommend_ram([*peaks, highest] if highest > max(peaks) else peaks)
    if now:
        is_tight = any(is_near_limit(container, now) for container in group.evidence) or any(
            map(is_swapping, group.members)
        )
        if is_tight:
            advised = max(advised, now)
        elif unmended_kills(group):  # no more than has been enough since
            advised = min(advised, max(done.ram_requested_bytes or advised for done in measured))
        else:
            advised = min(advised, now)
    if engine.ram_margin and not _follows_its_request(group):
        advised = max(advised, math.ceil(engine.ram_margin * max(map(own_peak, group.evidence))))
    return Need(advised)


def _follows_its_request(group: SizeGroup) -> bool:
    """Whether the same work took more once it was given more, as a heap or a buffer does."""
    now = group.request[Resource.RAM] or 0
    smaller = [
        container
        for container in group.earlier
        if is_fully_measured(container) and 0 < (container.ram_requested_bytes or 0) < now
    ]
    before = grouped(smaller, work_of)

    def share(container: Container) -> float:
        return own_peak(container) / (container.ram_requested_bytes or math.inf)

    pairs = (
        [(old, new) for new in group.latest for old in before.get(work_of(new), ())]
        if before
        else []
    )
    return bool(pairs) and all(
        own_peak(new) > own_peak(old) and share(new) >= thresholds.FOLLOWING_SHARE * share(old)
        for old, new in pairs
    )


def least_ram(group: SizeGroup, engine: Engine) -> Iterator[Need]:
    """Each amount that the RAM must not be below, the gravest reason first."""
    now = group.request[Resource.RAM] or 0
    if heap_bytes := larger_heap(group):
        option = next(filter(None, (full.limit_option for full in full_heaps(group))), None)
        yield Need(ram_for(heap_bytes), f"Its {heap_name(option)} was full.", is_urgent=True)
    for full in filter(heap_follows_request, full_heaps(group)):
        doubled = thresholds.HEAP_FACTOR * (full.ram_requested_bytes or 0)
        yield Need(doubled, "Its Java heap, a share of its request, was full.", is_urgent=True)
    for killed in group.out_of_memory:
        yield from _after_lack_of_memory(killed, group)
    yield from _after_failing_since_a_cut(group)
    for paged in (container for container in group.troubled if container.paging):
        least = thresholds.PAGING_FACTOR * (paged.ram_requested_bytes or 0)
        least = min(least, now) if group.is_mended(paged, Resource.RAM) else least
        yield Need(_in_steps(least), "It was paging.", is_urgent=True)

    yield from _above_every_peak(group)
    by_options = ram_for_options(group)
    if heap_above_request(group):
        yield Need(by_options, "Its Java heap may outgrow its request.")
    elif by_options:
        yield Need(min(by_options, now or by_options))
    if group.first.is_runner:
        usual = thresholds.RUNNER_RAM_BYTES + engine.added_ram(group.first.collection_cache_bytes)
        yield Need(min(usual, now or usual))


def _above_every_peak(group: SizeGroup) -> Iterator[Need]:
    now = group.request[Resource.RAM]
    measured = [container for container in group.evidence if container.own_memory_bytes()]
    if not measured:
        return
    largest = max(measured, key=own_peak)
    peak, had = largest.own_memory_bytes() or 0, largest.ram_requested_bytes or 0
    if not now or peak <= now:
        yield Need(min(peak + 1, now or peak + 1))
    elif not lacked_memory(largest) or largest.cause_kind == "heap":  # a kill has its own need
        least = recommend_ram(
            own_peak(container)
            for container in measured
            if container is largest or not lacked_memory(container)
        )
        least = min(least, had) if had > peak else least  # that was enough for it
        yield Need(
            least, f"It has used {size(peak)}, which is more than it asks for.", is_urgent=True
        )


def _after_lack_of_memory(killed: Container, group: SizeGroup) -> Iterator[Need]:
    if killed.cause_kind == "heap" or killed.limit_option:  # the cure is that option
        return
    failed_at = max(killed.ram_requested_bytes or 0, demand(killed))
    least = thresholds.OUT_OF_MEMORY_FACTOR * failed_at
    if successor := shown_need(killed, group):
        least = max(failed_at + thresholds.RAM_STEP_BYTES, own_peak(successor) + 1)
    stated = killed.stated_need_bytes or 0
    if not is_plausible(stated):
        return
    if stated:  # on top of what it held already
        least = max(least, ram_for(stated + own_peak(killed)))
    if group.is_mended(killed, Resource.RAM):
        least = min(least, max(group.request[Resource.RAM] or 0, stated))
        yield Need(math.ceil(least), "It ran out of memory.", is_urgent=True)
    elif least:
        yield Need(_in_steps(least), "It ran out of memory.", is_urgent=True)


def _after_failing_since_a_cut(group: SizeGroup) -> Iterator[Need]:
    """A heap that a script makes of the request fills up with a plain error, and leaves no peak."""
    ends = [first.last_retry() or first for first in group.latest if first.outcome == "failed"]
    for failed in ends:
        had = failed.ram_requested_bytes
        if not had or failed.memory_peak_bytes or not ended_for_unknown_reason(failed):
            continue
        if is_submitted_alone(failed):  # its namesakes may have run anything
            continue
        with_more = [
            done
            for done in group.earlier
            if done.outcome == "succeeded"
            and done.attempt == 1
            and (done.ram_requested_bytes or 0) > had
        ]
        same_work = [done for done in with_more if work_of(done) == work_of(failed)]
        if with_more:
            enough = min(done.ram_requested_bytes or 0 for done in same_work or with_more)
            least = enough if same_work else min(enough, thresholds.HEAP_FACTOR * had)
            reason = "It has failed since its RAM was cut, and nothing rules that out as the cause."
            yield Need(least, reason, is_urgent=True)


def is_plausible(allocation_bytes: int) -> bool:
    """Whether any machine has so much. A larger allocation is a fault, and no need."""
    return allocation_bytes <= thresholds.MOST_RAM_BYTES


def unmended_kills(group: SizeGroup) -> list[Container]:
    """The containers that lacked RAM, for whose work the present request is unproven."""
    return [
        killed
        for killed in group.out_of_memory
        if killed.cause_kind != "heap" and not group.is_mended(killed, Resource.RAM)
    ]


def shown_need(killed: Container, group: SizeGroup) -> Container | None:
    """The container that finished a killed one's work, if its peak accounts for the kill."""
    successor = group.successor(killed)
    if not successor or not is_fully_measured(successor) or killed.cause_kind == "heap":
        return None
    if killed.ram_requested_bytes:
        return (
            successor
            if demand(successor) >= NEAR_LIMIT_SHARE * killed.ram_requested_bytes
            else None
        )
    # The request is unknown, but it held all that succeeded at once in the same run.
    held = group.first_attempt_peaks.get(killed.run, 0)
    return successor if demand(successor) > max(held, demand(killed)) else None


def is_killed_at_unknown_size(group: SizeGroup) -> bool:
    """Whether it lacked memory under a request that is unknown, so that any value may be a cut."""
    return any(
        not killed.ram_requested_bytes and _hides_need(killed) and not shown_need(killed, group)
        for killed in group.out_of_memory
    )


def _hides_need(killed: Container) -> bool:
    """Whether its peak says nothing of its need: a limit held it, or it was refused memory."""
    was_refused = killed.cause_kind == "allocation" and not killed.stated_need_bytes
    return killed.ram_is_enforced or was_refused or killed.met_address_space_limit()


def _in_steps(size_bytes: float) -> int:
    return round_up(size_bytes, thresholds.RAM_STEP_BYTES)
