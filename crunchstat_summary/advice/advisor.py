"""Recommendations and findings for every step."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from ..engines.registry import engine_of
from ..model.advice import Finding, Group, Recommendation, total_gain
from ..model.container import UNSUCCESSFUL, Container
from ..model.groups import StepKey
from ..pricing import Prices
from .evidence import evidence, reason
from .history import histories
from .plan import Plan
from .rules import RULES
from .rules.rule import Case, Surroundings
from .sizes import size_groups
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
    failed_steps = (one for one in containers if one.outcome in UNSUCCESSFUL and one.parent_step)
    surroundings = Surroundings(
        spot_market=SpotMarket(containers, prices),
        parents_of_failures={
            (one.run, one.parent_step) for one in failed_steps if one.outcome != "preempted"
        },
    )
    advice = Advice({}, [])
    for key, history in histories(containers, baseline):
        engine = engine_of(history.containers[0])
        groups = size_groups(history, as_one_after_trouble=engine.replaces_settings)
        plans = [Plan(group, prices.pricing_of(group.first)) for group in groups]
        plans = [plan for plan in plans if plan.has_advice]
        offers = {plan: offer for plan in plans if (offer := offer_trial(plan))}
        case = Case(history.containers, groups, plans, offers, surroundings)
        advice.recommendations[key] = [_finished(plan, case) for plan in plans]
        advice.findings += (finding for rule in RULES.values() for finding in rule.apply(case))
    advice.findings.sort(key=lambda finding: _rank(finding, advice))
    return advice


def _finished(plan: Plan, case: Case) -> Recommendation:
    """The plan's recommendation, with its words and what may be tried beyond it."""
    trial = case.offers[plan].trial if plan in case.offers else None
    return replace(
        plan.recommendation,
        trial=trial,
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
        total_gain(one.saving for one in advised),
        total_gain(one.vcore_seconds_saved for one in advised),
        total_gain(one.mib_seconds_saved for one in advised),
    )
    return group, [-(gain or 0) for gain in gains], finding.step, rule
