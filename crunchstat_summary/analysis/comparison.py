"""A report beside its baseline."""

from collections.abc import Sequence

from ..model.comparison import Change, Comparison, StepChange
from ..model.figure import columns
from ..model.workflow import Step, Workflow
from .grouping import StepKey
from .usage import ratio

Number = int | float | None


def numeric_keys() -> list[str]:
    """The keys of `workflow` that can be compared and limited."""
    hints = Workflow.__annotations__
    return [key for key in columns(Workflow) if hints[key] in (int, int | None, float | None)]


def compare(
    steps: Sequence[Step], workflow: Workflow, baseline_steps: Sequence[Step], baseline: Workflow
) -> Comparison:
    # Two runs of one workflow often go by different names, such as their folders'.
    by_name_alone = all(
        len({step.workflow for step in side}) == 1 for side in (steps, baseline_steps)
    )
    before, after = (_keyed(side, by_name_alone) for side in (baseline_steps, steps))
    rows = []
    for key in after | before:
        row = _changes([before[key]] if key in before else [], [after[key]] if key in after else [])
        row.name, row.workflow = key[1], (after.get(key) or before[key]).workflow
        row.status = "added" if key not in before else "removed" if key not in after else "kept"
        rows.append(row)
    total = _changes(baseline_steps, steps)
    total.name = "Total"
    return Comparison(
        total=total,
        steps=sorted(rows, key=_largest_first),
        workflow={
            key: _change(getattr(baseline, key), getattr(workflow, key)) for key in numeric_keys()
        },
        partial=workflow.partial or baseline.partial,
    )


def _keyed(steps: Sequence[Step], by_name_alone: bool) -> dict[StepKey, Step]:
    return {(None if by_name_alone else step.workflow, step.name): step for step in steps}


def _changes(before: Sequence[Step], after: Sequence[Step]) -> StepChange:
    old, new = _figures(before), _figures(after)
    return StepChange(**{key: _change(old[key], new[key]) for key in old})  # type: ignore[arg-type]


def _figures(steps: Sequence[Step]) -> dict[str, Number]:
    """A step that isn't there used nothing; one that was wholly reused ran for no time."""

    def summed(key: str) -> Number:
        ran = [getattr(step, key) for step in steps if step.reused < step.containers]
        known = [value for value in ran if value is not None]
        return sum(known) if known or not ran else None

    timed = sum(
        round(step.run_seconds_total / step.run_seconds_mean)
        for step in steps
        if step.run_seconds_total and step.run_seconds_mean
    )
    peaks = [step.memory_peak_bytes for step in steps if step.memory_peak_bytes is not None]
    return {
        "containers": sum(step.containers for step in steps),
        "reused": sum(step.reused for step in steps),
        "cost": summed("cost"),
        "run_seconds": summed("run_seconds_total"),
        "run_seconds_mean": ratio(summed("run_seconds_total"), timed),
        "cpu_seconds": summed("cpu_seconds"),
        "memory_peak_bytes": max(peaks, default=None),
    }


def _change(baseline: Number, current: Number) -> Change:
    if baseline is None or current is None:
        return Change(baseline, current)
    change = round(current - baseline, 9)
    share = ratio(change, baseline)
    return Change(baseline, current, change, share and round(share, 9))


def _largest_first(row: StepChange) -> tuple[float | str, ...]:
    changes = (row.cost, row.run_seconds, row.cpu_seconds, row.memory_peak_bytes)
    return *(-abs(one.change or 0) for one in changes), row.name
