"""The change from a baseline."""

from collections.abc import Callable, Iterator
from functools import partial

from ...model.comparison import Comparison, Difference, StepChange
from ...model.figure import UNKNOWN, label, read
from ...units import count, duration, moment, money, roughly, size
from ..names import Names
from .blocks import Column, Detail, Lines, Section, Text, Tone, shortened, table_of

_MOST_STEPS = 20
_NOTABLE_RATIO = 0.05  # a smaller change stays uncoloured
_COMPARED: dict[str, Callable[[float], str]] = {
    "cost": money,
    "run_seconds": duration,
    "run_seconds_mean": duration,
    "cpu_seconds": duration,
    "memory_peak_bytes": size,
}


def comparison_section(comparison: Comparison | None, detail: Detail) -> Iterator[Section]:
    if not comparison:
        return
    steps, rest = shortened(comparison.steps, _MOST_STEPS, "step", detail)
    names = Names(comparison.steps)

    def name(row: StepChange) -> Text:
        notes = [] if row.status == "kept" else [row.status]
        return Text(names.of(row.workflow, row.name), notes=notes)

    columns = [
        Column("Step", name, is_text=True),
        Column("Containers", _counts),
        *(Column(label(StepChange, key), partial(_change, key, detail)) for key in _COMPARED),
    ]
    rows = [comparison.total, *steps] if len(steps) > 1 else steps
    blocks = (
        Lines([Text(_baseline(comparison)), Text(_totals(comparison))]),
        table_of("step", rows, columns, detail),
        rest,
        Lines([Text(caveat, "warning") for caveat in _caveats(comparison)]),
    )
    yield Section("comparison", "Change from the baseline", blocks)


def _amount(row: StepChange, key: str, value: float) -> str:
    amount = _COMPARED[key](value)
    return roughly(amount) if key == "cost" and row.cost_is_estimate else amount


def _change(key: str, detail: Detail, row: StepChange) -> Text:
    """Such as `+$0.42 (+12%)`, or `~$0.42 more (+12%)`: a sign reads badly beside another mark."""
    change: Difference = read(row, key)
    if not change.change:
        return Text(UNKNOWN if change.change is None else "same", value=change.change)
    sign, word = ("+", "more") if change.change > 0 else ("-", "less")
    words = _amount(row, key, abs(change.change))
    words = f"{words} {word}" if words.startswith(("~", "<")) else sign + words
    notes, tone = [], _tone(change)
    if row.status == "kept" and change.ratio is not None:
        digits = 0 if abs(change.ratio) >= 0.0995 else 1
        words += f" ({change.ratio:+,.{digits}%})" if abs(change.ratio) >= 0.0005 else " (<0.1%)"
    if row.status == "kept" and detail is Detail.PAGE:
        sides = (_amount(row, key, side or 0) for side in (change.baseline, change.current))
        notes.append(" -> ".join(sides))
    return Text(words, tone, notes, value=change.change)


def _tone(change: Difference) -> Tone:
    if change.ratio is not None and abs(change.ratio) < _NOTABLE_RATIO:
        return "plain"
    return "warning" if (change.change or 0) > 0 else "good"


def _counts(row: StepChange) -> Text:
    """Such as `6 -> 8 (2 reused)`. Without it, more samples could pass for a slower tool."""
    sides = (
        (row.containers.baseline, row.reused.baseline),
        (row.containers.current, row.reused.current),
    )
    words = (
        f"{total or 0:,}" + (f" ({reused:,} reused)" if reused else "") for total, reused in sides
    )
    return Text(" -> ".join(words), value=row.containers.change)


def _baseline(comparison: Comparison) -> str:
    name, started = comparison.baseline_name, comparison.baseline_started_at
    when = f", which started at {moment(started)}" if started else ""
    return f"The baseline is {name or 'a run'}{when}." if name or when else ""


def _totals(comparison: Comparison) -> str:
    """Such as `Cost $3.10 -> $3.52, wall time 2h 5m -> 1h 50m`."""
    parts = []
    for name, key, write in (
        ("cost", "cost", partial(_amount, comparison.total, "cost")),
        ("wall time", "wall_seconds", duration),
    ):
        change = comparison.workflow.get(key, Difference())
        if (sides := (change.baseline, change.current)) != (None, None):
            before, after = ("unknown" if side is None else write(side) for side in sides)
            parts.append(f"{name} {before} -> {after}")
    return ", ".join(parts).capitalize()


def _caveats(comparison: Comparison) -> Iterator[str]:
    """What could make a reader take a change for something that it isn't."""
    runs, cost = comparison.workflow.get("runs", Difference()), comparison.total.cost
    if comparison.shared_steps == 0:
        yield "The two have no step in common: is the baseline a run of this workflow?"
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
