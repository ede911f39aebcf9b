"""Arithmetic on figures that may be unknown. What rests on nothing is None, never 0."""

import math
from collections.abc import Iterable
from typing import TypeVar

Value = TypeVar("Value")


def known(values: Iterable[Value | None]) -> list[Value]:
    return [value for value in values if value is not None]


def rounded(value: float | None) -> float | None:
    """To far below any meaning, so that a report has 0.3 and not 0.30000000000000004."""
    return None if value is None else float(f"{value:.12g}")


def total(values: Iterable[float | None]) -> float | None:
    terms = known(values)
    return rounded(math.fsum(terms)) if terms else None


def mean(values: Iterable[float | None]) -> float | None:
    terms = known(values)
    return rounded(math.fsum(terms) / len(terms)) if terms else None


def product(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first * second


def ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None
