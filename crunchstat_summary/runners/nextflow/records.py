"""A trace or an execution report, read whole."""

from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from ...errors import SourceError
from ...sources.bundle import LoneFile
from ...sources.text import as_utf8
from ...units import MIB, count
from ..result import Problem
from ..values import read_text
from . import log, report, trace
from .fatal import Fatal
from .fields import DATES, Task, tasks_of
from .stops import Stop

MAX_RECORD_BYTES = 256 * MIB  # 100,000 tasks with every column take a fifth of that
MAX_TASKS = 250_000

_ROWS_AT_ONCE = 1000
_REQUEST_COLUMNS = {"cpus", "memory", "time"}
_PEAK_COLUMNS = {"peak_rss", "rss"}


class Record(Struct, frozen=True, kw_only=True):
    """What a file tells of one run, or what several do together."""

    location: str
    tasks: Sequence[Task]  # in the order in which they ended, as far as that is known
    has_requests: bool = False
    has_use: bool = False
    fatal: Fatal | None = None
    work_dir: str | None = None
    stop: Stop | None = None
    run_name: str | None = None  # which only a log has


def is_record(file: LoneFile) -> bool:
    """Whether the file begins as a trace, a report or a log does."""
    head = head_of(file)
    return report.is_report(head) or log.is_log(head) or trace.has_header(head)


def head_of(file: LoneFile) -> str:
    """Its first few kilobytes, as text."""
    return b"".join(as_utf8([file.head])).decode(errors="replace")


def read_record(file: LoneFile) -> tuple[Record, list[Problem]]:
    """The tasks in a trace or a report. A damaged row costs no other."""
    text = read_text(file.chunks, MAX_RECORD_BYTES, file.size).decode(errors="replace")
    is_trace = trace.has_header(text[: len(file.head)])
    tasks: list[Task] = []
    damaged: list[str] = []
    columns: set[str] = set()
    placed_rows = (trace if is_trace else report).rows_of(text)
    while batch := list(islice(placed_rows, _ROWS_AT_ONCE)):
        damaged += (place for place, row in batch if row is None)
        if rows := [row for _, row in batch if row is not None]:
            tasks += tasks_of(rows)
            columns = columns or set(rows[0])
        if len(tasks) + len(damaged) > MAX_TASKS:
            raise SourceError(f"it has over {MAX_TASKS:,} tasks")
    if damaged and not tasks:
        raise SourceError(_left_out(damaged))

    problems = [Problem(f"{file.location}: {_left_out(damaged)}", is_minor=True)] if damaged else []
    if not tasks:
        remark = "it lists no task" if is_trace else report.why_without_tasks(text)
        # A pipeline's folder has one of these for each launch that came to no task.
        message = f"{file.location}: {remark}"
        problems.append(Problem(message, is_remark=True, is_last_resort=bool(file.run)))
    elif any(column in DATES for task in tasks for column in task.unreadable):
        remark = "some of its dates can't be read, as after a spreadsheet, so those are left out"
        problems.append(Problem(f"{file.location}: {remark}", is_remark=True))
    record = Record(
        location=file.location,
        tasks=tasks,
        has_requests=columns >= _REQUEST_COLUMNS,
        has_use=not columns.isdisjoint(_PEAK_COLUMNS),
        fatal=None if is_trace else report.fatal_of(text),
    )
    return record, problems


def _left_out(places: list[str]) -> str:
    cause = f"{places[0]} is cut short or damaged, and is left out"
    if len(places) == 1:
        return cause
    return f"{cause}, as {'is' if len(places) == 2 else 'are'} {count(len(places) - 1, 'other')}"
