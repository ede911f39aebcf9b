"""The members of zip and tar archives, streamed and never unpacked to disk.

The archive modules are imported when an archive is met, since most sources are none.
"""

import lzma
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple, cast

from ..errors import SourceError
from .compression import CHUNK_BYTES, DAMAGED, Advance, ForwardReader, OverLimit, within_ratio

_ZIP_STARTS = (b"PK\3\4", b"PK\5\6")  # a member, or the end of an empty archive
_ZIP64_END = re.compile(rb"PK\x06\x06.{28}(.{8})", re.DOTALL)  # and its number of members
MAX_MEMBERS = 500_000  # the logs of 25,000 requests
MAX_OTHER_MEMBERS = 75_000  # folders, and files that are no part of a log collection


class Member(NamedTuple):
    """A file or a link in an archive."""

    path: str
    size: int | None
    chunks: Iterable[bytes]
    link_target: str | None = None


def check_members(members: int, others: int = 0) -> None:
    """Refuse an archive with more members, or more that aren't logs, than the limits allow."""
    if members > MAX_MEMBERS:
        raise OverLimit(f"it has over {MAX_MEMBERS:,} members")
    if others > MAX_OTHER_MEMBERS:
        raise OverLimit(f"it has over {MAX_OTHER_MEMBERS:,} members that are no logs")


def streamed_members(head: bytes, chunks: Iterable[bytes]) -> Iterator[Member] | None:
    """The members of a stream that starts with `head`, or None if it is no archive."""
    if head.startswith(_ZIP_STARTS):
        from .zip_stream import zip_members

        return (Member(*member) for member in zip_members(chunks))
    return _tar_members(chunks) if _is_tar(head) else None


def indexed_members(path: str, advance: Advance) -> Iterator[Member] | None:
    """The members of a whole zip file, or None if it is no zip or has lost its index."""
    try:
        with open(path, "rb") as file:
            if not file.read(4).startswith(_ZIP_STARTS):
                return None
            file.seek(max(file.seek(0, os.SEEK_END) - 1024, 0))
            end = _ZIP64_END.search(file.read())
    except OSError:
        return None  # reading it will say why
    if end and (count := int.from_bytes(end[1], "little")) > MAX_MEMBERS:
        return _too_many(count)  # zipfile would list them all first
    import zipfile

    faults = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, ValueError)
    try:
        archive = zipfile.ZipFile(path)
    except (*faults, NotImplementedError):
        return None

    def read(entry: zipfile.ZipInfo) -> Iterator[bytes]:
        within_ratio(entry.file_size, entry.compress_size)
        try:
            with archive.open(entry) as member:
                while chunk := member.read(CHUNK_BYTES):
                    advance(len(chunk) * entry.compress_size // entry.file_size)
                    yield chunk
        except RuntimeError:
            raise SourceError("it is encrypted, or its compression is not supported") from None
        except faults:
            raise SourceError(DAMAGED) from None

    def members() -> Iterator[Member]:
        with archive:
            # Deepest first: then a collection's top level can be seen to be a copy, and skipped.
            for entry in sorted(archive.infolist(), key=lambda entry: -entry.filename.count("/")):
                if entry.filename and not entry.is_dir():
                    yield Member(entry.filename, entry.file_size, read(entry))

    return members()


def _too_many(count: int) -> Iterator[Member]:
    check_members(count)
    yield from ()


def _is_tar(head: bytes) -> bool:
    if b"\0" not in head:  # a tar header is padded with them
        return False
    import tarfile

    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def _tar_members(chunks: Iterable[bytes]) -> Iterator[Member]:
    import tarfile

    reader = ForwardReader(chunks)
    try:
        with tarfile.open(fileobj=cast(IO[bytes], reader), mode="r:", errors="replace") as archive:
            while entry := archive.next():
                if entry.isfile():  # unlike `extractfile`, this gives what came before a cut
                    yield Member(entry.name, entry.size, reader.exactly(entry.size))
                elif entry.islnk() or entry.issym():
                    yield Member(entry.name, None, (), entry.linkname)
                else:
                    yield Member("", None, ())  # a folder, which only counts towards the limit
    except (tarfile.TarError, ValueError, OverflowError, RecursionError):
        raise reader.why_unreadable() from None
    # tarfile takes a cut or damaged header for the end, but a partial result has to say so.
    if reader.last_read != bytes(tarfile.BLOCKSIZE):
        raise reader.why_unreadable()
    while reader.piece():  # a compressed stream's checksum comes last
        pass
    if reader.fault:
        raise SourceError(reader.fault)
