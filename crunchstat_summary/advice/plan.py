"""The new request for one size of a step: where it would run, and what that would cost."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from ..engines import engine_of
from ..model.advice import Recommendation
from ..model.container import Container
from ..model.machines import InstanceType, Request, default_keep_cache
from ..units import HOUR, MIB, round_up
from . import thresholds
from .cores import advise_cores, can_size_cores, slowdown
from .dispatcher import Dispatcher, request_of
from .ram import advise_ram, can_size_ram
from .sizes import SizeGroup
from .storage import advise_keep_cache, advise_tmp, can_size_tmp, has_default_cache, is_thrashing


class Resource(Enum):
    """Something that a step can ask for too much or too little of. Its value is its name."""

    CORES = "cores"
    RAM = "RAM"
    TMP = "temp space"


@dataclass(frozen=True)
class Amounts:
    """The values that a workflow's author sets for a step, each None where it is unknown.

    A `Request` is what the dispatcher makes of them, with the image, GPUs and defaults added.
    """

    vcpus: int | None
    ram_bytes: int | None
    tmp_bytes: int | None
    keep_cache_bytes: int | None = None  # None leaves the cache as it is set

    def of(self, resource: Resource) -> int | None:
        match resource:
            case Resource.CORES:
                return self.vcpus
            case Resource.RAM:
                return self.ram_bytes
            case Resource.TMP:
                return self.tmp_bytes

    def changed(self, resource: Resource, amount: int | None) -> "Amounts":
        match resource:
            case Resource.CORES:
                return replace(self, vcpus=amount)
            case Resource.RAM:
                return replace(self, ram_bytes=amount)
            case Resource.TMP:
                return replace(self, tmp_bytes=amount)


def _asked_by(container: Container) -> Amounts:
    return Amounts(
        container.vcpus_requested, container.ram_requested_bytes, container.tmp_requested_bytes
    )


class Plan:
    """What a group of containers asks for now, what it should ask for, and the effect of that."""

    def __init__(self, group: SizeGroup, dispatcher: Dispatcher) -> None:
        self.group, self._dispatcher = group, dispatcher
        self.engine = engine_of(group.first)
        most_tmp = group.highest(lambda one: one.tmp_requested_bytes)
        self.current = replace(_asked_by(group.first), tmp_bytes=most_tmp)
        ram = advise_ram(group)
        cache = advise_keep_cache(group, ram) if self.engine.keep_cache else None
        self.advised = Amounts(advise_cores(group), ram, advise_tmp(group), cache)

    @property
    def is_thrashing(self) -> bool:
        return any(map(is_thrashing, self.group.members))

    def lowers(self, resource: Resource) -> bool:
        now, then = self.current.of(resource), self.advised.of(resource)
        return bool(now and then and then < now)

    def raises(self, resource: Resource) -> bool:
        now, then = self.current.of(resource), self.advised.of(resource)
        return bool(now and then and then > now)

    def is_over_requested(self, resource: Resource) -> bool:
        """Whether cutting it halves the request, or has a part in a cheaper instance type."""
        now, then = self.current.of(resource), self.advised.of(resource)
        if not now or not then or then >= now:
            return False
        if now >= thresholds.OVER_REQUEST_FACTOR * then:
            return True
        if not self._is_cheaper(self.advised, self.current):
            return False
        alone = self.current.changed(resource, then)
        without = self.advised.changed(resource, now)
        return self._is_cheaper(alone, self.current) or self._is_cheaper(self.advised, without)

    def _is_measured(self) -> bool:
        """Whether the use of everything that it asks for is known. A runner's disk is not sized."""
        group = self.group
        tmp_matters = self.current.tmp_bytes and not group.first.is_runner
        is_tmp_known = not tmp_matters or can_size_tmp(group)
        return can_size_cores(group) and can_size_ram(group) and is_tmp_known

    def _is_about_right(self) -> bool:
        if not self.current.vcpus or not self.current.ram_bytes or not self._is_measured():
            return False
        is_enough = not any(map(self.raises, Resource))
        is_untroubled = self.group.may_shrink and not self.is_thrashing
        return is_enough and is_untroubled and not any(map(self.is_over_requested, Resource))

    def _is_cheaper(self, amounts: Amounts, other: Amounts) -> bool:
        first, second = (self._instance(self.group.first, one) for one in (amounts, other))
        if not first or not second or first == second:
            return False
        if first.price and second.price:
            return first.price < second.price
        return (first.vcpus, first.ram_bytes) != (second.vcpus, second.ram_bytes)

    def _request(self, container: Container, amounts: Amounts) -> Request | None:
        if not amounts.vcpus or not amounts.ram_bytes:
            return None
        request = replace(
            request_of(container, amounts.vcpus, amounts.ram_bytes),
            tmp_bytes=amounts.tmp_bytes or 0,
        )
        if self._caches_in_ram(container):
            default = self._dispatcher.cluster.default_keep_cache_ram_bytes
            cache = amounts.keep_cache_bytes or request.keep_cache_ram_bytes or default
            return replace(request, keep_cache_ram_bytes=cache)
        default = default_keep_cache(amounts.ram_bytes) if has_default_cache(container) else 0
        cache = amounts.keep_cache_bytes or default or request.keep_cache_disk_bytes
        return replace(request, keep_cache_disk_bytes=cache)

    def _caches_in_ram(self, container: Container) -> bool:
        by_default = self._dispatcher.cluster.default_keep_cache_ram_bytes > 0
        return bool(container.keep_cache_ram_bytes) or (
            by_default and not container.keep_cache_disk_bytes
        )

    def _instance(self, container: Container, amounts: Amounts) -> InstanceType | None:
        request = self._request(container, amounts)
        return self._dispatcher.first_choice(request) if request else None

    def _current_instance(self, container: Container) -> InstanceType | None:
        """The type that its request leads to, not a dearer one that it got for want of capacity."""
        choices = (
            self._instance(container, _asked_by(container)),
            self._dispatcher.listed(container.instance),
        )
        return min(filter(None, choices), key=lambda kind: kind.price or 0, default=None)

    @cached_property
    def recommendation(self) -> Recommendation:
        group, advised, current = self.group, self.advised, self.current
        request = self._request(group.first, advised)
        instance, was = self._instance(group.first, advised), self._current_instance(group.first)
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
            keep_cache_in_ram=self._caches_in_ram(group.first),
            instance_type=instance.name if instance else None,
            fits=instance is not None if has_list and request else None,
            cost=after,
            saving=None if before is None or after is None else round(before - after, 9),
            tentative=len(group.witnesses) < thresholds.CONFIDENT_CONTAINERS,
            about_right=self._is_about_right(),
            containers=len(group.members),
            current_vcpus=current.vcpus,
            current_ram_bytes=current.ram_bytes,
            current_tmp_bytes=current.tmp_bytes,
            current_instance_type=was.name if was else None,
            current_cost=before,
            slowdown_ratio=round(max(map(self._slowdown, group.members)), 9),
            vcore_seconds_saved=self._saved(Resource.CORES, 1),
            mib_seconds_saved=self._saved(Resource.RAM, MIB),
        )

    def _slowdown(self, container: Container) -> float:
        return slowdown(container, self.advised.vcpus) if self.advised.vcpus else 0.0

    def _ran(self) -> list[Container]:
        return [one for one in self.group.members if one.run_seconds is not None and not one.reused]

    def _stretch(self, container: Container) -> float:
        """Its run time under the advice, over what it was. A kill that was retried is spared."""
        return 0.0 if container in self.group.spared else 1 + self._slowdown(container)

    def _costs(self) -> tuple[float | None, float | None]:
        """The cost before and after: what was paid, with any discount, scaled by list prices."""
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

    def _saved(self, resource: Resource, unit: int) -> float | None:
        """The fall in the requested amount times the run time, in `unit`-seconds."""
        then = self.advised.of(resource)
        if not then or not self.current.of(resource) or not self._ran():
            return None
        saved = sum(
            ((_asked_by(one).of(resource) or 0) - then * self._stretch(one))
            * (one.run_seconds or 0)
            for one in self._ran()
        )
        return round(saved / unit, 3)

    def _free_ram(self, request: Request, instance: InstanceType) -> int:
        """The most RAM that the advised request can name and still get this instance type."""
        most = self._dispatcher.cluster.largest_ram(
            instance.ram_bytes or 0, request.vcpus, request.keep_cache_ram_bytes
        )
        # More RAM can enlarge the default disk cache, and so outgrow the instance's disk.
        low, high = request.ram_bytes // MIB, most // MIB
        while low < high:
            middle = (low + high + 1) // 2
            chosen = self._instance(self.group.first, replace(self.advised, ram_bytes=middle * MIB))
            low, high = (middle, high) if chosen == instance else (low, middle - 1)
        return max(low * MIB, request.ram_bytes)

    def _outdir_bytes(self) -> int | None:
        """The output folder's share of the temp space: as before, but neither part a sliver."""
        outdir = self.group.highest(lambda one: one.outdir_requested_bytes)
        now = self.current.tmp_bytes
        if not outdir or not now or not (then := self.advised.tmp_bytes):
            return None
        least = thresholds.TMP_LEAST_BYTES // 2
        share = max(round_up(then * outdir / now, MIB), min(outdir, least))
        return min(share, then - min(now - outdir, least))
