"""The report for a terminal."""

import re
from collections.abc import Iterator

import wcwidth
from msgspec import Struct
from tabulate import tabulate

from ..model.results import Results
from .content import content_of
from .content.blocks import (
    SPARK_LEVELS,
    Block,
    Detail,
    Entries,
    Entry,
    Lines,
    Table,
    Text,
    Tone,
    within_limit,
)
from .content.recording import short_lines, short_title

_COLOURS: dict[Tone, str] = {"plain": "", "good": "32", "warning": "33", "bad": "31", "quiet": "2"}
_BOLD, _SPARK_COLOUR = "1", "36"
_ASCII_SPARK_LEVELS = "_.:-=+*#"
_GAP = 2
_LEAST_WIDTH, _MOST_PROSE_WIDTH = 40, 100
_LEAST_NAME_WIDTH, _MOST_NAME_WIDTH = 22, 30
_BLANK = "\ue000"  # a space that is neither stripped from a cell nor taken for the end of a line


class Terminal(Struct, frozen=True):
    """What a terminal can show."""

    width: int = 80
    colour: bool = False
    unicode: bool = True


def render(
    results: Results, detail: Detail = Detail.USUAL, terminal: Terminal | None = None
) -> str:
    """The report as text that fits the terminal."""
    content, setter = content_of(results, detail), _Typesetter(terminal or Terminal())
    paragraphs = [[*setter.heading(content.title), *setter.draw(Lines(content.headline_lines()))]]
    for section in content.sections:
        drawn = [lines for block in section.blocks if (lines := list(setter.draw(block)))]
        if drawn:
            paragraphs += [[*setter.heading(Text(section.title)), *drawn[0]], *drawn[1:]]
    text = "\n".join("".join(line.rstrip() + "\n" for line in lines) for lines in paragraphs)
    return within_limit(text, detail)


def render_short(results: Results, terminal: Terminal) -> str:
    """The few lines that follow a recorded command."""
    setter = _Typesetter(terminal)
    lines = [setter.one_line(short_title(results)), *setter.draw(Lines([*short_lines(results)]))]
    return "".join(f"{line}\n" for line in lines)


class _Typesetter:
    """Sets blocks as lines that fit the terminal."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._width = max(terminal.width, _LEAST_WIDTH)

    def heading(self, title: Text) -> list[str]:
        return [self._painted(line, title.tone, _BOLD) for line in self._wrapped(title.words)]

    def one_line(self, title: Text) -> str:
        words, most = self._plain(title.words), min(self._width, _MOST_PROSE_WIDTH)
        if wcwidth.width(words) > most:
            words = wcwidth.clip(words, 0, most - 3, fillchar="") + "..."
        return self._painted(words, title.tone, _BOLD)

    def draw(self, block: Block) -> Iterator[str]:
        match block:
            case Lines():
                for text in block.lines:
                    yield from (
                        self._painted(line, text.tone) for line in self._wrapped(text.words)
                    )
            case Entries():
                for entry in block.entries:
                    yield from self._entry(entry)
            case Table():
                for number, panel in enumerate(self._panels(block)):
                    yield from [""] * bool(number) + self._table(panel)

    def _plain(self, text: str) -> str:
        return text if self._terminal.unicode else text.encode("ascii", "replace").decode()

    def _wrapped(self, text: str, indent: int = 0) -> list[str]:
        width = min(self._width, _MOST_PROSE_WIDTH) - indent
        tied = _with_commands_tied(self._plain(text), width)
        lines = wcwidth.wrap(tied, width, line_break="ascii", break_on_hyphens=False)
        return [line.replace(_BLANK, " ") for line in lines]

    def _painted(self, text: str, tone: Tone, style: str = "") -> str:
        code = ";".join(filter(None, [style, _COLOURS[tone]]))
        return f"\x1b[{code}m{text}\x1b[0m" if code and text and self._terminal.colour else text

    def _entry(self, entry: Entry) -> Iterator[str]:
        lead = entry.lead
        mark = self._painted("•" if self._terminal.unicode else "*", lead.tone)
        first, *others = self._wrapped(f"{entry.label}: {entry.text}", indent=2)
        split = len(entry.label) + 1
        yield f"{mark} {self._painted(first[:split], lead.tone, _BOLD)}{first[split:]}"
        yield from (f"  {line}" for line in others)
        for quoted in entry.quote:
            for place, line in enumerate(self._wrapped(quoted, 4)):
                yield self._painted(f"  {' ' if place else '>'} {line}", "quiet")

    def _words(self, cell: Text, column: int) -> str:
        if cell.spark:
            levels = SPARK_LEVELS if self._terminal.unicode else _ASCII_SPARK_LEVELS
            return cell.spark.narrowed(self._width // 2).drawn(levels)
        text = self._plain(cell.with_notes)
        names = min(_MOST_NAME_WIDTH + max(self._width - 80, 0) // 2, self._width // 2)
        return self._clipped(text, self._width - names - _GAP if column else names)

    def _clipped(self, text: str, most: int) -> str:
        width = wcwidth.width(text)
        if width <= most:
            return text
        # Names of a scatter, and paths, differ at the end.
        dots = "…" if self._terminal.unicode else "..."
        end = wcwidth.clip(text, width - most // 3, width, fillchar="")
        return wcwidth.clip(text, 0, most - most // 3 - len(dots), fillchar="") + dots + end

    def _panels(self, table: Table) -> Iterator[Table]:
        """A table that is too wide continues below, with its first column again."""
        widths = [
            max(
                *map(len, _header_lines(column.label)),
                *(wcwidth.width(self._words(row[place], place)) for row in table.rows),
            )
            for place, column in enumerate(table.columns)
        ]
        room = self._width - sum(width + _GAP for width in widths[1:])
        if _LEAST_NAME_WIDTH <= room < widths[0] and (narrower := self._narrowed(table, room)):
            yield narrower
            return
        panel = [0]
        for place in range(1, len(widths)):
            needed = sum(widths[n] + _GAP for n in panel) + widths[place]
            if needed > self._width and len(panel) > 1:
                yield table.with_columns(panel)
                panel = [0]
            panel.append(place)
        yield table.with_columns(panel)

    def _narrowed(self, table: Table, name_width: int) -> Table | None:
        """The table with shorter names, if those still tell its rows apart."""
        whole = [self._plain(row[0].with_notes) for row in table.rows]
        short = [self._clipped(name, name_width) for name in whole]
        if len(set(short)) < len(set(whole)):
            return None
        rows = [
            [Text(name, row[0].tone), *row[1:]] for name, row in zip(short, table.rows, strict=True)
        ]
        return Table(table.noun, table.columns, rows)

    def _table(self, table: Table) -> list[str]:
        split = [_header_lines(column.label) for column in table.columns]
        headers = [[text or _BLANK for text in row] for row in zip(*split, strict=True) if any(row)]
        rows = [[self._cell(cell, place) for place, cell in enumerate(row)] for row in table.rows]
        alignment = ["left" if column.is_text else "right" for column in table.columns]
        text = tabulate(headers + rows, tablefmt="plain", disable_numparse=True, colalign=alignment)
        lines = text.replace(_BLANK, " ").split("\n")
        quiet = [self._painted(line.rstrip(), "quiet") for line in lines[: len(headers)]]
        return quiet + lines[len(headers) :]

    def _cell(self, cell: Text, column: int) -> str:
        words = self._words(cell, column)
        if cell.spark:
            return self._painted(words.replace(" ", _BLANK), "plain", _SPARK_COLOUR)
        return self._painted(words, cell.tone)


def _with_commands_tied(text: str, width: int) -> str:
    """A command in backticks stays on one line, to be copied, if a line can hold it."""

    def tied(found: re.Match[str]) -> str:
        return found[0].replace(" ", _BLANK) if len(found[0]) <= width else found[0]

    return re.sub(r"`[^`]+`", tied, text)


def _header_lines(header: str) -> tuple[str, str]:
    """A header on two lines, which keeps columns narrow."""
    first, _, last = header.rpartition(" ")
    return ("", header) if header == "Over time" else (first, last)
