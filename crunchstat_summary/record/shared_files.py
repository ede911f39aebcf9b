"""Files that are memory: those in /dev/shm, and memfds. No process's own figures count them."""

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from ..units import KIB
from . import proc

_FOLDER = "/dev/shm"
_PREFIXES = (f"{_FOLDER}/", "/memfd:")
_BLOCK_BYTES = 512
_CLOCK_SLACK_SECONDS = 0.01  # a file's times come from a coarser clock
# A mapping that is shared or of such a file: its device, its inode, and the process's share of it.
_MAPPING = re.compile(
    rb"^\S+ (?:...s|(?=.* /(?:dev/shm/|memfd:))....) \S+ (\w+):(\w+) (\d+).*\n"
    rb"(?:.*\n)*?Pss: +(\d+) kB",
    re.MULTILINE,
)

_FileId = tuple[int, int]  # its device and its inode


class SharedFiles:
    """The files in memory that the command has made or changed since this was created."""

    def __init__(self) -> None:
        self._since = time.time() - _CLOCK_SLACK_SECONDS
        self._own: set[_FileId] = set()  # those that it was seen to have open

    def unmapped_bytes(self, pids: Sequence[int], counted: Mapping[int, int], written: int) -> int:
        """Their size, less what is in the shared memory that each process has `counted` already.

        A file that they were never seen to have open may be another program's. So such files count
        for no more than the bytes that these processes have `written`, other than to a disk.
        """
        sizes = self._new_sizes(path for pid in pids for path in _open_files(pid))
        self._own.update(sizes)
        sizes |= self._new_sizes(_files_in(_FOLDER))
        since_unmapped = 0
        for pid, shared_bytes in counted.items() if sizes else ():
            mappings = list(_mappings(pid))
            since_unmapped += max(shared_bytes - sum(mapped for _, mapped in mappings), 0)
            for file, mapped in mappings:
                if file in sizes:
                    sizes[file] = max(sizes[file] - mapped, 0)
                    self._own.add(file)
        self._own &= sizes.keys()
        own = sum(sizes[file] for file in self._own)
        return max(own + min(sum(sizes.values()) - own, written) - since_unmapped, 0)

    def _new_sizes(self, paths: Iterator[str]) -> dict[_FileId, int]:
        sizes = {}
        for path in paths:
            with suppress(OSError):
                status = os.stat(path)
                if status.st_ctime >= self._since and status.st_uid == os.geteuid():
                    sizes[status.st_dev, status.st_ino] = status.st_blocks * _BLOCK_BYTES
        return sizes


def _files_in(folder: str) -> Iterator[str]:
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return (path for path in paths if not os.path.islink(path))


def _open_files(pid: int) -> Iterator[str]:
    return (link for link, path in proc.open_files(pid) if path.startswith(_PREFIXES))


def _mappings(pid: int) -> Iterator[tuple[_FileId, int]]:
    """Each file that a process maps as shared memory, with the process's share of its pages."""
    with suppress(OSError):
        for major, minor, inode, share in _MAPPING.findall(proc.read(f"{pid}/smaps")):
            yield (os.makedev(int(major, 16), int(minor, 16)), int(inode)), int(share) * KIB
