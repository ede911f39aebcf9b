"""What a command's own options, such as `-Xmx`, mean for the RAM that it must be given."""

import math

from ..model.container import Container
from ..model.machines import MemoryOption
from ..units import MIB, round_up
from . import thresholds
from .sizes import SizeGroup


def ram_for(option_bytes: int) -> int:
    """The RAM for a heap or a buffer of this size, and for the rest of the program."""
    overhead = max(thresholds.OPTION_OVERHEAD_SHARE * option_bytes, thresholds.RAM_MARGIN_BYTES)
    return round_up(option_bytes + overhead, thresholds.RAM_STEP_BYTES)


def largest_option(group: SizeGroup, kind: str | None = None) -> MemoryOption | None:
    """The option that lets a member use most, of one kind or of any."""
    options = (option for one in group.members for option in one.memory_options)
    wanted = (option for option in options if kind in (None, option.kind))
    return max(wanted, key=lambda option: option.size_bytes, default=None)


def least_ram(group: SizeGroup, used_bytes: int) -> int:
    """The least RAM that the commands' options allow, for programs that used `used_bytes`."""
    return max((_least_for(one, used_bytes) for one in group.members), default=0)


def _least_for(container: Container, used_bytes: int) -> int:
    least, fixed = 0, 0
    for option in container.memory_options:
        if option.kind == "heap_share" and option.size_bytes:  # it shrinks with the request
            share = option.size_bytes / (container.ram_requested_bytes or option.size_bytes)
            least = max(least, round_up(ram_for(used_bytes) / share, thresholds.RAM_STEP_BYTES))
        else:  # the programs of a pipeline run at the same time
            fixed += option.size_bytes
    return max(least, ram_for(fixed) if fixed else 0)


def fills_request(container: Container) -> MemoryOption | None:
    """The buffer that was sized to fill the request, so that more RAM would be filled too."""
    least = thresholds.BUFFER_FILLS_SHARE * (container.ram_requested_bytes or math.inf)
    buffers = (option for option in container.memory_options if option.kind == "buffer")
    return next((buffer for buffer in buffers if buffer.size_bytes >= least), None)


def heap_above_request(group: SizeGroup) -> MemoryOption | None:
    heap, asked = largest_option(group, "heap"), group.first.ram_requested_bytes
    return heap if heap and asked and heap.size_bytes > asked else None


def larger_heap(group: SizeGroup) -> int | None:
    """The heap to give a JVM whose heap was full, or None if none was."""
    if not (full := [one for one in group.members if one.cause_kind == "heap"]):
        return None
    fixed = [option for one in full for option in one.memory_options if option.kind == "heap"]
    if fixed:
        return round_up(thresholds.HEAP_FACTOR * max(one.size_bytes for one in fixed), MIB)
    # The heap was a share of the request, or is set where the log doesn't show it.
    used = max(one.memory_floor_bytes or 0 for one in full)
    room = thresholds.HEAP_SHARE * max(one.ram_requested_bytes or 0 for one in full)
    return round_up(max(thresholds.HEAP_FACTOR * used, room), thresholds.RAM_STEP_BYTES) or None
