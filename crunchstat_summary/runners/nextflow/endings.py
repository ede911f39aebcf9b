"""What Nextflow's own records say of how a task ended. Why it failed is left to the diagnosis."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property

from ...diagnose.exits import Ending, exit_in_words
from ...units import END_OF_TIME, duration
from ...untrusted import clean
from .fields import Task
from .retries import Attempts

_STOP_EXIT_CODES = (130, 143)  # SIGINT and SIGTERM
_TIME_WARNING_EXIT_CODE = 140  # SIGUSR2, which a scheduler sends shortly before the limit
_TIME_WARNING_SECONDS = 90
_NEAR_TIME_LIMIT_SHARE = 0.98
_WINDING_DOWN = timedelta(minutes=2)  # from a fatal failure to the last that a run does
_CLOCK_SLACK = timedelta(seconds=2)
_CANCELLED = Ending("cancelled", "the run ended before it did")
_BY_STATUS = {
    "COMPLETED": Ending("succeeded"),
    "CACHED": Ending("succeeded"),
    "ABORTED": _CANCELLED,
    "RUNNING": Ending("running"),
    **dict.fromkeys(["NEW", "SUBMITTED"], Ending("waiting")),
}
_GOOGLE_EXIT_CODES = range(50_000, 51_000)
_BY_GOOGLE_EXIT_CODE = {
    50_001: Ending("preempted", "Google Batch took its spot machine back"),
    50_005: Ending("timed_out", "it reached its time limit on Google Batch"),
}

_ONLY_FAILED = re.compile(r"terminated (?:with an error exit status|for an unknown reason)")
# What Nextflow's complaint about a task says of it. A group's text takes the place of the braces.
_BY_COMPLAINT = {
    r"Missing output file\(s\) `(.+?)`": Ending("failed", "it didn't write its output {}", "other"),
    r"Missing (?:value|environment variable)": Ending("failed", "it left an output unset", "other"),
    r"Failed to submit process|Error submitting process": Ending(
        "failed", "the scheduler refused the job", "other"
    ),
    r"Failed to pull \w+ image": Ending("failed", "its container image could not be had", "image"),
    r"Failed to create (Conda|Spack) environment": Ending(
        "failed", "its {} environment could not be made", "other"
    ),
    r"Process requirement exceeds? available (\w+ -- req: [\w., ]+; avail: [\w., ]+)": Ending(
        "failed", "it asks for more than the machine has: {}", "other"
    ),
    r"[Pp]rocess (?:`.*` )?exceeded running time limit \(([\w. ]+)\)": Ending(
        "timed_out", "it reached its time limit of {}"
    ),
    r"Job attempt duration exceeded timeout": Ending("timed_out", "it reached its time limit"),
    r"Host EC2 \(instance \S+\) terminated|Spot Preemption": Ending(
        "preempted", "the cloud took its machine back"
    ),
}


class RunEnd:
    """What a run's other tasks show of a failed one: that it was cancelled, or was ignored."""

    def __init__(self, rows: Sequence[Task], requests: Sequence[Attempts]) -> None:
        self._rows, self._requests = rows, requests

    def went_on_without(self, task: Task) -> bool:
        """Whether a last attempt's failure was ignored. A run that is ending submits nothing."""
        if task.status != "FAILED":
            return False
        if task.error_action:
            return task.error_action == "IGNORE"
        ended_at, last = task.finished_at(), self._last_submitted
        return bool(ended_at and last and last > ended_at + _WINDING_DOWN)

    def cancelled(self, task: Task) -> bool:
        """Whether a task was told to stop because another had failed."""
        if task.exit_code not in _STOP_EXIT_CODES or task.error_action in ("RETRY", "IGNORE"):
            return False
        fatal = self._fatal
        if not fatal or fatal is task or (task.time_limit and _may_be_out_of_time(task)):
            return False
        failed_at, ended_at = fatal.finished_at(), task.finished_at()
        if failed_at and ended_at:
            return -_CLOCK_SLACK <= ended_at - failed_at <= _WINDING_DOWN
        return self._places[id(task)] > self._places[id(fatal)]

    @cached_property
    def _last_submitted(self) -> datetime | None:
        return max(filter(None, (task.submitted_at for task in self._rows)), default=None)

    @cached_property
    def _places(self) -> dict[int, int]:
        """A row is written when its task ends, so their order stands in for missing times."""
        return {id(task): place for place, task in enumerate(self._rows)}

    @cached_property
    def _fatal(self) -> Task | None:
        """The failure at which Nextflow stopped the other tasks."""

        def is_fatal(task: Task) -> bool:
            if task.status != "FAILED" or task.error_action:
                return task.error_action == "TERMINATE"
            return task.exit_code not in _STOP_EXIT_CODES and not self.went_on_without(task)

        failures = filter(is_fatal, (attempts[-1] for attempts in self._requests))
        return min(
            failures,
            key=lambda task: (task.finished_at() or END_OF_TIME, self._places[id(task)]),
            default=None,
        )


def recorded_ending(task: Task, retry: Task | None, run_end: RunEnd) -> Ending:
    """What its status says, and an exit code that has a meaning of its own in Nextflow."""
    if ending := _BY_STATUS.get(task.status or ""):
        return ending
    exit_code = task.exit_code
    if task.status != "FAILED" and not exit_code:
        return Ending("unknown" if exit_code is None else "succeeded")
    if exit_code is not None and exit_code in _GOOGLE_EXIT_CODES:
        unexplained = Ending("failed", f"Google Batch ended it, with its code {exit_code}", "other")
        return _BY_GOOGLE_EXIT_CODE.get(exit_code, unexplained)
    if task.complaint and (ending := _ending_by_complaint(task.complaint)):
        return ending
    if retry and task.attempt and retry.attempt == task.attempt:
        return Ending("preempted", "its machine was lost, and Nextflow ran it again")
    if not retry and run_end.cancelled(task):
        return _CANCELLED
    if task.complaint and is_news(task.complaint):
        if exit_code == 0:
            return Ending("failed", "it exited 0, but Nextflow could not take its outputs", "other")
        if exit_code is None and not task.hash and task.realtime is None:
            return Ending("failed", "Nextflow could not prepare it", "other")
    if exit_code == 0:
        return Ending("failed", "it exited 0, so an output was probably missing", "other")
    if exit_code == _TIME_WARNING_EXIT_CODE and _may_be_out_of_time(task):
        limit = f" of {duration(task.time_limit)}" if task.time_limit else ""
        exited = exit_in_words(exit_code)
        return Ending("timed_out", f"it reached its time limit{limit}, with {exited}")
    return Ending("failed")


def is_news(complaint: str) -> bool:
    """Whether Nextflow's complaint says more than that the task failed, or than its ending does."""
    return not _ONLY_FAILED.search(complaint) and not _ending_by_complaint(complaint)


def _ending_by_complaint(complaint: str) -> Ending | None:
    for pattern, ending in _BY_COMPLAINT.items():
        if found := re.search(pattern, complaint):
            return ending._replace(cause=clean((ending.cause or "").format(*found.groups())))
    return None


def _may_be_out_of_time(task: Task) -> bool:
    if task.time_limit is None or task.realtime is None:
        return True
    return task.realtime + _TIME_WARNING_SECONDS >= _NEAR_TIME_LIMIT_SHARE * task.time_limit
