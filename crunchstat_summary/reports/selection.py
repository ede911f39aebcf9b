"""The figures that the reports for people find worth showing."""

from collections.abc import Sequence

from ..model.workflow import Step, Workflow

WORKFLOW_KEYS = (
    *("runs", "containers", "failed_containers", "cost", "lost_cost", "saving"),
    *("wall_seconds", "cpu_seconds"),
)
QUEUE_KEYS = ("containers", "running", "waiting", "total", "wait_seconds_mean", "wait_seconds_max")


def cost_part_keys(workflow: Workflow) -> list[str]:
    return [key for key in ("lost_cost", "reused_cost") if getattr(workflow, key)]


def step_count_keys(steps: Sequence[Step]) -> list[str]:
    keys = ("succeeded", "failed", "preempted", "retried", "reused")
    return [key for key in keys if any(getattr(step, key) for step in steps)]


def has_subworkflows(steps: Sequence[Step]) -> bool:
    return len({step.parent for step in steps} - {None}) > 1
