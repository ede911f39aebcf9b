"""What the same work would cost if all the advice were taken."""

from collections.abc import Sequence
from typing import NamedTuple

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
    """The cost of all the steps, and of a finished sample, with every lever of the plan."""
    whole = total(_planned_cost(step) for step in steps if step.cost is not None)
    if not cost_per_sample:
        return PlannedCosts(whole)
    share_left = _share_left_of_samples(containers, steps, samples)
    return PlannedCosts(whole, rounded(cost_per_sample * share_left))


def _planned_cost(step: Step) -> float:
    saving = sum(advice.planned_saving for advice in step.recommended_per_size)
    return max((step.cost or 0) - saving, 0)


def _share_left_of_samples(
    containers: Sequence[Container], steps: Sequence[Step], samples: Sequence[Sample]
) -> float:
    """Each container of the finished samples gets cheaper by as much as its step does."""
    shares = {
        (step.workflow, step.name): _planned_cost(step) / step.cost for step in steps if step.cost
    }
    finished = {sample.name for sample in samples if sample.finished}
    before = after = 0.0
    for container in containers:
        if container.sample in finished and container.cost:
            before += container.cost
            after += container.cost * shares.get((container.workflow, container.step), 1)
    return after / before if before else 1
