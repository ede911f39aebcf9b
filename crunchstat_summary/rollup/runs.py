"""Each run of a workflow: how it ended, and how long it took."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta

from ..model.arithmetic import known, seconds_between, total
from ..model.container import Container
from ..model.groups import (
    RunGroup,
    RunGroups,
    by_run,
    unrecovered_failures,
)
from ..model.run import Run
from ..units import END_OF_TIME
from .history import relate_runs
from .spending import spending_of

_LONGEST_RUN_SECONDS = 1e9  # more is damage, and may end beyond any date
_STOPPING_TIME = timedelta(minutes=1)  # after a failure, in which other work may still succeed
_WINDING_UP_TIME = timedelta(minutes=10)  # in which the rest is cancelled, and the runner ends


def summarize_runs(runs: RunGroups) -> list[Run]:
    """A row for each run, earliest first."""
    rows = [_run(run) for run in runs.values()]
    if len({row.workflow for row in rows}) == 1:  # its runs have an order even without times
        rows.sort(key=lambda row: runs[row.run].containers[0].run_number)
    else:
        rows.sort(key=lambda row: (row.started_at or _first_queued(runs[row.run]), row.name))
    if len(rows) > 1:
        relate_runs(rows, runs)
    return rows


def _first_queued(run: RunGroup) -> datetime:
    """What dates a run in which nothing ever started."""
    ran = (container for container in run.containers if not container.reused)
    return min(known(container.queued_at for container in ran), default=END_OF_TIME)


def _run(run: RunGroup) -> Run:
    members = run.containers
    ran, spending = [member for member in members if not member.reused], spending_of(members)
    top = next(
        (member for member in members if member.is_from_cluster and not member.parent_step), None
    )
    place = os.path.basename((members[0].run or "").rstrip("/."))
    return Run(
        name=top.name if top else place or members[0].workflow or members[0].name,
        run=members[0].run,
        workflow=members[0].workflow,
        owner=top.user if top else None,
        project=(top.project or top.owner) if top else None,
        started_at=min(known(container.started_at for container in ran), default=None),
        wall_seconds=wall_seconds(ran),
        containers=len(members),
        reused=len(members) - len(ran),
        cost=spending.cost,
        cost_is_estimate=spending.cost_is_estimate,
        reused_cost=spending.reused_cost,
        outcome=run.outcome,
    )


def failure_that_ended(run: RunGroup) -> Container | None:
    """The first failure at which a run stopped. One that it went on after didn't end it."""
    if run.outcome != "failed" or not run.is_workflow:
        return None
    stopped_after = [
        container.finished_at
        - (_STOPPING_TIME if container.outcome == "succeeded" else _WINDING_UP_TIME)
        for container in run.containers
        if container.finished_at and not container.reused
    ]
    earliest = max(stopped_after, default=END_OF_TIME)
    failures = [
        failure
        for failure in unrecovered_failures(attempts[-1:] for attempts in run.decisive_requests)
        if not failure.is_runner and failure.finished_at and failure.finished_at >= earliest
    ]
    return min(failures, key=lambda failure: failure.finished_at or END_OF_TIME, default=None)


def wall_seconds(ran: Sequence[Container]) -> float | None:
    """The time from each run's first start to its last end, summed over the runs."""
    if len(ran) == 1:  # its run time is known even from a log without times
        return total([ran[0].run_seconds])
    return total(map(_span_seconds, by_run(ran).values()))


def _span_seconds(run: Sequence[Container]) -> float | None:
    start = min(known(container.started_at for container in run), default=None)
    return seconds_between(start, max(known(map(end_so_far, run)), default=None))


def end_so_far(container: Container) -> datetime | None:
    """When a container ended, or when it was last seen if it still runs."""
    start, seconds = container.started_at, container.run_seconds
    if container.finished_at or not start or seconds is None or seconds >= _LONGEST_RUN_SECONDS:
        return container.finished_at
    return start + timedelta(seconds=seconds)
