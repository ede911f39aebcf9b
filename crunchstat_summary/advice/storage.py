"""How much temp space and Keep cache to request."""

from collections.abc import Iterator

from ..model.container import Container
from ..model.disks import filled_the_disk
from ..model.machines import default_keep_cache
from ..model.resources import Resource
from ..units import round_up
from . import thresholds
from .needs import Need
from .signs import is_too_short
from .sizes import SizeGroup


def can_size_tmp(group: SizeGroup) -> bool:
    """Whether any container that can argue for less has a known use of temp space."""
    return any(done.disk_growth_bytes is not None for done in group.fully_measured)


def tmp_by_use(group: SizeGroup) -> Need | None:
    """The temp space that its use calls for, or None if there is no ground for a change."""
    now, used = group.request[Resource.TMP] or 0, group.highest(Container.tmp_used_bytes)
    if used is None or group.first.is_runner:
        return None
    if any(map(filled_the_disk, group.members)):
        return Need(max(_tmp_amount(thresholds.DISK_FULL_FACTOR * used), now))
    advised = _tmp_amount(thresholds.TMP_FACTOR * used)
    if used > (now or thresholds.TMP_LEAST_BYTES):
        return Need(advised)
    return Need(min(advised, now)) if now and can_size_tmp(group) else None


def least_tmp(group: SizeGroup) -> Iterator[Need]:
    """Each amount that the temp space must not be below."""
    for full in (container for container in group.troubled if container.cause_kind == "disk_full"):
        had = max(full.tmp_requested_bytes or 0, full.disk_growth_bytes or 0)
        least = _tmp_amount(thresholds.DISK_FULL_FACTOR * had)
        if group.is_mended(full, Resource.TMP):
            least = min(least, group.request[Resource.TMP] or least)
        yield Need(least, "Its disk filled.", is_urgent=True)


def _tmp_amount(size_bytes: float) -> int:
    return max(round_up(size_bytes, thresholds.TMP_STEP_BYTES), thresholds.TMP_LEAST_BYTES)


def is_thrashing(container: Container) -> bool:
    """Whether far more was fetched from Keep than was read, and more than the cache holds."""
    fetched, read = container.keep_fetched_bytes or 0, container.keep_read_bytes
    least = max(thresholds.THRASHING_BYTES, container.keep_cache_bytes() or 0)
    is_much = read is not None and fetched >= max(least, thresholds.THRASHING_FACTOR * read)
    return is_much and not is_too_short(container)


def _present_cache(first: Container) -> int | None:
    if first.is_runner or not (first.ram_requested_bytes or first.keep_cache_bytes()):
        return None
    return first.keep_cache_bytes() or default_keep_cache(first.ram_requested_bytes or 0)


def keep_cache_by_use(group: SizeGroup) -> Need | None:
    """A larger cache for a step whose cache thrashes."""
    if not (current := _present_cache(group.first)) or not any(map(is_thrashing, group.latest)):
        return None
    amount = max(thresholds.KEEP_CACHE_FACTOR * current, thresholds.KEEP_CACHE_LEAST_BYTES)
    return Need(amount, "Its Keep cache thrashed.")


def cache_to_keep(group: SizeGroup, ram_bytes: int) -> int | None:
    """The cache to name, where less RAM would take away most of a default cache that is in use."""
    if not (current := _present_cache(group.first)) or not group.first.has_default_cache():
        return None
    fetched = group.highest(lambda container: container.keep_fetched_bytes) or 0
    filled = min(current, round_up(fetched, thresholds.TMP_STEP_BYTES))
    return filled if filled > thresholds.KEEP_CACHE_FACTOR * default_keep_cache(ram_bytes) else None
