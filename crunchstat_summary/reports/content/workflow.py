"""The report on many containers: where the time and money went, and what failed."""

from collections.abc import Iterator, Sequence

from ...model.container import FAILURES, UNSUCCESSFUL, Container
from ...model.figure import show
from ...model.groups import top_runners
from ...model.results import Results
from ...units import END_OF_TIME, count
from ..names import StepNames, attempt_name, web_link
from .blocks import (
    Content,
    Detail,
    Entries,
    Entry,
    Graphic,
    Section,
    Text,
    remarks,
    shortened,
    table_of,
    tone_of,
)
from .columns import container_columns, queue_columns, step_columns, workflow_columns
from .comparison import comparison_section
from .findings import findings_section
from .headline import outcome_counts, partial_notices, workflow_headline
from .resources import occupancy_table, workflow_use_table, workflow_uses

_MOST_CONTAINERS, _MOST_FAILURES, _MOST_STEPS, _MOST_QUEUES = 20, 10, 30, 10


def workflow_content(results: Results, detail: Detail) -> Content:
    workflow, tops = results.workflow, top_runners(results.containers)
    runs = f" in {workflow.runs:,} runs" if workflow.runs > 1 else ""
    extent = count(workflow.containers, "container") + runs
    return Content(
        kind="Workflow report",
        name=workflow.name or extent,
        title=Text(f"{workflow.name}: {extent}" if workflow.name else extent),
        link=web_link(tops[0]) if len(tops) == 1 else None,
        outcomes=outcome_counts(workflow),
        headline=workflow_headline(results),
        notices=list(partial_notices(results)),
        uses=list(workflow_uses(workflow)),
        sections=list(_sections(results, detail)),
    )


def _sections(results: Results, detail: Detail) -> Iterator[Section]:
    names, containers = StepNames(results.containers), _failures_first(results.containers)
    yield from comparison_section(results.comparison, detail)
    yield from findings_section(results, detail)
    yield from _failures(containers, detail)
    if results.workflows:
        table = table_of("workflow", results.workflows, workflow_columns(), detail)
        yield Section("workflows", "Workflows", [table])
    steps, rest = shortened(results.steps, _MOST_STEPS, "step", detail)
    table = table_of("step", steps, step_columns(results.steps, names), detail)
    yield Section("steps", "Steps", [table, rest])
    if detail is Detail.PAGE:
        yield from _charts(results)
    elif (uses := workflow_use_table(results.workflow, detail)).rows:
        yield Section("resources", "Resources", [uses])
    yield _containers(containers, names, detail)
    yield from _queues(results, detail)


def _failures_first(containers: Sequence[Container]) -> list[Container]:
    """Failures, other attempts that didn't succeed, and the rest, each in order of their start."""
    return sorted(
        containers,
        key=lambda one: (
            one.outcome not in FAILURES,
            one.outcome not in UNSUCCESSFUL,
            one.started_at or END_OF_TIME,
        ),
    )


def _failures(containers: Sequence[Container], detail: Detail) -> Iterator[Section]:
    if not (failed := [one for one in containers if one.outcome in UNSUCCESSFUL]):
        return
    shown, rest = shortened(failed, _MOST_FAILURES, "failure", detail)
    entries = [
        Entry(
            Text(attempt_name(one), tone_of(one.outcome), container=one),
            ", ".join(filter(None, [show(one, "outcome"), one.cause])) + ".",
        )
        for one in shown
    ]
    yield Section("failures", "Failures", [Entries(entries), rest])


def _charts(results: Results) -> Iterator[Section]:
    is_priced = any(step.cost for step in results.steps)
    yield Section("costs", "Cost by step" if is_priced else "Run time by step", [Graphic("costs")])
    yield Section("spreads", "Use as a share of the request", [Graphic("spreads")])
    yield Section("timeline", "Timeline", [Graphic("timeline")])


def _containers(containers: Sequence[Container], names: StepNames, detail: Detail) -> Section:
    if detail <= Detail.USUAL and len(containers) > _MOST_CONTAINERS:
        hint = f"To see all {len(containers):,} containers, add --all, or use --format csv or html."
        return Section("containers", "", [remarks(hint)])
    table = table_of("container", containers, container_columns(names, detail), detail)
    hint = "For hosts, UUIDs and logs, add --all." if detail <= Detail.USUAL else ""
    if detail is Detail.PAGE and any(one.traces is None and one.metrics for one in containers):
        hint = "A saved report has no series to draw: read the logs for them."
    return Section("containers", "Containers", [table, remarks(hint)])


def _queues(results: Results, detail: Detail) -> Iterator[Section]:
    if not results.queues or not results.workflow.timeline:
        return
    queues, rest = shortened(results.queues, _MOST_QUEUES, "queue", detail)
    table = table_of("queue", queues, queue_columns(results.queues), detail)
    over_time = [] if detail is Detail.PAGE else [occupancy_table(results.workflow)]
    yield Section("queues", f"Queues at {show(queues[0], 'at')}", [table, rest, *over_time])
