"""What the same work would cost if all the advice were taken."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model.advice import Recommendation
from ..model.arithmetic import rounded, total
from ..model.container import Container
from ..model.workflow import Sample, Step


class PlannedCosts(NamedTuple):
    """The fields of `Workflow` that are about the whole plan."""

    planned_cost: float | None = None
    planned_cost_per_sample: float | None = None


def planned_costs(
    containers: Sequence[Container],
    steps: Sequence[Step],
    samples: Sequence[Sample],
    cost_per_sample: float | None,
) -> PlannedCosts:
    """Each lever works on what the one before it has left."""
    priced = [step for step in steps if step.cost is not None]
    planned = {(step.workflow, step.name): _planned_cost(step) for step in priced}
    if not cost_per_sample:
        return PlannedCosts(total(planned.values()))
    factors = {
        key: planned[key] / step.cost
        for key, step in zip(planned, priced, strict=True)
        if step.cost
    }
    finished = {sample.name for sample in samples if sample.finished}
    theirs = [container for container in containers if container.sample in finished]
    before = sum(container.cost or 0 for container in theirs)
    after = sum(
        (their.cost or 0) * factors.get((their.workflow, their.step), 1) for their in theirs
    )
    return PlannedCosts(total(planned.values()), rounded(cost_per_sample * after / (before or 1)))


def _planned_cost(step: Step) -> float:
    return max((step.cost or 0) - sum(map(_whole_saving, step.recommended_per_size)), 0)


def _whole_saving(advice: Recommendation) -> float:
    by_requests = (advice.saving or 0) + ((advice.trial and advice.trial.saving) or 0)
    share_left = 1 - by_requests / advice.current_cost if advice.current_cost else 1
    return by_requests + (advice.spot_saving or 0) * share_left
