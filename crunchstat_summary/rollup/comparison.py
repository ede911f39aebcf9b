"""A report beside its baseline."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..model.arithmetic import known, ratio
from ..model.comparison import Comparison, Difference, StepChange
from ..model.figure import columns, read
from ..model.groups import grouped, most_alike
from ..model.results import Results
from ..model.workflow import Step, Workflow
from ..units import MINUTE

Number = int | float | None

_BRIEF_SECONDS = MINUTE  # a step this short often leaves no samples, and moves no total


class _Pair(NamedTuple):
    before: Step | None
    after: Step | None


def numeric_keys(kind: type[Workflow | Step] = Workflow) -> list[str]:
    """The keys that can be compared and limited."""
    hints = kind.__annotations__
    return [key for key in columns(kind) if hints[key] in (int, int | None, float | None)]


def compare(results: Results, earlier: Results) -> Comparison:
    workflow, baseline = results.workflow, earlier.workflow
    pairs = _paired(earlier.steps, results.steps)
    parents = {step.parent for step in results.steps}
    # The total has no mean time: over unlike steps, that follows their mix and not their speed.
    total = replace(_changes(pairs), name="Total")
    changes = {key: _change(read(baseline, key), read(workflow, key)) for key in numeric_keys()}
    for key, summed in (("cost", total.cost), ("cpu_seconds", total.cpu_seconds)):
        if summed.change is None:
            changes[key] = _withheld(changes[key])
    return Comparison(
        baseline_name=earlier.runs[0].name if len(earlier.runs) == 1 else baseline.name,
        baseline_started_at=baseline.started_at,
        shared_steps=sum(bool(old and new and new.name not in parents) for old, new in pairs),
        total=replace(total, cost=changes["cost"], cpu_seconds=changes["cpu_seconds"]),
        steps=sorted(map(_row, pairs), key=_largest_first),
        workflow=changes,
        partial=workflow.partial or baseline.partial,
    )


def _paired(before: Sequence[Step], after: Sequence[Step]) -> list[_Pair]:
    if len(before) == len(after) == 1:  # two logs, each named after its file
        return [_Pair(before[0], after[0])]
    renamed = _renamed_workflows(before, after)
    before = [replace(one, workflow=renamed.get(one.workflow, one.workflow)) for one in before]
    old, new = _by_identity(before), _by_identity(after)
    return [_Pair(old.get(key), new.get(key)) for key in new | old]


def _by_identity(steps: Sequence[Step]) -> dict[tuple[str | None, str | None], Step]:
    """By workflow and name. A workflow's one runner goes by none, since its name may change."""
    parents = {(step.workflow, step.parent) for step in steps}
    tops = [step for step in steps if not step.parent and (step.workflow, step.name) in parents]
    runners = grouped(tops, lambda step: step.workflow)
    return {
        (step.workflow, None if runners.get(step.workflow) == [step] else step.name): step
        for step in steps
    }


def _renamed_workflows(
    before: Sequence[Step], after: Sequence[Step]
) -> dict[str | None, str | None]:
    """Two runs of one workflow often go by different names, such as their folders'."""
    old, new = _names_by_workflow(before), _names_by_workflow(after)
    if len(old) == len(new) == 1:
        return dict(zip(old, new, strict=True))
    unmatched = {name: steps for name, steps in new.items() if name and name not in old}
    renamed: dict[str | None, str | None] = {}
    for name, steps in old.items():
        if name not in new and (match := most_alike(steps, unmatched)):
            renamed[name] = match
            del unmatched[match]
    return renamed


def _names_by_workflow(steps: Sequence[Step]) -> dict[str | None, set[str]]:
    names: dict[str | None, set[str]] = {}
    for step in steps:
        names.setdefault(step.workflow, set()).add(step.name)
    return names


def _row(pair: _Pair) -> StepChange:
    row, step = _changes([pair]), pair.after or pair.before
    assert step
    row.name, row.workflow = step.name, step.workflow
    row.status = "kept" if all(pair) else "added" if pair.after else "removed"
    row.run_seconds_mean = _change(*(side.run_seconds_mean if side else None for side in pair))
    return row


def _changes(pairs: Sequence[_Pair]) -> StepChange:
    sides = [list(filter(None, side)) for side in zip(*pairs, strict=True)]
    steps = [step for side in sides for step in side]

    def over_both(key: str) -> Difference:
        change = _change(*(_combined(side, key) for side in sides))
        return _withheld(change) if any(_is_lopsided(pair, key) for pair in pairs) else change

    cost = over_both("cost")
    return StepChange(
        containers=_change(*(sum(step.containers for step in side) for side in sides)),
        reused=_change(*(sum(step.reused for step in side) for side in sides)),
        cost=_withheld(cost) if any(step.unpriced_containers for step in steps) else cost,
        cost_is_estimate=any(step.cost_is_estimate for step in steps),
        run_seconds=over_both("run_seconds_total"),
        cpu_seconds=over_both("cpu_seconds"),
        memory_peak_bytes=over_both("memory_peak_bytes"),
    )


def _combined(steps: Sequence[Step], key: str) -> Number:
    """A step that isn't there used nothing; one that was wholly reused ran for no time."""
    if key == "memory_peak_bytes":
        return max(_known(steps, key), default=None)
    ran = list(filter(_has_run, steps))
    values = _known(ran, key)
    return round(sum(values), 9) if values or not ran else None


def _known(steps: Iterable[Step], key: str) -> list[int | float]:
    return known(read(step, key) for step in steps)


def _has_run(step: Step) -> bool:
    return step.reused < step.containers


def _is_lopsided(pair: _Pair, key: str) -> bool:
    """Whether just one side has the figure, so that a lost log would pass for a change."""
    lacking = [step for step in pair if step and _has_run(step) and read(step, key) is None]
    if len(lacking) != 1:
        return False
    seconds = lacking[0].run_seconds_max
    return seconds is None or seconds > _BRIEF_SECONDS


def _change(baseline: Number, current: Number) -> Difference:
    if baseline is None or current is None:
        return Difference(baseline, current)
    change = round(current - baseline, 9)
    share = ratio(change, baseline)
    return Difference(baseline, current, change, share and round(share, 9))


def _withheld(change: Difference) -> Difference:
    return Difference(change.baseline, change.current)


def _largest_first(row: StepChange) -> tuple[float | str, ...]:
    changes = (row.cost, row.run_seconds, row.cpu_seconds, row.memory_peak_bytes)
    return *(-abs(one.change or 0) for one in changes), row.name
