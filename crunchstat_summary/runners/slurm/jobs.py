"""A dump's rows as jobs, each with its steps. The request is on the job, and use on the steps."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from sys import intern
from typing import TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from ...errors import SourceError
from ...units import MINUTE
from . import cells
from .cells import Clock, Size
from .table import Row

Value = TypeVar("Value")

MAX_JOBS = 500_000
TOO_MANY = f"it has over {MAX_JOBS:,} jobs: ask sacct for a shorter period, or for fewer users"
_WRAPPERS = ("batch", "extern", "interactive")


class JobStep(Struct, gc=False, kw_only=True):
    """The batch script, or one `srun`. Advice has steps of another kind."""

    id: str  # what follows the job's id, such as `batch` or `0`
    state: str
    exit_status: tuple[int, int] | None
    start: float | None
    end: float | None
    elapsed: float | None
    tasks: int | None
    cores: int | None
    ram_bytes: int | None
    cpu_seconds: float | None
    largest_task: Size | None
    all_tasks: Size | None  # the sum of its tasks' peaks
    read_bytes: int | None
    written_bytes: int | None

    @property
    def is_wrapper(self) -> bool:
        """Whether it lasts as long as the job does, around the steps that `srun` starts."""
        return self.id in _WRAPPERS


class Job(Struct, gc=False, kw_only=True):
    """One attempt of a job, or of an array's task."""

    id: str
    raw_id: str  # an array's task has a number of its own
    name: str
    cluster: str
    user: str
    account: str
    partition: str
    host: str
    state: str
    exit_status: tuple[int, int] | None
    submit: float | None
    eligible: float | None
    start: float | None
    end: float | None
    elapsed: float | None
    time_limit: float | None
    nodes: int | None
    cores: int | None  # as allocated, which may be more than were asked for
    cores_asked: int | None
    gpus: int
    ram_bytes: int | None  # over all its nodes
    ram_per_core: bool | None
    cpu_seconds: float | None
    comment: str
    folder: str
    submit_line: str
    stdout: str
    stderr: str
    steps: list[JobStep] = field(default_factory=list)
    is_damaged: bool = False

    @property
    def has_started(self) -> bool:
        """One that was cancelled in the queue has a start all the same, which is its end."""
        if self.state == "PENDING":
            return False
        took_time = self.elapsed or (self.start and self.start != self.end)
        return bool(self.steps or took_time or not self.state.startswith(("CANCELLED", "DEADLINE")))


class Jobs:
    """Gathers rows into the attempts of each job."""

    def __init__(self) -> None:
        self.clock = Clock()
        self.attempts: dict[tuple[str, str, str], list[Job]] = {}  # by cluster, id and name
        self.strays: dict[str, list[JobStep]] = {}  # steps that no job has claimed, by its id
        self.unreadable_cell: str | None = None  # the first
        self._latest: dict[str, Job] = {}  # by id
        self._last: Job | None = None
        self._count = 0
        self._has_fault = False  # in the row at hand

    def add_all(self, rows: Iterable[Row | None]) -> None:
        """Take rows in sacct's order, or in any other."""
        for row in rows:
            if not row:  # it may have been the largest step of the job above it
                if self._last:
                    self._last.is_damaged = True
                continue
            job_id, is_step, step_id = row.jobid.partition(".")
            if job_id.endswith("+"):
                job_id, is_step, step_id = self._uncut(row)
            if is_step:
                self._add_step(job_id, self._step(step_id, row))
            else:
                self._add_tasks(self._job(job_id, row))
            self._has_fault = False

    def drain(self) -> Iterator[list[Job]]:
        """The attempts of each job, which are let go of one by one."""
        self._latest.clear()
        waiting = deque(self.attempts.values())
        self.attempts.clear()
        while waiting:
            yield waiting.popleft()

    def _uncut(self, row: Row) -> tuple[str, str, str]:
        """Of an id that its column has cut, what it would have been split into."""
        is_step = row.jobname in _WRAPPERS or row.maxrss or row.ntasks or "." in row.jobidraw
        if is_step and self._last and self._last.id.startswith(row.jobid[:-1]):
            return self._last.id, ".", row.jobname
        # Many tasks of an array may look alike, so each gets a number.
        return row.jobid if "[" in row.jobid else f"{row.jobid}{self._count + 1}", "", ""

    def _add_step(self, job_id: str, step: JobStep) -> None:
        if job := self._latest.get(job_id):
            job.steps.append(step)
            job.is_damaged |= self._has_fault
        else:
            self.strays.setdefault(job_id, []).append(step)

    def _add_tasks(self, job: Job) -> None:
        """Add a job. The tasks of an array that haven't started share one row."""
        array, _, ranges = job.id.partition("_[")
        indices = list(cells.array_indices(ranges)) if ranges else []
        self._count += sum(map(len, indices)) or 1
        if self._count > MAX_JOBS:
            raise SourceError(TOO_MANY)
        for span in indices:
            for index in span:
                self._add(replace(job, id=f"{array}_{index}", steps=[]))
        if not indices:
            self._add(job)

    def _add(self, job: Job) -> None:
        job.steps += self.strays.pop(job.id, ())
        attempts = self.attempts.setdefault((job.cluster, job.id, job.name), [])
        self._latest[job.id] = self._last = job
        for place, other in enumerate(attempts):
            if _is_same_attempt(job, other):  # as dumps of periods that overlap have it
                if _progress(job) >= _progress(other):
                    attempts[place] = job
                return
        attempts.append(job)

    def _read(self, parse: Callable[[str], Value], cell: str) -> Value | None:
        try:
            return parse(cell) if cell else None
        except ValueError:
            self.unreadable_cell, self._has_fault = self.unreadable_cell or cell, True
            return None

    def _time(self, cell: str) -> float | None:
        """A time that can't be read is named, but takes nothing from the job's other figures."""
        try:
            return self.clock.read(cell) if cell else None
        except ValueError:
            self.unreadable_cell = self.unreadable_cell or cell
            return None

    def _elapsed(self, row: Row, start: float | None, end: float | None) -> float | None:
        if row.elapsed:
            return self._read(cells.seconds, row.elapsed)
        return end - start if start and end and end >= start else None

    def _cpu_seconds(self, row: Row) -> float | None:
        if row.totalcpu or not row.usercpu:
            return self._read(cells.seconds, row.totalcpu)
        user, system = (self._read(cells.seconds, cell) for cell in (row.usercpu, row.systemcpu))
        return None if user is None or system is None else user + system

    def _job(self, job_id: str, row: Row) -> Job:
        read = self._read
        allocated, asked = cells.resources(row.alloctres), cells.resources(row.reqtres)
        cores_asked = read(cells.whole, row.reqcpus or asked.get("cpu", ""))
        cores = read(cells.whole, row.alloccpus or allocated.get("cpu", "")) or cores_asked
        nodes = read(cells.whole, allocated.get("node") or row.nnodes or asked.get("node", ""))
        # Before 21.08, the request was for each core or for each node, and said which.
        each, per = row.reqmem.rstrip("cn?"), row.reqmem[-1:]
        times = cores if per == "c" else (nodes or 1) if per == "n" else 1
        ram_bytes = read(cells.requested_bytes, allocated.get("mem", ""))
        ram_bytes = ram_bytes or (read(cells.requested_bytes, each) or 0) * (times or 0)
        submit, eligible, start, end = map(
            self._time, (row.submit, row.eligible, row.start, row.end)
        )
        minutes = read(cells.seconds, row.timelimitraw)
        job = Job(
            id=job_id,
            raw_id=row.jobidraw,
            name=intern(row.jobname),
            cluster=intern(row.cluster),
            user=intern(row.user),
            account=intern(row.account),
            partition=intern(row.partition),
            host=intern(row.nodelist),
            state=intern(row.state.upper()),
            exit_status=read(cells.exit_status, row.exitcode),
            submit=submit,
            eligible=eligible,
            start=start,
            end=end,
            elapsed=self._elapsed(row, start, end),
            time_limit=minutes * MINUTE if minutes else read(cells.seconds, row.timelimit),
            nodes=nodes,
            cores=cores,
            cores_asked=cores_asked,
            gpus=read(cells.gpus, f"{row.alloctres or row.reqtres},{row.allocgres}") or 0,
            ram_bytes=ram_bytes or read(cells.requested_bytes, asked.get("mem", "")),
            ram_per_core={"c": True, "n": False}.get(per),
            cpu_seconds=self._cpu_seconds(row),
            comment=intern(row.comment),
            folder=intern(row.workdir),
            submit_line=intern(row.submitline),
            stdout=intern(row.stdout),
            stderr=intern(row.stderr),
        )
        if row.maxrss not in ("", "0"):  # as if its only step's row had been merged into it
            job.steps.append(self._step("batch", row))
        job.is_damaged = self._has_fault
        return job

    def _step(self, step_id: str, row: Row) -> JobStep:
        read = self._read
        if step_id.endswith("+"):
            step_id = next((name for name in _WRAPPERS if name[0] == step_id[0]), row.jobname)
        allocated = cells.resources(row.alloctres)
        cores = read(cells.whole, row.alloccpus or allocated.get("cpu", ""))
        tasks = read(cells.whole, row.ntasks) or (1 if step_id == "batch" or cores == 1 else None)
        largest = read(cells.size, row.maxrss)
        all_tasks = read(cells.size, cells.entry(row.tresusageintot, "mem"))
        all_tasks = all_tasks or (largest if tasks == 1 else None)
        if not all_tasks and tasks and (mean := read(cells.size, row.averss)):
            all_tasks = Size(mean.amount * tasks, mean.rounding * tasks)
        start, end = self._time(row.start), self._time(row.end)
        return JobStep(
            id=intern(step_id),
            state=intern(row.state.upper()),
            exit_status=read(cells.exit_status, row.exitcode),
            start=start,
            end=end,
            elapsed=self._elapsed(row, start, end),
            tasks=tasks,
            cores=cores,
            ram_bytes=read(cells.requested_bytes, allocated.get("mem", "")),
            cpu_seconds=self._cpu_seconds(row),
            largest_task=largest,
            all_tasks=all_tasks,
            read_bytes=self._moved(row.tresusageintot, row.maxdiskread, tasks),
            written_bytes=self._moved(row.tresusageouttot, row.maxdiskwrite, tasks),
        )

    def _moved(self, totals: str, most_of_a_task: str, tasks: int | None) -> int | None:
        cell = cells.entry(totals, "fs/disk") or (most_of_a_task if tasks == 1 else "")
        moved = self._read(cells.size, cell)
        return moved.amount if moved else None


def _progress(job: Job) -> int:
    return {"PENDING": 0, "RUNNING": 1}.get(job.state, 2)


def _is_same_attempt(job: Job, other: Job) -> bool:
    """A requeue resets the time of submission. Without that, only equal rows are the same."""
    if job.submit and other.submit:
        is_open = min(_progress(job), _progress(other)) == 0
        return job.submit == other.submit and (is_open or job.start == other.start)
    return (job.state, job.start, job.elapsed) == (other.state, other.start, other.elapsed)
