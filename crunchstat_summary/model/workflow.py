"""Figures over many containers."""

from dataclasses import dataclass
from datetime import datetime

from ..units import (
    core_hours,
    cores,
    duration,
    gib_hours,
    moment,
    money,
    number,
    percent,
    rough_money,
    size,
    yes_or_no,
)
from .advice import Recommendation
from .figure import figure, nested, short_repr


# fmt: off
@dataclass(kw_only=True)
class Step:
    """The containers of one workflow step: a scatter, with its retries."""

    name: str = figure("Step", str, "Its containers' `step`.", "")
    workflow: str | None = figure("Workflow", str, "The workflow that it belongs to.")
    parent: str | None = figure("Parent", str, "The step that requested it.")
    containers: int = figure("Containers", number, "Attempts, reused ones too.", 0)
    succeeded: int = figure("Succeeded", number, "Attempts that succeeded.", 0)
    failed: int = figure(
        "Failed", number, "Attempts that failed, ran out of memory or timed out.", 0)
    retried: int = figure("Retried", number, "Attempts after the first.", 0)
    preempted: int = figure("Preempted", number, "Attempts that lost their spot instance.", 0)
    reused: int = figure("Reused", number, "Containers that an earlier run had finished.", 0)
    run_seconds_total: float | None = figure(
        "Total time", duration, "Run times of all attempts but reused ones, summed.")
    run_seconds_mean: float | None = figure("Mean time", duration, "Their mean.")
    run_seconds_min: float | None = figure("Least time", duration, "The shortest.")
    run_seconds_max: float | None = figure("Most time", duration, "The longest.")
    cpu_seconds: float | None = figure("CPU time", duration, "Summed, without reused containers.")
    vcore_seconds: float | None = figure(
        "Requested CPU", core_hours, "Requested cores x run time, without reused containers.")
    mib_seconds: float | None = figure("Requested RAM", gib_hours, "The same for MiB of RAM.")
    memory_peak_bytes: int | None = figure(
        "Peak memory", size, "The highest peak of one container, never a sum.")
    cost: float | None = figure(
        "Cost", money, "Its own attempts, without reused containers.",
        estimated_by="cost_is_estimate")
    cost_is_estimate: bool | None = figure(
        "Cost is an estimate", yes_or_no, "Some part of it is an estimate, or is unknown.")
    unpriced_containers: int = figure(
        "Without a price", number, "Containers that ran and whose cost is unknown.", 0)
    cost_share: float | None = figure("Share", percent, "`cost` over the whole report's.")
    cost_with_children: float | None = figure(
        "Cost with children", money, "`cost` and that of every step below it.",
        estimated_by="cost_is_estimate")
    cost_share_with_children: float | None = figure(
        "Share with children", percent, "`cost_with_children` over the whole report's cost.")
    cost_share_of_parent: float | None = figure(
        "Of parent", percent,
        "`cost_with_children` over its parent's, or over its workflow's cost if it has no parent.")
    partial: bool = figure("Partial", yes_or_no, "One of its logs is partial.", False)
    outcomes: dict[str, int] = nested("Outcomes", "Attempts by outcome.", dict)
    recommended: Recommendation | None = nested(
        "Recommended", "The request to make; of several sizes, for the one with most RAM.")
    recommended_per_size: list[Recommendation] = nested(
        "Recommended per size", "One for each size that its containers asked for.", list)

    def __repr__(self) -> str:
        return short_repr(self, "name", "containers", "failed", "cost")


@dataclass(slots=True)
class Occupancy:
    """What ran and what waited, from one instant to the next."""

    at: datetime
    running: int
    waiting: int | None
    running_vcpus: int | None
    waiting_vcpus: int | None
    running_mib: int | None
    waiting_mib: int | None


@dataclass(kw_only=True)
class PathStage:
    """One request on the critical path. Its four times add up to its part of the wall time."""

    name: str = figure("Container", str, "The request's name.", "")
    step: str = figure("Step", str, "Its step.", "")
    sample: str | None = figure("Sample", str, "The sample that it worked on.")
    uuid: str | None = figure("UUID", str, "Its last attempt's container.")
    reused: bool = figure("Reused", yes_or_no, "An earlier run had finished it.", False)
    started_at: datetime | None = figure("Started", moment, "When its last attempt started.")
    wait_seconds: float | None = figure(
        "Waiting", duration,
        "From the end of the stage before it: in a queue, and any start-up that isn't `setup`.")
    setup_seconds: float | None = figure("Setup", duration, "From then until its command started.")
    run_seconds: float | None = figure("Running", duration, "The run time of its last attempt.")
    lost_seconds: float | None = figure(
        "Lost attempts", duration, "The setup and run time of its earlier attempts.")

    @property
    def seconds(self) -> float:
        """All the time that it adds to the path."""
        times = self.wait_seconds, self.setup_seconds, self.run_seconds, self.lost_seconds
        return sum(filter(None, times))


@dataclass(kw_only=True)
class Workflow:
    """Totals over the whole report. Reused containers count only where it says so."""

    name: str | None = figure("Workflow", str, "Its name, if the report has just one workflow.")
    runs: int = figure("Runs", number, "The workflow runs in it.", 1)
    started_at: datetime | None = figure("Started", moment, "The first start.")
    finished_at: datetime | None = figure("Finished", moment, "The last end, once all have ended.")
    wall_seconds: float | None = figure(
        "Wall time", duration, "From a run's first start to its last end; summed over runs.")
    containers: int = figure("Containers", number, "Attempts, reused ones too.", 0)
    failed_containers: int = figure(
        "Failed", number, "Attempts that failed, ran out of memory or timed out.", 0)
    reused_containers: int = figure(
        "Reused", number, "Containers that an earlier run had finished.", 0)
    ended_by: str | None = figure(
        "Ended by", str,
        "The failure, which no retry made up for, at which one workflow's latest run stopped.")
    cpu_seconds: float | None = figure("CPU time", duration, "Used, summed.")
    cost: float | None = figure(
        "Cost", money, "Each container once, with failed attempts and the runner.",
        estimated_by="cost_is_estimate")
    cost_is_estimate: bool | None = figure(
        "Cost is an estimate", yes_or_no, "Some part of it is an estimate, or is unknown.")
    unpriced_containers: int = figure(
        "Without a price", number, "Containers that ran and whose cost is unknown.", 0)
    reused_cost: float | None = figure(
        "Avoided by reuse", money, "What the reused containers cost when they ran.")
    lost_cost: float | None = figure(
        "Lost to failures", money,
        "The part of `cost` spent on attempts that didn't succeed. A runner counts only if none of "
        "its run's steps succeeded.",
        estimated_by="cost_is_estimate")
    saving: float | None = figure(
        "Safe saving", rough_money, "The savings of all recommendations that save, summed.")
    trial_saving: float | None = figure(
        "Saving by trials", rough_money, "The trials' savings, summed. Never part of `saving`.")
    spot_saving: float | None = figure(
        "Saving by spot", rough_money,
        "What moving steps to spot instances would save, net of lost work.")
    planned_cost: float | None = figure(
        "With the plan", rough_money,
        "The cost of the same work with the safe changes, the trials and spot, none counted twice.")
    planned_cost_per_sample: float | None = figure(
        "With the plan", rough_money, "`cost_per_sample`, with each step at its planned cost.")
    cost_per_sample: float | None = figure(
        "Cost per sample", money,
        "The mean over samples that finished, with their failed attempts and reused containers.",
        estimated_by="cost_is_estimate")
    cost_per_sample_min: float | None = figure(
        "Cheapest sample", money, "The least of them.", estimated_by="cost_is_estimate")
    cost_per_sample_max: float | None = figure(
        "Costliest sample", money, "The most of them.", estimated_by="cost_is_estimate")
    larger_unfinished_samples: int | None = figure(
        "Larger, unfinished", number,
        "The samples that `cost_per_sample` leaves out, though they are larger than all that it "
        "counts: by input size, or else by what they have cost already.")
    shared_cost: float | None = figure(
        "Shared cost", money, "The part of `cost` that is for several samples, or for none.",
        estimated_by="cost_is_estimate")
    unlinked_cost: float | None = figure(
        "Unlinked cost", money, "The part of `cost` whose sample can't be told.",
        estimated_by="cost_is_estimate")
    why_no_samples: str | None = figure("No samples", str, "Why samples can't be told apart.")
    median_run_cost: float | None = figure(
        "Median cost", money, "The median cost of a run that has ended.",
        estimated_by="cost_is_estimate")
    median_run_seconds: float | None = figure(
        "Median time", duration, "The median wall time of a run that has ended.")
    critical_path_is_estimate: bool | None = figure(
        "Path is an estimate", yes_or_no, "Some link of `critical_path` is inferred from times.")
    critical_step: str | None = figure(
        "Slowest step", str, "The step that takes most of the critical path.")
    vcore_seconds: float | None = figure(
        "Cores requested", core_hours, "Requested cores x run time, summed.")
    mib_seconds: float | None = figure(
        "RAM requested", gib_hours, "Requested MiB x run time, summed.")
    used_vcore_seconds: float | None = figure(
        "Cores used", core_hours, "The CPU time of the containers in `vcore_seconds`.")
    used_mib_seconds: float | None = figure(
        "RAM used", gib_hours,
        "Peak MiB x run time of the containers in `mib_seconds`. Where a peak counts the page "
        "cache, the floor stands in, so this is an estimate.")
    saved_vcore_seconds: float | None = figure(
        "Unneeded cores", core_hours, "What the recommendations take off `vcore_seconds`.")
    saved_mib_seconds: float | None = figure(
        "Unneeded RAM", gib_hours, "What the recommendations take off `mib_seconds`.")
    preempted_containers: int = figure(
        "Preempted", number, "Attempts that lost their spot instance.", 0)
    preempted_vcore_seconds: float | None = figure(
        "Cores preempted", core_hours, "Requested cores x run time of those attempts.")
    preempted_mib_seconds: float | None = figure(
        "RAM preempted", gib_hours, "Requested MiB x run time of those attempts.")
    peak_running: int | None = figure("Most running", number, "Containers at one instant.")
    peak_waiting: int | None = figure("Most waiting", number, "Containers at one instant.")
    peak_running_vcpus: int | None = figure("Most cores", cores, "Requested at one instant.")
    partial: bool = figure(
        "Partial", yes_or_no, "A log is partial, or a source couldn't be read.", False)
    outcomes: dict[str, int] = nested("Outcomes", "Attempts by outcome.", dict)
    errors: list[str] = nested("Errors", "The sources that couldn't be read, and why.", list)
    critical_path: list[PathStage] = nested(
        "Critical path", "The chain that set the wall time, first to last. Of several runs, it is "
        "the latest's. It is empty where it would mean nothing.", list)
    timeline: list[Occupancy] = nested(
        "Timeline", "Running and waiting containers and their requests, at each change.", list)

    def __repr__(self) -> str:
        return short_repr(self, "name", "containers", "failed_containers", "wall_seconds", "cost")


@dataclass(kw_only=True)
class Queue:
    """One owner's containers in one queue. Reused containers don't count."""

    queue: str = figure("Queue", str, "The containers' `queue`.", "default")
    owner: str | None = figure("Owner", str, "The requests' owner.")
    at: datetime | None = figure("At", moment, "The instant of the three counts below.")
    containers: int = figure("Containers", number, "All that passed through the queue.", 0)
    running: int | None = figure("Running", number, "Started and not finished.")
    waiting: int | None = figure("Waiting", number, "Queued and not started.")
    total: int | None = figure("Total", number, "Running + waiting.")
    waits: int = figure("Waits", number, "The containers whose wait is known.", 0)
    wait_seconds_mean: float | None = figure("Mean wait", duration, "Over those containers.")
    wait_seconds_max: float | None = figure("Worst wait", duration, "Over those containers.")


@dataclass(kw_only=True)
class Sample:
    """The containers that worked on one sample alone."""

    name: str = figure("Sample", str, "Its containers' `sample`.", "")
    workflow: str | None = figure("Workflow", str, "The workflow that processed it.")
    containers: int = figure("Containers", number, "Attempts, reused ones too.", 0)
    cost: float | None = figure(
        "Cost", money, "What was paid for it in this report, with failed attempts.",
        estimated_by="cost_is_estimate")
    cost_is_estimate: bool | None = figure(
        "Cost is an estimate", yes_or_no, "Some part of it is an estimate, or is unknown.")
    reused_cost: float | None = figure(
        "Paid earlier", money, "What its reused containers cost when they ran.")
    run_seconds: float | None = figure(
        "Run time", duration, "The run times of all attempts but reused ones, summed.")
    input_bytes: int | None = figure(
        "Input size", size, "The size of the files that it started from.")
    finished: bool | None = figure(
        "Finished", yes_or_no, "Every request for it succeeded in the end, and none is missing.")
