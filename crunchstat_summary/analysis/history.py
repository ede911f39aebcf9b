"""Totals for each workflow of a report on many runs."""

from collections.abc import Sequence
from dataclasses import replace

from ..model.container import Container
from ..model.workflow import Step, Workflow
from .frame import frame_of
from .grouping import grouped
from .queues import timeline_of
from .totals import summarize_workflow


def summarize_workflows(containers: Sequence[Container], steps: Sequence[Step]) -> list[Workflow]:
    """Greatest saving first. A report has one timeline, that of the whole."""
    workflows = []
    for name, members in grouped(containers, lambda one: one.workflow).items():
        own_steps = [step for step in steps if step.workflow == name]
        workflows.append(summarize_workflow(members, own_steps, timeline_of(frame_of(members))))
    return sorted((replace(one, timeline=[]) for one in workflows), key=_most_to_gain_first)


def _most_to_gain_first(workflow: Workflow) -> tuple[list[float], str]:
    amounts = (workflow.saving, workflow.saved_vcore_seconds, workflow.cost)
    return [-(amount or 0) for amount in amounts], workflow.name or ""
