"""The values of one task, whether Nextflow wrote them raw or for people."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import repeat
from sys import intern
from typing import NamedTuple, TypeVar

from ...errors import UsageError
from ...units import YEARS, from_epoch, parse_duration, parse_size, parse_time
from .names import IN_TASK_FOLDER, SHORT_HASH_LENGTH

Row = Mapping[str, str]  # by the names of its columns
Value = TypeVar("Value")
_Fields = dict[str, Sequence[object]]  # some fields of `Task`, with a value for each row

MISSING = ("", "-")
STATUSES = ("COMPLETED", "FAILED", "ABORTED", "CACHED", "NEW", "SUBMITTED", "RUNNING")

DATES = ("submit", "start", "complete")

_NO_EXIT_CODE = 2**31 - 1
_remembered = lru_cache(4096)  # most values of a column recur, above all in units for people
_FIRST_YEAR = 2000  # a spreadsheet's count of days would pass for a moment in 1970
_MOST_SECONDS = 1e9
_EXACT_DIGITS = 16
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")  # some versions follow the locale
_NUMBER = re.compile(r"\d{1,18}(\.\d*)?")
_EXPONENT = re.compile(r"\d([.,]\d*)?[eE]\+?[01]?\d")  # as a spreadsheet writes a long number
_NOT_A_NUMBER = ("na", "nan", "n/a")  # as R and pandas write a gap


class Task(NamedTuple):
    """One attempt, as a row tells of it. Sizes are in bytes, and durations in seconds."""

    name: str
    process: str
    tag: str | None = None
    number: int | None = None
    hash: str | None = None
    status: str | None = None
    exit_code: int | None = None
    attempt: int | None = None
    error_action: str | None = None  # RETRY, IGNORE, FINISH or TERMINATE
    host: str | None = None
    queue: str | None = None
    cpus: int | None = None
    memory: int | None = None
    has_no_memory_limit: bool = False  # the record has the column, and no value in it
    time_limit: float | None = None
    submitted_at: datetime | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None
    has_local_times: bool = False
    duration: float | None = None  # from submission to completion
    realtime: float | None = None
    cores_used: float | None = None
    peak: int | None = None
    peak_rounding: int | None = None
    virtual_peak: int | None = None
    read_bytes: int | None = None
    write_bytes: int | None = None
    unreadable: Sequence[str] = ()  # the columns whose values make no sense
    work_dir: str | None = None
    complaint: str | None = None  # Nextflow's own reason for its failure
    realtime_is_estimate: bool = False

    def finished_at(self) -> datetime | None:
        """When Nextflow saw it end."""
        return self.completed_at or after(self.submitted_at, self.duration)


def after(moment: datetime | None, seconds: float | None) -> datetime | None:
    """A moment that much later, if both are known."""
    return None if not moment or seconds is None else moment + timedelta(0, seconds)


def short_hash(work_dir: str) -> str | None:
    """The eight digits by which Nextflow calls the task that has this folder."""
    place = IN_TASK_FOLDER.search(work_dir)
    return place["hash"][:SHORT_HASH_LENGTH] if place else None


def task_named(name: str) -> Task:
    """A task of which nothing else is known yet."""
    return Task(name, _process_in(name), _tag_in(name))


def tasks_of(rows: Sequence[Row]) -> Iterator[Task]:
    """Nothing but these fields leaves a row, which may hold a script and its secrets too."""
    table = _Table(rows)
    fields = {**_identities(table), **_requests(table), **_times(table), **_use(table)}
    fields["unreadable"] = table.unreadable
    columns = (fields.get(name) or repeat(Task._field_defaults[name]) for name in Task._fields)
    return map(Task._make, zip(*columns, strict=False))


class _Table:
    """Rows, read by the column: most values recur, and each is parsed once."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows, self._columns = rows, set[str]().union(*rows)
        self.unreadable: list[tuple[str, ...]] = [()] * len(rows)

    def __contains__(self, column: str) -> bool:
        return column in self._columns

    def texts(self, column: str) -> list[str]:
        if column not in self:
            return [""] * len(self._rows)
        return [row.get(column, "") for row in self._rows]

    def values(self, column: str, parse: Callable[[str], Value]) -> list[Value | None]:
        texts = self.texts(column)
        parsed: dict[str, Value] = {}
        nonsense = set()
        for text in set(texts).difference(MISSING):
            try:
                parsed[text] = parse(text)
            except (ValueError, OverflowError):
                if text.lower() not in _NOT_A_NUMBER:
                    nonsense.add(text)
        for place, text in enumerate(texts if nonsense else ()):
            if text in nonsense:
                self.unreadable[place] += (column,)
        return list(map(parsed.get, texts))

    def positive(self, column: str, parse: Callable[[str], Value]) -> list[Value | None]:
        """For a column in which 0 stands for no value."""
        return [value or None for value in self.values(column, parse)]


def _identities(table: _Table) -> _Fields:
    processes, tags = table.values("process", intern), table.values("tag", intern)
    names = [
        name or (f"{process} ({tag})" if process and tag else process) or "task"
        for name, process, tag in zip(table.values("name", str), processes, tags, strict=True)
    ]
    work_dirs = table.values("workdir", str)
    hashes = zip(table.values("hash", str), work_dirs, strict=True)
    return {
        "name": names,
        "process": [
            process or _process_in(name) for process, name in zip(processes, names, strict=True)
        ],
        "tag": tags if "tag" in table else list(map(_tag_in, names)),
        "number": table.values("task_id", _whole),
        "hash": [given or (work_dir and short_hash(work_dir)) for given, work_dir in hashes],
        "work_dir": work_dirs,
        "status": table.values("status", str.upper),
        "exit_code": table.values("exit", exit_code_of),
        "attempt": table.positive("attempt", _whole),
        "error_action": table.values("error_action", str.upper),
        "host": table.values("hostname", str),
        "queue": table.values("queue", str),
    }


def _requests(table: _Table) -> _Fields:
    return {
        "cpus": table.positive("cpus", _whole),
        "memory": table.positive("memory", _size),
        "has_no_memory_limit": [text == "-" for text in table.texts("memory")],
        "time_limit": table.positive("time", _seconds),
    }


def _times(table: _Table) -> _Fields:
    dates = [table.values(column, _instant) for column in DATES]
    written = map("".join, zip(*map(table.texts, DATES), strict=True))
    return {
        **dict(zip(("submitted_at", "started_at", "completed_at"), dates, strict=True)),
        "has_local_times": [
            ":" in text and bool(submitted or started or completed)
            for text, submitted, started, completed in zip(written, *dates, strict=True)
        ],
        "duration": table.values("duration", _seconds),
        "realtime": table.values("realtime", _seconds),
    }


def _use(table: _Table) -> _Fields:
    peak_column = "peak_rss" if "peak_rss" in table else "rss"  # so it was called until 2019
    peaks = table.positive(peak_column, _size)
    return {
        "cores_used": table.values("%cpu", _cores),
        "peak": peaks,
        "peak_rounding": [
            _rounding(text) if peak else None
            for peak, text in zip(peaks, table.texts(peak_column), strict=True)
        ],
        "virtual_peak": table.positive(peak_column.replace("rss", "vmem"), _size),
        "read_bytes": table.values("read_bytes", _size),
        "write_bytes": table.values("write_bytes", _size),
    }


def _process_in(name: str) -> str:
    return intern(name.partition(" (")[0])


def _tag_in(name: str) -> str | None:
    return intern(name.partition(" (")[2].removesuffix(")")) or None


def _number(text: str) -> float:
    if _NUMBER.fullmatch(text):
        return float(text)
    if _NUMBER.fullmatch(_with_point(text)) or _EXPONENT.fullmatch(text):
        return float(text.replace(",", "."))
    raise UsageError(text)


def _with_point(text: str) -> str:
    return _DECIMAL_COMMA.sub(".", text)


def _whole(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < _EXACT_DIGITS else round(_number(text))


def exit_code_of(text: str) -> int | None:
    """Nextflow writes the largest integer where there was none."""
    exit_code = int(float(text))  # pandas saves a column with gaps as fractions
    return exit_code if abs(exit_code) < _NO_EXIT_CODE else None


@_remembered
def _cores(text: str) -> float:
    return round(_number(text.rstrip("% ")) / 100, 6)


@_remembered
def _size(text: str) -> int:
    return _whole(text) if text[-1].isdigit() else parse_size(_with_point(text))


@_remembered
def _rounding(size: str) -> int | None:
    """Sizes for people have one decimal, so `1 GB` may stand for 1.05."""
    unit = size.lstrip("0123456789., ")
    return parse_size(f"0.05{unit}") if unit.isalpha() else None


@_remembered
def _seconds(text: str) -> float:
    seconds = _number(text) / 1000 if text[-1].isdigit() else parse_duration(_with_point(text))
    if seconds > _MOST_SECONDS:
        raise UsageError(text)
    return seconds


def _instant(text: str) -> datetime | None:
    if text == "0":  # it never came to that
        return None
    if _EXPONENT.fullmatch(text):  # which has lost the hours
        raise UsageError(text)
    moment = parse_time(text) if ":" in text else from_epoch(_number(text) / 1000)
    if not _FIRST_YEAR <= moment.year <= YEARS[-1]:
        raise UsageError(text)
    return moment
