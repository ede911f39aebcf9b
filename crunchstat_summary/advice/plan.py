"""A cohort's new request: where it would run, and what that would cost."""

from dataclasses import dataclass, replace
from functools import cached_property

from ..model.advice import Recommendation
from ..model.container import Container
from ..model.machines import InstanceType, Request
from ..units import HOUR, MIB, round_up
from . import thresholds
from .cores import advise_cores, slowdown
from .dispatcher import Dispatcher, default_keep_cache, largest_ram, request_of
from .ram import advise_ram
from .sizes import Cohort
from .storage import advise_keep_cache, advise_tmp, has_default_cache, is_thrashing

RESOURCES = ("vcpus", "ram_bytes", "tmp_bytes")


@dataclass(frozen=True)
class Size:
    vcpus: int | None
    ram_bytes: int | None
    tmp_bytes: int | None
    keep_cache_bytes: int | None = None  # None leaves the cache as it is set


def size_of(container: Container) -> Size:
    return Size(
        container.vcpus_requested, container.ram_requested_bytes, container.tmp_requested_bytes
    )


class Plan:
    def __init__(self, cohort: Cohort, dispatcher: Dispatcher) -> None:
        self.cohort, self._dispatcher = cohort, dispatcher
        self.current = replace(
            size_of(cohort.first), tmp_bytes=cohort.highest("tmp_requested_bytes")
        )
        ram = advise_ram(cohort)
        self.advised = Size(
            advise_cores(cohort), ram, advise_tmp(cohort), advise_keep_cache(cohort, ram)
        )

    @property
    def is_thrashing(self) -> bool:
        return any(map(is_thrashing, self.cohort.members))

    def lowers(self, resource: str) -> bool:
        now, then = getattr(self.current, resource), getattr(self.advised, resource)
        return bool(now and then and then < now)

    def raises(self, resource: str) -> bool:
        now, then = getattr(self.current, resource), getattr(self.advised, resource)
        return bool(now and then and then > now)

    def is_over_requested(self, resource: str) -> bool:
        """Whether cutting it halves the request, or has a part in a cheaper instance type."""
        if not self.lowers(resource):
            return False
        now, then = getattr(self.current, resource), getattr(self.advised, resource)
        if now >= thresholds.OVER_REQUEST_FACTOR * then:
            return True
        if not self._is_cheaper(self.advised, self.current):
            return False
        alone = replace(self.current, **{resource: then})
        without = replace(self.advised, **{resource: now})
        return self._is_cheaper(alone, self.current) or self._is_cheaper(self.advised, without)

    def _is_about_right(self) -> bool:
        if not self.current.vcpus or not self.current.ram_bytes:
            return False
        is_enough = not any(map(self.raises, RESOURCES))
        is_untroubled = self.cohort.may_shrink and not self.is_thrashing
        return is_enough and is_untroubled and not any(map(self.is_over_requested, RESOURCES))

    def _is_cheaper(self, size: Size, other: Size) -> bool:
        first, second = (self._instance(self.cohort.first, one) for one in (size, other))
        if not first or not second or first == second:
            return False
        if first.price and second.price:
            return first.price < second.price
        return (first.vcpus, first.ram_bytes) != (second.vcpus, second.ram_bytes)

    def _request(self, container: Container, size: Size) -> Request | None:
        if not size.vcpus or not size.ram_bytes:
            return None
        request = replace(
            request_of(container, size.vcpus, size.ram_bytes), tmp_bytes=size.tmp_bytes or 0
        )
        if self._caches_in_ram(container):
            default = self._dispatcher.cluster.default_keep_cache_ram_bytes
            cache = size.keep_cache_bytes or request.keep_cache_ram_bytes or default
            return replace(request, keep_cache_ram_bytes=cache)
        default = default_keep_cache(size.ram_bytes) if has_default_cache(container) else 0
        cache = size.keep_cache_bytes or default or request.keep_cache_disk_bytes
        return replace(request, keep_cache_disk_bytes=cache)

    def _caches_in_ram(self, container: Container) -> bool:
        by_default = self._dispatcher.cluster.default_keep_cache_ram_bytes > 0
        return bool(container.keep_cache_ram_bytes) or (
            by_default and not container.keep_cache_disk_bytes
        )

    def _instance(self, container: Container, size: Size) -> InstanceType | None:
        request = self._request(container, size)
        return self._dispatcher.first_choice(request) if request else None

    def _current_instance(self, container: Container) -> InstanceType | None:
        """A dearer type that it got for want of capacity is nothing that a request can save."""
        choices = (
            self._instance(container, size_of(container)),
            self._dispatcher.listed(container.instance),
        )
        return min(filter(None, choices), key=lambda kind: kind.price or 0, default=None)

    @cached_property
    def recommendation(self) -> Recommendation:
        cohort, advised, current = self.cohort, self.advised, self.current
        request = self._request(cohort.first, advised)
        instance, was = self._instance(cohort.first, advised), self._current_instance(cohort.first)
        has_list = bool(self._dispatcher.cluster.instance_types)
        free_ram = self._free_ram(request, instance) if request and instance else None
        before, after = self._costs()
        return Recommendation(
            vcpus=advised.vcpus,
            ram_bytes=advised.ram_bytes,
            ram_free_up_to_bytes=free_ram,
            tmp_bytes=advised.tmp_bytes,
            outdir_bytes=self._outdir_bytes(),
            keep_cache_bytes=advised.keep_cache_bytes,
            keep_cache_in_ram=self._caches_in_ram(cohort.first),
            instance_type=instance.name if instance else None,
            fits=instance is not None if has_list and request else None,
            cost=after,
            saving=None if before is None or after is None else round(before - after, 9),
            tentative=len(cohort.witnesses) < thresholds.CONFIDENT_CONTAINERS,
            about_right=self._is_about_right(),
            containers=len(cohort.members),
            current_vcpus=current.vcpus,
            current_ram_bytes=current.ram_bytes,
            current_tmp_bytes=current.tmp_bytes,
            current_instance_type=was.name if was else None,
            current_cost=before,
            slowdown_ratio=round(max(map(self._slowdown, cohort.members)), 9),
            vcore_seconds_saved=self._saved("vcpus", 1),
            mib_seconds_saved=self._saved("ram_bytes", MIB),
        )

    def _slowdown(self, container: Container) -> float:
        return slowdown(container, self.advised.vcpus) if self.advised.vcpus else 0.0

    def _ran(self) -> list[Container]:
        return [
            one for one in self.cohort.members if one.run_seconds is not None and not one.reused
        ]

    def _stretch(self, container: Container) -> float:
        """Its run time under the advice, over what it was. A kill that was retried is spared."""
        return 0.0 if id(container) in self.cohort.spared else 1 + self._slowdown(container)

    def _costs(self) -> tuple[float | None, float | None]:
        """Both are what was paid, scaled by list prices, so a spot discount is on both sides."""
        before = after = 0.0
        for container in self._ran():
            was, then = self._current_instance(container), self._instance(container, self.advised)
            if not was or not was.price or not then or not then.price:
                return None, None
            ran_at = (container.instance.price if container.instance else None) or was.price
            hours = (
                container.cost / ran_at
                if container.cost
                else (container.billed_seconds() or 0) / HOUR
            )
            before += hours * was.price
            after += hours * then.price * self._stretch(container)
        return (round(before, 9), round(after, 9)) if before else (None, None)

    def _saved(self, resource: str, unit: int) -> float | None:
        then = getattr(self.advised, resource)
        if not then or not getattr(self.current, resource) or not self._ran():
            return None
        saved: float = sum(
            (getattr(size_of(one), resource) - then * self._stretch(one)) * (one.run_seconds or 0)
            for one in self._ran()
        )
        return round(saved / unit, 3)

    def _free_ram(self, request: Request, instance: InstanceType) -> int:
        cluster = self._dispatcher.cluster
        most = largest_ram(
            instance.ram_bytes or 0, request.vcpus, request.keep_cache_ram_bytes, cluster
        )
        # More RAM can enlarge the default disk cache, and so outgrow the instance's disk.
        low, high = request.ram_bytes // MIB, most // MIB
        while low < high:
            middle = (low + high + 1) // 2
            chosen = self._instance(
                self.cohort.first, replace(self.advised, ram_bytes=middle * MIB)
            )
            low, high = (middle, high) if chosen == instance else (low, middle - 1)
        return max(low * MIB, request.ram_bytes)

    def _outdir_bytes(self) -> int | None:
        """Logs can't tell the mounts apart: keep their proportion, but cut neither to a sliver."""
        outdir, now = self.cohort.highest("outdir_requested_bytes"), self.current.tmp_bytes
        if not outdir or not now or not (then := self.advised.tmp_bytes):
            return None
        least = thresholds.TMP_LEAST_BYTES // 2
        share = max(round_up(then * outdir / now, MIB), min(outdir, least))
        return min(share, then - min(now - outdir, least))
