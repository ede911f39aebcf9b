"""How a report differs from a baseline."""

from dataclasses import dataclass
from typing import Literal

from .figure import figure, nested


@dataclass(frozen=True)
class Change:
    """One figure in both reports. `change` and `ratio` need both; `ratio` is change / baseline."""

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
    containers: Change = nested("Containers", "Attempts, reused ones too.", Change)
    reused: Change = nested("Reused", "Containers that an earlier run had finished.", Change)
    cost: Change = nested("Cost", "As in `steps`.", Change)
    run_seconds: Change = nested("Run time", "Summed over the attempts that ran.", Change)
    run_seconds_mean: Change = nested("Mean time", "Per attempt that ran.", Change)
    cpu_seconds: Change = nested("CPU time", "Summed over the attempts that ran.", Change)
    memory_peak_bytes: Change = nested("Peak memory", "The highest of one container.", Change)


@dataclass(kw_only=True)
class Comparison:
    """The change from a baseline."""

    total: StepChange = nested("Total", "All steps together.", StepChange)
    steps: list[StepChange] = nested("Steps", "Largest change first.", list)
    workflow: dict[str, Change] = nested("Workflow", "Every numeric key of `workflow`.", dict)
    partial: bool = figure("Partial", str, "One of the two reports is partial.", False)
