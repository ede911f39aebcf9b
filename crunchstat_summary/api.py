"""`summarize`, and the report that it returns."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from datetime import date, datetime
from typing import NamedTuple

from .assemble import arrange
from .assemble.period import within_period
from .errors import SourceError, UsageError
from .load import Loaded, Options, Source, load, load_price_list
from .messages import log_doubtful_ram, log_origins, log_price_list, log_warnings
from .model.container import Container
from .model.machines import Cluster
from .parallel import Progress
from .readers.arvados.attempts import assume_request
from .report import Report
from .units import parse_end, parse_size, parse_time

Time = datetime | date | str


class _Overrides(NamedTuple):
    """What the caller adds to the sources. With any of it, saved figures are worked out anew."""

    vcpus: int | None
    ram_bytes: int | None
    prices: Cluster | None
    at: datetime | None


def summarize(
    *sources: Source,
    vcpus: int | None = None,
    ram: int | str | None = None,
    instance_types: str | os.PathLike[str] | None = None,
    at: Time | None = None,
    since: Time | None = None,
    until: Time | None = None,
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
    log_doubtful_ram(ram_bytes)
    if not sources:
        raise UsageError("summarize needs at least one source")
    if baseline == "-" and "-" in sources:
        raise UsageError("standard input can't be both a source and the baseline")
    instant, start, end = _time(at), _time(since), _time(until, parse_end)
    if start and end and start >= end:
        raise UsageError("since must be before until")
    prices = None if instance_types is None else load_price_list(instance_types)

    options = Options(
        skip_children=skip_child_jobs, threads=threads, executor=executor, progress=progress
    )
    overrides = _Overrides(vcpus, ram_bytes, prices, instant)
    if baseline is not None and not isinstance(baseline, Report):  # first, to fail early
        baseline = _report([baseline], options, overrides)
    report = _report(sources, replace(options, since=start, until=end), overrides)
    log_price_list(report.cluster)
    if baseline is not None:
        from .rollup.comparison import compare

        report.comparison = compare(
            report.steps, report.workflow, baseline.steps, baseline.workflow
        )
    return report


def _time(value: Time | None, parse: Callable[[str], datetime] = parse_time) -> datetime | None:
    if value is None:
        return None
    return parse(value if isinstance(value, str) else value.isoformat())


def _report(sources: Sequence[Source], options: Options, overrides: _Overrides) -> Report:
    loaded = load(sources, options)
    log_origins(loaded.origins)
    is_as_saved = not any([*overrides, options.since, options.until, options.skip_children])
    if loaded.document and is_as_saved:
        report = Report.as_saved(loaded.document)
    else:
        for container in loaded.containers:
            assume_request(container, overrides.vcpus, overrides.ram_bytes)
        cluster, prices = loaded.cluster, overrides.prices
        cluster = cluster.updated(prices) if cluster and prices else cluster or prices
        errors = [*loaded.errors, *dict.fromkeys(loaded.saved_errors)]
        report = Report(_selected(loaded, options), cluster, errors, overrides.at)
    report.has_unread_sources = bool(loaded.errors)
    log_warnings(report)
    return report


def _selected(loaded: Loaded, options: Options) -> list[Container]:
    if not loaded.containers:
        raise SourceError("\n".join(loaded.errors) or "the sources hold no log")
    containers = arrange(within_period(loaded.containers, options.since, options.until))
    if not containers:
        raise SourceError("\n".join([*loaded.errors, "no run began in the given period"]))
    return [one for one in containers if not (options.skip_children and one.parent_step)]
