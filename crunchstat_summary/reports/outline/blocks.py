"""The building blocks of an outline. All text in them is plain, and escaped when it is set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from ...model.container import FAILURES, UNSUCCESSFUL, Container, Outcome
from ...model.figure import UNKNOWN, label, show
from ...units import count

Tone = Literal["plain", "good", "warning", "bad", "quiet"]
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


def tone_of(outcome: Outcome) -> Tone:
    if outcome in UNSUCCESSFUL:
        return "bad" if outcome in FAILURES else "warning"
    return "good" if outcome == "succeeded" else "plain"


def attempt_name(container: Container) -> str:
    return container.name + (f" #{container.attempt}" if container.attempt > 1 else "")


def figure_table(
    rows: Sequence[Any], names: Sequence[Cell], keys: Sequence[str], title: str
) -> Table:
    """Named rows of figures, with the labels and units of their definitions."""
    kind = type(rows[0])
    return Table(
        [title, *(label(kind, key) for key in keys)],
        [[name, *(show(row, key) for key in keys)] for name, row in zip(names, rows, strict=True)],
    )


def in_a_line(owner: Any, *keys: str) -> str:
    """`Wait 1m, setup 10s, CPU time 14m`, without the figures that are unknown."""
    known = [key for key in keys if getattr(owner, key) is not None]
    parts = [f"{label(type(owner), key)} {show(owner, key)}" for key in known]
    return ", ".join([*parts[:1], *map(_in_lower_case, parts[1:])])


def _in_lower_case(phrase: str) -> str:
    return phrase if phrase[1].isupper() else phrase[0].lower() + phrase[1:]


def first(rows: Sequence[Row], most: int, complete: bool) -> Sequence[Row]:
    return rows if complete else rows[:most]


def rest_note(rows: Sequence[Any], shown: Sequence[Any], noun: str) -> Iterator[Block]:
    if left_out := len(rows) - len(shown):
        yield Lines([Text(f"... and {count(left_out, f'more {noun}')}: add --all.", "quiet")])
