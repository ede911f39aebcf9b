"""Which containers are the same one, and which belong to one run, workflow and step."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from typing import TypeVar

from ..model.container import Container
from ..sources.names import stem

# Runs on disk have no workflow name. Two are of one workflow if most of their steps are shared.
SAME_WORKFLOW_OVERLAP = 0.5
_SUFFIX = re.compile(r"(.+)_([2-9]|[1-9]\d+)", re.ASCII)

Key = TypeVar("Key", bound=Hashable)
StepKey = tuple[str | None, str]


def grouped(
    containers: Iterable[Container], key: Callable[[Container], Key]
) -> dict[Key, list[Container]]:
    groups = defaultdict(list)
    for container in containers:
        groups[key(container)].append(container)
    return dict(groups)


def by_step(containers: Iterable[Container]) -> dict[StepKey, list[Container]]:
    return grouped(containers, lambda one: (one.workflow, one.step))


def within_period(
    containers: Sequence[Container], since: datetime | None, until: datetime | None
) -> list[Container]:
    """Whole runs that began from `since` to before `until`, and those whose time is unknown."""
    kept: set[int] = set()
    for run in grouped(containers, lambda one: one.run or one.location).values():
        times = (one.requested_at or one.queued_at or one.started_at for one in run)
        began = min(filter(None, times), default=None)
        if not began or not ((since and began < since) or (until and began >= until)):
            kept.update(map(id, run))
    return [container for container in containers if id(container) in kept]


def arrange(containers: Sequence[Container]) -> list[Container]:
    """Each container once, with its workflow, step and attempt number filled in."""
    for run in grouped(containers, lambda one: one.run).values():
        _inherit_reuse(run)
        _name_steps(run)
    _name_workflows(containers)  # while a run still has the steps that it shares with another
    kept = [min(copies, key=_rank) for copies in grouped(containers, _identity).values()]
    _continue_attempts(kept)
    return kept


def _rank(copy: Container) -> tuple[bool, ...]:
    """Of a container that appears twice, the copy that ran it and knows the most comes first."""
    return copy.reused, copy.partial, not copy.metrics, not copy.request_uuid, not copy.parent_step


def _inherit_reuse(run: list[Container]) -> None:
    """The steps below a reused runner are those of the earlier run, and weren't paid for now."""
    children = grouped(run, lambda one: one.parent_uuid)
    copies = grouped(run, lambda one: one.uuid)
    pending = [uuid for uuid in children if uuid and uuid in copies]
    for uuid in pending:
        if all(copy.reused for copy in copies[uuid]):
            for child in children.pop(uuid, []):
                child.reused = True
                pending += filter(None, [child.uuid])


def _identity(container: Container) -> Hashable:
    if container.uuid or container.request_uuid:
        return container.uuid or container.request_uuid
    place = os.path.abspath(container.location or container.name)
    return place, container.attempt, container.started_at, container.cpu_seconds


def _continue_attempts(containers: Sequence[Container]) -> None:
    """A resubmitted request counts on from the one that it replaces."""
    requests = grouped(containers, lambda one: one.request_uuid)
    successor = {one.request_uuid: one.resubmitted_as for one in containers if one.resubmitted_as}
    for uuid in successor.keys() - successor.values():
        while (following := successor.pop(uuid, None)) and following in requests:
            done = max(one.attempt for one in requests[uuid])
            shift = max(done + 1 - min(one.attempt for one in requests[following]), 0)
            for container in requests[following]:
                container.attempt += shift
            uuid = following


def _name_steps(run: list[Container]) -> None:
    """Level by level: names are grouped only beside each other, under one parent step."""
    parents = _parents(run)
    children = grouped(run, lambda one: id(parents[id(one)]))
    taken: set[str] = set()
    levels: list[tuple[str | None, list[Container]]] = [(None, children.get(id(None), []))]
    for parent_step, siblings in levels:
        names = {container.name for container in siblings}
        for name, members in grouped(siblings, lambda one: _base(one.name, names)).items():  # noqa: B023
            step = f"{parent_step}/{name}" if name in taken else name
            taken.add(step)
            for container in members:
                container.step, container.parent_step = step, parent_step
                container.is_runner |= id(container) in children
            if below := [child for one in members for child in children.get(id(one), [])]:
                levels.append((step, below))


def _base(name: str, names: set[str]) -> str:
    found = _SUFFIX.fullmatch(name)
    return found[1] if found and found[1] in names else name


def _parents(run: list[Container]) -> dict[int, Container | None]:
    """By `id`. On disk, the enclosing collection is the parent, or else the run's only runner."""
    by_uuid = {container.uuid: container for container in run if container.uuid}
    by_folder = {one.location: one for one in run if one.location and not one.request_uuid}
    parents: dict[int, Container | None] = {}
    for container in run:
        parent = by_uuid.get(container.parent_uuid or "")
        folder = container.location if container.run and not container.request_uuid else None
        while folder and not parent and folder != posixpath.dirname(folder):
            parent = by_folder.get(folder := posixpath.dirname(folder))
        parents[id(container)] = parent

    tops = [one for one in by_folder.values() if one.is_runner and not parents[id(one)]]
    for container in run:
        is_on_disk = not container.request_uuid
        if is_on_disk and len(tops) == 1 and not (parents[id(container)] or container.is_runner):
            parents[id(container)] = tops[0]
        if is_on_disk and (parent := parents[id(container)]):
            container.parent_uuid = parent.uuid
    return parents


def _name_workflows(containers: Sequence[Container]) -> None:
    runs = [run for key, run in grouped(containers, lambda one: one.run).items() if key]
    known: dict[str, set[str]] = {}
    for run in sorted(runs, key=lambda run: (not run[0].request_uuid, run[0].run)):
        steps = {container.step for container in run if not container.is_runner}
        name = run[0].workflow if run[0].request_uuid else most_alike(steps, known)
        if not name:
            name = run[0].workflow or stem(os.path.basename(os.path.abspath(run[0].run or "")))
            if len(runs) > 1:  # one run's folder is a poor name for them all
                runners = (one.step for one in run if one.is_runner and not one.parent_step)
                name = next((step for step in runners if step not in known), name)
            name = (run[0].run or name) if name in known else name
        known.setdefault(name, steps)
        for container in run:
            container.workflow = name
    for workflow in grouped(containers, lambda one: one.workflow).values():
        _join_scatters(workflow)


def most_alike(steps: set[str], known: dict[str, set[str]]) -> str | None:
    """The known workflow that has most of these steps, and not as many others."""

    def overlap(name: str) -> float:
        return len(steps & known[name]) / max(len(steps), len(known[name]), 1)

    best = max(known, key=overlap, default=None)
    return best if best and overlap(best) > SAME_WORKFLOW_OVERLAP else None


def _join_scatters(workflow: list[Container]) -> None:
    """One run may have only `align_2` left, where another of the same workflow has `align`."""
    parents = {container.parent_step for container in workflow}
    for siblings in grouped(workflow, lambda one: one.parent_step).values():
        steps = {container.step for container in siblings if container.step == container.name}
        for container in siblings:
            if container.step not in parents:
                container.step = _base(container.step, steps)
