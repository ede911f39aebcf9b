"""The members of a tar archive."""

import tarfile
from collections.abc import Iterable, Iterator
from typing import IO, cast

from ..errors import SourceError
from .archives import Member, exactly, why_unreadable
from .compression import ForwardReader


def is_tar(head: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def tar_members(chunks: Iterable[bytes]) -> Iterator[Member]:
    reader = ForwardReader(chunks)
    try:
        with tarfile.open(fileobj=cast(IO[bytes], reader), mode="r:", errors="replace") as archive:
            while entry := archive.next():
                if entry.isfile():
                    yield Member(entry.name, entry.size, exactly(entry.size, reader))
                elif entry.islnk() or entry.issym():
                    yield Member(entry.name, None, (), entry.linkname)
    except (tarfile.TarError, ValueError, OverflowError, RecursionError):
        raise why_unreadable(reader) from None
    if reader.last_read != bytes(tarfile.BLOCKSIZE):
        raise why_unreadable(reader)
    while reader.piece():  # a compressed stream's checksum comes last
        pass
    if reader.fault:
        raise SourceError(reader.fault)
