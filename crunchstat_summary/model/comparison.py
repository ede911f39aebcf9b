"""How a report differs from a baseline."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ..units import moment, number, yes_or_no
from .figure import figure, nested, short_repr


@dataclass(frozen=True)
class Difference:
    """One figure in both reports.

    `change` is unknown unless both have it, for the same things. `ratio` is change / baseline,
    and unknown if the baseline is 0.
    """

    baseline: int | float | None = None
    current: int | float | None = None
    change: int | float | None = None
    ratio: float | None = None


# fmt: off
@dataclass(kw_only=True)
class StepChange:
    """One step, or the total, beside its baseline."""

    name: str = figure("Step", str, "The step, or `Total`.", "")
    workflow: str | None = figure("Workflow", str, "That step's workflow.")
    status: Literal["kept", "added", "removed"] = figure(
        "Status", str, "`kept` if both reports have it, else `added` or `removed`.", "kept")
    containers: Difference = nested("Containers", "Attempts, reused ones too.", Difference)
    reused: Difference = nested(
        "Reused", "Containers that an earlier run had finished.", Difference)
    cost: Difference = nested("Cost", "As in `steps`.", Difference)
    cost_is_estimate: bool = figure(
        "Cost is an estimate", yes_or_no, "On either side, some part of it is.", False)
    run_seconds: Difference = nested(
        "Run time", "Summed over the attempts that ran.", Difference)
    run_seconds_mean: Difference = nested("Mean time", "Per attempt; not in the total.", Difference)
    cpu_seconds: Difference = nested("CPU time", "Summed over the attempts that ran.", Difference)
    memory_peak_bytes: Difference = nested(
        "Peak memory", "The highest of one container.", Difference)


@dataclass(kw_only=True)
class Comparison:
    """The change from a baseline."""

    baseline_name: str | None = figure("Baseline", str, "Its run's name, or its workflow's.")
    baseline_started_at: datetime | None = figure("Baseline started", moment, "Its first start.")
    shared_steps: int | None = figure("Shared steps", number, "Those in both, but for runners.")
    total: StepChange = nested("Total", "All steps together.", StepChange)
    steps: list[StepChange] = nested("Steps", "Largest change first.", list)
    workflow: dict[str, Difference] = nested("Workflow", "Every numeric key of `workflow`.", dict)
    partial: bool = figure("Partial", yes_or_no, "One of the two reports is partial.", False)

    def __repr__(self) -> str:
        return short_repr(self, "baseline_name", "shared_steps")
