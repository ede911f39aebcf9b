"""A block of lines, taken apart into shapes and numbers without a loop over its lines.

A line's shape is the line with each run of digits replaced by one `0`. A log of millions of
lines has a few dozen shapes, so the grammar runs once per shape, and says which of a line's
runs of digits mean what.
"""

from collections import defaultdict
from collections.abc import Callable
from io import BytesIO
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ....model.series import Floats, Indexes
from ....units import DAY, HOUR, MINUTE, YEARS
from .grammar import Layout, Stamp

MAX_DIGITS = 24  # a longer number reads as NaN
_MANY_SHAPES = 500
_NO_SLOTS = np.empty(0, dtype=np.intp)
_WORD = 8  # digits converted at a time
_PADDING = b" " * _WORD
_ZERO = np.uint8(ord("0"))
# Masks that keep the values of the last n digits in a little-endian word, and nothing else.
_LAST_DIGITS = np.array(
    [int.from_bytes((b"\x0f" * n).rjust(_WORD, b"\0"), "little") for n in range(_WORD + 1)],
    dtype=np.uint64,
)
# Multiplier, shift and mask that join neighbouring digits into pairs, fours, then eights.
_JOINS = [
    (np.uint64((10**n << 8 * n) + 1), np.uint64(8 * n), np.uint64(mask))
    for n, mask in ((1, 0x00FF00FF00FF00FF), (2, 0x0000FFFF0000FFFF), (4, 0xFFFFFFFF))
]
_POWERS_OF_TEN: Floats = np.array([float(10**n) for n in range(MAX_DIGITS + 1)])
_FIRST_YEAR, _LAST_YEAR = YEARS[0], YEARS[-1]
_LOWEST = np.array([[_FIRST_YEAR], [1], [1], [0], [0], [0]])
_HIGHEST = np.array([[_LAST_YEAR], [12], [31], [23], [59], [60]])
_MONTHS = np.arange((_LAST_YEAR - _FIRST_YEAR + 1) * 12 + 1).astype("datetime64[M]")
_MONTH_STARTS = _MONTHS.astype("datetime64[s]").astype(np.float64)


class Tokens:
    """The lines of a block that ends with a line end. A `run` is an index to a run of digits."""

    def __init__(self, block: bytes, simplify: Callable[[bytes], bytes]) -> None:
        """`simplify` makes fewer shapes of many, a line each, and keeps their digits."""
        self._text = _PADDING + block
        shapes, self._ends, self.widths = _taken_apart(self._text)
        self.shapes, self.shape_of_line = _distinct(shapes)
        if len(self.shapes) > _MANY_SHAPES:
            self.shapes, merged = _distinct(simplify(b"\n".join([*self.shapes, b""])))
            self.shape_of_line = merged[self.shape_of_line]
        runs = np.array([shape.count(b"0") for shape in self.shapes])[self.shape_of_line]
        self.first_number: Indexes = np.cumsum(runs) - runs
        self.numbers = self._convert(self._ends, self.widths)

    def scale(self, runs: Indexes) -> Floats:
        """What to divide these runs by when they follow a decimal point."""
        return _POWERS_OF_TEN.take(self.widths[runs], mode="clip")

    def digits(self, run: int) -> bytes:
        """The text of one run of digits."""
        return self._text[self._ends[run] - self.widths[run] : self._ends[run]]

    def lines(self) -> list[bytes]:
        """The block's lines."""
        return self._text[len(_PADDING) :].split(b"\n")

    def _convert(self, ends: Indexes, widths: Indexes, room: int = MAX_DIGITS) -> Floats:
        """The value of each run: its last eight digits at once, then those before them."""
        if room <= 0:
            return np.full(len(ends), np.nan)
        every_word: NDArray[np.uint64] = np.ndarray(
            len(self._text) - _WORD + 1, dtype="<u8", buffer=self._text, strides=(1,)
        )
        words = every_word[ends - _WORD]
        words &= _LAST_DIGITS.take(widths, mode="clip")
        for multiplier, shift, mask in _JOINS:
            words *= multiplier
            words >>= shift
            words &= mask
        numbers = words.view(np.int64).astype(np.float64)
        if len(long := np.flatnonzero(widths > _WORD)):
            leading = self._convert(ends[long] - _WORD, widths[long] - _WORD, room - _WORD)
            numbers[long] += leading * 10**_WORD
        return numbers


def _distinct(text: bytes) -> tuple[list[bytes], Indexes]:
    """The different lines, and for each line which of them it is."""
    ids: dict[bytes, int] = defaultdict(count().__next__)
    positions = np.fromiter(map(ids.__getitem__, BytesIO(text)), dtype=np.intp)
    return [line[:-1] for line in ids], positions


def _taken_apart(text: bytes) -> tuple[bytes, Indexes, Indexes]:
    """The shape of the text, and the end and the width of each run of digits."""
    characters = np.frombuffer(text, dtype=np.uint8)
    digits = characters - _ZERO
    is_digit = digits < 10
    shapes = _shapes(characters, digits, is_digit)
    del digits  # a block's arrays are most of the memory that a log needs
    edges = np.flatnonzero(is_digit[1:] != is_digit[:-1])
    return shapes, edges[1::2] + 1, edges[1::2] - edges[0::2]


def _shapes(
    characters: NDArray[np.uint8], digits: NDArray[np.uint8], is_digit: NDArray[np.bool_]
) -> bytes:
    """Turn the first digit of every run into `0` and the others into `1`, then delete the 1s."""
    digits *= is_digit.view(np.uint8)
    marked = np.subtract(characters, digits, out=digits)
    marked[1:] += (is_digit[1:] & is_digit[:-1]).view(np.uint8)
    return marked[len(_PADDING) :].tobytes().translate(None, b"1")


def read_numbers(tokens: Tokens, first_numbers: Indexes, layout: Layout) -> tuple[Floats, Floats]:
    """A row for each value, each delta and the interval; and sums, which are NaN for a bad line."""
    wanted = (*layout.values, *layout.deltas, layout.seconds)
    present = [number for number in wanted if number]
    runs = np.add.outer([number.slot for number in present] or _NO_SLOTS, first_numbers)
    rows = tokens.numbers[runs]
    if decimal := [row for row, number in enumerate(present) if number.decimal]:
        # One division of whole numbers rounds exactly as float() would.
        scale = tokens.scale(fractions := runs[decimal] + 1)
        rows[decimal] = (rows[decimal] * scale + tokens.numbers[fractions]) / scale
    if negative := [row for row, number in enumerate(present) if number.negative]:
        rows[negative] *= -1
    if len(present) == len(wanted):
        return rows, rows.sum(axis=0)
    all_rows = np.full((len(wanted), len(first_numbers)), np.nan)
    all_rows[[row for row, number in enumerate(wanted) if number]] = rows
    return all_rows, rows.sum(axis=0)


def read_times(tokens: Tokens, first_numbers: Indexes, stamp: Stamp) -> Floats:
    """Seconds since the epoch, to the microsecond; NaN for an impossible time."""
    runs = first_numbers + stamp.slot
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
