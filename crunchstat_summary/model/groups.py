"""Containers in groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from .advice import Finding
from .container import FAILURES, Container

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
    return grouped(items, lambda one: (one.workflow, one.step))


def by_run(containers: Iterable[Container]) -> dict[str | None, list[Container]]:
    return grouped(containers, lambda one: one.run)


def by_request(containers: Iterable[Container]) -> list[list[Container]]:
    """The attempts at each piece of work, first to last, through retries and resubmissions."""
    groups = grouped(containers, lambda one: (one.run, one.parent_step, one.name, one.namesake))
    return [sorted(attempts, key=lambda one: one.attempt) for attempts in groups.values()]


def unmended(containers: Iterable[Container]) -> list[Container]:
    """The failures that no other attempt made up for."""
    return [
        one
        for attempts in by_request(containers)
        if attempts[-1].attempt == 1 or attempts[-1].outcome != "succeeded"
        for one in attempts
        if one.outcome in FAILURES
    ]


def top_runners(containers: Iterable[Container]) -> list[Container]:
    return [one for one in containers if one.is_runner and not one.parent_step]


def most_alike(steps: set[str], known: Mapping[Key, set[str]]) -> Key | None:
    """The known workflow that has most of these steps, and not as many others."""

    def overlap(name: Key) -> float:
        return len(steps & known[name]) / max(len(steps), len(known[name]), 1)

    best = max(known, key=overlap, default=None)
    return best if best is not None and overlap(best) > SAME_WORKFLOW_OVERLAP else None
