"""Bytes as they were saved, to blocks of whole UTF-8 lines."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

from ....errors import SourceError

BLOCK_BYTES = 3 * 2**19
MAX_LINE_BYTES = 2**16  # the rest of a longer line is dropped; no sample comes near this
_SNIFF_BYTES = 256
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Blocks:
    """Iterates over a file in blocks that end at a line's end.

    Afterwards, `tail` is a last line that had no line end, and `fault` says why the file
    stopped early, if it did.
    """

    def __init__(self, chunks: Iterable[bytes], size: int = BLOCK_BYTES) -> None:
        self._chunks, self._size = chunks, size
        self.bytes_read = 0
        self.tail = b""
        self.fault: str | None = None

    def __iter__(self) -> Iterator[bytes]:
        pending: list[bytes] = []
        held = 0
        for chunk in self._pieces():
            # A CRLF becomes a line and an empty line, which means nothing.
            pending.append(chunk.replace(b"\r", b"\n"))
            held += len(chunk)
            self.bytes_read += len(chunk)
            if held >= self._size:
                yield from self._whole_lines(pending)
                pending, held = [self.tail], 0
        yield from self._whole_lines(pending)

    def _whole_lines(self, pending: list[bytes]) -> Iterator[bytes]:
        last = next((n for n in reversed(range(len(pending))) if b"\n" in pending[n]), None)
        if last is None:
            self.tail = b"".join(pending)[:MAX_LINE_BYTES]
            if len(self.tail) == MAX_LINE_BYTES:
                # The line may never end: a blank one gives the reader its chance to stop.
                yield b"\n".rjust(MAX_LINE_BYTES)
            return
        end = pending[last].rindex(b"\n") + 1
        self.tail = b"".join([pending[last][end:], *pending[last + 1 :]])[:MAX_LINE_BYTES]
        yield b"".join([*pending[:last], memoryview(pending[last])[:end]])

    def _pieces(self) -> Iterator[bytes]:
        for chunk in as_utf8(self._until_fault()):
            for start in range(0, len(chunk), self._size):
                yield chunk[start : start + self._size]

    def _until_fault(self) -> Iterator[bytes]:
        try:
            yield from self._chunks
        except SourceError as error:
            self.fault = str(error)


def as_utf8(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same text without a byte-order mark, recoded if it was UTF-16 or UTF-32."""
    rest, head = iter(chunks), b""
    while len(head) < _SNIFF_BYTES and (chunk := next(rest, None)) is not None:
        head += chunk
    encoding = _wide_encoding(head[:_SNIFF_BYTES])
    if encoding is None:
        yield head.removeprefix(codecs.BOM_UTF8)
        yield from rest
    else:
        for text in codecs.iterdecode(chain([head], rest), encoding, errors="replace"):
            yield text.encode()


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark) and (head == mark or b"\0" in head):
            return encoding
    even, odd = head[0::2], head[1::2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if b"\0" not in low and high.count(0) > len(high) * 3 / 4:
            return encoding
    return None
