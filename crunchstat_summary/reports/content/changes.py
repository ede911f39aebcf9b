"""The change from a baseline."""

from collections.abc import Iterator

from ...model.comparison import Comparison, StepChange
from ...model.figure import label
from ..changes import COMPARED, caveats, describe_change, describe_counts, describe_totals
from ..names import StepNames
from .blocks import Block, Cell, Heading, Lines, Table, Text, first, rest_note

_MOST_STEPS = 20


def comparison_blocks(comparison: Comparison, complete: bool) -> Iterator[Block]:
    steps = first(comparison.steps, _MOST_STEPS, complete)
    names = StepNames(comparison.steps)
    rows: list[list[Cell]] = []
    for row in (comparison.total, *steps) if len(steps) > 1 else steps:
        name = names.of(row.workflow, row.name)
        status = "" if row.status == "kept" else f" ({row.status})"
        changes = (describe_change(row, key) for key in COMPARED)
        rows.append([name + status, describe_counts(row), *changes])
    headers = ["Step", *(label(StepChange, key) for key in ("containers", *COMPARED))]
    yield Heading("Change from the baseline")
    yield Lines([Text(describe_totals(comparison))])
    yield Table(headers, rows).without_empty_columns()
    yield from rest_note(comparison.steps, steps, "step")
    yield Lines([Text(caveat, "warning") for caveat in caveats(comparison)])
