"""Containers in groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import TypeVar

from .advice import Finding
from .container import Container
from .outcomes import FAILURES, UNFINISHED, Outcome

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
OfStep = TypeVar("OfStep", Container, Finding)
StepKey = tuple[str | None, str]  # the workflow and the step

SAME_WORKFLOW_OVERLAP = 0.5  # the share of their steps that two runs must exceed


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items by their keys, with both in the order in which they came."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_step(items: Iterable[OfStep]) -> dict[StepKey, list[OfStep]]:
    """Group the items by their workflow and step."""
    return grouped(items, lambda item: (item.workflow, item.step))


def by_run(containers: Iterable[Container]) -> dict[str | None, list[Container]]:
    """Group the containers by the run that they are in."""
    return grouped(containers, lambda container: container.run)


def by_request(containers: Iterable[Container]) -> list[list[Container]]:
    """The attempts at each piece of work, first to last, through retries and resubmissions."""
    containers = list(containers)
    # A retry that is merely inferred, under another name, may be other work.
    following = {
        id(container): retry
        for container in containers
        if (retry := container.retry) and retry.name == container.name
    }
    if not following:
        return [[container] for container in containers]
    given, retries = set(map(id, containers)), set(map(id, following.values()))
    requests = [[container] for container in containers if id(container) not in retries]
    for attempts in requests:
        while (retry := following.get(id(attempts[-1]))) and id(retry) in given:
            attempts.append(retry)
    return requests


def unrecovered_failures(requests: Iterable[list[Container]]) -> list[Container]:
    """The failures that no later attempt at the same request made up for."""
    return [
        attempt
        for attempts in requests
        if attempts[-1].outcome != "succeeded"
        for attempt in attempts
        if attempt.outcome in FAILURES
    ]


class RunGroup:
    """The containers of one run, with what several roll-ups need of them, worked out once."""

    def __init__(self, containers: list[Container]) -> None:
        self.containers = containers

    @property
    def is_workflow(self) -> bool:
        """Whether its containers are the steps of a workflow, and not just jobs side by side."""
        return any(container.workflow for container in self.containers)

    @cached_property
    def requests(self) -> list[list[Container]]:
        """The attempts at each piece of work."""
        return by_request(self.containers)

    @cached_property
    def decisive_requests(self) -> list[list[Container]]:
        """The requests that its outcome rests on: not those that it went on without."""
        heeded = [attempts for attempts in self.requests if not attempts[-1].failure_is_ignored]
        return heeded or self.requests

    @cached_property
    def outcome(self) -> Outcome:
        """How its runner ended, else the worst of how its steps did in the end."""
        if runners := top_runners(self.containers):
            return max(runners, key=lambda runner: runner.attempt).outcome
        endings = {attempts[-1].outcome for attempts in self.decisive_requests}
        if endings & UNFINISHED:
            return "running"
        if len(endings) == 1:
            return endings.pop()
        if unrecovered_failures(self.decisive_requests):
            return "failed"
        return "unknown" if "unknown" in endings else "cancelled"


RunGroups = dict[str | None, RunGroup]


def runs_of(containers: Iterable[Container]) -> RunGroups:
    """Each run's containers, by their `run`. Unrelated jobs make no run."""
    related = (container for container in containers if not container.is_standalone)
    return {run: RunGroup(members) for run, members in by_run(related).items()}


def top_runners(containers: Iterable[Container]) -> list[Container]:
    """The workflow runners that no other runner started."""
    return [
        container for container in containers if container.is_runner and not container.parent_step
    ]


def most_alike(steps: set[str], known: Mapping[Key, set[str]]) -> Key | None:
    """The known workflow that has most of these steps, and not as many others."""

    def overlap(name: Key) -> float:
        return len(steps & known[name]) / max(len(steps), len(known[name]), 1)

    best = max(known, key=overlap, default=None)
    return best if best is not None and overlap(best) > SAME_WORKFLOW_OVERLAP else None
