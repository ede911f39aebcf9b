"""What an attempt used, reading by reading. Every log that states a figure draws on these."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .attempt import Attempt
from .clock import SECOND, nanoseconds
from .profiles import Curve, Profile, as_curve

TICKS_PER_SECOND = 10_000  # CPU time is logged with four decimals
MAX_JITTER = 2_000_000  # nanoseconds


class Reading(NamedTuple):
    """The container's gauges, and its counters since the start."""

    instant: int
    rss: int
    cache: int
    swap: int
    disk_used: int
    major_faults: int
    user_ticks: int
    system_ticks: int
    disk_write: int
    disk_read: int
    network_tx: int
    network_rx: int


class MountReading(NamedTuple):
    """Bytes that the program has moved through the Keep mount."""

    instant: int
    written: int
    read: int


class _Sampler:
    """Adds an attempt's noise to its profiles and its clock."""

    def __init__(self, attempt: Attempt, purpose: str) -> None:
        self._noise = attempt.noise
        self._random = attempt.random(purpose).random
        self._start = nanoseconds(attempt.start)

    def curve(self, profile: Profile) -> Curve:
        exact, noise, random = as_curve(profile), self._noise, self._random
        return lambda progress: max(0, exact(progress) * (1 + noise * (2 * random() - 1)))

    def instant(self, seconds: float) -> int:
        # Jitter runs early, so that no sample follows the exit, but none precedes the start.
        jitter = int((0.25 + 0.75 * self._random()) * MAX_JITTER) if self._noise else 0
        return self._start + round(seconds * SECOND) + (-jitter if seconds else jitter)


def _whole_intervals(attempt: Attempt, seconds: float) -> int:
    return round(seconds * SECOND) // round(attempt.interval * SECOND)


def readings(attempt: Attempt) -> Iterator[Reading]:
    """One reading at the start, and one after each whole interval."""
    sampler = _Sampler(attempt, "container")
    cpu, memory = sampler.curve(attempt.cpu), sampler.curve(attempt.memory)
    page_cache, swap = sampler.curve(attempt.page_cache), sampler.curve(attempt.swap)
    disk = as_curve(attempt.disk)
    faults = sampler.curve(attempt.major_faults)
    traffic = (attempt.disk_write, attempt.disk_read, attempt.network_tx, attempt.network_rx)
    rates = [sampler.curve(profile) for profile in traffic]
    duration = attempt.seconds or 1
    user = system = faulted = 0.0
    moved = [0.0] * len(rates)
    previous = None
    for index in range(_whole_intervals(attempt, attempt.seconds) + 1):
        offset = index * attempt.interval
        instant, progress = sampler.instant(offset), min(offset / duration, 1)
        if previous is not None:
            seconds = (instant - previous) / SECOND
            midway = (offset - attempt.interval / 2) / duration
            ticks = min(cpu(midway), attempt.vcpus) * seconds * TICKS_PER_SECOND
            user += ticks * (1 - attempt.system_share)
            system += ticks * attempt.system_share
            faulted += faults(midway) * seconds
            moved = [n + rate(midway) * seconds for n, rate in zip(moved, rates, strict=True)]
        previous = instant
        rss = min(round(memory(progress)), attempt.ram)
        cache = min(round(page_cache(progress)), attempt.ram - rss)
        yield Reading(
            instant,
            rss + cache if attempt.cgroup == 2 else rss,
            cache,
            round(swap(progress)),
            attempt.disk_base + round(disk(progress)),
            *map(round, (faulted, user, system, *moved)),
        )


def mount_readings(attempt: Attempt) -> Iterator[MountReading]:
    """One reading after each whole interval of the mount, which spans set-up and upload too."""
    sampler = _Sampler(attempt, "mount")
    write_rate, read_rate = sampler.curve(attempt.keep_write), sampler.curve(attempt.keep_read)
    written = read = 0.0
    lifetime = attempt.setup + attempt.seconds + attempt.upload
    for index in range(1, _whole_intervals(attempt, lifetime) + 1):
        offset = index * attempt.interval - attempt.setup
        begin, end = max(offset - attempt.interval, 0), min(offset, attempt.seconds)
        if end > begin:
            midway = (begin + end) / 2 / attempt.seconds
            written += write_rate(midway) * (end - begin)
            read += read_rate(midway) * (end - begin)
        yield MountReading(sampler.instant(offset), round(written), round(read))


def disk_total(attempt: Attempt) -> int:
    """The size of the file system that holds the temp folder."""
    return attempt.node.scratch if attempt.node else 100 * 10**9


def visible_cpus(attempt: Attempt) -> int:
    """What the `cpus` field shows: the quota under cgroup v2, else the host's count."""
    if attempt.cgroup == 2:
        return attempt.vcpus
    return attempt.node.vcpus if attempt.node else max(attempt.vcpus, 16)
