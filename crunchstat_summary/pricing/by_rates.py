"""Prices by the allocated core-hour, GiB-hour and GPU-hour."""

import math
from collections.abc import Hashable

from ..model.arithmetic import rounded
from ..model.container import Container
from ..model.machines import Cluster, Rates
from ..model.resources import Amounts, Resource
from ..units import GIB, HOUR
from .pricing import Pricing, Quote


class ByRates(Pricing):
    """Every core, byte and GPU has its price, so every cut pays."""

    def __init__(self, rates: Rates, cluster: Cluster | None = None) -> None:
        super().__init__(cluster)
        self._rates = rates

    def quote(self, container: Container, changes: Amounts) -> Quote | None:
        """None where a resource that has a rate was requested in an unknown amount."""
        cores = changes.get(Resource.CORES, container.vcpus_requested)
        ram_bytes = changes.get(Resource.RAM, container.ram_requested_bytes)
        price = self._price(container, cores, ram_bytes)
        return None if price is None else Quote(price)

    def key(self, container: Container) -> Hashable:
        """The request."""
        return container.vcpus_requested, container.ram_requested_bytes, container.gpu_requested

    def cost_of(self, container: Container) -> float | None:
        """Where nothing allots a command its resources, what it took stands in for a request."""
        cores, ram_bytes = container.vcpus_requested, container.ram_requested_bytes
        if not container.ram_is_enforced and container.cpu_mean_cores is not None:
            cores = cores or max(math.ceil(container.cpu_mean_cores), 1)
            ram_bytes = ram_bytes or container.memory_peak_bytes
        price, seconds = self._price(container, cores, ram_bytes), container.billed_seconds()
        return None if price is None or seconds is None else rounded(price * seconds / HOUR)

    def _price(
        self, container: Container, cores: int | None, ram_bytes: int | None
    ) -> float | None:
        rates = self._rates
        if (rates.cpu and not cores) or (rates.ram and not ram_bytes):
            return None
        gpus = container.gpu_requested.devices if container.gpu_requested else 0
        return rates.cpu * (cores or 0) + rates.ram * (ram_bytes or 0) / GIB + rates.gpu * gpus
