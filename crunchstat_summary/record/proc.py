"""What Linux tells of a process in /proc, and psutil doesn't ask. Elsewhere it raises OSError."""

import re

from ..units import KIB

_SIZE = re.compile(rb"^(\w+):\s+(\d+) kB", re.MULTILINE)


def read(path: str) -> bytes:
    """A file below /proc."""
    with open(f"/proc/{path}", "rb", buffering=0) as file:
        return file.read()


def sizes(path: str) -> dict[str, int]:
    """The sizes that a file such as `self/status` lists, in bytes."""
    return {name.decode(): int(size) * KIB for name, size in _SIZE.findall(read(path))}
