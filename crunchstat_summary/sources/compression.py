"""Byte streams: telling them by content, and decompressing them."""

import bz2
import gzip
import lzma
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

from ..errors import SourceError
from ..units import MIB

Advance = Callable[[int], object]  # hears how many more bytes were read

CUT_SHORT, DAMAGED = "the archive is cut short", "the archive is damaged"
CHUNK_BYTES = MIB // 2
MAX_COMPRESSION_LAYERS = 3
MAX_EXPANSION = 800  # a log packs to between a tenth and a hundredth
_ALWAYS_UNPACKED = 256 * MIB
_LARGEST_HEADER = 16 * MIB
_HEAD_BYTES = 1024


class OverLimit(SourceError):
    """A refusal to read on, rather than damage."""


_FORMATS: list[tuple[re.Pattern[bytes], str, Callable[[Any], Any]]] = [
    (re.compile(rb"\x1f\x8b"), "gzip", gzip.open),
    (re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"), "bzip2", bz2.open),
    (re.compile(rb"\xfd7zXZ\0"), "xz", partial(lzma.open, format=lzma.FORMAT_XZ)),
]
_UNSUPPORTED = {b"\x28\xb5\x2f\xfd": "Zstandard", b"7z\xbc\xaf": "7-Zip", b"Rar!\x1a": "RAR"}


def cause_of(error: OSError) -> str:
    """An error's cause, as a clause."""
    return (error.strerror or str(error) or type(error).__name__).lower()


def read_chunks(stream: IO[bytes], advance: Advance) -> Iterator[bytes]:
    """A stream's bytes in pieces, each of which is counted by `advance`."""
    try:
        while chunk := stream.read(CHUNK_BYTES):
            advance(len(chunk))
            yield chunk
    except OSError as error:
        raise SourceError(cause_of(error)) from None


def peek(chunks: Iterable[bytes], size: int = _HEAD_BYTES) -> tuple[bytes, Iterator[bytes]]:
    """A stream's first bytes, and the whole stream. A fault is put off until it is reached."""
    rest, head = iter(chunks), b""
    try:
        while len(head) < size and (chunk := next(rest, None)) is not None:
            head += chunk
    except SourceError as error:
        if not head:
            raise
        rest = unreadable(str(error))
    return head[:size], chain([head], rest)


def last_bytes(chunks: Iterable[bytes], size: int) -> bytes:
    """The last `size` bytes of all the chunks."""
    end = b""
    for chunk in chunks:
        end = (end + chunk)[-size:]
    return end


def unreadable(cause: str) -> Iterator[bytes]:
    """A stream that raises a SourceError as soon as it is read."""
    yield from ()
    raise SourceError(cause)


def decompressed(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The stream itself, unless its content shows it to be gzip, bzip2 or xz."""
    packed = unpacked = 0

    def counted(chunk: bytes) -> bytes:
        nonlocal packed
        packed += len(chunk)
        return chunk

    chunks = map(counted, chunks)
    for _ in range(MAX_COMPRESSION_LAYERS + 1):
        head, chunks = peek(chunks)
        for magic, name in _UNSUPPORTED.items():
            if head.startswith(magic):
                raise SourceError(f"{name} files are not supported; unpack it first")
        found = next((entry for entry in _FORMATS if entry[0].match(head)), None)
        if not found:
            for chunk in chunks:
                within_ratio(unpacked := unpacked + len(chunk), packed)
                yield chunk
            return
        chunks = _unpacked(ForwardReader(chunks), *found[1:])
    raise SourceError(f"it is compressed more than {MAX_COMPRESSION_LAYERS} times over")


def _unpacked(packed: "ForwardReader", name: str, open: Callable[[Any], Any]) -> Iterator[bytes]:
    try:
        with open(packed) as file:
            while chunk := file.read1(CHUNK_BYTES):  # `read` would drop what came before a fault
                yield chunk
    except EOFError:
        raise SourceError(packed.fault or f"its {name} data is cut short") from None
    except (OSError, zlib.error, lzma.LZMAError, MemoryError):
        raise SourceError(f"its {name} data is damaged") from None
    # bz2 and lzma stop silently at a damaged stream among joined ones.
    if packed.piece().strip(b"\0") or packed.fault:
        raise SourceError(packed.fault or f"its {name} data is damaged")


def within_ratio(unpacked: int, packed: int) -> None:
    """Refuse data that unpacks to more than any log would."""
    if unpacked > _ALWAYS_UNPACKED and unpacked > MAX_EXPANSION * packed:
        raise OverLimit(f"it unpacks to over {MAX_EXPANSION} times its size, which no log does")


class Expansion:
    """What all the members of an archive unpack to: a bomb may come in many small parts."""

    def __init__(self, advance: Advance) -> None:
        self._advance, self._packed, self._unpacked = advance, 0, 0

    def advance(self, size: int) -> None:
        """Count packed bytes that were read."""
        self._packed += size
        self._advance(size)

    def counted(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """The same chunks, counted as unpacked bytes."""
        for chunk in chunks:
            self._unpacked += len(chunk)
            yield chunk

    def check(self) -> None:
        """Refuse the whole once it has unpacked to too much."""
        # Laxer than for one member, so that one bad member doesn't cost the rest.
        within_ratio(self._unpacked - _ALWAYS_UNPACKED, self._packed)


class ForwardReader:
    """Chunks as a file that can't go back. A fault ends it, and is kept in `fault`."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self.fault: str | None = None
        self.last_read = b""
        self._chunks, self._rest, self._position = iter(chunks), memoryview(b""), 0

    def take(self, size: int) -> Iterator[bytes]:
        """Up to `size` bytes, in pieces."""
        while size > 0 and (piece := self.piece(size)):
            size -= len(piece)
            yield piece

    def piece(self, most: int = CHUNK_BYTES) -> bytes:
        """The next bytes, up to `most`, or none at the end."""
        try:
            while not self._rest and (chunk := next(self._chunks, None)) is not None:
                self._rest = memoryview(chunk)
        except SourceError as error:
            self.fault = str(error)
        piece, self._rest = bytes(self._rest[:most]), self._rest[most:]
        self._position += len(piece)
        return piece

    def exactly(self, size: int) -> Iterator[bytes]:
        """The next `size` bytes of an archive, in pieces, and a SourceError if there are fewer."""
        end = self._position + size
        yield from self.take(size)
        if self._position < end:
            raise SourceError(self.fault or CUT_SHORT)

    def why_unreadable(self) -> SourceError:
        """The fault behind a header that makes no sense: damage if more follows, else a cut."""
        return SourceError(self.fault or (DAMAGED if self.piece() else CUT_SHORT))

    def put_back(self, data: bytes) -> None:
        """Return bytes that were read too far."""
        self._rest, self._position = memoryview(data + self._rest), self._position - len(data)

    def read(self, size: int) -> bytes:
        """The next `size` bytes, as a file would give them."""
        if size > _LARGEST_HEADER:
            raise SourceError("it has a header of absurd size")
        self.last_read = b"".join(self.take(size))
        return self.last_read

    def tell(self) -> int:
        """The number of bytes that were read."""
        return self._position

    def seek(self, position: int) -> None:
        """Skip forward to a position."""
        deque(self.take(position - self._position), maxlen=0)
