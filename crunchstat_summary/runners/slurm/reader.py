"""A dump of `sacct`, read whole."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial

from ...diagnose.exits import signal_of
from ...diagnose.facts import Facts
from ...errors import SourceError
from ...model.container import Container
from ...model.outcomes import UNFINISHED, UNSUCCESSFUL
from ...sources.bundle import LoneFile
from ...sources.text import as_utf8
from ...units import GIB, MIB, count, listed
from ...untrusted import clean
from ..result import Problem, ReadResult
from .containers import LEAST_POLLS, USUAL_POLL_SECONDS, container_of
from .endings import restored_exit_code
from .forms import COMMAND, head_of, why_no_dump
from .jobs import MAX_JOBS, TOO_MANY, Job, Jobs
from .memory import memory_of
from .outputs import Output, OutputFinder, last_lines
from .submissions import Submission, submission_of
from .table import Dump

MAX_DUMP_BYTES = GIB  # the most jobs, with the usual columns, take a third of that
_TOO_LARGE = f"it is over the limit of {MAX_DUMP_BYTES // GIB} GiB: ask sacct for a shorter period"
_LONGEST_LINE = 16 * MIB
_USE_COLUMNS = {"TotalCPU": {"totalcpu", "usercpu"}, "MaxRSS": {"maxrss", "tresusageintot"}}
_SUMMING_COLUMNS = ["TRESUsageInTot", "Start", "End"]


def read_dump(file: LoneFile) -> ReadResult:
    """A container for each attempt of each job. A damaged row costs no other."""
    head = head_of(file)
    if why := why_no_dump(head):
        raise SourceError(f"{why}: use {COMMAND}")
    if (file.size or 0) > MAX_DUMP_BYTES:
        raise SourceError(_TOO_LARGE)
    table, jobs = Dump(_lines(_blocks(file.chunks, Dump(head.splitlines())))), Jobs()
    jobs.add_all(table.rows())
    losses = list(_losses(table, jobs))
    if not jobs.attempts:
        raise SourceError(losses[0] if losses else "it lists no job")

    beside = (
        os.path.dirname(os.path.abspath(file.location)) if os.path.isfile(file.location) else None
    )
    reader = _JobReader(file.location, OutputFinder(beside, jobs.clock.is_local))
    for attempts in jobs.drain():
        reader.add(attempts)
    result = reader.result()
    for container in result.containers:
        container.times_are_local = jobs.clock.is_local
    losses += filter(None, [reader.missing_use(table.first_layout.names)])
    result.problems.extend(Problem(f"{file.location}: {loss}", is_minor=True) for loss in losses)
    return result


def _blocks(chunks: Iterable[bytes], top: Dump) -> deque[str]:
    """All the text, in pieces of whole lines. Too many jobs are refused before any is read."""
    blocks: deque[str] = deque()
    rest, size, jobs = b"", 0, 0
    for chunk in as_utf8(chunks):
        if (size := size + len(chunk)) > MAX_DUMP_BYTES:
            raise SourceError(_TOO_LARGE)
        lines, line_end, rest = (rest + chunk).rpartition(b"\n")
        if line_end:
            blocks.append(lines.decode(errors="replace"))
            jobs += top.first_layout.count_jobs(blocks[-1])
        elif len(rest) > _LONGEST_LINE:
            raise SourceError(f"it has a line of over {_LONGEST_LINE // MIB} MiB")
        if jobs > MAX_JOBS:
            raise SourceError(TOO_MANY)
    blocks.append(rest.decode(errors="replace").rstrip("\0\x1a"))
    return blocks


def _lines(blocks: deque[str]) -> Iterator[str]:
    while blocks:  # each is let go as the jobs in it take its place
        block = blocks.popleft()
        if "\r" in block:
            block = block.removesuffix("\r").replace("\r\n", "\n").replace("\r", "\n")
        yield from block.split("\n")


def _losses(table: Dump, jobs: Jobs) -> Iterator[str]:
    if table.damaged:
        more = len(table.damaged) - 1
        others = f", with {count(more, 'other')}" if more else ""
        yield f"line {table.damaged[0]:,} is cut short or damaged, and is left out{others}"
    if jobs.strays:
        yield (
            f"it has steps of job {next(iter(jobs.strays))} without the job's own row, which has "
            f"the request: use {COMMAND}"
        )
    if jobs.unreadable_cell:
        yield f"values such as {clean(jobs.unreadable_cell)[:40]!r} can't be read, and are left out"


class _JobReader:
    """Makes containers of jobs, and looks at the files of the few for which those matter."""

    def __init__(self, location: str, outputs: OutputFinder) -> None:
        self._location, self._outputs = location, outputs
        self._result = ReadResult()
        self._submissions: dict[tuple[object, ...], Submission] = {}
        self._has_steps = self._lacks_columns = False

    def add(self, attempts: list[Job]) -> None:
        """Add the attempts of one job."""
        attempts.sort(key=lambda job: job.submit or job.start or 0)
        for number, job in enumerate(attempts, 1):
            memory = memory_of(job)
            container = container_of(job, memory, self._location)
            container.attempt = number
            self._result.containers.append(container)
            self._has_steps |= bool(job.steps)
            self._lacks_columns |= memory.lacks_columns
            is_overwritten = any(later.has_started for later in attempts[number:])
            self._add_own_files(container, job, is_overwritten)

    def _add_own_files(self, container: Container, job: Job, is_overwritten: bool) -> None:
        # Jobs that are alike have one script, which is read for the first of them.
        line = "" if container.array_index is None else job.submit_line  # a rerun repeats it
        key = container.step, job.user, container.work_folder, job.cores, job.ram_bytes, line
        if key not in self._submissions:
            self._submissions[key] = submission_of(job)
        submission = self._submissions[key]
        _add_terms(container, submission)
        if job.has_started and (container.outcome in UNSUCCESSFUL or container.cause_kind):
            own = submission if job.submit_line == submission.line else submission_of(job)
            output = Output() if is_overwritten else self._outputs.find(job, own.options)
            self._result.facts.append(_facts(container, job, output, own.command))

    def result(self) -> ReadResult:
        """The containers, and the facts on those that are to be diagnosed."""
        return self._result

    def missing_use(self, columns: frozenset[str]) -> str | None:
        """What the dump lacks of its jobs' use, and how to get it."""
        ended = [
            container
            for container in self._result.containers
            if container.outcome not in UNFINISHED and container.run_seconds != 0
            if container.run_seconds or container.exit_code is not None
        ]
        missing = [name for name, any_of in _USE_COLUMNS.items() if columns.isdisjoint(any_of)]
        if not ended:
            return None
        if missing:
            return f"it lacks {listed(missing)}, so that use is unknown: use {COMMAND}"
        if not self._has_steps:
            return f"it has no rows of steps, as with -X, so all use is unknown: use {COMMAND}"
        if not any(job.memory_floor_bytes or job.memory_peak_bytes for job in ended):
            longest = max(job.run_seconds or 0 for job in ended)
            is_polled = longest >= LEAST_POLLS * USUAL_POLL_SECONDS
            return "no job has a MaxRSS, so its site may gather no use" if is_polled else None
        if self._lacks_columns:
            absent = [name for name in _SUMMING_COLUMNS if name.lower() not in columns]
            return (
                f"without {listed(absent or _SUMMING_COLUMNS)}, the memory of jobs with several "
                f"tasks or steps is unknown: use {COMMAND}"
            )
        return None


def _add_terms(container: Container, submission: Submission) -> None:
    """How the request was put, which the record no longer shows."""
    options = submission.options
    container.script, container.memory_options = submission.script_name, submission.memory_options
    if container.ram_per_core is None and not options.keys().isdisjoint(["mem", "mem-per-cpu"]):
        container.ram_per_core = "mem" not in options
    container.ram_per_gpu = "mem-per-gpu" in options and container.gpu_requested is not None
    container.submitted_with = submission.repeatable
    tasks = [options.get(name, "1") for name in ("ntasks", "ntasks-per-node")]
    takes_whole_nodes = "exclusive" in options
    if tasks != ["1", "1"] or takes_whole_nodes or "cpus-per-gpu" in options:
        container.cores_are_fixed = True
    if takes_whole_nodes:
        container.ram_is_fixed = True


def _facts(container: Container, job: Job, output: Output, command: tuple[str, ...]) -> Facts:
    errors, others = (output.stderr, output.stdout) if output.stderr else (output.stdout, None)
    container.location = errors or container.location
    doubt = None
    if container.outcome == "failed" and job.exit_status and not job.exit_status[1]:
        code, doubt = restored_exit_code(job.exit_status[0], partial(last_lines, errors))
        container.exit_code, container.signal = code or None, signal_of(code)
    return Facts(
        container=container,
        stderr=partial(last_lines, errors),
        stdout=partial(last_lines, others),
        runner_error=doubt,
        command=command,
        is_watched_to_its_end=True,  # Slurm itself says when it kills for memory
    )
