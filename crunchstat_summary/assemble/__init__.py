"""The containers of all sources as one list: each once, and in its place.

A runner knows one log. What only the containers together can tell is filled in here, and no
later stage changes a container.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import datetime
from functools import cache

from ..model.arithmetic import known
from ..model.container import Container
from ..model.groups import by_run, grouped
from ..model.outcomes import UNFINISHED
from ..sources.names import absolute
from ..units import END_OF_TIME
from ..untrusted import clean, redact
from .lineage import link_jobs
from .retries import continue_attempts
from .runs import number_runs, sign_of_recovery
from .samples import name_samples
from .standalone import separate_namesakes
from .steps import join_scatters, name_steps
from .workflows import name_workflows


def assemble(containers: Sequence[Container], by: str | None = None) -> list[Container]:
    """Each container once, with its workflow, step, sample and attempt, fit to be shown.

    `by` is the input that the user chose to name samples by.
    """
    runs = by_run(containers)
    for run in runs.values():
        _inherit_reuse(run)
        name_steps([container for container in run if not container.step_is_given])
        if any(container.files for container in run):
            name_samples(link_jobs(run), may_guess=by is None)
        for container in run:
            container.files = None
    name_workflows(containers)  # while a run still has the steps that it shares with another
    workflows = grouped(containers, lambda container: container.workflow).values()
    for workflow in workflows:
        number_runs(workflow)
        join_scatters([container for container in workflow if not container.step_is_given])
    kept = _each_once(containers, runs, set(map(id, known(map(sign_of_recovery, workflows)))))
    separate_namesakes([job for job in kept if job.is_standalone])
    continue_attempts(kept)
    _redact_names(kept)
    return kept


def _each_once(
    containers: Sequence[Container], runs: Mapping[str | None, list[Container]], apart: set[int]
) -> list[Container]:
    """One copy of each container, which names the other runs that had it.

    `apart` has the ids of copies that stay beside the others.
    """

    @cache
    def last_start(run: str | None) -> datetime:
        return max(known(container.started_at for container in runs[run]), default=END_OF_TIME)

    def identity(container: Container) -> Hashable:
        return id(container) if id(container) in apart else _identity(container)

    kept, repeated = [], []
    for copies in grouped(containers, identity if apart else _identity).values():
        if len(copies) > 1:  # logs on disk don't say which is the reused one: it's the later run's
            copies.sort(key=lambda copy: (_preference(copy), last_start(copy.run)))
            if not copies[0].is_standalone:  # a job that two listings have was not reused
                repeated.append(copies)
        kept.append(copies[0])
    remaining = {container.run for container in kept} if repeated else set()
    for copies in repeated:
        users = {run for copy in copies for run in (copy.run, *copy.reused_by)}
        copies[0].reused_by = tuple(sorted(known((users & remaining) - {copies[0].run})))
    return kept


def _identity(container: Container) -> Hashable:
    """What two copies of one container have in common."""
    if container.is_standalone:  # its attempts share its id, and ids are used again
        return container.uuid, container.name, container.requested_at or container.attempt
    if container.uuid and container.is_table_row:  # a task's hash is too short to be unique
        return container.uuid, container.name
    if container.uuid or container.request_uuid:
        return container.uuid or container.request_uuid
    place, request = absolute(container.location or container.name), container.namesake
    facts = container.attempt, container.started_at, container.cpu_seconds
    return place, container.name, request, *facts


def _preference(copy: Container) -> tuple[bool, ...]:
    """Of a container that appears twice, the copy that ran it and knows the most comes first."""
    return (
        copy.reused,
        copy.is_standalone and copy.outcome in UNFINISHED,
        copy.is_standalone and copy.memory_peak_bytes is None,
        copy.partial,
        not copy.metrics,
        not copy.is_from_cluster,
        not copy.parent_step,
    )


def _inherit_reuse(run: list[Container]) -> None:
    """Mark the steps below a reused runner, which are an earlier run's and weren't paid for now."""
    children = grouped(run, lambda container: container.parent_uuid)
    copies = grouped(run if any(children) else (), lambda container: container.uuid)
    pending = [uuid for uuid in children if uuid and uuid in copies]
    for uuid in pending:
        if all(copy.reused for copy in copies[uuid]):
            for child in children.pop(uuid, []):
                child.reused = True
                pending += filter(None, [child.uuid])


def _redact_names(containers: Sequence[Container]) -> None:
    """Names are grouped as they were given, and only then redacted."""
    name, place = _DistinctNames(clean), _DistinctNames(redact)
    for container in containers:
        container.name, container.step = name[container.name], name[container.step]
        container.parent_step = container.parent_step and name[container.parent_step]
        container.workflow = container.workflow and name[container.workflow]
        container.sample = container.sample and name[container.sample]
        container.run = container.run and place[container.run]
        if container.reused_by:
            container.reused_by = tuple(place[run] for run in container.reused_by)
        container.location = container.location and place[container.location]


class _DistinctNames(dict[str, str]):
    """Maps names to their redacted forms, with a number on those that would become the same."""

    def __init__(self, redacted: Callable[[str], str]) -> None:
        self._redacted = redacted
        self._uses: Counter[str] = Counter()

    def __missing__(self, name: str) -> str:
        if (shown := self._redacted(name)) != name:
            self._uses[shown] += 1
            shown += f" ({self._uses[shown]})" if self._uses[shown] > 1 else ""
        self[name] = shown
        return shown
