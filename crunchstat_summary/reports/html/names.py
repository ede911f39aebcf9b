"""What a page calls a step, and where it may link."""

from collections.abc import Iterable

from ...model.container import Container


class Names:
    """A step's name has its workflow before it only where a page has several."""

    def __init__(self, containers: Iterable[Container]) -> None:
        self._has_many_workflows = len({one.workflow for one in containers}) > 1

    def step(self, workflow: str | None, step: str) -> str:
        return f"{workflow}/{step}" if self._has_many_workflows and workflow else step


def web_link(container: Container) -> str | None:
    location = container.location or ""
    return location if location.startswith(("https://", "http://")) else None
