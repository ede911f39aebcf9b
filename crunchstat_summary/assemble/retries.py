"""Which container took over from which. This is the only place that works it out."""

from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import datetime

from ..model.container import Container
from ..model.groups import by_run, by_step, grouped
from ..units import END_OF_TIME


def continue_attempts(containers: Sequence[Container]) -> None:
    """Number a resubmitted request's attempts on from those of the one that it replaces."""
    successor = {old.request_uuid: old.resubmitted_as for old in containers if old.resubmitted_as}
    requests = grouped(containers if successor else (), lambda container: container.request_uuid)
    for uuid in successor.keys() - successor.values():
        while (following := successor.pop(uuid, None)) and following in requests:
            done = max(container.attempt for container in requests[uuid])
            shift = max(done + 1 - min(container.attempt for container in requests[following]), 0)
            for container in requests[following]:
                container.attempt += shift
            uuid = following


def link_retries(containers: Sequence[Container]) -> None:
    """Fill in each container's `retry`."""
    for container in containers:
        container.retry = None
    if retried := {container.name for container in containers if container.attempt > 1}:
        alike = (job for job in containers if job.name in retried or job.is_standalone)
        for namesakes in grouped(alike, _work_of).values():
            _link_by_number(namesakes)
    logs = [log for log in containers if log.origin == "log" and not log.step_is_given]
    for run in by_run(logs).values():
        for step in by_step(run).values():
            _link_resubmitted(step)


def _work_of(container: Container) -> tuple[object, ...]:
    if container.is_standalone:
        return container.step, container.uuid
    return container.run, container.parent_step, container.name, container.namesake


def _link_by_number(namesakes: list[Container]) -> None:
    """Each attempt follows the one before it: of several, the one that was logged beside it."""
    unfollowed: list[Container] = []
    for container in sorted(namesakes, key=lambda attempt: attempt.attempt):
        earlier = [] if container.attempt == 1 else unfollowed
        earlier = [other for other in earlier if _may_follow(container, other)]
        if earlier:
            before = max(earlier, key=lambda it: (it.location == container.location, it.attempt))
            before.retry = container
            unfollowed = [other for other in unfollowed if other is not before]
        unfollowed.append(container)


def _may_follow(later: Container, earlier: Container) -> bool:
    """A recorder numbers every repeat, but only one that comes after a failure is a retry."""
    if later.command and earlier.outcome == "succeeded":
        return False
    if later.command and earlier.finished_at and _start(later) < earlier.finished_at:
        return False
    return earlier.attempt < later.attempt


def _link_resubmitted(step: Sequence[Container]) -> None:
    """A folder may have any name, so on disk a later container with more RAM is a kill's retry."""
    killed = [log for log in step if log.outcome == "out_of_memory" and not log.retry]
    if not killed:
        return
    taken = {container.retry for container in step}
    free = grouped((log for log in step if log not in taken), lambda log: log.vcpus_requested)
    for vcpus, failures in grouped(killed, lambda log: log.vcpus_requested).items():
        by_ram: dict[int, deque[Container]] = defaultdict(deque)
        for candidate in sorted(free.get(vcpus, ()), key=_start):
            by_ram[candidate.ram_requested_bytes or 0].append(candidate)
        for failure in sorted(failures, key=_start):
            failure.retry = _take_next_larger(by_ram, failure)


def _take_next_larger(by_ram: dict[int, deque[Container]], failure: Container) -> Container | None:
    for ram in sorted(ram for ram in by_ram if ram > (failure.ram_requested_bytes or 0)):
        waiting = by_ram[ram]
        while waiting and failure.started_at and _start(waiting[0]) < failure.started_at:
            waiting.popleft()  # too early for this failure, and so for all later ones
        if waiting:
            return waiting.popleft()
        del by_ram[ram]
    return None


def _start(container: Container) -> datetime:
    return container.started_at or END_OF_TIME
