"""A change from the baseline, in words that every format shares."""

from collections.abc import Callable, Iterator
from functools import partial

from ..model.comparison import Change, Comparison, StepChange
from ..model.figure import UNKNOWN
from ..units import count, duration, money, roughly, size

COMPARED: dict[str, Callable[[float], str]] = {
    "cost": money,
    "run_seconds": duration,
    "run_seconds_mean": duration,
    "cpu_seconds": duration,
    "memory_peak_bytes": size,
}


def describe_amount(row: StepChange, key: str, value: float) -> str:
    amount = COMPARED[key](value)
    return roughly(amount) if key == "cost" and row.cost_is_estimate else amount


def describe_change(row: StepChange, key: str) -> str:
    """`+$0.42 (+12%)`, or `~$0.42 more (+12%)`: a sign reads badly beside another mark."""
    change: Change = getattr(row, key)
    if change.change is None:
        return UNKNOWN
    if not change.change:
        return "same"
    sign, word = ("+", "more") if change.change > 0 else ("-", "less")
    amount = describe_amount(row, key, abs(change.change))
    amount = f"{amount} {word}" if amount.startswith(("~", "<")) else sign + amount
    if change.ratio is None or row.status != "kept":
        return amount
    decimals = 0 if abs(change.ratio) >= 0.0995 else 1
    return f"{amount} ({change.ratio:+,.{decimals}%})"


def describe_counts(row: StepChange) -> str:
    """`6 -> 8 (2 reused)`: without it, more samples could pass for a slower tool."""
    sides = (
        (row.containers.baseline, row.reused.baseline),
        (row.containers.current, row.reused.current),
    )
    return " -> ".join(
        f"{total or 0:,}" + (f" ({reused:,} reused)" if reused else "") for total, reused in sides
    )


def describe_totals(comparison: Comparison) -> str:
    """`Cost $3.10 -> $3.52, wall time 2h 5m -> 1h 50m`"""
    parts = []
    for name, key, write in (
        ("cost", "cost", partial(describe_amount, comparison.total, "cost")),
        ("wall time", "wall_seconds", duration),
    ):
        change = comparison.workflow.get(key, Change())
        if (sides := (change.baseline, change.current)) != (None, None):
            before, after = ("unknown" if side is None else write(side) for side in sides)
            parts.append(f"{name} {before} -> {after}")
    return ", ".join(parts).capitalize()


def caveats(comparison: Comparison) -> Iterator[str]:
    """What could make a reader take a change for something that it isn't."""
    runs, cost = comparison.workflow.get("runs", Change()), comparison.total.cost
    if runs.change:
        before, after = (count(int(side or 0), "run") for side in (runs.baseline, runs.current))
        yield f"The baseline has {before}, and this report {after}."
    kept = (step for step in comparison.steps if step.status == "kept")
    if any(step.containers.change or step.reused.change for step in kept):
        yield "Where the counts differ, so do the sums: judge the tool by its mean time."
    if cost.change is None and None not in (cost.baseline, cost.current):
        yield "The change in cost is unknown, since some containers have no price."
    if comparison.partial:
        yield "One of the two reports is partial, and so is this."
