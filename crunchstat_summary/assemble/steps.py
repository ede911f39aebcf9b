"""Which container requested which, and the steps that they form."""

import posixpath
import re
from collections.abc import Iterator

from ..model.container import Container
from ..model.groups import grouped

_SCATTER_SUFFIX = re.compile(r"(.+)_([2-9]|[1-9]\d+)", re.ASCII)


def name_steps(run: list[Container]) -> None:
    """Level by level: names are grouped only beside each other, under one parent step."""
    parents = _parents(run)
    children = grouped(run, lambda one: id(parents[id(one)]))
    taken: set[str] = set()
    levels: list[tuple[str | None, list[Container]]] = [(None, children.get(id(None), []))]
    for parent_step, siblings in levels:
        for name, members in _scatters(siblings).items():
            step = f"{parent_step}/{name}" if name in taken else name
            taken.add(step)
            for container in members:
                container.step, container.parent_step = step, parent_step
                container.is_runner |= id(container) in children
            if below := [child for one in members for child in children.get(id(one), [])]:
                levels.append((step, below))


def join_scatters(workflow: list[Container]) -> None:
    """One run may have only `align_2` left, where another of the same workflow has `align`."""
    parents = {container.parent_step for container in workflow}
    for siblings in grouped(workflow, lambda one: one.parent_step).values():
        steps = {container.step for container in siblings if container.step == container.name}
        for container in siblings:
            if container.step not in parents:
                container.step = _scatter_name(container.step, steps)


def _scatters(siblings: list[Container]) -> dict[str, list[Container]]:
    names = {container.name for container in siblings}
    return grouped(siblings, lambda one: _scatter_name(one.name, names))


def _scatter_name(name: str, names: set[str]) -> str:
    """`align` for `align_2`, if there is an `align` among `names`."""
    found = _SCATTER_SUFFIX.fullmatch(name)
    return found[1] if found and found[1] in names else name


def enclosing_folders(container: Container) -> Iterator[str]:
    """Those of its log on disk, from the nearest outwards."""
    folder = container.location if container.run and not container.request_uuid else None
    while folder and folder != posixpath.dirname(folder):
        folder = posixpath.dirname(folder)
        yield folder


def _parents(run: list[Container]) -> dict[int, Container | None]:
    """By `id`. On disk, the enclosing collection is the parent, or else the run's only runner."""
    on_disk = [container for container in run if not container.request_uuid]
    by_uuid = {container.uuid: container for container in run if container.uuid}
    by_folder = {container.location: container for container in on_disk if container.location}
    parents: dict[int, Container | None] = {}
    for container in run:
        enclosing = filter(None, map(by_folder.get, enclosing_folders(container)))
        parents[id(container)] = by_uuid.get(container.parent_uuid or "") or next(enclosing, None)

    tops = [one for one in by_folder.values() if one.is_runner and not parents[id(one)]]
    for container in on_disk:
        if len(tops) == 1 and not (parents[id(container)] or container.is_runner):
            parents[id(container)] = tops[0]
        if parent := parents[id(container)]:
            container.parent_uuid = parent.uuid
    return parents
