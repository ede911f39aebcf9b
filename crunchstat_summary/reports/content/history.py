"""Several runs in one report: the latest, each one's totals, and each step's cost by run."""

from collections.abc import Iterator, Sequence
from functools import partial

from ...model.container import Container
from ...model.figure import read, show
from ...model.groups import grouped
from ...model.outcomes import outcome_in_words
from ...model.results import Results
from ...model.run import Run, RunStep
from ...model.workflow import Step
from ...units import listed
from ..names import Names, nouns_of, run_labels
from .blocks import (
    Block,
    Column,
    Detail,
    Graphic,
    Highlight,
    Section,
    Text,
    remarks,
    shortened,
    table_of,
    tone_of,
)
from .columns import run_columns, workflow_columns

_MOST_RUNS, _MOST_STEPS = 15, 6
_MOST_RUN_COLUMNS, _MOST_RUN_COLUMNS_ON_A_PAGE = 3, 10


def latest_run_headline(results: Results) -> list[list[Highlight]]:
    """The line with which a history opens. The lines after it are of all runs together."""
    if len(results.runs) < 2 or not (run := results.runs[-1]).workflow:
        return []
    outcome = "of unknown outcome" if run.outcome == "unknown" else outcome_in_words(run.outcome)
    line = [Highlight("Latest run", outcome, f": {run.name}", tone_of(run.outcome))]
    if run.cost is not None:
        line.append(Highlight("Its cost", show(run, "cost")))
    if run.wall_seconds is not None:
        line.append(Highlight("Its wall time", show(run, "wall_seconds")))
    if run.reused:
        share = f" of {run.containers:,} {nouns_of(results.containers).container}s"
        worth = f", worth {show(run, 'reused_cost')}" if run.reused_cost else ""
        line.append(Highlight("It reused", f"{run.reused:,}", share + worth))
    return [line]


def mending_runs(results: Results) -> dict[Container, str]:
    """For each failure that a later run made up for, what that run is called."""
    menders = {run.run: run.mended_by for run in results.runs if run.mended_by}
    labels = run_labels(results.runs) if menders else {}
    return {
        container: labels[later]
        for container in (results.containers if menders else ())
        if (later := menders.get(container.run, {}).get(container.name)) and later in labels
    }


def runs_section(results: Results, detail: Detail) -> Iterator[Section]:
    """A row for each run, the latest first."""
    if len(results.runs) > 1:
        runs, rest = shortened(results.runs[::-1], _MOST_RUNS, "earlier run", detail)
        table = table_of("run", runs, run_columns(results.runs, detail), detail)
        medians = "" if _has_table_of_workflows(results, detail) else _medians(results)
        yield Section("runs", "Runs", [table, rest, remarks(medians)])


def _has_table_of_workflows(results: Results, detail: Detail) -> bool:
    """The row of a lone workflow would repeat the headline."""
    return len(results.workflows) > (1 if detail <= Detail.USUAL else 0)


def _medians(results: Results) -> str:
    facts = [
        f"{verb} {show(workflow, key)}"
        for workflow in results.workflows
        for verb, key in (("cost", "median_run_cost"), ("took", "median_run_seconds"))
        if read(workflow, key) is not None
    ]
    return f"The median run {listed(facts)}." if facts else ""


def history_sections(results: Results, names: Names, detail: Detail) -> Iterator[Section]:
    """Each workflow's totals, each step by run, and on a page the trend."""
    if _has_table_of_workflows(results, detail):
        table = table_of("workflow", results.workflows, workflow_columns(), detail)
        yield Section("workflows", "Workflows", [table])
    if len(results.runs) > 1:
        yield from _steps_by_run(results, names, detail)
        if detail is Detail.PAGE:
            yield Section("trend", "Cost and time of each run", [Graphic("trend")])


def _steps_by_run(results: Results, names: Names, detail: Detail) -> Iterator[Section]:
    """A table for each workflow that ran more than once, with a column for its latest runs."""
    most = _MOST_RUN_COLUMNS_ON_A_PAGE if detail is Detail.PAGE else _MOST_RUN_COLUMNS
    key = "cost" if any(step.cost for step in results.steps) else "run_seconds"
    noun = nouns_of(results.containers).step
    steps_of = grouped(results.steps, lambda step: step.workflow)
    blocks: list[Block] = []
    for workflow, runs in grouped(results.runs[::-1], lambda run: run.workflow).items():
        if len(runs) < 2 or not any(run.steps for run in runs):
            continue
        steps = steps_of.get(workflow, [])
        ran = {
            step.name for run in runs[:most] for step in run.steps if step.reused < step.containers
        }
        steps = sorted(steps, key=lambda step: step.name not in ran)
        most_steps = min(_MOST_STEPS, len(ran)) if len(steps) > _MOST_STEPS + 2 else len(steps)
        shown, rest = shortened(steps, most_steps, noun, detail)
        columns = [
            Column[Step](
                noun.capitalize(), lambda step: Text(names.of(step.workflow, step.name)), True
            ),
            *_run_columns(runs[:most], key),
        ]
        blocks += [table_of(noun, shown, columns, detail), rest]
    if blocks:
        what = "cost" if key == "cost" else "run time"
        yield Section("history", f"Each {noun}'s {what} by run", blocks)


def _run_columns(runs: Sequence[Run], key: str) -> Iterator[Column[Step]]:
    for run in runs:
        heading = f"{run.started_at:%Y-%m-%d %H:%M}" if run.started_at else run.name
        cell = partial(_step_in_run, {step.name: step for step in run.steps}, key)
        yield Column(heading, cell, meaning=run.name)


def _step_in_run(steps: dict[str, RunStep], key: str, row: Step) -> Text:
    if not (step := steps.get(row.name)):
        return Text("not run")
    if step.reused == step.containers:
        return Text("reused", value=0)
    notes = [f"{step.reused:,} of {step.containers:,} reused"] if step.reused else []
    return Text(show(step, key), notes=notes, value=read(step, key))
