"""What a task's own files add to its record: its request, its use, its script and its output."""

import re
from collections.abc import Sequence
from functools import cached_property

from ...diagnose.excerpts import lines_of
from ...diagnose.facts import Facts
from ...diagnose.schedulers import find_scheduler_verdict
from ...model.container import Container
from ...units import KIB
from .endings import is_news
from .fatal import Fatal
from .fields import Task, exit_code_of
from .names import EXIT_CODE, JOB_OUTPUT, METRICS, SCRIPT, STDERR, STDOUT, WRAPPER
from .work import TaskFolder
from .wrapper import environment_in, request_in

_NF_CORE_HEAP_SHARE = 0.8  # its modules write -Xmx${(task.memory.mega * 0.8).intValue()}M
_METRICS_FORMAT = "nextflow.trace/v2"
_METRIC = re.compile(r"^([%\w]+)=(\d{1,15})\s*$", re.MULTILINE)
# The shell repeats the whole command of a program that a signal ended.
_ECHOED_COMMAND = re.compile(
    r"(?:: line \d+:|^) +\d+ (?:Killed|Aborted|Terminated|Segmentation fault|Bus error|Done"
    r"|Illegal instruction|Floating point exception|Broken pipe|Exit \d+)"
    r" *(?:\(core dumped\))? +(?:\| )?(?:\w+=\S* )*\S+"
)
_FOLDER_OF_SCRIPT = re.compile(r"^/\S*/(?=\.command\.(?:sh|run): )")
_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)


def completed(task: Task, folder: TaskFolder) -> Task:
    """The task, with what its record lacks and its folder has."""
    request = request_in(_text(folder, WRAPPER))
    task = task._replace(
        cpus=task.cpus or request.cpus,
        memory=task.memory or request.memory,
        has_no_memory_limit=task.has_no_memory_limit and not request.memory,
        time_limit=task.time_limit or request.time_limit,
    )
    if task.status == "RUNNING" and re.fullmatch(r"\d{1,9}\s*", code := _text(folder, EXIT_CODE)):
        # Nextflow didn't live to see it end.
        task = task._replace(
            exit_code=exit_code_of(code), status="FAILED" if int(code) else "COMPLETED"
        )
    return task if task.peak else _with_use(task, _text(folder, METRICS))


def _with_use(task: Task, text: str) -> Task:
    metrics = {key: int(value) for key, value in _METRIC.findall(text)}
    if not text.startswith(_METRICS_FORMAT) or "realtime" not in metrics:
        return task
    return task._replace(
        realtime=metrics["realtime"] / 1000 if metrics["realtime"] < 10**12 else None,
        realtime_is_estimate=False,
        cores_used=metrics["%cpu"] / 1000 if "%cpu" in metrics else None,  # in tenths of a percent
        peak=metrics.get("peak_rss", 0) * KIB or None,
        virtual_peak=metrics.get("peak_vmem", 0) * KIB or None,
        read_bytes=metrics.get("read_bytes"),
        write_bytes=metrics.get("write_bytes"),
    )


def facts_of(
    container: Container,
    task: Task,
    last_retry: Container | None,
    folder: TaskFolder | None,
    fatal: Fatal | None,
) -> Facts:
    """The evidence on a task. `fatal` is Nextflow's account of it, if it ended the run."""
    output = _Output(folder, fatal)
    script = _text(folder, SCRIPT) if folder else ""
    script = _COMMENT.sub("", script or (fatal.script if fatal else "")).replace("\\\n", " ")
    return Facts(
        container=container,
        stderr=output.stderr,
        stdout=output.stdout,
        status_lines=[task.complaint] if task.complaint and is_news(task.complaint) else (),
        command=[script] if script else (),
        environment=environment_in(_text(folder, WRAPPER)) if folder else {},
        usual_heap_share=_NF_CORE_HEAP_SHARE,
        last_retry=last_retry,
    )


class _Output:
    """What a task wrote, from its folder, or else as Nextflow quoted it."""

    def __init__(self, folder: TaskFolder | None, fatal: Fatal | None) -> None:
        self._folder, self._fatal = folder, fatal

    def stderr(self) -> Sequence[str]:
        """Its standard error, and the scheduler's verdict from either end of the job's output."""
        lines = self._stderr or (self._fatal.stderr if self._fatal else ())
        head = self._folder(JOB_OUTPUT).head if self._folder else b""
        for end in (self._job_output, lines_of(lambda: head)):
            if verdict := find_scheduler_verdict(end):
                return _without_commands([*lines, end[verdict[0]]])
        return _without_commands(lines)

    def stdout(self) -> Sequence[str]:
        """What the wrapper wrote around it, as when staging fails, and its standard output."""
        stdout = self._tail(STDOUT) or (self._fatal.stdout if self._fatal else ())
        # LSF copies the wrapper into the job's output, and with it the environment.
        wrapper = _text(self._folder, WRAPPER).splitlines() if self._folder else ()
        known = {line.strip() for line in (*self._stderr, *stdout, *wrapper)}
        own = [line for line in self._job_output if line.strip() not in known]
        return _without_commands([*own, *stdout])

    @cached_property
    def _stderr(self) -> list[str]:
        return self._tail(STDERR)

    @cached_property
    def _job_output(self) -> list[str]:
        return self._tail(JOB_OUTPUT)

    def _tail(self, name: str) -> list[str]:
        tail = self._folder(name).tail if self._folder else b""
        return lines_of(lambda: tail)


def _without_commands(lines: Sequence[str]) -> list[str]:
    """The lines, with only the program's name where the shell repeats a command."""

    def short(line: str) -> str:
        echo = _ECHOED_COMMAND.search(line)
        return _FOLDER_OF_SCRIPT.sub("", line[: echo.end()] if echo else line)

    return list(map(short, lines))


def _text(folder: TaskFolder, name: str) -> str:
    return folder(name).head.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
