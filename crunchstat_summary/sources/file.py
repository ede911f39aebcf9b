"""A single file or stream, told by content: a log, an archive or a saved report."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import IO, Literal

from ..errors import SourceError
from .archives import Member, indexed_members, streamed_members
from .bundle import Advance, Content, LogCollection, LogFile, SavedReport, attempt_of, role_of
from .compression import Expansion, OverLimit, cause_of, decompressed, peek, read_chunks
from .names import is_archive_name, is_hidden, is_log_name, last_name, stem

MAX_ARCHIVE_DEPTH = 4
MAX_ARCHIVE_MEMBERS = 1_000_000
_REPORT_START = re.compile(rb'\W*\{\s*"(format_version|cluster|comparison|containers)"')


def file_chunks(path: str, advance: Advance) -> Iterator[bytes]:
    try:
        with open(path, "rb") as file:
            yield from read_chunks(file, advance)
    except OSError as error:
        raise SourceError(cause_of(error)) from None


@dataclass(frozen=True)
class _Place:
    """Where a stream came from."""

    location: str
    name: str
    run: str | None
    expansion: Expansion  # of the outermost file
    optional: bool = False
    size: int | None = None
    depth: int = 0


@dataclass(frozen=True)
class FileBundle:
    path: str
    size: int | None  # None for a pipe or a device
    run: str | None = None
    optional: bool = False
    cwd: str = field(default_factory=os.getcwd)  # a worker may have another

    @property
    def kind(self) -> Literal["local", "stream"]:
        is_descriptor = self.path.startswith(("/dev/", "/proc/"))
        return "stream" if self.size is None or is_descriptor else "local"

    def contents(self, advance: Advance) -> Iterator[Content]:
        name, path = stem(last_name(self.path)), os.path.join(self.cwd, self.path)
        expansion = Expansion(advance)
        place = _Place(self.path, name, self.run, expansion, self.optional, self.size)
        if self.size and (found := indexed_members(path, expansion.advance)):
            return _archive_contents(found, place)
        return _contents(file_chunks(path, expansion.advance), place)


@dataclass(frozen=True)
class StreamBundle:
    """Standard input, or any other open file."""

    stream: IO[bytes]
    name: str = "stdin"
    size: None = None
    kind: Literal["stream"] = "stream"

    def contents(self, advance: Advance) -> Iterator[Content]:
        expansion = Expansion(advance)
        place = _Place(self.name, self.name, None, expansion)
        return _contents(read_chunks(self.stream, expansion.advance), place)


def _contents(chunks: Iterable[bytes], place: _Place) -> Iterator[Content]:
    try:
        head, chunks = peek(place.expansion.counted(decompressed(chunks)))
    except SourceError as error:
        yield SourceError(f"{place.location}: {error}")
        return
    if members := streamed_members(head, chunks):
        yield from _archive_contents(members, place)
    elif not place.optional and _is_report(head, place):
        yield SavedReport(place.location, chunks)
    else:
        collection = LogCollection(
            name=place.name, location=place.location, run=place.run, optional=place.optional
        )
        name = last_name(place.location)
        yield LogFile(
            collection=collection, name=name, role="stats", size=place.size, chunks=chunks
        )


def is_report_file(path: str) -> bool:
    """Whether it starts as a saved report. One that can't be read goes by its name."""
    try:
        head, _ = peek(decompressed(file_chunks(path, int)))
    except SourceError:
        return ".json" in os.path.basename(path).lower()
    return bool(_REPORT_START.match(head.replace(b"\0", b"")))


def _is_report(head: bytes, place: _Place) -> bool:
    text = head.replace(b"\0", b"")  # near enough to decoding UTF-16
    is_named_json = place.name.lower().endswith(".json") and not re.search(rb" (rss|cpus)\b", text)
    return is_named_json or bool(_REPORT_START.match(text))


def _archive_contents(members: Iterator[Member], place: _Place) -> Iterator[Content]:
    archive = _Archive(place)
    try:
        if place.depth >= MAX_ARCHIVE_DEPTH:
            raise SourceError(f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
        for number, member in enumerate(members):
            if number == MAX_ARCHIVE_MEMBERS:
                raise OverLimit(f"it has over {MAX_ARCHIVE_MEMBERS:,} members")
            place.expansion.check()
            yield from archive.contents_of(member)
    except SourceError as error:
        for collection in archive.last_read():
            collection.problems[None] = str(error)
        if isinstance(error, OverLimit) or not archive.last_read():
            yield SourceError(f"{place.location}: {error}")
    else:
        if not archive.has_logs and not place.optional:
            yield SourceError(f"{place.location}: it holds no log")
    archive.withdraw_strays()


class _Archive:
    """Sorts members into collections as they come, in whatever order that is."""

    def __init__(self, place: _Place) -> None:
        self.has_logs = False
        self._latest: LogCollection | None = None
        self._place = replace(place, run=place.run or place.location, depth=place.depth + 1)
        self._collections: dict[tuple[str, ...], LogCollection] = {}
        self._strays: list[tuple[tuple[str, ...] | None, LogCollection]] = []

    def contents_of(self, member: Member) -> Iterator[Content]:
        parts = [part for part in re.split(r"[/\\]", member.path) if part not in ("", ".")]
        if not parts or any(map(is_hidden, parts)):
            return
        *folders, name = parts
        attempt = attempt_of(folders[-1]) if folders else None
        folder = tuple(folders[:-1] if attempt else folders)
        if role := role_of(name):
            if member.link_target and _is_within_collection(member.link_target, folder):
                return
            self.has_logs |= role != "other"
            self._latest = self._collections.get(folder) or self._open(folder)
            chunks = _unreadable_link() if member.link_target else member.chunks
            yield LogFile(
                collection=self._latest,
                name=name,
                role=role,
                attempt=attempt,
                size=member.size,
                chunks=self._place.expansion.counted(decompressed(chunks)),
            )
        elif not member.link_target and (is_archive_name(name) or is_log_name(name)):
            location = "/".join([self._place.location, *parts])
            title = stem(last_name(location))
            inner = replace(
                self._place, location=location, name=title, optional=True, size=member.size
            )
            for content in _contents(member.chunks, inner):
                if isinstance(content, LogFile):
                    self.has_logs = True
                    if content.collection.optional:
                        beside = folder if is_log_name(name) else None
                        self._strays.append((beside, content.collection))
                    else:
                        self._latest = content.collection
                yield content

    def _open(self, folder: tuple[str, ...]) -> LogCollection:
        location = "/".join([self._place.location, *folder])
        self._collections[folder] = LogCollection(
            name=last_name(location) if folder else self._place.name,
            location=location,
            run=self._place.run,
        )
        return self._collections[folder]

    def last_read(self) -> list[LogCollection]:
        """Where to note a fault. Any one loose file may turn out to be no log, and be dropped."""
        return [self._latest] if self._latest else [collection for _, collection in self._strays]

    def withdraw_strays(self) -> None:
        for folder, collection in self._strays:
            collection.withdrawn |= folder in self._collections


def _is_within_collection(target: str, folder: tuple[str, ...]) -> bool:
    """Whether a link leads to the collection's other copy of the same log."""
    parts = [part for part in target.split("/")[:-1] if part != "." and not attempt_of(part)]
    return tuple(parts) in (folder, (), ("..",))


def _unreadable_link() -> Iterator[bytes]:
    yield from ()
    raise SourceError("it is a link, and links in archives are not followed")
