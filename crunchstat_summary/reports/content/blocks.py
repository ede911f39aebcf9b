"""The building blocks of an outline. All text in them is plain, and escaped when it is set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from ...model.figure import UNKNOWN, label, show
from ...units import count
from ..tones import Tone

Row = TypeVar("Row")


class Text(NamedTuple):
    words: str
    tone: Tone = "plain"
    link: str | None = None


class Spark(NamedTuple):
    """Heights from 0 to 1; None where there is no sample."""

    heights: Sequence[float | None]


Cell = str | Text | Spark


@dataclass
class Heading:
    words: str
    is_title: bool = False
    tone: Tone = "plain"


@dataclass
class Lines:
    lines: list[Text]


@dataclass
class Bullets:
    items: list[tuple[Text, str]]  # a lead, and the rest


@dataclass
class Table:
    """The first column names the row."""

    headers: list[str]
    rows: list[list[Cell]]
    left: set[int] = field(default_factory=lambda: {0})  # the other columns are figures

    def without_empty_columns(self) -> "Table":
        kept = [
            column
            for column in range(len(self.headers))
            if not column or any(row[column] not in ("", UNKNOWN) for row in self.rows)
        ]
        return self.with_columns(kept)

    def with_columns(self, kept: Sequence[int]) -> "Table":
        return Table(
            [self.headers[column] for column in kept],
            [[row[column] for column in kept] for row in self.rows],
            {place for place, column in enumerate(kept) if column in self.left},
        )


Block = Heading | Lines | Bullets | Table


def figure_table(
    rows: Sequence[Any], names: Sequence[Cell], keys: Sequence[str], title: str
) -> Table:
    """Named rows of figures, with the labels and units of their definitions."""
    kind = type(rows[0])
    return Table(
        [title, *(label(kind, key) for key in keys)],
        [[name, *(show(row, key) for key in keys)] for name, row in zip(names, rows, strict=True)],
    )


def first(rows: Sequence[Row], most: int, complete: bool) -> Sequence[Row]:
    return rows if complete else rows[:most]


def rest_note(rows: Sequence[Any], shown: Sequence[Any], noun: str) -> Iterator[Block]:
    if left_out := len(rows) - len(shown):
        yield Lines([Text(f"... and {count(left_out, f'more {noun}')}: add --all.", "quiet")])
