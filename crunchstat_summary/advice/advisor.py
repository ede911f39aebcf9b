"""Recommendations and findings for every step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..model.advice import Finding, Group, Recommendation, total_gain
from ..model.container import Container
from ..model.groups import StepKey, by_step
from ..model.machines import Cluster
from .dispatcher import Dispatcher
from .plan import Plan
from .rules import RULES
from .rules.rule import Case
from .sizes import size_groups
from .wording import evidence

_GROUP_ORDER: dict[Group | None, int] = {"failure": 0, "saving": 1, "risk": 2, "note": 3}
_RULE_ORDER = {code: place for place, code in enumerate(RULES)}


@dataclass
class Advice:
    """What each step should request, a recommendation for each of its sizes, and the findings."""

    recommendations: dict[StepKey, list[Recommendation]]
    findings: list[Finding]


def advise(containers: Sequence[Container], cluster: Cluster | None) -> Advice:
    """Advise on every step. The findings are in the order in which a reader should see them."""
    dispatcher = Dispatcher(cluster or Cluster())
    advice = Advice({}, [])
    for key, members in by_step(containers).items():
        groups = size_groups(members)
        plans = [Plan(group, dispatcher) for group in groups if group.can_be_advised]
        case = Case(members, groups, plans)
        advice.recommendations[key] = [
            replace(plan.recommendation, evidence=evidence(plan)) for plan in plans
        ]
        advice.findings += filter(None, (rule.apply(case) for rule in RULES.values()))
    advice.findings.sort(key=lambda finding: _rank(finding, advice))
    return advice


def _rank(finding: Finding, advice: Advice) -> tuple[int, list[float], str, int]:
    """A key to sort by: savings go largest first, and other groups in the order of their rules."""
    group, rule = _GROUP_ORDER[finding.group], _RULE_ORDER[finding.code]
    if finding.group != "saving":
        return group, [rule], finding.step, rule
    advised = advice.recommendations[finding.workflow, finding.step]
    gains = (
        total_gain(one.saving for one in advised),
        total_gain(one.vcore_seconds_saved for one in advised),
        total_gain(one.mib_seconds_saved for one in advised),
    )
    return group, [-(gain or 0) for gain in gains], finding.step, rule
