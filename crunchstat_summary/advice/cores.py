"""How many cores to request, by replaying each container's CPU use with fewer, and how long."""

import math
from collections.abc import Iterator
from itertools import count

from ..model.arithmetic import known
from ..model.container import Container
from ..model.resources import Resource
from ..units import round_up
from . import thresholds
from .needs import Need
from .signs import is_too_short, was_starved
from .sizes import SizeGroup


def slowdown(container: Container, cores: int | None) -> float:
    """The share by which it would run longer, if an interval takes max(seconds, CPU / cores)."""
    if not cores or cores == container.vcpus_requested or not container.cpu_profile:
        return 0.0
    if not (seconds := sum(level.seconds for level in container.cpu_profile)):
        return 0.0
    delays = (level.cpu_seconds / cores - level.seconds for level in container.cpu_profile)
    return sum(max(delay, 0) for delay in delays) / seconds


def _fewest_cores(container: Container) -> int:
    if not container.cpu_profile:
        # A mean hides bursts, so it gets a margin, unless that might be more than any machine has.
        margin = thresholds.MEAN_CORES_FACTOR if container.vcpus_requested else 1
        needed = margin * (container.cpu_mean_cores or 0)
        limit = container.time_limit_seconds or math.inf
        if (container.run_seconds or 0) > thresholds.TIME_TO_SPARE_SHARE * limit:
            needed = max(needed, container.vcpus_requested or 0)  # any slowdown may end it
        return max(math.ceil(needed - thresholds.MEAN_CORES_SLACK), 1)
    most = max((level.cores for level in container.cpu_profile), default=1)
    tolerated = thresholds.MAX_SLOWDOWN_SHARE
    if container.time_limit_seconds and container.run_seconds:
        time_to_spare = max(container.time_limit_seconds / container.run_seconds - 1, 0)
        tolerated = min(tolerated, thresholds.TIME_TO_SPARE_SHARE * time_to_spare)
    return next(n for n in count(1) if n >= most or slowdown(container, n) <= tolerated + 1e-9)


def is_uncapped(container: Container) -> bool:
    """Whether it used more than it asked for, as it can where the runtime sets no CPU limit."""
    used, asked = container.cpu_mean_cores or 0, container.vcpus_requested
    return asked is not None and used > asked * thresholds.UNCAPPED_FACTOR


def is_saturated(container: Container) -> bool:
    """Whether it kept all its cores busy. One busy core is only a serial program."""
    used, asked = container.cpu_mean_cores or 0, container.vcpus_requested or 0
    return is_uncapped(container) or (asked > 1 and used >= thresholds.SATURATED_SHARE * asked)


def is_serial(container: Container) -> bool:
    """Whether it kept one core busy, and is known never to have used much more."""
    mean, peak = container.cpu_mean_cores or 0, container.cpu_peak_cores
    is_busy = mean >= thresholds.SERIAL_MEAN_CORES
    return (
        is_busy
        and not was_starved(container)
        and peak is not None
        and peak <= thresholds.SERIAL_PEAK_CORES
    )


def can_size_cores(group: SizeGroup) -> bool:
    """Whether any container that can argue for less has a known use of cores."""
    return any(done.cpu_profile or done.cpu_mean_cores is not None for done in group.fully_measured)


def cores_by_use(group: SizeGroup) -> Need | None:
    """The cores that its use calls for, or None if that is unknown."""
    if not can_size_cores(group):
        return None
    now = group.request[Resource.CORES]
    advised = max(
        _fewest_cores(container) for container in group.evidence if not is_too_short(container)
    )
    if not now:
        return Need(advised)
    uncapped = [container for container in group.fully_measured if is_uncapped(container)]
    # A program that took more than each of two requests takes more than any.
    asked = {container.vcpus_requested for container in uncapped}
    if asked == {now} and not group.first.cores_are_fixed:
        return Need(max(now, *(round(container.cpu_mean_cores or 0) for container in uncapped)))
    return Need(min(advised, now))


def grow_with_attempt(group: SizeGroup) -> bool:
    """Whether a retry got more cores than the attempt before it."""
    return any(
        (failed.retry.vcpus_requested or 0) > (failed.vcpus_requested or math.inf)
        for failed in group.troubled
        if failed.retry
    )


def is_time_fixed(group: SizeGroup) -> bool:
    """Whether a retry should keep the time limit, which may be the most that its queue allows."""
    now = group.request[Resource.TIME]
    if not now or any(container.outcome == "timed_out" for container in group.troubled):
        return False
    retried = (failed for failed in group.troubled if failed.outcome != "preempted")
    if any(
        failed.retry and failed.time_limit_seconds == failed.retry.time_limit_seconds == now
        for failed in retried
    ):
        return True
    took = known(done.run_seconds for done in group.evidence if done.outcome == "succeeded")
    return bool(took) and now >= max(
        thresholds.LONG_LIMIT_SECONDS, thresholds.TIME_FACTOR * max(took)
    )


def was_time_shortened(group: SizeGroup) -> bool:
    """Whether an earlier run had a longer time limit, as before a trial was taken."""
    now, run = group.request[Resource.TIME], group.first.run
    return bool(now) and any(
        first.attempt == 1 and first.run != run and (first.time_limit_seconds or 0) > (now or 0)
        for first in group.evidence
    )


def time_by_use(group: SizeGroup) -> Need | None:
    """The time limit that its run times call for, or None if those are unknown."""
    longest = max(container.run_seconds or 0 for container in group.evidence)
    if not group.fully_measured or not longest:
        return None
    return Need(_in_steps(max(thresholds.TIME_FACTOR * longest, thresholds.TIME_LEAST_SECONDS)))


def least_time(group: SizeGroup) -> Iterator[Need]:
    """Each length that the time limit must not be below."""
    now = group.request[Resource.TIME]
    for late in (container for container in group.troubled if container.outcome == "timed_out"):
        # A scheduler takes a minute or two to stop it, which is no reason for an odd limit.
        overrun = (late.run_seconds or 0) - thresholds.TIME_STEP_SECONDS
        had = max(late.time_limit_seconds or 0, overrun)
        if not late.time_limit_seconds:  # only a longer success shows that time was what it lacked
            successor = group.successor(late)
            took = successor.run_seconds if successor else None
            had = took if took and took > had else 0
        least = _in_steps(thresholds.TIMED_OUT_FACTOR * had)
        least = min(least, late.longest_limit_seconds or least)
        if now and group.is_mended(late, Resource.TIME):
            least = min(least, now)
        if least:
            yield Need(least, "It timed out.", is_urgent=True)
    longest = max((done.run_seconds or 0 for done in group.fully_measured), default=0)
    if (
        now
        and any(done.time_limit_seconds != now for done in group.fully_measured)
        and longest > now
    ):
        least = _in_steps(thresholds.TIMED_OUT_FACTOR * longest)
        yield Need(least, "It has run for longer than its limit is now.", is_urgent=True)


def _in_steps(seconds: float) -> int:
    return round_up(seconds, thresholds.TIME_STEP_SECONDS)
