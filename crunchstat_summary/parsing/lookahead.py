"""Scanning a long file's blocks on a second core, while the first scans others and folds."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from functools import cache
from itertools import chain, islice

import numpy as np

from ..processes import process_pool
from ..units import MIB
from .scan import Scan, scan

_BLOCKS_ALONE = 4  # a shorter file is done before a process would pay
_HELPER_BACKLOG = 2
_MOST_AHEAD = 3


def scans(blocks: Iterable[bytes], may_fork: bool) -> Iterator[Scan]:
    """Each block's scan, in order."""
    _keep_freed_memory()
    rest = iter(blocks)
    yield from map(scan, islice(rest, _BLOCKS_ALONE))
    if (following := next(rest, None)) is None:
        return
    rest = chain([following], rest)
    if may_fork and (helper := process_pool(1)):
        with helper:
            yield from _shared_with(helper, rest)
    else:
        yield from map(scan, rest)


def _shared_with(helper: Executor, blocks: Iterator[bytes]) -> Iterator[Scan]:
    ahead: deque[Scan | tuple[Future[Scan], bytes]] = deque()

    def is_pending(entry: Scan | tuple[Future[Scan], bytes]) -> bool:
        return isinstance(entry, tuple) and not entry[0].done()

    def oldest() -> Scan:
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


@cache
def _keep_freed_memory() -> None:
    """Else glibc hands each scan's arrays back to the kernel, which must zero them for the next:
    a quarter of the time. Freeing one large, untouched array raises its threshold for that."""
    np.empty(31 * MIB, dtype=np.uint8)
