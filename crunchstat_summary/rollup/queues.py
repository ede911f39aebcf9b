"""What ran and what waited, over time and in each queue."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from ..model.arithmetic import known, mean, rounded, whole_total
from ..model.container import Container
from ..model.groups import grouped
from ..model.workflow import Occupancy, Queue

Amount = Callable[[Container], float | None]


class _Stay(NamedTuple):
    """The time that a container spent running, or waiting."""

    container: Container
    since: datetime
    until: datetime | None  # None while it goes on

    def includes(self, instant: datetime) -> bool:
        return self.since <= instant and (self.until is None or instant < self.until)


def _running(container: Container) -> _Stay | None:
    return _stay(container, container.started_at, container.finished_at, "running")


def _waiting(container: Container) -> _Stay | None:
    until = container.started_at or container.finished_at
    return _stay(container, container.queued_at, until, "waiting")


def _stay(
    container: Container, since: datetime | None, until: datetime | None, outcome_meanwhile: str
) -> _Stay | None:
    if not since or container.reused:
        return None
    is_known = until >= since if until else container.outcome == outcome_meanwhile
    return _Stay(container, since, until) if is_known else None


def timeline_of(containers: Sequence[Container]) -> list[Occupancy]:
    """What ran and what waited after each instant at which that changed."""
    running, waiting = known(map(_running, containers)), known(map(_waiting, containers))
    ends = (end for stay in (*running, *waiting) for end in (stay.since, stay.until))
    instants = sorted(set(known(ends)))

    def levels(stays: list[_Stay], amount: Amount) -> list[int | None]:
        if not (changes := _changes(stays, amount)):
            return [None] * len(instants)
        return [round(level) for level in accumulate(changes[instant] for instant in instants)]

    columns = [
        levels(stays, amount)
        for amount in (
            lambda container: 1,
            lambda container: container.vcpus_requested,
            Container.requested_mib,
        )
        for stays in (running, waiting)
    ]
    return [
        Occupancy(at, running_now or 0, *others)
        for at, running_now, *others in zip(instants, *columns, strict=True)
    ]


class Peaks(NamedTuple):
    """The most at one instant."""

    running: int | None
    waiting: int | None
    running_vcpus: int | None


def peaks_of(containers: Sequence[Container]) -> Peaks:
    """The most that ran and waited at one time."""
    running, waiting = known(map(_running, containers)), known(map(_waiting, containers))
    return Peaks(
        _peak(running, lambda container: 1) or (0 if running or waiting else None),
        _peak(waiting, lambda container: 1),
        _peak(running, lambda container: container.vcpus_requested),
    )


def _peak(stays: list[_Stay], amount: Amount) -> int | None:
    if not (changes := _changes(stays, amount)):
        return None
    return round(max(accumulate(changes[instant] for instant in sorted(known(changes)))))


def _changes(stays: list[_Stay], amount: Amount) -> dict[datetime | None, float]:
    """How the sum over the stays changes at each instant. One unknown amount leaves it empty."""
    changes: dict[datetime | None, float] = defaultdict(int)
    for container, since, until in stays:
        if (value := amount(container)) is None:
            return {}
        changes[since] += value
        changes[until] -= value
    return changes


def busiest_instant(timeline: list[Occupancy]) -> datetime | None:
    """The first instant with the most containers running or waiting."""
    peak = max(timeline, key=lambda point: point.running + (point.waiting or 0), default=None)
    return peak.at if peak else None


def summarize_queues(containers: Iterable[Container], at: datetime | None) -> list[Queue]:
    """A row for each queue and owner, with what ran and waited at the instant `at`."""
    ran = (container for container in containers if not container.reused)
    queues = grouped(ran, lambda container: (container.queue, container.owner or ""))
    return [_queue(queues[key], at) for key in sorted(queues)]


def _queue(members: Sequence[Container], at: datetime | None) -> Queue:
    def count_at(stays: Iterable[_Stay | None]) -> int | None:
        return whole_total(stay.includes(at) for stay in known(stays)) if at else None

    running, waiting = count_at(map(_running, members)), count_at(map(_waiting, members))
    if waiting is not None:  # its times are known, so one that never started wasn't running
        running = running or 0
    waits = known(member.wait_seconds for member in members)
    return Queue(
        queue=members[0].queue,
        owner=members[0].owner,
        at=at,
        containers=len(members),
        running=running,
        waiting=waiting,
        total=None if running is None or waiting is None else running + waiting,
        waits=len(waits),
        wait_seconds_mean=mean(waits),
        wait_seconds_max=rounded(max(waits, default=None)),
    )
