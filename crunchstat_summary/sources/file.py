"""One file or stream as a bundle. An archive is opened, and its members sorted into collections."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import IO, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from ..errors import SourceError
from .archives import Member, check_members, indexed_members, streamed_members
from .bundle import Content, LogCollection, LogFile, LoneFile, Loss
from .claims import Claimed, Claims, CollectionLayout
from .compression import (
    Advance,
    Expansion,
    OverLimit,
    cause_of,
    decompressed,
    last_bytes,
    peek,
    read_chunks,
    unreadable,
)
from .names import (
    is_archive_name,
    is_hidden,
    is_log_name,
    is_text_name,
    last_name,
    plain_name,
    stem,
    working_folder,
)

MAX_ARCHIVE_DEPTH = 4
_LINK = "it is a link, and links in archives are not followed"
_HEAD_BYTES = 8192  # a web page may open with a licence


def file_chunks(path: str, advance: Advance = lambda size: None) -> Iterator[bytes]:
    """A file's bytes in pieces."""
    try:
        with open(path, "rb") as file:
            yield from read_chunks(file, advance)
    except OSError as error:
        raise SourceError(cause_of(error)) from None


def file_end(path: str, size: int) -> bytes:
    """The last `size` bytes of a file. Only a compressed one has to be read from its start."""
    if plain_name(path) != path.lower():
        return last_bytes(decompressed(file_chunks(path)), size)
    try:
        with open(path, "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - size, 0))
            return file.read(size)
    except OSError as error:
        raise SourceError(cause_of(error)) from None


class _Place(Struct, frozen=True):
    """Where a stream came from. Most fields are those of `LoneFile`."""

    location: str
    expansion: Expansion  # of the outermost file
    claims: Claims
    run: str | None = None
    is_among_logs: bool = False
    size: int | None = None
    depth: int = 0  # the archives around it
    path: str | None = None


class FileBundle(Struct, frozen=True):
    """A file that the user named, or that was found in the folder `run`."""

    path: str
    size: int | None  # None for a pipe or a device
    run: str | None = None
    is_among_logs: bool = False
    cwd: str = field(default_factory=working_folder)  # a worker may have another

    @property
    def source(self) -> str:
        """What messages call it."""
        return self.run or self.path

    @property
    def kind(self) -> Literal["local", "stream"]:
        """Whether it can be opened again by its path, or read only once."""
        is_descriptor = self.path.startswith(("/dev/", "/proc/"))
        return "stream" if self.size is None or is_descriptor else "local"

    def contents(self, advance: Advance, claims: Claims) -> Iterator[Content]:
        """The files and collections that it holds."""
        path, expansion = os.path.join(self.cwd, self.path), Expansion(advance)
        place = _Place(self.path, expansion, claims, self.run, self.is_among_logs, self.size)
        place = replace(place, path=path if self.kind == "local" else None)
        if self.size and (members := indexed_members(path, expansion.advance)):
            return _archive_contents(members, place)
        return _contents(file_chunks(path, expansion.advance), place)


class StreamBundle(Struct, frozen=True):
    """Standard input, or any other open file."""

    stream: IO[bytes]
    source: str = "stdin"
    size: None = None
    kind: Literal["stream"] = "stream"

    def contents(self, advance: Advance, claims: Claims) -> Iterator[Content]:
        """The files and collections that it holds."""
        expansion = Expansion(advance)
        chunks = read_chunks(self.stream, expansion.advance)
        return _contents(chunks, _Place(self.source, expansion, claims))


def _contents(chunks: Iterable[bytes], place: _Place) -> Iterator[Content]:
    try:
        head, chunks = peek(place.expansion.counted(decompressed(chunks)), _HEAD_BYTES)
    except SourceError as error:
        if _would_be_missed(place):
            yield SourceError(f"{place.location}: {error}")
        return
    if members := streamed_members(head, chunks):
        yield from _archive_contents(members, place)
    else:
        yield LoneFile(
            location=place.location,
            run=place.run,
            is_among_logs=place.is_among_logs,
            size=place.size,
            head=head,
            chunks=chunks,
            path=None if place.depth else place.path,
        )


def _would_be_missed(place: _Place) -> bool:
    """Whether an unreadable file is worth a message. Much in a folder is none of our business."""
    name = plain_name(place.location)
    is_ours = is_log_name(name) or is_archive_name(name) or name.endswith(".json")
    return is_ours or not place.run


def _archive_contents(members: Iterator[Member], place: _Place) -> Iterator[Content]:
    archive = _Archive(place)
    try:
        if place.depth >= MAX_ARCHIVE_DEPTH:
            raise SourceError(f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
        others = 0
        for number, member in enumerate(members, 1):
            is_claimed = place.claims.file(member.path.rpartition("/")[2])
            others += not is_claimed and not place.claims.wants_member(member.path)
            check_members(number, others)
            place.expansion.check()
            yield from archive.contents_of(member)
    except SourceError as error:
        affected = archive.last_read()
        yield from (Loss(location, str(error)) for location in affected)
        if isinstance(error, OverLimit) or not affected:
            yield SourceError(f"{place.location}: {error}")


class _Archive:
    """Sorts an archive's members into collections as they come, in whatever order that is."""

    def __init__(self, place: _Place) -> None:
        self._place = replace(
            place, run=place.run or place.location, is_among_logs=True, depth=place.depth + 1
        )
        self._collections: dict[tuple[str, tuple[str, ...]], LogCollection] = {}
        self._latest: LogCollection | None = None
        self._lone_logs: list[str] = []

    def contents_of(self, member: Member) -> Iterator[Content]:
        claims = self._place.claims
        parts = [part for part in re.split(r"[/\\]", member.path) if part not in ("", ".")]
        is_wanted = claims.wants_member("/".join(parts))
        is_marked = is_wanted or any(map(claims.owner_by_mark, parts))
        if not parts or is_wanted is False or (any(map(is_hidden, parts)) and not is_marked):
            return
        name = parts[-1]
        if claimed := claims.file(name):
            yield from self._as_part_of_collection(member, parts, claimed)
        elif not member.link_target and (is_marked or is_archive_name(name) or is_text_name(name)):
            location = "/".join([self._place.location, *parts])
            inner = replace(self._place, location=location, size=member.size)
            for content in _contents(member.chunks, inner):
                if isinstance(content, LogFile):
                    self._latest = content.collection
                elif isinstance(content, LoneFile) and is_log_name(content.location):
                    self._lone_logs.append(content.location)
                yield content

    def last_read(self) -> list[str | None]:
        """The locations at which to note a fault. Any one lone file may turn out to be no log."""
        return [self._latest.location] if self._latest else [*self._lone_logs]

    def _as_part_of_collection(
        self, member: Member, parts: list[str], claimed: Claimed
    ) -> Iterator[LogFile]:
        layout = self._place.claims.layouts[claimed.runner]
        *folders, name = parts
        attempt = layout.attempt_of(folders[-1]) if folders else None
        folder = tuple(folders[:-1] if attempt else folders)
        if member.link_target and _is_within_collection(member.link_target, folder, layout):
            return
        self._latest = self._collection_in(claimed.runner, folder)
        chunks = unreadable(_LINK) if member.link_target else member.chunks
        yield LogFile(
            collection=self._latest,
            name=name,
            role=claimed.meaning,
            attempt=attempt,
            size=member.size,
            chunks=self._place.expansion.counted(decompressed(chunks)),
        )

    def _collection_in(self, runner: str, folder: tuple[str, ...]) -> LogCollection:
        if (runner, folder) not in self._collections:
            location = "/".join([self._place.location, *folder])
            name = last_name(location) if folder else stem(last_name(location))
            self._collections[runner, folder] = LogCollection(
                runner=runner, name=name, location=location, run=self._place.run
            )
        return self._collections[runner, folder]


def _is_within_collection(target: str, folder: tuple[str, ...], layout: CollectionLayout) -> bool:
    """Whether a link leads to the collection's other copy of the same log."""
    folders = target.split("/")[:-1]
    parts = [part for part in folders if part != "." and not layout.attempt_of(part)]
    return tuple(parts) in (folder, (), ("..",))
