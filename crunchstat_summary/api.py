"""`summarize`, and the report that it returns."""

import os
from concurrent.futures import Executor
from datetime import datetime
from typing import TYPE_CHECKING, Any

from .analysis.attempts import assume_request, located_warnings
from .analysis.comparison import compare
from .analysis.grouping import arrange, within_period
from .errors import SourceError, UsageError
from .loading import Loaded, Options, Source, load, load_price_list
from .log import logger
from .model.container import Container
from .model.document import Document
from .reports import render
from .summary import Summary
from .units import count, in_utc, parse_size, parse_time
from .workers import Progress

if TYPE_CHECKING:
    import pandas

_WARNINGS_IN_FULL = 10  # containers


class Report(Summary):
    """What some containers used and cost, why they failed, and what to request next time."""

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as plain values."""
        from .reports.json import as_dict

        return as_dict(self)

    def to_frame(self) -> "pandas.DataFrame":
        """A row per container, with the flat keys of the JSON report as columns."""
        return self._frame.copy()

    def render(self, format: str = "table") -> str:
        """The report in one of the command's formats."""
        return render(self, format)


def summarize(
    *sources: Source,
    vcpus: int | None = None,
    ram: int | str | None = None,
    instance_types: str | os.PathLike[str] | None = None,
    at: datetime | str | None = None,
    since: datetime | str | None = None,
    until: datetime | str | None = None,
    baseline: "Source | Report | None" = None,
    skip_child_jobs: bool = False,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Report:
    """Read logs, Arvados ids or saved reports. The arguments are the command's options.

    A source that can't be read is listed in the report's `errors`; if none can, that is a
    SourceError. `progress` is called with the bytes read so far, and in all if that is known.
    """
    ram_bytes = parse_size(ram) if isinstance(ram, str) else ram
    for name, value in (("vcpus", vcpus), ("ram", ram_bytes), ("threads", threads)):
        if value is not None and not 1 <= value < 2**63:
            raise UsageError(f"{name} must be a positive number")
    if not sources:
        raise UsageError("summarize needs at least one source")
    instant, start, end = _time(at), _time(since), _time(until)
    if start and end and start >= end:
        raise UsageError("since must be before until")
    prices = None if instance_types is None else load_price_list(instance_types)

    options = Options(
        skip_children=skip_child_jobs,
        since=start,
        until=end,
        threads=threads,
        executor=executor,
        progress=progress,
    )
    loaded = load(sources, options)
    is_as_saved = not any([vcpus, ram, instance_types, at, since, until, skip_child_jobs])
    if loaded.document and is_as_saved:
        report = _restored(loaded.document)
    else:
        for container in loaded.containers:
            assume_request(container, vcpus, ram_bytes)
        cluster = loaded.cluster.updated(prices) if loaded.cluster and prices else prices
        containers = _selected(loaded, options)
        report = Report(containers, cluster or loaded.cluster, loaded.errors, instant)
    _log_warnings(report)
    if baseline is not None:
        if not isinstance(baseline, Report):
            baseline = summarize(
                baseline,
                vcpus=vcpus,
                ram=ram,
                instance_types=instance_types,
                skip_child_jobs=skip_child_jobs,
                threads=threads,
                executor=executor,
                progress=progress,
            )
        report.comparison = compare(
            report.steps, report.workflow, baseline.steps, baseline.workflow
        )
    return report


def _time(value: datetime | str | None) -> datetime | None:
    return parse_time(value) if isinstance(value, str) else value and in_utc(value)


def _restored(saved: Document) -> Report:
    report = Report(saved.containers, saved.cluster, saved.workflow.errors)
    report.restore(saved.steps, saved.workflow, saved.workflows, saved.queues, saved.findings)
    report.comparison = saved.comparison
    return report


def _selected(loaded: Loaded, options: Options) -> list[Container]:
    if not loaded.containers:
        raise SourceError("\n".join(loaded.errors) or "the sources hold no log")
    containers = arrange(within_period(loaded.containers, options.since, options.until))
    if not containers:
        raise SourceError("\n".join([*loaded.errors, "no run began in the given period"]))
    return [one for one in containers if not (options.skip_children and one.parent_step)]


def _log_warnings(report: Report) -> None:
    for error in report.errors:
        logger.warning("%s", error)
    troubled = [container for container in report.containers if container.warnings]
    for container in troubled[:_WARNINGS_IN_FULL]:
        for warning in located_warnings(container):
            logger.warning("%s", warning)
    if rest := troubled[_WARNINGS_IN_FULL:]:
        logger.warning("the JSON report has warnings on %s", count(len(rest), "more container"))
