"""The one interface through which the advice knows of prices."""

from collections.abc import Hashable
from typing import NamedTuple

from ..model.arithmetic import rounded
from ..model.container import Container
from ..model.machines import Cluster
from ..model.resources import Amounts
from ..units import HOUR


class Quote(NamedTuple):
    """What a request would be charged an hour, and the machine that it would get."""

    price: float | None
    machine: str | None = None


class Pricing:
    """A way to price requests. This one knows no price, and a subclass overrides what it knows."""

    pays_by_machine = False  # else every core and byte counts, so that any cut pays a little

    def __init__(self, cluster: Cluster | None = None) -> None:
        self.cluster = cluster or Cluster()

    def quote(self, container: Container, changes: Amounts) -> Quote | None:
        """The quote for its request with these changes; None if unknown, or if nothing fits."""
        return None

    def key(self, container: Container) -> Hashable:
        """What containers have in common if every quote for them is the same."""
        return None

    def fits(self, container: Container, changes: Amounts) -> bool | None:
        """Whether any machine can hold the changed request, if that is known."""
        return None

    def free_ram(self, container: Container, changes: Amounts) -> int | None:
        """The most RAM that the changed request can name at the same price."""
        return None

    def on_demand_price(self, container: Container) -> float | None:
        """The hourly price of the machine that it ran on, had that been no spot instance."""
        return None

    def has_spot(self, container: Container, changes: Amounts) -> bool:
        """Whether its request, with these changes and without, can get a spot instance."""
        return False

    def cost_of(self, container: Container) -> float | None:
        """What an attempt cost, for a record that doesn't say."""
        quote, seconds = self.quote(container, {}), container.billed_seconds()
        if not quote or quote.price is None or seconds is None:
            return None
        return rounded(quote.price * seconds / HOUR)
