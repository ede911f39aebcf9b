"""A row per step."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from ..model.container import FAILURES
from ..model.workflow import Step
from .frame import real, total, whole
from .grouping import StepKey
from .usage import ratio


def lacks_cost(frame: pd.DataFrame) -> "pd.Series[bool]":
    """The containers that ran here, at a cost that is unknown."""
    ran = frame.run_seconds.notna() | frame.exit_code.notna() | frame.partial
    lacking: pd.Series[bool] = ran & ~frame.reused & frame.cost.isna()
    return lacking


def summarize_steps(frame: pd.DataFrame) -> list[Step]:
    """Costliest first, or longest first where there are no prices."""
    rows = frame.assign(
        succeeded=frame.outcome == "succeeded",
        failed=frame.outcome.isin(FAILURES),
        preempted=frame.outcome == "preempted",
        retried=(frame.attempt > 1) & ~frame.reused,
        run_seconds=frame.run_seconds.mask(frame.reused),
        cpu_seconds=frame.cpu_seconds.mask(frame.reused),
        cost=frame.cost.mask(frame.reused & frame.cost.notna(), 0.0),
        unpriced=lacks_cost(frame),
        inexact=(frame.cost_is_estimate.fillna(False) & ~frame.reused) | lacks_cost(frame),
    )
    groups = rows.groupby([rows.workflow.fillna(""), "step"], sort=False)
    counts = ["succeeded", "failed", "preempted", "retried", "reused", "inexact", "partial"]
    table = pd.concat(
        [
            groups[[*counts, "unpriced"]].sum(),
            groups[["cost", "cpu_seconds", "run_seconds"]].sum(min_count=1),
            groups.run_seconds.agg(["mean", "min", "max"]).add_prefix("run_seconds_"),
            groups.memory_peak_bytes.max(),
            groups[["workflow", "parent_step"]].first(),
            groups.outcome.agg(list),
        ],
        axis=1,
    )
    steps = [
        Step(
            name=key[1],  # type: ignore[index]
            workflow=row["workflow"] if pd.notna(row["workflow"]) else None,
            parent=row["parent_step"] if pd.notna(row["parent_step"]) else None,
            containers=len(row["outcome"]),
            succeeded=int(row["succeeded"]),
            failed=int(row["failed"]),
            retried=int(row["retried"]),
            preempted=int(row["preempted"]),
            reused=int(row["reused"]),
            run_seconds_total=real(row["run_seconds"]),
            run_seconds_mean=real(row["run_seconds_mean"]),
            run_seconds_min=real(row["run_seconds_min"]),
            run_seconds_max=real(row["run_seconds_max"]),
            cpu_seconds=real(row["cpu_seconds"]),
            memory_peak_bytes=whole(row["memory_peak_bytes"]),
            cost=real(row["cost"]),
            cost_is_estimate=bool(row["inexact"]) if pd.notna(row["cost"]) else None,
            unpriced_containers=int(row["unpriced"]),
            partial=bool(row["partial"]),
            outcomes=dict(Counter(row["outcome"])),
        )
        for key, row in table.to_dict("index").items()
    ]
    _add_shares(steps, total(rows.cost))
    return sorted(
        steps, key=lambda step: (-(step.cost or 0), -(step.run_seconds_total or 0), step.name)
    )


def _add_shares(steps: Sequence[Step], whole_cost: float | None) -> None:
    by_key: dict[StepKey, Step] = {(step.workflow, step.name): step for step in steps}
    below: dict[tuple[str | None, str | None], float] = {}  # a parent of None is the workflow
    for step in (step for step in steps if step.cost is not None):
        line: dict[str | None, None] = {step.name: None}
        ancestor: Step | None = step
        while ancestor and ancestor.parent not in line:
            line[ancestor.parent] = None
            ancestor = by_key.get((step.workflow, ancestor.parent or ""))
        for name in {*line, None}:
            below[step.workflow, name] = below.get((step.workflow, name), 0) + (step.cost or 0)
    for step in steps:
        step.cost_with_children = real(below.get((step.workflow, step.name)))
        step.cost_share = real(ratio(step.cost, whole_cost))
        step.cost_share_with_children = real(ratio(step.cost_with_children, whole_cost))
        parent_cost = below.get((step.workflow, step.parent))
        step.cost_share_of_parent = real(ratio(step.cost_with_children, parent_cost))
