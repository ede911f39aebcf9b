"""What a report calls things, and where it may link."""

from collections.abc import Iterable, Sequence

from ..model.comparison import StepChange
from ..model.container import Container
from ..model.workflow import Run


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


def run_labels(runs: Sequence[Run]) -> dict[str | None, str]:
    """What tells each run from the others: its name, or else when it started."""
    if len({run.name for run in runs}) == len(runs):
        return {run.run: run.name for run in runs}
    return {
        run.run: f"{run.started_at:%Y-%m-%d %H:%M}" if run.started_at else run.name for run in runs
    }
