"""The advice as a config for `nextflow run -c`."""

import re
import textwrap

from ..engines import NEXTFLOW
from ..engines.change import Change, changes_of, comment, explanation, why_no_advice
from ..model.advice import Resource
from ..model.results import Results

# Exit codes of a task that was killed by a signal, as it is for memory or for time.
_RETRY = "errorStrategy = { task.exitStatus in ((130..145) + 104) ? 'retry' : 'finish' }"


def render(results: Results, trials: bool = False) -> str:
    """A selector for each process that should change. The rest are in comments at the end."""
    selectors, remarks = [], []
    for change in changes_of(results, trials):
        if change.engine is not NEXTFLOW:
            hint = f"{change.name}: Nextflow didn't run it: use --format {change.engine.format}."
            remarks.append(_comment([hint]))
        elif selector := snippet(change):
            selectors.append(_comment(explanation(change)) + selector)
        else:
            remarks.append(_comment(explanation(change)))
    remarks += (_comment([line]) for line in why_no_advice(results, NEXTFLOW))
    body = textwrap.indent("\n".join(selectors), "    ")
    return "\n".join([f"process {{\n{body}}}\n", *remarks])


def snippet(change: Change) -> str:
    """One `withName` block; empty where nothing changes, or where no constant would do."""
    # Of several sizes, a selector can set only one: that with most RAM.
    most_ram = change.step.recommended_per_size[0].current_ram_bytes
    is_largest = change.advice.current_ram_bytes == most_ram
    if not change.changed or change.advice.from_expression or not is_largest:
        return ""
    lines = [
        f"{value.setting} = {value.written}"
        if value.resource is Resource.CORES
        else f"{value.setting} = {{ {value.written} * {_growth(change, value.resource)} }}"
        for value in change.changed
    ]
    lines += [_RETRY, "maxRetries = 2"] if change.taken_trial else []
    body = "".join(f"    {line}\n" for line in lines)
    return f"withName: '{_pattern(change.step.name)}' {{\n{body}}}\n"


def _growth(change: Change, resource: Resource) -> str:
    """A retry gets more, as it did before: pipelines rely on that for their largest inputs."""
    if change.taken_trial and resource is Resource.RAM:
        return f"(1 + (task.attempt - 1) * {change.taken_trial.retry_multiplier - 1:g})"
    return "task.attempt"


def _pattern(name: str) -> str:
    """A regular expression for just this name, as the inside of a Groovy string."""
    return re.sub(r"[^A-Za-z0-9_:]", lambda found: rf"\\x{{{ord(found[0]):x}}}", name)


def _comment(sentences: list[str]) -> str:
    # Groovy reads a Unicode escape even in a comment, where one could end the line.
    return comment("//", [sentence.replace("\\", "/") for sentence in sentences])
