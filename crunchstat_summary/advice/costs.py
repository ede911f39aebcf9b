"""What some containers would cost under a changed request."""

from collections.abc import Collection, Hashable, Iterable

from ..model.container import Container
from ..model.groups import grouped
from ..model.resources import Amounts, Resource
from ..pricing.pricing import Pricing
from ..units import HOUR
from .cores import slowdown


class _AlikeAttempts:
    """Attempts that asked for the same and ran on the same, so that one price serves them all."""

    def __init__(self, members: list[Container], pricing: Pricing) -> None:
        self.first, self._members, self._pricing = members[0], members, pricing
        self._hours_by_cores: dict[int | None, float] = {}

    def price(self, changes: Amounts) -> float | None:
        quote = self._pricing.quote(self.first, changes)
        return quote.price if quote else None

    def hours(self, vcpus: int | None) -> float:
        """The hours that would be paid for at the list price. A discount makes them fewer."""
        if vcpus not in self._hours_by_cores:
            listed = self.price({})
            self._hours_by_cores[vcpus] = sum(
                _paid_hours(member, listed) * (1 + slowdown(member, vcpus))
                for member in self._members
            )
        return self._hours_by_cores[vcpus]


def _paid_hours(container: Container, list_price: float | None) -> float:
    if not container.cost or container.cost_is_assumed:
        return (container.billed_seconds() or 0) / HOUR
    ran_at = container.instance.price if container.instance else None
    return container.cost / (ran_at or list_price or 1)


class Bill:
    """What some attempts cost: what was paid, with any discount, scaled by list prices.

    Preempted attempts are left out, since no request changes them. `spared` are the failures
    that more RAM would have avoided.
    """

    def __init__(
        self, attempts: Iterable[Container], pricing: Pricing, spared: Collection[Container]
    ) -> None:
        self._pricing, self._spared = pricing, spared
        self.attempts = [
            attempt
            for attempt in attempts
            if attempt.run_seconds is not None and attempt.outcome != "preempted"
        ]
        alike = grouped(self.attempts, self._pricing_key)
        self._kinds = [_AlikeAttempts(members, pricing) for members in alike.values()]
        self._costs: dict[frozenset[tuple[Resource, int]], float | None] = {}

    def cost(self, changes: Amounts) -> float | None:
        """The cost under a changed request, or None if some price is unknown."""
        key = frozenset(changes.items())
        if key not in self._costs:
            self._costs[key] = self._summed(changes)
        return self._costs[key]

    def _summed(self, changes: Amounts) -> float | None:
        total = 0.0
        for kind in self._kinds:
            if Resource.RAM in changes and self._is_spared(kind.first):
                continue
            if not (price := kind.price(changes)):
                return None
            total += price * kind.hours(changes.get(Resource.CORES))
        return round(total, 9) if self._kinds else None

    def seconds(self, container: Container, changes: Amounts) -> float:
        """How long one attempt would run."""
        if Resource.RAM in changes and self._is_spared(container):
            return 0
        return (container.run_seconds or 0) * (1 + slowdown(container, changes.get(Resource.CORES)))

    def _is_spared(self, container: Container) -> bool:
        return container.outcome != "succeeded" and container in self._spared

    def _pricing_key(self, container: Container) -> Hashable:
        return self._pricing.key(container), self._is_spared(container)
