"""The rows of a dump, whose columns, their order and their delimiter are the user's choice.

`sacct` quotes nothing, so a name may hold the delimiter, and a command may span lines.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from ...errors import SourceError
from .forms import COMMAND, Header, header_in


class Row(NamedTuple):
    """The cells that are used, by sacct's names for them. A column that is absent is empty."""

    jobid: str
    jobidraw: str
    jobname: str
    cluster: str
    user: str
    account: str
    partition: str
    state: str
    exitcode: str
    submit: str
    eligible: str
    start: str
    end: str
    elapsed: str
    timelimit: str
    timelimitraw: str
    nnodes: str
    nodelist: str
    ntasks: str
    reqcpus: str
    alloccpus: str
    totalcpu: str
    usercpu: str
    systemcpu: str
    reqmem: str
    maxrss: str
    averss: str
    maxdiskread: str
    maxdiskwrite: str
    tresusageintot: str
    tresusageouttot: str
    reqtres: str
    alloctres: str
    allocgres: str
    comment: str
    workdir: str
    submitline: str
    stdout: str
    stderr: str


_STAND_INS = {
    "jobid": "jobidraw",
    "elapsed": "elapsedraw",
    "alloccpus": "ncpus",
    "nnodes": "allocnodes",
    "allocgres": "reqgres",
    "user": "uid",
}
_ID = re.compile(r"\d{1,12}(?:_\d{1,10}|_\[[\d,:%.-]*\]?|\+\d{1,4}|_)?(?:\.[\w.+-]*)?\+?", re.ASCII)
_TEXT = re.compile(r".*", re.DOTALL)
_PATH = re.compile(r"(?:/.*)?", re.DOTALL)
_TRES = re.compile(r"(?:[\w/:.-]+=[^,|=]*(?:,[\w/:.-]+=[^,|=]*)*|\S*\+)?")
_AMOUNT = re.compile(r"(?:\d[\w:.+?/ -]*|Unknown|None|UNLIMITED|Partition_\S+|INVALID)?")
# What a value looks like, in the columns where it may hold the delimiter.
_SPANNING = {
    **dict.fromkeys(["jobname", "comment", "admincomment", "systemcomment", "extra"], _TEXT),
    **dict.fromkeys(["constraints", "stdin", "stdout", "stderr"], _TEXT),
    "jobid": _ID,
    "workdir": _PATH,
    "submitline": re.compile(r"(?:\S*(?:sbatch|srun|salloc)\b.*)?", re.DOTALL),
    "nodelist": re.compile(r"[\w.,\[\]-]*|None assigned"),
    "partition": re.compile(r"[\w.,+-]*"),
    "flags": re.compile(r"[A-Za-z,]*"),
}
# And in those that show whether a row's cells are in their places.
_FORMS = {
    "state": re.compile(r"[A-Z_]*(?: by \d+)?\+?"),
    "exitcode": re.compile(r"(?:\d+:\d+)?"),
    **dict.fromkeys(["jobidraw", "elapsed", "timelimit", "totalcpu", "reqmem", "maxrss"], _AMOUNT),
    **dict.fromkeys(["alloccpus", "ncpus", "reqcpus", "nnodes", "ntasks"], _AMOUNT),
}
_SINGLE = _FORMS.keys() - {"state"}  # their values are one word
_MOST_SPARE_CELLS = 200
_MOST_LINES_OF_A_ROW = 200
_MOST_ODD_LINES = 20_000


class Splitter:
    """How the lines below one header are split."""

    def __init__(self, header: Header, ruler: str = "") -> None:
        """`ruler` is the line of dashes under a header of fixed width."""
        columns, self._delimiter = header
        self._spans = [dashes.span() for dashes in re.finditer(r"-+", ruler)]
        if not self._delimiter and len(self._spans) != len(columns):
            raise SourceError(f"its columns have no delimiter and no line of dashes: use {COMMAND}")
        self._columns = columns
        places = {name: place for place, name in reversed(list(enumerate(columns)))}
        places = {
            name: places[other] for name, other in _STAND_INS.items() if other in places
        } | places
        if "jobid" not in places:
            raise SourceError(f"it has no JobID, which ties steps to their jobs: use {COMMAND}")
        self.names = frozenset(places)
        self._id_place = places["jobid"]
        self._pick = itemgetter(*(places.get(name, len(columns)) for name in Row._fields))

    def count_jobs(self, text: str) -> int:
        """About how many of these lines are jobs and not steps, without reading them."""
        if self._delimiter:
            mark = re.escape(self._delimiter)
            before = rf"(?:[^{mark}\n]*{mark}){{{self._id_place}}}"
        else:
            before = rf".{{{self._spans[self._id_place][0]}}}"
        return len(re.findall(rf'\n{before}[ "]*\d+(?:[_+]\d+)?(?![\d._+])', text))

    def is_short(self, record: str) -> bool:
        """Whether a record has too few cells, so that the next line may be more of it."""
        return bool(self._delimiter and record.count(self._delimiter) < len(self._columns) - 1)

    def may_begin_a_row(self, line: str) -> bool:
        """Whether a line has a job's id, or at least a number, about where a row does."""
        cells = line.split(self._delimiter)
        if self._id_place == 0:
            return bool(cells and _ID.match(cells[0].strip(' "')))
        return len(cells) > 2 and any(_ID.fullmatch(cell.strip(' "')) for cell in cells)

    def row(self, record: str) -> Row | None:
        """The record's cells, if it is a row."""
        cells = self._delimited(record, self._delimiter) if self._delimiter else self._cut(record)
        if not cells or not _ID.fullmatch(cells[self._id_place]):
            return None
        cells.append("")
        return Row._make(self._pick(cells))

    def _cut(self, line: str) -> list[str] | None:
        padded = line.encode().ljust(self._spans[-1][1] + 1)  # sacct pads by bytes
        if any(padded[end] != ord(" ") for _, end in self._spans):
            return self._aligned(padded)
        return [padded[start:end].decode(errors="replace").strip() for start, end in self._spans]

    def _aligned(self, line: bytes) -> list[str] | None:
        """The cells of a row that is a little out of line: most of each word is in its column."""
        words: list[list[str]] = [[] for _ in self._spans]
        for word in re.finditer(rb"\S+", line):
            overlaps = [
                min(end, word.end()) - max(start, word.start()) for start, end in self._spans
            ]
            if 2 * max(overlaps) <= len(word[0]):
                return None
            words[overlaps.index(max(overlaps))].append(word[0].decode(errors="replace"))
        cells = list(map(" ".join, words))
        amounts = (cell for name, cell in zip(self._columns, cells, strict=True) if name in _SINGLE)
        is_sound = all(map(_fits, self._columns, cells)) and not any(
            " " in cell for cell in amounts
        )
        return cells if is_sound else None

    def _delimited(self, record: str, delimiter: str) -> list[str] | None:
        cells = record.split(delimiter)
        if len(delimiter) == 1 and (record.startswith('"') or f'{delimiter}"' in record):
            cells = _unquoted(record, delimiter, len(self._columns)) or cells
        if f" {delimiter}" in record or f"{delimiter} " in record or record != record.strip(" "):
            tidy = [cell.strip() for cell in cells]
        else:
            tidy = cells
        if len(cells) == len(self._columns):
            return tidy
        if not 0 < len(cells) - len(self._columns) <= _MOST_SPARE_CELLS:
            return None
        if not any(tidy[len(self._columns) :]) and all(map(_fits, self._columns, tidy)):
            return tidy[: len(self._columns)]
        return _fitted(self._columns, cells, delimiter)


def _unquoted(record: str, delimiter: str, width: int) -> list[str] | None:
    """The cells of a row that a spreadsheet has saved."""
    try:
        cells = next(csv.reader([record], delimiter=delimiter, strict=True))
    except csv.Error:
        return None
    return cells if len(cells) == width else None


def _fits(column: str, value: str) -> bool:
    if "tres" not in column:
        return bool((_SPANNING.get(column) or _FORMS.get(column, _TEXT)).fullmatch(value))
    names = [entry.partition("=")[0] for entry in value.split(",")]
    return bool(_TRES.fullmatch(value)) and len(set(names)) == len(names)


def _fitted(columns: Sequence[str], cells: Sequence[str], delimiter: str) -> list[str] | None:
    """A value for each column, where some columns have to take several cells."""
    spare = len(cells) - len(columns)

    @cache
    def values_from(place: int, taken: int) -> list[str] | None:
        """The values from this column on, when those before it took so many spare cells."""
        if place == len(columns):
            return [] if taken == spare else None
        column = columns[place]
        totals = range(taken, (spare if column in _SPANNING or "tres" in column else taken) + 1)
        # A list takes all that fits it, and free text as little as it can.
        for total in reversed(totals) if "tres" in column or column == "jobid" else totals:
            if (rest := values_from(place + 1, total)) is not None:
                value = delimiter.join(cells[place + taken : place + total + 1]).strip()
                if _fits(column, value):
                    return [value, *rest]
        return None

    return values_from(0, 0)


class Dump:
    """The rows of a dump, or of several that were joined end to end."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = enumerate(lines, 1)
        self.damaged: list[int] = []  # the numbers of the lines that are left out
        layouts = (self._layout_from(line) for _, line in self._lines)
        if not (layout := next(filter(None, layouts), None)):
            raise SourceError(f"it has no header: use {COMMAND}")
        self.first_layout = layout

    def _layout_from(self, line: str) -> Splitter | None:
        if not (header := header_in(line)):
            return None
        return Splitter(header, "" if header.delimiter else next(self._lines, (0, ""))[1])

    def rows(self) -> Iterator[Row | None]:
        """Each row, or None in place of one that can't be read."""
        layout = self.first_layout
        odd: list[tuple[int, str]] = []  # the lines since the last row
        for number, line in self._lines:
            if row := layout.row(line):
                if odd:
                    yield from self._joined(odd, layout)
                    odd = []
                yield row
            elif new_layout := self._layout_from(line):
                yield from self._joined(odd, layout)
                layout, odd = new_layout, []
            elif len(odd) < _MOST_ODD_LINES:
                odd.append((number, line))
            else:
                raise SourceError(f"from line {odd[0][0]:,} on, its lines don't fit its header")
        yield from self._joined(odd, layout)

    def _joined(self, lines: Sequence[tuple[int, str]], layout: Splitter) -> Iterator[Row | None]:
        """The rows that span several of these lines. The other lines are damage, or no rows."""
        position = 0
        while position < len(lines):
            number, first = lines[position]
            position += 1
            if not layout.may_begin_a_row(first):  # a prompt, a note or the end of a command
                continue
            record, end = first, position
            while layout.is_short(record) and end < min(
                len(lines), position + _MOST_LINES_OF_A_ROW
            ):
                record, end = f"{record}\n{lines[end][1]}", end + 1
            if end > position and (row := layout.row(record)):
                position = end
                yield row
            else:
                self.damaged.append(number)
                yield None
