"""The lines of one category and one task, as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from ....model.series import Floats, Indexes

BRIEF_SECONDS = 0.5  # a rate over less than this is mostly clock ticks
COUNTER_TOLERANCE = 0.05  # far above the rounding of four decimals


class Samples(Struct):
    """One category's samples, a column per line in the log's order. NaN is a missing value."""

    names: tuple[str, ...]
    decimal: frozenset[str]  # the fields that were written with a decimal point
    lines: Indexes
    times: Floats
    seconds: Floats
    values: Floats  # a row per name
    deltas: Floats

    def value(self, name: str) -> Floats:
        """A field's values, which are all NaN if these lines lack it."""
        if name not in self.names:
            return np.full(len(self.lines), np.nan)
        row: Floats = self.values[self.names.index(name)]
        return row

    def delta(self, name: str) -> Floats:
        """A field's changes over each line's interval."""
        row: Floats = self.deltas[self.names.index(name)]
        return row

    def with_names(self, names: tuple[str, ...]) -> "Samples":
        """The same lines with a row for each of `names`."""
        if names == self.names:
            return self
        rows = [self.names.index(name) if name in self.names else -1 for name in names]
        absent = np.full((1, len(self.lines)), np.nan)
        values, deltas = (np.concatenate([m, absent])[rows] for m in (self.values, self.deltas))
        decimal = self.decimal.intersection(names)
        return Samples(names, decimal, self.lines, self.times, self.seconds, values, deltas)


class ConvertedLines(NamedTuple):
    """The converted lines of one layout: a column each, category after category."""

    lines: Indexes
    times: Floats
    numbers: Floats  # the values, then their deltas, then the interval


class SteadyStretch(NamedTuple):
    """All that the totals need of lines whose every field counts up by just its delta."""

    first_values: list[float]
    first_deltas: list[float]
    last_values: list[float]
    highest_rates: list[float]
    seconds: float
    last_time: float
    last_interval: float


def steady_stretches(table: ConvertedLines, starts: Indexes) -> list[SteadyStretch | None]:
    """For each range of the table, its summary if it is steady.

    Most lines of a log count FUSE operations, and this sums up all their categories at once.
    """
    width = len(table.numbers) // 2
    values, deltas, seconds = table.numbers[:width], table.numbers[width:-1], table.numbers[-1]
    change = values[:, 1:] - values[:, :-1]
    is_steady = np.ones(len(seconds), dtype=bool)
    is_steady[1:] = ((change >= 0) & (abs(change - deltas[:, 1:]) <= COUNTER_TOLERANCE)).all(axis=0)
    is_steady[starts] = True
    is_steady &= seconds >= BRIEF_SECONDS
    lasts = np.append(starts[1:], len(seconds)) - 1
    summaries = map(
        SteadyStretch,
        values[:, starts].T.tolist(),
        deltas[:, starts].T.tolist(),
        values[:, lasts].T.tolist(),
        np.maximum.reduceat(deltas / np.maximum(seconds, BRIEF_SECONDS), starts, axis=1).T.tolist(),
        np.add.reduceat(seconds, starts).tolist(),
        table.times[lasts].tolist(),
        seconds[lasts].tolist(),
    )
    verdicts = np.logical_and.reduceat(is_steady, starts).tolist()
    return [
        stretch if verdict else None for stretch, verdict in zip(summaries, verdicts, strict=True)
    ]


class SampleRange(NamedTuple):
    """One category's range of converted lines. Unlike Samples it is cheap to make and pickle."""

    first_line: int
    start: int
    end: int
    names: tuple[str, ...]
    decimal: frozenset[str]
    table: ConvertedLines
    steady: SteadyStretch | None

    def samples(self, lines_before: int) -> Samples:
        """The samples in this range, numbered by their lines in the whole log."""
        table, columns, width = self.table, slice(self.start, self.end), len(self.names)
        return Samples(
            self.names,
            self.decimal,
            table.lines[columns] + lines_before,
            table.times[columns],
            seconds=table.numbers[-1, columns],
            values=table.numbers[:width, columns],
            deltas=table.numbers[width:-1, columns],
        )


def interleave(parts: Sequence[Samples], names: tuple[str, ...]) -> Samples:
    """Put lines of different shapes back in the log's order, with a row for each of `names`."""
    parts = [part.with_names(names) for part in parts]
    if len(parts) == 1:
        return parts[0]
    lines = np.concatenate([part.lines for part in parts])
    order = lines.argsort(kind="stable")

    def joined(arrays: list[Floats]) -> Floats:
        return np.concatenate(arrays, axis=-1).take(order, axis=-1)

    return Samples(
        names,
        frozenset().union(*(part.decimal for part in parts)),
        lines[order],
        joined([part.times for part in parts]),
        joined([part.seconds for part in parts]),
        joined([part.values for part in parts]),
        joined([part.deltas for part in parts]),
    )
