"""Text in whatever encoding it was saved, as UTF-8."""

import codecs
import json
from collections.abc import Iterable, Iterator

from .compression import peek


def as_utf8(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same text without a byte-order mark, recoded if it was UTF-16 or UTF-32."""
    head, chunks = peek(chunks)
    encoding = json.detect_encoding(head)
    if encoding == "utf-8":  # as good as every log: it would only be copied
        return chunks
    return (text.encode() for text in codecs.iterdecode(chunks, encoding, errors="replace"))
