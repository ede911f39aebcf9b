"""The members of archives, streamed and never unpacked to disk.

The reader of each kind is imported when one is met: most sources are none.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..errors import SourceError
from .bundle import Advance
from .compression import ForwardReader

CUT_SHORT = "the archive is cut short"
DAMAGED = "the archive is damaged"
ZIP_MEMBER, ZIP_END = b"PK\3\4", b"PK\5\6"


class Member(NamedTuple):
    path: str
    size: int | None
    chunks: Iterable[bytes]
    link_target: str | None = None


def is_zip(head: bytes) -> bool:
    return head.startswith((ZIP_MEMBER, ZIP_END))  # an empty archive has only its end


def streamed_members(head: bytes, chunks: Iterable[bytes]) -> Iterator[Member] | None:
    """None if a stream that starts with `head` is no archive."""
    if is_zip(head):
        from .zips import streamed_zip_members

        return streamed_zip_members(chunks)
    if b"\0" not in head:  # a tar header is padded with them
        return None
    from .tars import is_tar, tar_members

    return tar_members(chunks) if is_tar(head) else None


def indexed_members(path: str, advance: Advance) -> Iterator[Member] | None:
    """None if the file is no zip, or has lost its index."""
    try:
        with open(path, "rb") as file:
            if not is_zip(file.read(4)):
                return None
    except OSError:
        return None  # reading it will say why
    from .zips import indexed_zip_members

    return indexed_zip_members(path, advance)


def why_unreadable(reader: ForwardReader) -> SourceError:
    """After a header that makes no sense: damage if more follows, else a cut."""
    return SourceError(reader.fault or (DAMAGED if reader.piece() else CUT_SHORT))


def exactly(size: int, reader: ForwardReader) -> Iterator[bytes]:
    for piece in reader.take(size):
        size -= len(piece)
        yield piece
    if size:
        raise SourceError(reader.fault or CUT_SHORT)
