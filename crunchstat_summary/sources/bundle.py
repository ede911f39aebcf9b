"""What every source hands to the runners."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, Protocol

from msgspec import Struct, field

from ..errors import SourceError
from .claims import Claims
from .compression import Advance


class LogCollection(Struct, frozen=True, eq=False, kw_only=True):
    """The logs of one request, and what the source knows of it beside its files."""

    runner: str
    name: str
    location: str | None = None
    run: str | None = None
    workflow: str | None = None
    project: str | None = None  # these two by name, for a run's top request
    user: str | None = None
    request: Mapping[str, Any] | None = None
    # The API's records, by container UUID. Each gives a row, with or without files.
    containers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


class LogFile(Struct, frozen=True, kw_only=True):
    """One file of a log collection."""

    collection: LogCollection
    name: str
    role: str  # as its runner's layout names it
    attempt: str | None = None  # the container's UUID, or None at the collection's top level
    size: int | None = None
    # Decompressed bytes, fetched only when asked for, and before the next file is. A fault on
    # the way is a SourceError that gives the cause alone; what came before it counts.
    chunks: Iterable[bytes] = ()
    # Gives that many bytes of its end, at any later time. None if it can only be read in turn.
    read_end: Callable[[int], bytes] | None = None


class LoneFile(Struct, frozen=True, kw_only=True):
    """A file that is no part of a log collection, for whichever runner recognizes it."""

    location: str
    run: str | None  # the folder or archive that it was found in; None if the user named it
    is_among_logs: bool  # that folder or archive may hold logs too
    size: int | None
    head: bytes  # its first few kilobytes, decompressed
    chunks: Iterable[bytes]  # all of it, as in LogFile
    path: str | None = None  # to find its neighbours by, if it lies on this machine's disk
    runner: str | None = None  # the only one to ask, if it lies in that one's folder

    def head_has(self, pattern: bytes) -> bool:
        """A quick look for a lower-case pattern, whatever the file's case and encoding."""
        return bool(re.search(pattern, self.head.replace(b"\0", b"").lower()))


class OwnFolder(Struct, frozen=True):
    """A folder on disk that has a runner's mark."""

    runner: str
    path: str  # to open it by
    location: str  # to call it by


class Loss(Struct, frozen=True):
    """Why files are missing from the collection, or cut from the lone file, at `location`."""

    location: str | None
    cause: str
    attempt: str | None = None  # the container that it concerns, or None for all


Content = LogCollection | LogFile | LoneFile | OwnFolder | Loss | SourceError


class Bundle(Protocol):
    """Logs that are read together, apart from all others: the unit of parallel work."""

    @property
    def source(self) -> str:
        """What the user named, of which this is all or a part."""

    @property
    def size(self) -> int | None:
        """The bytes to read, if known."""

    @property
    def kind(self) -> Literal["local", "remote", "stream"]:
        """A `stream` can only be read in this process; the others can be pickled."""

    def contents(self, advance: Advance, claims: Claims) -> Iterator[Content]:
        """Its files, and any collection without files. `advance` hears of the bytes read."""
