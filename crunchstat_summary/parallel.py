"""Reading in parallel: bundles spread over workers, and a long file over two cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from msgspec import json

from .errors import Error, SourceError
from .log import logger
from .model.metrics import Metric
from .reading import read_bundle, read_in_turn, runner_of_small_collection
from .runners.result import ReadResult
from .runners.runner import Query, Reading
from .sources.bundle import Bundle
from .units import MIB
from .version import __version__
from .workers import Threads, process_pool, usable_cores

Progress = Callable[[int, int | None], object]  # bytes read so far, and in all if known
Batch = dict[int, Bundle]  # by position among all bundles
BatchResults = dict[int, ReadResult]
Result = TypeVar("Result")

DEFAULT_FETCH_THREADS = 8
DEFAULT_PROCESSES = 4  # each takes memory of its own
_WORTH_PROCESSES = 16 * MIB
_BATCH_LOAD = 16 * MIB
_BUNDLE_OVERHEAD = MIB // 2  # the shortest log takes as long as this much of a long one
_BLOCKS_ALONE = 4  # a shorter file is done before a process would pay
_HELPER_BACKLOG = 2
_MOST_AHEAD = 3


def read_bundles(
    bundles: Sequence[Bundle],
    query: Query,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    series: bool = True,
) -> list[ReadResult]:
    """A result for each bundle, in order, whichever workers made it. Options are `summarize`'s."""
    cores = min(threads or DEFAULT_PROCESSES, usable_cores())
    meter = _Meter(bundles, progress)
    series = series or len(bundles) == 1
    read_batch = partial(_read_batch, query=query, series=series)
    results: BatchResults = {}
    with ExitStack() as stack:
        pending = [
            (_submit(workers, partial(read_batch, batch), stack), batch)
            for workers, batch in _assignments(bundles, cores, threads, executor, stack)
        ]
        elsewhere = {position for _, batch in pending for position in batch}
        here = {n: bundle for n, bundle in enumerate(bundles) if n not in elsewhere}
        small = {n: bundle for n, bundle in here.items() if runner_of_small_collection(bundle)}
        for batch in _batches(small, _BATCH_LOAD):
            results |= read_batch(batch)
            meter.finish(list(batch.values()))
        for position in sorted(here.keys() - small.keys()):
            map_blocks = map_on_two_cores if cores > 1 and not pending else map
            reading = Reading(query=query, map_blocks=map_blocks)
            result = read_bundle(here[position], reading, meter.advance)
            results[position] = result if series else next(_lean([result]))
            meter.finish([here[position]])

        troubles: set[str] = set()
        for future, batch in pending:
            found, trouble = _result(future, batch, read_batch, is_foreign=executor is not None)
            if trouble and trouble not in troubles:
                logger.warning("%s, so its logs are read here", trouble)
                troubles.add(trouble)
            results |= found
            meter.finish(list(batch.values()))
    return [results[position] for position in range(len(bundles))]


def _assignments(
    bundles: Sequence[Bundle],
    cores: int,
    threads: int | None,
    executor: Executor | None,
    stack: ExitStack,
) -> Iterator[tuple[Executor, Batch]]:
    local = {n: bundle for n, bundle in enumerate(bundles) if bundle.kind == "local"}
    fetches: list[Batch] = [
        {n: bundle} for n, bundle in enumerate(bundles) if bundle.kind == "remote"
    ]
    load = sum(map(_load, local.values()))
    batches = list(_batches(local, min(_BATCH_LOAD, load / (4 * cores))))  # to keep all cores busy
    if executor:
        yield from ((executor, batch) for batch in (*batches, *fetches))
        return
    is_heavy = len(batches) > 1 and load > _WORTH_PROCESSES
    if cores > 1 and is_heavy and (pool := process_pool(min(cores, len(batches)))):
        stack.enter_context(pool)
        yield from ((pool, batch) for batch in batches)
    if len(fetches) > 1 and threads != 1:
        fetchers = stack.enter_context(Threads(min(threads or DEFAULT_FETCH_THREADS, len(fetches))))
        yield from ((fetchers, batch) for batch in fetches)


def _load(bundle: Bundle) -> int:
    return (bundle.size or 0) + _BUNDLE_OVERHEAD


def _batches(bundles: Batch, limit: float) -> Iterator[Batch]:
    batch: Batch = {}
    load = 0
    for position, bundle in bundles.items():
        batch[position] = bundle
        if (load := load + _load(bundle)) >= limit:
            yield batch
            batch, load = {}, 0
    if batch:
        yield batch


def _read_batch(batch: Batch, query: Query, series: bool) -> BatchResults:
    results = read_in_turn(batch.values(), Reading(query=query))
    return dict(zip(batch, results if series else _lean(results), strict=True))


def _lean(results: Iterable[ReadResult]) -> Iterator[ReadResult]:
    """The results without series. Equal metrics, such as idle FUSE counters, are stored once."""
    seen: dict[bytes, dict[str, Metric]] = {}
    for result in results:
        for container in result.containers:
            container.traces = None
            for category, fields in container.metrics.items():
                container.metrics[category] = seen.setdefault(json.encode(fields), fields)
        yield result


def _work(read: Callable[[], BatchResults], version: str) -> BatchResults | None:
    """What a worker runs. Another release might count differently, so it declines."""
    return read() if version == __version__ else None


def _submit(
    workers: Executor, read: Callable[[], BatchResults], stack: ExitStack
) -> Future[BatchResults | None]:
    try:
        future = workers.submit(_work, read, __version__)
    except (RuntimeError, OSError) as error:  # it broke or was shut down, or fork failed
        future = Future()
        future.set_exception(error)
    stack.callback(lambda: future.done() or future.cancel())
    return future


def _result(
    future: Future[BatchResults | None],
    batch: Batch,
    read_here: Callable[[Batch], BatchResults],
    is_foreign: bool,
) -> tuple[BatchResults, str | None]:
    """The batch's results, and why the worker's wouldn't do, if they had to be made here."""
    try:
        results = future.result()
    except SourceError as error:
        return read_here(batch), f"a worker can't read from the cluster ({error})"
    except Error as error:
        return read_here(batch), str(error)
    except Exception as error:  # bad input never raises, so this is a lost worker
        return read_here(batch), f"a worker failed ({type(error).__name__})"
    if results is None:
        return read_here(batch), f"a worker doesn't run release {__version__}"
    if not is_foreign:
        return results, None
    # Only a second look tells a bad file from one that another machine can't see.
    doubted = {
        n: bundle for n, bundle in batch.items() if bundle.kind == "local" and results[n].problems
    }
    again = read_here(doubted)
    is_blind = any(again[n].problems != results[n].problems for n in again)
    return results | again, "a worker can't read the same files" if is_blind else None


class _Meter:
    """Tells `progress` of the bytes read so far."""

    def __init__(self, bundles: Sequence[Bundle], progress: Progress | None) -> None:
        sizes = [bundle.size for bundle in bundles]
        self._total = None if None in sizes else sum(filter(None, sizes))
        self._progress = progress or (lambda done, total: None)
        self._finished = self._current = 0

    def advance(self, size: int) -> None:
        self._current += size
        self._progress(self._finished + self._current, self._total)

    def finish(self, bundles: list[Bundle]) -> None:
        self._finished += sum(bundle.size or self._current for bundle in bundles)
        self._current = 0
        self._progress(self._finished, self._total)


def map_on_two_cores(scan: Callable[[bytes], Result], blocks: Iterable[bytes]) -> Iterator[Result]:
    """Like `map`, but a second process takes some of the blocks of a long file."""
    rest = iter(blocks)
    yield from map(scan, islice(rest, _BLOCKS_ALONE))
    if (following := next(rest, None)) is None:
        return
    rest = chain([following], rest)
    if helper := process_pool(1):
        with helper:
            yield from _shared_with(helper, scan, rest)
    else:
        yield from map(scan, rest)


def _shared_with(
    helper: Executor, scan: Callable[[bytes], Result], blocks: Iterator[bytes]
) -> Iterator[Result]:
    ahead: deque[Result | tuple[Future[Result], bytes]] = deque()

    def is_pending(entry: Result | tuple[Future[Result], bytes]) -> bool:
        return isinstance(entry, tuple) and not entry[0].done()

    def oldest() -> Result:
        if not isinstance(entry := ahead.popleft(), tuple):
            return entry
        try:
            return entry[0].result()
        except BrokenExecutor:
            return scan(entry[1])

    for block in blocks:
        future = None
        if sum(map(is_pending, ahead)) < _HELPER_BACKLOG:
            future = helper.submit(scan, block)
        ahead.append((future, block) if future else scan(block))
        while ahead and (len(ahead) > _MOST_AHEAD or not is_pending(ahead[0])):
            yield oldest()
    while ahead:
        yield oldest()
