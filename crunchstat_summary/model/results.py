"""Everything that a report says. Every format draws this, and the JSON report is this."""

from dataclasses import dataclass, field
from functools import cached_property

from .advice import Finding, Recommendation
from .comparison import Comparison
from .container import Container
from .groups import StepKey
from .machines import Cluster, Rates
from .run import Run
from .waste import WasteReport
from .workflow import Queue, Sample, Step, Workflow

FORMAT_VERSION = 1


@dataclass(kw_only=True, eq=False, repr=False)
class Results:
    """A crunchstat-summary report. Unknown is null, ratios run from 0 to 1, times are in UTC."""

    containers: list[Container]
    steps: list[Step]
    workflow: Workflow
    queues: list[Queue]
    findings: list[Finding]
    samples: list[Sample] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    workflows: list[Workflow] = field(default_factory=list)
    comparison: Comparison | None = None
    cluster: Cluster | None = None
    rates: Rates | None = None
    waste: WasteReport | None = None

    def __post_init__(self) -> None:
        self.baseline: Results | None = None  # what `comparison` is with; it is never saved

    @property
    def errors(self) -> list[str]:
        """The sources that couldn't be read, and why."""
        return self.workflow.errors

    @property
    def partial(self) -> bool:
        """Whether a log is incomplete, or a source couldn't be read."""
        return self.workflow.partial

    @cached_property
    def is_one_request(self) -> bool:
        """Whether the containers are the attempts of a single request."""
        if len({container.attempt for container in self.containers}) < len(self.containers):
            return False
        requests = {
            container.request_uuid or (container.location, container.name, container.namesake)
            for container in self.containers
        }
        return len(requests) == 1

    @property
    def has_prices(self) -> bool:
        """Whether it has a list of instance types, or rates."""
        return bool(self.rates or (self.cluster and self.cluster.instance_types))

    def recommendations(self, workflow: str | None, step: str) -> list[Recommendation]:
        """A step's advice, one for each size that it asked for."""
        found = self._steps_by_key.get((workflow, step))
        return found.recommended_per_size if found else []

    @cached_property
    def _steps_by_key(self) -> dict[StepKey, Step]:
        return {(step.workflow, step.name): step for step in self.steps}
