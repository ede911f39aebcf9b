"""The end of what a container's command wrote, and the lines of it that are worth quoting."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from ..errors import SourceError
from ..sources.bundle import LogFile
from ..sources.compression import last_bytes
from ..sources.text import as_utf8
from ..units import KIB
from ..untrusted import clean_output
from .causes import STACK_FRAME

TAIL_BYTES = 256 * KIB  # a long stack trace, and the chatter of a shutdown after it
MOST_ERROR_LINES = 12
_MOST_LINE_LENGTH = 2000
_LINES_AROUND, _LAST_LINES = 2, 4

_DECORATION = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;?]*[A-Za-z]")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\ufffd]")
_SOUNDS_LIKE_AN_ERROR = re.compile(
    r"(?i)error|exception|fatal|panic|fail|abort|cannot|can't|unable|invalid|denied|\[E::"
)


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
    bare = (_DECORATION.sub("", _cut_at_a_blank(line)).rstrip() for line in whole)
    return [line for line in bare if line and len(_BINARY.findall(line)) * 10 <= len(line)]


def _cut_at_a_blank(line: str) -> str:
    return line if len(line) <= _MOST_LINE_LENGTH else line[:_MOST_LINE_LENGTH].rpartition(" ")[0]


def excerpt(lines: Sequence[str], key: int | None, secrets: Iterable[str]) -> list[str]:
    """The lines most likely to say why it failed, redacted. The most telling one comes last.

    `key` is the line that shows a known cause, if one does.
    """
    told = [number for number, line in enumerate(lines) if not STACK_FRAME.match(line)]
    if key is None:
        errors = [number for number in told if _SOUNDS_LIKE_AN_ERROR.search(lines[number])]
        chosen = (errors or told or list(range(len(lines))))[-_LAST_LINES:]
    else:
        chosen = [number for number in told if number < key][-_LINES_AROUND:] + [key]  # noqa: RUF005
    hidden = list(secrets)
    quoted = (clean_output(_cut_at_a_blank(lines[number]).strip(), hidden) for number in chosen)
    return list(dict.fromkeys(reversed(list(quoted))))[:MOST_ERROR_LINES][::-1]
