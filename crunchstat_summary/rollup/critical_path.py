"""The chain of containers that set a run's wall time."""

from bisect import bisect_right
from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from ..model.arithmetic import known, rounded, seconds_between, total
from ..model.container import Container
from ..model.groups import RunGroup
from ..model.workflow import PathStage
from .runs import end_so_far

_CLOCK_SLACK = timedelta(seconds=1)  # between a log's last line and the record of what follows


class CriticalPath(NamedTuple):
    """The fields of `Workflow` that are about it."""

    critical_path: list[PathStage]
    critical_path_is_estimate: bool | None = None
    critical_step: str | None = None


class _Work(NamedTuple):
    """The attempts at one request, from when it was made until its result was there."""

    attempts: list[Container]
    since: datetime
    until: datetime


def critical_path(run: RunGroup) -> CriticalPath:
    """From the last container to end, back through what each one waited for longest."""
    works = known(_work(attempts) for attempts in run.requests if not attempts[-1].is_runner)
    works.sort(key=lambda work: work.until)
    if len(works) < 2:
        return CriticalPath([])
    by_uuid = {one.uuid: work for work in works for one in work.attempts if one.uuid}
    ran = [work for work in works if not work.attempts[-1].reused]

    chain, is_estimate = [works[-1]], False
    while True:
        work, depends_on = chain[-1], chain[-1].attempts[-1].depends_on
        producers = [by_uuid[uuid] for uuid in depends_on or () if uuid in by_uuid]
        if not producers:  # the last to end before it was requested may be what it waited for
            place = bisect_right(ran, work.since + _CLOCK_SLACK, key=lambda one: one.until)
            producers = ran[max(place - 2, 0) : place]
        if not (earlier := [one for one in producers if one.since < work.since]):
            break
        is_estimate |= not depends_on
        chain.append(max(earlier, key=lambda one: one.until))

    chain.reverse()
    ready = [chain[0].since, *(work.until for work in chain[:-1])]
    stages = list(map(_stage, chain, ready))
    seconds: Counter[str] = Counter()
    for stage in stages:
        seconds[stage.step] += round(stage.seconds)
    is_estimate |= chain[0].attempts[-1].depends_on is None
    return CriticalPath(stages, is_estimate, seconds.most_common(1)[0][0])


def _work(attempts: list[Container]) -> _Work | None:
    first, last = attempts[0], attempts[-1]
    since = first.requested_at or (None if first.reused else first.queued_at or first.started_at)
    until = since if last.reused else end_so_far(last)
    return _Work(attempts, since, until) if since and until else None


def _stage(work: _Work, ready_at: datetime) -> PathStage:
    *earlier, last = work.attempts
    stage = PathStage(name=last.name, step=last.step, uuid=last.uuid, reused=last.reused)
    if last.reused:
        stage.run_seconds = 0.0
    else:
        stage.started_at, stage.run_seconds = last.started_at, last.run_seconds
        stage.setup_seconds = last.setup_seconds
        stage.lost_seconds = total(one.billed_seconds() for one in earlier)
    whole = seconds_between(ready_at, work.until)
    stage.wait_seconds = None if whole is None else rounded(max(round(whole - stage.seconds, 3), 0))
    return stage
