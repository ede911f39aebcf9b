"""Totals and maxima of one category of one task, kept up as blocks arrive."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model.container import Metric
from ..model.series import Floats, Indexes
from .categories import FIELDS, SUMS, has_first_line, has_total, is_counter, kind_of
from .samples import Part, Samples, interleave

BRIEF_SECONDS = 0.5  # a rate over less than this is mostly clock ticks
MAX_NAMES = 64
COUNTER_TOLERANCE = 0.05  # far above the rounding of four decimals

Flags = NDArray[np.bool_]

_NONE: Indexes = np.empty(0, dtype=np.intp)
# The rows of a stream's tallies.
_PEAK, _RATE, _BRIEF_RATE, _LAST, _EARLIER_RUNS = range(5)
_UNSEEN = np.array([[np.nan], [np.nan], [np.nan], [np.nan], [0.0]])


def is_late(waited: Floats, interval: Floats) -> Flags:
    """Whether a line came so long after the last that another must have been due."""
    return waited > interval * 1.5 + 2


def before(first: float, values: Floats) -> Floats:
    """For each value, the one before it."""
    return np.concatenate([[first], values[:-1]])


class Tally(NamedTuple):
    """One field of one stream. An unknown rate is NaN."""

    name: str
    decimal: bool
    peak: float
    rate: float
    brief_rate: float
    total: float


class Stream:
    def __init__(self, category: str) -> None:
        self.category = category
        self.seconds = 0.0  # the intervals, summed
        self.runs = 0
        self.cut_lines = 0
        self.dropped_lines = 0  # for having too many names
        self.lacks_head = False
        self.has_gap = False
        self.is_out_of_order = False
        self._has_first_lines = has_first_line(category)
        self._names: tuple[str, ...] = ()
        self._decimal: frozenset[str] = frozenset()
        self._counters: list[int] = []
        self._summands: tuple[int, ...] = ()
        self._tallies = _UNSEEN.copy()  # a column per name, and a last one for user+sys or tx+rx
        self._last_time = self._last_interval = math.nan

    def join(self, parts: Sequence[Part], lines_before: int) -> Samples | None:
        """A block's lines of this stream in the log's order, with all its fields so far."""
        kept = []
        for part in sorted(parts):
            if part.names == self._names or self._learn(part.names):
                kept.append(part.samples(lines_before))
            else:
                self.dropped_lines += part.end - part.start
        return interleave(kept, self._names) if kept else None

    def add(self, samples: Samples, in_first_round: Flags | bool = False) -> Indexes:
        """Fold in joined lines; return the positions of those that start a run."""
        tallies = self._tallies
        self._decimal |= samples.decimal
        history = np.concatenate([tallies[_LAST, :, None], self._summed(samples.values)], axis=1)
        if math.isnan(samples.values.max()):
            history = _carried_forward(history)

        starts = self._restarts(samples, history, in_first_round)
        if len(starts):
            tallies[_EARLIER_RUNS] += np.nansum(history[:, starts], axis=1)
        if not self.runs:
            starts = np.concatenate([[0], starts])
            values, deltas = samples.values[:, 0].tolist(), samples.deltas[:, 0].tolist()
            self.lacks_head |= any(values[row] > deltas[row] for row in self._counters)
        self.runs += len(starts)
        self._raise(_PEAK, history)
        self._add_rates(samples)
        tallies[_LAST] = history[:, -1]
        self._last_time, self._last_interval = samples.times[-1], samples.seconds[-1]
        return starts

    def tallies(self) -> Iterator[Tally]:
        summands = [self._names[row] for row in self._summands]
        decimal = self._decimal | ({"+".join(summands)} if self._decimal & {*summands} else set())
        for name, (peak, rate, brief_rate, last, earlier) in zip(
            (*self._names, "+".join(summands)), self._tallies.T.tolist(), strict=True
        ):
            if not math.isnan(peak):
                yield Tally(name, name in decimal, peak, rate, brief_rate, earlier + last)

    def _learn(self, names: tuple[str, ...]) -> bool:
        """Whether there is room for them. There always is for the category's usual fields."""
        if not (new := [name for name in names if name not in self._names]):
            return True
        is_full = len(self._names) + len(new) > MAX_NAMES
        if is_full and not set(new).issubset(FIELDS.get(kind_of(self.category), ())):
            return False
        self._names += tuple(new)
        old = self._tallies
        self._tallies = np.concatenate([old[:, :-1], *[_UNSEEN] * len(new), old[:, -1:]], axis=1)
        self._counters = [
            row for row, name in enumerate(self._names) if is_counter(self.category, name)
        ]
        for first, second in SUMS:
            if not self._summands and first in self._names and second in self._names:
                self._summands = (self._names.index(first), self._names.index(second))
        return True

    def _summed(self, rows: Floats) -> Floats:
        summed = np.empty((len(rows) + 1, rows.shape[1]))
        summed[:-1] = rows
        summed[-1] = rows[self._summands[0]] + rows[self._summands[1]] if self._summands else np.nan
        return summed

    def _restarts(self, samples: Samples, history: Floats, in_first_round: Flags | bool) -> Indexes:
        """Also notes what was lost: a counter that doesn't move by its delta shows either."""
        counters = history.take(self._counters, axis=0)
        deltas = samples.deltas.take(self._counters, axis=0)
        change = counters[:, 1:] - counters[:, :-1]
        is_odd = ((change < 0) | (np.abs(change - deltas) > COUNTER_TOLERANCE)).any(axis=0)
        is_first = np.isnan(samples.seconds) & self._has_first_lines
        if not (is_odd | is_first)[0 if self.runs else 1 :].any():
            return _NONE

        fell, grew = (change < 0).any(axis=0), (change > 0).any(axis=0)
        waited = samples.times - before(self._last_time, samples.times)
        jumped = (change > deltas + COUNTER_TOLERANCE).any(axis=0)
        self.has_gap |= bool((jumped & ~fell & ~(waited < samples.seconds * 1.5)).any())
        went_back = fell & (waited < 0)
        if not self._has_first_lines:
            # A new mount counts from zero, and may pass the old one within its first interval.
            is_new = ~(counters[:, 1:] > deltas).any(axis=0)
            self.is_out_of_order |= bool((went_back & ~is_new).any())
            return np.flatnonzero(np.where(is_new, is_odd & (fell | grew), fell & ~went_back))

        interval_before = before(self._last_interval, samples.seconds)
        if kind_of(self.category) not in FIELDS:  # it may be like `mem`, and never have intervals
            is_first &= ~np.isnan(interval_before)
        # A line that lost its interval part looks like a first line, but counts on, and on time.
        is_on_time = (interval_before > 0) & ~is_late(waited, interval_before) & ~(waited < 0)
        cut = is_first & is_on_time & ~fell & (counters[:, 1:] > 0).any(axis=0)
        cut &= np.logical_not(in_first_round)
        # A run that lost its first line shows as a fall that neither delta nor clock explains.
        explained = (deltas < 0).any(axis=0) | went_back
        headless = fell & ~is_first & ~explained
        self.cut_lines += int(cut.sum())
        self.lacks_head |= bool(headless.any())
        self.is_out_of_order |= bool((went_back & ~is_first).any())
        restarts = (is_first & ~cut) | headless
        restarts[0] &= self.runs > 0
        return np.flatnonzero(restarts)

    def _add_rates(self, samples: Samples) -> None:
        seconds, deltas = samples.seconds, self._summed(samples.deltas)
        if seconds.min() >= BRIEF_SECONDS:
            self._raise(_RATE, deltas / seconds)
            self.seconds += seconds.sum()
            return
        long = seconds >= BRIEF_SECONDS
        for row, lines in ((_RATE, long), (_BRIEF_RATE, (seconds > 0) & ~long)):
            if len(chosen := seconds[lines]):
                self._raise(row, deltas.compress(lines, axis=1) / chosen)
                self.seconds += chosen.sum()

    def _raise(self, row: int, values: Floats) -> None:
        np.fmax(self._tallies[row], np.fmax.reduce(values, axis=1), out=self._tallies[row])


def _carried_forward(history: Floats) -> Floats:
    """Each missing value replaced by the last one before it."""
    source = np.where(np.isnan(history), 0, np.arange(history.shape[1]))
    return np.take_along_axis(history, np.maximum.accumulate(source, axis=1), axis=1)


def metrics_of(streams: Sequence[Stream]) -> dict[str, Metric]:
    """One category's figures, over all the tasks that have it."""
    by_name: dict[str, list[Tally]] = {}
    for stream in streams:
        for tally in stream.tallies():
            by_name.setdefault(tally.name, []).append(tally)
    return {name: _metric(tallies) for name, tallies in sorted(by_name.items())}


def _metric(tallies: list[Tally]) -> Metric:
    places = 6 if any(tally.decimal for tally in tallies) else None
    rates = [tally.rate for tally in tallies if not math.isnan(tally.rate)]
    rates = rates or [tally.brief_rate for tally in tallies if not math.isnan(tally.brief_rate)]
    # Several runs are added in an order that depends on the blocks: round that noise away.
    total = math.fsum(tally.total for tally in tallies)
    peak = max(tally.peak for tally in tallies)
    return Metric(
        max=peak if places else round(peak),
        max_rate=max(0.0, *rates) if rates else None,
        total=(total if total == peak and places else round(total, places))
        if has_total(tallies[0].name)
        else None,
    )
