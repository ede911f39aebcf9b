"""Containers in groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from ..model.container import Container

Key = TypeVar("Key", bound=Hashable)
StepKey = tuple[str | None, str]  # the workflow and the step


def grouped(
    containers: Iterable[Container], key: Callable[[Container], Key]
) -> dict[Key, list[Container]]:
    groups = defaultdict(list)
    for container in containers:
        groups[key(container)].append(container)
    return dict(groups)


def by_step(containers: Iterable[Container]) -> dict[StepKey, list[Container]]:
    return grouped(containers, lambda one: (one.workflow, one.step))


def by_run(containers: Iterable[Container]) -> dict[str | None, list[Container]]:
    return grouped(containers, lambda one: one.run)
