"""The figures and notices with which a report opens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ...engines.registry import engine_of
from ...model.container import Container, outcome_in_words
from ...model.figure import label, read, show
from ...model.results import Results
from ...model.workflow import Workflow
from ...units import count
from ..names import Names
from .blocks import Highlight, Text, in_a_line, tone_of
from .history import latest_run_headline
from .owner import missing_from_cost_per_sample

_MOST_NAMES, _MOST_ERRORS = 3, 10
_FREED = ("saved_vcore_seconds", "saved_mib_seconds")


def highlight(owner: Any, key: str, qualifier: str = "") -> Highlight:
    name = label(type(owner), key)
    if read(owner, key) is None:
        return Highlight(name, "unknown", qualifier, "quiet")
    return Highlight(name, show(owner, key), qualifier)


def highlights(owner: Any, *keys: str) -> list[Highlight]:
    """Those of the figures that are known."""
    return [highlight(owner, key) for key in keys if read(owner, key) is not None]


def figures_in_a_line(owner: Any, *keys: str) -> str:
    return in_a_line([f"{one.label} {one.value}" for one in highlights(owner, *keys)])


def container_headline(container: Container) -> list[Highlight]:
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


def outcome_counts(workflow: Workflow) -> list[Text]:
    """Such as `12 succeeded`, for each outcome, the most common first."""
    counts = [
        Text(f"{amount:,} {outcome_in_words(outcome)}", tone_of(outcome))
        for outcome, amount in Counter(workflow.outcomes).most_common()
    ]
    reused = workflow.reused_containers
    return counts + [Text(f"{reused:,} of them reused")] * bool(reused)


def workflow_headline(results: Results) -> list[list[Highlight]]:
    workflow = results.workflow
    return [
        *latest_run_headline(results),
        _costs(workflow),
        [*_cost_per_sample(workflow), *highlights(workflow, "wall_seconds", "cpu_seconds")],
        _savings(results),
    ]


def _cost_per_sample(workflow: Workflow) -> list[Highlight]:
    footnote = missing_from_cost_per_sample(workflow)
    return [cost._replace(footnote=footnote) for cost in highlights(workflow, "cost_per_sample")]


def _costs(workflow: Workflow) -> list[Highlight]:
    if workflow.cost is None:
        return [highlight(workflow, "cost", ": the records have no prices")]
    parts = [key for key in ("lost_cost", "reused_cost") if read(workflow, key)]
    costs = highlights(workflow, "cost", *parts)
    if workflow.runs > 1:
        costs[0] = costs[0]._replace(label=f"Cost of the {workflow.runs:,} runs")
    if workflow.cost_is_estimate:
        costs[-1] = costs[-1]._replace(qualifier=" (~ marks an estimate)")
    if unpriced := workflow.unpriced_containers:
        footnote = f"That leaves out {count(unpriced, 'container')} of unknown price"
        costs[0] = costs[0]._replace(footnote=footnote)
    return costs


def _savings(results: Results) -> list[Highlight]:
    workflow = results.workflow
    if keys := [key for key in ("saving", "trial_saving") if read(workflow, key)]:
        return [highlight(workflow, key)._replace(tone="good") for key in keys]
    if workflow.saving is not None or all(one.group != "saving" for one in results.findings):
        return []
    freed = [show(workflow, key) for key in _FREED if read(workflow, key)]
    option = (
        "--instance-types" if engine_of(results.containers[0]).has_instance_types else "--rates"
    )
    footnote = "" if results.has_prices else f"For the saving in dollars, add {option}"
    rest = "".join(f" and {amount}" for amount in freed[1:])
    return [Highlight("The changes would free", freed[0], rest, "good", footnote)] if freed else []


def record_remarks(containers: Sequence[Container]) -> Iterator[str]:
    """What the records lack, and how to add it."""
    measured = [one for one in containers if one.metrics or one.memory_peak_bytes]
    if measured and not any(one.vcpus_requested or one.ram_requested_bytes for one in measured):
        yield engine_of(measured[0]).missing_request
    if any(one.times_are_local for one in containers):
        yield "The trace's times have no zone: they are local times, though labelled UTC."


def partial_notices(results: Results) -> Iterator[Text]:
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
