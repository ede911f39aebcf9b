"""The work of a worker: a bundle's contents go to their runners, and their facts to diagnosis."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import cast

from .diagnose import diagnose
from .errors import SourceError
from .runners.registry import RUNNERS
from .runners.result import Problem, ReadResult, joined
from .runners.runner import BLOCK_BYTES, Part, Reader, Reading, Runner
from .sources.bundle import Bundle, LogFile, LoneFile, Loss
from .sources.claims import Claims
from .sources.compression import Advance
from .sources.folders import CollectionBundle, find_bundles


def _ignore_progress(size: int) -> None:
    pass


def bundles_at(paths: Sequence[str]) -> Iterator[Bundle | SourceError]:
    """What the runners want of these files and folders."""
    return find_bundles(paths, Claims(RUNNERS))


def read_bundle(
    bundle: Bundle, reading: Reading | None = None, advance: Advance = _ignore_progress
) -> ReadResult:
    """All that a bundle holds. Bad input is a problem in the result, and never raises."""
    readers: dict[Runner, Reader] = {}
    problems = []
    for content in bundle.contents(advance, Claims(RUNNERS)):
        if isinstance(content, SourceError):
            problems.append(Problem(str(content)))
        elif isinstance(content, Loss):
            for reader in readers.values():
                reader.add(content)
        elif runner := _runner_of(content):
            if runner not in readers:
                readers[runner] = runner.reader(reading or Reading())
            readers[runner].add(content)
    results = [readers[runner].result() for runner in RUNNERS if runner in readers]
    return _diagnosed(joined([ReadResult(problems=problems), *results]))


def read_in_turn(bundles: Iterable[Bundle], reading: Reading) -> Iterator[ReadResult]:
    """As `read_bundle` for each, but a runner gets its small collections together."""
    claims = Claims(RUNNERS)
    for runner, alike in groupby(bundles, runner_of_small_collection):
        if not runner:
            yield from (read_bundle(bundle, reading) for bundle in alike)
            continue
        parts = (bundle.contents(_ignore_progress, claims) for bundle in alike)
        collections = cast(Iterable[Iterable[Part]], parts)  # a collection on disk has only files
        yield from map(_diagnosed, _named(runner).read_collections(collections, reading))


def runner_of_small_collection(bundle: Bundle) -> str | None:
    """The runner's name, if the bundle is a collection that takes less to read than to set up."""
    is_small = isinstance(bundle, CollectionBundle) and bundle.size < BLOCK_BYTES // 2
    return bundle.runner if isinstance(bundle, CollectionBundle) and is_small else None


def _runner_of(part: Part) -> Runner | None:
    if isinstance(part, LoneFile):
        asked = [_named(part.runner)] if part.runner else RUNNERS
        return next((runner for runner in asked if runner.recognizes(part)), None)
    if isinstance(part, Loss):
        return None
    return _named(part.collection.runner if isinstance(part, LogFile) else part.runner)


def _named(name: str) -> Runner:
    return next(runner for runner in RUNNERS if runner.name == name)


def _diagnosed(result: ReadResult) -> ReadResult:
    """Facts hold commands and secrets, so they end here, in the process that read them."""
    for facts in result.facts:
        diagnose(facts)
    result.facts.clear()
    return result
