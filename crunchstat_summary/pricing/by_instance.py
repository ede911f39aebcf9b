"""Prices by the instance type that Arvados's dispatcher picks for a request."""

from collections.abc import Hashable
from dataclasses import replace

from msgspec import structs

from ..model.container import Container
from ..model.machines import Cluster, InstanceNeeds, InstanceType, default_keep_cache
from ..model.resources import Amounts, Resource
from ..units import MIB
from .dispatcher import Dispatcher
from .pricing import Pricing, Quote


class ByInstanceType(Pricing):
    """A request pays for a whole machine, so a cut pays only if it leads to a cheaper one."""

    pays_by_machine = True

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._dispatcher = Dispatcher(cluster)
        self.has_types = bool(cluster.instance_types)

    def quote(self, container: Container, changes: Amounts) -> Quote | None:
        """The present price is that of the type which the request leads to, or of a cheaper one."""
        chosen = self._instance_for(container, changes)
        if changes and chosen != self._instance_for(container, {}):
            return Quote(chosen.price, chosen.name) if chosen else None
        # It may have got a dearer type for want of capacity, or a cheaper one on an earlier list.
        choices = filter(None, [chosen, self._dispatcher.listed(container.instance)])
        present = min(choices, key=lambda kind: kind.price or 0, default=None)
        named = chosen if changes else present
        return Quote(present.price, named.name) if present and named else None

    def key(self, container: Container) -> Hashable:
        """All that the dispatcher weighs, and the machine that it ran on."""
        machine = container.instance and replace(container.instance, price=None)
        return self._needs(container, {}), machine

    def fits(self, container: Container, changes: Amounts) -> bool | None:
        """Unknown without a price list, or without the cores and the RAM."""
        needs = self._needs(container, changes) if self.has_types else None
        return self._dispatcher.first_choice(needs) is not None if needs else None

    def free_ram(self, container: Container, changes: Amounts) -> int | None:
        """The most RAM that still gets the same instance type."""
        needs = self._needs(container, changes)
        if not needs or not (instance := self._dispatcher.first_choice(needs)):
            return None
        most = self.cluster.largest_ram(
            instance.ram_bytes or 0, needs.vcpus, needs.keep_cache_ram_bytes
        )
        # More RAM can enlarge the default disk cache, and so outgrow the instance's disk.
        low, high = needs.ram_bytes // MIB, most // MIB
        tried = high
        while low < high:
            chosen = self._instance_for(container, {**changes, Resource.RAM: tried * MIB})
            low, high = (tried, high) if chosen == instance else (low, tried - 1)
            tried = (low + high + 1) // 2
        return max(low * MIB, needs.ram_bytes)

    def on_demand_price(self, container: Container) -> float | None:
        """Without a price list, a spot type's own price stands in: it is the bid, at most that."""
        if not container.instance:
            return None
        twin = self._dispatcher.twin(container.instance, preemptible=False)
        return (twin or container.instance).price

    def has_spot(self, container: Container, changes: Amounts) -> bool:
        """Without a price list, every type is taken to have a spot twin."""
        if not container.instance or not self.has_types:
            return bool(container.instance)
        needs = self._needs(container, changes)
        has_twin = self._dispatcher.twin(container.instance, preemptible=True)
        return bool(
            has_twin
            and needs
            and self._dispatcher.first_choice(structs.replace(needs, preemptible=True))
        )

    def _instance_for(self, container: Container, changes: Amounts) -> InstanceType | None:
        needs = self._needs(container, changes) if self.has_types else None
        return self._dispatcher.first_choice(needs) if needs else None

    def _needs(self, container: Container, changes: Amounts) -> InstanceNeeds | None:
        """What the dispatcher would be asked for, if the cores and the RAM are known."""
        vcpus = changes.get(Resource.CORES, container.vcpus_requested)
        ram_bytes = changes.get(Resource.RAM, container.ram_requested_bytes)
        if not vcpus or not ram_bytes:
            return None
        in_ram = on_disk = 0
        named = changes.get(Resource.KEEP_CACHE)
        if container.caches_in_ram(self.cluster):
            default = self.cluster.default_keep_cache_ram_bytes
            in_ram = named or container.keep_cache_ram_bytes or default
        else:
            default = default_keep_cache(ram_bytes) if container.has_default_cache() else 0
            on_disk = named or default or container.keep_cache_disk_bytes or 0
        return InstanceNeeds(
            vcpus=vcpus,
            ram_bytes=ram_bytes,
            tmp_bytes=changes.get(Resource.TMP, container.tmp_requested_bytes or 0),
            keep_cache_ram_bytes=in_ram,
            keep_cache_disk_bytes=on_disk,
            image_bytes=container.image_bytes or 0,
            preemptible=bool(container.preemptible),
            gpu=container.gpu_requested,
        )
