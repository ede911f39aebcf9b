"""`summarize`, which takes sources through every stage to a report, and what it logs."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from datetime import date, datetime
from typing import NamedTuple

from msgspec.structs import replace

from .assemble import assemble
from .assemble.runs import pool_runs, within_period
from .diagnose import assume_request
from .engines.registry import engine_of
from .errors import SourceError, UsageError
from .load import Loaded, Options, Source, load, load_price_list
from .log import logger
from .model.arithmetic import known
from .model.container import Container
from .model.groups import grouped
from .model.machines import Cluster, Rates, parse_rates
from .parallel import Progress
from .report import Report
from .runners.runner import Query
from .units import MIB, count, parse_end, parse_size, parse_time, size
from .untrusted import redact

_LEAST_RAM_BYTES = 16 * MIB  # Docker gives no container less
_CONTAINERS_WARNED_OF = 10

Time = datetime | date | str


class _Overrides(NamedTuple):
    """What the caller adds to the sources. With any of it, saved figures are worked out anew."""

    vcpus: int | None
    ram_bytes: int | None
    prices: Cluster | None
    rates: Rates | None
    at: datetime | None
    no_excerpts: bool


def summarize(
    *sources: Source,
    vcpus: int | None = None,
    ram: int | str | None = None,
    instance_types: str | os.PathLike[str] | None = None,
    rates: str | Mapping[str, float] | None = None,
    at: Time | None = None,
    since: Time | None = None,
    until: Time | None = None,
    baseline: "Source | Report | None" = None,
    skip_child_jobs: bool = False,
    no_excerpts: bool = False,
    by: str | None = None,
    work_dir: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    series: bool = True,
) -> Report:
    """Read logs, Arvados ids or saved reports. The arguments are the command's options.

    A source that can't be read is listed in the report's `errors`; if none can, that is a
    SourceError. `progress` is called with the bytes read so far, and in all if that is known.
    Without `series`, many logs take half the memory, and have no use over time to show.
    """
    ram_bytes = parse_size(ram) if isinstance(ram, str) else ram
    for name, value in (("vcpus", vcpus), ("ram", ram_bytes), ("threads", threads)):
        if value is not None and not 1 <= value < 2**63:
            raise UsageError(f"{name} must be a positive number")
    if ram_bytes and ram_bytes < _LEAST_RAM_BYTES:  # advice is in bare MiB, so it is an easy slip
        logger.warning("ram is only %s: a bare number is bytes, so add M or G", size(ram_bytes))
    if not sources:
        raise UsageError("summarize needs at least one source")
    if baseline == "-" and "-" in sources:
        raise UsageError("standard input can't be both a source and the baseline")
    instant, start, end = _time(at), _time(since), _time(until, parse_end)
    if start and end and start >= end:
        raise UsageError("since must be before until")
    prices = None if instance_types is None else load_price_list(instance_types)

    options = Options(
        query=Query(skip_children=skip_child_jobs, by=by, work_dir=_folder(work_dir)),
        threads=threads,
        executor=executor,
        progress=progress,
        series=series,
    )
    overrides = _Overrides(
        vcpus,
        ram_bytes,
        prices,
        None if rates is None else parse_rates(rates),
        instant,
        no_excerpts,
    )
    if baseline is not None and not isinstance(baseline, Report):  # first, to fail early
        baseline = _report([baseline], replace(options, series=False), overrides)
    period = replace(options.query, since=start, until=end)
    earlier = baseline.containers if baseline else []
    report = _report(sources, replace(options, query=period), overrides, earlier)
    _log_prices(report, prices)
    if baseline is not None:
        from .rollup.comparison import compare

        report.baseline, report.comparison = baseline, compare(report, baseline)
        if not report.comparison.shared_steps:
            logger.warning("the baseline has no step in common with this report")
    return report


def _folder(work_dir: str | os.PathLike[str] | None) -> str | None:
    if work_dir is not None and not os.path.isdir(work_dir):
        raise UsageError(redact(f"{os.fspath(work_dir)}: there is no such work folder here"))
    return None if work_dir is None else os.path.abspath(work_dir)


def _time(value: Time | None, parse: Callable[[str], datetime] = parse_time) -> datetime | None:
    if value is None:
        return None
    return parse(value if isinstance(value, str) else value.isoformat())


def _report(
    sources: Sequence[Source],
    options: Options,
    overrides: _Overrides,
    baseline: Sequence[Container] = (),
) -> Report:
    loaded, query = load(sources, options), options.query
    _log_origins(loaded)
    saved = list(loaded.saved.values())
    is_lone_report = len(saved) == 1 and not loaded.containers and not loaded.errors
    if is_lone_report and not any(
        [*overrides, baseline, query.since, query.until, query.skip_children]
    ):
        report = Report.as_saved(saved[0])
    else:
        missed_earlier = dict.fromkeys(error for results in saved for error in results.errors)
        report = Report(
            _containers(loaded, query, overrides),
            _cluster(loaded, overrides.prices),
            [*loaded.errors, *missed_earlier],
            overrides.at,
            overrides.rates or next((results.rates for results in saved if results.rates), None),
            baseline,
        )
        report.has_unread_sources = loaded.has_unread_sources
    for remark in loaded.remarks:
        logger.warning("%s", remark)
    _log_warnings(report)
    return report


def _containers(loaded: Loaded, query: Query, overrides: _Overrides) -> list[Container]:
    saved = {location: report.containers for location, report in loaded.saved.items()}
    if not (containers := pool_runs(loaded.containers, saved)):
        raise SourceError("\n".join([*loaded.errors, *loaded.remarks]) or "the sources hold no log")
    for container in containers:
        assume_request(container, overrides.vcpus, overrides.ram_bytes)
        if overrides.no_excerpts:
            container.error_lines, container.error_line = [], None
    containers = assemble(within_period(containers, query.since, query.until), query.by)
    if not containers:
        raise SourceError("\n".join([*loaded.errors, "no run began in the given period"]))
    return [
        container for container in containers if not (query.skip_children and container.parent_step)
    ]


def _cluster(loaded: Loaded, prices: Cluster | None) -> Cluster | None:
    """The settings of the first source that has prices, under those that the caller gave."""
    clusters = known([loaded.cluster, *(report.cluster for report in loaded.saved.values())])
    cluster = max(clusters, key=lambda cluster: bool(cluster.instance_types), default=None)
    return cluster.updated(prices) if cluster and prices else cluster or prices


def _log_origins(loaded: Loaded) -> None:
    origins = grouped(
        loaded.containers, lambda container: container.run or container.location or container.name
    )
    origins |= {
        f"the saved report {path}": results.containers for path, results in loaded.saved.items()
    }
    for origin, containers in origins.items():
        logger.info("read %s from %s", count(len(containers), "container"), redact(origin))
        if logger.isEnabledFor(logging.DEBUG):
            for container in containers:
                logger.debug("%s", redact(_described(container)))


def _described(container: Container) -> str:
    facts = [container.uuid, container.location]
    if container.log_bytes is not None:
        facts.append(f"{size(container.log_bytes)} of logs")
    if container.skipped_lines:
        facts.append(count(container.skipped_lines, "skipped line"))
    return ", ".join([f"{container.name}: attempt {container.attempt}", *filter(None, facts)])


def _log_prices(report: Report, given: Cluster | None) -> None:
    if given and not any(
        engine_of(container).has_instance_types for container in report.containers
    ):
        logger.warning("a list of instance types prices only Arvados's containers: use --rates")
    elif report.cluster and (types := report.cluster.instance_types):
        logger.info("the price list has %s", count(len(types), "instance type"))
    elif not report.rates:
        logger.info("there is no price list, so savings are not in dollars")


def _log_warnings(report: Report) -> None:
    for error in report.errors:
        logger.warning("%s", error)
    troubled = [container for container in report.containers if container.warnings]
    for container in troubled[:_CONTAINERS_WARNED_OF]:
        for warning in container.located_warnings():
            logger.warning("%s", warning)
    if rest := troubled[_CONTAINERS_WARNED_OF:]:
        logger.warning("the JSON report has warnings on %s", count(len(rest), "more container"))
