"""How to run some tasks of an array again, with more memory or time."""

import math
import shlex
from collections.abc import Sequence

from ...model.container import Container
from ...model.groups import grouped
from ...model.resources import Resource
from ...units import MIB, MINUTE
from ...untrusted import clean
from .options import MEMORY_OPTIONS, options_in, write_size, write_time

# A rerun has its own tasks, and nothing left to wait for.
_DROPPED = {"array", "begin", "deadline", "dependency", "hold", "parsable"}
# Those whose values are single words, and no place for a secret.
_REPEATABLE = {
    *MEMORY_OPTIONS,
    *("account", "cpus-per-task", "error", "gpus", "gres", "job-name", "nodes", "ntasks"),
    *("output", "partition", "qos", "requeue", "time"),
}
_RAISED = {Resource.RAM: MEMORY_OPTIONS, Resource.TIME: ("time",)}


def how_to_rerun(jobs: Sequence[Container], resource: Resource, amount: int) -> str | None:
    """For those that are tasks of the latest array. Its options override the script's."""
    tasks = (job for job in jobs if job.array_index is not None)
    arrays = grouped(tasks, lambda task: (task.uuid or "").partition("_")[0].zfill(12))
    if not arrays:
        return None
    latest = arrays[max(arrays)]
    first = latest[0]
    indices = _ranges(sorted({task.array_index or 0 for task in latest}))
    new = f"--array={indices} {_option(first, resource, amount)}"
    if not first.submitted_with:
        return f"repeat their sbatch command, with `{new}` in place of its own"
    kept = (
        word
        for word in first.submitted_with.split()
        if word.partition("=")[0].removeprefix("--") not in _RAISED[resource]
    )
    return f"use `sbatch {new} {' '.join(kept)}` in the folder that they were submitted from"


def repeatable_part(arguments: str) -> str | None:
    """The options and the script that a rerun keeps, or None if they can't all be shown exactly.

    Slurm keeps no quotes, and a script's own arguments may be secrets of any shape.
    """
    given = [option for option in options_in(arguments) if option.name not in _DROPPED]
    if not given:
        return None
    *options, script = given
    if script.name or any(option.name not in _REPEATABLE for option in options):
        return None
    words = [f"--{option.name}={option.value}".removesuffix("=") for option in options]
    command = " ".join([*words, script.value])
    is_whole = not arguments[script.end :].strip()
    is_plain = command == clean(shlex.join([*words, script.value]))
    return command if is_whole and is_plain else None


def _option(job: Container, resource: Resource, amount: int) -> str:
    """The option for that amount, in the terms in which the job asked."""
    if resource is Resource.TIME:
        return f"--time={write_time(math.ceil(amount / MINUTE))}"
    name, shares = _memory_terms(job)
    return f"{name}={write_size(math.ceil(amount / (shares or 1) / MIB))}"


def _memory_terms(job: Container) -> tuple[str, int | None]:
    """The option with which it asked for memory, and what that is multiplied by."""
    if job.ram_per_gpu and job.gpu_requested:
        return "--mem-per-gpu", job.gpu_requested.devices
    return ("--mem-per-cpu", job.vcpus_requested) if job.ram_per_core else ("--mem", job.nodes)


def _ranges(indices: Sequence[int]) -> str:
    """Sorted numbers as `3,7-9`."""
    runs = grouped(enumerate(indices), lambda pair: pair[1] - pair[0]).values()
    return ",".join(f"{run[0][1]}-{run[-1][1]}" if run[1:] else str(run[0][1]) for run in runs)
