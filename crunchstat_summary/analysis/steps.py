"""A row per step."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..model.container import FAILURES, Container
from ..model.workflow import Step
from .arithmetic import ratio, rounded, total
from .costs import spending_of
from .frame import real, whole
from .grouping import StepKey, by_step


def summarize_steps(containers: Sequence[Container], frame: pd.DataFrame) -> list[Step]:
    """Costliest first, or longest first where there are no prices. `frame` is the containers'."""
    members = by_step(containers)
    rows = _roll_up(frame).to_dict("records")
    steps = {key: _step(members[key], row) for key, row in zip(members, rows, strict=True)}
    _add_shares(steps, spending_of(containers).cost)
    return sorted(
        steps.values(),
        key=lambda step: (-(step.cost or 0), -(step.run_seconds_total or 0), step.name),
    )


def _roll_up(frame: pd.DataFrame) -> pd.DataFrame:
    """A row per step, in the order in which they first appear. Memory is never summed."""
    steps = frame.assign(
        succeeded=frame.outcome == "succeeded",
        failed=frame.outcome.isin(FAILURES),
        preempted=frame.outcome == "preempted",
        retried=(frame.attempt > 1) & ~frame.reused,
        run_seconds=frame.run_seconds.mask(frame.reused),
        cpu_seconds=frame.cpu_seconds.mask(frame.reused),
    ).groupby(["workflow", "step"], sort=False, dropna=False)
    parts = [
        steps[["succeeded", "failed", "preempted", "retried", "reused"]].sum(),
        steps[["cpu_seconds", "run_seconds"]].sum(min_count=1),
        steps.run_seconds.agg(["mean", "min", "max"]),
        steps[["memory_peak_bytes", "partial"]].max(),
    ]
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def _step(members: Sequence[Container], row: Mapping[Any, Any]) -> Step:
    spending = spending_of(members)
    return Step(
        name=members[0].step,
        workflow=members[0].workflow,
        parent=next((one.parent_step for one in members if one.parent_step), None),
        containers=len(members),
        succeeded=int(row["succeeded"]),
        failed=int(row["failed"]),
        retried=int(row["retried"]),
        preempted=int(row["preempted"]),
        reused=int(row["reused"]),
        run_seconds_total=real(row["run_seconds"]),
        run_seconds_mean=real(row["mean"]),
        run_seconds_min=real(row["min"]),
        run_seconds_max=real(row["max"]),
        cpu_seconds=real(row["cpu_seconds"]),
        memory_peak_bytes=whole(row["memory_peak_bytes"]),
        cost=spending.cost,
        cost_is_estimate=spending.cost_is_estimate,
        unpriced_containers=spending.unpriced_containers,
        partial=bool(row["partial"]),
        outcomes=dict(Counter(one.outcome for one in members)),
    )


def _add_shares(steps: Mapping[StepKey, Step], whole_cost: float | None) -> None:
    # The costs at and below each step of a workflow. Under None, those of all its steps.
    below: dict[tuple[str | None, str | None], list[float | None]] = defaultdict(list)
    for step in steps.values():
        for name in (*_lineage(step, steps), None):
            below[step.workflow, name].append(step.cost)
    costs = {key: total(parts) for key, parts in below.items()}
    for step in steps.values():
        step.cost_with_children = with_children = costs[step.workflow, step.name]
        step.cost_share = rounded(ratio(step.cost, whole_cost))
        step.cost_share_with_children = rounded(ratio(with_children, whole_cost))
        step.cost_share_of_parent = rounded(ratio(with_children, costs[step.workflow, step.parent]))


def _lineage(step: Step, steps: Mapping[StepKey, Step]) -> set[str]:
    """Its name and its ancestors'. Pooled runs may disagree on who is whose parent."""
    names = {step.name}
    ancestor: Step | None = step
    while ancestor and ancestor.parent is not None and ancestor.parent not in names:
        names.add(ancestor.parent)
        ancestor = steps.get((step.workflow, ancestor.parent))
    return names
