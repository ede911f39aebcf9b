"""What ran and what waited, over time and per queue."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from ..model.container import Container
from ..model.workflow import Occupancy, Queue
from ..units import MIB
from .arithmetic import known, mean, ratio, rounded
from .grouping import grouped

State = Literal["running", "waiting"]


class _Stay(NamedTuple):
    """A container's time in one state."""

    container: Container
    since: datetime
    until: datetime | None  # None while it lasts

    def covers(self, at: datetime) -> bool:
        return self.since <= at and (self.until is None or at < self.until)


def _stays(containers: Iterable[Container], state: State) -> list[_Stay]:
    stays = []
    for one in containers:
        if state == "running":
            since, until = one.started_at, one.finished_at
        else:
            since, until = one.queued_at, one.started_at or one.finished_at
        if since and not one.reused and (until >= since if until else one.outcome == state):
            stays.append(_Stay(one, since, until))
    return stays


def timeline_of(containers: Sequence[Container]) -> list[Occupancy]:
    running, waiting = _stays(containers, "running"), _stays(containers, "waiting")
    instants = sorted({at for stay in running + waiting for at in known([stay.since, stay.until])})
    return [
        Occupancy(
            at=at,
            running=ran.containers or 0,
            waiting=waited.containers,
            running_vcpus=ran.vcpus,
            waiting_vcpus=waited.vcpus,
            running_mib=ran.mib,
            waiting_mib=waited.mib,
        )
        for at, ran, waited in zip(
            instants, _loads(running, instants), _loads(waiting, instants), strict=True
        )
    ]


class _Load(NamedTuple):
    containers: int | None
    vcpus: int | None
    mib: int | None


def _loads(stays: list[_Stay], instants: list[datetime]) -> Iterable[_Load]:
    def levels(amounts: Sequence[float | None]) -> Sequence[int | None]:
        """The sum at each instant over the stays that cover it; unknown if any amount is."""
        if not stays or None in amounts:
            return [None] * len(instants)
        changes = dict.fromkeys(instants, 0.0)
        for stay, amount in zip(stays, known(amounts), strict=True):
            changes[stay.since] += amount
            if stay.until:
                changes[stay.until] -= amount
        return [round(level) for level in accumulate(changes.values())]

    vcpus = [stay.container.vcpus_requested for stay in stays]
    mib = [ratio(stay.container.ram_requested_bytes, MIB) for stay in stays]
    return map(_Load, levels([1] * len(stays)), levels(vcpus), levels(mib))


def busiest(timeline: list[Occupancy]) -> datetime | None:
    """The first instant with the most containers running or waiting."""
    peak = max(timeline, key=lambda point: point.running + (point.waiting or 0), default=None)
    return peak.at if peak else None


def summarize_queues(containers: Sequence[Container], at: datetime | None) -> list[Queue]:
    queued = (one for one in containers if not one.reused)
    queues = grouped(queued, lambda one: (one.queue, one.owner or ""))
    return [_queue(queues[key], at) for key in sorted(queues)]


def _queue(members: list[Container], at: datetime | None) -> Queue:
    running, waiting = _count_at(members, "running", at), _count_at(members, "waiting", at)
    if running is None and waiting is not None:  # their times are known, so none has started
        running = 0
    waits = known(one.wait_seconds for one in members)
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


def _count_at(members: list[Container], state: State, at: datetime | None) -> int | None:
    stays = _stays(members, state)
    return sum(stay.covers(at) for stay in stays) if stays and at else None


def over_all_owners(queues: list[Queue]) -> list[Queue]:
    return [_joined(list(rows)) for _, rows in groupby(queues, lambda row: row.queue)]


def _joined(rows: list[Queue]) -> Queue:
    def summed(key: str) -> int | None:
        counts = known(getattr(row, key) for row in rows)
        return sum(counts) if counts else None

    waits = sum(row.waits for row in rows)
    waited = sum(row.waits * (row.wait_seconds_mean or 0) for row in rows)
    return Queue(
        queue=rows[0].queue,
        at=rows[0].at,
        containers=sum(row.containers for row in rows),
        running=summed("running"),
        waiting=summed("waiting"),
        total=summed("total"),
        waits=waits,
        wait_seconds_mean=ratio(waited, waits),
        wait_seconds_max=max(known(row.wait_seconds_max for row in rows), default=None),
    )
