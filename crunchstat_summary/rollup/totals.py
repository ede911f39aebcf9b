"""Totals over a workflow, or over all of a report."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from ..model.advice import total_gain
from ..model.arithmetic import known, product, ratio, seconds_between, total
from ..model.container import FAILURES, UNFINISHED, UNSUCCESSFUL, Container
from ..model.groups import by_run, grouped
from ..model.workflow import Step, Workflow
from ..units import MIB
from .queues import timeline_of

_LONGEST_RUN_SECONDS = 1e9  # more is damage, and may end beyond any date


class Spending(NamedTuple):
    """What some containers cost together. The fields are those of `Workflow`."""

    cost: float | None
    cost_is_estimate: bool | None
    unpriced_containers: int
    lost_cost: float | None
    reused_cost: float | None


def spending_of(containers: Sequence[Container]) -> Spending:
    is_priced = any(one.cost is not None for one in containers)
    charged = [one for one in containers if _has_run(one) and not one.reused]

    def cost_of(some: list[Container]) -> float | None:
        return 0.0 if is_priced and not some else total(one.cost for one in some)

    cost, unpriced = cost_of(charged), sum(one.cost is None for one in charged)
    is_estimate = unpriced > 0 or any(one.cost_is_estimate for one in charged)
    return Spending(
        cost=cost,
        cost_is_estimate=None if cost is None else is_estimate,
        unpriced_containers=unpriced,
        lost_cost=cost_of([one for one in charged if one.outcome in UNSUCCESSFUL]),
        reused_cost=cost_of([one for one in containers if one.reused]),
    )


def _has_run(container: Container) -> bool:
    signs = (container.cost, container.run_seconds, container.exit_code)
    return container.partial or bool(known(signs))


def summarize_workflow(
    containers: Sequence[Container], steps: Sequence[Step], errors: Sequence[str] = ()
) -> Workflow:
    """The totals of some containers and their steps. `errors` names what couldn't be read."""
    ran = [one for one in containers if not one.reused]
    preempted = [one for one in ran if one.outcome == "preempted"]
    has_ended = not any(one.outcome in UNFINISHED for one in ran)
    names = {one.workflow for one in containers}
    advice = [one for step in steps for one in step.recommended_per_size]
    timeline = timeline_of(ran)
    return Workflow(
        name=names.pop() if len(names) == 1 else None,
        runs=len(by_run(containers)),
        started_at=min(known(one.started_at for one in ran), default=None),
        finished_at=max(known(one.finished_at for one in ran), default=None) if has_ended else None,
        wall_seconds=wall_seconds(ran),
        containers=len(containers),
        failed_containers=sum(one.outcome in FAILURES for one in containers),
        cpu_seconds=_summed(ran, lambda one: one.cpu_seconds),
        **spending_of(containers)._asdict(),
        saving=total_gain(one.saving for one in advice),
        trial_saving=total_gain(one.trial.saving for one in advice if one.trial),
        vcore_seconds=total(map(_vcore_seconds, ran)),
        mib_seconds=total(map(_mib_seconds, ran)),
        used_vcore_seconds=total(one.cpu_seconds for one in ran if _vcore_seconds(one) is not None),
        used_mib_seconds=total(_peak_mib_seconds(one) for one in ran if one.ram_requested_bytes),
        saved_vcore_seconds=total_gain(one.vcore_seconds_saved for one in advice),
        saved_mib_seconds=total_gain(one.mib_seconds_saved for one in advice),
        preempted_containers=len(preempted),
        preempted_vcore_seconds=_summed(preempted, _vcore_seconds),
        preempted_mib_seconds=_summed(preempted, _mib_seconds),
        peak_running=max((level.running for level in timeline), default=None),
        peak_waiting=max(known(level.waiting for level in timeline), default=None),
        peak_running_vcpus=max(known(level.running_vcpus for level in timeline), default=None),
        partial=bool(errors) or any(one.partial for one in containers),
        outcomes=dict(Counter(one.outcome for one in containers)),
        errors=list(errors),
        timeline=timeline,
    )


def summarize_each_workflow(
    containers: Sequence[Container], steps: Sequence[Step]
) -> list[Workflow]:
    """The totals of each workflow in a history, greatest saving first, without timelines."""
    steps_of = grouped(steps, lambda step: step.workflow)
    workflows = [
        replace(summarize_workflow(members, steps_of[name]), timeline=[])
        for name, members in grouped(containers, lambda one: one.workflow).items()
    ]
    return sorted(workflows, key=_most_to_gain_first)


def _most_to_gain_first(workflow: Workflow) -> tuple[list[float], str]:
    amounts = (workflow.saving, workflow.saved_vcore_seconds, workflow.cost)
    return [-(amount or 0) for amount in amounts], workflow.name or ""


def _summed(
    containers: Sequence[Container], figure: Callable[[Container], float | None]
) -> float | None:
    """The sum of a figure. No containers used nothing, which is not the same as unknown."""
    return total(map(figure, containers)) if containers else 0.0


def _vcore_seconds(container: Container) -> float | None:
    return product(container.vcpus_requested, container.run_seconds)


def _mib_seconds(container: Container) -> float | None:
    return product(container.requested_mib(), container.run_seconds)


def _peak_mib_seconds(container: Container) -> float | None:
    return product(ratio(container.own_memory_bytes(), MIB), container.run_seconds)


def wall_seconds(ran: Sequence[Container]) -> float | None:
    """The time from each run's first start to its last end, summed over the runs."""
    if len(ran) == 1:  # its run time is known even from a log without times
        return total([ran[0].run_seconds])
    return total(map(_span_seconds, by_run(ran).values()))


def _span_seconds(run: Sequence[Container]) -> float | None:
    start = min(known(one.started_at for one in run), default=None)
    return seconds_between(start, max(known(map(end_so_far, run)), default=None))


def end_so_far(container: Container) -> datetime | None:
    """When a container ended, or when it was last seen if it still runs."""
    start, seconds = container.started_at, container.run_seconds
    if container.finished_at or not start or seconds is None or seconds >= _LONGEST_RUN_SECONDS:
        return container.finished_at
    return start + timedelta(seconds=seconds)
