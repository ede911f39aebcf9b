"""Many containers: where the time and money went, and what failed."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from ...model.container import FAILURES, UNSUCCESSFUL, Container, outcome_in_words
from ...model.figure import UNKNOWN, label, show
from ...model.workflow import Occupancy, Workflow
from ...summary import Summary
from ...units import count, percent, size
from .blocks import (
    Block,
    Bullets,
    Cell,
    Heading,
    Lines,
    Spark,
    Table,
    Text,
    attempt_name,
    figure_table,
    first,
    in_a_line,
    rest_note,
    tone_of,
)
from .findings import finding_blocks, partial_lines

_MOST_CONTAINERS, _MOST_FAILURES, _MOST_STEPS, _MOST_QUEUES = 20, 10, 30, 10
_TIMELINE_WIDTH = 40
_STEP_KEYS = (
    *("containers", "cost", "cost_share", "cost_share_of_parent", "memory_peak_bytes"),
    *("run_seconds_total", "run_seconds_mean", "run_seconds_min", "run_seconds_max"),
)
_STEP_COUNTS = ("succeeded", "failed", "preempted", "retried", "reused")
_CONTAINER_KEYS = (
    *("outcome", "run_seconds", "cost", "cpu_mean_cores", "memory_peak_bytes"),
    *("ram_requested_bytes", "setup_seconds", "swap_peak_bytes", "major_faults"),
)
_MORE_CONTAINER_KEYS = ("host", "instance_type", "state", "log_bytes", "uuid", "location")
_WORKFLOW_KEYS = ("runs", "containers", "failed_containers", "cost", "lost_cost", "saving")
_QUEUE_KEYS = ("containers", "running", "waiting", "total", "wait_seconds_mean", "wait_seconds_max")


def workflow_blocks(summary: Summary, complete: bool) -> Iterator[Block]:
    workflow = summary.workflow
    runs = f" in {workflow.runs:,} runs" if workflow.runs > 1 else ""
    name = f"{workflow.name}: " if workflow.name else ""
    yield Heading(f"{name}{count(workflow.containers, 'container')}{runs}", is_title=True)
    yield Lines([*map(Text, _headline(summary)), *partial_lines(summary)])
    yield from finding_blocks(summary, complete)
    yield from _failures(summary.containers, complete)
    if summary.workflows:
        yield Heading("Workflows")
        names = [one.name or "(other logs)" for one in summary.workflows]
        keys = (*_WORKFLOW_KEYS, "wall_seconds", "cpu_seconds")
        yield figure_table(summary.workflows, names, keys, "Workflow").without_empty_columns()
    yield from _steps(summary, complete)
    yield from _totals(workflow)
    yield from _containers(summary.containers, complete)
    yield from _queues(summary, complete)


def _headline(summary: Summary) -> Iterator[str]:
    workflow = summary.workflow
    outcomes = Counter(workflow.outcomes).most_common()
    yield ", ".join(f"{amount:,} {outcome_in_words(name)}" for name, amount in outcomes)
    yield in_a_line(workflow, "wall_seconds", "cpu_seconds")
    if workflow.cost is None:
        yield "Cost unknown: the logs have no prices"
    else:
        parts = [key for key in ("lost_cost", "reused_cost") if getattr(workflow, key)]
        legend = " (~ marks an estimate)" if workflow.cost_is_estimate else ""
        yield in_a_line(workflow, "cost", *parts) + legend
        if unpriced := workflow.unpriced_containers:
            yield f"That leaves out {count(unpriced, 'container')} of unknown price"
    if workflow.saving:
        yield in_a_line(workflow, "saving")
    elif workflow.saving is None and any("over-requested" in one.code for one in summary.findings):
        yield in_a_line(workflow, "saved_vcore_seconds", "saved_mib_seconds")
        if not (summary.cluster and summary.cluster.instance_types):
            yield "For the saving in dollars, add --instance-types"


def _failures_first(containers: Sequence[Container]) -> list[Container]:
    """And each kind in the order in which they started."""

    def rank(one: Container) -> tuple[bool, bool, float]:
        started = one.started_at.timestamp() if one.started_at else math.inf
        return one.outcome not in FAILURES, one.outcome not in UNSUCCESSFUL, started

    return sorted(containers, key=rank)


def _failures(containers: Sequence[Container], complete: bool) -> Iterator[Block]:
    if not (failed := [one for one in _failures_first(containers) if one.outcome in UNSUCCESSFUL]):
        return
    shown = first(failed, _MOST_FAILURES, complete)
    yield Heading("Failures")
    yield Bullets(
        [
            (
                Text(attempt_name(one), tone_of(one.outcome)),
                ", ".join(filter(None, [show(one, "outcome"), one.cause])) + ".",
            )
            for one in shown
        ]
    )
    yield from rest_note(failed, shown, "failure")


def _steps(summary: Summary, complete: bool) -> Iterator[Block]:
    steps = first(summary.steps, _MOST_STEPS, complete)
    has_many_workflows = len(summary.workflows) > 1
    names = [
        f"{s.workflow}/{s.name}" if has_many_workflows and s.workflow else s.name for s in steps
    ]
    has_subworkflows = len({step.parent for step in summary.steps} - {None}) > 1
    keys = [key for key in _STEP_KEYS if has_subworkflows or key != "cost_share_of_parent"]
    keys += [key for key in _STEP_COUNTS if any(getattr(step, key) for step in steps)]
    yield Heading("Steps")
    yield figure_table(steps, names, keys, "Step").without_empty_columns()
    yield from rest_note(summary.steps, steps, "step")


def _totals(workflow: Workflow) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for name, key in (("CPU", "vcore_seconds"), ("Memory", "mib_seconds")):
        asked, used = getattr(workflow, key), getattr(workflow, f"used_{key}")
        share = percent(used / asked) if asked and used is not None else UNKNOWN
        lost = show(workflow, f"preempted_{key}") if workflow.preempted_containers else ""
        if asked is not None:
            rows.append([name, show(workflow, key), show(workflow, f"used_{key}"), share, lost])
    if rows:
        yield Heading("Resources")
        yield Table(["", "Requested", "Used", "Share", "Preempted"], rows).without_empty_columns()


def _containers(containers: Sequence[Container], complete: bool) -> Iterator[Block]:
    if not complete and len(containers) > _MOST_CONTAINERS:
        hint = f"To see all {len(containers):,} containers, add --all, or use --format csv or html."
        yield Lines([Text(hint, "quiet")])
        return
    rows = _failures_first(containers)
    names = [
        Text(
            attempt_name(one) + " (reused)" * one.reused + " (partial)" * one.partial,
            link=one.location if (one.location or "").startswith(("https://", "http://")) else None,
        )
        for one in rows
    ]
    table = figure_table(
        rows, names, _CONTAINER_KEYS + _MORE_CONTAINER_KEYS * complete, "Container"
    )
    table.headers[7:7] = ["Instance RAM", "Exit"]
    for cells, one in zip(table.rows, rows, strict=True):
        cells[1] = Text(show(one, "outcome"), tone_of(one.outcome))
        granted = one.instance.ram_bytes if one.instance else None
        exit_status = show(one, "exit_code") + (f" {one.signal}" if one.signal else "")
        cells[7:7] = [size(granted) if granted else UNKNOWN, exit_status]
    words = {label(Container, key) for key in ("outcome", *_MORE_CONTAINER_KEYS)} - {"Log size"}
    table.left |= {column for column, header in enumerate(table.headers) if header in words}
    yield Heading("Containers")
    yield table.without_empty_columns()
    if not complete:
        yield Lines([Text("For hosts, UUIDs and logs, add --all.", "quiet")])


def _queues(summary: Summary, complete: bool) -> Iterator[Block]:
    workflow = summary.workflow
    if not summary.queues or not workflow.timeline:
        return
    queues = first(summary.queues, _MOST_QUEUES, complete)
    has_many_owners = len({queue.owner for queue in summary.queues}) > 1
    keys = ("owner",) * has_many_owners + _QUEUE_KEYS
    yield Heading(f"Queues at {show(queues[0], 'at')}")
    yield figure_table(queues, [one.queue for one in queues], keys, "Queue").without_empty_columns()
    yield from rest_note(summary.queues, queues, "queue")
    rows: list[list[Cell]] = [
        [state.capitalize(), f"{peak:,}", _occupancy(workflow.timeline, state, peak)]
        for state, peak in (("running", workflow.peak_running), ("waiting", workflow.peak_waiting))
        if peak is not None
    ]
    yield Table(["", "Most", "Over time"], rows, left={0, 2})


def _occupancy(timeline: Sequence[Occupancy], state: str, peak: int) -> Spark:
    start = timeline[0].at
    span = (timeline[-1].at - start).total_seconds() or 1
    places = [
        int((point.at - start).total_seconds() / span * (_TIMELINE_WIDTH - 1)) for point in timeline
    ]
    heights = [0.0] * _TIMELINE_WIDTH
    for point, place, following in zip(timeline, places, [*places[1:], places[-1]], strict=True):
        for column in range(place, following + 1):
            heights[column] = max(heights[column], (getattr(point, state) or 0) / (peak or 1))
    return Spark(heights)
