"""The numbers of many lines that share a layout, converted together."""

from collections.abc import Sequence

import numpy as np

from ....model.series import Floats, Indexes
from ....units import DAY, HOUR, MINUTE, YEARS
from .grammar import Number, Stamp
from .tokens import Tokens

_FIRST_YEAR, _LAST_YEAR = YEARS[0], YEARS[-1]
_LOWEST = np.array([[_FIRST_YEAR], [1], [1], [0], [0], [0]])
_HIGHEST = np.array([[_LAST_YEAR], [12], [31], [23], [59], [60]])
_MONTHS = np.arange((_LAST_YEAR - _FIRST_YEAR + 1) * 12 + 1).astype("datetime64[M]")
_MONTH_STARTS = _MONTHS.astype("datetime64[s]").astype(np.float64)


def read_numbers(tokens: Tokens, first_runs: Indexes, numbers: Sequence[Number | None]) -> Floats:
    """A row for each of `numbers`, of NaN for None."""
    rows = np.full((len(numbers), len(first_runs)), np.nan)
    for row, number in zip(rows, numbers, strict=True):
        if number is None:
            continue
        runs = first_runs + number.slot
        row[:] = tokens.numbers[runs]
        if number.decimal:
            # One division of whole numbers rounds exactly as float() would.
            runs += 1
            scale = tokens.scale(runs)
            row *= scale
            row += tokens.numbers[runs]
            row /= scale
        if number.negative:
            row *= -1
    return rows


def read_times(tokens: Tokens, first_runs: Indexes, stamp: Stamp) -> Floats:
    """Seconds since the epoch, to the microsecond; NaN for an impossible time."""
    runs = first_runs + stamp.slot
    parts = tokens.numbers[runs + np.arange(6)[:, None]]
    possible = ((parts >= _LOWEST) & (parts <= _HIGHEST)).all(axis=0)
    year, month, day, hour, minute, second = parts
    months = np.where(possible, (year - _FIRST_YEAR) * 12 + month - 1, 0).astype(np.intp)
    times: Floats = _MONTH_STARTS[months] + (day - 1) * DAY
    possible &= times < _MONTH_STARTS[months + 1]
    times += hour * HOUR + minute * MINUTE + second
    runs += 6
    if stamp.fraction:
        # Nanoseconds don't fit a float, and rounding them could cross into the next second.
        times += np.floor(tokens.numbers[runs] * 1e6 / tokens.scale(runs)) / 1e6
        runs += 1
    if stamp.zone_sign:
        offset = tokens.numbers[runs] * HOUR + tokens.numbers[runs + 1] * MINUTE
        possible &= offset < DAY
        times -= stamp.zone_sign * offset
    times[~possible] = np.nan
    return times
