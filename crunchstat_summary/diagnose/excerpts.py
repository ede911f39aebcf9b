"""The end of what a container's command wrote, as lines of text."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ..errors import SourceError
from ..sources.bundle import LogFile
from ..sources.compression import last_bytes
from ..sources.text import as_utf8
from ..units import KIB

TAIL_BYTES = 256 * KIB  # a long stack trace, and the chatter of a shutdown after it
_MOST_LINE_LENGTH = 2000

_DECORATION = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;?]*[A-Za-z]")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\ufffd]")


def tail_of(file: LogFile) -> Callable[[], bytes]:
    """A function that gives the file's end, or raises a SourceError."""
    if file.read_end:
        return partial(file.read_end, TAIL_BYTES)
    tail = b""
    with suppress(SourceError):  # an archive won't wait until it is known whether this is needed
        tail = last_bytes(file.chunks, TAIL_BYTES)
    return lambda: tail


def lines_of(read_tail: Callable[[], bytes]) -> list[str]:
    """The lines of text in a file's end, without their times. An unreadable file has none."""
    try:
        tail = read_tail()
    except SourceError:
        return []
    lines = b"".join(as_utf8([tail])).decode(errors="replace").splitlines()
    # A line that lost its start may begin with the rest of a secret.
    whole = lines[1:] if len(tail) >= TAIL_BYTES else lines
    text = (line for line in whole if len(_BINARY.findall(line)) * 10 <= len(line))
    return list(filter(None, (_DECORATION.sub("", _both_ends(line)).rstrip() for line in text)))


def _both_ends(line: str) -> str:
    """A vast line without its middle. It is cut at blanks, so that no secret loses its shape."""
    if len(line) <= _MOST_LINE_LENGTH:
        return line
    start, end = line[: _MOST_LINE_LENGTH // 2], line[-_MOST_LINE_LENGTH // 2 :]
    # The end's first whole word may be the value of an option that was cut off.
    return " ".join([start.rpartition(" ")[0], "...", *end.split(" ", 2)[2:]])
