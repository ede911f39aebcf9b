"""What the runs of a history owe to each other: reused work, and failures that were mended."""

from collections import defaultdict
from collections.abc import Sequence

from ..model.arithmetic import total
from ..model.container import Container
from ..model.groups import RunGroup, RunGroups, grouped, unrecovered_failures
from ..model.run import Run, RunStep
from .spending import spending_of

_Task = tuple[str | None, str, str | None]  # a workflow, its step, and a sample or None for all


def relate_runs(runs: Sequence[Run], groups: RunGroups) -> None:
    """Fill in each run's steps, its reuse and its mended failures. `runs` are earliest first."""
    borrowed = defaultdict(list)  # a report holds a container once, in the run that paid for it
    for group in groups.values():
        for container in group.containers:
            for user in container.reused_by:
                borrowed[user].append(container)

    next_success: dict[_Task, str] = {}
    for run in reversed(runs):
        group, reused = groups[run.run], borrowed.get(run.run or "", [])
        run.containers += len(reused)
        run.reused += len(reused)
        run.reused_cost = total([run.reused_cost, *(container.cost for container in reused)])
        run.steps = _steps(group.containers, reused)
        if not run.run or not group.is_workflow:
            continue
        run.mended_by = {
            failure.name: next_success[task]
            for failure in unrecovered_failures(group.requests)
            if (task := (failure.workflow, failure.step, failure.sample)) in next_success
        }
        next_success |= dict.fromkeys(_successes(group), run.run)


def _steps(containers: Sequence[Container], borrowed: Sequence[Container]) -> list[RunStep]:
    own, others = (grouped(some, lambda each: each.step) for some in (containers, borrowed))
    steps = []
    for name in own | others:
        members = own.get(name, [])
        ran, spending = [each for each in members if not each.reused], spending_of(members)
        count = len(members) + len(others.get(name, []))
        step = RunStep(name=name, containers=count, reused=count - len(ran))
        if ran:
            step.cost, step.cost_is_estimate = spending.cost, spending.cost_is_estimate
            step.run_seconds = total(container.run_seconds for container in ran)
        steps.append(step)
    return steps


def _successes(run: RunGroup) -> set[_Task]:
    """What the run did itself, and wholly: each step, and each step for each sample."""
    done: set[_Task] = set()
    undone: set[_Task] = set()
    for *_, last in run.requests:
        tasks = {(last.workflow, last.step, sample) for sample in (last.sample, None)}
        if last.outcome != "succeeded":
            undone |= tasks
        elif not last.reused:
            done |= tasks
    return done - undone
