"""The figures of each sample, and what one more would cost."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..model.arithmetic import known, mean, rounded, total
from ..model.container import Container
from ..model.groups import RunGroups, by_request, by_run, by_step, grouped
from ..model.workflow import Sample
from ..units import END_OF_TIME
from .spending import spending_of

_MOST_UNLINKED_SHARE = 0.02  # of the samples' cost; with more, their figures say too little


class SampleCosts(NamedTuple):
    """The fields of `Workflow` that are about samples."""

    cost_per_sample: float | None = None
    cost_per_sample_min: float | None = None
    cost_per_sample_max: float | None = None
    shared_cost: float | None = None
    unlinked_cost: float | None = None
    why_no_samples: str | None = None


def summarize_samples(containers: Sequence[Container], runs: RunGroups) -> list[Sample]:
    """A row for each sample of each workflow."""
    if not any(one.sample for one in containers):
        return []
    workflows = grouped(containers, lambda one: one.workflow).values()
    return [sample for members in workflows for sample in _samples_of(members, runs)]


def _samples_of(workflow: Sequence[Container], runs: RunGroups) -> list[Sample]:
    samples = grouped((one for one in workflow if one.sample), lambda one: one.sample or "")
    steps = {name: frozenset(one.step for one in members) for name, members in samples.items()}
    kinds = set(steps.values())
    unfinished_kinds = {kind for kind in kinds if any(kind < other for other in kinds)}
    has_unlinked = any(one.sample_is_unknown for one in workflow)

    def is_finished(name: str) -> bool | None:
        latest = max(by_run(samples[name]).values(), key=_began)
        endings = {attempts[-1].outcome for attempts in by_request(latest)}
        if endings != {"succeeded"}:
            return None if endings <= {"succeeded", "unknown"} else False
        # In a run that broke off, it may just not have come as far as others.
        return runs[latest[0].run].outcome == "succeeded" or steps[name] not in unfinished_kinds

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
                run_seconds=total(one.run_seconds for one in members if not one.reused),
                input_bytes=max(known(one.sample_input_bytes for one in members), default=None),
                finished=is_finished(name),
            )
        )
    return rows


def _began(run: Sequence[Container]) -> datetime:
    return min(one.requested_at or one.started_at or END_OF_TIME for one in run)


def sample_costs(containers: Sequence[Container], samples: Sequence[Sample]) -> SampleCosts:
    """What a sample of one workflow costs. Samples of several workflows have no common cost."""
    if not samples:
        return SampleCosts(why_no_samples=_why_no_samples(containers))
    if len({sample.workflow for sample in samples}) > 1:
        return SampleCosts()
    members = grouped(containers, lambda one: (one.workflow, one.sample))
    finished = [members[one.workflow, one.name] for one in samples if one.finished]
    costs = known(map(_cost_of_doing_it_once, finished))
    others = [one for one in containers if not one.sample and not one.reused]
    unlinked = total(one.cost for one in others if one.sample_is_unknown)
    if (unlinked or 0) > _MOST_UNLINKED_SHARE * (total(one.cost for one in samples) or 0):
        costs = []
    return SampleCosts(
        cost_per_sample=mean(costs),
        cost_per_sample_min=min(costs, default=None),
        cost_per_sample_max=max(costs, default=None),
        shared_cost=total(one.cost for one in others if not one.sample_is_unknown),
        unlinked_cost=unlinked,
    )


def _cost_of_doing_it_once(sample: Sequence[Container]) -> float | None:
    """With its reused containers, which a new sample wouldn't have, and over any full reruns."""
    if any(one.cost is None and one.run_seconds for one in sample):
        return None
    successes = by_step(one for one in sample if one.outcome == "succeeded").values()
    cost = total(one.cost for one in sample)
    return cost and rounded(cost / min(len(by_run(step)) for step in successes))


def _why_no_samples(containers: Sequence[Container]) -> str | None:
    steps = [one for one in containers if not one.is_runner and one.run]
    if len(steps) < 2 or all(one.cost is None for one in steps):
        return None
    if not any(one.is_from_cluster for one in steps):
        return "logs on disk don't say what each step read, so give the run's UUID"
    if all(one.depends_on is None for one in steps):
        return "the requests don't list their inputs"
    return "no input tells the samples apart, so name one with --by"
