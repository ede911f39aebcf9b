"""Which runs are of one workflow, and what it is called."""

import os
from collections.abc import Mapping, Sequence, Set

from ..model.container import Container
from ..model.groups import by_run, top_runners
from ..sources.names import stem
from .steps import enclosing_folders

SAME_WORKFLOW_OVERLAP = 0.5  # the share of their steps that two runs on disk must exceed


def name_workflows(containers: Sequence[Container]) -> None:
    """A cluster names a run's workflow. On disk, the run's steps and its runner have to tell."""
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


def most_alike(steps: set[str], known: Mapping[str, set[str]]) -> str | None:
    """The known workflow that has most of these steps, and not as many others."""

    def overlap(name: str) -> float:
        return len(steps & known[name]) / max(len(steps), len(known[name]), 1)

    best = max(known, key=overlap, default=None)
    return best if best and overlap(best) > SAME_WORKFLOW_OVERLAP else None


def _runner_names(run: list[Container]) -> set[str]:
    """Of runners on disk. A folder that holds the steps too is named for the run: no evidence."""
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
