"""How much temp space and Keep cache to request."""

from ..model.container import Container
from ..model.machines import default_keep_cache
from ..units import round_up
from . import thresholds
from .sizes import SizeGroup


def is_disk_full(container: Container) -> bool:
    return (container.disk_peak_ratio or 0) >= thresholds.DISK_FULL_SHARE


def _least_written(container: Container) -> int:
    """The disk's growth, less all that the Keep disk cache can have added to it."""
    cached = min(container.keep_cache_disk_bytes or 0, container.keep_fetched_bytes or 0)
    return (container.disk_growth_bytes or 0) - cached


def can_size_tmp(group: SizeGroup) -> bool:
    return any(one.disk_growth_bytes is not None for one in group.witnesses)


def advise_tmp(group: SizeGroup) -> int | None:
    """The temp space to request: the present amount, where there is nothing to size it by."""
    current = group.highest(lambda one: one.tmp_requested_bytes)
    growth = group.highest(lambda one: one.disk_growth_bytes)
    if growth is None or group.first.is_runner:
        return current
    is_full = any(map(is_disk_full, group.members))
    factor = thresholds.DISK_FULL_FACTOR if is_full else thresholds.TMP_FACTOR
    advised = max(round_up(growth * factor, thresholds.TMP_STEP_BYTES), thresholds.TMP_LEAST_BYTES)
    if is_full or (current and max(map(_least_written, group.members)) > current):
        return max(advised, current or 0)
    if not group.may_shrink or not can_size_tmp(group):
        return current
    return min(advised, current or advised)


def cache_of(container: Container) -> int | None:
    return container.keep_cache_ram_bytes or container.keep_cache_disk_bytes or None


def has_default_cache(container: Container) -> bool:
    """Whether its Keep cache is the disk cache that follows the RAM request."""
    default = default_keep_cache(container.ram_requested_bytes or 0)
    return not container.keep_cache_ram_bytes and cache_of(container) in (default, None)


def is_thrashing(container: Container) -> bool:
    """Whether far more was fetched from Keep than was read, and more than the cache holds."""
    fetched, read = container.keep_fetched_bytes or 0, container.keep_read_bytes
    least = max(thresholds.THRASHING_BYTES, cache_of(container) or 0)
    return read is not None and fetched >= max(least, thresholds.THRASHING_FACTOR * read)


def advise_keep_cache(group: SizeGroup, ram_bytes: int | None) -> int | None:
    """The Keep cache to request, or None if the cache can stay as it is set."""
    first = group.first
    if first.is_runner or not (first.ram_requested_bytes or cache_of(first)):
        return None
    current = cache_of(first) or default_keep_cache(first.ram_requested_bytes or 0)
    default = default_keep_cache(ram_bytes or 0) if has_default_cache(first) else 0
    if any(map(is_thrashing, group.members)):
        larger = thresholds.KEEP_CACHE_FACTOR * current
        return max(larger, thresholds.KEEP_CACHE_LEAST_BYTES, default)
    # Less RAM shrinks the default cache. Keep as much of it as the step has filled.
    fetched = group.highest(lambda one: one.keep_fetched_bytes) or 0
    filled = min(current, round_up(fetched, thresholds.TMP_STEP_BYTES))
    return filled if default and filled > default else None
