"""Totals over a workflow, or over all of a report."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..model.advice import total_gain
from ..model.arithmetic import known, median, product, ratio, total
from ..model.container import Container
from ..model.groups import RunGroup, RunGroups, grouped
from ..model.outcomes import FAILURES, UNFINISHED
from ..model.run import Run
from ..model.workflow import Sample, Step, Workflow
from ..units import MIB
from .critical_path import critical_path
from .plan import planned_costs
from .queues import Peaks, peaks_of, timeline_of
from .runs import failure_that_ended
from .samples import sample_costs
from .spending import spending_of


def summarize_workflow(
    containers: Sequence[Container],
    steps: Sequence[Step],
    runs: Sequence[Run],
    samples: Sequence[Sample],
    groups: RunGroups,
    errors: Sequence[str],
) -> Workflow:
    """The totals of a whole report. `errors` names what couldn't be read."""
    timeline = timeline_of(containers)
    latest = groups[runs[-1].run] if runs else RunGroup([])
    ended_by = failure_that_ended(latest) if len({run.workflow for run in runs}) == 1 else None
    totals = _totals(containers, steps, runs, samples, peaks_of(timeline))
    return replace(
        totals,
        **critical_path(latest)._asdict(),
        ended_by=ended_by.name if ended_by else None,
        partial=totals.partial or bool(errors),
        errors=list(errors),
        timeline=timeline,
    )


def _totals(
    containers: Sequence[Container],
    steps: Sequence[Step],
    runs: Sequence[Run],
    samples: Sequence[Sample],
    peaks: Peaks,
) -> Workflow:
    ran = [container for container in containers if not container.reused]
    preempted = [container for container in ran if container.outcome == "preempted"]
    has_ended = not any(container.outcome in UNFINISHED for container in ran)
    names = {container.workflow for container in containers}
    advice = [advice for step in steps for advice in step.recommended_per_size]
    ended_runs = [run for run in runs if run.outcome not in UNFINISHED]
    per_sample = sample_costs(containers, samples)
    return Workflow(
        name=names.pop() if len(names) == 1 else None,
        runs=len(runs),
        started_at=min(known(container.started_at for container in ran), default=None),
        finished_at=max(known(container.finished_at for container in ran), default=None)
        if has_ended
        else None,
        wall_seconds=total(run.wall_seconds for run in runs),
        median_run_cost=median(run.cost for run in ended_runs),
        median_run_seconds=median(run.wall_seconds for run in ended_runs),
        reused_containers=len(containers) - len(ran),
        **per_sample._asdict(),
        **planned_costs(containers, steps, samples, per_sample.cost_per_sample)._asdict(),
        spot_saving=total_gain(recommendation.spot_saving for recommendation in advice),
        containers=len(containers),
        failed_containers=sum(container.outcome in FAILURES for container in containers),
        cpu_seconds=_summed(ran, lambda container: container.cpu_seconds),
        **spending_of(containers)._asdict(),
        saving=total_gain(recommendation.saving for recommendation in advice),
        trial_saving=total_gain(
            recommendation.trial.saving for recommendation in advice if recommendation.trial
        ),
        vcore_seconds=total(map(Container.vcore_seconds, ran)),
        mib_seconds=total(map(Container.mib_seconds, ran)),
        used_vcore_seconds=total(
            container.cpu_seconds for container in ran if container.vcore_seconds() is not None
        ),
        used_mib_seconds=total(
            _peak_mib_seconds(container) for container in ran if container.ram_requested_bytes
        ),
        saved_vcore_seconds=total_gain(
            recommendation.vcore_seconds_saved for recommendation in advice
        ),
        saved_mib_seconds=total_gain(recommendation.mib_seconds_saved for recommendation in advice),
        preempted_containers=len(preempted),
        preempted_vcore_seconds=_summed(preempted, Container.vcore_seconds),
        preempted_mib_seconds=_summed(preempted, Container.mib_seconds),
        peak_running=peaks.running,
        peak_waiting=peaks.waiting,
        peak_running_vcpus=peaks.running_vcpus,
        partial=any(container.partial for container in containers),
        outcomes=dict(Counter(container.outcome for container in containers)),
    )


def summarize_each_workflow(
    containers: Sequence[Container],
    steps: Sequence[Step],
    runs: Sequence[Run],
    samples: Sequence[Sample],
) -> list[Workflow]:
    """The totals of each workflow in a history, greatest saving first."""
    steps_of = grouped(steps, lambda step: step.workflow)
    runs_of = grouped(runs, lambda run: run.workflow)
    samples_of = grouped(samples, lambda sample: sample.workflow)
    workflows = [
        _totals(
            members,
            steps_of[name],
            runs_of.get(name, []),
            samples_of.get(name, []),
            peaks_of(timeline_of(members)),
        )
        for name, members in grouped(containers, lambda container: container.workflow).items()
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


def _peak_mib_seconds(container: Container) -> float | None:
    return product(ratio(container.own_memory_bytes(), MIB), container.run_seconds)
