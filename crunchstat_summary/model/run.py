"""The figures of one execution of a workflow."""

from dataclasses import dataclass
from datetime import datetime

from ..units import duration, moment, money, number, yes_or_no
from .figure import figure, nested
from .outcomes import Outcome, outcome_in_words


# fmt: off
@dataclass(kw_only=True)
class RunStep:
    """One step in one run of a history."""

    name: str = figure("Step", str, "Its containers' `step`.", "")
    containers: int = figure("Containers", number, "Attempts, reused ones too.", 0)
    reused: int = figure("Reused", number, "Containers that another run had finished.", 0)
    cost: float | None = figure(
        "Cost", money, "Of the attempts that ran.", estimated_by="cost_is_estimate")
    cost_is_estimate: bool | None = figure(
        "Cost is an estimate", yes_or_no, "Some part of it is an estimate, or is unknown.")
    run_seconds: float | None = figure("Run time", duration, "Of the attempts that ran, summed.")


@dataclass(kw_only=True)
class Run:
    """One execution of a workflow."""

    name: str = figure("Run", str, "Its top request's name, else its folder.", "")
    run: str | None = figure("Id", str, "Its containers' `run`.")
    workflow: str | None = figure("Workflow", str, "The workflow that it is a run of.")
    owner: str | None = figure("Owner", str, "Who ran it, by name where the cluster tells.")
    project: str | None = figure("Project", str, "Its project, by name where the cluster tells.")
    started_at: datetime | None = figure("Started", moment, "The first start.")
    wall_seconds: float | None = figure("Wall time", duration, "From then to the last end.")
    containers: int = figure("Containers", number, "Attempts, reused ones too.", 0)
    reused: int = figure("Reused", number, "Containers that an earlier run had finished.", 0)
    cost: float | None = figure(
        "Cost", money, "As for the whole report.", estimated_by="cost_is_estimate")
    cost_is_estimate: bool | None = figure(
        "Cost is an estimate", yes_or_no, "Some part of it is an estimate, or is unknown.")
    reused_cost: float | None = figure(
        "Avoided by reuse", money, "What its reused containers cost when they ran.")
    outcome: Outcome = figure(
        "Outcome", outcome_in_words, "How its runner ended, else how its steps did.", "unknown")
    steps: list[RunStep] = nested("Steps", "In a report on several runs, each of its steps.", list)
    mended_by: dict[str, str] = nested(
        "Mended by", "By the name of each of its failures that was mended, the `run` in which that "
        "step next succeeded: for the same sample, if it has one.", dict)
