"""Recommendations and findings for every step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from ..model.advice import Code, Finding, Recommendation, total_gain
from ..model.container import Container
from ..model.groups import StepKey, by_step
from ..model.machines import Cluster
from .case import Case
from .dispatcher import Dispatcher
from .findings import findings_of
from .plan import Plan
from .sizes import cohorts_of
from .wording import evidence

_ORDER: tuple[Code, ...] = get_args(Code)
_FAILURES = _ORDER[: _ORDER.index("preempted") + 1]
_SAVINGS = ("cpu-over-requested", "single-threaded", "ram-over-requested", "tmp-over-requested")


@dataclass
class Advice:
    recommendations: dict[StepKey, list[Recommendation]]
    findings: list[Finding]


def advise(containers: Sequence[Container], cluster: Cluster | None) -> Advice:
    """Findings come failures first, then by saving: in dollars, or else in core- and GiB-hours."""
    dispatcher = Dispatcher(cluster or Cluster())
    recommendations, ranked = {}, []
    for (workflow, step), members in by_step(containers).items():
        cohorts = cohorts_of(members)
        plans = [
            Plan(cohort, dispatcher)
            for cohort in cohorts
            if cohort.out_of_memory
            or (cohort.witnesses and (cohort.may_shrink or cohort.first.ram_requested_bytes))
        ]
        case = Case(members, cohorts, plans)
        advised = [replace(plan.recommendation, evidence=evidence(plan)) for plan in plans]
        recommendations[workflow, step] = advised
        gains = {
            "saving": total_gain(one.saving for one in advised),
            "cores": total_gain(one.vcore_seconds_saved for one in advised),
            "ram": total_gain(one.mib_seconds_saved for one in advised),
        }
        for code, severity, message in findings_of(case):
            saves = code in _SAVINGS
            finding = Finding(
                code=code,
                severity=severity,
                step=step,
                message=message.strip(),
                workflow=workflow,
                saving=gains["saving"] if saves else None,
            )
            if saves:
                rank = (1, *(-(gain or 0) for gain in gains.values()), step, _ORDER.index(code))
            else:
                rank = (0 if code in _FAILURES else 2, _ORDER.index(code), 0, 0, step, 0)
            ranked.append((rank, finding))
    ranked.sort(key=lambda item: item[0])
    return Advice(recommendations, [finding for _, finding in ranked])
