"""The figures of each step."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ..model.advice import Recommendation
from ..model.arithmetic import known, mean, ratio, rounded, total
from ..model.container import Container
from ..model.groups import StepKey, by_step
from ..model.outcomes import FAILURES
from ..model.resources import weight
from ..model.workflow import Step
from .spending import spending_of


def summarize_steps(
    containers: Sequence[Container], advice: Mapping[StepKey, list[Recommendation]]
) -> list[Step]:
    """The steps, costliest first."""
    steps = {key: _step(members, advice[key]) for key, members in by_step(containers).items()}
    _fill_in_shares(steps, spending_of(containers).cost)
    return sorted(steps.values(), key=_costliest_first)


def _costliest_first(step: Step) -> tuple[float, float, float, str]:
    """Without prices it goes by what was requested, and without requests by run time."""
    requested = weight(step.vcore_seconds, step.mib_seconds)
    return -(step.cost or 0), -requested, -(step.run_seconds_total or 0), step.name


def _step(members: Sequence[Container], advice: list[Recommendation]) -> Step:
    ran = [member for member in members if not member.reused]
    run_seconds = known(container.run_seconds for container in ran)
    outcomes: Counter[str] = Counter(member.outcome for member in members)
    spending = spending_of(members)
    return Step(
        name=members[0].step,
        workflow=members[0].workflow,
        parent=next((member.parent_step for member in members if member.parent_step), None),
        containers=len(members),
        succeeded=outcomes["succeeded"],
        failed=sum(outcomes[outcome] for outcome in FAILURES),
        retried=sum(container.attempt > 1 for container in ran),
        preempted=outcomes["preempted"],
        reused=len(members) - len(ran),
        run_seconds_total=total(run_seconds),
        run_seconds_mean=mean(run_seconds),
        run_seconds_min=rounded(min(run_seconds, default=None)),
        run_seconds_max=rounded(max(run_seconds, default=None)),
        cpu_seconds=total(container.cpu_seconds for container in ran),
        vcore_seconds=total(map(Container.vcore_seconds, ran)),
        mib_seconds=total(map(Container.mib_seconds, ran)),
        memory_peak_bytes=max(known(member.memory_peak_bytes for member in members), default=None),
        cost=spending.cost,
        cost_is_estimate=spending.cost_is_estimate,
        unpriced_containers=spending.unpriced_containers,
        partial=any(member.partial for member in members),
        outcomes=dict(outcomes),
        recommended=next(iter(advice), None),
        recommended_per_size=advice,
    )


def _fill_in_shares(steps: Mapping[StepKey, Step], whole_cost: float | None) -> None:
    # The costs at and below each step of a workflow. Under None, those of all its steps.
    below: dict[tuple[str | None, str | None], list[float | None]] = defaultdict(list)
    for step in steps.values():
        for name in (*_self_and_ancestors(step, steps), None):
            below[step.workflow, name].append(step.cost)
    costs = {key: total(parts) for key, parts in below.items()}
    for step in steps.values():
        step.cost_with_children = with_children = costs[step.workflow, step.name]
        step.cost_share = rounded(ratio(step.cost, whole_cost))
        step.cost_share_with_children = rounded(ratio(with_children, whole_cost))
        step.cost_share_of_parent = rounded(ratio(with_children, costs[step.workflow, step.parent]))


def _self_and_ancestors(step: Step, steps: Mapping[StepKey, Step]) -> set[str]:
    """The names of a step and of those above it. Pooled runs may put two above each other."""
    names = {step.name}
    ancestor: Step | None = step
    while ancestor and ancestor.parent is not None and ancestor.parent not in names:
        names.add(ancestor.parent)
        ancestor = steps.get((step.workflow, ancestor.parent))
    return names
