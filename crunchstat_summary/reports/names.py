"""What a report calls things, and where it may link."""

from collections.abc import Iterable

from ..model.comparison import StepChange
from ..model.container import Container


class StepNames:
    """A step's name has its workflow before it only where the rows are of several."""

    def __init__(self, rows: Iterable[Container | StepChange]) -> None:
        self._has_many_workflows = len({row.workflow for row in rows}) > 1

    def of(self, workflow: str | None, step: str) -> str:
        return f"{workflow}/{step}" if self._has_many_workflows and workflow else step


def attempt_name(container: Container) -> str:
    return f"{container.name} #{container.attempt}" if container.attempt > 1 else container.name


def web_link(container: Container) -> str | None:
    location = container.location or ""
    return location if location.startswith(("https://", "http://")) else None
