"""Nextflow's directives, and a config of them for `nextflow run -c`."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from ..model.resources import Resource
from ..units import GIB, KIB, MIB, MINUTE, round_up
from .engine import Change, Engine, Nouns
from .settings import Setting

# Exit codes of a task that was killed by a signal, as it is for memory or for time.
_RETRY = "errorStrategy = { task.exitStatus in ((130..145) + 104) ? 'retry' : 'finish' }"
# It silently leaves out splice sites, below a threshold of memory.
_DEPENDS_ON_ITS_RAM = r"(?i)hisat2?_?(build|index)|(build|make)_?hisat"


def _size(mebibytes: int) -> str:
    return f"{mebibytes}.MB" if mebibytes % KIB else f"{mebibytes // KIB}.GB"


def _time(minutes: int) -> str:
    return f"{minutes}.min" if minutes % 60 else f"{minutes // 60}.h"


class NextflowConfig(Engine):
    """The language of Nextflow's configs."""

    key = "nextflow"
    name = "Nextflow"
    nouns = Nouns(container="task", step="process")
    format = "nextflow"
    extensions = (".config",)
    comment_mark = "//"

    cores = Setting("cpus")
    # Scripts make heaps of it: they take 1 GB off, cut it to whole GB, or print fractions.
    ram = Setting("memory", unit=MIB, write=_size, step=KIB, least=2 * KIB)
    time_limit = Setting("time", unit=MINUTE, write=_time)
    retry = "a retry"
    needs_time_limit = True
    replaces_settings = True
    ram_margin = 1.25  # no sample is taken at the exit, and they are up to 30 seconds apart

    cores_variable = "task.cpus"
    output_log = ".command.err in the task's work folder"
    missing_request = (
        "The trace doesn't say what was requested: read the run's execution_report.html, or add "
        "cpus, memory, time and attempt to trace.fields."
    )
    peak_caveat = "Nextflow counts shared pages once for each process, which may overstate that."

    def depends_on_its_ram(self, step: str) -> bool:
        """Whether the process builds an index for HISAT2."""
        return bool(re.search(_DEPENDS_ON_ITS_RAM, step.rpartition(":")[2]))

    def reconciled(self, changes: Sequence[Change], others: Sequence[str]) -> list[Change]:
        """One block for a process, without the settings that would reach another process."""
        blocks: dict[str, Change] = {}
        for change in changes:
            if not change.advice.from_expression:  # two pipelines may have a process of one name
                blocks[change.step] = _safe_for_both(blocks.get(change.step, change), change)
        own_settings = dict.fromkeys(
            [*others, *(change.step for change in changes)], frozenset[Resource]()
        )
        own_settings |= {step: frozenset(_amounts(block)) for step, block in blocks.items()}
        # A name that is longer comes first, since what it withholds is open to a shorter one.
        for step in sorted((step for step in blocks if ":" not in step), key=len, reverse=True):
            withheld = {
                resource: f"Some of its settings are left out, since they would reach {other} too."
                for other in _reached_by(step, own_settings)
                if other not in blocks or _may_be_alias(blocks[other], of=blocks[step])
                for resource in own_settings[step] - own_settings[other]
            }
            blocks[step] = replace(blocks[step], withheld=withheld)
            own_settings[step] -= withheld.keys()
        return [*blocks.values(), *(change for change in changes if change.advice.from_expression)]

    def snippet(self, change: Change) -> str:
        """A `withName` block with all its values, since a config replaces the one before it."""
        amounts = {} if change.advice.from_expression else _amounts(change)
        lines = [
            _directive(change, resource, setting, amounts[resource])
            for resource in Resource
            if resource in amounts and (setting := self.setting_for(resource))
        ]
        if not lines:
            return ""
        lines += (
            [_RETRY, "maxRetries = 2"] if change.taken_trial or change.advice.needs_retry else []
        )
        body = "".join(f"    {line}\n" for line in lines)
        return f"withName: '{_pattern(change.step)}' {{\n{body}}}\n"

    def comment(self, sentences: Sequence[str]) -> str:
        """Groovy reads a Unicode escape even in a comment, where one could end the line."""
        return super().comment([sentence.replace("\\", "/") for sentence in sentences])

    def document(self, snippets: Sequence[str], remarks: Sequence[str]) -> str:
        """One `process` scope."""
        body = textwrap.indent("\n".join(snippets), "    ")
        return "\n".join([f"process {{\n{body}}}\n", *remarks])


def _amounts(change: Change) -> dict[Resource, int]:
    """What its block sets, changed or not."""
    advice = change.advice
    amounts = {
        Resource.CORES: advice.vcpus,
        Resource.RAM: advice.ram_bytes and round_up(advice.ram_bytes, GIB),
        Resource.TIME: advice.time_limit_seconds or advice.current_time_limit_seconds,
    }
    return {key: amount for key, amount in amounts.items() if amount and key not in change.withheld}


def _safe_for_both(first: Change, second: Change) -> Change:
    """The higher of each value. One that either lacks can't be set for both."""
    if first is second:
        return first
    ours, theirs = _amounts(first), _amounts(second)
    most = {key: max(ours[key], theirs[key]) for key in ours.keys() & theirs.keys()}
    return replace(first, advice=first.advice.with_amounts(most))


def _reached_by(simple_name: str, processes: Iterable[str]) -> Iterator[str]:
    """A simple name also selects every qualified process of that name, and every alias of it.

    No record says which are aliases, but their names mostly hold the one that they stand for.
    """
    for process in processes:
        if process != simple_name and simple_name.lower() in process.rpartition(":")[2].lower():
            yield process


def _may_be_alias(other: Change, of: Change) -> bool:
    """An alias inherits every limit, so a process that is known to lack one of them is none."""
    ours, theirs = of.advice, other.advice
    limits = [
        (ours.current_ram_bytes, theirs.current_ram_bytes),
        (ours.current_time_limit_seconds, theirs.current_time_limit_seconds),
    ]
    is_on_record = theirs.current_vcpus is not None
    return not (is_on_record and any(limit and not inherited for limit, inherited in limits))


def _directive(change: Change, resource: Resource, setting: Setting, amount: int) -> str:
    """A retry gets more, as it did before: pipelines rely on that for their largest inputs."""
    value, growth = setting.write(setting.in_units(amount)), "task.attempt"
    if resource is Resource.CORES and not change.advice.cores_grow_with_attempt:
        return f"{setting} = {value}"
    if resource is Resource.TIME and change.advice.time_is_fixed:
        return f"{setting} = {value}"
    if resource is Resource.RAM and change.taken_trial and change.taken_trial.retry_multiplier > 2:
        growth = f"(1 + (task.attempt - 1) * {change.taken_trial.retry_multiplier - 1:g})"
    return f"{setting} = {{ {value} * {growth} }}"


def _pattern(name: str) -> str:
    """A regular expression for just this name, as the inside of a Groovy string."""
    return re.sub(r"[^A-Za-z0-9_:]", lambda found: rf"\\x{{{ord(found[0]):x}}}", name)
