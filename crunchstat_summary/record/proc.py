"""What Linux tells of a process in /proc, and psutil doesn't ask. Elsewhere it raises OSError."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ..units import KIB

_SIZE = re.compile(rb"^(\w+):\s+(\d+) kB", re.MULTILINE)


def read(path: str) -> bytes:
    """A file below /proc."""
    with open(f"/proc/{path}", "rb", buffering=0) as file:
        return file.read()


def open_files(pid: int) -> Iterator[tuple[str, str]]:
    """The link to each of a process's descriptors, and the path that it names, while it lives."""
    with suppress(OSError):
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            link = f"/proc/{pid}/fd/{descriptor}"
            with suppress(OSError):
                yield link, os.readlink(link)


def sizes(path: str) -> dict[str, int]:
    """The sizes that a file such as `self/status` lists, in bytes."""
    return {name.decode(): int(size) * KIB for name, size in _SIZE.findall(read(path))}
