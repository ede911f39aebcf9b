"""What ran and what waited, over time and in each queue."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct

from ..model.arithmetic import known, mean, rounded, whole_total
from ..model.container import Container
from ..model.groups import grouped
from ..model.workflow import Occupancy, Queue
from ..units import MIB

Places = dict[datetime | None, int]  # of the instants of a timeline. None comes after them all.
Levels = Sequence[int | None]  # a sum after each instant of a timeline


class _Stay(Struct, frozen=True, gc=False):
    """The time that a container spent running, or waiting."""

    container: Container
    since: datetime
    until: datetime | None  # None while it goes on

    def includes(self, instant: datetime) -> bool:
        return self.since <= instant and (self.until is None or instant < self.until)


def _running(containers: Iterable[Container]) -> list[_Stay]:
    return known(_stay(job, job.started_at, job.finished_at, "running") for job in containers)


def _waiting(containers: Iterable[Container]) -> list[_Stay]:
    return known(
        _stay(job, job.queued_at, job.started_at or job.finished_at, "waiting")
        for job in containers
    )


def _stay(
    container: Container, since: datetime | None, until: datetime | None, outcome_meanwhile: str
) -> _Stay | None:
    if not since or container.reused:
        return None
    is_known = until >= since if until else container.outcome == outcome_meanwhile
    return _Stay(container, since, until) if is_known else None


def timeline_of(containers: Sequence[Container]) -> list[Occupancy]:
    """What ran and what waited after each instant at which that changed."""
    ran, waited = _running(containers), _waiting(containers)
    stays = ran + waited
    instants = sorted(known({stay.since for stay in stays} | {stay.until for stay in stays}))
    places: Places = {instant: place for place, instant in enumerate([*instants, None])}
    running, waiting = _Sums(ran, places), _Sums(waited, places)
    counts = [count or 0 for count in running.containers()], waiting.containers()
    requests = running.vcpus(), waiting.vcpus(), running.mib(), waiting.mib()
    return list(map(Occupancy, instants, *counts, *requests))


class _Sums:
    """Sums over the stays that go on after each instant. One unknown term makes all unknown."""

    def __init__(self, stays: Sequence[_Stay], places: Places) -> None:
        self._stays, self._length = stays, places[None]
        self._starts = [places[stay.since] for stay in stays]
        self._ends = [places[stay.until] for stay in stays]

    def containers(self) -> Levels:
        return self._of([1] * len(self._stays))

    def vcpus(self) -> Levels:
        return self._of([stay.container.vcpus_requested for stay in self._stays])

    def mib(self) -> Levels:
        sums = self._of([stay.container.ram_requested_bytes for stay in self._stays])
        return [size and round(size / MIB) for size in sums]

    def _of(self, amounts: Sequence[int | None]) -> Levels:
        if not amounts or None in amounts:
            return [None] * self._length
        changes = [0] * (self._length + 1)
        for start, end, amount in zip(self._starts, self._ends, known(amounts), strict=True):
            changes[start] += amount
            changes[end] -= amount
        return list(accumulate(changes[:-1]))


class Peaks(NamedTuple):
    """The most at one instant."""

    running: int | None
    waiting: int | None
    running_vcpus: int | None


def peaks_of(timeline: Sequence[Occupancy]) -> Peaks:
    """The most that ran and waited at one time."""
    return Peaks(
        max([point.running for point in timeline], default=None),
        max(known([point.waiting for point in timeline]), default=None),
        max(known([point.running_vcpus for point in timeline]), default=None),
    )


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
    def count_at(stays: Iterable[_Stay]) -> int | None:
        return whole_total([stay.includes(at) for stay in stays]) if at else None

    running, waiting = count_at(_running(members)), count_at(_waiting(members))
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
