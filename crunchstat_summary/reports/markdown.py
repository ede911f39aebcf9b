"""The report as GitHub-flavoured Markdown."""

import re
from urllib.parse import quote

from tabulate import tabulate

from ..model.results import Results
from .content import content_of
from .content.blocks import Block, Detail, Entries, Entry, Lines, Table, Text, within_limit

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "&#64;"}
_MARKUP = re.compile(
    r"""[&<>@\\`*\[\]|~$#!]
    | (?<![^\W_])_ | _(?![^\W_])      # within a word, an underscore is just that
    | :(?=//) | (?<=[wW]{3})\.        # what would become a link
    | ^[-+=] | (?<=^\d)[.)](?=\ ) | (?<=^\d\d)[.)](?=\ )""",
    re.VERBOSE,
)


def render(results: Results, detail: Detail = Detail.COMPLETE) -> str:
    """The report in Markdown."""
    content = content_of(results, detail)
    parts = [f"# {_escape(content.title.words)}", _block(Lines(content.headline_lines()))]
    for section in content.sections:
        parts += [section.title and f"## {_escape(section.title)}", *map(_block, section.blocks)]
    return within_limit("\n\n".join(filter(None, parts)) + "\n", detail)


def _escape(text: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), text.strip())


def _block(block: Block) -> str:
    match block:
        case Lines():
            return "  \n".join(_escape(line.words) for line in block.lines if line.words)
        case Entries():
            return "\n".join(map(_entry, block.entries))
        case Table():
            return tabulate(
                [list(map(_cell, row)) for row in block.rows],
                [column.label for column in block.columns],
                tablefmt="pipe",
                disable_numparse=True,
                colalign=["left" if column.is_text else "right" for column in block.columns],
            )
    return ""


def _entry(entry: Entry) -> str:
    quote = "".join(f"\n  > {_escape(line)}  " for line in entry.quote).rstrip()
    return f"- **{_escape(entry.label)}:** {_escape(entry.text)}{quote}"


def _cell(cell: Text) -> str:
    if cell.spark:
        return f"`{cell.spark.drawn()}`"
    words = cell.with_notes if cell.words == "-" else _escape(cell.with_notes)
    return f"[{words}]({quote(cell.link, safe=':/%')})" if cell.link else words
