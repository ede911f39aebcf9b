"""Bytes as they were saved, to blocks of whole UTF-8 lines."""

from collections.abc import Iterable, Iterator

from ....errors import SourceError
from ....sources.text import as_utf8
from ...runner import BLOCK_BYTES

MAX_LINE_BYTES = 2**16  # the rest of a longer line is dropped; no sample comes near this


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
