"""How many cores to request: replay each container's CPU use with fewer."""

from itertools import count

from ..model.container import Container
from . import thresholds
from .sizes import SizeGroup


def slowdown(container: Container, cores: int) -> float:
    """The share by which it would run longer, if an interval takes max(seconds, CPU / cores)."""
    seconds = sum(level.seconds for level in container.cpu_profile)
    if not seconds or cores == container.vcpus_requested:
        return 0.0
    delays = (level.cpu_seconds / cores - level.seconds for level in container.cpu_profile)
    return sum(max(delay, 0) for delay in delays) / seconds


def _fewest_cores(container: Container) -> int:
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
    """Whether there is a CPU series to replay."""
    return any(one.cpu_profile for one in group.witnesses)


def advise_cores(group: SizeGroup) -> int | None:
    """The cores to request: the present number, where there is nothing to size them by."""
    current = group.first.vcpus_requested
    if not can_size_cores(group):
        return current
    advised = max(map(_fewest_cores, group.members))
    if current and any(map(is_uncapped, group.witnesses)):
        return max(advised, *(round(one.cpu_mean_cores or 0) for one in group.witnesses))
    return advised if group.may_shrink else max(advised, current or 0)
