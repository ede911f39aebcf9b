"""The change from a baseline."""

from functools import partial
from typing import NamedTuple

from ...model.comparison import Change, Comparison, StepChange
from ...model.figure import label
from ..changes import (
    COMPARED,
    caveats,
    describe_amount,
    describe_change,
    describe_counts,
    describe_totals,
)
from ..names import StepNames
from ..tones import Tone
from .figures import Tile
from .tables import Cell, Column, Table, table

_MOST_STEPS = 500
_NOTABLE_RATIO = 0.05  # a smaller change stays uncoloured
_HEADLINES = ("cost", "run_seconds", "cpu_seconds", "memory_peak_bytes")


class Changes(NamedTuple):
    counts: str
    totals: str
    tiles: list[Tile]
    steps: Table
    added: int
    removed: int
    caveats: list[str]


def changes(comparison: Comparison | None) -> Changes | None:
    if comparison is None:
        return None
    steps = comparison.steps
    names = StepNames(steps)

    def name(row: StepChange) -> Cell:
        note = "" if row.status == "kept" else row.status
        return Cell(names.of(row.workflow, row.name), note=note)

    columns = [
        Column("Step", name, is_text=True),
        Column("Containers", lambda row: Cell(_counts(row), row.containers.change)),
        *(Column(label(StepChange, key), partial(_cell, key)) for key in COMPARED),
    ]
    totals = {key: _cell(key, comparison.total) for key in _HEADLINES}
    return Changes(
        counts=_counts(comparison.total),
        totals=describe_totals(comparison).replace("->", "→"),
        tiles=[
            Tile(label(StepChange, key), cell.text, [cell.note])
            for key, cell in totals.items()
            if cell.value is not None
        ],
        steps=table("step", steps, columns, _MOST_STEPS),
        added=sum(step.status == "added" for step in steps),
        removed=sum(step.status == "removed" for step in steps),
        caveats=list(caveats(comparison)),
    )


def _counts(row: StepChange) -> str:
    return describe_counts(row).replace("->", "→")


def _cell(key: str, row: StepChange) -> Cell:
    change: Change = getattr(row, key)
    if not change.change or change.baseline is None or change.current is None:
        return Cell(describe_change(row, key), change.change)
    tone: Tone | None = None
    if change.ratio is None or abs(change.ratio) >= _NOTABLE_RATIO:
        tone = "warning" if change.change > 0 else "good"
    sides = (describe_amount(row, key, side) for side in (change.baseline, change.current))
    note = " → ".join(sides) if row.status == "kept" else ""
    return Cell(describe_change(row, key), change.change, tone, note=note)
