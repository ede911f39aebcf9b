"""What a command's own options, such as `-Xmx`, mean for the RAM that it must be given."""

import math
from collections.abc import Iterable

from ..model.container import Container
from ..model.machines import MemoryOption
from ..units import MIB, round_up
from . import thresholds
from .sizes import SizeGroup


def ram_for(option_bytes: int) -> int:
    """The RAM for a heap or a buffer of this size, and for the rest of the program."""
    overhead = max(thresholds.OPTION_OVERHEAD_SHARE * option_bytes, thresholds.RAM_MARGIN_BYTES)
    return round_up(option_bytes + overhead, thresholds.RAM_STEP_BYTES)


def largest_option(containers: Iterable[Container], kind: str | None = None) -> MemoryOption | None:
    """The option that lets one of them use most, of one kind or of any."""
    options = (option for container in containers for option in container.memory_options)
    wanted = (option for option in options if kind in (None, option.kind))
    return max(wanted, key=lambda option: option.size_bytes, default=None)


def ram_for_options(group: SizeGroup) -> int:
    """The least RAM that the options of its present commands allow."""
    with_options = [container for container in group.latest if container.memory_options]
    if not with_options:
        return 0
    used_bytes = group.highest(Container.own_memory_bytes) or 0
    return max(_least_for(container, used_bytes) for container in with_options)


def _least_for(container: Container, used_bytes: int) -> int:
    least, fixed = 0, 0
    for option in container.memory_options:
        if option.kind == "heap_share" and option.size_bytes:  # it shrinks with the request
            share = option.size_bytes / (container.ram_requested_bytes or option.size_bytes)
            heap_bytes = used_bytes if heap_follows_request(container) else ram_for(used_bytes)
            least = max(least, round_up(heap_bytes / share, thresholds.RAM_STEP_BYTES))
        else:  # the programs of a pipeline run at the same time
            fixed += option.size_bytes
    return max(least, ram_for(fixed) if fixed else 0)


def fills_request(container: Container) -> MemoryOption | None:
    """The buffer that was sized to fill the request, so that more RAM would be filled too."""
    for option in container.memory_options:
        least = thresholds.BUFFER_FILLS_SHARE * (container.ram_requested_bytes or math.inf)
        if option.kind == "buffer" and option.size_bytes >= least:
            return option
    return None


def heap_follows_request(container: Container) -> bool:
    """Whether its heap is set to most of its request, so that only more RAM makes it larger."""
    heap = largest_option([container])
    least = thresholds.HEAP_SHARE * (container.ram_requested_bytes or math.inf)
    return bool(heap and heap.kind == "heap_share" and heap.size_bytes >= least)


def heap_above_request(group: SizeGroup) -> MemoryOption | None:
    """The heap option that lets a JVM outgrow the present request."""
    heap, asked = largest_option(group.latest, "heap"), group.first.ram_requested_bytes
    return heap if heap and asked and heap.size_bytes > asked else None


def full_heaps(group: SizeGroup) -> list[Container]:
    """The containers that filled a heap, or another limit of their own, which is no larger now."""
    full = [container for container in group.out_of_memory if container.cause_kind == "heap"]
    return [container for container in full if not _has_grown_since(container, group)]


def _has_grown_since(full: Container, group: SizeGroup) -> bool:
    then = largest_option([full])
    if full in group.latest:  # a folder of logs may not tell one run from the next
        redone = largest_option(done for done in group.latest if _succeeded_after(done, full))
        return bool(then and redone and redone.size_bytes > then.size_bytes)
    if then and (now := largest_option(group.latest)):
        return now.size_bytes > then.size_bytes
    successor = group.successor(full)  # the limit is out of sight, so only a success can tell
    asked, had = group.first.ram_requested_bytes or 0, full.ram_requested_bytes or 0
    return bool(successor and successor.run != full.run and asked >= had) or (
        asked > had and all(latest.outcome == "succeeded" for latest in group.latest)
    )


def _succeeded_after(done: Container, failed: Container) -> bool:
    began, ended = done.started_at, failed.finished_at
    return done.outcome == "succeeded" and bool(began and ended and began > ended)


def heap_to_replace(group: SizeGroup) -> MemoryOption | None:
    """The present `-Xmx`. Of several, it is the one that was filled."""
    filled = [full for full in full_heaps(group) if full in group.latest]
    return largest_option(filled or group.latest, "heap")


def larger_heap(group: SizeGroup) -> int | None:
    """The heap, or other limit of its own, to set for a program that filled it; else None."""
    if not (full := [filled for filled in full_heaps(group) if not heap_follows_request(filled)]):
        return None
    stated = max(container.stated_need_bytes or 0 for container in full)
    if fixed := largest_option(full, "heap"):
        return round_up(max(thresholds.HEAP_FACTOR * fixed.size_bytes, stated), MIB)
    # The limit was a share of the request, or is set where the log doesn't show it.
    is_no_jvm = any(container.limit_option not in (None, "-Xmx") for container in full)
    own_limit = largest_option(full, "buffer") if is_no_jvm else None
    used = max(container.memory_floor_bytes or 0 for container in full)
    room = thresholds.HEAP_SHARE * max(container.ram_requested_bytes or 0 for container in full)
    if not used and not own_limit:  # it may have had all of that already
        room *= thresholds.HEAP_FACTOR
    had = max(used, own_limit.size_bytes if own_limit else 0)
    least = max(thresholds.HEAP_FACTOR * had, room, thresholds.STATED_FACTOR * stated)
    return round_up(least, thresholds.RAM_STEP_BYTES) or None
