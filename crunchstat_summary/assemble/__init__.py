"""The containers of all sources as one list: each once, and in its place."""

import os
from collections.abc import Hashable, Sequence

from ..model.container import Container
from ..model.groups import by_run, grouped
from .runs import name_workflows
from .steps import join_scatters, name_steps


def arrange(containers: Sequence[Container]) -> list[Container]:
    """Each container once, with its workflow, step and attempt number filled in."""
    for run in by_run(containers).values():
        _inherit_reuse(run)
        name_steps(run)
    name_workflows(containers)  # while a run still has the steps that it shares with another
    for workflow in grouped(containers, lambda one: one.workflow).values():
        join_scatters(workflow)
    kept = [min(copies, key=_preference) for copies in grouped(containers, _identity).values()]
    _continue_attempts(kept)
    return kept


def _preference(copy: Container) -> tuple[bool, ...]:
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
