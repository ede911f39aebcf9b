"""Sources of every kind to one list of containers."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import IO, TYPE_CHECKING, Any

from .errors import SourceError
from .model.container import Container
from .model.groups import by_run, grouped
from .model.machines import Cluster
from .parallel import Progress, read_bundles
from .readers.arvados.machines import parse_cluster, parse_price_list
from .readers.registry import Reading
from .readers.values import read_json
from .sources.bundle import Bundle
from .sources.compression import decompressed
from .sources.file import StreamBundle, file_chunks
from .sources.folders import find_bundles
from .sources.ids import is_cluster_source, parse_id
from .untrusted import redact

if TYPE_CHECKING:
    from .model.results import Results

Source = str | os.PathLike[str] | IO[bytes]


@dataclass(frozen=True, kw_only=True)
class Options:
    skip_children: bool = False
    since: datetime | None = None
    until: datetime | None = None
    threads: int | None = None
    executor: Executor | None = None
    progress: Progress | None = None
    api: Any = None  # an SDK client, in place of one made from the usual settings


@dataclass
class Loaded:
    containers: list[Container] = field(default_factory=list)
    cluster: Cluster | None = None
    errors: list[str] = field(default_factory=list)
    saved_errors: list[str] = field(default_factory=list)  # what saved reports had missed
    origins: dict[str, list[Container]] = field(default_factory=dict)  # by where they were read
    # The report that all of it came from, if there was just that one source.
    document: "Results | None" = None


def load(sources: Sequence[Source], options: Options) -> Loaded:
    loaded, bundles = Loaded(), []
    for found in _bundles(sources, options, loaded):
        if isinstance(found, SourceError):
            loaded.errors.append(str(found))
        else:
            bundles.append(found)
    readings = read_bundles(bundles, options.threads, options.executor, options.progress)
    _add_logs(loaded, readings)
    _add_saved(loaded, [saved for reading in readings for saved in reading.saved])
    loaded.errors = [redact(error) for error in dict.fromkeys(loaded.errors)]
    return loaded


def _bundles(
    sources: Sequence[Source], options: Options, loaded: Loaded
) -> Iterator[Bundle | SourceError]:
    def kind_of(source: Source) -> str:
        if is_cluster_source(source):
            return "id"
        return "path" if isinstance(source, str | os.PathLike) and source != "-" else "stream"

    for kind, group in groupby(sources, kind_of):
        if kind == "id":
            yield from _on_cluster(map(str, group), options, loaded)
        elif kind == "path":
            yield from find_bundles([os.fspath(path) for path in group])  # type: ignore[arg-type]
        else:
            yield from map(_of_stream, group)


def _of_stream(stream: Source) -> Bundle | SourceError:
    if not isinstance(stream, str | os.PathLike):
        return StreamBundle(stream, os.path.basename(str(getattr(stream, "name", "log"))))
    return StreamBundle(sys.stdin.buffer) if sys.stdin else SourceError("standard input is closed")


def _on_cluster(
    ids: Iterable[str], options: Options, loaded: Loaded
) -> Iterator[Bundle | SourceError]:
    from .sources.cluster.client import connect
    from .sources.cluster.search import Search

    targets = []
    for text in ids:
        try:
            targets.append(parse_id(text))
        except SourceError as error:
            yield error
    if not targets:
        return
    try:
        client = connect(options.api)
        cluster = loaded.cluster = parse_cluster(client.config())
    except SourceError as error:
        yield error
        return
    search = Search(
        client, cluster.workbench_url, options.skip_children, options.since, options.until
    )
    for target in dict.fromkeys(targets):
        yield from search.bundles(target)


def _add_logs(loaded: Loaded, readings: Sequence[Reading]) -> None:
    containers = [container for reading in readings for container in reading.containers]
    runs = by_run(containers)
    unreadable = [entry for reading in readings for entry in reading.unreadable]
    without_log = {id(one) for attempts, _ in unreadable for one in attempts}
    alive = {one.run for one in containers if one.run and id(one) not in without_log}
    loaded.errors += [error for reading in readings for error in reading.errors]
    loaded.errors += [error for attempts, error in unreadable if attempts[0].run not in alive]
    barren = [run for reading in readings for run in reading.passed_over if run not in runs]
    loaded.errors += [f"{run}: it holds no log" for run in barren]
    kept = [one for one in containers if id(one) not in without_log or one.run in alive]
    loaded.containers += kept
    loaded.origins |= grouped(kept, lambda one: one.run or one.location or one.name)
    for members in runs.values():
        # One collection is no workflow: `crunchstat-summary steps/*` is a single run.
        if not members[0].request_uuid and len({one.location for one in members}) == 1:
            for container in members:
                container.run = None


def _add_saved(loaded: Loaded, saved: Sequence[tuple[str, bytes]]) -> None:
    if not saved:
        return
    from .readers.saved import parse_report

    is_alone = len(saved) == 1 and not loaded.containers and not loaded.errors
    for location, text in saved:
        try:
            document = parse_report(text)
        except SourceError as error:
            loaded.errors.append(f"{location}: {error}")
            continue
        if is_alone:
            loaded.document = document
        else:
            _tell_runs_apart(document.containers, redact(location))
        loaded.containers += document.containers
        loaded.origins[f"the saved report {redact(location)}"] = document.containers
        loaded.saved_errors += document.workflow.errors
        if not (loaded.cluster and loaded.cluster.instance_types):
            loaded.cluster = document.cluster or loaded.cluster


def _tell_runs_apart(containers: Sequence[Container], report: str) -> None:
    """Reports saved at different times may each have had a run in a folder of the same name."""
    runs = {container.run for container in containers}
    for container in containers:
        if not container.request_uuid and (container.run or len(containers) > 1):
            container.run = report if len(runs) == 1 else f"{report}:{container.run}"


def load_price_list(path: str | os.PathLike[str]) -> Cluster:
    try:
        chunks = decompressed(file_chunks(os.fspath(path), lambda size: None))
        return parse_price_list(read_json(chunks))
    except SourceError as error:
        raise SourceError(redact(f"{os.fspath(path)}: {error}")) from None
