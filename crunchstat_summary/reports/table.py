"""The report for a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass

from tabulate import tabulate
from wcwidth import wcswidth

from ..model.results import Results
from . import sparks
from .content import outline
from .content.blocks import Block, Bullets, Cell, Heading, Lines, Spark, Table, Text
from .tones import Tone

_COLOURS: dict[Tone, str] = {"plain": "", "good": "32", "warning": "33", "bad": "31", "quiet": "2"}
_BOLD = "1"
_GAP = 2
_LEAST_WIDTH, _MOST_PROSE_WIDTH, _MOST_NAME_WIDTH = 40, 100, 30
_BLANK = "\ue000"  # holds a sparkline's leading gaps, which tabulate would strip


@dataclass(frozen=True)
class Style:
    complete: bool = False
    width: int = 80
    colour: bool = False
    unicode: bool = True


def render(results: Results, style: Style | None = None) -> str:
    setter = _Typesetter(style or Style())
    lines: list[str] = []
    is_under_heading = True
    for block in outline(results, setter.style.complete):
        if text := list(setter.set(block)):
            lines += text if is_under_heading else ["", *text]
            is_under_heading = isinstance(block, Heading)
    return "".join(line.rstrip() + "\n" for line in lines)


def _width(text: str) -> int:
    return len(text) if text.isascii() else max(wcswidth(text), len(text) // 2)


def _head(text: str, width: int) -> str:
    """As much of the start of `text` as fits."""
    text = text[: max(width, 1)]
    while len(text) > 1 and _width(text) > width:
        text = text[:-1]
    return text


def _wrap(text: str, width: int) -> list[str]:
    """Like textwrap, which counts characters, but by columns: some scripts take two each."""
    lines = [""]
    for word in text.split():
        if lines[-1] and _width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
            continue
        while word:
            lines.append(part := _head(word, width))
            word = word[len(part) :]
    return lines[1:]


class _Typesetter:
    def __init__(self, style: Style) -> None:
        self.style = style
        self._width = max(style.width, _LEAST_WIDTH)
        self._prose_width = min(self._width, _MOST_PROSE_WIDTH)

    def set(self, block: Block) -> Iterator[str]:
        match block:
            case Heading():
                for line in self._wrapped(block.words):
                    yield self._painted(line, _BOLD, _COLOURS[block.tone])
            case Lines():
                for text in block.lines:
                    for line in self._wrapped(text.words):
                        yield self._painted(line, _COLOURS[text.tone])
            case Bullets():
                for lead, rest in block.items:
                    yield from self._bullet(lead, rest)
            case Table():
                for number, panel in enumerate(self._panels(block)):
                    if number:
                        yield ""
                    yield from self._table(panel)

    def _plain(self, text: str) -> str:
        return text if self.style.unicode else text.encode("ascii", "replace").decode()

    def _wrapped(self, text: str, indent: int = 0) -> list[str]:
        return _wrap(self._plain(text), self._prose_width - indent)

    def _painted(self, text: str, *codes: str) -> str:
        code = ";".join(filter(None, codes))
        return f"\x1b[{code}m{text}\x1b[0m" if code and text and self.style.colour else text

    def _bullet(self, lead: Text, rest: str) -> Iterator[str]:
        mark = self._painted("•" if self.style.unicode else "*", _COLOURS[lead.tone])
        for number, line in enumerate(self._wrapped(f"{lead.words}: {rest}", indent=2)):
            split = 0 if number else len(lead.words) + 1
            start = self._painted(line[:split], _BOLD, _COLOURS[lead.tone])
            yield f"{' ' if number else mark} {start}{line[split:]}"

    def _words(self, cell: Cell, column: int) -> str:
        if isinstance(cell, Spark):
            return sparks.draw(cell, sparks.BLOCKS if self.style.unicode else sparks.ASCII)
        text = self._plain(cell.words if isinstance(cell, Text) else cell)
        names = min(_MOST_NAME_WIDTH + max(self._width - 80, 0) // 2, self._width // 2)
        most = self._width - names - _GAP if column else names
        if _width(text) <= most:
            return text
        # Names of a scatter, and paths, differ at the end.
        dots = "…" if self.style.unicode else "..."
        end = _head(text[::-1], most // 3)[::-1]
        return _head(text, most - _width(end) - len(dots)) + dots + end

    def _panels(self, table: Table) -> Iterator[Table]:
        """A table that is too wide continues below, with its first column again."""
        widths = [
            max(
                *map(_width, _header_lines(header)),
                *(_width(self._words(row[column], column)) for row in table.rows),
            )
            for column, header in enumerate(table.headers)
        ]
        panel = [0]
        for column in range(1, len(widths)):
            needed = sum(widths[n] + _GAP for n in panel) + widths[column]
            if needed > self._width and len(panel) > 1:
                yield table.with_columns(panel)
                panel = [0]
            panel.append(column)
        yield table.with_columns(panel)

    def _table(self, table: Table) -> list[str]:
        split = [_header_lines(header) for header in table.headers]
        headers = [list(row) for row in zip(*split, strict=True) if any(row)]
        rows = [[self._cell(cell, column) for column, cell in enumerate(row)] for row in table.rows]
        headers = [[text or _BLANK for text in row] for row in headers]
        lines = (
            tabulate(
                headers + rows,
                tablefmt="plain",
                disable_numparse=True,
                colalign=[
                    "left" if n in table.left else "right" for n in range(len(table.headers))
                ],
            )
            .replace(_BLANK, " ")
            .split("\n")
        )
        quiet = [self._painted(line.rstrip(), _COLOURS["quiet"]) for line in lines[: len(headers)]]
        return quiet + lines[len(headers) :]

    def _cell(self, cell: Cell, column: int) -> str:
        words = self._words(cell, column)
        if isinstance(cell, Spark):
            return self._painted(words.replace(" ", _BLANK), "36")
        return self._painted(words, _COLOURS[cell.tone]) if isinstance(cell, Text) else words


def _header_lines(header: str) -> tuple[str, str]:
    """Two words go on two lines, which keeps columns narrow."""
    first, _, last = header.rpartition(" ")
    return ("", header) if header == "Over time" else (first, last)
