"""What spot instances saved or would save, by the discounts and preemptions in one report."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..model.container import Container
from ..pricing import Prices
from ..units import HOUR
from . import thresholds
from .plan import Plan

_MOST_EXPECTED_PREEMPTIONS = 20  # of one container; more would overflow, and never pays


class Balance(NamedTuple):
    """What spot instances gain over on-demand ones, after the work that is lost on them."""

    net_saving: float
    lost_cost: float


class SpotMarket:
    """The prices and the risk that a report's own spot containers met."""

    def __init__(self, containers: Sequence[Container], prices: Prices) -> None:
        self._prices = prices
        self.is_forced = prices.forces_spot
        seen = [
            container
            for container in containers
            if container.preemptible and self._on_demand_cost(container)
        ]
        paid = sum(container.cost or 0 for container in seen)
        share = paid / sum(map(self._on_demand_cost, seen)) if seen else 1
        self.price_share = share if share <= thresholds.SPOT_PRICE_SHARE else None
        # One preemption more than was seen, so that a lucky hour doesn't pass for safety.
        preemptions = 1 + sum(container.outcome == "preempted" for container in seen)
        self._preemptions_per_hour = preemptions / (sum(map(_hours, seen)) or 1)

    def gained(self, containers: Sequence[Container]) -> Balance | None:
        """The balance of attempts that ran on spot instances, if their discount is known."""
        on_demand = [self._on_demand_cost(container) for container in containers]
        paid = sum(container.cost or 0 for container in containers)
        if not all(on_demand) or paid > thresholds.SPOT_PRICE_SHARE * sum(on_demand):
            return None
        lost = [container for container in containers if container.outcome == "preempted"]
        if len(lost) == len(containers):  # what the work would have cost is unknown
            return None
        needed = sum(on_demand) - sum(map(self._on_demand_cost, lost))
        return Balance(needed - paid, sum(container.cost or 0 for container in lost))

    def move_of(self, plan: Plan) -> Balance | None:
        """What its present request would gain on spot instances, if it can have them and would."""
        first = plan.group.first
        if not self.price_share or self.is_forced or not plan.engine.spot:
            return None
        if first.preemptible or first.is_runner or not plan.pricing.has_spot(first, plan.changes):
            return None
        paid = [member for member in plan.group.members if member.cost and not member.reused]
        balance = self._expected(paid, self.price_share)
        return balance if balance.net_saving > 0 else None

    def _expected(self, containers: Sequence[Container], price_share: float) -> Balance:
        paid = useful = expected = 0.0
        for container in (on_demand for on_demand in containers if not on_demand.preemptible):
            risk = min(self._preemptions_per_hour * _hours(container), _MOST_EXPECTED_PREEMPTIONS)
            cost = container.cost or 0
            paid += cost
            useful += cost * price_share
            # A preempted attempt starts again from nothing.
            expected += cost * price_share * (math.expm1(risk) / risk if risk else 1)
        return Balance(paid - expected, expected - useful)

    def _on_demand_cost(self, container: Container) -> float:
        if not container.cost:
            return 0
        price = self._prices.pricing_of(container).on_demand_price(container)
        return (price or 0) * _hours(container)


def _hours(container: Container) -> float:
    return (container.billed_seconds() or 0) / HOUR
