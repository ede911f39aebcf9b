"""Reading one file of stat lines, and saying what was lost from it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ....units import MIB, count
from .accumulator import Fold, Stats
from .blocks import BLOCK_BYTES, Blocks
from .edges import is_cut_end, with_cut_start_spoiled
from .grammar import Kind
from .job import Job
from .lifecycle import Lifecycle
from .scan import Scan, scan

# Works as `map` does. Blocks are independent, so a caller may have them scanned in parallel.
MapBlocks = Callable[[Callable[[bytes], Scan], Iterable[bytes]], Iterable[Scan]]

MAX_PREAMBLE_BYTES = 16 * MIB  # with no line of a log in this much, a file is none
_MAX_REMEMBERED_SHAPES = 4096
_SIMULTANEOUS = "adds up runs that overlap in time: was it joined with hoststat.txt, or a copy?"


@dataclass(kw_only=True)
class StatLog:
    stats: Stats
    lifecycle: Lifecycle | None = None
    job: Job | None = None
    skipped_lines: int = 0
    losses: list[str] = field(default_factory=list)  # each completes "<file> ..."
    notes: list[str] = field(default_factory=list)  # likewise, where nothing was lost
    fault: str | None = None
    is_empty: bool = False
    is_log: bool = True


def read_stat_log(
    chunks: Iterable[bytes], map_blocks: MapBlocks = map, block_bytes: int = BLOCK_BYTES
) -> StatLog:
    blocks, reading = Blocks(chunks, block_bytes), _Reading()
    _keep_freed_memory()
    for scanned in map_blocks(scan, with_cut_start_spoiled(blocks)):
        reading.add(scanned)
        if blocks.bytes_read > MAX_PREAMBLE_BYTES and not reading.is_log():
            return StatLog(stats=Stats(), is_log=False)
    if blocks.tail:
        reading.add_last_line(blocks.tail)
    return reading.result(blocks.fault)


@cache
def _keep_freed_memory() -> None:
    """Else glibc hands each scan's arrays back to the kernel, which must zero them for the next:
    a quarter of the time. Freeing one large, untouched array raises its threshold for that."""
    np.empty(31 * MIB, dtype=np.uint8)


class _Reading:
    def __init__(self) -> None:
        # Lines under `arvados-server crunchstat` are kept apart from its command's stderr.
        self._folds = {False: Fold(), True: Fold()}
        self._kinds: Counter[Kind] = Counter()
        self._damaged: Counter[bool] = Counter()
        self._sample_shapes: set[bytes] = set()
        self._lifecycle, self._job = Lifecycle(), Job()
        self._lines = 0
        self._ends_cut = False

    def add(self, scanned: Scan) -> None:
        for span in scanned.spans:
            self._folds[span.wrapped].add_span(span)
        for wrapped, fold in self._folds.items():
            block = [item for item in scanned.parts.items() if item[0].wrapped == wrapped]
            fold.add(block, self._lines)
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
        wrapped = self._folds[True].has_samples()
        fold = self._folds[wrapped]
        kinds = (+self._kinds).keys() - {Kind.BLANK}
        damaged = self._damaged[wrapped] + fold.cut_lines()
        losses = [f"can't be read to its end: {fault}"] if fault else []
        if self._ends_cut and not fault:
            losses.append("ends in the middle of a line")
        if damaged:
            losses.append(f"has {count(damaged, 'damaged line')}")
        if fold.is_out_of_order():
            losses.append("has lines out of order, which may spoil its totals")
        elif Kind.GAP in kinds or fold.has_gap():
            losses.append("has a gap")
        if Kind.JOB in kinds and not losses and fold.sampled_tasks() - self._job.endings.keys():
            losses.append("stops before its tasks' end")
        return StatLog(
            stats=fold.stats(),
            lifecycle=self._lifecycle if Kind.LIFECYCLE in kinds else None,
            job=self._job if Kind.JOB in kinds else None,
            skipped_lines=damaged + self._ends_cut + fold.dropped_lines(),
            losses=[*losses, *fold.limits_reached()],
            notes=[_SIMULTANEOUS] if fold.has_simultaneous_runs() else [],
            fault=fault,
            is_empty=not kinds and not losses,
            is_log=self.is_log() or (self._ends_cut and not kinds),
        )
