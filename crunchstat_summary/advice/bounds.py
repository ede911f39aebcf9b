"""The one gate that every value passes, whether it is a safe change or a trial."""

from collections.abc import Iterator

from ..engines.engine import Engine
from ..model.resources import Resource
from .cores import least_time
from .holds import Hold, holds
from .needs import Need
from .ram import is_killed_at_unknown_size, least_ram
from .sizes import SizeGroup
from .storage import least_tmp


class Bounds:
    """What all the given runs allow one size of a step to be asked for."""

    def __init__(self, group: SizeGroup, engine: Engine) -> None:
        self._group, self._engine = group, engine
        self.holds = holds(group, engine)
        self._floors = {
            Resource.RAM: _highest(least_ram(group, engine), group.request[Resource.RAM]),
            Resource.TMP: _highest(least_tmp(group), group.request[Resource.TMP]),
            Resource.TIME: _highest(least_time(group), group.request[Resource.TIME]),
        }

    def hold_on(self, resource: Resource, is_trial: bool = False) -> Hold | None:
        """The first reason not to cut a resource, if there is one."""
        for hold in self.holds:
            if resource in hold.resources and not (is_trial and hold.allows_trial):
                return hold
        return None

    def admit(self, resource: Resource, wish: Need | None, is_trial: bool = False) -> Need | None:
        """The nearest to `wish` that keeps to every rule; None if the request has to stay.

        Without a wish it is still raised, where it is below what the step is known to need.
        """
        setting, now = self._engine.setting_for(resource), self._group.request[resource]
        floor = self._floors.get(resource)
        is_remedy = bool(floor and floor.is_urgent)
        if not setting or not (wish or is_remedy):
            return None
        need = max(filter(None, [floor, wish]), key=lambda need: need.amount)
        if floor and is_remedy:
            need = floor._replace(amount=need.amount)
        amount = setting.accepted(need.amount)

        is_held = self.hold_on(resource, is_trial) is not None
        if not now:  # any value may be a cut, or a new limit
            is_safe = is_remedy or not (is_held or self._has_no_limit(resource))
            is_blind = resource is Resource.RAM and is_killed_at_unknown_size(self._group)
            return need._replace(amount=amount) if is_safe and not is_blind else None
        if need.amount <= now and (is_held or amount >= now):
            return None
        return need._replace(amount=amount)

    def admit_first_attempt(self, ram_bytes: int, retry_multiplier: int) -> int | None:
        """The RAM for a first attempt that may be too small, if its retry keeps to every rule."""
        amount = self._engine.ram.accepted(ram_bytes)
        floor = self._floors[Resource.RAM]
        is_covered = not floor or amount * retry_multiplier >= floor.amount
        return amount if is_covered and not self.hold_on(Resource.RAM, is_trial=True) else None

    def _has_no_limit(self, resource: Resource) -> bool:
        return resource is Resource.TIME or (
            resource is Resource.RAM and self._group.first.ram_is_unlimited
        )


def _highest(needs: Iterator[Need], now: int | None) -> Need | None:
    """The highest amount. It is urgent, for that one's reason, if an urgent need is not met now."""
    every = list(needs)
    if not every:
        return None
    highest = max(every, key=lambda need: need.amount)
    unmet = [need for need in every if need.is_urgent and need.amount > (now or 0)]
    if not unmet:
        return highest._replace(is_urgent=False)
    return unmet[0]._replace(amount=highest.amount)
