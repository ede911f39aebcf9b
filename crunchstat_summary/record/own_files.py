"""The files that a command is seen to write. No other program's deletions can hide them."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from . import proc

_BLOCK_BYTES = 512

_FileId = tuple[int, int]  # its device and its inode


class OwnFiles:
    """Those on some devices that were open for writing at any measurement, and still exist."""

    def __init__(self, devices: Collection[int]) -> None:
        self._devices = devices
        self._paths: dict[_FileId, str] = {}
        self._sizes: dict[_FileId, int] = {}
        self._earlier_sizes: dict[_FileId, int] = {}  # the least that each held before the command

    def measure(self, pids: Iterable[int]) -> None:
        """Note the size of those that these processes have open now, and of those seen before."""
        found = {}
        for file, path in self._paths.items():
            with suppress(OSError):
                if _id_of(status := os.stat(path)) == file:
                    found[file] = path, status
        for pid in pids:
            found |= {_id_of(status): (path, status) for path, status in self._written_by(pid)}
        self._paths = {file: path for file, (path, _) in found.items()}
        self._sizes = {file: status.st_blocks * _BLOCK_BYTES for file, (_, status) in found.items()}

    def added_bytes(self, written_bytes: int) -> int:
        """What the command put in them, given all that it had written after `measure` returned."""
        self._earlier_sizes = {
            file: self._earlier_sizes.get(file, max(size - written_bytes, 0))
            for file, size in self._sizes.items()
        }
        return sum(max(size - self._earlier_sizes[file], 0) for file, size in self._sizes.items())

    def _written_by(self, pid: int) -> Iterator[tuple[str, os.stat_result]]:
        for link, path in proc.open_files(pid):
            with suppress(OSError):
                # A link's own mode tells how the file was opened.
                if path.startswith("/") and os.lstat(link).st_mode & stat.S_IWUSR:
                    status = os.stat(link)
                    if stat.S_ISREG(status.st_mode) and status.st_dev in self._devices:
                        yield path, status


def _id_of(status: os.stat_result) -> _FileId:
    return status.st_dev, status.st_ino
