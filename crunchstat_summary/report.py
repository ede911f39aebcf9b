"""The report that `summarize` returns."""

import os
from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from typing import TYPE_CHECKING, Any

from .advice.advisor import advise
from .assemble.retries import link_retries
from .diagnose import judge_resubmitted
from .errors import UsageError
from .model.advice import Finding
from .model.container import Container
from .model.figure import show
from .model.groups import runs_of
from .model.machines import Cluster, Rates
from .model.results import Results
from .model.run import Run
from .model.workflow import Sample, Step
from .pricing import Prices
from .reports import render
from .rollup.queues import busiest_instant, summarize_queues
from .rollup.runs import summarize_runs
from .rollup.samples import summarize_samples
from .rollup.steps import summarize_steps
from .rollup.totals import summarize_each_workflow, summarize_workflow
from .rollup.waste import summarize_waste
from .units import count

if TYPE_CHECKING:
    import pandas

_TABLES: dict[str, Any] = {
    "containers": Container,
    "steps": Step,
    "samples": Sample,
    "runs": Run,
    "findings": Finding,
}
_MOST_CONTAINERS_IN_A_NOTEBOOK = 1000


class Report(Results):
    """What some containers used and cost, why they failed, and what to request next time."""

    def __init__(
        self,
        containers: list[Container],
        cluster: Cluster | None = None,
        errors: Sequence[str] = (),
        at: datetime | None = None,
        rates: Rates | None = None,
        baseline: Sequence[Container] = (),
    ) -> None:
        """Work out every figure.

        `at` is the instant at which the queues are counted. The `baseline` bounds the advice.
        """
        prices = Prices(cluster, rates)
        prices.assume_costs(containers)
        link_retries(containers)
        judge_resubmitted(containers)
        advice = advise(containers, prices, baseline)
        steps = summarize_steps(containers, advice.recommendations)
        groups = runs_of(containers)
        runs, samples = summarize_runs(groups), summarize_samples(containers, groups)
        parts = containers, steps, runs, samples
        workflow = summarize_workflow(*parts, groups, errors)
        super().__init__(
            containers=containers,
            steps=steps,
            workflow=workflow,
            queues=summarize_queues(containers, at or busiest_instant(workflow.timeline)),
            findings=advice.findings,
            samples=samples,
            runs=runs,
            workflows=summarize_each_workflow(*parts) if workflow.runs > 1 else [],
            cluster=cluster,
            rates=rates,
            waste=summarize_waste(containers, rates),
        )
        # Unlike `errors`, this leaves out what a saved report had missed when it was made.
        self.has_unread_sources = bool(errors)

    @classmethod
    def as_saved(cls, saved: Results) -> "Report":
        """A report with the figures of a saved one, none of which is worked out again."""
        report = cls.__new__(cls)
        Results.__init__(report, **{key.name: vars(saved)[key.name] for key in fields(Results)})
        link_retries(report.containers)
        report.has_unread_sources = False
        return report

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as plain values."""
        from .reports.json import as_dict

        return as_dict(self)

    def to_frame(self, table: str = "containers") -> "pandas.DataFrame":
        """A row for each container, step, sample, run or finding, with its flat JSON keys."""
        from .reports.frames import frame_of

        if table not in _TABLES:
            raise UsageError(f"{table!r} is not a table: choose from {', '.join(_TABLES)}")
        return frame_of(_TABLES[table], vars(self)[table])

    def render(
        self,
        format: str = "table",
        *,
        brief: bool = False,
        trials: bool = False,
        spot: bool = False,
        workflow: str | os.PathLike[str] | None = None,
    ) -> str:
        """The report in one of the command's formats. The keywords are the command's options."""
        return render(self, format, brief, trials, workflow, spot)

    def __repr__(self) -> str:
        parts = [
            count(len(self.containers), "container"),
            count(len(self.steps), "step"),
            count(len(self.findings), "finding"),
        ]
        return f"<Report: {', '.join(parts)}, cost {show(self.workflow, 'cost')}>"

    def _repr_markdown_(self) -> str:
        return self.render("markdown", brief=True)

    def _repr_html_(self) -> str | None:
        """In a notebook, the page in a frame of its own. A very large one would bloat the file."""
        if len(self.containers) > _MOST_CONTAINERS_IN_A_NOTEBOOK:
            return None
        import html

        frame = (
            'title="crunchstat-summary report" sandbox="allow-scripts" width="100%" height="700"'
        )
        return f'<iframe {frame} srcdoc="{html.escape(self.render("html"))}"></iframe>'
