"""Totals and maxima of one category of one task, kept up as blocks arrive."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ....model.metrics import Metric
from ....model.series import Floats, Indexes, is_late
from .categories import FIELDS, SUMS, are_usual, has_first_line, has_total, is_counter, kind_of
from .samples import BRIEF_SECONDS, COUNTER_TOLERANCE, SampleRange, Samples, interleave

MAX_NAMES = 64

Flags = NDArray[np.bool_]

_NONE: Indexes = np.empty(0, dtype=np.intp)
_FIRST: Indexes = np.zeros(1, dtype=np.intp)


def before(first: float, values: Floats) -> Floats:
    """For each value, the one before it."""
    return np.concatenate([[first], values[:-1]])


class Tally(Struct):
    """The figures of one field so far. What is unknown is NaN."""

    peak: float = math.nan
    rate: float = math.nan
    brief_rate: float = math.nan
    last: float = math.nan
    earlier_runs: float = 0.0  # their last values, summed


def _higher(known: float, other: float) -> float:
    return known if known >= other or math.isnan(other) else other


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
        self._tallies: list[Tally] = []  # one for each name, then one for any user+sys or tx+rx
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

    def add_steady(self, part: SampleRange) -> bool:
        """Take in a steady stretch by its summary, if it goes on from the lines before it."""
        if not (steady := part.steady) or self._has_first_lines:
            return False
        if not self._learn(part.names) or part.names != self._names or self._summands:
            return False
        firsts = zip(self._tallies, steady.first_values, steady.first_deltas, strict=True)
        if not self.runs:
            self.runs = 1
            self._note_head(steady.first_values, steady.first_deltas)
        elif not all(_counts_on(tally.last, value, delta) for tally, value, delta in firsts):
            return False
        lasts = zip(self._tallies, steady.last_values, steady.highest_rates, strict=True)
        for tally, value, rate in lasts:
            tally.peak, tally.rate = _higher(tally.peak, value), _higher(tally.rate, rate)
            tally.last = value
        self._decimal |= part.decimal
        self.seconds += steady.seconds
        self._last_time, self._last_interval = steady.last_time, steady.last_interval
        return True

    def add(self, samples: Samples, in_first_round: Flags | bool = False) -> Indexes:
        """Take in joined lines, and return the positions of those that start a run."""
        tallies = self._tallies
        earlier = [[tally.last] for tally in tallies]
        history = np.concatenate([earlier, self._summed(samples.values)], axis=1)
        if math.isnan(samples.values.max()):
            history = _carried_forward(history)
        starts = self._restarts(samples, history, in_first_round)
        if len(starts):
            ended = np.nansum(history[:, starts], axis=1).tolist()
            for tally, total in zip(tallies, ended, strict=True):
                tally.earlier_runs += total
        if not self.runs:
            starts = np.concatenate([_FIRST, starts])
            self._note_head(samples.values[:, 0].tolist(), samples.deltas[:, 0].tolist())
        for tally, peak, last in zip(
            tallies, _highest(history), history[:, -1].tolist(), strict=True
        ):
            tally.peak, tally.last = _higher(tally.peak, peak), last
        self._add_rates(samples)
        self._decimal |= samples.decimal
        self.runs += len(starts)
        self._last_time, self._last_interval = samples.times[-1], samples.seconds[-1]
        return starts

    def fields(self) -> Iterator[tuple[str, bool, Tally]]:
        """The name of each field that had a value, whether it has decimals, and its figures."""
        names, decimal = self._names, self._decimal
        if self._summands:
            summands = [names[row] for row in self._summands]
            names += ("+".join(summands),)
            decimal |= set() if decimal.isdisjoint(summands) else {names[-1]}
        for name, tally in zip(names, self._tallies, strict=True):
            if not math.isnan(tally.peak):
                yield name, name in decimal, tally

    def _note_head(self, values: list[float], deltas: list[float]) -> None:
        for row in self._counters:
            self.lacks_head |= values[row] > deltas[row]

    def _learn(self, names: tuple[str, ...]) -> bool:
        """Whether there is room for them. There always is for the category's usual fields."""
        if not (new := [name for name in names if name not in self._names]):
            return True
        is_full = len(self._names) + len(new) > MAX_NAMES
        if is_full and not are_usual(self.category, new):
            return False
        self._tallies[len(self._names) : len(self._names)] = [Tally() for _ in new]
        self._names += tuple(new)
        self._counters, summands = _roles(self.category, self._names)
        if summands and not self._summands:
            self._summands = summands
            self._tallies.append(Tally())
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
        is_long = seconds >= BRIEF_SECONDS
        rates = _highest(deltas / np.where(is_long, seconds, np.nan))
        for tally, rate in zip(self._tallies, rates, strict=True):
            tally.rate = _higher(tally.rate, rate)
        self.seconds += float(seconds[is_timed := seconds > 0].sum())
        if np.count_nonzero(is_brief := is_timed & ~is_long):
            rates = _highest(deltas[:, is_brief] / seconds[is_brief])
            for tally, rate in zip(self._tallies, rates, strict=True):
                tally.brief_rate = _higher(tally.brief_rate, rate)


def _counts_on(last: float, value: float, delta: float) -> bool:
    return value >= last and abs(value - last - delta) <= COUNTER_TOLERANCE


def _highest(rows: Floats) -> list[float]:
    highest: list[float] = np.fmax.reduce(rows, axis=1).tolist()
    return highest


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
    fields: dict[str, tuple[bool, Tally]] = {}
    for counters in all_counters:
        for name, decimal, tally in counters.fields():
            if name in fields:
                decimal, tally = decimal or fields[name][0], _merged(fields[name][1], tally)
            fields[name] = decimal, tally
    return {name: _metric(name, *fields[name]) for name in sorted(fields)}


def _merged(tally: Tally, other: Tally) -> Tally:
    return Tally(
        _higher(tally.peak, other.peak),
        _higher(tally.rate, other.rate),
        _higher(tally.brief_rate, other.brief_rate),
        other.last,
        math.fsum([tally.earlier_runs, tally.last, other.earlier_runs]),
    )


def _metric(name: str, decimal: bool, tally: Tally) -> Metric:
    peak, total = tally.peak, tally.earlier_runs + tally.last
    rate = tally.brief_rate if math.isnan(tally.rate) else tally.rate
    if not decimal:
        peak, total = round(peak), round(total)
    elif total != peak:  # runs are added in an order that depends on the blocks: hide that noise
        total = round(total, 6)
    return Metric(
        peak, None if math.isnan(rate) else max(0.0, rate), total if has_total(name) else None
    )
