"""One step's work in two reports, made comparable.

A bill falls when work is reused, fails early or has smaller inputs, though no tool got faster. So
this counts the work that was finished, reused or not, and the same amount of it on both sides.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..model.arithmetic import known, product, ratio, rounded, total, whole_total
from ..model.comparison import Basis, Difference, LikeForLike
from ..model.container import Container
from ..model.figure import read
from ..model.groups import by_request, grouped
from ..units import MINUTE

BRIEF_SECONDS = MINUTE  # a step this short often leaves no samples, and moves no total
_SUMMED = ("cost", "run_seconds", "cpu_seconds")


class StepWork(NamedTuple):
    """What one report's step finished."""

    done: list[Container]  # the last attempts
    unfinished_samples: frozenset[str]  # in the whole workflow
    samples_with_failures: frozenset[str | None]  # in this step


def work_of(members: Sequence[Container], unfinished_samples: frozenset[str]) -> StepWork:
    """The work of a step's containers. A log that doesn't say how it ended counts as finished."""
    lasts = [attempts[-1] for attempts in by_request(members)]
    ends = grouped(lasts, lambda last: last.outcome in ("succeeded", "unknown"))
    failed = frozenset(container.sample for container in ends.get(False, ()))
    return StepWork(ends.get(True, []), unfinished_samples, failed)


def like_for_like(before: StepWork, after: StepWork) -> LikeForLike | None:
    """By the samples that both have, or else scaled by input size, samples or containers."""
    if not before.done or not after.done:
        return None
    if shared := _shared_samples(before, after):
        old, new = (
            [container for container in side.done if container.sample in shared]
            for side in (before, after)
        )
        return _compared(old, new, "same_samples", samples=len(shared))
    old, new = map(_of_whole_samples, (before, after))
    measures: dict[Basis, Callable[[Sequence[Container]], int | None]] = {
        "input_size": _input_bytes,
        "sample_count": _sample_count,
    }
    for basis, measure in measures.items():
        old_amount, new_amount = measure(old), measure(new)
        if old_amount and new_amount:
            return _compared(old, new, basis, scale=new_amount / old_amount)
    return _compared(old, new, "container_count", scale=len(new) / len(old))


def one_sided(before: StepWork, after: StepWork) -> LikeForLike:
    """The work of a step that was added or removed, beside nothing."""
    return _compared(before.done, after.done, None)


def summed(steps: Sequence[LikeForLike]) -> LikeForLike:
    """Several steps together. A sum that would leave out a part of one side is unknown."""
    whole = LikeForLike(cost_is_estimate=any(step.cost_is_estimate for step in steps))
    for key in _SUMMED:
        parts: list[Difference] = [read(step, key) for step in steps]
        if key == "cpu_seconds":
            parts = [part for part in parts if known([part.baseline, part.current])]
        if all(part.change is not None for part in parts):
            sides = total(part.baseline for part in parts), total(part.current for part in parts)
            setattr(whole, key, Difference.between(*sides))
    peaks = [step.memory_peak_bytes for step in steps]
    whole.memory_peak_bytes = Difference.between(
        max(known(peak.baseline for peak in peaks), default=None),
        max(known(peak.current for peak in peaks), default=None),
    )
    return whole


def _shared_samples(before: StepWork, after: StepWork) -> set[str | None]:
    """The samples for which both did all of the step, once, from inputs of one size."""
    if any(len({container.run for container in side.done}) > 1 for side in (before, after)):
        return set()
    old, new = (grouped(side.done, lambda each: each.sample) for side in (before, after))
    unfinished = before.unfinished_samples | after.unfinished_samples
    failed = before.samples_with_failures | after.samples_with_failures

    def is_alike(sample: str | None) -> bool:
        sizes = known(side[sample][0].sample_input_bytes for side in (old, new))
        # A sample that broke off may have had only some of its shards.
        is_whole = sample not in unfinished or len(old[sample]) == len(new[sample])
        return is_whole and len(set(sizes)) < 2

    return set(filter(is_alike, (old.keys() & new.keys()) - failed - {None}))


def _of_whole_samples(work: StepWork) -> list[Container]:
    whole = [each for each in work.done if each.sample not in work.unfinished_samples]
    return whole or work.done


def _input_bytes(work: Sequence[Container]) -> int | None:
    """What its samples started from, or for work that has no samples, what it read."""
    if all(container.sample for container in work):
        sizes = list({(each.run, each.sample): each.sample_input_bytes for each in work}.values())
    else:
        sizes = [container.input_bytes for container in work]
    return None if None in sizes else whole_total(sizes)


def _sample_count(work: Sequence[Container]) -> int | None:
    samples = {(container.run, container.sample) for container in work}
    return len(samples) if all(sample for _, sample in samples) else None


def _compared(
    old: Sequence[Container],
    new: Sequence[Container],
    basis: Basis | None,
    scale: float = 1.0,
    samples: int | None = None,
) -> LikeForLike:
    sums = {
        key: Difference.between(rounded(product(_sum(old, key), scale)), _sum(new, key))
        for key in _SUMMED
    }
    return LikeForLike(
        basis=basis,
        samples=samples,
        scale=round(scale, 9),
        containers=Difference.between(len(old), len(new)),
        reused_share=rounded(ratio(sum(container.reused for container in new), len(new))),
        cost=sums["cost"],
        cost_is_estimate=scale != 1 or any(each.cost_is_estimate for each in (*old, *new)),
        run_seconds=sums["run_seconds"],
        cpu_seconds=sums["cpu_seconds"],
        memory_peak_bytes=Difference.between(_peak(old), _peak(new)),
    )


def _peak(work: Sequence[Container]) -> int | None:
    return max(known(container.memory_peak_bytes for container in work), default=None)


def _sum(work: Sequence[Container], key: str) -> float | None:
    """Unknown if a container that matters lacks the figure. No work used nothing."""
    lacking = [container.run_seconds for container in work if read(container, key) is None]
    if any(key == "cost" or seconds is None or seconds > BRIEF_SECONDS for seconds in lacking):
        return None
    return total(read(container, key) for container in work) if work else 0
