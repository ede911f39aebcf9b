"""What some containers cost together."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model.arithmetic import total
from ..model.container import Container
from ..model.outcomes import UNSUCCESSFUL


class Spending(NamedTuple):
    """The fields of `Workflow` that are about money."""

    cost: float | None
    cost_is_estimate: bool | None
    unpriced_containers: int
    lost_cost: float | None
    reused_cost: float | None


def spending_of(containers: Sequence[Container]) -> Spending:
    """What was paid, lost and avoided. A container that never ran costs nothing."""
    charged = [
        container for container in containers if _has_run(container) and not container.reused
    ]
    if all(container.cost is None for container in containers):
        return Spending(None, None, len(charged), None, None)

    def cost_of(some: list[Container]) -> float | None:
        return total(container.cost for container in some) if some else 0.0

    cost, unpriced = cost_of(charged), sum(container.cost is None for container in charged)
    is_estimate = unpriced > 0 or any(container.cost_is_estimate for container in charged)
    return Spending(
        cost=cost,
        cost_is_estimate=None if cost is None else is_estimate,
        unpriced_containers=unpriced,
        lost_cost=cost_of(_lost(charged)),
        reused_cost=cost_of([container for container in containers if container.reused]),
    )


def _lost(charged: Sequence[Container]) -> list[Container]:
    """A runner fails with any of its steps, but it served those that succeeded."""
    lost = [container for container in charged if container.outcome in UNSUCCESSFUL]
    if not any(container.is_runner for container in lost):
        return lost
    served = {step.run for step in charged if step.outcome == "succeeded" and not step.is_runner}
    return [
        container for container in lost if not container.is_runner or container.run not in served
    ]


def _has_run(container: Container) -> bool:
    has_figures = container.run_seconds is not None or container.cost is not None
    return has_figures or container.exit_code is not None or container.partial
