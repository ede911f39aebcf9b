"""Where values and times fall on a chart, and the round numbers that label them."""

import math
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from ...units import DAY, HOUR, KIB, MINUTE, clock_parts, cores, from_epoch, moment, number
from ...units import size as write_size
from ...units import speed as write_speed

_HEADROOM = 1.08
_MOST_VALUE_STEPS = 4.5
_MOST_TIME_STEPS = 8
_TIME_STEPS = (
    *(1, 2, 5, 10, 15, 30),
    *(minutes * MINUTE for minutes in (1, 2, 5, 10, 15, 30)),
    *(hours * HOUR for hours in (1, 2, 3, 6, 12)),
    *(days * DAY for days in (1, 2, 7, 14, 30, 90, 365, 3650, 36500)),
)


class Unit(NamedTuple):
    """How the values of an axis are written."""

    name: str  # its writer in units.js
    write: Callable[[float], str]
    is_binary: bool = False


CORES = Unit("cores", cores)
COUNT = Unit("number", number)
RATE = Unit("rate", lambda value: f"{number(value)}/s")
SIZE = Unit("size", write_size, is_binary=True)
SPEED = Unit("speed", write_speed, is_binary=True)


class Tick(NamedTuple):
    """A label, at a share of its axis's length."""

    share: float
    label: str


class ValueAxis(Struct, frozen=True):
    """From zero to a little over `highest`."""

    unit: Unit
    highest: float

    @property
    def top(self) -> float:
        """The value at the top of the chart."""
        return max(self.highest, 1) * _HEADROOM

    @property
    def factor(self) -> int:
        """What 1 stands for in a path: browsers draw very large coordinates badly."""
        return int(KIB ** int(math.log(self.top, KIB))) if self.unit.is_binary else 1

    def depth(self, value: float) -> float:
        """How far down the chart a value is, as a share of its height."""
        return 1 - value / self.top

    def ticks(self) -> list[Tick]:
        """Ticks at round values."""
        least = max(self.top / _MOST_VALUE_STEPS, 0.5 if self.unit is CORES else 1)
        if self.unit.is_binary:
            step = 2.0 ** math.ceil(math.log2(least))
        else:
            power = 10.0 ** math.floor(math.log10(least))
            step = next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
        values = [step * index for index in range(int(self.top / step) + 1)]
        return [
            Tick(self.depth(value), self.unit.write(value) if value else "0") for value in values
        ]


class TimeAxis(Struct, frozen=True):
    """Seconds since `origin`, which counts from the epoch and is None for an undated log."""

    origin: float | None
    seconds: float

    steps = _TIME_STEPS  # the script picks from the same ones after a zoom

    @property
    def caption(self) -> str:
        """What the times count from."""
        start = "the log's start" if self.origin is None else moment(from_epoch(self.origin))
        return f"Time since\n{start}"

    def ticks(self) -> list[Tick]:
        """Ticks at round times."""
        wide_enough = (step for step in self.steps if self.seconds / step <= _MOST_TIME_STEPS)
        step = next(wide_enough, math.ceil(self.seconds))
        return [
            Tick(at / self.seconds, _offset(at)) for at in range(0, round(self.seconds) + 1, step)
        ]


def _offset(seconds: int) -> str:
    return " ".join(part for part in clock_parts(seconds) if not part.startswith("0")) or "0"
