"""The values of one task, whether Nextflow wrote them raw or for people."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple, TypeVar

from ...errors import UsageError
from ...units import YEARS, from_epoch, parse_duration, parse_size, parse_time
from .names import IN_TASK_FOLDER, SHORT_HASH_LENGTH

Row = Mapping[str, str]  # by the names of its columns
Value = TypeVar("Value")

MISSING = ("", "-")
STATUSES = ("COMPLETED", "FAILED", "ABORTED", "CACHED", "NEW", "SUBMITTED", "RUNNING")

DATES = ("submit", "start", "complete")

_NO_EXIT_CODE = 2**31 - 1
_remembered = lru_cache(4096)  # most values of a column recur, above all in units for people
_FIRST_YEAR = 2000  # a spreadsheet's count of days would pass for a moment in 1970
_MOST_SECONDS = 1e9
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")  # some versions follow the locale
_NUMBER = re.compile(r"\d{1,18}(\.\d*)?")
_EXPONENT = re.compile(r"\d([.,]\d*)?[eE]\+?[01]?\d")  # as a spreadsheet writes a long number
_NOT_A_NUMBER = ("na", "nan", "n/a")  # as R and pandas write a gap


class Task(NamedTuple):
    """One attempt, as a row tells of it. Sizes are in bytes, and durations in seconds."""

    name: str
    process: str
    tag: str | None
    number: int | None
    hash: str | None
    status: str | None
    exit_code: int | None
    attempt: int | None
    error_action: str | None  # RETRY, IGNORE, FINISH or TERMINATE
    host: str | None
    queue: str | None
    cpus: int | None
    memory: int | None
    has_no_memory_limit: bool  # the record has the column, and no value in it
    time_limit: float | None
    submitted_at: datetime | None
    started_at: datetime | None
    completed_at: datetime | None
    has_local_times: bool
    duration: float | None  # from submission to completion
    realtime: float | None
    cores_used: float | None
    peak: int | None
    peak_rounding: int | None
    virtual_peak: int | None
    read_bytes: int | None
    write_bytes: int | None
    unreadable: list[str]  # the columns whose values make no sense
    work_dir: str | None = None
    complaint: str | None = None  # Nextflow's own reason for its failure
    realtime_is_estimate: bool = False

    def finished_at(self) -> datetime | None:
        """When Nextflow saw it end."""
        return self.completed_at or after(self.submitted_at, self.duration)


def after(moment: datetime | None, seconds: float | None) -> datetime | None:
    """A moment that much later, if both are known."""
    return None if not moment or seconds is None else moment + timedelta(seconds=seconds)


def short_hash(work_dir: str) -> str | None:
    """The eight digits by which Nextflow calls the task that has this folder."""
    place = IN_TASK_FOLDER.search(work_dir)
    return place["hash"][:SHORT_HASH_LENGTH] if place else None


def task_named(name: str) -> Task:
    """A task of which nothing else is known yet."""
    return task_of({"name": name})


def task_of(row: Row) -> Task:
    """Nothing but these fields leaves a row, which may hold a script and its secrets too."""
    unreadable = []

    def value(column: str, parse: Callable[[str], Value]) -> Value | None:
        if (text := row.get(column, "")) in MISSING:
            return None
        try:
            return parse(text)
        except (ValueError, OverflowError):
            if text.lower() not in _NOT_A_NUMBER:
                unreadable.append(column)
            return None

    process, tag = value("process", str), value("tag", str)
    name = value("name", str) or (f"{process} ({tag})" if process and tag else process) or "task"
    named_process, _, named_tag = name.partition(" (")
    peak_column = "peak_rss" if "peak_rss" in row else "rss"  # so it was called until 2019
    peak, work_dir = value(peak_column, _size) or None, value("workdir", str)
    submitted_at, started_at, completed_at = (value(column, _instant) for column in DATES)
    is_dated = bool(submitted_at or started_at or completed_at)
    return Task(
        name=name,
        process=process or named_process,
        tag=tag if "tag" in row else named_tag.removesuffix(")") or None,
        number=value("task_id", _whole),
        hash=value("hash", str) or short_hash(work_dir or ""),
        status=value("status", str.upper),
        exit_code=value("exit", exit_code_of),
        attempt=value("attempt", _whole) or None,
        error_action=value("error_action", str.upper),
        host=value("hostname", str),
        queue=value("queue", str),
        cpus=value("cpus", _whole) or None,
        memory=value("memory", _size) or None,
        has_no_memory_limit=row.get("memory") == "-",
        time_limit=value("time", _seconds) or None,
        submitted_at=submitted_at,
        started_at=started_at,
        completed_at=completed_at,
        has_local_times=is_dated and any(":" in row.get(column, "") for column in DATES),
        duration=value("duration", _seconds),
        realtime=value("realtime", _seconds),
        cores_used=value("%cpu", _cores),
        peak=peak,
        peak_rounding=_rounding(row[peak_column]) if peak else None,
        virtual_peak=value(peak_column.replace("rss", "vmem"), _size) or None,
        read_bytes=value("read_bytes", _size),
        write_bytes=value("write_bytes", _size),
        unreadable=unreadable,
        work_dir=work_dir,
    )


def _number(text: str) -> float:
    if _NUMBER.fullmatch(text):
        return float(text)
    if _NUMBER.fullmatch(_with_point(text)) or _EXPONENT.fullmatch(text):
        return float(text.replace(",", "."))
    raise UsageError(text)


def _with_point(text: str) -> str:
    return _DECIMAL_COMMA.sub(".", text)


def _whole(text: str) -> int:
    return round(_number(text))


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
