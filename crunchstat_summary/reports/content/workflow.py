"""Many containers: where the time and money went, and what failed."""

import math
from collections.abc import Iterator, Sequence

from ...model.container import FAILURES, UNSUCCESSFUL, Container
from ...model.figure import UNKNOWN, label, show
from ...model.results import Results
from ...model.shares import share_of_request
from ...model.workflow import Occupancy, Workflow
from ...units import count, percent, size
from ..names import StepNames, attempt_name, web_link, workflow_name
from ..phrases import exit_status, in_a_line, marks_of, outcome_counts
from ..selection import QUEUE_KEYS, WORKFLOW_KEYS, cost_part_keys, has_subworkflows, step_count_keys
from ..tones import tone_of
from .blocks import (
    Block,
    Bullets,
    Cell,
    Heading,
    Lines,
    Spark,
    Table,
    Text,
    figure_table,
    first,
    rest_note,
)
from .findings import finding_blocks, partial_lines

_MOST_CONTAINERS, _MOST_FAILURES, _MOST_STEPS, _MOST_QUEUES = 20, 10, 30, 10
_TIMELINE_WIDTH = 40
_STEP_KEYS = (
    *("containers", "cost", "cost_share", "cost_share_of_parent", "memory_peak_bytes"),
    *("run_seconds_total", "run_seconds_mean", "run_seconds_min", "run_seconds_max"),
)
_CONTAINER_TEXT_KEYS = ("outcome", "host", "instance_type", "state", "uuid", "location")


def workflow_blocks(results: Results, complete: bool) -> Iterator[Block]:
    workflow = results.workflow
    runs = f" in {workflow.runs:,} runs" if workflow.runs > 1 else ""
    name = f"{workflow.name}: " if workflow.name else ""
    yield Heading(f"{name}{count(workflow.containers, 'container')}{runs}", is_title=True)
    yield Lines([*map(Text, _headline(results)), *partial_lines(results)])
    yield from finding_blocks(results, complete)
    yield from _failures(results.containers, complete)
    if results.workflows:
        yield Heading("Workflows")
        names = [workflow_name(one) for one in results.workflows]
        table = figure_table(results.workflows, names, WORKFLOW_KEYS, "Workflow")
        yield table.without_empty_columns()
    yield from _steps(results, complete)
    yield from _totals(workflow)
    yield from _containers(results.containers, complete)
    yield from _queues(results, complete)


def _headline(results: Results) -> Iterator[str]:
    workflow = results.workflow
    yield ", ".join(outcome_counts(workflow).values())
    yield in_a_line(workflow, "wall_seconds", "cpu_seconds")
    if workflow.cost is None:
        yield "Cost unknown: the logs have no prices"
    else:
        legend = " (~ marks an estimate)" if workflow.cost_is_estimate else ""
        yield in_a_line(workflow, "cost", *cost_part_keys(workflow)) + legend
        if unpriced := workflow.unpriced_containers:
            yield f"That leaves out {count(unpriced, 'container')} of unknown price"
    if workflow.saving:
        yield in_a_line(workflow, "saving")
    elif workflow.saving is None and any("over-requested" in one.code for one in results.findings):
        yield in_a_line(workflow, "saved_vcore_seconds", "saved_mib_seconds")
        if not results.has_price_list:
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


def _steps(results: Results, complete: bool) -> Iterator[Block]:
    steps = first(results.steps, _MOST_STEPS, complete)
    step_names = StepNames(results.containers)
    names = [step_names.of(step.workflow, step.name) for step in steps]
    keys = [*_STEP_KEYS, *step_count_keys(steps)]
    if not has_subworkflows(results.steps):
        keys.remove("cost_share_of_parent")
    yield Heading("Steps")
    yield figure_table(steps, names, keys, "Step").without_empty_columns()
    yield from rest_note(results.steps, steps, "step")


def _totals(workflow: Workflow) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for name, key in (("CPU", "vcore_seconds"), ("Memory", "mib_seconds")):
        if getattr(workflow, key) is None:
            continue
        asked, used = show(workflow, key), show(workflow, f"used_{key}")
        share = share_of_request(workflow, f"used_{key}")
        lost = show(workflow, f"preempted_{key}") if workflow.preempted_containers else ""
        rows.append([name, asked, used, UNKNOWN if share is None else percent(share), lost])
    if rows:
        yield Heading("Resources")
        yield Table(["", "Requested", "Used", "Share", "Preempted"], rows).without_empty_columns()


def _containers(containers: Sequence[Container], complete: bool) -> Iterator[Block]:
    if not complete and len(containers) > _MOST_CONTAINERS:
        hint = f"To see all {len(containers):,} containers, add --all, or use --format csv or html."
        yield Lines([Text(hint, "quiet")])
        return
    headers = ["Container", *_container_cells(containers[0], complete)]
    rows = [
        [_container_name(one), *_container_cells(one, complete).values()]
        for one in _failures_first(containers)
    ]
    words = {"Container", *(label(Container, key) for key in _CONTAINER_TEXT_KEYS)}
    left = {column for column, header in enumerate(headers) if header in words}
    yield Heading("Containers")
    yield Table(headers, rows, left).without_empty_columns()
    if not complete:
        yield Lines([Text("For hosts, UUIDs and logs, add --all.", "quiet")])


def _container_name(container: Container) -> Cell:
    marks = "".join(f" ({mark})" for mark in marks_of(container))
    return Text(attempt_name(container) + marks, link=web_link(container))


def _container_cells(one: Container, complete: bool) -> dict[str, Cell]:
    """By their headers."""

    def of(*keys: str) -> dict[str, Cell]:
        return {label(Container, key): show(one, key) for key in keys}

    granted = one.instance.ram_bytes if one.instance else None
    cells: dict[str, Cell] = {
        label(Container, "outcome"): Text(show(one, "outcome"), tone_of(one.outcome)),
        **of("run_seconds", "cost", "cpu_mean_cores", "memory_peak_bytes", "ram_requested_bytes"),
        "Instance RAM": size(granted) if granted else UNKNOWN,
        "Exit": exit_status(one),
        **of("setup_seconds", "swap_peak_bytes", "major_faults"),
    }
    if complete:
        cells |= of("host", "instance_type", "state", "log_bytes", "uuid", "location")
    return cells


def _queues(results: Results, complete: bool) -> Iterator[Block]:
    workflow = results.workflow
    if not results.queues or not workflow.timeline:
        return
    queues = first(results.queues, _MOST_QUEUES, complete)
    has_many_owners = len({queue.owner for queue in results.queues}) > 1
    keys = ("owner", *QUEUE_KEYS) if has_many_owners else QUEUE_KEYS
    yield Heading(f"Queues at {show(queues[0], 'at')}")
    yield figure_table(queues, [one.queue for one in queues], keys, "Queue").without_empty_columns()
    yield from rest_note(results.queues, queues, "queue")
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
