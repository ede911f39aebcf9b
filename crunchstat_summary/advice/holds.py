"""Why a request may not be cut. What is unknown never argues for less."""

from collections.abc import Iterator
from typing import NamedTuple

from ..engines.engine import Engine
from ..model.resources import Resource
from . import thresholds
from .commands import fills_request
from .history import unfinished
from .ram import shown_need
from .signs import (
    ended_for_unknown_reason,
    is_fully_measured,
    lacked_memory,
    maps_files,
    was_starved,
)
from .sizes import SizeGroup

_EVERYTHING = frozenset(Resource)


class Hold(NamedTuple):
    """A reason to cut none of some resources, as a clause."""

    resources: frozenset[Resource]
    reason: str
    allows_trial: bool = False  # a smaller request with a retry would be no more in the dark


def holds(group: SizeGroup, engine: Engine) -> list[Hold]:
    """Every reason that the step's runs give to keep something as it is."""
    return [*_of_the_step(group, engine), *_on_ram(group, engine), *_on_cores_and_time(group)]


def _of_the_step(group: SizeGroup, engine: Engine) -> Iterator[Hold]:
    history, noun = group.history, engine.nouns.container
    step = history.containers + history.baseline
    if any(map(ended_for_unknown_reason, step)):
        yield Hold(_EVERYTHING, f"a {noun} of it ended for an unknown reason")
    # The quickest finish first, and the quickest are the smallest.
    cut_short = [
        container
        for container in unfinished(step)
        if container.outcome in ("cancelled", "running", "waiting")
    ]
    if cut_short:
        longest = max((done.run_seconds or 0 for done in group.fully_measured), default=0)
        are_many = len(cut_short) >= thresholds.UNFINISHED_SHARE * len(step)
        if are_many or any((container.run_seconds or 0) > longest for container in cut_short):
            yield Hold(_EVERYTHING, f"its longest {noun}s may not have finished", allows_trial=True)
    if _largest_was_reused_unmeasured(group):
        yield Hold(_EVERYTHING, f"a cache spared the {noun} with the most input", allows_trial=True)
    if history.has_unmet_inputs:
        reason = "inputs that failed earlier in the run never reached it, and may be its largest"
        if unfinished(step):
            reason = "it has yet to finish some inputs, which may be its largest"
        yield Hold(_EVERYTHING, reason, allows_trial=True)


def _largest_was_reused_unmeasured(group: SizeGroup) -> bool:
    reused = (container for container in group.evidence if container.reused)
    unmeasured = [
        container.input_bytes or 0
        for container in reused
        if container.input_bytes and not is_fully_measured(container)
    ]
    measured = (container.input_bytes or 0 for container in group.fully_measured)
    return bool(unmeasured) and max(unmeasured) > max(measured, default=0)


def _on_ram(group: SizeGroup, engine: Engine) -> Iterator[Hold]:
    ram = frozenset({Resource.RAM})
    if any(container.ram_is_fixed for container in group.evidence):
        yield Hold(ram, "no one peak shows what each of its nodes or parts needs")
    if engine.depends_on_its_ram(group.first.step):
        yield Hold(ram, "its results depend on the RAM that it is given")
    if any(not shown_need(killed, group) for killed in group.out_of_memory):
        yield Hold(ram, "it once lacked memory, and no peak shows why")
    if any(container.paging or maps_files(container) for container in group.evidence):
        yield Hold(ram, "it maps files into memory")
    if any(map(fills_request, group.latest)):
        yield Hold(ram, "its buffer is sized to fill the request")


def _on_cores_and_time(group: SizeGroup) -> Iterator[Hold]:
    cores, time = frozenset({Resource.CORES}), frozenset({Resource.TIME})
    if any(container.stalled_seconds or container.paging for container in group.evidence):
        yield Hold(cores | time, "it was held up by something else")
    if any(container.cores_are_fixed for container in group.members):
        yield Hold(cores, "its cores follow from its tasks or its nodes")
    if any(map(was_starved, group.evidence)):
        yield Hold(cores, "it had to wait for cores")
    if any(container.outcome == "timed_out" for container in group.troubled):
        yield Hold(cores | time, "it once timed out")
    if any(map(lacked_memory, unfinished(group.evidence) if group.out_of_memory else ())):
        yield Hold(_EVERYTHING, "work that ran out of memory is still undone", allows_trial=True)
