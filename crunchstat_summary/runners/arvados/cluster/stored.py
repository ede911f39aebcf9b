"""A log collection in Keep."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple

from ....sources.compression import last_bytes
from ....sources.names import is_log_name
from ....units import MIB
from ..names import LAYOUT, attempt_of, is_job_log
from .faults import Fault, Service

_READ_BYTES = 16 * MIB  # in few reads, before other threads push the block out of the cache


class RemoteFile(NamedTuple):
    """One file of a log on a cluster."""

    name: str
    role: str
    attempt: str | None
    size: int | None
    chunks: Iterable[bytes]  # fetched only when asked for
    read_end: Callable[[int], bytes] | None = None  # as in LogFile


class StoredLog:
    """Around the SDK's collection, or anything else that lists its names and can `open` them."""

    def __init__(self, collection: Any, keep: Service | None = None) -> None:
        self._collection, self._keep = collection, keep or Service("Keep")
        self._outage: Fault | None = None

    def attempts(self) -> dict[str, str]:
        """The folder of each container that saved a log here."""
        return {
            uuid: name
            for name in self._collection
            if (uuid := attempt_of(name)) and isinstance(self._collection.find(name), Iterable)
        }

    def files(self, latest: str | None) -> list[RemoteFile]:
        """Attempts first. If `latest` has a folder, the top level is a copy, and is left out."""
        folders = self.attempts()
        paths: list[tuple[str, str | None]] = [
            (f"{folder}/{name}", uuid)
            for uuid, folder in folders.items()
            for name in self._collection.find(folder)
        ]
        if latest not in folders:
            paths += [(name, None) for name in self._collection]
        return [file for path in paths if (file := self._file(*path, is_alone=len(paths) == 1))]

    def _file(self, path: str, attempt: str | None, is_alone: bool) -> RemoteFile | None:
        name = path.rpartition("/")[2]
        is_whole_log = is_job_log(name) or (is_alone and is_log_name(name))
        if not (role := LAYOUT.role_of(name) or ("stats" if is_whole_log else None)):
            return None
        try:
            file = self._collection.open(path, "rb")
        except OSError:  # a folder of that name
            return None
        if file is None:
            return None
        size = file.size() if hasattr(file, "size") else None
        return RemoteFile(name, role, attempt, size, self._chunks(file), partial(self._end, file))

    def _end(self, file: Any, size: int) -> bytes:
        """Only the blocks that hold a file's end are fetched."""
        if hasattr(file, "size") and file.size() > size:
            file.seek(file.size() - size)
        return last_bytes(self._chunks(file), size)

    def _chunks(self, file: Any) -> Iterator[bytes]:
        with file:
            for size in _read_sizes(file):
                if not (chunk := self._read(file, size)):
                    return
                yield chunk.encode() if isinstance(chunk, str) else chunk

    def _read(self, file: Any, size: int) -> bytes | str:
        if self._outage:  # a log's files share their blocks
            raise self._outage
        try:
            chunk: bytes | str = self._keep.call(partial(file.read, size))
        except Fault as fault:
            self._outage = fault if fault.is_passing else None
            raise
        return chunk


def _read_sizes(file: Any) -> Iterator[int]:
    """No read spans two blocks, so that a lost one doesn't cost the one before it."""
    segments = file.arvadosfile.segments() if hasattr(file, "arvadosfile") else ()
    for segment in segments:
        for start in range(0, segment.range_size, _READ_BYTES):
            yield min(_READ_BYTES, segment.range_size - start)
    yield from repeat(_READ_BYTES)


def bytes_to_read(files: Iterable[RemoteFile]) -> int:
    """The size of the files that are read whatever the outcome."""
    return sum(file.size or 0 for file in files if file.role in LAYOUT.always_read_roles)
