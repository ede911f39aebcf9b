"""The figures and notices with which a report opens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ...engines.engine import Nouns
from ...engines.registry import engine_of
from ...model.container import Container
from ...model.figure import label, read, show
from ...model.outcomes import outcome_in_words
from ...model.results import Results
from ...model.workflow import Workflow
from ...units import count
from ..names import Names, nouns_of
from .blocks import NOTABLE_SHARE, Highlight, Text, in_a_line, tone_of
from .history import latest_run_headline
from .owner import missing_from_cost_per_sample

_MOST_NAMES, _MOST_ERRORS = 3, 10
# Each lever of the plan, and what is risked by it.
_RISKS = {
    "saving": "it holds for inputs like these",
    "trial_saving": "a request may prove too small, and be retried",
    "spot_saving": "a preempted container starts again, and ends later",
}
_FREED_OF = {"saved_vcore_seconds": "vcore_seconds", "saved_mib_seconds": "mib_seconds"}


def highlight(owner: Any, key: str, qualifier: str = "") -> Highlight:
    """One figure of a record for the headline, even if it is unknown."""
    name = label(type(owner), key)
    if read(owner, key) is None:
        return Highlight(name, "unknown", qualifier, "quiet")
    return Highlight(name, show(owner, key), qualifier)


def highlights(owner: Any, *keys: str) -> list[Highlight]:
    """Those of the figures that are known."""
    return [highlight(owner, key) for key in keys if read(owner, key) is not None]


def figures_in_a_line(owner: Any, *keys: str) -> str:
    """The known ones among these figures of a record, with their labels."""
    return in_a_line(
        [f"{highlight.label} {highlight.value}" for highlight in highlights(owner, *keys)]
    )


def container_headline(container: Container) -> list[Highlight]:
    """The figures that lead the report on one container."""
    is_timed = container.run_seconds is not None or container.elapsed_seconds is None
    marks = (
        ("estimate", container.cost_is_estimate),
        ("reused, so not paid again", container.reused),
    )
    notes = ", ".join(mark for mark, applies in marks if applies)
    machine = f" on {container.instance_type}" if container.instance_type else ""
    time = highlight(container, "run_seconds" if is_timed else "elapsed_seconds")
    if container.command and container.cost is None:  # nobody expects a price for a recording
        return [time]
    return [time, highlight(container, "cost", (f" ({notes})" if notes else "") + machine)]


def attempts_headline(workflow: Workflow) -> list[Highlight]:
    """What all the attempts of one request took together."""
    figures = highlights(workflow, "wall_seconds", "cost", "lost_cost")
    over = f", over {count(workflow.containers, 'attempt')}"
    return [*figures[:-1], *(last._replace(qualifier=over) for last in figures[-1:])]


def outcome_counts(results: Results) -> list[Text]:
    """Such as `12 succeeded (3 reused)`, for each outcome, the most common first."""
    reused = Counter[str](attempt.outcome for attempt in results.containers if attempt.reused)
    return [
        Text(
            f"{amount:,} {outcome_in_words(outcome)}"
            + (f" ({reused[outcome]:,} reused)" if reused[outcome] else ""),
            tone_of(outcome),
        )
        for outcome, amount in Counter(results.workflow.outcomes).most_common()
    ]


def workflow_headline(results: Results) -> list[list[Highlight]]:
    """The bill now and with the plan, and then each lever of the plan, the largest first."""
    workflow = results.workflow
    is_unpriced_recording = workflow.cost is None and any(job.command for job in results.containers)
    return [
        *latest_run_headline(results),
        [] if is_unpriced_recording else _costs(workflow, nouns_of(results.containers)),
        _cost_per_sample(workflow),
        highlights(workflow, "wall_seconds", "cpu_seconds"),
        *_levers(results),
    ]


def _with_the_plan(workflow: Workflow, key: str, planned_key: str) -> list[Highlight]:
    has_levers = any(read(workflow, lever) for lever in _RISKS)
    is_other = show(workflow, key).lstrip("~") != show(workflow, planned_key).lstrip("~")
    planned = highlights(workflow, planned_key) if has_levers and is_other else []
    return [*highlights(workflow, key), *(figure._replace(tone="good") for figure in planned)]


def _cost_per_sample(workflow: Workflow) -> list[Highlight]:
    costs = _with_the_plan(workflow, "cost_per_sample", "planned_cost_per_sample")
    footnote = missing_from_cost_per_sample(workflow)
    return [*(cost._replace(footnote=footnote) for cost in costs[:1]), *costs[1:]]


def _costs(workflow: Workflow, nouns: Nouns) -> list[Highlight]:
    if workflow.cost is None:
        return [highlight(workflow, "cost", ": the records have no prices")]
    parts = [key for key in ("lost_cost", "reused_cost") if read(workflow, key)]
    costs = [*_with_the_plan(workflow, "cost", "planned_cost"), *highlights(workflow, *parts)]
    if workflow.runs > 1:
        costs[0] = costs[0]._replace(label=f"Cost of the {workflow.runs:,} runs")
    if workflow.cost_is_estimate:
        costs[-1] = costs[-1]._replace(qualifier=" (~ marks an estimate)")
    if unpriced := workflow.unpriced_containers:
        footnote = f"That leaves out {count(unpriced, nouns.container)} of unknown price"
        costs[0] = costs[0]._replace(footnote=footnote)
    return costs


def _levers(results: Results) -> list[list[Highlight]]:
    workflow, nouns = results.workflow, nouns_of(results.containers)
    keys = sorted(
        (key for key in _RISKS if read(workflow, key)), key=lambda key: -read(workflow, key)
    )
    if keys:
        levers = (highlight(workflow, key, f": {nouns.spoken(_RISKS[key])}") for key in keys)
        return [[lever._replace(tone="good")] for lever in levers]
    freed = [
        show(workflow, key)
        for key, whole in _FREED_OF.items()
        if (read(workflow, key) or 0) > NOTABLE_SHARE * (read(workflow, whole) or 0)
    ]
    if (
        workflow.saving is not None
        or not freed
        or all(finding.group != "saving" for finding in results.findings)
    ):
        return []
    has_types = engine_of(results.containers[0]).has_instance_types
    option = "--instance-types" if has_types else "--rates"
    footnote = "" if results.has_prices else f"For the saving in dollars, add {option}"
    rest = "".join(f" and {amount}" for amount in freed[1:])
    return [[Highlight("The changes would free", freed[0], rest, "good", footnote)]]


def incomplete_output_notice(results: Results) -> Iterator[Text]:
    """A success in which a process was killed is easy to miss, and its output to trust."""
    hit = [
        container
        for container in results.containers
        if container.cause_kind == "child_kill" and container.outcome == "succeeded"
    ]
    if hit:
        who = (
            "" if results.is_one_request else f" in {Names(results.containers).with_sample(hit[0])}"
        )
        who += f" and {count(len(hit) - 1, 'other')}" if who and len(hit) > 1 else ""
        yield Text(
            f"The output may be incomplete: a program{who} was killed on the way.", "warning"
        )


def record_remarks(containers: Sequence[Container]) -> Iterator[str]:
    """What the records lack, and how to add it."""
    measured = [
        container for container in containers if container.metrics or container.memory_peak_bytes
    ]
    if measured and not any(
        container.vcpus_requested or container.ram_requested_bytes for container in measured
    ):
        yield engine_of(measured[0]).missing_request
    if any(container.times_are_local for container in containers):
        yield "The records' times have no zone: they are local times, though labelled UTC."


def partial_notices(results: Results) -> Iterator[Text]:
    """Notices of what couldn't be read, and of the logs that are incomplete."""
    partial = [container for container in results.containers if container.partial]
    lines = results.errors[:_MOST_ERRORS]
    if rest := len(results.errors) - len(lines):
        lines.append(f"{count(rest, 'more source')}, which the JSON report lists")
    if len(results.containers) == 1 and partial:
        lines.insert(0, "; ".join(partial[0].warnings))
    elif partial:
        names = list(map(Names(results.containers).of_attempt, partial[:_MOST_NAMES]))
        names += ["..."] * (len(partial) > _MOST_NAMES)
        lines.insert(0, f"{count(len(partial), 'incomplete log')} ({', '.join(names)})")
    return (Text(f"Partial: {line}.", "warning") for line in lines)
