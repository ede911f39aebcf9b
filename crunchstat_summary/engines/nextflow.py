"""Nextflow's directives, and a config of them for `nextflow run -c`."""

import re
import textwrap
from collections.abc import Sequence

from ..model.resources import Resource
from ..units import KIB, MIB, MINUTE
from .engine import Change, Engine, Nouns
from .settings import Setting

# Exit codes of a task that was killed by a signal, as it is for memory or for time.
_RETRY = "errorStrategy = { task.exitStatus in ((130..145) + 104) ? 'retry' : 'finish' }"


def _size(mebibytes: int) -> str:
    return f"{mebibytes}.MB" if mebibytes % KIB else f"{mebibytes // KIB}.GB"


def _time(minutes: int) -> str:
    return f"{minutes}.min" if minutes % 60 else f"{minutes // 60}.h"


class Nextflow(Engine):
    """The language of Nextflow's configs."""

    key = "nextflow"
    name = "Nextflow"
    nouns = Nouns(container="task", step="process")
    format = "nextflow"
    extensions = (".config",)
    comment_mark = "//"

    cores = Setting("cpus")
    ram = Setting("memory", unit=MIB, write=_size)
    time_limit = Setting("time", unit=MINUTE, write=_time)
    retry = "a retry"
    needs_time_limit = True

    cores_variable = "task.cpus"
    output_log = ".command.err in the task's work folder"
    missing_request = (
        "The trace doesn't say what was requested: read the run's execution_report.html, or add "
        "cpus, memory, time and attempt to trace.fields."
    )
    peak_caveat = "Nextflow counts shared pages once for each process, which may overstate that."

    def snippet(self, change: Change) -> str:
        """One `withName` block. Of several sizes, a selector can set only that with most RAM."""
        if not change.changed or change.advice.from_expression or not change.is_largest_size:
            return ""
        lines = [
            f"{value.setting} = {value.written}"
            if value.resource is Resource.CORES
            else f"{value.setting} = {{ {value.written} * {_growth(change, value.resource)} }}"
            for value in change.changed
        ]
        lines += [_RETRY, "maxRetries = 2"] if change.taken_trial else []
        body = "".join(f"    {line}\n" for line in lines)
        return f"withName: '{_pattern(change.step)}' {{\n{body}}}\n"

    def comment(self, sentences: Sequence[str]) -> str:
        """Groovy reads a Unicode escape even in a comment, where one could end the line."""
        return super().comment([sentence.replace("\\", "/") for sentence in sentences])

    def document(self, snippets: Sequence[str], remarks: Sequence[str]) -> str:
        """One `process` scope."""
        body = textwrap.indent("\n".join(snippets), "    ")
        return "\n".join([f"process {{\n{body}}}\n", *remarks])


def _growth(change: Change, resource: Resource) -> str:
    """A retry gets more, as it did before: pipelines rely on that for their largest inputs."""
    if change.taken_trial and resource is Resource.RAM:
        return f"(1 + (task.attempt - 1) * {change.taken_trial.retry_multiplier - 1:g})"
    return "task.attempt"


def _pattern(name: str) -> str:
    """A regular expression for just this name, as the inside of a Groovy string."""
    return re.sub(r"[^A-Za-z0-9_:]", lambda found: rf"\\x{{{ord(found[0]):x}}}", name)
