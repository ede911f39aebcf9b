"""The report as GitHub-flavoured Markdown."""

import re
from urllib.parse import quote

from tabulate import tabulate

from ..model.results import Results
from . import sparks
from .content import outline
from .content.blocks import Block, Bullets, Cell, Heading, Lines, Spark, Table, Text

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "&#64;"}
_MARKUP = re.compile(
    r"""[&<>@\\`*\[\]|~$#!]
    | (?<![^\W_])_ | _(?![^\W_])      # within a word, an underscore is just that
    | :(?=//) | (?<=[wW]{3})\.        # what would become a link
    | ^[-+=] | (?<=^\d)[.)](?=\ ) | (?<=^\d\d)[.)](?=\ )""",
    re.VERBOSE,
)


def render(results: Results) -> str:
    return "\n\n".join(filter(None, map(_block, outline(results, complete=True)))) + "\n"


def _escape(text: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), text.strip())


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' if block.is_title else '##'} {_escape(block.words)}"
        case Lines():
            return "  \n".join(_escape(line.words) for line in block.lines if line.words)
        case Bullets():
            return "\n".join(
                f"- **{_escape(lead.words)}:** {_escape(rest)}" for lead, rest in block.items
            )
        case Table():
            return tabulate(
                [list(map(_cell, row)) for row in block.rows],
                block.headers,
                tablefmt="pipe",
                disable_numparse=True,
                colalign=[
                    "left" if n in block.left else "right" for n in range(len(block.headers))
                ],
            )


def _cell(cell: Cell) -> str:
    if isinstance(cell, Spark):
        return f"`{sparks.draw(cell)}`"
    if isinstance(cell, Text) and cell.link:
        return f"[{_escape(cell.words)}]({quote(cell.link, safe=':/%')})"
    words = cell.words if isinstance(cell, Text) else cell
    return words if words == "-" else _escape(words)
