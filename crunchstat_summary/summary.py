"""Containers, and the figures over them, each worked out when it is first asked for.

pandas is imported inside the properties: a lone container's report never needs it.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from .advice.advisor import Advice, advise
from .model.advice import Finding, Recommendation
from .model.comparison import Comparison
from .model.container import Container
from .model.machines import Cluster
from .model.workflow import Queue, Step, Workflow

if TYPE_CHECKING:
    import pandas


class Summary:
    def __init__(
        self,
        containers: list[Container],
        cluster: Cluster | None = None,
        errors: Sequence[str] = (),
        at: datetime | None = None,
    ) -> None:
        self.containers = containers
        self.cluster = cluster
        self.errors = list(errors)
        self.comparison: Comparison | None = None
        self.has_unread_sources = bool(errors)  # just now, and not before a report was saved
        self._at = at

    @property
    def partial(self) -> bool:
        return bool(self.errors) or any(container.partial for container in self.containers)

    @property
    def is_one_request(self) -> bool:
        """Whether the containers are a single request's attempts."""
        requests = {one.request_uuid or (one.location, one.name) for one in self.containers}
        attempts = {one.attempt for one in self.containers}
        return len(requests) == 1 and len(attempts) == len(self.containers)

    def recommendations(self, workflow: str | None, step: str) -> list[Recommendation]:
        """A step's advice, one for each size that it asked for."""
        return self._advice.recommendations.get((workflow, step), [])

    @property
    def findings(self) -> list[Finding]:
        return self._advice.findings

    @cached_property
    def steps(self) -> list[Step]:
        from .analysis.steps import summarize_steps

        steps = summarize_steps(self._frame)
        for step in steps:
            step.recommended_per_size = self.recommendations(step.workflow, step.name)
            step.recommended = next(iter(step.recommended_per_size), None)
        return steps

    @cached_property
    def workflow(self) -> Workflow:
        from .analysis.queues import timeline_of
        from .analysis.totals import summarize_workflow

        timeline = timeline_of(self._frame)
        workflow = summarize_workflow(self._frame, self.steps, timeline)
        workflow.timeline, workflow.errors, workflow.partial = timeline, self.errors, self.partial
        return workflow

    @cached_property
    def workflows(self) -> list[Workflow]:
        """Totals for each workflow, by saving, if there are several runs; else nothing."""
        from .analysis.queues import timeline_of
        from .analysis.totals import summarize_workflow

        if self.workflow.runs == 1:
            return []
        totals = [
            summarize_workflow(
                frame,
                [step for step in self.steps if (step.workflow or "") == name],
                timeline_of(frame),
            )
            for name, frame in self._frame.groupby(self._frame.workflow.fillna(""))
        ]
        return sorted(
            totals,
            key=lambda one: [-(x or 0) for x in (one.saving, one.saved_vcore_seconds, one.cost)],
        )

    @cached_property
    def queues(self) -> list[Queue]:
        from .analysis.queues import busiest, summarize_queues

        return summarize_queues(self._frame, self._at or busiest(self.workflow.timeline))

    @property
    def queues_of_all_owners(self) -> list[Queue]:
        from .analysis.queues import over_all_owners

        return over_all_owners(self.queues)

    @cached_property
    def _advice(self) -> Advice:
        return advise(self.containers, self.cluster)

    @cached_property
    def _frame(self) -> "pandas.DataFrame":
        from .analysis.frame import frame_of

        return frame_of(self.containers)

    def restore(
        self,
        steps: list[Step],
        workflow: Workflow,
        workflows: list[Workflow],
        queues: list[Queue],
        findings: list[Finding],
    ) -> None:
        """Take a saved report's figures as they are, in place of working them out anew."""
        self.steps, self.workflow, self.workflows, self.queues = steps, workflow, workflows, queues
        by_step = {(step.workflow, step.name): step.recommended_per_size for step in steps}
        self._advice = Advice(by_step, findings)
