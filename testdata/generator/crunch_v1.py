"""The single log of a Crunch v1 job, with its tasks interleaved."""

from __future__ import annotations

import heapq
import json
from collections.abc import Iterator, Sequence
from operator import itemgetter

from .attempt import Attempt, made_up_uuid
from .clock import SECOND, calendar, nanoseconds
from .instances import MiB
from .logs import stat_entries

JOB_UUID = "zzzzz-8i9sb-000000000000001"
PID = 28005


def _task_messages(number: int, tries: Sequence[Attempt]) -> Iterator[tuple[int, str]]:
    for count, attempt in enumerate(tries, 1):
        start = nanoseconds(attempt.start)
        yield start, f"{number} job_task {made_up_uuid('ot0gb', number)}"
        yield start, f"{number} child {PID + 1 + number} started on {attempt.host}.1"
        # A v1 task has no set-up or upload of its own, and its mount no `fuseop` lines.
        for instant, messages in stat_entries(attempt.but(setup=0, upload=0, fuse_ops=())):
            for message in messages:
                yield instant, f"{number} stderr crunchstat: {message.removeprefix('crunchstat: ')}"
        kind = "permanent" if count == len(tries) else "temporary"
        result = "success in" if attempt.exit_status == 0 else f"failure (#{count}, {kind}) after"
        end = nanoseconds(attempt.start, attempt.seconds)
        yield end, f"{number} {result} {attempt.seconds:.0f} seconds"


def job_lines(*tasks: Attempt | Sequence[Attempt], uuid: str = JOB_UUID) -> Iterator[str]:
    """Each task is an attempt, or a sequence of its tries. The first sets the job's request."""
    tries = [[task] if isinstance(task, Attempt) else task for task in tasks]
    first = tries[0][0]
    constraints = {"min_ram_mb_per_node": first.ram // MiB, "min_cores_per_node": first.vcpus}

    def line(instant: int, message: str) -> str:
        return f"{calendar(instant // SECOND, '%Y-%m-%d_%H:%M:%S')} {uuid} {PID} {message}\n"

    instant = nanoseconds(min(task[0].start for task in tries))
    yield line(instant, " start")
    yield line(instant, f" runtime_constraints {json.dumps(constraints, separators=(',', ':'))}")
    streams = [_task_messages(number, task) for number, task in enumerate(tries)]
    for instant, message in heapq.merge(*streams, key=itemgetter(0)):
        yield line(instant, message)
    yield line(instant, " release job allocation")
