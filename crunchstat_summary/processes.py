"""Worker processes, where it is safe to start them."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from itertools import chain, islice
from typing import TypeVar

Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def process_pool(size: int) -> Executor | None:
    """None where starting processes could hang, or run the program that called us again."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    if multiprocessing.current_process().daemon:
        return None
    if sys.platform == "linux" and threading.active_count() == 1:
        method = "fork"
    elif _is_our_command():
        method = "spawn"  # it imports the main module again, which our own command allows
    else:
        return None
    try:
        return ProcessPoolExecutor(size, multiprocessing.get_context(method), _start_worker)
    except (OSError, NotImplementedError):  # no shared memory for its locks
        return None


def _is_our_command() -> bool:
    folder, program = os.path.split(sys.argv[0])
    is_module = program == "__main__.py" and os.path.basename(folder) == __package__
    return is_module or program.removesuffix(".exe") == "crunchstat-summary"


def _start_worker() -> None:
    """Let Ctrl-C end the worker without a traceback, and never outlive the parent."""
    import multiprocessing

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if parent := multiprocessing.parent_process():

        def follow() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=follow, daemon=True).start()


_BLOCKS_ALONE = 4  # a shorter file is done before a process would pay
_HELPER_BACKLOG = 2
_MOST_AHEAD = 3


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
            with suppress(BrokenExecutor, OSError):
                future = helper.submit(scan, block)
        ahead.append((future, block) if future else scan(block))
        while ahead and (len(ahead) > _MOST_AHEAD or not is_pending(ahead[0])):
            yield oldest()
    while ahead:
        yield oldest()
