"""`.nextflow.log`, which names each task and says how it ended, but has no request or use."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from itertools import chain, pairwise
from typing import NamedTuple

from msgspec import Struct

from ...model.arithmetic import seconds_between
from ...units import parse_time
from .fatal import Fatal, fatal_in
from .fields import Task, exit_code_of, short_hash, task_named
from .stops import Stop, reason_of

# The month is in the user's language, and there is no year.
_LINE = re.compile(
    r"^(?P<month>[^\s-][^\n-]{0,11})-(?P<day>\d\d) "
    r"(?P<time>(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}) "
    r"\[(?P<thread>.{1,200}?)\] (?P<level>[A-Z]{4,5}) +(?P<logger>\S+) - ?",
    re.MULTILINE | re.ASCII,
)
_HASH = r"\[(?P<hash>[0-9a-f]{2}/[0-9a-f]{6})\] "
_BEGUN = re.compile(_HASH + r"(?P<how>Submitted|Re-submitted|Cached) process > (?P<name>.+)")
_COMPLETED = re.compile(
    r"Task completed > \w+\[.{0,200}?\bid: (?P<number>\d{1,9}); name: (?P<name>.{1,2000}?); "
    r"status: \w+; exit: (?P<exit>-?\d{0,10}); error: (?P<error>.*?); "
    r"workDir: (?P<folder>.{0,4000}?[0-9a-f]{2}/[0-9a-f]{30})"
    r"(?: started: (?P<started>\d{13}|-); exited: (?P<exited>[^;]*))?",
    re.DOTALL,
)
_SURVIVED = re.compile(
    rf"(?:{_HASH}NOTE: )?(?P<complaint>.*) -- (?P<action>Execution is retried|Error is ignored)"
)
_NAME_IN_COMPLAINT = re.compile(r"[Pp]rocess [`'](.+)[`']")
_WORK_DIR = re.compile(r"Work-dir: (.+?)(?: \[[^\[]*\])?$", re.MULTILINE)
_RUN_NAME = re.compile(r"Run name: (\S+)")
_ABORTED = re.compile(r"Session aborted(?: -- Cause: (.*))?", re.DOTALL)
_LAUNCH = re.compile(r"\$> nextflow (?:.* )?(?:kube)?run .*")
_OVER = ("Workflow completed", "> Execution complete", "Killing ")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


class _Moment(NamedTuple):
    day: int  # its place among the days of the month that the log goes through
    time: str


class _Entry(Struct, kw_only=True):
    """What the log has said of one task so far."""

    name: str
    hash: str | None
    status: str
    submitted: _Moment | None = None
    completed: _Moment | None = None
    number: int | None = None
    exit_code: int | None = None
    error_action: str | None = None
    complaint: str | None = None
    work_dir: str | None = None
    was_queued: bool = False
    run_seconds: float | None = None  # as a grid's task has it


def is_log(head: str) -> bool:
    """Whether a text has lines of Nextflow's log."""
    return any(line["logger"].startswith(("nextflow.", "n.")) for line, _ in _messages(head))


class Log:
    """One launch. Its tasks get their dates once the day of the launch is known."""

    def __init__(self, text: str) -> None:
        self.run_name: str | None = None
        self.work_dir: str | None = None
        self.fatal: Fatal | None = None
        self.is_launch = "N E X T F L O W" in text  # other commands, such as `log`, leave one too
        self._entries: dict[str, _Entry] = {}  # by hash
        self._latest: _Entry | None = None  # the last to complete
        self._days: list[int] = []
        self._month: int | None = None
        self._first: _Moment | None = None
        self._error = self._command_line = ""
        self._aborted_by: str | None = None
        self._is_over = self._is_finishing = False
        for line, message in _messages(text):
            self._take(message, line["level"], line["thread"], self._moment_of(line))

    def launch_day(self, latest: date) -> date | None:
        """The last day up to `latest` that its first line fits."""
        days = (latest - timedelta(days=back) for back in range(4 * 366) if self._days)
        fitting = (day for day in days if day.day == self._days[0])
        return next((day for day in fitting if self._month in (None, day.month)), None)

    def tasks(self, launch_day: date | None) -> list[Task]:
        """Each task that it names."""
        dates = _dates(self._days, launch_day)
        return [self._task(entry, dates) for entry in self._entries.values()]

    def stop(self, launch_day: date | None) -> Stop | None:
        """Why the run ended, if it wasn't for a task and it didn't finish."""
        if self.fatal or (self._aborted_by is None and (self._entries or not self._error)):
            return None
        launched_at = _instant(self._first, _dates(self._days, launch_day))
        return Stop(reason_of(self._error, self._aborted_by or "", self._command_line), launched_at)

    def _moment_of(self, line: re.Match[str]) -> _Moment:
        day = int(line["day"])
        if not self._days or self._days[-1] != day:
            self._days.append(day)
        moment = _Moment(len(self._days) - 1, line["time"])
        if not self._first:
            self._first, self._month = moment, _month_of(line["month"])
        return moment

    def _take(self, message: str, level: str, thread: str, moment: _Moment) -> None:
        if begun := _BEGUN.match(message):
            entry = self._entry(begun["hash"], begun["name"])
            if begun["how"] == "Cached":
                entry.status, entry.exit_code = "CACHED", 0
            else:
                entry.submitted = moment
        elif completed := _COMPLETED.match(message):
            self._complete(completed, moment)
        elif level == "ERROR" and (fatal := fatal_in(message)):
            self._take_fatal(fatal, thread, moment)
        elif level == "ERROR" or message.startswith("Operation aborted\n"):
            self._error = self._error or message
        elif level in ("INFO", "WARN") and (survived := _SURVIVED.match(message)):
            self._survive(survived, moment)
        elif aborted := _ABORTED.match(message):
            self._aborted_by, self._is_over = self._aborted_by or aborted[1] or "", True
        elif message.startswith(_OVER):
            self._is_over = True
        elif message.startswith("Execution cancelled -- Finishing"):
            self._is_finishing = True
        elif work_dir := _WORK_DIR.match(message):
            self.work_dir = work_dir[1]
        elif run_name := _RUN_NAME.match(message):
            self.run_name = run_name[1]
        elif launch := _LAUNCH.match(message):
            self.is_launch, self._command_line = True, launch[0]

    def _entry(self, task_hash: str | None, name: str) -> _Entry:
        """Eight digits of a hash may recur in a large run, but hardly under the same name."""
        key = f"{task_hash} {name.strip()}"
        if key not in self._entries:
            self._entries[key] = _Entry(name=name.strip(), hash=task_hash, status="RUNNING")
        return self._entries[key]

    def _complete(self, line: re.Match[str], moment: _Moment) -> None:
        entry = self._latest = self._entry(short_hash(line["folder"]), line["name"])
        entry.number, entry.work_dir, entry.completed = int(line["number"]), line["folder"], moment
        entry.exit_code = exit_code_of(line["exit"]) if line["exit"].strip("-") else None
        entry.complaint = None if line["error"] == "-" else line["error"].partition("\n")[0]
        entry.status = "COMPLETED" if entry.exit_code == 0 and not entry.complaint else "FAILED"
        entry.was_queued = line["started"] is not None
        if entry.was_queued:
            with suppress(ValueError):
                ran = parse_time(line["exited"]).timestamp() - int(line["started"]) / 1000
                entry.run_seconds = round(max(ran, 0), 3)

    def _survive(self, note: re.Match[str], moment: _Moment) -> None:
        """A note follows its task's end, unless the task was never submitted."""
        entry, named = self._latest, _NAME_IN_COMPLAINT.search(note["complaint"])
        if note["hash"] and named and (not entry or entry.hash != note["hash"]):
            entry = self._entry(note["hash"], named[1])
        if entry and note["hash"] in (None, entry.hash):
            entry.status, entry.complaint = "FAILED", note["complaint"]
            entry.completed = entry.completed or moment
            entry.error_action = "IGNORE" if note["action"].endswith("ignored") else "RETRY"

    def _take_fatal(self, fatal: Fatal, thread: str, moment: _Moment) -> None:
        if self.fatal:
            return
        # Actors prepare tasks. Other threads collect outputs, and then may name no folder.
        latest = self._latest
        if latest and latest.name == fatal.name and not thread.startswith("Actor"):
            fatal = fatal._replace(work_dir=fatal.work_dir or latest.work_dir)
        self.fatal = fatal
        entry = self._entry(short_hash(fatal.work_dir or ""), fatal.name)
        entry.status, entry.error_action = "FAILED", "TERMINATE"
        entry.exit_code = entry.exit_code if entry.completed else fatal.exit_code
        entry.work_dir, entry.completed = fatal.work_dir, entry.completed or moment

    def _task(self, entry: _Entry, dates: Sequence[date]) -> Task:
        submitted, completed = _instant(entry.submitted, dates), _instant(entry.completed, dates)
        duration = seconds_between(submitted, completed)
        is_finish = entry.error_action == "TERMINATE" and self._is_finishing
        return task_named(entry.name)._replace(
            number=entry.number,
            hash=entry.hash,
            status="ABORTED" if entry.status == "RUNNING" and self._is_over else entry.status,
            exit_code=entry.exit_code,
            error_action="FINISH" if is_finish else entry.error_action,
            complaint=entry.complaint,
            work_dir=entry.work_dir,
            # One that was never submitted may be all that dates its run.
            submitted_at=submitted or (completed if entry.number is None else None),
            completed_at=completed,
            has_local_times=bool(submitted or completed),
            duration=duration,
            realtime=entry.run_seconds if entry.was_queued else duration,
            realtime_is_estimate=True,
        )


def _messages(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each line's start, with its message, which may span lines."""
    text = "\n".join(map(str.rstrip, io.StringIO(text, newline=None)))
    for line, following in pairwise(chain(_LINE.finditer(text), [None])):
        if line:
            yield line, text[line.end() : following.start() if following else None]


def _month_of(name: str) -> int | None:
    if digits := re.search(r"1[0-2]|[1-9]", name):
        return int(digits[0])
    return _MONTHS.index(name[:3].lower()) + 1 if name[:3].lower() in _MONTHS else None


def _dates(days: Sequence[int], launch_day: date | None) -> list[date]:
    """The date of each day of the month in turn. Lines of two threads may cross at midnight."""
    dates: list[date] = []
    for day in days if launch_day else ():
        previous = dates[-1] if dates else launch_day or date.min
        near = (previous + timedelta(days=ahead) for ahead in range(-1, 62))
        dates.append(next((later for later in near if later.day == day), previous))
    return dates


def _instant(moment: _Moment | None, dates: Sequence[date]) -> datetime | None:
    if not moment or not dates:
        return None
    return datetime.combine(dates[moment.day], time.fromisoformat(moment.time), timezone.utc)
