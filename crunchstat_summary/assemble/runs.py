"""Which containers make a run, which runs are of one workflow, and what that is called.

A run is one execution of a workflow: a top request on a cluster, or a folder or archive on disk.
"""

import os
from collections.abc import Mapping, Sequence, Set
from datetime import datetime

from ..model.container import Container
from ..model.groups import by_run, grouped, most_alike, top_runners
from ..sources.names import stem
from .steps import enclosing_folders


def pool_runs(read: Sequence[Container], saved: Mapping[str, list[Container]]) -> list[Container]:
    """The containers read from logs and those of each saved report, with their runs told apart."""
    for run in by_run(read).values():
        # One collection is no workflow: `crunchstat-summary steps/*` is a single run.
        if not run[0].request_uuid and len({(one.location, one.name) for one in run}) == 1:
            for container in run:
                container.run = None
    if read or len(saved) > 1:
        for report, containers in saved.items():
            _name_runs_after(report, containers)
    return [*read, *(one for containers in saved.values() for one in containers)]


def _name_runs_after(report: str, containers: Sequence[Container]) -> None:
    """Reports saved at different times may each have had a run in a folder of the same name."""
    runs = {container.run for container in containers}
    for container in containers:
        if not container.request_uuid and (container.run or len(containers) > 1):
            container.run = report if len(runs) == 1 else f"{report}:{container.run}"


def within_period(
    containers: Sequence[Container], since: datetime | None, until: datetime | None
) -> list[Container]:
    """Whole runs that began from `since` to before `until`, and those whose time is unknown."""

    def is_within(run: list[Container]) -> bool:
        times = (one.requested_at or one.queued_at or one.started_at for one in run)
        began = min(filter(None, times), default=None)
        return not began or not ((since and began < since) or (until and began >= until))

    runs = grouped(containers, lambda one: one.run or one.location)
    kept = {key for key, run in runs.items() if is_within(run)}
    return [one for one in containers if (one.run or one.location) in kept]


def name_workflows(containers: Sequence[Container]) -> None:
    """Fill in each run's workflow. A cluster names it; on disk, the steps and runner tell."""
    runs = [run for key, run in by_run(containers).items() if key]
    runs.sort(key=lambda run: (not run[0].request_uuid, run[0].run))
    steps_of: dict[str, set[str]] = {}
    runners_of: dict[str, set[str]] = {}
    for run in runs:
        steps = {container.step for container in run if not container.is_runner}
        runners = _runner_names(run)
        if run[0].request_uuid:
            name = run[0].workflow
        else:
            candidates = (name for name in steps_of if _may_match(runners, runners_of[name]))
            name = most_alike(steps, {name: steps_of[name] for name in candidates})
        name = name or _new_name(run, steps_of.keys(), is_only_run=len(runs) == 1)
        steps_of.setdefault(name, steps)
        runners_of.setdefault(name, set()).update(runners)
        for container in run:
            container.workflow = name


def _runner_names(run: list[Container]) -> set[str]:
    """The names of a run's runners on disk, but for one whose folder holds the whole run."""
    enclosing = {folder or "." for one in run for folder in enclosing_folders(one)}
    on_disk = (one for one in top_runners(run) if not one.request_uuid)
    return {runner.step for runner in on_disk if runner.location not in enclosing}


def _may_match(runners: set[str], others: set[str]) -> bool:
    return not runners or not others or not runners.isdisjoint(others)


def _new_name(run: list[Container], taken: Set[str], is_only_run: bool) -> str:
    place = run[0].run or ""
    name = run[0].workflow or stem(os.path.basename(os.path.abspath(place)))
    if not is_only_run:  # one run's folder is a poor name for them all
        name = next((one.step for one in top_runners(run) if one.step not in taken), name)
    return place if name in taken else name
