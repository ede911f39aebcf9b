"""Smaller requests that may be too small: worth a try, with a retry that has enough RAM."""

import math
from typing import NamedTuple

from ..model.advice import Trial
from ..model.container import Container
from ..model.resources import Amounts, Resource
from ..units import round_up
from . import thresholds
from .commands import least_ram
from .costs import Bill
from .plan import Plan
from .ram import demand, is_ram_known, recommend_ram


class Offer(NamedTuple):
    """A trial, and the few containers that are known to need its retry."""

    trial: Trial
    outliers: list[Container]


def offer_trial(plan: Plan) -> Offer | None:
    group, safe = plan.group, plan.advised(Resource.RAM)
    is_known = is_ram_known(group) if plan.engine.retry else None
    if is_known is None or not safe or not plan.current[Resource.RAM] or group.first.is_runner:
        return None
    if not group.step.may_cut_ram or plan.remedies or Resource.RAM in plan.precautions:
        return None
    least, outliers = _without_outliers(plan) if is_known else (_above_floor(plan), [])
    if least >= safe or not (changes := _changes_for(plan, least, safe)):
        return None
    ram_bytes = changes[Resource.RAM]
    multiplier = max(math.ceil(10 * safe / ram_bytes) / 10, float(thresholds.RETRY_FACTOR))
    retry = {**changes, Resource.RAM: math.ceil(multiplier * ram_bytes)}
    if plan.is_priced and plan.pricing.fits(group.first, retry) is False:
        multiplier, retry = (
            math.floor(100 * safe / ram_bytes) / 100,
            {**changes, Resource.RAM: safe},
        )
    if plan.is_priced and (_saving(plan, plan.whole_bill, changes, retry, outliers) or 0) <= 0:
        return None
    quote = plan.pricing.quote(group.first, changes)
    trial = Trial(
        ram_bytes=ram_bytes,
        vcpus=changes.get(Resource.CORES, plan.current[Resource.CORES]),
        keep_cache_bytes=changes.get(Resource.KEEP_CACHE),
        retry_multiplier=multiplier,
        instance_type=quote.machine if quote else None,
        saving=_saving(plan, plan.paid_bill, changes, retry, outliers) if plan.is_priced else None,
    )
    return Offer(trial, outliers)


def _above_floor(plan: Plan) -> int:
    """The least to try where the page cache hides the need."""
    group = plan.group
    floor = group.highest(lambda one: one.memory_floor_bytes) or 0
    least = max(thresholds.TRIAL_FACTOR * floor, floor + thresholds.TRIAL_MARGIN_BYTES)
    if all(map(_filled_at_once, group.fully_measured)):
        least = max(least, thresholds.TRIAL_BLIND_BYTES)
    if not plan.is_priced:  # No instance type lifts it, and a deeper cut adds little but risk.
        least = max(least, thresholds.TRIAL_LEAST_SHARE * (plan.advised(Resource.RAM) or 0))
    return max(round_up(least, thresholds.RAM_STEP_BYTES), least_ram(group, floor))


def _filled_at_once(one: Container) -> bool:
    """Whether the cache filled its request so early that the floor says little."""
    moved = sum(filter(None, [one.keep_read_bytes, one.disk_read_bytes, one.disk_write_bytes]))
    return moved > thresholds.TRIAL_BLIND_FACTOR * (one.ram_requested_bytes or math.inf)


def _without_outliers(plan: Plan) -> tuple[int, list[Container]]:
    """The RAM for all but the few containers that need far more, and those few."""
    measured = sorted(
        (one for one in plan.group.fully_measured if one.memory_peak_bytes), key=demand
    )
    most_outliers = int(thresholds.OUTLIER_SHARE * len(measured))
    for count in range(most_outliers, 0, -1):
        usual, outliers = measured[:-count], measured[-count:]
        if demand(outliers[0]) < thresholds.OUTLIER_FACTOR * demand(usual[-1]):
            continue
        least = max(recommend_ram(map(demand, usual)), least_ram(plan.group, demand(usual[-1])))
        if demand(outliers[0]) >= thresholds.OUTLIER_FACTOR * least:
            return least, outliers[::-1]
    return plan.advised(Resource.RAM) or 0, []


def _changes_for(plan: Plan, least: int, safe: int) -> Amounts | None:
    """With prices, all the RAM of the cheapest type that has `least`; else a clear cut."""
    rises = {resource: plan.changes[resource] for resource in filter(plan.raises, plan.changes)}
    if not plan.is_priced:
        is_clear = least <= thresholds.TRIAL_SHARE * safe
        return plan.with_cache_kept({**plan.changes, Resource.RAM: least}) if is_clear else None
    changes = plan.cheapest_with({**rises, Resource.RAM: least})
    ram_bytes = plan.pricing.free_ram(plan.group.first, changes) or least
    if not ram_bytes or ram_bytes >= safe:
        return None
    # A cut in temp space stays as the safe advice has it: a trial is about RAM.
    kept: Amounts = {one: amount for one, amount in plan.changes.items() if one is Resource.TMP}
    varied = {one: changes[one] for one in (Resource.CORES,) if one in changes}
    return plan.with_cache_kept({**rises, **kept, **varied, Resource.RAM: ram_bytes})


def _saving(
    plan: Plan, bill: Bill, changes: Amounts, retry: Amounts, outliers: list[Container]
) -> float | None:
    """The saving beyond the safe one. An outlier is taken to fail at its very end."""
    if not bill.attempts:
        return 0.0
    retried = Bill(set(outliers).intersection(bill.attempts), plan.pricing, ())
    costs = bill.cost(plan.changes), bill.cost(changes), retried.cost(retry) or 0
    if costs[0] is None or costs[1] is None:
        return None
    return round(costs[0] - costs[1] - costs[2], 9)
