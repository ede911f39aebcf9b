"""Spreading bundles over processes, threads or a caller's executor."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack

from .errors import SourceError
from .log import logger
from .processes import map_on_two_cores, process_pool, usable_cores
from .readers.registry import Reading, read_bundle
from .sources.bundle import Bundle
from .units import MIB
from .version import __version__

Progress = Callable[[int, int | None], object]  # bytes read so far, and in all if known
Batch = dict[int, Bundle]  # by position among all bundles
Readings = dict[int, Reading]

DEFAULT_FETCH_THREADS = 8
DEFAULT_PROCESSES = 4  # each takes memory of its own
_WORTH_PROCESSES = 16 * MIB
_BATCH_LOAD = 16 * MIB
_BUNDLE_OVERHEAD = MIB // 2  # the shortest log takes as long as this much of a long one


def read_bundles(
    bundles: Sequence[Bundle],
    threads: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[Reading]:
    """A reading for each bundle, in order, whichever workers made it."""
    cores = min(threads or DEFAULT_PROCESSES, usable_cores())
    meter = _Meter(bundles, progress)
    readings: Readings = {}
    with ExitStack() as stack:
        pending = [
            (_submit(workers, batch, stack), batch)
            for workers, batch in _assignments(bundles, cores, threads, executor, stack)
        ]
        elsewhere = {position for _, batch in pending for position in batch}
        for position, bundle in enumerate(bundles):
            if position not in elsewhere:
                readings[position] = read_bundle(
                    bundle, meter.advance, map_on_two_cores if cores > 1 and not pending else map
                )
                meter.finish([bundle])
        troubles: set[str] = set()
        for future, batch in pending:
            found, trouble = _result(future, batch, is_foreign=executor is not None)
            if trouble and trouble not in troubles:
                logger.warning("%s, so its logs are read here", trouble)
                troubles.add(trouble)
            readings |= found
            meter.finish(list(batch.values()))
    return [readings[position] for position in range(len(bundles))]


def _assignments(
    bundles: Sequence[Bundle],
    cores: int,
    threads: int | None,
    executor: Executor | None,
    stack: ExitStack,
) -> Iterator[tuple[Executor, Batch]]:
    local = {n: bundle for n, bundle in enumerate(bundles) if bundle.kind == "local"}
    fetches: list[Batch] = [{n: one} for n, one in enumerate(bundles) if one.kind == "remote"]
    batches = list(_batches(local, cores))
    if executor:
        yield from ((executor, batch) for batch in (*batches, *fetches))
        return
    is_heavy = len(batches) > 1 and sum(map(_load, local.values())) > _WORTH_PROCESSES
    if cores > 1 and is_heavy and (pool := process_pool(min(cores, len(batches)))):
        stack.enter_context(pool)
        yield from ((pool, batch) for batch in batches)
    if len(fetches) > 1 and threads != 1:
        fetchers = ThreadPoolExecutor(threads or DEFAULT_FETCH_THREADS)
        stack.callback(fetchers.shutdown, wait=False)
        yield from ((fetchers, batch) for batch in fetches)


def _load(bundle: Bundle) -> int:
    return (bundle.size or 0) + _BUNDLE_OVERHEAD


def _batches(bundles: Batch, cores: int) -> Iterator[Batch]:
    """Enough bundles at a time to be worth sending, and enough batches to keep all busy."""
    limit = min(_BATCH_LOAD, sum(map(_load, bundles.values())) / (4 * cores))
    batch: Batch = {}
    load = 0
    for position, bundle in bundles.items():
        batch[position] = bundle
        if (load := load + _load(bundle)) >= limit:
            yield batch
            batch, load = {}, 0
    if batch:
        yield batch


def _read_batch(batch: Batch) -> Readings:
    return {position: read_bundle(bundle) for position, bundle in batch.items()}


def _work(batch: Batch, version: str) -> Readings | None:
    """What a worker runs. Another release might count differently, so it declines."""
    return _read_batch(batch) if version == __version__ else None


def _submit(workers: Executor, batch: Batch, stack: ExitStack) -> Future[Readings | None]:
    try:
        future = workers.submit(_work, batch, __version__)
    except (RuntimeError, OSError) as error:  # it broke or was shut down, or fork failed
        future = Future()
        future.set_exception(error)
    stack.callback(lambda: future.done() or future.cancel())
    return future


def _result(
    future: Future[Readings | None], batch: Batch, is_foreign: bool
) -> tuple[Readings, str | None]:
    """The batch's readings, and why the worker's wouldn't do, if they had to be made here."""
    try:
        readings = future.result()
    except SourceError as error:
        return _read_batch(batch), f"a worker can't read from the cluster ({error})"
    except Exception as error:  # bad input never raises, so this is a lost worker
        return _read_batch(batch), f"a worker failed ({type(error).__name__})"
    if readings is None:
        return _read_batch(batch), f"a worker doesn't run release {__version__}"
    if not is_foreign:
        return readings, None
    # Only a second look tells a bad file from one that another machine can't see.
    doubted = {n: one for n, one in batch.items() if one.kind == "local" and readings[n].faults}
    again = _read_batch(doubted)
    is_blind = any(again[n].faults != readings[n].faults for n in again)
    return readings | again, "a worker can't read the same files" if is_blind else None


class _Meter:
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
