"""What a request costs: by a list of instance types, by rates, or not at all."""

from collections.abc import Sequence

from ..engines.registry import engine_of
from ..model.container import Container
from ..model.machines import Cluster, Rates
from .by_instance import ByInstanceType
from .by_rates import ByRates
from .pricing import Pricing


class Prices:
    """All the prices that a report has, and the choice among them."""

    def __init__(self, cluster: Cluster | None, rates: Rates | None) -> None:
        self._by_instance = ByInstanceType(cluster or Cluster())
        self._by_rates = ByRates(rates, cluster) if rates else None
        self._unpriced = Pricing(cluster)
        self.forces_spot = bool(cluster and cluster.always_preemptible)

    def pricing_of(self, container: Container) -> Pricing:
        """The way to price a container's request. Rates are for those that have no other."""
        has_own_price = _has_own_price(container)
        if engine_of(container).has_instance_types and (
            self._by_instance.has_types or has_own_price
        ):
            return self._by_instance
        return self._by_rates if self._by_rates and not has_own_price else self._unpriced

    def assume_costs(self, containers: Sequence[Container]) -> None:
        """Give a cost to each container whose record has no price, as far as these prices can."""
        if not self._by_instance.has_types and not self._by_rates:
            return
        unpriced = [container for container in containers if not _has_own_price(container)]
        # Beside containers that do have a price, one without ran somewhere else than the cloud.
        ran_elsewhere = len(unpriced) < len(containers)
        for container in unpriced:
            pricing = self.pricing_of(container)
            if pricing is self._by_instance and ran_elsewhere:
                pricing = self._by_rates or self._unpriced
            container.cost = pricing.cost_of(container)
            container.cost_is_assumed = container.cost is not None
            container.cost_is_estimate = container.cost_is_assumed or None


def _has_own_price(container: Container) -> bool:
    return container.cost is not None and not container.cost_is_assumed
