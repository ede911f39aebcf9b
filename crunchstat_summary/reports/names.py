"""What a report calls things, and where it may link."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..engines.engine import Nouns
from ..engines.registry import engine_of
from ..model.comparison import StepChange
from ..model.container import Container
from ..model.run import Run

_PATH_OF_NAMES = re.compile(r"\w+(:\w+)+")


class Names:
    """The names of one report's steps and containers: as short as still tells them apart."""

    def __init__(self, rows: Iterable[Container | StepChange]) -> None:
        steps = {
            (row.workflow, row.step if isinstance(row, Container) else row.name) for row in rows
        }
        self._has_many_workflows = len({workflow for workflow, _ in steps}) > 1
        self._short = _shortened({step for _, step in steps})

    def of(self, workflow: str | None, step: str) -> str:
        """A step's short name."""
        return self.within(workflow, self._short.get(step, step))

    def within(self, workflow: str | None, words: str) -> str:
        """The words after their workflow's name, if the report has several workflows."""
        return f"{workflow}/{words}" if self._has_many_workflows and workflow else words

    def shortened(self, name: str, step: str) -> str:
        """A container's name, which may begin with its step's."""
        is_prefixed = step in self._short and name.startswith(step)
        return self._short[step] + name.removeprefix(step) if is_prefixed else name

    def of_request(self, container: Container) -> str:
        """Its name, with a number if others have that name too."""
        name = self.shortened(container.title, container.step)
        return f"{name} [{container.namesake}]" if container.namesake > 1 else name

    def with_sample(self, container: Container) -> str:
        """A request's name, with its sample unless the name has that."""
        name, sample = self.of_request(container), container.sample
        return f"{name} of {sample}" if sample and sample not in name else name

    def of_attempt(self, container: Container) -> str:
        """A request's name, with the number of any attempt but the first."""
        name = self.of_request(container)
        return f"{name} #{container.attempt}" if container.attempt > 1 else name


def _shortened(steps: set[str]) -> dict[str, str]:
    """For each name like `PIPELINE:SUBWORKFLOW:ALIGN`, the fewest last parts that no other has."""
    paths = {step: step.split(":") for step in steps if _PATH_OF_NAMES.fullmatch(step)}
    endings = {
        step: [":".join(parts[start:]) for start in reversed(range(len(parts)))]
        for step, parts in paths.items()
    }
    uses = Counter(ending for some in endings.values() for ending in some)
    uses.update(steps - paths.keys())
    return {
        step: next((ending for ending in some if uses[ending] == 1), step)
        for step, some in endings.items()
    }


def nouns_of(containers: Iterable[Container]) -> Nouns:
    """What the containers' users call things. Of several engines that differ, the general words."""
    examples = {container.engine: container for container in containers}
    nouns = {engine_of(container).nouns for container in examples.values()}
    return nouns.pop() if len(nouns) == 1 else Nouns()


def web_link(container: Container) -> str | None:
    """The address of its page, unless its location is a local path."""
    location = container.location or ""
    return location if location.startswith(("https://", "http://")) else None


def run_labels(runs: Sequence[Run]) -> dict[str | None, str]:
    """What tells each run from the others: its name, or else when it started."""
    if len({run.name for run in runs}) == len(runs):
        return {run.run: run.name for run in runs}
    return {
        run.run: f"{run.started_at:%Y-%m-%d %H:%M}" if run.started_at else run.name for run in runs
    }
