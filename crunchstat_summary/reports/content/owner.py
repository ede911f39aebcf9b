"""A workflow owner's questions: what a sample costs, why it took so long, and how runs compare."""

from collections.abc import Iterator

from ...model.arithmetic import total
from ...model.figure import show
from ...model.results import Results
from ...units import count, duration, listed, percent
from ..names import Names
from .blocks import Detail, Graphic, Lines, Section, Text, remarks, shortened, table_of
from .columns import path_columns, run_columns, sample_columns, workflow_columns

_MOST_SAMPLES, _MOST_STAGES, _MOST_RUNS = 12, 15, 15


def samples_section(results: Results, detail: Detail) -> Iterator[Section]:
    if not results.samples:
        if why := results.workflow.why_no_samples:
            yield Section("samples", "", [remarks(f"There is no cost per sample: {why}.")])
        return
    ordered = sorted(
        results.samples,
        key=lambda one: (one.finished is True, -(one.cost or 0), -(one.run_seconds or 0)),
    )
    samples, rest = shortened(ordered, _MOST_SAMPLES, "sample", detail)
    table = table_of("sample", samples, sample_columns(results.samples), detail)
    yield Section("samples", "Samples", [Lines([Text(_one_more(results))]), table, rest])


def _one_more(results: Results) -> str:
    workflow, finished = results.workflow, sum(one.finished is True for one in results.samples)
    sentences = [f"{finished:,} of {count(len(results.samples), 'sample')} finished."]
    if workflow.cost_per_sample is not None:
        least, most = (show(workflow, f"cost_per_sample_{end}") for end in ("min", "max"))
        spread = f", and those cost from {least} to {most}" if least != most else ""
        sentences = [
            f"{sentences[0][:-1]}{spread}.",
            f"One more would cost about {show(workflow, 'cost_per_sample').lstrip('~')}.",
        ]
    if workflow.shared_cost:
        sentences.append(f"Work for no single sample cost {show(workflow, 'shared_cost')}.")
    if workflow.unlinked_cost:
        unlinked = show(workflow, "unlinked_cost")
        sentences.append(f"Work for {unlinked} can't be traced to its samples, and is left out.")
    return " ".join(sentences)


def critical_path_section(results: Results, names: Names, detail: Detail) -> Iterator[Section]:
    workflow, path = results.workflow, results.workflow.critical_path
    if len(path) < 2 or all(one.step != workflow.critical_step for one in path):
        return
    parts = {
        "running": total(stage.run_seconds for stage in path),
        "waiting": total(stage.wait_seconds for stage in path),
        "setup": total(stage.setup_seconds for stage in path),
        "lost attempts": total(stage.lost_seconds for stage in path),
    }
    whole = total(parts.values()) or 1
    split = listed([f"{duration(seconds)} of {name}" for name, seconds in parts.items() if seconds])
    slowest = [one for one in path if one.step == workflow.critical_step]
    seconds, step = sum(one.seconds for one in slowest), names.of(None, slowest[0].step)
    was_waiting = 2 * sum(one.wait_seconds or 0 for one in slowest) > seconds
    remedy = "most of it waiting for a machine" if was_waiting else "so speed it up first"
    whose = "the latest run's" if workflow.runs > 1 else "the"
    sentences = [
        f"This chain set {whose} wall time, with {split}.",
        f"The step {step} took {percent(seconds / whole)} of that, {remedy}.",
        "The chain is an estimate, from when containers started and ended."
        * bool(workflow.critical_path_is_estimate),
    ]
    stages, rest = shortened(path, _MOST_STAGES, "stage", detail)
    table = table_of("stage", stages, path_columns(names), detail)
    lead = Lines([Text(" ".join(sentences).strip())])
    yield Section("path", "Critical path", [lead, table, rest])


def history_sections(results: Results, detail: Detail) -> Iterator[Section]:
    if results.workflows:
        table = table_of("workflow", results.workflows, workflow_columns(), detail)
        yield Section("workflows", "Workflows", [table])
    if len(results.runs) > 1:
        runs, rest = shortened(results.runs[::-1], _MOST_RUNS, "earlier run", detail)
        table = table_of("run", runs, run_columns(results.runs), detail)
        yield Section("runs", "Runs", [table, rest])
        if detail is Detail.PAGE:
            yield Section("trend", "Cost and time of each run", [Graphic("trend")])
