"""One block of lines to its samples. Blocks are independent, so they can be scanned in parallel."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from ....model.series import Floats, Indexes
from .categories import are_usual
from .grammar import MAX_SHAPE_BYTES, SEAM, Form, Kind, Layout, form_of, without_mere_words
from .samples import ConvertedLines, SampleRange, SteadyStretch, steady_stretches
from .series import trace_of
from .tokens import Tokens, read_numbers, read_times

MAX_TASK_NUMBER = 10**9
MAX_LAYOUTS = 256  # in a block; real logs have about a dozen
_MOST_SUMMARIES = 4000  # in a block; any more are of a line or two each, and only take memory


class CountersKey(NamedTuple):
    """What tells one stream of samples from the others in a log."""

    wrapped: bool
    task: int | None
    category: str


class Span(NamedTuple):
    """The first and last time of some lines."""

    wrapped: bool
    task: int | None
    first: float
    last: float
    is_prose: bool = False


class Scan(Struct):
    """What one block holds."""

    lines: int
    kinds: Counter[Kind] = field(default_factory=Counter)
    damaged: Counter[bool] = field(default_factory=Counter)  # lines, by whether they are wrapped
    parts: dict[CountersKey, list[SampleRange]] = field(default_factory=dict)
    sample_shapes: list[bytes] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    messages: list[tuple[Kind, bytes]] = field(default_factory=list)


def scan(block: bytes) -> Scan:
    """What one block of lines holds."""
    return scan_together([block])[0]


def scan_together(blocks: Sequence[bytes]) -> list[Scan]:
    """A scan of each block. Most of the time for a short one is the same for ten of them."""
    tokens = Tokens(b"".join(blocks), without_mere_words)
    forms = [form_of(shape[:MAX_SHAPE_BYTES]) for shape in tokens.shapes]
    is_glued = any(form.kind is Kind.GLUED for form in forms)
    if len(blocks) > 1 and (is_glued or len(forms) > MAX_LAYOUTS):  # no log's limits are another's
        return list(map(scan, blocks))
    if is_glued:
        return [scan(_unglued(tokens, forms))]

    groups: dict[tuple[Layout, bool], int] = {}
    group_of_shape = []
    for shape, form in enumerate(forms):
        is_past_limit = len(groups) >= MAX_LAYOUTS and (form.layout, form.wrapped) not in groups
        if is_past_limit and not are_usual(form.category.decode(), form.names):
            form = forms[shape] = Form(Kind.DAMAGED, wrapped=form.wrapped)
        group_of_shape.append(groups.setdefault((form.layout, form.wrapped), len(groups)))

    lengths = list(map(_line_count, blocks[:-1]))
    lines = _Lines(tokens, forms, [*lengths, len(tokens.shape_of_line) - sum(lengths)])
    group_of_line = _small(group_of_shape)[tokens.shape_of_line]
    order = np.lexsort([_small(tokens.shape_of_line), group_of_line])
    bounds = pairwise([0, *np.bincount(group_of_line).cumsum().tolist()])
    for (layout, wrapped), (start, end) in zip(groups, bounds, strict=True):
        if layout.values or layout.stamp:
            _LinesOfLayout(lines, layout, wrapped, order[start:end]).convert()
    return lines.scans


def _line_count(block: bytes) -> int:
    """The number of line ends. `bytes.count` is slower."""
    return int(np.count_nonzero(np.frombuffer(block, dtype=np.uint8) == ord("\n")))


class _Lines:
    """All lines of some blocks, and the scans that they are sorted into."""

    def __init__(self, tokens: Tokens, forms: list[Form], lengths: list[int]) -> None:
        self.tokens, self.forms, self.times = tokens, forms, _times(tokens, forms)
        self.block_of_line = np.arange(len(lengths)).repeat(lengths)
        self.block_starts = np.cumsum(lengths) - lengths
        shapes = np.split(tokens.shape_of_line, self.block_starts[1:])
        self.scans = list(map(self._counted, shapes))

        is_message = np.array([form.kind in (Kind.LIFECYCLE, Kind.JOB) for form in forms])
        if is_message.any():
            text = tokens.lines()
            for line in np.flatnonzero(is_message[tokens.shape_of_line]):
                kind = forms[tokens.shape_of_line[line]].kind
                self.scans[self.block_of_line[line]].messages.append((kind, text[line]))

    def _counted(self, shape_of_line: Indexes) -> Scan:
        result, counts = Scan(len(shape_of_line)), np.bincount(shape_of_line).tolist()
        for shape, form, lines in zip(self.tokens.shapes, self.forms, counts, strict=False):
            if lines:
                result.kinds[form.kind] += lines
            if lines and form.kind is Kind.SAMPLE:
                result.sample_shapes.append(shape)
            elif lines and form.kind is Kind.DAMAGED:
                result.damaged[form.wrapped] += lines
        return result


def _times(tokens: Tokens, forms: list[Form]) -> Floats:
    """Each line's time, or NaN. A log writes nearly all of them in one way."""
    times = np.full(len(tokens.shape_of_line), np.nan)
    stamps = [form.layout.stamp for form in forms]
    for stamp in filter(None, set(stamps)):
        lines = np.array([other == stamp for other in stamps])[tokens.shape_of_line]
        times[lines] = read_times(tokens, tokens.first_number[lines], stamp)
    return times


def _unglued(tokens: Tokens, forms: list[Form]) -> bytes:
    lines, is_glued = tokens.lines(), np.array([form.kind is Kind.GLUED for form in forms])
    for line in np.flatnonzero(is_glued[tokens.shape_of_line]):
        lines[line] = SEAM.sub(rb"\g<0>\n", lines[line])
    return b"\n".join(lines)


class _LinesOfLayout:
    """The lines of one layout, sorted so that those of one block and category are side by side."""

    def __init__(self, whole: _Lines, layout: Layout, wrapped: bool, lines: Indexes) -> None:
        self.whole, self.tokens, self.layout, self.wrapped = whole, whole.tokens, layout, wrapped
        self.lines = lines
        if layout.task_slot is not None or layout.category_slots or len(whole.scans) > 1:
            self.lines = lines[np.lexsort(self._keys())]

    def convert(self) -> None:
        """Add their numbers and their spans of time to the scans."""
        layout, runs = self.layout, self.tokens.first_number[self.lines]
        times = self.whole.times[self.lines]
        numbers, checksums = read_numbers(self.tokens, runs, layout)
        if layout.stamp:
            checksums += times
        if layout.task_slot is not None:
            checksums[~(self.tokens.numbers[runs + layout.task_slot] <= MAX_TASK_NUMBER)] = np.nan
        if np.count_nonzero(broken := np.isnan(checksums)):
            damaged = np.bincount(self.whole.block_of_line[self.lines[broken]]).tolist()
            for result, lines in zip(self.whole.scans, damaged, strict=False):
                result.damaged[self.wrapped] += lines if layout.values else 0
            self.lines, times, numbers = self.lines[~broken], times[~broken], numbers[:, ~broken]
        if layout.stamp and len(times):
            self._add_spans(times)
        if layout.values and len(times):
            self._add_parts(times, numbers)

    def _keys(self) -> list[NDArray[Any]]:
        """What tells categories apart, least significant first: digits hide from the shape."""
        tokens, runs = self.tokens, self.tokens.first_number[self.lines]
        keys: list[NDArray[Any]] = []
        for slot in self.layout.category_slots:
            keys += [tokens.numbers[places := runs + slot], tokens.widths[places]]
        if self.layout.values:
            keys.append(tokens.shape_of_line[self.lines])
        return [*keys, *self._owners()]

    def _owners(self) -> list[NDArray[Any]]:
        """Each line's task, if it has one, and its block."""
        blocks, slot = self.whole.block_of_line[self.lines], self.layout.task_slot
        if slot is None:
            return [blocks]
        return [self.tokens.numbers[self.tokens.first_number[self.lines] + slot], blocks]

    def _add_spans(self, times: Floats) -> None:
        *tasks, blocks = owners = self._owners()
        starts = _starts(owners)
        firsts, lasts = (end.reduceat(times, starts).tolist() for end in (np.minimum, np.maximum))
        is_prose = not tasks and not self.layout.values
        for start, first, last in zip(starts.tolist(), firsts, lasts, strict=True):
            task = int(tasks[0][start]) if tasks else None
            span = Span(self.wrapped, task, first, last, is_prose)
            self.whole.scans[blocks[start]].spans.append(span)

    def _add_parts(self, times: Floats, numbers: Floats) -> None:
        whole, tokens, starts = self.whole, self.tokens, _starts(self._keys())
        blocks, firsts = whole.block_of_line[self.lines], self.lines[starts]
        table = ConvertedLines(self.lines - whole.block_starts[blocks], times, numbers)
        forms = [whole.forms[shape] for shape in tokens.shape_of_line[firsts].tolist()]
        keys = list(map(self._key, forms, tokens.first_number[firsts].tolist()))
        summaries: Sequence[SteadyStretch | None] = [None] * len(keys)
        may_be_steady = all(self.layout.deltas) and len(keys) <= _MOST_SUMMARIES
        if may_be_steady and not all(trace_of(key.category) for key in keys):
            summaries = steady_stretches(table, starts)

        places = zip(blocks[starts].tolist(), table.lines[starts].tolist(), strict=True)
        bounds = pairwise([*starts.tolist(), len(self.lines)])
        for key, form, (block, line), (start, end), summary in zip(
            keys, forms, places, bounds, summaries, strict=True
        ):
            steady = None if trace_of(key.category) else summary  # a series needs every line
            part = SampleRange(line, start, end, form.names, form.decimal, table, steady)
            whole.scans[block].parts.setdefault(key, []).append(part)

    def _key(self, form: Form, run: int) -> CountersKey:
        tokens, layout, category = self.tokens, self.layout, form.category
        if layout.category_slots:
            digits = tuple(tokens.digits(run + slot) for slot in layout.category_slots)
            category = category.replace(b"%", b"%%").replace(b"0", b"%b") % digits
        task = None if layout.task_slot is None else int(tokens.numbers[run + layout.task_slot])
        return CountersKey(self.wrapped, task, category.decode())


def _starts(keys: Sequence[NDArray[Any]]) -> Indexes:
    """The start of each stretch in which no key changes."""
    is_start = np.zeros(len(keys[0]), dtype=bool)
    is_start[0] = True
    for key in keys:
        is_start[1:] |= key[1:] != key[:-1]
    return is_start.nonzero()[0]


def _small(numbers: Sequence[int] | Indexes) -> NDArray[Any]:
    """The same numbers in the narrowest type, which numpy sorts by radix."""
    array = np.asarray(numbers)
    return array.astype(np.min_scalar_type(array.max()))
