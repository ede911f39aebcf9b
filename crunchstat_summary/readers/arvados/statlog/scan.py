"""One block of lines to its samples. Blocks are independent, so they can be scanned in parallel."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....model.series import Floats, Indexes
from .categories import are_usual
from .grammar import MAX_SHAPE_BYTES, SEAM, Form, Kind, Layout, form_of, without_mere_words
from .samples import ConvertedLines, SampleRange
from .tokens import Tokens, read_numbers, read_times

MAX_TASK_NUMBER = 10**9
MAX_LAYOUTS = 256  # in a block; real logs have about a dozen


class CountersKey(NamedTuple):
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


@dataclass
class Scan:
    """What one block holds."""

    lines: int
    kinds: Counter[Kind] = field(default_factory=Counter)
    damaged: Counter[bool] = field(default_factory=Counter)  # lines, by whether they are wrapped
    parts: dict[CountersKey, list[SampleRange]] = field(default_factory=dict)
    sample_shapes: list[bytes] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    messages: list[tuple[Kind, bytes]] = field(default_factory=list)


def scan(block: bytes) -> Scan:
    tokens = Tokens(block, without_mere_words)
    forms = [form_of(shape[:MAX_SHAPE_BYTES]) for shape in tokens.shapes]
    result = Scan(len(tokens.shape_of_line))
    groups: dict[tuple[Layout, bool], int] = {}
    group_of_shape = []
    counts = np.bincount(tokens.shape_of_line).tolist()
    for shape, form, lines in zip(tokens.shapes, forms, counts, strict=True):
        is_past_limit = len(groups) >= MAX_LAYOUTS and (form.layout, form.wrapped) not in groups
        if is_past_limit and not are_usual(form.category.decode(), form.names):
            form = Form(Kind.DAMAGED, wrapped=form.wrapped)
        result.kinds[form.kind] += lines
        group_of_shape.append(groups.setdefault((form.layout, form.wrapped), len(groups)))
        if form.kind is Kind.SAMPLE:
            result.sample_shapes.append(shape)
        elif form.kind is Kind.DAMAGED:
            result.damaged[form.wrapped] += lines
    if result.kinds[Kind.GLUED]:
        return scan(_unglued(tokens, forms))

    order = np.lexsort([_small(tokens.shape_of_line), _small(group_of_shape)[tokens.shape_of_line]])
    ends = np.cumsum(np.bincount(group_of_shape, weights=counts), dtype=np.intp).tolist()
    times = _times(tokens, forms)
    for (layout, wrapped), (start, end) in zip(groups, pairwise([0, *ends]), strict=True):
        if layout.values or layout.stamp:
            _LinesOfLayout(tokens, forms, layout, wrapped, order[start:end]).add_to(result, times)

    if result.kinds[Kind.LIFECYCLE] or result.kinds[Kind.JOB]:
        text, wanted = tokens.lines(), [form.kind in (Kind.LIFECYCLE, Kind.JOB) for form in forms]
        for line in np.flatnonzero(np.array(wanted)[tokens.shape_of_line]):
            result.messages.append((forms[tokens.shape_of_line[line]].kind, text[line]))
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
    """The lines of one layout, sorted so that each category's are side by side."""

    def __init__(
        self, tokens: Tokens, forms: list[Form], layout: Layout, wrapped: bool, lines: Indexes
    ) -> None:
        self.tokens, self.forms, self.layout, self.wrapped = tokens, forms, layout, wrapped
        self.lines = lines
        if layout.task_slot is not None or layout.category_slots:
            self.lines = lines[np.lexsort(self._keys())]

    def add_to(self, result: Scan, time_of_line: Floats) -> None:
        layout, runs = self.layout, self.tokens.first_number[self.lines]
        wanted = (*layout.values, *layout.deltas, layout.seconds)
        times = time_of_line[self.lines]
        numbers = read_numbers(self.tokens, runs, wanted)

        broken = np.isnan(numbers[[number is not None for number in wanted]]).any(axis=0)
        if layout.stamp:
            broken |= np.isnan(times)
        if layout.task_slot is not None:
            broken |= ~(self.tokens.numbers[runs + layout.task_slot] <= MAX_TASK_NUMBER)
        if broken.any():
            result.damaged[self.wrapped] += int(broken.sum()) if layout.values else 0
            self.lines, times, numbers = self.lines[~broken], times[~broken], numbers[:, ~broken]
        if layout.stamp and len(times):
            result.spans += self._spans(times)
        if layout.values and len(times):
            for key, part in self._parts(times, numbers):
                result.parts.setdefault(key, []).append(part)

    def _keys(self) -> list[NDArray[Any]]:
        """What tells categories apart, least significant first: digits hide from the shape."""
        tokens, runs = self.tokens, self.tokens.first_number[self.lines]
        keys: list[NDArray[Any]] = []
        for slot in self.layout.category_slots:
            keys += [tokens.numbers[runs + slot], tokens.widths[runs + slot]]
        if self.layout.values:
            keys.append(tokens.shape_of_line[self.lines])
        if self.layout.task_slot is not None:
            keys.append(tokens.numbers[runs + self.layout.task_slot])
        return keys

    def _spans(self, times: Floats) -> list[Span]:
        if self.layout.task_slot is None:
            is_prose = not self.layout.values
            return [Span(self.wrapped, None, float(times.min()), float(times.max()), is_prose)]
        tasks = self.tokens.numbers[self.tokens.first_number[self.lines] + self.layout.task_slot]
        return [
            Span(self.wrapped, int(tasks[start]), times[start:end].min(), times[start:end].max())
            for start, end in _stretches([tasks])
        ]

    def _parts(self, times: Floats, numbers: Floats) -> Iterator[tuple[CountersKey, SampleRange]]:
        tokens, layout = self.tokens, self.layout
        table = ConvertedLines(self.lines, times, numbers)
        stretches = list(_stretches(self._keys()))
        firsts = self.lines[[start for start, _ in stretches]]
        shapes, runs = tokens.shape_of_line[firsts].tolist(), tokens.first_number[firsts].tolist()
        for (start, end), line, shape, run in zip(
            stretches, firsts.tolist(), shapes, runs, strict=True
        ):
            form = self.forms[shape]
            category = form.category
            if layout.category_slots:
                digits = tuple(tokens.digits(run + slot) for slot in layout.category_slots)
                category = category.replace(b"%", b"%%").replace(b"0", b"%b") % digits
            task = None if layout.task_slot is None else int(tokens.numbers[run + layout.task_slot])
            yield (
                CountersKey(self.wrapped, task, category.decode()),
                SampleRange(line, start, end, form.names, form.decimal, table),
            )


def _stretches(keys: Sequence[NDArray[Any]]) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch in which no key changes."""
    changes = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(keys[0])])


def _small(numbers: Sequence[int] | Indexes) -> NDArray[Any]:
    """The same numbers in the narrowest type, which numpy sorts by radix."""
    array = np.asarray(numbers)
    return array.astype(np.min_scalar_type(array.max()))
