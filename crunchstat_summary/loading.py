"""Sources of every kind to one list of containers."""

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import IO

from .analysis.grouping import grouped
from .errors import SourceError
from .model.container import Container
from .model.document import Document
from .model.machines import Cluster
from .parsing.machines import parse_price_list
from .parsing.saved import parse_report
from .parsing.values import read_json
from .pipeline import Reading
from .sources.bundle import Bundle
from .sources.file import StreamBundle, file_chunks
from .sources.local import find_bundles
from .sources.streams import decompressed
from .untrusted import redact
from .workers import Progress, read_bundles

Source = str | os.PathLike[str] | IO[bytes]


@dataclass(frozen=True, kw_only=True)
class Options:
    skip_children: bool = False
    since: datetime | None = None
    until: datetime | None = None
    threads: int | None = None
    executor: Executor | None = None
    progress: Progress | None = None


@dataclass
class Loaded:
    containers: list[Container] = field(default_factory=list)
    cluster: Cluster | None = None
    errors: list[str] = field(default_factory=list)
    # The report that all of it came from, if there was just that one source.
    document: Document | None = None


def load(sources: Sequence[Source], options: Options) -> Loaded:
    loaded, bundles = Loaded(), []
    for found in _bundles(sources):
        if isinstance(found, SourceError):
            loaded.errors.append(str(found))
        else:
            bundles.append(found)
    readings = read_bundles(bundles, options.threads, options.executor, options.progress)
    _add_logs(loaded, readings)
    _add_saved(loaded, [saved for reading in readings for saved in reading.saved])
    loaded.errors = [redact(error) for error in dict.fromkeys(loaded.errors)]
    return loaded


def _bundles(sources: Sequence[Source]) -> Iterator[Bundle | SourceError]:
    def is_path(source: Source) -> bool:
        return isinstance(source, str | os.PathLike) and source != "-"

    for are_paths, group in groupby(sources, is_path):
        if are_paths:
            yield from find_bundles([os.fspath(path) for path in group])  # type: ignore[arg-type]
            continue
        for stream in group:
            if not isinstance(stream, str | os.PathLike):
                yield StreamBundle(stream, os.path.basename(str(getattr(stream, "name", "log"))))
            elif sys.stdin:
                yield StreamBundle(sys.stdin.buffer)
            else:
                yield SourceError("standard input is closed")


def _add_logs(loaded: Loaded, readings: Sequence[Reading]) -> None:
    containers = [container for reading in readings for container in reading.containers]
    runs = grouped(containers, lambda one: one.run)
    unreadable = [entry for reading in readings for entry in reading.unreadable]
    without_log = {id(one) for attempts, _ in unreadable for one in attempts}
    alive = {one.run for one in containers if one.run and id(one) not in without_log}
    loaded.errors += [error for reading in readings for error in reading.errors]
    loaded.errors += [error for attempts, error in unreadable if attempts[0].run not in alive]
    loaded.containers += [
        one for one in containers if id(one) not in without_log or one.run in alive
    ]
    for members in runs.values():
        # One collection is no workflow: `crunchstat-summary steps/*` is a single run.
        if not members[0].request_uuid and len({one.location for one in members}) == 1:
            for container in members:
                container.run = None


def _add_saved(loaded: Loaded, saved: Sequence[tuple[str, bytes]]) -> None:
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
        return parse_price_list(read_json(decompressed(file_chunks(os.fspath(path), int))))
    except SourceError as error:
        raise SourceError(redact(f"{os.fspath(path)}: {error}")) from None
