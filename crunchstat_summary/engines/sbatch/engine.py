"""Slurm's `#SBATCH` lines, in the terms in which a job asked for its resources."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ...model.resources import Resource
from ...units import MIB, MINUTE
from ..engine import Change, Engine, Nouns, Patch
from ..settings import Setting, Value
from .options import DIRECTIVE, write_size, write_time

if TYPE_CHECKING:
    from ...model.advice import Recommendation
    from ...model.container import Container

RAM_PER_CORE = Setting("--mem-per-cpu", unit=MIB, write=write_size)
RAM_PER_GPU = Setting("--mem-per-gpu", unit=MIB, write=write_size)
_HOW_TO_PASTE = (
    "Put these in place of the script's own lines, as sbatch refuses --mem beside --mem-per-cpu.",
    "--cpus-per-task is for a job of one task, so leave it out where --ntasks asks for the cores.",
    "--format patch --workflow SCRIPT sees to both.",
)


class Sbatch(Engine):
    """The language of batch scripts."""

    key = "slurm"
    name = "Slurm"
    nouns = Nouns(container="job")
    format = "sbatch"
    extensions = (".sbatch",)

    cores = Setting("--cpus-per-task")
    ram = Setting("--mem", unit=MIB, write=write_size, step=16)
    time_limit = Setting("--time", unit=MINUTE, write=write_time)
    needs_time_limit = True
    has_patch = True
    ram_margin = 1.25  # memory is polled, as a rule every 30 seconds

    cores_variable = "$SLURM_CPUS_PER_TASK"
    output_log = "the job's output file"
    missing_request = "The dump doesn't say what was requested: add ReqMem and AllocCPUS to it."
    peak_caveat = "Slurm may count shared pages once for each process, which would overstate that."

    def values(self, advice: "Recommendation", is_runner: bool) -> list[Value]:
        """Advice is for the whole job, and memory is asked for by the node, core or GPU."""
        values = super().values(advice, is_runner)
        return [
            _in_its_terms(value, advice) if value.resource is Resource.RAM else value
            for value in values
        ]

    def snippet(self, change: Change) -> str:
        """A line for each new value. New cores come with memory, whose default may follow them."""
        changed = {value.resource for value in change.changed}
        shown = changed | {Resource.RAM} if Resource.CORES in changed else changed
        values = (value for value in change.values if value.resource in shown)
        return "".join(f"{DIRECTIVE} {value.setting}={value.written}\n" for value in values)

    def document(self, snippets: Sequence[str], remarks: Sequence[str]) -> str:
        """The lines of each step, under a note on where they go."""
        note = [self.comment(_HOW_TO_PASTE)] if snippets else []
        return "\n".join([*note, *snippets, *remarks]) or self.comment(["No job here is Slurm's."])

    def how_to_rerun(
        self, jobs: Sequence["Container"], resource: Resource, amount: int
    ) -> str | None:
        """`sbatch --array` with just those of them that are tasks of the latest array."""
        from .rerun import how_to_rerun

        return how_to_rerun(jobs, resource, amount)

    def is_workflow(self, path: str) -> bool:
        """Whether it has a directive near its top."""
        with suppress(OSError, ValueError):
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    return f"\n{DIRECTIVE}".encode() in file.read(MIB)
        return False

    def changes_in(
        self, workflow: str, changes: Sequence[Change], containers: Sequence["Container"]
    ) -> Sequence[Change]:
        """One for each step that ran the script, even if there is no advice on it."""
        from .matching import changes_in

        return changes_in(workflow, changes, containers, self)

    def patch(self, changes: Sequence[Change], workflow: str) -> Patch:
        """The changes as a diff of the script's directives."""
        from .patch import patch

        return patch(changes, workflow)


def _in_its_terms(value: Value, advice: "Recommendation") -> Value:
    if advice.ram_per_gpu and advice.gpus:
        setting, shares_now, shares = RAM_PER_GPU, advice.gpus, advice.gpus
    elif advice.ram_per_core and advice.current_vcpus and advice.vcpus:
        setting, shares_now, shares = RAM_PER_CORE, advice.current_vcpus, advice.vcpus
    else:
        setting, shares_now, shares = value.setting, advice.nodes or 1, advice.nodes or 1
    now = value.now and -(-value.now // shares_now)
    return Value(Resource.RAM, setting, now, -(-value.advised // shares))
