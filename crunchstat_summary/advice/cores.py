"""How many cores to request, by replaying each container's CPU use with fewer, and how long."""

import math
from itertools import count

from ..model.container import Container
from ..units import round_up
from . import thresholds
from .needs import Need
from .sizes import SizeGroup, is_too_short


def slowdown(container: Container, cores: int | None) -> float:
    """The share by which it would run longer, if an interval takes max(seconds, CPU / cores)."""
    if not cores or cores == container.vcpus_requested:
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
    return is_busy and peak is not None and peak <= thresholds.SERIAL_PEAK_CORES


def can_size_cores(group: SizeGroup) -> bool:
    return any(one.cpu_profile or one.cpu_mean_cores is not None for one in group.fully_measured)


def size_cores(group: SizeGroup) -> Need | None:
    """The cores to request, or None if there is no ground for a change."""
    current = group.first.vcpus_requested
    if not can_size_cores(group):
        return None
    advised = max(_fewest_cores(one) for one in group.members if not is_too_short(one))
    if not current:
        return Need(advised)
    if uncapped := list(filter(is_uncapped, group.fully_measured)):
        return Need(max(current, *(round(one.cpu_mean_cores or 0) for one in uncapped)))
    return Need(min(advised, current)) if group.step.may_cut_cores else None


def size_time(group: SizeGroup) -> Need | None:
    """The time limit to request, or None if there is no ground for a change."""
    current = group.first.time_limit_seconds
    longest = max(one.run_seconds or 0 for one in group.members)
    late = [one for one in group.members if one.outcome == "timed_out"]
    if not late and (not group.fully_measured or not longest or not group.step.may_cut_cores):
        return None
    if late:
        longest = max(longest, *(one.time_limit_seconds or 0 for one in late))
        return Need(
            _in_steps(thresholds.TIMED_OUT_FACTOR * longest), "It timed out.", is_urgent=True
        )
    advised = _in_steps(max(thresholds.TIME_FACTOR * longest, thresholds.TIME_LEAST_SECONDS))
    return Need(min(advised, current or advised))


def _in_steps(seconds: float) -> int:
    return round_up(seconds, thresholds.TIME_STEP_SECONDS)
