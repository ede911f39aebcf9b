"""How a report differs from a baseline."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ..units import moment, number, percent, yes_or_no
from .arithmetic import ratio
from .figure import figure, nested, short_repr

Basis = Literal["same_samples", "input_size", "sample_count", "container_count"]
Setting = Literal[
    "vcpus", "ram_bytes", "heap_bytes", "tmp_bytes", "time_limit_seconds", "preemptible"
]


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

    @classmethod
    def between(cls, baseline: int | float | None, current: int | float | None) -> "Difference":
        """The two figures with their change, if both are known."""
        if baseline is None or current is None:
            return cls(baseline, current)
        change = round(current - baseline, 9)
        share = ratio(change, baseline)
        return cls(baseline, current, change, share and round(share, 9))


@dataclass(frozen=True)
class RequestChange:
    """The least and the most of a setting that a step first asked for, in both reports."""

    setting: Setting
    baseline: tuple[int, int]
    current: tuple[int, int]


# fmt: off
@dataclass(kw_only=True)
class LikeForLike:
    """The work that a step finished, reused or not, in the same amount on both sides."""

    basis: Basis | None = figure(
        "Basis", str,
        "`same_samples` counts those that both did. `input_size`, `sample_count` and "
        "`container_count` scale the baseline by that. The total has none, nor has a step that "
        "was added or removed.")
    samples: int | None = figure("Samples", number, "For `same_samples`, how many.")
    scale: float = figure("Scale", number, "What the baseline's sums were multiplied by.", 1.0)
    containers: Difference = nested("Containers", "Those that are compared.", Difference)
    reused_share: float | None = figure(
        "Reused", percent, "The share of the current side's that it reused.")
    cost: Difference = nested("Cost", "With what reused containers cost when they ran.", Difference)
    cost_is_estimate: bool = figure(
        "Cost is an estimate", yes_or_no, "Some part of it is, or the baseline is scaled.", False)
    run_seconds: Difference = nested("Run time", "Summed over that work.", Difference)
    cpu_seconds: Difference = nested("CPU time", "Summed over that work.", Difference)
    memory_peak_bytes: Difference = nested("Peak memory", "The highest; never scaled.", Difference)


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
    like_for_like: LikeForLike | None = nested(
        "Like for like", "The change in the same work. A runner has none, nor has a step that one "
        "side didn't finish.")
    requests: list[RequestChange] = nested("Requests", "The settings that changed.", list)
    failures: dict[str, Difference] = nested(
        "Failures", "Attempts, by each outcome of failure that either side has.", dict)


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
