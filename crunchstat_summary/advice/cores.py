"""How many cores to request: replay each container's CPU use with fewer."""

from itertools import count

from ..model.container import Container
from . import thresholds
from .sizes import Cohort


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
    """It used more than it asked for, as it can where the runtime sets no CPU limit."""
    used, asked = container.cpu_mean_cores or 0, container.vcpus_requested
    return asked is not None and used > asked * thresholds.UNCAPPED_FACTOR


def is_saturated(container: Container) -> bool:
    """One core that is always busy is just a serial program."""
    used, asked = container.cpu_mean_cores or 0, container.vcpus_requested or 0
    return is_uncapped(container) or (asked > 1 and used >= thresholds.SATURATED_SHARE * asked)


def is_serial(container: Container) -> bool:
    is_busy = (container.cpu_mean_cores or 0) >= thresholds.SERIAL_MEAN_CORES
    return is_busy and (container.cpu_peak_cores or 0) <= thresholds.SERIAL_PEAK_CORES


def advise_cores(cohort: Cohort) -> int | None:
    current = cohort.first.vcpus_requested
    if not any(one.cpu_profile for one in cohort.witnesses):
        return current
    advised = max(map(_fewest_cores, cohort.members))
    if current and any(map(is_uncapped, cohort.witnesses)):
        return max(advised, *(round(one.cpu_mean_cores or 0) for one in cohort.witnesses))
    return advised if cohort.may_shrink else max(advised, current or 0)
