"""Containers, and the figures over them, each worked out when it is first asked for.

The roll-ups are imported where they are used: the report on one request does without pandas.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from .advice.advisor import Advice, advise

if TYPE_CHECKING:
    import pandas

    from .model.advice import Finding, Recommendation
    from .model.comparison import Comparison
    from .model.container import Container
    from .model.document import Document
    from .model.machines import Cluster
    from .model.workflow import Queue, Step, Workflow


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

    @property
    def has_price_list(self) -> bool:
        return bool(self.cluster and self.cluster.instance_types)

    def recommendations(self, workflow: str | None, step: str) -> list[Recommendation]:
        """A step's advice, one for each size that it asked for."""
        return self._advice.recommendations.get((workflow, step), [])

    @property
    def findings(self) -> list[Finding]:
        return self._advice.findings

    @cached_property
    def steps(self) -> list[Step]:
        from .analysis.steps import summarize_steps

        steps = summarize_steps(self.containers, self._frame)
        for step in steps:
            step.recommended_per_size = self.recommendations(step.workflow, step.name)
            step.recommended = next(iter(step.recommended_per_size), None)
        return steps

    @cached_property
    def overview(self) -> Workflow:
        """The totals, without those that rest on the steps or the timeline."""
        from .analysis.totals import summarize_workflow

        return summarize_workflow(self.containers)

    @cached_property
    def workflow(self) -> Workflow:
        from .analysis.queues import timeline_of
        from .analysis.totals import summarize_workflow

        workflow = summarize_workflow(self.containers, self.steps, timeline_of(self._frame))
        workflow.errors, workflow.partial = self.errors, self.partial
        return workflow

    @cached_property
    def workflows(self) -> list[Workflow]:
        """Totals for each workflow, if there are several runs; else nothing."""
        from .analysis.history import summarize_workflows

        return summarize_workflows(self.containers, self.steps) if self.workflow.runs > 1 else []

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
    def _frame(self) -> pandas.DataFrame:
        from .analysis.frame import frame_of

        return frame_of(self.containers)

    def restore(self, saved: Document) -> None:
        """Take a saved report's figures as they are, in place of working them out anew."""
        self.steps, self.queues, self.comparison = saved.steps, saved.queues, saved.comparison
        self.workflow, self.workflows = saved.workflow, saved.workflows
        by_step = {(step.workflow, step.name): step.recommended_per_size for step in saved.steps}
        self._advice = Advice(by_step, saved.findings)
