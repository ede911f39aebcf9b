"""A report beside its baseline."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..model.arithmetic import known
from ..model.comparison import Comparison, Difference, RequestChange, Setting, StepChange
from ..model.container import Container
from ..model.figure import columns, read
from ..model.groups import StepKey, by_step, grouped, most_alike
from ..model.outcomes import FAILURES, UNFINISHED, UNSUCCESSFUL
from ..model.results import Results
from ..model.workflow import Step, Workflow
from .like_for_like import BRIEF_SECONDS, StepWork, like_for_like, one_sided, summed, work_of

Number = int | float | None

_SETTINGS: dict[Setting, Callable[[Container], int | None]] = {
    "vcpus": lambda container: container.vcpus_requested,
    "ram_bytes": lambda container: container.ram_requested_bytes,
    "heap_bytes": lambda container: next(
        (option.size_bytes for option in container.memory_options if option.kind == "heap"), None
    ),
    "tmp_bytes": lambda container: container.tmp_requested_bytes,
    "time_limit_seconds": lambda container: container.time_limit_seconds,
    "preemptible": lambda container: container.preemptible,
}


class _Pair(NamedTuple):
    before: Step | None
    after: Step | None


class _Side:
    """One of the two reports, with its workflows under the names that the current one uses."""

    def __init__(self, results: Results, renamed: dict[str | None, str | None]) -> None:
        self.steps = [
            replace(step, workflow=renamed.get(step.workflow, step.workflow))
            for step in results.steps
        ]
        self._members: dict[StepKey, list[Container]] = {
            (renamed.get(workflow, workflow), step): members
            for (workflow, step), members in by_step(results.containers).items()
        }
        self._unfinished = frozenset(row.name for row in results.samples if row.finished is False)
        # Else a step that it lacks may be one that it didn't reach.
        self.is_whole = all(run.outcome not in UNSUCCESSFUL | UNFINISHED for run in results.runs)

    def members(self, step: Step | None) -> list[Container]:
        return self._members.get((step.workflow, step.name), []) if step else []

    def work(self, step: Step | None) -> StepWork:
        return work_of(self.members(step), self._unfinished)


def numeric_keys(kind: type[Workflow | Step] = Workflow) -> list[str]:
    """The keys that can be compared and limited."""
    hints = kind.__annotations__
    return [key for key in columns(kind) if hints[key] in (int, int | None, float | None)]


def compare(results: Results, earlier: Results) -> Comparison:
    """The change from `earlier`: in what was paid and used, and in the same work."""
    workflow, baseline = results.workflow, earlier.workflow
    before = _Side(earlier, _renamed_workflows(earlier.steps, results.steps))
    after = _Side(results, {})
    pairs = _paired(before.steps, after.steps)
    rows = sorted((_row(pair, before, after) for pair in pairs), key=_largest_first)
    alike = known(row.like_for_like for row in rows)
    parents = {step.parent for step in results.steps}
    # The total has no mean time: over unlike steps, that follows their mix and not their speed.
    total = replace(_changes(pairs), name="Total", like_for_like=summed(alike) if alike else None)
    changes = {
        key: Difference.between(read(baseline, key), read(workflow, key)) for key in numeric_keys()
    }
    for key, of_steps in (("cost", total.cost), ("cpu_seconds", total.cpu_seconds)):
        if of_steps.change is None:
            changes[key] = _withheld(changes[key])
    return Comparison(
        baseline_name=earlier.runs[0].name if len(earlier.runs) == 1 else baseline.name,
        baseline_started_at=baseline.started_at,
        shared_steps=sum(bool(old and new and new.name not in parents) for old, new in pairs),
        total=replace(total, cost=changes["cost"], cpu_seconds=changes["cpu_seconds"]),
        steps=rows,
        workflow=changes,
        partial=workflow.partial or baseline.partial,
    )


def _paired(before: Sequence[Step], after: Sequence[Step]) -> list[_Pair]:
    if len(before) == len(after) == 1:  # two logs, each named after its file
        return [_Pair(before[0], after[0])]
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


def _row(pair: _Pair, before: _Side, after: _Side) -> StepChange:
    row, step = _changes([pair]), pair.after or pair.before
    assert step
    row.name, row.workflow = step.name, step.workflow
    row.status = "kept" if all(pair) else "added" if pair.after else "removed"
    row.run_seconds_mean = Difference.between(
        *(side.run_seconds_mean if side else None for side in pair)
    )
    old, new = before.members(pair.before), after.members(pair.after)
    if any(container.is_runner for container in old + new):  # it lasts as long as its steps do
        return row
    row.failures = _failures(pair)
    if all(pair):
        row.requests = list(_request_changes(old, new))
        row.like_for_like = like_for_like(before.work(pair.before), after.work(pair.after))
    elif before.is_whole and after.is_whole:
        row.like_for_like = one_sided(before.work(pair.before), after.work(pair.after))
    return row


def _failures(pair: _Pair) -> dict[str, Difference]:
    old, new = (step.outcomes if step else {} for step in pair)
    return {
        outcome: Difference.between(old.get(outcome, 0), new.get(outcome, 0))
        for outcome in sorted(FAILURES)
        if outcome in old or outcome in new
    }


def _request_changes(old: list[Container], new: list[Container]) -> Iterator[RequestChange]:
    """The settings whose least or most differs. A retry's greater request is no change."""
    for setting, asked in _SETTINGS.items():
        before, after = (
            known(asked(container) for container in side if container.attempt == 1)
            for side in (old, new)
        )
        if before and after:
            old_range, new_range = ((int(min(side)), int(max(side))) for side in (before, after))
            if old_range != new_range:
                yield RequestChange(setting, old_range, new_range)


def _changes(pairs: Sequence[_Pair]) -> StepChange:
    sides = [list(filter(None, side)) for side in zip(*pairs, strict=True)]
    steps = [step for side in sides for step in side]

    def over_both(key: str) -> Difference:
        change = Difference.between(*(_combined(side, key) for side in sides))
        return _withheld(change) if any(_is_lopsided(pair, key) for pair in pairs) else change

    cost = over_both("cost")
    return StepChange(
        containers=Difference.between(*(sum(step.containers for step in side) for side in sides)),
        reused=Difference.between(*(sum(step.reused for step in side) for side in sides)),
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
    return seconds is None or seconds > BRIEF_SECONDS


def _withheld(change: Difference) -> Difference:
    return Difference(change.baseline, change.current)


def _largest_first(row: StepChange) -> tuple[float | str, ...]:
    changes = (row.cost, row.run_seconds, row.cpu_seconds, row.memory_peak_bytes)
    return *(-abs(change.change or 0) for change in changes), row.name
