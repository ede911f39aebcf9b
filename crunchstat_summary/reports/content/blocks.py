"""What content is made of. All text in it is plain, and each format escapes it as it draws."""

import math
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from ...model.arithmetic import known
from ...model.container import Container
from ...model.figure import UNKNOWN, figures, read, show
from ...model.outcomes import FAILURES, UNSUCCESSFUL
from ...units import count

Row = TypeVar("Row")
Tone = Literal["plain", "good", "warning", "bad", "quiet"]

SPARK_LEVELS = "▁▂▃▄▅▆▇█"
MOST_BRIEF_CHARACTERS = 60_000  # a comment on GitHub takes 65,536
NOTABLE_SHARE = 0.005  # of the whole report's cost, or of all that it requested
_MOST_ON_A_PAGE = 1000


class Detail(IntEnum):
    """How much a report says. Each level has all that the ones before it have."""

    BRIEF = 0  # the headline, failures, changes and steps
    USUAL = 1  # long lists are cut, and say so
    COMPLETE = 2
    PAGE = 3  # with charts, and what only a page has room for


def tone_of(outcome: str) -> Tone:
    """How alarming an outcome is. Each format has its own colours for that."""
    if outcome in UNSUCCESSFUL:
        return "bad" if outcome in FAILURES else "warning"
    return "good" if outcome == "succeeded" else "plain"


class Spark(NamedTuple):
    """A sparkline's heights from 0 to 1, with None where there is no sample."""

    heights: Sequence[float | None]

    def narrowed(self, width: int) -> "Spark":
        """The same line in at most `width` columns, each the highest of those that it joins."""
        step = math.ceil(len(self.heights) / width) or 1
        starts = range(0, len(self.heights), step)
        return Spark([max(known(self.heights[at : at + step]), default=None) for at in starts])

    def drawn(self, levels: str = SPARK_LEVELS) -> str:
        """A character for each height. Only a height of nothing gets the lowest level."""
        top = len(levels) - 1
        return "".join(
            " " if height is None else levels[min(math.ceil(height * top - 0.01), top)]
            for height in self.heights
        )


class Text(NamedTuple):
    """Some words: a line, a cell of a table, or the lead of an entry."""

    words: str
    tone: Tone = "plain"
    notes: Sequence[str] = ()  # short asides, such as `reused`
    link: str | None = None
    value: Any = None  # what a cell sorts by, if not by its words
    is_status: bool = False
    container: Container | None = None  # on a page, the words open its charts
    spark: Spark | None = None  # drawn in place of the words

    @property
    def with_notes(self) -> str:
        """Its words, with each note after them in brackets."""
        return self.words + "".join(f" ({note})" for note in self.notes)


class Highlight(NamedTuple):
    """A figure of the headline."""

    label: str
    value: str
    qualifier: str = ""  # the words after the value, with the blank or colon before them
    tone: Tone = "plain"
    footnote: str = ""


class Use(NamedTuple):
    """How much of a resource was used, beside how much was requested."""

    name: str
    used: str
    requested: str = ""
    share: float | None = None
    peak_share: float | None = None
    tone: Tone = "plain"


class Snippet(NamedTuple):
    """Settings to copy into a workflow."""

    caption: str
    code: str
    evidence: Sequence[str] = ()
    is_whole: bool = False  # it has every step's, so it is folded away


class Entry(NamedTuple):
    """An item of a list. Only a page shows its title and snippets."""

    lead: Text
    text: str
    title: str = ""
    snippets: Sequence[Snippet] = ()
    quote: Sequence[str] = ()  # lines that a container wrote
    code: str = ""  # of its finding

    @property
    def label(self) -> str:
        """What it opens with in a line of text, such as `align (out-of-memory)`."""
        words = self.lead.words
        is_telling = self.code not in ("", "failed", "killed", "timed-out")  # their texts say that
        return f"{words} ({self.code})" if words and is_telling else words or self.code


class Lines(NamedTuple):
    """Lines of prose, each of which starts on a new line."""

    lines: Sequence[Text]


class Entries(NamedTuple):
    """A list whose items each have a name."""

    entries: Sequence[Entry]


class Graphic(NamedTuple):
    """The place of a chart, which only a page draws."""

    name: Literal["usage", "costs", "spreads", "timeline", "trend"]


class Column(Struct, Generic[Row], frozen=True):
    """A column of a table, and how a row's cell is made."""

    label: str
    cell: Callable[[Row], Text]
    is_text: bool = False  # else it holds figures, which are set to the right
    detail: Detail = Detail.USUAL  # the least at which it shows
    meaning: str = ""
    is_prose: bool = False  # its cells are sentences, which may wrap


class Table(Struct, frozen=True):
    """Rows of cells, of which the first names the row."""

    noun: str  # what a row is
    columns: Sequence[Column[Any]]
    rows: Sequence[Sequence[Text]]

    def with_columns(self, kept: Sequence[int]) -> "Table":
        """The same table with only the columns at these positions."""
        rows = [[row[column] for column in kept] for row in self.rows]
        return replace(self, columns=[self.columns[column] for column in kept], rows=rows)


Block = Lines | Entries | Table | Graphic


class Section(NamedTuple):
    """A titled part of a report."""

    id: str
    title: str  # empty for closing remarks
    blocks: Sequence[Block]


class Content(Struct, frozen=True, kw_only=True):
    """All that a report for people says, in order."""

    kind: str
    name: str
    title: Text
    link: str | None = None
    outcomes: Sequence[Text] = ()
    # Lines of figures. A page makes a tile of each.
    headline: Sequence[Sequence[Highlight]] = ()
    notices: Sequence[Text] = ()
    uses: Sequence[Use] = ()
    sections: Sequence[Section] = field(default_factory=list)

    def headline_lines(self) -> list[Text]:
        """The outcomes, the headline and the notices, for formats that have only lines."""
        lines = [", ".join(outcome.words for outcome in self.outcomes)]
        for line in self.headline:
            lines.append(
                in_a_line(
                    [
                        f"{highlight.label} {highlight.value}{highlight.qualifier}"
                        for highlight in line
                    ]
                )
            )
            lines += [highlight.footnote for highlight in line]
        return [*(Text(line) for line in lines if line), *self.notices]


def in_a_line(phrases: Sequence[str]) -> str:
    """Phrases that each start with a capital, as one line: `Wait 1m, setup 10s, CPU time 14m`."""
    rest = (
        phrase if phrase[1].isupper() else phrase[0].lower() + phrase[1:] for phrase in phrases[1:]
    )
    return ", ".join([*phrases[:1], *rest])


def figure_columns(kind: type[Row], *keys: str, detail: Detail = Detail.USUAL) -> list[Column[Row]]:
    """Columns with the labels, units and meanings of the figures' definitions."""

    def column(key: str) -> Column[Row]:
        definition = figures(kind)[key]  # type: ignore[arg-type]
        is_text = definition.write is str and key not in ("attempt", "exit_code")
        return Column(
            definition.label,
            lambda row: Text(show(row, key), value=None if is_text else read(row, key)),
            is_text,
            detail,
            definition.meaning.replace("`", ""),
        )

    return [column(key) for key in keys]


def table_of(
    noun: str, rows: Sequence[Row], columns: Sequence[Column[Row]], detail: Detail
) -> Table:
    """A table with the columns that `detail` allows, but for those that have nothing to show."""
    columns = [column for column in columns if column.detail <= max(detail, Detail.USUAL)]
    table = Table(noun, columns, [[column.cell(row) for column in columns] for row in rows])

    def is_filled(place: int) -> bool:
        return any(row[place].spark or row[place].words not in ("", UNKNOWN) for row in table.rows)

    return table.with_columns([0, *filter(is_filled, range(1, len(columns)))])


def shortened(
    rows: Sequence[Row], most: int, noun: str, detail: Detail
) -> tuple[Sequence[Row], Lines]:
    """The rows to show, and a line on any that are left out. `most` is for the usual detail."""
    shown = rows[: {Detail.COMPLETE: None, Detail.PAGE: _MOST_ON_A_PAGE}.get(detail, most)]
    if len(shown) == len(rows):
        return shown, Lines([])
    where = {Detail.PAGE: "see the JSON report", Detail.BRIEF: "see the full report"}
    rest = count(len(rows) - len(shown), f"more {noun}" if shown else noun)
    return shown, remarks(f"{'... and ' * bool(shown)}{rest}: {where.get(detail, 'add --all')}.")


def within_limit(text: str, detail: Detail) -> str:
    """A brief report is kept to its length by whole lines, should its names be very long."""
    ending = "\nThe rest is cut: see the full report.\n"
    if detail is not Detail.BRIEF or len(text) <= MOST_BRIEF_CHARACTERS:
        return text
    return text[: text.rindex("\n", 0, MOST_BRIEF_CHARACTERS - len(ending)) + 1] + ending


def remarks(*lines: str) -> Lines:
    """Lines of lesser importance."""
    return Lines([Text(line, "quiet") for line in lines if line])
