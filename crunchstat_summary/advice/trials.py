"""Smaller requests that may be too small: worth a try, with a retry that has enough."""

import math
from typing import NamedTuple

from ..model.advice import Trial
from ..model.container import Container
from ..model.resources import Amounts, Resource
from ..units import round_up
from . import thresholds
from .commands import ram_for_options
from .cores import time_by_use
from .costs import Bill
from .needs import Need
from .plan import Plan
from .ram import demand, is_ram_known, recommend_ram, with_peaks


class Offer(NamedTuple):
    """A trial, and the few containers that are known to need its retry."""

    trial: Trial
    outliers: list[Container]


def offer_trial(plan: Plan) -> Offer | None:
    """Less RAM, a shorter time limit, both or neither."""
    if any(failed.failure_is_ignored for failed in plan.group.troubled):
        return None  # the retry would take the place of the workflow's own way with errors
    offer, seconds = _less_ram(plan), _shorter_time(plan)
    if seconds and not offer:
        keep_cache_bytes = plan.changes.get(Resource.KEEP_CACHE)
        trial = Trial(vcpus=plan.advised(Resource.CORES), keep_cache_bytes=keep_cache_bytes)
        trial.ram_bytes = plan.advised(Resource.RAM)
        offer = Offer(trial, [])
    if offer:
        offer.trial.time_limit_seconds = seconds
    return offer


def _shorter_time(plan: Plan) -> int | None:
    """It saves no money, and run times vary more than peaks do, so it is never a safe change."""
    now = plan.current[Resource.TIME]
    if not now or not plan.engine.needs_time_limit or plan.bounds.hold_on(Resource.TIME):
        return None
    need = plan.bounds.admit(Resource.TIME, time_by_use(plan.group), is_trial=True)
    return need.amount if need and now >= thresholds.OVER_REQUEST_FACTOR * need.amount else None


def _less_ram(plan: Plan) -> Offer | None:
    group, safe = plan.group, plan.advised(Resource.RAM)
    if not plan.engine.retry or not safe or not plan.current[Resource.RAM] or group.first.is_runner:
        return None
    if (is_known := is_ram_known(group)) is None:
        return None
    least, outliers = without_outliers(plan) if is_known else (_above_floor(plan), [])
    if not least or least >= safe or not (changes := _changes_for(plan, least, safe)):
        return None

    # The runner submits the product unrounded, and the API refuses a fraction of a byte.
    ram_bytes = changes[Resource.RAM]
    multiplier = max(math.ceil(safe / ram_bytes), thresholds.RETRY_FACTOR)
    retry = {**changes, Resource.RAM: multiplier * ram_bytes}
    if outliers and not plan.bounds.admit_first_attempt(ram_bytes, multiplier):
        return None
    if plan.pricing.fits(group.first, retry) is False:
        return None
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


def _above_floor(plan: Plan) -> int | None:
    """The least to try where the page cache hides the need. One lack of memory ends such trials."""
    group = plan.group
    if group.out_of_memory or plan.remedies or Resource.RAM in plan.precautions:
        return None
    floor = group.highest(lambda container: container.memory_floor_bytes) or 0
    least = max(thresholds.TRIAL_FACTOR * floor, floor + thresholds.TRIAL_MARGIN_BYTES)
    if all(map(_filled_at_once, group.fully_measured)):
        least = max(least, thresholds.TRIAL_BLIND_BYTES)
    if (
        not plan.pays_by_machine
    ):  # No instance type lifts it, and a deeper cut adds little but risk.
        most = group.highest(lambda container: container.ram_requested_bytes) or 0
        least = max(least, thresholds.TRIAL_LEAST_SHARE * min(most, _highest_demand(plan)))
    wish = Need(round_up(least, thresholds.RAM_STEP_BYTES))
    need = plan.bounds.admit(Resource.RAM, wish, is_trial=True)
    return need.amount if need else None


def _highest_demand(plan: Plan) -> int:
    return recommend_ram(map(demand, with_peaks(plan.group)))


def _filled_at_once(container: Container) -> bool:
    """Whether the cache filled its request so early that the floor says little."""
    moved = container.keep_read_bytes, container.disk_read_bytes, container.disk_write_bytes
    limit = thresholds.TRIAL_BLIND_FACTOR * (container.ram_requested_bytes or math.inf)
    return sum(filter(None, moved)) > limit


def without_outliers(plan: Plan) -> tuple[int | None, list[Container]]:
    """The RAM for all but the few containers that need far more, and those few."""
    group = plan.group
    if set(plan.remedies) - {Resource.RAM} or len(group.spared) < len(group.out_of_memory):
        return None, []
    measured = sorted(with_peaks(group), key=demand)
    for count in range(int(thresholds.OUTLIER_SHARE * len(measured)), 0, -1):
        usual_peak, outlying_peak = demand(measured[-count - 1]), demand(measured[-count])
        if outlying_peak < thresholds.OUTLIER_FACTOR * usual_peak:
            continue
        usual = recommend_ram(map(demand, measured[:-count]))
        least = max(usual, ram_for_options(group), plan.engine.ram_margin * usual_peak)
        least = plan.engine.ram.accepted(least)
        outliers = measured[-count:]
        # A trial that was taken kills just these few at first, and that is no reason to end it.
        killed_others = {killed.last_retry() for killed in group.out_of_memory} - set(outliers)
        if outlying_peak >= thresholds.OUTLIER_FACTOR * least and not killed_others:
            return least, outliers[::-1]
    return None, []


def _changes_for(plan: Plan, least: int, safe: int) -> Amounts | None:
    """By the machine, all the RAM of the cheapest type that has `least`; else a clear cut."""
    if not plan.pays_by_machine:
        is_clear = least <= thresholds.TRIAL_SHARE * safe
        return plan.with_cache_kept({**plan.changes, Resource.RAM: least}) if is_clear else None
    rises = {resource: plan.changes[resource] for resource in filter(plan.raises, plan.changes)}
    cheapest = plan.cheapest_with({**rises, Resource.RAM: least}, plan.cuts_to_try)
    # A cut in temp space stays as the safe advice has it: a trial is about RAM.
    changes = {**rises, Resource.RAM: least}
    changes |= {key: amount for key, amount in plan.changes.items() if key is Resource.TMP}
    changes |= {key: amount for key, amount in cheapest.items() if key is Resource.CORES}
    ram_bytes = plan.pricing.free_ram(plan.group.first, plan.with_cache_kept(changes))
    if not ram_bytes or ram_bytes >= safe:
        return None
    return plan.with_cache_kept({**changes, Resource.RAM: ram_bytes})


def _saving(
    plan: Plan, bill: Bill, changes: Amounts, retry: Amounts, outliers: list[Container]
) -> float | None:
    """The saving beyond the safe one. An outlier is taken to fail at its very end."""
    if not bill.attempts:
        return 0.0
    retried = Bill(set(outliers).intersection(bill.attempts), plan.pricing, ())
    safe_cost, trial_cost = bill.cost(plan.changes), bill.cost(changes)
    if safe_cost is None or trial_cost is None:
        return None
    return round(safe_cost - trial_cost - (retried.cost(retry) or 0), 9)
