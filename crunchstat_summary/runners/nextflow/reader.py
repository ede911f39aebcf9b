"""A trace or an execution report, read whole."""

from ...errors import SourceError
from ...sources.bundle import LoneFile
from ...sources.text import as_utf8
from ...units import MIB, count
from ..result import Problem, ReadResult
from ..values import read_text
from . import report, trace
from .fields import DATES, Task, task_of
from .tasks import containers_of

MAX_RECORD_BYTES = 256 * MIB  # 100,000 tasks with every column take a fifth of that
MAX_TASKS = 250_000


def is_record(file: LoneFile) -> bool:
    """Whether the file begins as a trace or a report does."""
    head = b"".join(as_utf8([file.head])).decode(errors="replace")
    return report.is_report(head) or trace.has_header(head)


def read_record(file: LoneFile) -> ReadResult:
    """A container for each of its rows. A damaged row costs no other."""
    text = read_text(file.chunks, MAX_RECORD_BYTES, file.size).decode(errors="replace")
    rows = trace.rows_of if trace.has_header(text[: len(file.head)]) else report.rows_of
    tasks: list[Task] = []
    damaged: list[str] = []
    for place, row in rows(text):
        if row is None:
            damaged.append(place)
        else:
            tasks.append(task_of(row))
        if len(tasks) + len(damaged) > MAX_TASKS:
            raise SourceError(f"it has over {MAX_TASKS:,} tasks")

    if damaged and not tasks:
        raise SourceError(_left_out(damaged))
    if not tasks:
        return ReadResult(problems=[Problem(f"{file.location}: it lists no task", is_remark=True)])
    problems = [Problem(f"{file.location}: {_left_out(damaged)}", is_minor=True)] if damaged else []
    if any(column in DATES for task in tasks for column in task.unreadable):
        remark = "some of its dates can't be read, as after a spreadsheet, so those are left out"
        problems.append(Problem(f"{file.location}: {remark}", is_remark=True))
    containers, facts = containers_of(tasks, file.location)
    return ReadResult(containers, problems, facts=facts)


def _left_out(places: list[str]) -> str:
    others = f", as {'is' if len(places) == 2 else 'are'} {count(len(places) - 1, 'other')}"
    return f"{places[0]} is cut short or damaged, and is left out{others * (len(places) > 1)}"
