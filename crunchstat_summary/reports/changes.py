"""A change from the baseline, in words that every format shares."""

from collections.abc import Callable

from ..model.comparison import Change, StepChange
from ..model.figure import UNKNOWN
from ..units import duration, money, size

COMPARED: dict[str, Callable[[float], str]] = {
    "cost": money,
    "run_seconds": duration,
    "run_seconds_mean": duration,
    "cpu_seconds": duration,
    "memory_peak_bytes": size,
}


def describe_change(row: StepChange, key: str) -> str:
    """`+$0.42 (+12%)`"""
    change: Change = getattr(row, key)
    if change.change is None:
        return UNKNOWN
    if not change.change:
        return "same"
    amount = ("+" if change.change > 0 else "-") + COMPARED[key](abs(change.change))
    if change.ratio is None or row.status != "kept":
        return amount
    return f"{amount} ({change.ratio:+.{0 if abs(change.ratio) >= 0.0995 else 1}%})"


def describe_counts(row: StepChange) -> str:
    """`6 -> 8 (2 reused)`: without it, more samples could pass for a slower tool."""
    sides = (
        (row.containers.baseline, row.reused.baseline),
        (row.containers.current, row.reused.current),
    )
    return " -> ".join(
        f"{total or 0:,}" + (f" ({reused:,} reused)" if reused else "") for total, reused in sides
    )
