"""The end of what a container's command wrote."""

from collections.abc import Callable
from functools import partial

from ...errors import SourceError
from ...sources.bundle import LogFile
from ...sources.compression import last_bytes
from ...units import KIB

TAIL_BYTES = 256 * KIB  # a long stack trace, and the chatter of a shutdown after it


def tail_of(file: LogFile) -> Callable[[], bytes]:
    """A function that gives the file's end, or raises a SourceError."""
    if file.read_end:
        return partial(file.read_end, TAIL_BYTES)
    try:
        tail = last_bytes(file.chunks, TAIL_BYTES)
    except SourceError:
        tail = b""
    return lambda: tail
