"""What every source hands to the parser."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ..errors import SourceError
from .names import COMPRESSED_SUFFIX

Json = Mapping[str, Any]
Advance = Callable[[int], object]
Role = Literal["stats", "lifecycle", "node", "record", "other"]

_ROLES: dict[str, Role] = {
    "crunchstat.txt": "stats",
    "arv-mount.txt": "stats",
    "crunch-run.txt": "lifecycle",
    "node.json": "node",
    "container.json": "record",
    **dict.fromkeys(["hoststat.txt", "stdout.txt", "stderr.txt", "node-info.txt"], "other"),
    **dict.fromkeys(["keepstore.txt", "usage_report.html"], "other"),
}
_V1_LOG = re.compile(r"[0-9a-z]{5}-8i9sb-[0-9a-z]{15}\.log\.txt")
_ATTEMPT_FOLDER = re.compile(r"log[ _]for[ _]container[ _]([0-9a-z]{5}-[0-9a-z]{5}-[0-9a-z]{15})")


def plain_name(file_name: str) -> str:
    """A file's name as Arvados wrote it, before anyone compressed it."""
    return COMPRESSED_SUFFIX.sub("", file_name.lower())


def role_of(file_name: str) -> Role | None:
    """What a file of a log collection is for, or None if it isn't one of a collection's own."""
    return _ROLES.get(plain_name(file_name))


def is_job_log(file_name: str) -> bool:
    """Whether it is the one file of a Crunch v1 job's log collection."""
    return bool(_V1_LOG.fullmatch(plain_name(file_name)))


def attempt_of(folder_name: str) -> str | None:
    """The container whose log a folder of a request's log collection holds, if any."""
    found = _ATTEMPT_FOLDER.fullmatch(folder_name)
    return found[1] if found else None


@dataclass(eq=False, kw_only=True)
class LogCollection:
    """The logs of one request, and what the source knows of it beside its files."""

    name: str
    location: str | None = None
    run: str | None = None
    workflow: str | None = None
    request: Json | None = None
    # API records by container UUID. Each gives a row, with or without files.
    containers: Mapping[str, Json] = field(default_factory=dict)
    # Why files are missing, by container UUID, or by None for every attempt.
    problems: dict[str | None, str] = field(default_factory=dict)
    # A file that merely lay in a folder: leave it out silently unless it has samples.
    optional: bool = False
    # Set on such a file once its folder turns out to be a collection, which it is no part of.
    withdrawn: bool = False


@dataclass(frozen=True, kw_only=True)
class LogFile:
    collection: LogCollection
    name: str
    role: Role
    attempt: str | None = None  # the container's UUID, or None at the collection's top level
    size: int | None = None
    # Decompressed bytes, fetched only when asked for, and before the next file is. A fault on
    # the way is a SourceError that gives the cause alone; what came before it counts.
    chunks: Iterable[bytes] = ()


@dataclass(frozen=True)
class SavedReport:
    location: str
    chunks: Iterable[bytes]


Content = LogCollection | LogFile | SavedReport | SourceError


class Bundle(Protocol):
    """Logs that are read together, apart from all others: the unit of parallel work."""

    @property
    def size(self) -> int | None:
        """The bytes to read, if known."""

    @property
    def kind(self) -> Literal["local", "remote", "stream"]:
        """A `stream` can only be read in this process; the others can be pickled."""

    def contents(self, advance: Advance) -> Iterator[Content]:
        """Its files, and any collection without files. `advance` hears of the bytes read."""
