"""Reading one file of stat lines, and saying what was lost from it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from msgspec import Struct, field

from ....units import MIB, count
from ...runner import BLOCK_BYTES
from .accumulator import LogAccumulator, Stats
from .blocks import Blocks
from .categories import FIELDS, has_first_line, kind_of
from .grammar import MAX_SHAPE_BYTES, Kind, form_of, shape_of, tidied
from .job import CrunchV1Job
from .lifecycle import Lifecycle, may_be_cut
from .scan import Scan, scan, scan_together

# Works as `map` does. Blocks are independent, so a caller may have them scanned in parallel.
MapBlocks = Callable[[Callable[[bytes], Scan], Iterable[bytes]], Iterable[Scan]]

MAX_PREAMBLE_BYTES = 16 * MIB  # with no line of a log in this much, a file is none
_MAX_REMEMBERED_SHAPES = 4096
_SIMULTANEOUS = "adds up runs that overlap in time: was it joined with hoststat.txt, or a copy?"
_HEAD_BYTES = 2**14  # several rounds
_KEY_BYTES = 200
_DIGITS = b"0123456789"
_DAMAGED_LINE = b"cpu 0"


class StatLog(Struct, kw_only=True):
    """What one file of stat lines said, and what was lost from it."""

    stats: Stats
    lifecycle: Lifecycle | None = None
    job: CrunchV1Job | None = None
    skipped_lines: int = 0
    losses: list[str] = field(default_factory=list)  # each completes "<file> ..."
    notes: list[str] = field(default_factory=list)  # likewise, where nothing was lost
    fault: str | None = None
    is_empty: bool = False
    is_log: bool = True


def read_stat_log(
    chunks: Iterable[bytes], map_blocks: MapBlocks = map, block_bytes: int = BLOCK_BYTES
) -> StatLog:
    """Read a log's bytes in blocks, which `map_blocks` may scan in parallel."""
    blocks, builder = Blocks(chunks, block_bytes), _StatLogBuilder()
    _keep_freed_memory()
    for scanned in map_blocks(scan, mark_truncated_first_line(blocks)):
        builder.add(scanned)
        if blocks.bytes_read > MAX_PREAMBLE_BYTES and not builder.is_log():
            return StatLog(stats=Stats(), is_log=False)
    if blocks.tail:
        builder.add_last_line(blocks.tail)
    return builder.result(blocks.fault)


def scanned_ahead(texts: Sequence[bytes]) -> MapBlocks:
    """A `map` that has the scans of these short files ready, all made at once."""
    _keep_freed_memory()
    blocks = [text for text in texts if text.endswith(b"\n") and b"\r" not in text]
    scans = scan_together(blocks) if blocks else []
    # By the start of each, since hashing all of it would take a tenth of the time that is saved.
    ready = {
        (len(block), block[:_KEY_BYTES]): (block, done)
        for block, done in zip(blocks, scans, strict=True)
    }

    def look_up(scan: Callable[[bytes], Scan], block: bytes) -> Scan:
        text, done = ready.get((len(block), block[:_KEY_BYTES]), (None, None))
        return done if done and text == block else scan(block)

    return lambda scan, blocks: (look_up(scan, block) for block in blocks)


@cache
def _keep_freed_memory() -> None:
    """Else glibc hands each scan's arrays back to the kernel, which must zero them for the next:
    a quarter of the time. Freeing one large, untouched array raises its threshold for that."""
    with suppress(MemoryError):  # as under `ulimit -v`
        np.empty(31 * MIB, dtype=np.uint8)


class _StatLogBuilder:
    def __init__(self) -> None:
        # Lines under `arvados-server crunchstat` are kept apart from its command's stderr.
        self._accumulators = {False: LogAccumulator(), True: LogAccumulator()}
        self._kinds: Counter[Kind] = Counter()
        self._damaged: Counter[bool] = Counter()
        self._sample_shapes: set[bytes] = set()
        self._lifecycle, self._job = Lifecycle(), CrunchV1Job()
        self._lines = 0
        self._ends_cut = False

    def add(self, scanned: Scan) -> None:
        for span in scanned.spans:
            self._accumulators[span.wrapped].add_span(span)
        for wrapped, accumulator in self._accumulators.items():
            if block := [item for item in scanned.parts.items() if item[0].wrapped == wrapped]:
                accumulator.add(block, self._lines)
        for kind, line in scanned.messages:
            (self._job if kind is Kind.JOB else self._lifecycle).add(line)
        room = _MAX_REMEMBERED_SHAPES - len(self._sample_shapes)
        self._sample_shapes.update(scanned.sample_shapes[: max(room, 0)])
        self._kinds += scanned.kinds
        self._damaged += scanned.damaged
        self._lines += scanned.lines

    def add_last_line(self, line: bytes) -> None:
        self._ends_cut = is_cut_end(line, self._sample_shapes)
        if not self._ends_cut:
            self.add(scan(line + b"\n"))

    def is_log(self) -> bool:
        return not (+self._kinds).keys() <= {Kind.BLANK, Kind.FOREIGN, Kind.DAMAGED, Kind.GAP}

    def result(self, fault: str | None) -> StatLog:
        wrapped = self._accumulators[True].has_samples()
        accumulator = self._accumulators[wrapped]
        kinds = (+self._kinds).keys() - {Kind.BLANK}
        damaged = self._damaged[wrapped] + accumulator.cut_lines()
        losses = [f"can't be read to its end: {fault}"] if fault else []
        if self._ends_cut and not fault:
            losses.append("ends in the middle of a line")
        if damaged:
            losses.append(f"has {count(damaged, 'damaged line')}")
        if accumulator.is_out_of_order():
            losses.append("has lines out of order, which may spoil its totals")
        elif Kind.GAP in kinds or accumulator.has_gap():
            losses.append("has a gap")
        if (
            Kind.JOB in kinds
            and not losses
            and accumulator.sampled_tasks() - self._job.endings.keys()
        ):
            losses.append("stops before its tasks' end")
        return StatLog(
            stats=accumulator.stats(),
            lifecycle=self._lifecycle if Kind.LIFECYCLE in kinds else None,
            job=self._job if Kind.JOB in kinds else None,
            skipped_lines=damaged + self._ends_cut + accumulator.dropped_lines(),
            losses=[*losses, *accumulator.limits_reached()],
            notes=[_SIMULTANEOUS] if accumulator.has_simultaneous_runs() else [],
            fault=fault,
            is_empty=not kinds and not losses,
            is_log=self.is_log() or (self._ends_cut and not kinds),
        )


# `head -c`, `tail -c` or a careless paste may have cut a file's first or last line. What is left of
# it can look whole, so it is held against the other lines.


def mark_truncated_first_line(blocks: Iterable[bytes]) -> Iterator[bytes]:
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
