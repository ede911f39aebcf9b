"""Nextflow's tasks as containers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...diagnose.exits import Ending, signal_of
from ...model.arithmetic import product, rounded, seconds_between
from ...model.container import Container
from ...model.groups import grouped
from ...untrusted import clean
from .endings import RunEnd, recorded_ending
from .fields import DATES, Task, after
from .readings import LEAST_SAMPLED_SECONDS, Readings, believable, usual_cores
from .retries import requests_of

_LEAST_CPU_SECONDS = 1  # the mean CPU use of a shorter task means nothing


class TaskAttempt(NamedTuple):
    """A task, its container, and that of the final attempt at its work if that is another."""

    task: Task
    container: Container
    last_retry: Container | None


def attempts_of(tasks: Sequence[Task]) -> Iterator[TaskAttempt]:
    """A container for each task of one run. Its `sample` is still its tag."""
    requests = requests_of(tasks)
    run_end = RunEnd(tasks, requests)
    for process in grouped(requests, lambda attempts: attempts[0].process).values():
        cores = usual_cores([task for attempts in process for task in attempts])
        for namesakes in grouped(process, lambda attempts: attempts[0].name).values():
            for namesake, attempts in enumerate(namesakes, 1):
                made = _attempts(attempts, run_end, cores)
                for task, container in zip(attempts, made, strict=True):
                    container.namesake = namesake
                    yield TaskAttempt(task, container, None if container is made[-1] else made[-1])


def _attempts(attempts: Sequence[Task], run_end: RunEnd, cores: float | None) -> list[Container]:
    """The containers of one request. Their numbers rise even where Nextflow's `attempt` stays."""
    containers: list[Container] = []
    number = 0
    for task, retry in zip(attempts, [*attempts[1:], None], strict=True):
        container = _container(task, recorded_ending(task, retry, run_end))
        _add_request(container, task)
        _add_times(container, task)
        _add_use(container, task, believable(task, cores))
        container.attempt = number = max(task.attempt or 1, number + 1)
        container.failure_is_ignored = not retry and run_end.went_on_without(task)
        containers.append(container)
    return containers


def _wait_seconds(task: Task) -> float | None:
    if task.started_at or task.duration is None or task.realtime is None:
        return seconds_between(task.submitted_at, task.started_at)
    return round(max(task.duration - task.realtime, 0), 3)


def _container(task: Task, ending: Ending) -> Container:
    container = Container(
        name=task.name,
        step=task.process,
        sample=task.tag,
        step_is_given=True,
        origin="row",
        engine="nextflow",
        uuid=task.hash and clean(task.hash),
        state=task.status,
        exit_code=task.exit_code,
        signal=signal_of(task.exit_code),
        outcome=ending.outcome,
        cause=ending.cause,
        cause_kind=ending.kind,
        reused=task.status == "CACHED",
    )
    for column in task.unreadable:
        if column not in DATES:
            container.partial = True
            container.warnings.append(f"the {column} of {clean(task.name)} can't be read")
    return container


def _add_request(container: Container, task: Task) -> None:
    container.host = task.host and clean(task.host)
    container.queue = clean(task.queue) if task.queue else container.queue
    container.vcpus_requested = task.cpus
    container.ram_requested_bytes = task.memory
    container.ram_is_unlimited = task.has_no_memory_limit
    container.time_limit_seconds = round(task.time_limit or 0) or None


def _add_times(container: Container, task: Task) -> None:
    seconds = task.realtime
    if seconds is None:
        seconds = seconds_between(task.started_at, task.completed_at)
    container.run_seconds = seconds
    container.run_is_estimate = None if seconds is None else task.realtime_is_estimate
    container.wait_seconds = _wait_seconds(task)
    container.queued_at = task.submitted_at
    container.started_at = task.started_at or after(task.submitted_at, container.wait_seconds)
    container.finished_at = task.finished_at()
    container.times_are_local = task.has_local_times


def _add_use(container: Container, task: Task, readings: Readings) -> None:
    seconds = container.run_seconds
    container.measured_to_exit = (seconds or 0) >= LEAST_SAMPLED_SECONDS
    container.discarded_readings += readings.discarded
    container.cpu_seconds = rounded(product(readings.cores, seconds))
    if seconds is None or seconds >= _LEAST_CPU_SECONDS:
        container.cpu_mean_cores = readings.cores
    if readings.peak:
        container.memory_peak_bytes = container.memory_floor_bytes = readings.peak
        container.memory_includes_cache = False
        container.memory_rounding_bytes = task.peak_rounding
    container.disk_read_bytes = task.read_bytes
    container.disk_write_bytes = task.write_bytes
