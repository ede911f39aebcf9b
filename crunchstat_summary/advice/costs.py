"""Where some containers would run under a changed request, and what they would cost there."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from ..model.advice import Resource
from ..model.container import Container
from ..model.groups import grouped
from ..model.machines import InstanceType, Request, default_keep_cache
from ..units import HOUR, MIB
from .cores import slowdown
from .dispatcher import Dispatcher
from .storage import has_default_cache

Changes = Mapping[Resource, int]  # what isn't in it stays as each container asked for it


def caches_in_ram(container: Container, dispatcher: Dispatcher) -> bool:
    by_default = dispatcher.cluster.default_keep_cache_ram_bytes > 0
    return bool(container.keep_cache_ram_bytes) or (
        by_default and not container.keep_cache_disk_bytes
    )


def request_of(container: Container, changes: Changes, dispatcher: Dispatcher) -> Request | None:
    """What the dispatcher would be asked for, if the container's cores and RAM are known."""
    vcpus = changes.get(Resource.CORES, container.vcpus_requested)
    ram_bytes = changes.get(Resource.RAM, container.ram_requested_bytes)
    if not vcpus or not ram_bytes:
        return None
    in_ram = on_disk = 0
    named = changes.get(Resource.KEEP_CACHE)
    if caches_in_ram(container, dispatcher):
        default = dispatcher.cluster.default_keep_cache_ram_bytes
        in_ram = named or container.keep_cache_ram_bytes or default
    else:
        default = default_keep_cache(ram_bytes) if has_default_cache(container) else 0
        on_disk = named or default or container.keep_cache_disk_bytes or 0
    return Request(
        vcpus=vcpus,
        ram_bytes=ram_bytes,
        tmp_bytes=changes.get(Resource.TMP, container.tmp_requested_bytes or 0),
        keep_cache_ram_bytes=in_ram,
        keep_cache_disk_bytes=on_disk,
        image_bytes=container.image_bytes or 0,
        preemptible=bool(container.preemptible),
        gpu=container.gpu_requested,
    )


def instance_for(
    container: Container, changes: Changes, dispatcher: Dispatcher
) -> InstanceType | None:
    """The type that the dispatcher would try first."""
    request = request_of(container, changes, dispatcher) if dispatcher.has_types else None
    return dispatcher.first_choice(request) if request else None


def current_instance(container: Container, dispatcher: Dispatcher) -> InstanceType | None:
    """The type that its request leads to, not a dearer one that it got for want of capacity."""
    choices = (instance_for(container, {}, dispatcher), dispatcher.listed(container.instance))
    return min(filter(None, choices), key=lambda kind: kind.price or 0, default=None)


def free_ram(container: Container, changes: Changes, dispatcher: Dispatcher) -> int | None:
    """The most RAM that the changed request can name and still get the same instance type."""
    request = request_of(container, changes, dispatcher)
    if not request or not (instance := dispatcher.first_choice(request)):
        return None
    most = dispatcher.cluster.largest_ram(
        instance.ram_bytes or 0, request.vcpus, request.keep_cache_ram_bytes
    )
    # More RAM can enlarge the default disk cache, and so outgrow the instance's disk.
    low, high = request.ram_bytes // MIB, most // MIB
    tried = high
    while low < high:
        chosen = instance_for(container, {**changes, Resource.RAM: tried * MIB}, dispatcher)
        low, high = (tried, high) if chosen == instance else (low, tried - 1)
        tried = (low + high + 1) // 2
    return max(low * MIB, request.ram_bytes)


class _AlikeAttempts:
    """Attempts that asked for the same and ran on the same, so that one price serves them all."""

    def __init__(self, members: list[Container], dispatcher: Dispatcher) -> None:
        self.first, self._members, self._dispatcher = members[0], members, dispatcher
        self._usual = instance_for(self.first, {}, dispatcher)
        current = current_instance(self.first, dispatcher)
        self._current_price = current.price if current else None
        self._hours_by_cores: dict[int | None, float] = {}

    def price(self, changes: Changes) -> float | None:
        """The list price of the type that they would get with these changes."""
        if not changes:
            return self._current_price
        if not (chosen := instance_for(self.first, changes, self._dispatcher)):
            return None
        return self._current_price if chosen == self._usual else chosen.price

    def hours(self, vcpus: int | None) -> float:
        """The hours that would be paid for at the list price. A discount makes them fewer."""
        if vcpus not in self._hours_by_cores:
            self._hours_by_cores[vcpus] = sum(
                self._paid_hours(one) * (1 + slowdown(one, vcpus)) for one in self._members
            )
        return self._hours_by_cores[vcpus]

    def _paid_hours(self, one: Container) -> float:
        ran_at = (one.instance.price if one.instance else None) or self._current_price or 1
        return one.cost / ran_at if one.cost else (one.billed_seconds() or 0) / HOUR


class Bill:
    """What some attempts cost: what was paid, with any discount, scaled by list prices.

    Preempted attempts are left out, since no request changes them. `spared` are the failures
    that more RAM would have avoided.
    """

    def __init__(
        self, attempts: Iterable[Container], dispatcher: Dispatcher, spared: Collection[Container]
    ) -> None:
        self._dispatcher, self._spared = dispatcher, spared
        self.attempts = [
            one for one in attempts if one.run_seconds is not None and one.outcome != "preempted"
        ]
        alike = grouped(self.attempts if dispatcher.has_types else [], self._all_but_its_use)
        self._kinds = [_AlikeAttempts(members, dispatcher) for members in alike.values()]
        self._costs: dict[frozenset[tuple[Resource, int]], float | None] = {}

    def cost(self, changes: Changes) -> float | None:
        """The cost under a changed request, or None if some type or its price is unknown."""
        if (key := frozenset(changes.items())) not in self._costs:
            self._costs[key] = self._summed(changes)
        return self._costs[key]

    def _summed(self, changes: Changes) -> float | None:
        total = 0.0
        for kind in self._kinds:
            if Resource.RAM in changes and kind.first in self._spared:
                continue
            if not (price := kind.price(changes)):
                return None
            total += price * kind.hours(changes.get(Resource.CORES))
        return round(total, 9) if self._kinds else None

    def seconds(self, container: Container, changes: Changes) -> float:
        """How long one attempt would run."""
        if Resource.RAM in changes and container in self._spared:
            return 0
        return (container.run_seconds or 0) * (1 + slowdown(container, changes.get(Resource.CORES)))

    def _all_but_its_use(self, one: Container) -> tuple[object, ...]:
        node = one.instance and replace(one.instance, price=None)
        return request_of(one, {}, self._dispatcher), node, one in self._spared
