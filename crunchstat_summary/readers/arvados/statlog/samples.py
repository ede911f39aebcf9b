"""The lines of one category and one task, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....model.series import Floats, Indexes


@dataclass(slots=True)
class Samples:
    """One category's samples, a column per line in the log's order. NaN is a missing value."""

    names: tuple[str, ...]
    decimal: frozenset[str]  # the fields that were written with a decimal point
    lines: Indexes
    times: Floats
    seconds: Floats
    values: Floats  # a row per name
    deltas: Floats

    def value(self, name: str) -> Floats:
        if name not in self.names:
            return np.full(len(self.lines), np.nan)
        row: Floats = self.values[self.names.index(name)]
        return row

    def delta(self, name: str) -> Floats:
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


class SampleRange(NamedTuple):
    """One category's range of converted lines. Unlike Samples it is cheap to make and pickle."""

    first_line: int
    start: int
    end: int
    names: tuple[str, ...]
    decimal: frozenset[str]
    table: ConvertedLines

    def samples(self, lines_before: int) -> Samples:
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
