"""Which of a task's readings can be true.

Nextflow's wrapper samples the processes below the script. Where it can't see the program, as in
another process namespace, it measures a shell. Its CPU figure is now and then far too high.
"""

from collections.abc import Sequence

from msgspec import Struct

from ...units import GIB, MIB, duration, size
from .fields import Task

LEAST_SAMPLED_SECONDS = 5  # memory is sampled once a second at first

_ROUNDING = 1.1  # of two sizes that are written for people
_LARGEST_MEMORY_BYTES = 8192 * GIB
_MOST_CORES = 256
_MANY_CORES = 32  # above this, use must be in line with the request or with the other tasks
_TIMES_THE_REQUEST, _TIMES_THE_USUAL = 2, 10
_SHELL_BYTES = 4 * MIB
_LAUNCHER_BYTES = 64 * MIB  # such as the client of a container engine
_IDLE_CORES, _BUSY_CORES = 0.01, 0.5
_LEAST_IDLE_SECONDS = 10


class Readings(Struct, frozen=True, gc=False):
    """A task's mean cores and peak memory, and a clause on each reading that is left out."""

    cores: float | None
    peak: int | None
    discarded: Sequence[str] = ()


def usual_cores(process: Sequence[Task]) -> float | None:
    """The lower median of its tasks' use of cores."""
    used = sorted(task.cores_used for task in process if task.cores_used)
    return used[(len(used) - 1) // 2] if used else None


def believable(task: Task, usual: float | None) -> Readings:
    """Its readings, but for those that can't be true. `usual` is its process's use of cores."""
    if idle := _why_only_a_wrapper(task):
        return Readings(None, None, [idle])
    wrong_cores = _why_not_its_cores(task, usual)
    wrong_peak = _why_not_its_peak(task)
    if not wrong_cores and not wrong_peak:
        return Readings(task.cores_used, task.peak)
    return Readings(
        None if wrong_cores else task.cores_used,
        None if wrong_peak else task.peak,
        [clause for clause in (wrong_peak, wrong_cores) if clause],
    )


def _why_only_a_wrapper(task: Task) -> str | None:
    peak, cores, seconds = task.peak, task.cores_used, task.realtime or 0
    if not peak or peak > _LAUNCHER_BYTES or cores is None or cores >= _IDLE_CORES:
        return None
    if seconds < _LEAST_IDLE_SECONDS:
        return None
    return f"only its wrapper was measured, at {size(peak)} and no CPU for {duration(seconds)}"


def _why_not_its_peak(task: Task) -> str | None:
    peak, cores = task.peak, task.cores_used or 0
    if not peak:
        return None
    if task.virtual_peak and peak > _ROUNDING * task.virtual_peak:
        return f"its peak of {size(peak)} is above its own virtual size"
    if peak > _LARGEST_MEMORY_BYTES and peak > _TIMES_THE_REQUEST * (task.memory or 0):
        return f"its peak of {size(peak)} is more than a machine has"
    was_sampled = (task.realtime or 0) >= LEAST_SAMPLED_SECONDS
    if peak <= _SHELL_BYTES and cores >= _BUSY_CORES and was_sampled:
        return f"its peak of {size(peak)} is that of its wrapper, not of the program that was busy"
    return None


def _why_not_its_cores(task: Task, usual: float | None) -> str | None:
    cores = task.cores_used or 0
    if cores <= _MANY_CORES or cores <= _TIMES_THE_REQUEST * (task.cpus or 0):
        return None
    if cores > _MOST_CORES:
        return f"its mean of {cores:,.0f} cores is more than its machine can have had"
    if usual and cores > _TIMES_THE_USUAL * usual:
        return f"its mean of {cores:,.0f} cores is over ten times that of its process's other tasks"
    return None
