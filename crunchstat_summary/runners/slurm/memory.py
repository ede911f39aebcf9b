"""The most memory that a job held at once, from the peaks of its steps and their tasks."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from ...model.arithmetic import known
from ...units import GIB
from .jobs import Job, JobStep

Amount = Callable[[JobStep], int]

_MOST_BYTES_ON_A_NODE = 64 * 1024 * GIB
_FILLED_SHARE = 0.9  # of a job's time: steps that add up to this much followed one another


class Memory(NamedTuple):
    """What a job's steps show of its memory."""

    peak_bytes: int | None = None
    least_bytes: int | None = None  # what it is sure to have held, even if the peak is unknown
    rounding_bytes: int = 0
    lacks_columns: bool = False  # it was measured, but the dump can't add up its tasks or steps
    impossible_bytes: int | None = None  # a reading that is left out


def memory_of(job: Job) -> Memory:
    """The sum over the steps that ran together, and over the tasks of each."""
    measured = [step for step in job.steps if _least(step)]
    # The step that adopts stray processes says nothing of a job whose own steps have no figure.
    if all(step.id == "extern" for step in measured):
        return Memory()
    least = max(map(_least, measured))
    if least > _MOST_BYTES_ON_A_NODE * (job.nodes or 1):
        return Memory(impossible_bytes=least)
    is_added_up = all(step.all_tasks or step.id == "extern" for step in measured)
    if not is_added_up or (peak := at_once(job, measured, _least)) is None:
        return Memory(least_bytes=least, lacks_columns=True)
    # Peaks may come at different times, so their sum alone doesn't show that it passed its limit.
    largest = max(step.largest_task.amount if step.largest_task else 0 for step in measured)
    if job.ram_bytes and 0 < largest <= job.ram_bytes:
        peak = min(peak, job.ram_bytes)
    return Memory(peak, min(least, peak), at_once(job, measured, _rounding) or 0)


def _least(step: JobStep) -> int:
    reading = step.all_tasks or step.largest_task
    return reading.amount if reading else 0


def _rounding(step: JobStep) -> int:
    return step.all_tasks.rounding if step.all_tasks else 0


def at_once(job: Job, steps: Sequence[JobStep], amount: Amount) -> int | None:
    """The highest sum of an amount over steps that ran together; None if the dump can't tell."""
    inner = [step for step in steps if not step.is_wrapper]
    around = sum(amount(step) for step in steps if step.is_wrapper)
    if len(inner) < 2:
        return around + sum(map(amount, inner))
    if all(step.start for step in inner):
        return around + _highest_sum(inner, amount)
    lengths = sorted(known(step.elapsed for step in inner))
    if len(lengths) < len(inner) or job.elapsed is None:
        return None
    if lengths[0] + lengths[1] > job.elapsed + 1:
        return around + sum(map(amount, inner))
    took_all_cores = all(step.cores and step.cores == job.cores for step in inner)
    least_seconds = 0 if took_all_cores else _FILLED_SHARE * job.elapsed
    if least_seconds <= sum(lengths) <= job.elapsed + len(inner):
        return around + max(map(amount, inner))
    return None


def _highest_sum(steps: Sequence[JobStep], amount: Amount) -> int:
    """A step that starts in the second in which another ends is taken to follow it."""
    changes: list[tuple[float, int, int, int]] = []  # the time, two keys of order, the amount
    for step in steps:
        start = step.start or 0
        if step.end == start:  # it comes and goes between those that end and those that start
            changes += [(start, 1, len(changes), amount(step))]
            changes += [(start, 1, len(changes), -amount(step))]
        else:
            changes += [
                (start, 2, 0, amount(step)),
                (step.end or float("inf"), 0, 0, -amount(step)),
            ]
    return max(accumulate(change[-1] for change in sorted(changes)))
