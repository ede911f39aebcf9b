"""The members of a zip that is piped, nested or cut, from front to back.

`zipfile` needs the index at an archive's end, so it can't read these, as docs/inputs.md promises.
"""

import re
import struct
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..errors import SourceError
from .compression import CHUNK_BYTES, CUT_SHORT, DAMAGED, ForwardReader, within_ratio

_ZIP_MEMBER = b"PK\3\4"
_ZIP_DESCRIPTOR, _ZIP_INDEX = b"PK\7\x08", (b"PK\1\2", b"PK\5\6")
_ZIP_HEADER = struct.Struct("<2xHH4xIIIHH")
_DESCRIPTOR_SIZE = re.compile(_ZIP_DESCRIPTOR + rb"(?=....(....))", re.DOTALL)
_DESCRIPTOR_BYTES = 16
_ENCRYPTED, _SIZES_FOLLOW = 1, 8
_ZIP64_FIELD = 1


class _WrongChecksum(SourceError):
    """A member's checksum is wrong. Unlike other damage, that spares the next member."""


def zip_members(chunks: Iterable[bytes]) -> Iterator[tuple[str, int | None, Iterator[bytes]]]:
    """The path, the size if the header has it, and the content of each file."""
    reader = ForwardReader(chunks)
    while (signature := reader.read(4)) == _ZIP_MEMBER:
        if len(header := reader.read(_ZIP_HEADER.size)) < _ZIP_HEADER.size:
            break
        flags, method, checksum, packed, size, name_bytes, extra_bytes = _ZIP_HEADER.unpack(header)
        name = reader.read(name_bytes).decode(errors="replace")
        size, packed = _zip64_sizes(reader.read(extra_bytes)) or (size, packed)
        sized = not flags & _SIZES_FOLLOW
        if flags & _ENCRYPTED or method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise SourceError("a zip that is encrypted, or not deflated, can't be streamed")
        if method == zipfile.ZIP_DEFLATED:
            data = _inflated(reader)
        else:
            data = reader.exactly(packed) if sized else _until_descriptor(reader)
        data = _checked(data, None if flags & _SIZES_FOLLOW else checksum, reader)
        if not name.endswith("/"):
            yield name, size if sized else None, data
        with suppress(_WrongChecksum):  # of a member that nobody asked for
            deque(data, maxlen=0)
    if signature not in _ZIP_INDEX:
        raise reader.why_unreadable()


def _zip64_sizes(extra: bytes) -> tuple[int, int] | None:
    """The unpacked and packed size among a header's extra fields."""
    while len(extra) >= 20:
        field, length, size, packed = struct.unpack_from("<HHQQ", extra)
        if field == _ZIP64_FIELD and length >= 16:
            return size, packed
        extra = extra[4 + length :]
    return None


def _inflated(reader: ForwardReader) -> Iterator[bytes]:
    inflater, start, unpacked = zlib.decompressobj(-zlib.MAX_WBITS), reader.tell(), 0
    while not inflater.eof:
        data = inflater.unconsumed_tail or reader.piece(CHUNK_BYTES // 16)
        try:
            output = inflater.decompress(data, CHUNK_BYTES)
        except zlib.error:
            raise SourceError(DAMAGED) from None
        if not (data or output or inflater.eof):
            raise SourceError(reader.fault or CUT_SHORT)
        within_ratio(unpacked := unpacked + len(output), reader.tell() - start)
        yield output
    reader.put_back(inflater.unused_data)


def _until_descriptor(reader: ForwardReader) -> Iterator[bytes]:
    """Stored data of unknown size, as keep-web sends it. Only its own descriptor has its size:
    a zip inside it has descriptors too."""
    held, passed = b"", 0
    while piece := reader.piece(CHUNK_BYTES // 16):
        held += piece
        for found in _DESCRIPTOR_SIZE.finditer(held):
            if int.from_bytes(found[1], "little") == (passed + found.start()) % 2**32:
                reader.put_back(held[found.start() :])
                yield held[: found.start()]
                return
        data, held = held[:-_DESCRIPTOR_BYTES], held[-_DESCRIPTOR_BYTES:]
        passed += len(data)
        yield data
    yield held.partition(_ZIP_DESCRIPTOR)[0]
    raise SourceError(reader.fault or CUT_SHORT)


def _checked(data: Iterable[bytes], expected: int | None, reader: ForwardReader) -> Iterator[bytes]:
    """`expected` is the header's checksum, or None if a descriptor follows with it."""
    checksum = 0
    for piece in data:
        checksum = zlib.crc32(piece, checksum)
        yield piece
    if checksum != (_read_descriptor(reader) if expected is None else expected):
        raise _WrongChecksum(DAMAGED)


def _read_descriptor(reader: ForwardReader) -> int:
    """Its checksum. The signature is optional, and the two sizes take 4 or 8 bytes each."""
    if (checksum := reader.read(4)) == _ZIP_DESCRIPTOR:
        checksum = reader.read(4)
    if len(reader.read(8)) < 8:
        raise SourceError(reader.fault or CUT_SHORT)
    reader.put_back(following := reader.read(4))
    if following not in (_ZIP_MEMBER, *_ZIP_INDEX):
        reader.read(8)
    return int.from_bytes(checksum, "little")
