"""Arithmetic on figures that may be unknown. What rests on nothing is None, never 0."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import TypeVar

Value = TypeVar("Value")


def known(values: Iterable[Value | None]) -> list[Value]:
    """The values that are not None."""
    return [value for value in values if value is not None]


def rounded(value: float | None) -> float | None:
    """The value to twelve digits, so that a report has 0.3 and not 0.30000000000000004."""
    return None if value is None else float(f"{value:.12g}")


def total(values: Iterable[float | None]) -> float | None:
    """The sum of the known values, or None if there are none."""
    terms = known(values)
    return rounded(math.fsum(terms)) if terms else None


def whole_total(values: Iterable[int | None]) -> int | None:
    """The exact sum of the known whole numbers, or None if there are none."""
    terms = known(values)
    return sum(terms) if terms else None


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the known values, or None if there are none."""
    terms = known(values)
    return rounded(math.fsum(terms) / len(terms)) if terms else None


def median(values: Iterable[float | None]) -> float | None:
    """The median of the known values, or None if there are none."""
    terms = sorted(known(values))
    return mean(terms[(len(terms) - 1) // 2 : len(terms) // 2 + 1])


def product(first: float | None, second: float | None) -> float | None:
    """The product, or None if either is unknown."""
    return None if first is None or second is None else first * second


def ratio(part: float | None, whole: float | None) -> float | None:
    """The quotient, or None if either is unknown or the whole is 0."""
    return part / whole if part is not None and whole else None


def seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    """The time from `start` to `end`, if both are known and in order."""
    return (end - start).total_seconds() if start and end and end >= start else None
