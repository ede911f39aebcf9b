"""Cuts that are worth next to nothing. Where any change forfeits reuse, those stay out."""

from collections.abc import Mapping, Sequence

from ..model.arithmetic import total
from ..model.resources import Resource
from . import thresholds
from .plan import Plan
from .trials import Offer

_BILLED = (Resource.CORES, Resource.RAM)


def slight_cuts(plans: Sequence[Plan]) -> set[Plan]:
    """The plans, of one workflow, whose cuts are not worth making."""
    cutting = [plan for plan in plans if plan.engine.reuse_caveat and _only_cuts(plan)]
    if not cutting:
        return set()
    cost = total(plan.whole_bill.cost({}) for plan in plans)
    if cost and all(plan.is_priced for plan in cutting):
        return _slightest({plan: _saving_on_all(plan) / cost for plan in cutting})
    wholes = {key: sum(_requested_seconds(plan, key) for plan in plans) for key in _BILLED}
    shares = {
        plan: max(_freed_seconds(plan, key) / (wholes[key] or 1) for key in _BILLED)
        for plan in cutting
    }
    return _slightest({plan: share for plan, share in shares.items() if share})


def _only_cuts(plan: Plan) -> bool:
    return bool(plan.changes) and not plan.remedies and not plan.precautions


def _saving_on_all(plan: Plan) -> float:
    """What the cuts would save if its reused containers ran too."""
    return (plan.whole_bill.cost({}) or 0) - (plan.whole_bill.cost(plan.changes) or 0)


def _requested_seconds(plan: Plan, resource: Resource) -> float:
    seconds = sum(attempt.run_seconds or 0 for attempt in plan.whole_bill.attempts)
    return (plan.current[resource] or 0) * seconds


def _freed_seconds(plan: Plan, resource: Resource) -> float:
    kept = (plan.advised(resource) or 0) / (plan.current[resource] or 1)
    return _requested_seconds(plan, resource) * (1 - kept)


def slight_trials(offers: Mapping[Plan, Offer], plans: Sequence[Plan]) -> set[Plan]:
    """The plans, of one workflow, whose trials are not worth the try."""
    cost = total(plan.recommendation.current_cost for plan in plans)
    if not cost:
        return set()
    savings = {
        plan: offer.trial.saving for plan, offer in offers.items() if plan.engine.reuse_caveat
    }
    return _slightest({plan: saving / cost for plan, saving in savings.items() if saving})


def _slightest(shares: Mapping[Plan, float]) -> set[Plan]:
    """The smallest shares, as long as all of them together are still slight."""
    slight, so_far = set(), 0.0
    for plan in sorted(shares, key=shares.__getitem__):
        so_far += shares[plan]
        if shares[plan] >= thresholds.SLIGHT_SHARE or so_far > 2 * thresholds.SLIGHT_SHARE:
            break
        slight.add(plan)
    return slight
