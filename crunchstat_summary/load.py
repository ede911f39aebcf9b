"""Sources of every kind, read together."""

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from itertools import groupby
from typing import IO, cast

from msgspec import Struct, field

from .errors import SourceError
from .model.container import Container
from .model.groups import grouped
from .model.machines import Cluster
from .model.results import Results
from .parallel import Progress, read_bundles
from .reading import bundles_at
from .runners.registry import RUNNERS
from .runners.result import Problem, ReadResult, joined
from .runners.runner import Found, Query, Runner
from .sources.bundle import Bundle
from .sources.compression import decompressed
from .sources.file import StreamBundle, file_chunks
from .untrusted import redact

Source = str | os.PathLike[str] | IO[bytes]


class Options(Struct, frozen=True, kw_only=True):
    """What to read of the sources, and with what."""

    query: Query = Query()
    threads: int | None = None
    executor: Executor | None = None
    progress: Progress | None = None
    series: bool = True


class Loaded(Struct, frozen=True):
    """All that the sources gave."""

    containers: list[Container]
    errors: list[str]  # a line for each source, or part of one, that couldn't be read
    has_unread_sources: bool
    cluster: Cluster | None = None
    saved: dict[str, Results] = field(default_factory=dict)  # saved reports, by location
    remarks: Sequence[str] = ()


def load(sources: Sequence[Source], options: Options) -> Loaded:
    """Find, read and diagnose all that the sources hold. Bad input is an error in the result."""
    found = list(_find(sources, options.query))
    items = [item for each in found for item in each.bundles]
    errors = [str(item) for item in items if isinstance(item, SourceError)]
    bundles = [item for item in items if not isinstance(item, SourceError)]
    results = read_bundles(
        bundles, options.query, options.threads, options.executor, options.progress, options.series
    )
    in_order = iter(results)
    for each in found:
        own = [next(in_order) for item in each.bundles if not isinstance(item, SourceError)]
        if each.complete:
            each.complete(own)

    readable_runs = {
        container.run for result in results for container in result.containers if container.run
    }
    whole = joined(_with_stand_ins(result, readable_runs) for result in results)
    remarks = [
        problem.message
        for problem in whole.problems
        if problem.is_remark and not (problem.is_last_resort and whole.containers)
    ]
    losses = [problem for problem in whole.problems if not problem.is_remark]
    errors += [problem.message for problem in losses if not problem.is_minor]
    by_source = grouped(zip(bundles, results, strict=True), lambda pair: pair[0].source)
    for source, pairs in by_source.items():
        if not any(result for _, result in pairs):
            errors.append(f"{source}: it holds no log")
    minor = [problem.message for problem in losses if problem.is_minor]
    return Loaded(
        containers=whole.containers,
        errors=[redact(error) for error in dict.fromkeys(errors + minor)],
        has_unread_sources=bool(errors),
        cluster=next((part.cluster for part in found if part.cluster), None),
        saved={redact(location): report for location, report in whole.saved.items()},
        remarks=[redact(remark) for remark in dict.fromkeys(remarks)],
    )


def _with_stand_ins(result: ReadResult, readable_runs: set[str]) -> ReadResult:
    """A log that can't be read is a row of its run, if the run has others that can."""

    def is_a_row(problem: Problem) -> bool:
        return any(container.run in readable_runs for container in problem.stand_ins)

    rows = [
        container
        for problem in filter(is_a_row, result.problems)
        for container in problem.stand_ins
    ]
    problems = [problem for problem in result.problems if not is_a_row(problem)]
    by_place = sorted(
        [*result.containers, *rows], key=lambda container: (container.location or "").split("/")
    )
    return ReadResult(by_place, problems, result.saved)


def runner_at(source: object) -> Runner | None:
    """The runner that looks a source up, if that is an address and not a file."""
    return next((runner for runner in RUNNERS if runner.is_address(source)), None)


def _find(sources: Sequence[Source], query: Query) -> Iterator[Found]:
    """Neighbours of one kind are looked up together, since they may be parts of one thing."""

    def kind_of(source: Source) -> Runner | str:
        is_path = isinstance(source, str | os.PathLike) and source != "-"
        return runner_at(source) or ("path" if is_path else "stream")

    for kind, group in groupby(sources, kind_of):
        if isinstance(kind, Runner):
            yield kind.look_up(cast(list[str], list(group)), query)
        elif kind == "path":
            yield Found(list(bundles_at([os.fspath(cast(str, path)) for path in group])))
        else:
            yield Found([_of_stream(stream) for stream in group])


def _of_stream(stream: Source) -> Bundle | SourceError:
    if not isinstance(stream, str | os.PathLike):
        return StreamBundle(stream, os.path.basename(str(getattr(stream, "name", "log"))))
    return StreamBundle(sys.stdin.buffer) if sys.stdin else SourceError("standard input is closed")


def load_price_list(path: str | os.PathLike[str]) -> Cluster:
    """The instance types in a file of JSON or YAML."""
    from .runners.arvados.machines import parse_price_list
    from .runners.values import read_config

    try:
        return parse_price_list(read_config(decompressed(file_chunks(os.fspath(path)))))
    except SourceError as error:
        raise SourceError(redact(f"{os.fspath(path)}: {error}")) from None
