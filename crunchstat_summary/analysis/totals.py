"""Totals over a workflow, or over all of a report."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from ..model.container import FAILURES, UNFINISHED, Container
from ..model.workflow import Occupancy, Step, Workflow
from ..units import MIB
from .arithmetic import known, product, ratio, total
from .costs import gain_of, spending_of
from .grouping import by_run
from .timing import seconds_between

_LONGEST_RUN_SECONDS = 1e9  # more is damage, and may end beyond any date


def summarize_workflow(
    containers: Sequence[Container], steps: Sequence[Step] = (), timeline: Sequence[Occupancy] = ()
) -> Workflow:
    ran = [one for one in containers if not one.reused]
    preempted = [one for one in ran if one.outcome == "preempted"]
    has_ended = not any(one.outcome in UNFINISHED for one in ran)
    names = {one.workflow for one in containers}
    advice = [one for step in steps for one in step.recommended_per_size]
    return Workflow(
        name=names.pop() if len(names) == 1 else None,
        runs=len(by_run(containers)),
        started_at=min(known(one.started_at for one in ran), default=None),
        finished_at=max(known(one.finished_at for one in ran), default=None) if has_ended else None,
        wall_seconds=_wall_seconds(ran),
        containers=len(containers),
        failed_containers=sum(one.outcome in FAILURES for one in containers),
        cpu_seconds=_summed(ran, lambda one: one.cpu_seconds),
        **spending_of(containers)._asdict(),
        saving=gain_of(advice),
        vcore_seconds=total(map(_vcore_seconds, ran)),
        mib_seconds=total(map(_mib_seconds, ran)),
        used_vcore_seconds=total(one.cpu_seconds for one in ran if _vcore_seconds(one) is not None),
        used_mib_seconds=total(_peak_mib_seconds(one) for one in ran if one.ram_requested_bytes),
        saved_vcore_seconds=gain_of(advice, "vcore_seconds_saved"),
        saved_mib_seconds=gain_of(advice, "mib_seconds_saved"),
        preempted_containers=len(preempted),
        preempted_vcore_seconds=_summed(preempted, _vcore_seconds),
        preempted_mib_seconds=_summed(preempted, _mib_seconds),
        peak_running=max((level.running for level in timeline), default=None),
        peak_waiting=max(known(level.waiting for level in timeline), default=None),
        peak_running_vcpus=max(known(level.running_vcpus for level in timeline), default=None),
        partial=any(one.partial for one in containers),
        outcomes=dict(Counter(one.outcome for one in containers)),
        timeline=list(timeline),
    )


def _summed(
    containers: Sequence[Container], figure: Callable[[Container], float | None]
) -> float | None:
    """No containers used nothing, which is not the same as unknown."""
    return total(map(figure, containers)) if containers else 0.0


def _vcore_seconds(container: Container) -> float | None:
    return product(container.vcpus_requested, container.run_seconds)


def _mib_seconds(container: Container) -> float | None:
    return product(ratio(container.ram_requested_bytes, MIB), container.run_seconds)


def _peak_mib_seconds(container: Container) -> float | None:
    return product(ratio(container.memory_peak_bytes, MIB), container.run_seconds)


def _wall_seconds(ran: Sequence[Container]) -> float | None:
    if len(ran) == 1:  # its run time is known even from a log without times
        return total([ran[0].run_seconds])
    return total(map(_span_seconds, by_run(ran).values()))


def _span_seconds(run: Sequence[Container]) -> float | None:
    start = min(known(one.started_at for one in run), default=None)
    return seconds_between(start, max(known(map(_end_so_far, run)), default=None))


def _end_so_far(container: Container) -> datetime | None:
    start, seconds = container.started_at, container.run_seconds
    if container.finished_at or not start or seconds is None or seconds >= _LONGEST_RUN_SECONDS:
        return container.finished_at
    return start + timedelta(seconds=seconds)
