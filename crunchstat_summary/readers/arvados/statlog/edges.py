"""A file's first and last line, which `head -c`, `tail -c` or a careless paste may have cut.

What is left of a cut line can look whole, so it is held against the file's other lines.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from .categories import FIELDS, has_first_line, kind_of
from .grammar import MAX_SHAPE_BYTES, Kind, form_of, tidied
from .lifecycle import may_be_cut
from .tokens import shape_of

_HEAD_BYTES = 2**14  # several rounds
_DIGITS = b"0123456789"
_DAMAGED_LINE = b"cpu 0"


def with_cut_start_spoiled(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same blocks, but a first line like `pu 1 user ...` gives way to a plainly damaged one."""
    rest, held, head = iter(blocks), [], b""
    while len(head) < _HEAD_BYTES and (block := next(rest, None)) is not None:
        held.append(block)
        head += block[: _HEAD_BYTES - len(head)]
    if _starts_cut(head):
        held[0] = _DAMAGED_LINE + held[0][held[0].index(b"\n") :]
    while held:
        yield held.pop(0)
    yield from rest


def _starts_cut(head: bytes) -> bool:
    line, _, others = head.partition(b"\n")
    first = shape_of(line)[:MAX_SHAPE_BYTES]
    if form_of(first).kind is not Kind.SAMPLE:
        return False
    words = first.translate(None, _DIGITS)
    return any(
        other.endswith(words) and re.search(rb"\w", other[: -len(words)])
        for other in set(others.translate(None, _DIGITS).split(b"\n"))
    )


def is_cut_end(line: bytes, sample_shapes: Collection[bytes]) -> bool:
    """A line without a line end is whole unless it is the beginning of a longer one."""
    written = shape_of(line)[:MAX_SHAPE_BYTES]
    form, shape = form_of(written), tidied(written)
    if not shape or form.kind is Kind.DAMAGED:
        return form.kind is Kind.DAMAGED
    if form.kind is Kind.LIFECYCLE:
        return may_be_cut(line)
    rests = [known[len(shape) :] for known in map(tidied, sample_shapes) if known.startswith(shape)]
    # In the second round, no line has yet shown the interval part that this one lacks.
    category = form.category.decode()
    looks_first = kind_of(category) in FIELDS and has_first_line(category)
    return any(rest or (looks_first and not form.layout.seconds) for rest in rests)
