"""Recommendations and findings for every step."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from ..engines.registry import engine_of
from ..model.advice import Finding, Group, Recommendation, total_gain
from ..model.container import Container
from ..model.groups import StepKey, grouped
from ..model.outcomes import UNSUCCESSFUL
from ..pricing import Prices
from .evidence import evidence, reason
from .history import History, histories
from .plan import Plan
from .rules import RULES
from .rules.rule import Case, Surroundings
from .sizes import size_groups
from .slight import slight_cuts, slight_trials
from .spot import SpotMarket
from .trials import offer_trial

_GROUP_ORDER: dict[Group | None, int] = {"failure": 0, "saving": 1, "risk": 2, "note": 3}
_RULE_ORDER = {code: place for place, code in enumerate(RULES)}


class Advice(Struct):
    """What each step should request, a recommendation for each of its sizes, and the findings."""

    recommendations: dict[StepKey, list[Recommendation]]
    findings: list[Finding]


def advise(
    containers: Sequence[Container], prices: Prices, baseline: Sequence[Container] = ()
) -> Advice:
    """Advise on every step. The findings are in the order in which a reader should see them."""
    parents_of_failures: set[tuple[str | None, str | None]] = {
        (child.run, child.parent_step)
        for child in containers
        if child.parent_step and child.outcome in UNSUCCESSFUL and child.outcome != "preempted"
    }
    surroundings = Surroundings(SpotMarket(containers, prices), parents_of_failures)
    advice = Advice({}, [])
    for steps in grouped(histories(containers, baseline), lambda step: step[0][0]).values():
        for key, case in _cases(dict(steps), prices, surroundings).items():
            advice.recommendations[key] = [_finished(plan, case) for plan in case.plans]
            advice.findings += (finding for rule in RULES.values() for finding in rule.apply(case))
    advice.findings.sort(key=lambda finding: _rank(finding, advice))
    return advice


def _cases(
    workflow: dict[StepKey, History], prices: Prices, surroundings: Surroundings
) -> dict[StepKey, Case]:
    """The steps of one workflow are planned together, since what is slight depends on them all."""
    plans = {key: _plans(history, prices) for key, history in workflow.items()}
    if slight := slight_cuts([plan for step in plans.values() for plan in step]):
        for step in plans.values():
            step[:] = (
                Plan(plan.group, plan.pricing, is_worth_cutting=False) if plan in slight else plan
                for plan in step
            )
    every = [plan for step in plans.values() for plan in step]
    offers = {plan: offer for plan in every if (offer := offer_trial(plan))}
    for plan in slight_trials(offers, every):
        del offers[plan]
    moves = {plan: move for plan in every if (move := surroundings.spot_market.move_of(plan))}
    return {
        key: Case(
            containers=workflow[key].containers,
            groups=[plan.group for plan in step],
            plans=[plan for plan in step if plan.has_advice or plan in moves],
            offers={plan: offers[plan] for plan in step if plan in offers},
            moves_to_spot={plan: moves[plan] for plan in step if plan in moves},
            surroundings=surroundings,
        )
        for key, step in plans.items()
    }


def _plans(history: History, prices: Prices) -> list[Plan]:
    engine = engine_of(history.containers[0])
    groups = size_groups(history, as_one_after_trouble=engine.replaces_settings)
    return [Plan(group, prices.pricing_of(group.first)) for group in groups]


def _finished(plan: Plan, case: Case) -> Recommendation:
    """The plan's recommendation, with its words and what may be tried beyond it."""
    trial = case.offers[plan].trial if plan in case.offers else None
    move = case.moves_to_spot.get(plan)
    return replace(
        plan.recommendation,
        trial=trial,
        spot_saving=round(move.net_saving, 9) if move else None,
        about_right=plan.recommendation.about_right and not trial,
        reason=reason(plan),
        evidence=evidence(plan),
    )


def _rank(finding: Finding, advice: Advice) -> tuple[int, list[float], str, int]:
    """A key to sort by: the largest saving goes first in each group, and then the first rule."""
    group, rule = _GROUP_ORDER[finding.group], _RULE_ORDER[finding.code]
    if finding.group != "saving":
        return group, [-(finding.further_saving or 0), rule], finding.step, rule
    advised = advice.recommendations[finding.workflow, finding.step]
    gains = (
        total_gain(advice.saving for advice in advised),
        total_gain(advice.vcore_seconds_saved for advice in advised),
        total_gain(advice.mib_seconds_saved for advice in advised),
    )
    return group, [-(gain or 0) for gain in gains], finding.step, rule
