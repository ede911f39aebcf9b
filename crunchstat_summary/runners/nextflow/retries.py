"""Which task is a retry of which. Tasks of one name may as well be shards that share a tag."""

from collections import deque
from collections.abc import Sequence
from datetime import timedelta

from ...model.groups import grouped
from .fields import Task

_CLOCK_SLACK = timedelta(seconds=2)
_SLACK_WITHOUT_SECONDS = timedelta(seconds=62)  # a spreadsheet may keep only the minutes

Attempts = list[Task]  # at one piece of work, first to last


def requests_of(tasks: Sequence[Task]) -> list[Attempts]:
    """The attempts at each piece of work in one run."""
    if all(task.number is not None for task in tasks):
        tasks = sorted(tasks, key=lambda task: task.number or 0)
    by_name = grouped(tasks, lambda task: (task.process, task.name))
    return [attempts for namesakes in by_name.values() for attempts in _requests(namesakes)]


def _requests(namesakes: list[Task]) -> list[Attempts]:
    if len(namesakes) == 1:
        return [namesakes]
    requests: list[Attempts] = []
    # By the attempt that would follow, each failure with the request that it ended so far.
    awaited: dict[int | None, deque[tuple[Task, Attempts]]] = {}
    for task, previous in zip(namesakes, [None, *namesakes], strict=False):
        if task.hash and task == previous:  # a refused submission is written twice
            continue
        waiting = awaited.get(task.attempt, deque())
        while waiting and waiting[0][0] is not waiting[0][1][-1]:
            waiting.popleft()  # it has had its retry, under its other number
        if waiting and _may_follow(task, waiting[0][0]):
            attempts = waiting.popleft()[1]
        else:
            attempts = []
            requests.append(attempts)
        attempts.append(task)
        for number in _numbers_of_retry(task):
            awaited.setdefault(number, deque()).append((task, attempts))
    return requests


def _numbers_of_retry(task: Task) -> list[int | None]:
    """The values of `attempt` that its retry may have. The loss of a machine doesn't raise it."""
    if task.status != "FAILED" or task.error_action not in (None, "RETRY"):
        return []
    if task.attempt is None:
        return [None]
    may_be_lost = task.exit_code is None or task.error_action == "RETRY"
    return [task.attempt + 1, task.attempt] if may_be_lost else [task.attempt + 1]


def _may_follow(task: Task, failure: Task) -> bool:
    ended_at, submitted_at = failure.finished_at(), task.submitted_at
    if task.attempt != failure.attempt or not ended_at or not submitted_at:
        return True
    has_seconds = submitted_at.second or submitted_at.microsecond
    return submitted_at >= ended_at - (_CLOCK_SLACK if has_seconds else _SLACK_WITHOUT_SECONDS)
