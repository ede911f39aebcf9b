"""Which container requested which, and the steps that they form."""

import posixpath
import re
from collections.abc import Iterator

from ..model.container import Container
from ..model.groups import grouped

_SCATTER_SUFFIX = re.compile(r"(.+)_([2-9]|[1-9]\d+)", re.ASCII)


def name_steps(run: list[Container]) -> None:
    """Fill in each container's step and parent. Names are grouped only under one parent step."""
    parents = _parents(run)
    # These hold positions in `run`, since the containers change on the way.
    children = grouped(range(len(run)), parents.__getitem__)
    taken: set[str] = set()
    levels: list[tuple[str | None, list[int]]] = [(None, children.get(None, []))]
    for parent_step, siblings in levels:
        for name, members in _scatters(run, siblings).items():
            step = f"{parent_step}/{name}" if name in taken else name
            taken.add(step)
            for position in members:
                container = run[position]
                container.step, container.parent_step = step, parent_step
                container.is_runner |= position in children
                if container.is_runner:  # it waits for its steps
                    container.stalled_since = container.stalled_seconds = None
                if (parent := parents[position]) is not None and not container.is_from_cluster:
                    container.parent_uuid = run[parent].uuid
            if below := [child for member in members for child in children.get(member, [])]:
                levels.append((step, below))


def join_scatters(workflow: list[Container]) -> None:
    """Call a step `align` in a run that has only `align_2` left, if another run has `align`."""
    parents = {container.parent_step for container in workflow}
    for siblings in grouped(workflow, lambda container: container.parent_step).values():
        steps = {container.step for container in siblings if container.step == container.name}
        for container in siblings:
            if container.step not in parents:
                container.step = _scatter_name(container.step, steps)


def _scatters(run: list[Container], siblings: list[int]) -> dict[str, list[int]]:
    names = {run[position].name for position in siblings}
    return grouped(siblings, lambda position: _scatter_name(run[position].name, names))


def _scatter_name(name: str, names: set[str]) -> str:
    """`align` for `align_2`, if there is an `align` among `names`."""
    found = _SCATTER_SUFFIX.fullmatch(name)
    return found[1] if found and found[1] in names else name


def enclosing_folders(container: Container) -> Iterator[str]:
    """The folders around a container's log on disk, from the nearest outwards."""
    folder = container.location if container.run and not container.is_from_cluster else None
    while folder and folder != posixpath.dirname(folder):
        folder = posixpath.dirname(folder)
        yield folder


def _parents(run: list[Container]) -> list[int | None]:
    """For each container, the position of the one that requested it.

    On disk that is the enclosing collection, or else the run's only runner.
    """
    on_disk = [position for position, container in enumerate(run) if not container.is_from_cluster]
    by_uuid = {container.uuid: position for position, container in enumerate(run) if container.uuid}
    by_folder = {run[position].location: position for position in on_disk if run[position].location}

    def parent_of(container: Container) -> int | None:
        enclosing = (by_folder[path] for path in enclosing_folders(container) if path in by_folder)
        return by_uuid.get(container.parent_uuid or "", next(enclosing, None))

    parents = [parent_of(container) for container in run]
    tops = [
        index for index in by_folder.values() if run[index].is_runner and parents[index] is None
    ]
    for position in on_disk:
        if len(tops) == 1 and parents[position] is None and not run[position].is_runner:
            parents[position] = tops[0]
    return parents
