"""Totals and maxima of one category of one task, kept up as blocks arrive."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....model.container import Metric
from ....model.series import Floats, Indexes
from .categories import FIELDS, SUMS, are_usual, has_first_line, has_total, is_counter, kind_of
from .samples import SampleRange, Samples, interleave

BRIEF_SECONDS = 0.5  # a rate over less than this is mostly clock ticks
MAX_NAMES = 64
COUNTER_TOLERANCE = 0.05  # far above the rounding of four decimals

Flags = NDArray[np.bool_]

_NONE: Indexes = np.empty(0, dtype=np.intp)
_FIRST: Indexes = np.zeros(1, dtype=np.intp)
# The rows of the tallies.
_PEAK, _RATE, _BRIEF_RATE, _LAST, _EARLIER_RUNS = range(5)
_UNSEEN = np.array([[np.nan], [np.nan], [np.nan], [np.nan], [0.0]])


def is_late(waited: Floats, interval: Floats) -> Flags:
    """Whether a line came so long after the last that another must have been due."""
    return waited > interval * 1.5 + 2


def before(first: float, values: Floats) -> Floats:
    """For each value, the one before it."""
    return np.concatenate([[first], values[:-1]])


class Tally(NamedTuple):
    """The figures of one field. An unknown rate is NaN."""

    name: str
    decimal: bool
    peak: float
    rate: float
    brief_rate: float
    total: float


class Counters:
    """The fields of one category of one task.

    A `run` here is a stretch of the log over which they count on without a restart.
    """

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
        self._counters: tuple[int, ...] = ()
        self._summands: tuple[int, ...] = ()
        self._tallies = _UNSEEN[:, :0]  # a column per name, then one for any user+sys or tx+rx
        self._last_time = self._last_interval = math.nan

    def join(self, parts: Sequence[SampleRange], lines_before: int) -> Samples | None:
        """A block's lines of this category in the log's order, with all its fields so far."""
        kept = []
        for part in sorted(parts):
            if part.names == self._names or self._learn(part.names):
                kept.append(part.samples(lines_before))
            else:
                self.dropped_lines += part.end - part.start
        return interleave(kept, self._names) if kept else None

    def add(self, samples: Samples, in_first_round: Flags | bool = False) -> Indexes:
        """Take in joined lines, and return the positions of those that start a run."""
        self._decimal |= samples.decimal
        is_unused = self._is_unused(samples)
        starts = self._add_zeros(samples) if is_unused else self._add(samples, in_first_round)
        self.runs += len(starts)
        self._last_time, self._last_interval = samples.times[-1], samples.seconds[-1]
        return starts

    def _is_unused(self, samples: Samples) -> bool:
        """Most FUSE operations are never called, and their lines are most of a log."""
        if self._has_first_lines or (self.runs and np.count_nonzero(self._tallies[_PEAK])):
            return False
        is_zero = not (np.count_nonzero(samples.values) or np.count_nonzero(samples.deltas))
        return is_zero and samples.seconds.min() >= BRIEF_SECONDS

    def _add_zeros(self, samples: Samples) -> Indexes:
        self._tallies[_PEAK] = self._tallies[_LAST] = 0
        self._tallies[_RATE] = np.fmax(self._tallies[_RATE], 0)
        self.seconds += samples.seconds.sum()
        return _NONE if self.runs else _FIRST

    def _add(self, samples: Samples, in_first_round: Flags | bool) -> Indexes:
        tallies = self._tallies
        history = np.concatenate([tallies[_LAST, :, None], self._summed(samples.values)], axis=1)
        if math.isnan(samples.values.max()):
            history = _carried_forward(history)

        starts = self._restarts(samples, history, in_first_round)
        if len(starts):
            tallies[_EARLIER_RUNS] += np.nansum(history[:, starts], axis=1)
        if not self.runs:
            starts = np.concatenate([_FIRST, starts])
            values, deltas = samples.values[:, 0].tolist(), samples.deltas[:, 0].tolist()
            self.lacks_head |= any(values[row] > deltas[row] for row in self._counters)
        self._raise(_PEAK, history)
        self._add_rates(samples)
        tallies[_LAST] = history[:, -1]
        return starts

    def tallies(self) -> Iterator[Tally]:
        names, decimal = self._names, self._decimal
        if summands := [names[row] for row in self._summands]:
            names += ("+".join(summands),)
            decimal |= set() if decimal.isdisjoint(summands) else {names[-1]}
        for name, (peak, rate, brief_rate, last, earlier) in zip(
            names, self._tallies.T.tolist(), strict=True
        ):
            if not math.isnan(peak):
                yield Tally(name, name in decimal, peak, rate, brief_rate, earlier + last)

    def _learn(self, names: tuple[str, ...]) -> bool:
        """Whether there is room for them. There always is for the category's usual fields."""
        if not (new := [name for name in names if name not in self._names]):
            return True
        is_full = len(self._names) + len(new) > MAX_NAMES
        if is_full and not are_usual(self.category, new):
            return False
        old, known = self._tallies, len(self._names)
        self._names += tuple(new)
        self._counters, summands = _roles(self.category, self._names)
        self._summands = self._summands or summands
        self._tallies = _UNSEEN.repeat(len(self._names) + bool(self._summands), axis=1)
        self._tallies[:, :known] = old[:, :known]
        if old.shape[1] > known:
            self._tallies[:, -1] = old[:, -1]
        return True

    def _summed(self, rows: Floats) -> Floats:
        if not self._summands:
            return rows
        first, second = self._summands
        return np.concatenate([rows, [rows[first] + rows[second]]])

    def _restarts(self, samples: Samples, history: Floats, in_first_round: Flags | bool) -> Indexes:
        """Also notes what was lost: a counter that doesn't move by its delta shows either."""
        counters = history.take(self._counters, axis=0)
        deltas = samples.deltas.take(self._counters, axis=0)
        change = counters[:, 1:] - counters[:, :-1]
        oddities = (change < 0) | (np.abs(change - deltas) > COUNTER_TOLERANCE)
        later = slice(0 if self.runs else 1, None)
        may_start = self._has_first_lines and math.isnan(samples.seconds[later].sum())
        if not (may_start or np.count_nonzero(oddities[:, later])):
            return _NONE

        is_odd, is_first = oddities.any(axis=0), np.isnan(samples.seconds)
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
        highest = self._tallies[row]
        np.fmax(highest, np.fmax.reduce(values, axis=1), out=highest)


@lru_cache(maxsize=1024)
def _roles(category: str, names: tuple[str, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Which rows are counters, and which two are summed."""
    counters = tuple(row for row, name in enumerate(names) if is_counter(category, name))
    pair = next((pair for pair in SUMS if set(pair).issubset(names)), ())
    return counters, tuple(map(names.index, pair))


def _carried_forward(history: Floats) -> Floats:
    """Each missing value replaced by the last one before it."""
    source = np.where(np.isnan(history), 0, np.arange(history.shape[1]))
    return np.take_along_axis(history, np.maximum.accumulate(source, axis=1), axis=1)


def metrics_of(all_counters: Sequence[Counters]) -> dict[str, Metric]:
    """One category's figures, over all the tasks that have it."""
    by_name: dict[str, list[Tally]] = {}
    for counters in all_counters:
        for tally in counters.tallies():
            by_name.setdefault(tally.name, []).append(tally)
    return {name: _metric(_merged(tallies)) for name, tallies in sorted(by_name.items())}


def _merged(tallies: list[Tally]) -> Tally:
    if len(tallies) == 1:
        return tallies[0]
    names, decimals, peaks, rates, brief_rates, totals = zip(*tallies, strict=True)
    highest = np.fmax.reduce([peaks, rates, brief_rates], axis=1).tolist()
    return Tally(names[0], any(decimals), highest[0], highest[1], highest[2], math.fsum(totals))


def _metric(tally: Tally) -> Metric:
    name, decimal, peak, rate, brief_rate, total = tally
    rate = brief_rate if math.isnan(rate) else rate
    if not decimal:
        peak, total = round(peak), round(total)
    elif total != peak:  # runs are added in an order that depends on the blocks: hide that noise
        total = round(total, 6)
    return Metric(
        peak, None if math.isnan(rate) else max(0.0, rate), total if has_total(name) else None
    )
