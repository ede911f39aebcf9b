"""Containers in groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from .container import Container

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
StepKey = tuple[str | None, str]  # the workflow and the step

SAME_WORKFLOW_OVERLAP = 0.5  # the share of their steps that two runs must exceed


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items by their keys, with both in the order in which they came."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_step(containers: Iterable[Container]) -> dict[StepKey, list[Container]]:
    return grouped(containers, lambda one: (one.workflow, one.step))


def by_run(containers: Iterable[Container]) -> dict[str | None, list[Container]]:
    return grouped(containers, lambda one: one.run)


def top_runners(containers: Iterable[Container]) -> list[Container]:
    return [one for one in containers if one.is_runner and not one.parent_step]


def most_alike(steps: set[str], known: Mapping[str, set[str]]) -> str | None:
    """The known workflow that has most of these steps, and not as many others."""

    def overlap(name: str) -> float:
        return len(steps & known[name]) / max(len(steps), len(known[name]), 1)

    best = max(known, key=overlap, default=None)
    return best if best and overlap(best) > SAME_WORKFLOW_OVERLAP else None
