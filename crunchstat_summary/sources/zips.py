"""The members of a zip archive, by its index or from front to back."""

import lzma
import re
import struct
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..errors import SourceError
from .archives import CUT_SHORT, DAMAGED, ZIP_END, ZIP_MEMBER, Member, exactly, why_unreadable
from .bundle import Advance
from .compression import CHUNK_BYTES, ForwardReader, within_ratio

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, ValueError)
_ZIP_DESCRIPTOR, _ZIP_INDEX = b"PK\7\x08", (b"PK\1\2", ZIP_END)
_ZIP_HEADER = struct.Struct("<2xHH4xIIIHH")
_DESCRIPTOR_SIZE = re.compile(_ZIP_DESCRIPTOR + rb"(?=....(....))", re.DOTALL)
_DESCRIPTOR_BYTES = 16
_ENCRYPTED, _SIZES_FOLLOW = 1, 8
_ZIP64_FIELD = 1


class _WrongChecksum(SourceError):
    """Unlike other damage, it leaves the reader at the next member."""


def indexed_zip_members(path: str, advance: Advance) -> Iterator[Member] | None:
    """The members by the archive's index, or None if it has lost that."""
    try:
        archive = zipfile.ZipFile(path)
    except (*_ZIP_FAULTS, NotImplementedError):
        return None

    def read(entry: zipfile.ZipInfo) -> Iterator[bytes]:
        within_ratio(entry.file_size, entry.compress_size)
        if entry.flag_bits & _ENCRYPTED:
            raise SourceError("it is encrypted")
        try:
            with archive.open(entry) as member:
                while chunk := member.read(CHUNK_BYTES):
                    advance(len(chunk) * entry.compress_size // entry.file_size)
                    yield chunk
        except (NotImplementedError, RuntimeError):
            raise SourceError("its zip compression is not supported") from None
        except _ZIP_FAULTS:
            raise SourceError(DAMAGED) from None

    def members() -> Iterator[Member]:
        with archive:
            # Deepest first: then a collection's top level can be seen to be a copy, and skipped.
            for entry in sorted(archive.infolist(), key=lambda entry: -entry.filename.count("/")):
                if entry.filename and not entry.is_dir():
                    yield Member(entry.filename, entry.file_size, read(entry))

    return members()


def streamed_zip_members(chunks: Iterable[bytes]) -> Iterator[Member]:
    """The members from front to back, for a zip that is piped, nested or cut."""
    reader = ForwardReader(chunks)
    while (signature := reader.read(4)) == ZIP_MEMBER:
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
            data = exactly(packed, reader) if sized else _until_descriptor(reader)
        data = _checked(data, None if flags & _SIZES_FOLLOW else checksum, reader)
        if not name.endswith("/"):
            yield Member(name, size if sized else None, data)
        with suppress(_WrongChecksum):  # of a member that nobody asked for
            deque(data, maxlen=0)
    if signature not in _ZIP_INDEX:
        raise why_unreadable(reader)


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
    if following not in (ZIP_MEMBER, *_ZIP_INDEX):
        reader.read(8)
    return int.from_bytes(checksum, "little")
