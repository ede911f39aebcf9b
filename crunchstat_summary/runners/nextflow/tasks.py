"""Nextflow's tasks as containers: which is a retry of which, and how each ended."""

from collections import deque
from collections.abc import Sequence
from datetime import datetime, timedelta

from ...diagnose.exits import Ending, exit_in_words, signal_of
from ...diagnose.facts import Facts
from ...model.arithmetic import product, rounded, seconds_between
from ...model.container import Container
from ...model.groups import grouped
from ...units import duration
from ...untrusted import clean
from .fields import Task
from .tags import replace_tags_with_samples

_TIME_WARNING_EXIT_CODE = 140  # SIGUSR2, which a scheduler sends shortly before the limit
_TIME_WARNING_SECONDS = 90
_NEAR_TIME_LIMIT_SHARE = 0.98
_CLOCK_SLACK = timedelta(seconds=2)
_LEAST_CPU_SECONDS = 1  # the mean CPU use of a shorter task means nothing
_LEAST_SAMPLED_SECONDS = 5  # memory is sampled once a second at first
_ENDINGS = {
    "COMPLETED": Ending("succeeded"),
    "CACHED": Ending("succeeded"),
    "ABORTED": Ending("cancelled", "the run ended before it did"),
    "RUNNING": Ending("running"),
    **dict.fromkeys(["NEW", "SUBMITTED"], Ending("waiting")),
}


def containers_of(tasks: Sequence[Task], location: str) -> tuple[list[Container], list[Facts]]:
    """A container for each task, and the facts on those that failed. The file is their run."""
    if all(task.number is not None for task in tasks):
        tasks = sorted(tasks, key=lambda task: task.number or 0)
    pipelines = {task.process.partition(":")[0] if ":" in task.process else None for task in tasks}
    workflow = pipelines.pop() if len(pipelines) == 1 else None

    containers, facts = [], []
    for process in grouped(tasks, lambda task: task.process).values():
        for namesakes in grouped(process, lambda task: task.name).values():
            for namesake, attempts in enumerate(_requests(namesakes), 1):
                made = [_container(task, _recorded_ending(task)) for task in attempts]
                for number, (task, container) in enumerate(zip(attempts, made, strict=True), 1):
                    container.attempt, container.namesake = task.attempt or number, namesake
                    container.sample = task.tag
                    container.location = container.run = location
                    container.workflow = workflow
                    if container.outcome == "failed":
                        last_retry = None if container is made[-1] else made[-1]
                        facts.append(Facts(container=container, last_retry=last_retry))
                containers += made
    replace_tags_with_samples(containers)
    return containers, facts


def _requests(namesakes: Sequence[Task]) -> list[list[Task]]:
    """Tasks of one name are a failure and its retries, or else shards that share a tag."""
    requests: list[list[Task]] = []
    failed: dict[int | None, deque[list[Task]]] = {}  # by the attempt that would follow
    for task in namesakes:
        waiting = failed.get(task.attempt)
        if waiting and (task.attempt or _may_follow(task, waiting[0][-1])):
            attempts = waiting.popleft()
        else:
            requests.append(attempts := [])
        attempts.append(task)
        if task.status == "FAILED":
            failed.setdefault(task.attempt and task.attempt + 1, deque()).append(attempts)
    return requests


def _may_follow(task: Task, failure: Task) -> bool:
    ended_at = _finished_at(failure)
    return not ended_at or not task.submitted_at or task.submitted_at >= ended_at - _CLOCK_SLACK


def _finished_at(task: Task) -> datetime | None:
    return task.completed_at or _after(task.submitted_at, task.duration)


def _after(moment: datetime | None, seconds: float | None) -> datetime | None:
    return None if not moment or seconds is None else moment + timedelta(seconds=seconds)


def _wait_seconds(task: Task) -> float | None:
    if task.started_at or task.duration is None or task.realtime is None:
        return seconds_between(task.submitted_at, task.started_at)
    return round(max(task.duration - task.realtime, 0), 3)


def _container(task: Task, ending: Ending) -> Container:
    seconds, wait_seconds = task.realtime, _wait_seconds(task)
    if seconds is None:
        seconds = seconds_between(task.started_at, task.completed_at)
    is_lengthy = seconds is None or seconds >= _LEAST_CPU_SECONDS
    queue = task.queue and clean(task.queue)
    return Container(
        name=task.name,
        step=task.process,
        step_is_given=True,
        origin="row",
        engine="nextflow",
        uuid=task.hash and clean(task.hash),
        host=task.host and clean(task.host),
        queue=queue or "default",
        state=task.status,
        exit_code=task.exit_code,
        signal=signal_of(task.exit_code),
        outcome=ending.outcome,
        cause=ending.cause,
        cause_kind=ending.kind,
        reused=task.status == "CACHED",
        partial=bool(task.unreadable),
        warnings=[
            f"the {column} of {clean(task.name)} can't be read" for column in task.unreadable
        ],
        queued_at=task.submitted_at,
        started_at=task.started_at or _after(task.submitted_at, wait_seconds),
        finished_at=_finished_at(task),
        times_are_local=task.has_local_times,
        wait_seconds=wait_seconds,
        run_seconds=seconds,
        run_is_estimate=None if seconds is None else False,
        measured_to_exit=(seconds or 0) >= _LEAST_SAMPLED_SECONDS,
        cpu_seconds=rounded(product(task.cores_used, seconds)),
        cpu_mean_cores=task.cores_used if is_lengthy else None,
        memory_peak_bytes=task.peak,
        memory_floor_bytes=task.peak,
        memory_includes_cache=False if task.peak else None,
        memory_rounding_bytes=task.peak_rounding,
        disk_read_bytes=task.read_bytes,
        disk_write_bytes=task.write_bytes,
        vcpus_requested=task.cpus,
        ram_requested_bytes=task.memory,
        time_limit_seconds=round(task.time_limit or 0) or None,
    )


def _recorded_ending(task: Task) -> Ending:
    """What its status says, and an exit code that has a meaning of its own in Nextflow."""
    if ending := _ENDINGS.get(task.status or ""):
        return ending
    if task.status != "FAILED" and not task.exit_code:
        return Ending("unknown" if task.exit_code is None else "succeeded")
    if task.exit_code == 0:
        return Ending("failed", "it exited 0, so an output was probably missing", "other")
    if task.exit_code == _TIME_WARNING_EXIT_CODE and _may_be_out_of_time(task):
        limit = f" of {duration(task.time_limit)}" if task.time_limit else ""
        exited = exit_in_words(task.exit_code)
        return Ending("timed_out", f"it reached its time limit{limit}, with {exited}")
    return Ending("failed")


def _may_be_out_of_time(task: Task) -> bool:
    if task.time_limit is None or task.realtime is None:
        return True
    return task.realtime + _TIME_WARNING_SECONDS >= _NEAR_TIME_LIMIT_SHARE * task.time_limit
