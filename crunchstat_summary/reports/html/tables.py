"""Tables that sort and filter."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...model.figure import UNKNOWN, figures, show
from ..tones import Tone

_TEXT_FIGURES = {
    *("cause", "host", "instance_type", "location", "owner", "parent", "queue", "state", "uuid"),
    "workflow",
}


class Cell(NamedTuple):
    text: str
    value: Any = None  # what it sorts by, if not by its text
    tone: Tone | None = None
    is_status: bool = False
    note: str = ""
    link: str | None = None
    opens: str | None = None  # the id of a panel


class Column(NamedTuple):
    label: str
    cell: Callable[[Any], Cell]
    meaning: str = ""
    is_text: bool = False


class Row(NamedTuple):
    cells: Sequence[Cell]
    ranks: str  # each cell's place in its column, which is shorter than its value


class Table(NamedTuple):
    noun: str
    columns: list[Column]
    rows: list[Row]
    left_out: int


def table(noun: str, items: Sequence[Any], columns: Sequence[Column], most: int = 0) -> Table:
    """The first column names the row. Of the others, those with nothing to show are dropped."""
    shown = items[: most or None]
    filled = [(column, [column.cell(item) for item in shown]) for column in columns]
    filled[1:] = [one for one in filled[1:] if any(c.text not in ("", UNKNOWN) for c in one[1])]
    cells = [cells for _, cells in filled]
    rows = [
        Row(row, ",".join(ranks))
        for row, ranks in zip(
            zip(*cells, strict=True), zip(*map(_ranks, cells), strict=True), strict=True
        )
    ]
    return Table(noun, [column for column, _ in filled], rows, len(items) - len(shown))


def _ranks(cells: Sequence[Cell]) -> list[str]:
    values = sorted({cell.value for cell in cells} - {None})
    ranks = {value: str(rank) for rank, value in enumerate(values)}
    return [ranks.get(cell.value, "") for cell in cells]


def figure_columns(kind: type, *keys: str) -> list[Column]:
    """Columns with the labels, units and meanings of the figures' definitions."""

    def column(key: str) -> Column:
        is_text, definition = key in _TEXT_FIGURES, figures(kind)[key]
        return Column(
            definition.label,
            lambda item: Cell(show(item, key), None if is_text else getattr(item, key)),
            definition.meaning.replace("`", ""),
            is_text,
        )

    return [column(key) for key in keys]
