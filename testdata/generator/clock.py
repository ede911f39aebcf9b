"""Times, as whole nanoseconds since 1970, and their forms in logs and records."""

from __future__ import annotations

import functools
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta, timezone

SECOND = 10**9
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)

# Messages that were logged at one instant.
Entry = tuple[int, Sequence[str]]


def nanoseconds(moment: datetime, seconds_later: float = 0) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1) * 1000 + round(seconds_later * SECOND)


@functools.lru_cache(maxsize=16)
def calendar(instant_seconds: int, pattern: str = "%Y-%m-%dT%H:%M:%S") -> str:
    return time.strftime(pattern, time.gmtime(instant_seconds))


def timestamp(instant: int) -> str:
    seconds, fraction = divmod(instant, SECOND)
    return f"{calendar(seconds)}.{fraction:09}Z"


def stamped(entries: Iterable[Entry]) -> Iterator[str]:
    """Each message as a line of a log."""
    for instant, messages in entries:
        stamp = timestamp(instant)
        for message in messages:
            yield f"{stamp} {message}\n"
