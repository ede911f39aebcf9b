"""The command that runs some tasks of an array again, with more memory."""

import math
import shlex
from collections.abc import Sequence

from ...model.container import Container
from ...model.groups import grouped
from ...units import MIB
from .options import write_size


def rerun_command(jobs: Sequence[Container], ram_bytes: int) -> str | None:
    """For those that are tasks of the latest array. Its options override the script's."""
    tasks = (job for job in jobs if job.array_index is not None)
    arrays = grouped(tasks, lambda task: (task.uuid or "").partition("_")[0].zfill(12))
    if not arrays:
        return None
    latest = arrays[max(arrays)]
    first = latest[0]
    option = "--mem-per-cpu" if first.ram_per_core else "--mem"
    shares = (first.vcpus_requested if first.ram_per_core else first.nodes) or 1
    ram = write_size(math.ceil(ram_bytes / shares / MIB))
    indices = _ranges(sorted({task.array_index or 0 for task in latest}))
    return f"sbatch --array={indices} {option}={ram} {shlex.quote(first.script or 'SCRIPT')}"


def _ranges(indices: Sequence[int]) -> str:
    """Sorted numbers as `3,7-9`."""
    runs = grouped(enumerate(indices), lambda pair: pair[1] - pair[0]).values()
    return ",".join(f"{run[0][1]}-{run[-1][1]}" if run[1:] else str(run[0][1]) for run in runs)
