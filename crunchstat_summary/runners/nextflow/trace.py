"""The rows of a trace file, whose columns, their order and their separator are the user's choice.

Nextflow quotes nothing, so a script or a tag may hold the separator, and a script may span lines.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from .fields import MISSING, STATUSES, Row

_SEPARATORS = "\t,;|"
_AMOUNT = re.compile(r"-?\d[\d.,:/+ %a-zA-Z-]{0,40}")
_AMOUNTS = """task_id exit attempt cpus memory time disk submit start complete duration realtime
    %cpu %mem rss vmem peak_rss peak_vmem rchar wchar syscr syscw read_bytes write_bytes"""
# What a cell must look like, in the columns that show whether a row's cells are in their places.
_FORMS = dict.fromkeys(_AMOUNTS.split(), _AMOUNT) | {
    "status": re.compile("|".join(STATUSES), re.IGNORECASE),
    "hash": re.compile(r"[0-9a-f]{2}/[0-9a-f]{6,30}"),
}
_NAMES = ("name", "process")
_OWN_COLUMNS = {"task_id", "native_id", "realtime", "%cpu", "peak_rss", "peak_vmem", "rchar"}
_SCRIPTS = ("script", "env")
_MOST_CELLS = 2000  # of one row, with all that its script is split into
# The most cells that the value of a column may be split into.
_SPANS = dict.fromkeys(_SCRIPTS, _MOST_CELLS) | dict.fromkeys(["tag", "name", "cpu_model"], 8)


def has_header(head: str) -> bool:
    """Whether any of these first lines is a trace's header."""
    return any(map(_header, head.splitlines()))


def _header(line: str) -> tuple[str, list[str]] | None:
    """The separator and the columns, if this line is a trace's header."""
    if "name" not in line.lower() and "process" not in line.lower():
        return None
    separator = max(_SEPARATORS, key=line.count)
    columns = [cell.strip(' "\n').lower().replace(" ", "_") for cell in line.split(separator)]
    known = {*_FORMS, *_NAMES, *_OWN_COLUMNS}.intersection(columns)
    is_ours = not _OWN_COLUMNS.isdisjoint(known) or known >= {"status", "exit"}
    return (separator, columns) if is_ours and not known.isdisjoint(_NAMES) else None


def rows_of(text: str) -> Iterator[tuple[str, Row | None]]:
    """Each row after its place in the file, or None in place of one that can't be read."""
    lines = enumerate(io.StringIO(text.rstrip("\0\x1a"), newline=None), 1)
    separator, columns = next(filter(None, (_header(line) for _, line in lines)))
    for number, record in _records(lines, separator, columns):
        row = _placed(columns, record.split(separator)) if '"' not in record else None
        row = row or _placed(columns, _unquoted(record, separator))
        row = row or _placed(columns, record.split(separator))
        if row or not _header(record):  # traces may be joined end to end
            yield f"line {number:,}", row


def _records(
    lines: Iterator[tuple[int, str]], separator: str, columns: Sequence[str]
) -> Iterator[tuple[int, str]]:
    """The text of each row, after the number of its first line."""
    leading = list(takewhile(lambda column: column not in _SCRIPTS, columns))
    may_span_lines = len(leading) < len(columns) and not _FORMS.keys().isdisjoint(leading)

    def starts_a_row(line: str) -> bool:
        cells = [cell.strip('"') for cell in line.split(separator)]
        return _fitted([*leading, "script"], cells[:_MOST_CELLS]) is not None

    start, parts = 0, list[str]()
    for number, line in lines:
        if not line.strip(f' "\n{separator}'):
            continue
        if parts and (not may_span_lines or starts_a_row(line)):
            yield start, "".join(parts)
            parts = []
        start = start if parts else number
        parts.append(line)
    if parts:
        yield start, "".join(parts)


def _unquoted(record: str, separator: str) -> list[str]:
    """The cells of a row that a spreadsheet has saved."""
    try:
        return next(csv.reader([record], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []


def _placed(columns: Sequence[str], cells: list[str]) -> Row | None:
    while len(cells) > len(columns) and not cells[-1].strip():
        cells.pop()
    if len(cells) == len(columns):
        row = dict(zip(columns, map(str.strip, cells), strict=True))
        is_named = any(map(row.get, _NAMES))  # a row of totals has no name
        return row if is_named and _fits("status", row.get("status", "")) else None
    return _fitted(columns, cells) if len(cells) <= _MOST_CELLS else None


def _fitted(columns: Sequence[str], cells: Sequence[str]) -> dict[str, str] | None:
    """The cells by their columns, where some columns of free text have to take several."""
    spare = len(cells) - len(columns)
    row = {}
    for place, column in enumerate(columns if spare >= 0 else ()):
        if spare and column in _SPANS:
            for end in range(place + 1, place + 1 + min(spare + 1, _SPANS[column])):
                row[column] = "" if column in _SCRIPTS else ",".join(cells[place:end]).strip()
                rest = _fitted(columns[place + 1 :], cells[end:])
                if rest is not None and _name_agrees(whole := row | rest):
                    return whole
            return None
        row[column] = cells[place].strip()
        if not _fits(column, row[column]):
            return None
    return row if spare == 0 else None


def _fits(column: str, cell: str) -> bool:
    return column not in _FORMS or cell in MISSING or bool(_FORMS[column].fullmatch(cell))


def _name_agrees(row: Row) -> bool:
    tag = row.get("tag", "")
    return tag in MISSING or "name" not in row or row["name"].endswith(f" ({tag})")
