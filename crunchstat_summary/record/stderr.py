"""`stderr.txt`: what the command wrote there, a line at a time and without its secrets."""

import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO

from ..units import KIB, MIB
from ..untrusted import clean_output

_MOST_FILE_BYTES, _KEPT_FILE_BYTES = 16 * MIB, MIB  # past the first, only its end is kept
_MOST_WAITING_BYTES = 512 * KIB  # more than the diagnosis reads
_MOST_LINE_BYTES = 16 * KIB
_MOST_OVERHEAD = 0.01  # of one core
_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")  # it could part a secret from its label
_LINE_END = re.compile(r"[\r\n]+")


class StderrLog:
    """Redaction is slower than a pipe, so lines wait their turn, and a flood keeps only its end."""

    def __init__(self, path: str, secrets: Sequence[str], stamp: Callable[[float], str]) -> None:
        self._path, self._secrets, self._stamp = path, secrets, stamp
        self._open_line = b""
        self._waiting: deque[tuple[float, bytes]] = deque()  # whole lines, and when they came
        self._waiting_bytes = self._dropped_bytes = 0
        self._due = 0.0

    def add(self, data: bytes) -> None:
        """Take what it wrote. Only whole lines go on, so that no secret is cut in two."""
        text = self._open_line + data
        end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
        if len(text) - end > _MOST_LINE_BYTES:
            end = max(text.rfind(b" ", -_MOST_LINE_BYTES) + 1, 0) or len(text)
        self._open_line = text[end:]
        self._queue(text[:end])

    def write_if_due(self) -> None:
        """Write the lines that wait, unless that has been taking too much of the time."""
        if self._waiting and time.monotonic() >= self._due:
            busy = time.process_time()
            self._write()
            self._due = time.monotonic() + (time.process_time() - busy) / _MOST_OVERHEAD

    def finish(self) -> None:
        """Write all that is left."""
        self._queue(self._open_line)
        self._open_line = b""
        if self._waiting:
            self._write()

    def _queue(self, lines: bytes) -> None:
        if lines:
            self._waiting.append((time.monotonic(), lines))
            self._waiting_bytes += len(lines)
        while self._waiting_bytes > _MOST_WAITING_BYTES:
            dropped = len(self._waiting.popleft()[1])
            self._waiting_bytes -= dropped
            self._dropped_bytes += dropped

    def _write(self) -> None:
        with open(self._path, "a+b", opener=open_privately) as file:
            file.write("".join(self._lines()).encode())
            _keep_short(file)
        self._waiting.clear()
        self._waiting_bytes = self._dropped_bytes = 0

    def _lines(self) -> Iterator[str]:
        if self._dropped_bytes:
            yield f"{self._stamp(self._waiting[0][0])} [{self._dropped_bytes} bytes left out]\n"
        for at, data in self._waiting:
            stamp = self._stamp(at)
            for line in filter(None, _LINE_END.split(_COLOUR.sub("", os.fsdecode(data)))):
                yield f"{stamp} {clean_output(line, self._secrets, is_cut=False)}\n"


def open_privately(path: str, flags: int) -> int:
    """An `opener` for a file that only its owner may read."""
    return os.open(path, flags, 0o600)


def _keep_short(file: BinaryIO) -> None:
    if file.tell() > _MOST_FILE_BYTES:
        file.seek(-_KEPT_FILE_BYTES, os.SEEK_END)
        kept = file.read().partition(b"\n")[2]
        file.truncate(0)
        file.write(kept)
