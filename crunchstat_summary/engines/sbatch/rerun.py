"""The command that runs some tasks of an array again, with more memory."""

import math
import shlex
from collections.abc import Sequence

from ...model.container import Container
from ...model.groups import grouped
from ...units import MIB
from ...untrusted import clean_output, secrets_of
from .options import MEMORY_OPTIONS, options_in, write_size

# A rerun has its own tasks and memory, and nothing left to wait for.
_NOT_REPEATED = {"array", *MEMORY_OPTIONS, "begin", "deadline", "dependency", "hold"}


def rerun_command(jobs: Sequence[Container], ram_bytes: int) -> str | None:
    """For those that are tasks of the latest array. Its options override the script's."""
    tasks = (job for job in jobs if job.array_index is not None)
    arrays = grouped(tasks, lambda task: (task.uuid or "").partition("_")[0].zfill(12))
    if not arrays:
        return None
    latest = arrays[max(arrays)]
    first = latest[0]
    option, shares = _memory_terms(first)
    ram = write_size(math.ceil(ram_bytes / (shares or 1) / MIB))
    indices = _ranges(sorted({task.array_index or 0 for task in latest}))
    rest = first.submitted_with or shlex.quote(first.script or "SCRIPT")
    return f"sbatch --array={indices} {option}={ram} {rest}"


def repeatable_part(arguments: str) -> str:
    """The arguments of `sbatch` that a rerun keeps, quoted for a shell and without secrets."""
    words: list[str] = []
    ending, position = ["SCRIPT"], 0  # without an operand, the script came through a pipe
    for option in options_in(arguments):
        if option.name == "wrap":  # Slurm keeps no quotes, so nothing tells where its value ends
            ending = ["--wrap", "COMMAND"]
            break
        if not option.name:
            ending = [option.value, *arguments[option.end :].split()]
            break
        if option.name not in _NOT_REPEATED:
            flag = arguments[position : option.start].lstrip()
            words += [flag.strip(), option.value] if flag.endswith(" ") else [flag + option.value]
        position = option.end
    words += ending
    return clean_output(shlex.join(words), secrets_of(words, {}), is_cut=False)


def _memory_terms(job: Container) -> tuple[str, int | None]:
    """The option with which it asked for memory, and what that is multiplied by."""
    if job.ram_per_gpu and job.gpu_requested:
        return "--mem-per-gpu", job.gpu_requested.devices
    return ("--mem-per-cpu", job.vcpus_requested) if job.ram_per_core else ("--mem", job.nodes)


def _ranges(indices: Sequence[int]) -> str:
    """Sorted numbers as `3,7-9`."""
    runs = grouped(enumerate(indices), lambda pair: pair[1] - pair[0]).values()
    return ",".join(f"{run[0][1]}-{run[-1][1]}" if run[1:] else str(run[0][1]) for run in runs)
