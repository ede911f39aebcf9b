"""The figures of each sample, and what one more would cost."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from ..model.arithmetic import known, mean, rounded, total
from ..model.container import Container
from ..model.groups import RunGroups, by_request, by_run, by_step, grouped
from ..model.outcomes import UNFINISHED
from ..model.workflow import Sample
from ..units import END_OF_TIME
from .runs import failure_that_ended
from .spending import spending_of

_MOST_UNLINKED_SHARE = 0.02  # of the samples' cost; with more, their figures say too little
_CUT_SHORT = UNFINISHED | {"cancelled"}


class SampleCosts(NamedTuple):
    """The fields of `Workflow` that are about samples."""

    cost_per_sample: float | None = None
    cost_per_sample_min: float | None = None
    cost_per_sample_max: float | None = None
    larger_unfinished_samples: int | None = None
    shared_cost: float | None = None
    unlinked_cost: float | None = None
    why_no_samples: str | None = None


def summarize_samples(containers: Sequence[Container], runs: RunGroups) -> list[Sample]:
    """A row for each sample of each workflow."""
    if not any(container.sample for container in containers):
        return []
    workflows = grouped(containers, lambda container: container.workflow).values()
    return [sample for members in workflows for sample in _samples_of(members, runs)]


def _samples_of(workflow: Sequence[Container], runs: RunGroups) -> list[Sample]:
    samples = grouped(
        (container for container in workflow if container.sample),
        lambda container: container.sample or "",
    )
    steps = {
        name: frozenset(member.step for member in members) for name, members in samples.items()
    }
    kinds = set(steps.values())
    unfinished_kinds = {kind for kind in kinds if any(kind < other for other in kinds)}
    has_unlinked = any(container.sample_is_unknown for container in workflow)

    @cache
    def hides_the_rest(run: str | None) -> bool:
        """Tables and recordings list only what began, so after a stop more may have been due."""
        group = runs[run]
        was_cut = any(attempts[-1].outcome in _CUT_SHORT for attempts in group.requests)
        return group.containers[0].step_is_given and (was_cut or bool(failure_that_ended(group)))

    def is_finished(name: str) -> bool | None:
        members = samples[name]
        latest = members if len(runs) == 1 else max(by_run(members).values(), key=_began)
        endings = {container.outcome for container in latest}
        if endings != {"succeeded"}:  # retries may have made up for the others
            endings = {attempts[-1].outcome for attempts in by_request(latest)}
        if endings != {"succeeded"}:
            return None if endings <= {"succeeded", "unknown"} else False
        if runs[latest[0].run].outcome == "succeeded":
            return True
        # In a run that broke off, it may just not have come as far as others.
        if steps[name] in unfinished_kinds:
            return False
        return None if hides_the_rest(latest[0].run) else True

    rows = []
    for name, members in sorted(samples.items()):
        spending = spending_of(members)
        rows.append(
            Sample(
                name=name,
                workflow=members[0].workflow,
                containers=len(members),
                cost=spending.cost,
                cost_is_estimate=spending.cost_is_estimate
                or (has_unlinked and bool(spending.cost)),
                reused_cost=spending.reused_cost,
                run_seconds=total(member.run_seconds for member in members if not member.reused),
                input_bytes=max(
                    known(member.sample_input_bytes for member in members), default=None
                ),
                finished=is_finished(name),
            )
        )
    return rows


def _began(run: Sequence[Container]) -> datetime:
    return min(container.requested_at or container.started_at or END_OF_TIME for container in run)


def sample_costs(containers: Sequence[Container], samples: Sequence[Sample]) -> SampleCosts:
    """What a sample of one workflow costs. Samples of several workflows have no common cost."""
    if not samples:
        return SampleCosts(why_no_samples=_why_no_samples(containers))
    if len({sample.workflow for sample in samples}) > 1:
        return SampleCosts()
    if all(container.cost is None for container in containers):
        return SampleCosts()
    members = grouped(containers, lambda container: (container.workflow, container.sample))
    finished = [members[sample.workflow, sample.name] for sample in samples if sample.finished]
    costs = known(map(_cost_of_doing_it_once, finished))
    others = [
        container for container in containers if not container.sample and not container.reused
    ]
    unlinked = total(container.cost for container in others if container.sample_is_unknown)
    if (unlinked or 0) > _MOST_UNLINKED_SHARE * (total(sample.cost for sample in samples) or 0):
        costs = []
    return SampleCosts(
        cost_per_sample=mean(costs),
        cost_per_sample_min=min(costs, default=None),
        cost_per_sample_max=max(costs, default=None),
        larger_unfinished_samples=_larger_unfinished(samples, max(costs)) if costs else None,
        shared_cost=total(
            container.cost for container in others if not container.sample_is_unknown
        ),
        unlinked_cost=unlinked,
    )


def _larger_unfinished(samples: Sequence[Sample], highest_cost: float) -> int:
    """The largest samples are the likeliest to fail, and the mean of the others is then too low."""
    sizes = known(sample.input_bytes for sample in samples if sample.finished)
    largest = max(sizes, default=0)

    def is_larger(sample: Sample) -> bool:
        if sizes and sample.input_bytes is not None:
            return sample.input_bytes > largest
        return (sample.cost or 0) > highest_cost

    return sum(is_larger(sample) for sample in samples if not sample.finished)


def _cost_of_doing_it_once(sample: Sequence[Container]) -> float | None:
    """With its reused containers, which a new sample wouldn't have, and over any full reruns."""
    if any(container.cost is None and container.run_seconds for container in sample):
        return None
    cost = total(container.cost for container in sample)
    if not cost or len({container.run for container in sample}) == 1:
        return cost
    successes = by_step(
        container for container in sample if container.outcome == "succeeded"
    ).values()
    return rounded(cost / min(len(by_run(step)) for step in successes))


def _why_no_samples(containers: Sequence[Container]) -> str | None:
    steps = [
        container for container in containers if not container.is_runner and container.workflow
    ]
    if len(steps) < 2 or all(step.cost is None for step in steps):
        return None
    if any(step.is_table_row for step in steps):
        return "the tags don't tell samples apart"
    if not any(step.is_from_cluster for step in steps):
        return "logs on disk don't say what each step read, so give the run's UUID"
    if all(step.depends_on is None for step in steps):
        return "the requests don't list their inputs"
    return "no input tells the samples apart, so name one with --by"
