"""The report on many containers: where the time and money went, and what failed."""

from collections.abc import Iterator, Sequence

from ...model.container import Container
from ...model.figure import show
from ...model.groups import top_runners
from ...model.outcomes import FAILURES, UNSUCCESSFUL, outcome_in_words
from ...model.results import Results
from ...units import END_OF_TIME, count
from ..names import Names, nouns_of, web_link
from .blocks import (
    Content,
    Detail,
    Graphic,
    Section,
    Text,
    remarks,
    shortened,
    table_of,
    tone_of,
)
from .columns import container_columns, queue_columns, step_columns
from .comparison import comparison_section
from .failures import failures_of
from .findings import findings_section
from .headline import (
    incomplete_output_notice,
    outcome_counts,
    partial_notices,
    record_remarks,
    workflow_headline,
)
from .history import history_sections, runs_section
from .owner import critical_path_section, ending_notice, samples_section
from .plan import Proposals, plan_sections
from .resources import occupancy_table, workflow_use_table, workflow_uses
from .waste import is_of_a_group, waste_sections

_MOST_CONTAINERS, _MOST_STEPS, _MOST_QUEUES = 10, 6, 10
_MOST_ROWS_ON_A_PAGE = 10_000


def workflow_content(results: Results, detail: Detail) -> Content:
    """The report on a run, a history or any other set of containers."""
    workflow, tops = results.workflow, top_runners(results.containers)
    extent = count(workflow.containers, nouns_of(results.containers).container)
    name, title = workflow.name or extent, Text(workflow.name or extent)
    if workflow.runs > 1:
        name = workflow.name or count(workflow.runs, "run")
        title = Text(f"{name}: {extent}" + f" in {workflow.runs:,} runs" * bool(workflow.name))
    elif workflow.name:
        outcome = results.runs[0].outcome if results.runs else "unknown"
        ending = "" if outcome == "unknown" else f"{outcome_in_words(outcome)}, "
        title = Text(f"{name}: {ending}{extent}", tone_of(outcome))
    return Content(
        kind="Workflow report",
        name=name,
        title=title,
        link=web_link(tops[0]) if len(tops) == 1 else None,
        outcomes=outcome_counts(results),
        headline=workflow_headline(results),
        notices=[
            *ending_notice(results),
            *incomplete_output_notice(results),
            *partial_notices(results),
        ],
        uses=list(workflow_uses(results)),
        sections=list(_sections(results, detail)),
    )


def _sections(results: Results, detail: Detail) -> Iterator[Section]:
    names = Names(results.containers)
    if detail > Detail.BRIEF:
        yield from runs_section(results, detail)
    failures = failures_of(results, detail)
    proposals = Proposals(results, detail, failures.told)
    # A group has too many failures to lead with. What they lost, and what frees most, come first.
    yield from waste_sections(results, detail) if is_of_a_group(results) else failures.sections
    yield from comparison_section(results, detail)
    if detail is Detail.PAGE:
        yield _cost_chart(results)
    yield from plan_sections(proposals)
    if is_of_a_group(results):
        yield from failures.sections
    if detail > Detail.BRIEF:
        yield from findings_section(results, detail, proposals.tells)
        yield from history_sections(results, names, detail)
        yield from samples_section(results, detail)
        yield from critical_path_section(results, names, detail)
    most = _MOST_STEPS if len(results.steps) > _MOST_STEPS + 2 else len(results.steps)
    steps, rest = shortened(results.steps, most, nouns_of(results.containers).step, detail)
    table = table_of("step", steps, step_columns(results.steps, names, detail), detail)
    yield Section("steps", "Steps", [table, rest])
    if detail is Detail.BRIEF:
        return
    if detail is Detail.PAGE:
        yield from _charts()
    elif (uses := workflow_use_table(results, detail)).rows:
        yield Section("resources", "Resources", [uses])
    if detail > Detail.USUAL or len(results.containers) <= _MOST_CONTAINERS:
        yield _containers(results, names, detail)
    if detail > Detail.USUAL:
        yield from _queues(results, detail)
    yield Section("details", "", [remarks(*record_remarks(results.containers), _what_else(detail))])


def _what_else(detail: Detail) -> str:
    return (
        "For every finding, the queues and the long tables, add --all."
        if detail <= Detail.USUAL
        else ""
    )


def _failures_first(containers: Sequence[Container]) -> list[Container]:
    """Failures, other attempts that didn't succeed, and the rest, each in order of their start."""
    return sorted(
        containers,
        key=lambda container: (
            container.outcome not in FAILURES,
            container.outcome not in UNSUCCESSFUL,
            container.started_at or END_OF_TIME,
        ),
    )


def _cost_chart(results: Results) -> Section:
    is_priced = any(step.cost for step in results.steps)
    return Section("costs", "Cost by step" if is_priced else "Run time by step", [Graphic("costs")])


def _charts() -> Iterator[Section]:
    yield Section("spreads", "Use as a share of the request", [Graphic("spreads")])
    yield Section("timeline", "Timeline", [Graphic("timeline")])


def _containers(results: Results, names: Names, detail: Detail) -> Section:
    containers = _failures_first(results.containers)
    shown = containers[:_MOST_ROWS_ON_A_PAGE] if detail is Detail.PAGE else containers
    table = table_of("container", shown, container_columns(names, results.runs, detail), detail)
    hint = ""
    if detail is Detail.PAGE and any(
        container.traces is None and container.metrics for container in containers
    ):
        hint = "A saved report has no series to draw: read the logs for them."
    if rest := len(containers) - len(shown):
        more = count(rest, f"more {nouns_of(containers).container}")
        hint = f"... and {more}: see the CSV or JSON report."
    return Section("containers", "Containers", [table, remarks(hint)])


def _queues(results: Results, detail: Detail) -> Iterator[Section]:
    if not results.queues or not results.workflow.timeline:
        return
    queues, rest = shortened(results.queues, _MOST_QUEUES, "queue", detail)
    table = table_of("queue", queues, queue_columns(results.queues), detail)
    over_time = [] if detail is Detail.PAGE else [occupancy_table(results.workflow)]
    when = remarks(
        f"Running and waiting are counted at {show(queues[0], 'at')}: the busiest moment, unless "
        "--at names another."
    )
    yield Section("queues", "Queues", [when, table, rest, *over_time])
