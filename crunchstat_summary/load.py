"""Sources of every kind, read together."""

import os
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from datetime import datetime
from itertools import groupby
from typing import IO, Any, NamedTuple

from msgspec import Struct, field

from .errors import SourceError
from .model.container import Container
from .model.groups import grouped
from .model.machines import Cluster
from .model.results import Results
from .parallel import Progress, read_bundles
from .runners.arvados.ids import is_cluster_source, parse_id
from .runners.arvados.machines import parse_cluster, parse_price_list
from .runners.result import Problem, ReadResult, joined
from .runners.values import read_config
from .sources.bundle import Bundle
from .sources.compression import decompressed
from .sources.file import StreamBundle, file_chunks
from .sources.folders import find_bundles
from .untrusted import redact

Source = str | os.PathLike[str] | IO[bytes]


class Options(Struct, frozen=True, kw_only=True):
    """What to read of the sources, and with what."""

    skip_children: bool = False
    by: str | None = None  # the CWL input that names samples
    since: datetime | None = None
    until: datetime | None = None
    threads: int | None = None
    executor: Executor | None = None
    progress: Progress | None = None
    series: bool = True
    api: Any = None  # an SDK client, in place of one made from the usual settings


class Loaded(Struct, frozen=True):
    """All that the sources gave."""

    containers: list[Container]
    errors: list[str]  # a line for each source, or part of one, that couldn't be read
    has_unread_sources: bool
    cluster: Cluster | None = None
    saved: dict[str, Results] = field(default_factory=dict)  # saved reports, by location


class _Found(NamedTuple):
    """What some sources turned out to be, before any log is read."""

    bundles: Sequence[Bundle | SourceError]
    cluster: Cluster | None = None


def load(sources: Sequence[Source], options: Options) -> Loaded:
    found = _find(sources, options)
    items = [item for one in found for item in one.bundles]
    errors = [str(item) for item in items if isinstance(item, SourceError)]
    bundles = [item for item in items if not isinstance(item, SourceError)]
    results = read_bundles(
        bundles, options.threads, options.executor, options.progress, options.series
    )
    if any(bundle.kind == "remote" for bundle in bundles):
        from .runners.arvados.requests import add_what_requests_say

        add_what_requests_say(bundles, results, options.by, not options.skip_children)

    readable_runs = {one.run for result in results for one in result.containers if one.run}
    whole = joined(_with_stand_ins(result, readable_runs) for result in results)
    errors += [problem.message for problem in whole.problems if not problem.is_minor]
    by_source = grouped(zip(bundles, results, strict=True), lambda pair: pair[0].source)
    for source, pairs in by_source.items():
        if not any(result for _, result in pairs):
            errors.append(f"{source}: it holds no log")
    minor = [problem.message for problem in whole.problems if problem.is_minor]
    return Loaded(
        containers=whole.containers,
        errors=[redact(error) for error in dict.fromkeys(errors + minor)],
        has_unread_sources=bool(errors),
        cluster=next((one.cluster for one in found if one.cluster), None),
        saved={redact(location): report for location, report in whole.saved.items()},
    )


def _with_stand_ins(result: ReadResult, readable_runs: set[str]) -> ReadResult:
    """A log that can't be read is a row of its run, if the run has others that can."""

    def is_a_row(problem: Problem) -> bool:
        return any(one.run in readable_runs for one in problem.stand_ins)

    rows = [one for problem in filter(is_a_row, result.problems) for one in problem.stand_ins]
    problems = [problem for problem in result.problems if not is_a_row(problem)]
    by_place = sorted([*result.containers, *rows], key=lambda one: (one.location or "").split("/"))
    return ReadResult(by_place, problems, result.saved)


def _find(sources: Sequence[Source], options: Options) -> list[_Found]:
    """Neighbours of one kind are looked up together, since they may be parts of one thing."""

    def kind_of(source: Source) -> str:
        if is_cluster_source(source):
            return "id"
        return "path" if isinstance(source, str | os.PathLike) and source != "-" else "stream"

    found = []
    for kind, group in groupby(sources, kind_of):
        if kind == "id":
            found.append(_on_cluster(map(str, group), options))
        elif kind == "path":
            found.append(_Found([*find_bundles([os.fspath(path) for path in group])]))  # type: ignore[arg-type]
        else:
            found.append(_Found([_of_stream(stream) for stream in group]))
    return found


def _of_stream(stream: Source) -> Bundle | SourceError:
    if not isinstance(stream, str | os.PathLike):
        return StreamBundle(stream, os.path.basename(str(getattr(stream, "name", "log"))))
    return StreamBundle(sys.stdin.buffer) if sys.stdin else SourceError("standard input is closed")


def _on_cluster(ids: Iterable[str], options: Options) -> _Found:
    from .runners.arvados.cluster.client import connect
    from .runners.arvados.cluster.search import ClusterSearch

    targets, mistyped = [], []
    for text in ids:
        try:
            targets.append(parse_id(text))
        except SourceError as error:
            mistyped.append(error)
    if not targets:
        return _Found(mistyped)
    try:
        client = connect(options.api)
        cluster = parse_cluster(client.config())
    except SourceError as error:
        return _Found([*mistyped, error])
    search = ClusterSearch(
        client, cluster.workbench_url, options.skip_children, options.since, options.until
    )
    bundles = [bundle for target in dict.fromkeys(targets) for bundle in search.bundles(target)]
    return _Found([*mistyped, *bundles], cluster)


def load_price_list(path: str | os.PathLike[str]) -> Cluster:
    try:
        return parse_price_list(read_config(decompressed(file_chunks(os.fspath(path)))))
    except SourceError as error:
        raise SourceError(redact(f"{os.fspath(path)}: {error}")) from None
