"""The chain of containers that set a run's wall time."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from ..model.arithmetic import known, rounded, seconds_between, total
from ..model.container import Container
from ..model.groups import RunGroup
from ..model.outcomes import UNSUCCESSFUL
from ..model.workflow import PathStage
from .runs import end_so_far

_CLOCK_SLACK = timedelta(seconds=1)  # between a log's last line and the record of what follows
_MOST_UNEXPLAINED_SHARE = 0.1  # of the wall time, in which an estimated chain has nothing under way


class CriticalPath(NamedTuple):
    """The fields of `Workflow` that are about it."""

    critical_path: list[PathStage]
    critical_path_is_estimate: bool | None = None
    critical_step: str | None = None


class _Work(Struct, frozen=True, gc=False):
    """The attempts at one request, from when it was made until its result was there."""

    attempts: list[Container]
    since: datetime
    until: datetime

    @property
    def last(self) -> Container:
        return self.attempts[-1]


class _Link(NamedTuple):
    """One piece of work that waited for another."""

    before: _Work
    after: _Work
    is_inferred: bool


def critical_path(run: RunGroup) -> CriticalPath:
    """From the last container to end, back through what each one waited for longest.

    There is none where a failure ended the run, or where an estimate would be a mere guess.
    """
    if not run.is_workflow:
        return CriticalPath([])
    works = known(_work(attempts) for attempts in run.requests if not attempts[-1].is_runner)
    works.sort(key=lambda work: work.until)
    if len(works) < 2 or works[-1].last.outcome in UNSUCCESSFUL or not (links := _links(works)):
        return CriticalPath([])
    chain = [links[0].before, *(link.after for link in links)]
    is_estimate = any(link.is_inferred for link in links) or chain[0].last.depends_on is None
    if is_estimate and not _is_credible(links, works):
        return CriticalPath([])

    ready = [chain[0].since, *(work.until for work in chain[:-1])]
    stages = list(map(_stage, chain, ready))
    seconds: Counter[str] = Counter()
    for stage in stages:
        seconds[stage.step] += round(stage.seconds)
    return CriticalPath(stages, is_estimate, seconds.most_common(1)[0][0])


def _work(attempts: list[Container]) -> _Work | None:
    first, last = attempts[0], attempts[-1]
    since = first.requested_at or (None if first.reused else first.queued_at or first.started_at)
    until = since if last.reused else end_so_far(last)
    return _Work(attempts, since, until) if since and until else None


def _links(works: Sequence[_Work]) -> list[_Link]:
    """The links that lead to the last of `works`, which are in order of their ends."""
    has_inputs = any(work.last.depends_on for work in works)
    linked = works if has_inputs else []
    by_uuid = {attempt.uuid: work for work in linked for attempt in work.attempts}
    links: list[_Link] = []
    work, steps, sample = works[-1], set(), None
    while True:
        steps.add(work.last.step)
        sample = work.last.sample or sample
        if producers := known(map(by_uuid.get, work.last.depends_on or ())):
            earlier = (producer for producer in producers if producer.since < work.since)
            before = max(earlier, key=lambda producer: producer.until, default=None)
        else:
            before = _likely_producer(work, works, steps, sample)
        if not before:
            return links[::-1]
        links.append(_Link(before, work, is_inferred=not producers))
        work = before


def _likely_producer(
    work: _Work, works: Sequence[_Work], later_steps: set[str], sample: str | None
) -> _Work | None:
    """The last result before `work` was requested, of an earlier step and of no other sample."""
    place = bisect_right(works, work.since + _CLOCK_SLACK, key=lambda other: other.until)
    for index in reversed(range(place)):
        other, result = works[index], works[index].last
        is_result = not result.reused and result.outcome not in UNSUCCESSFUL
        is_earlier = other.since < work.since and result.step not in later_steps
        if is_result and is_earlier and (not sample or result.sample in (sample, None)):
            return other
    return None


def _is_credible(links: Sequence[_Link], works: Sequence[_Work]) -> bool:
    """Whether a chain that rests on times alone can be what held the run up."""
    inferred = [link for link in links if link.is_inferred]
    start = min(work.since for work in works)
    pauses = [link.after.since - link.before.until for link in inferred]
    unexplained = sum(pauses, links[0].before.since - start)
    if unexplained > _MOST_UNEXPLAINED_SHARE * (works[-1].until - start) or _is_serial(works):
        return False
    sizes = Counter(work.last.step for work in works)

    def may_join_samples(link: _Link) -> bool:
        ends = link.before.last, link.after.last
        # A scheduler that limits how many run at once submits the next when any other ends.
        are_shards = all(end.is_table_row and sizes[end.step] > 1 for end in ends)
        is_nameless = not any(end.sample for end in ends)
        return any(end.sample_is_unknown for end in ends) or (are_shards and is_nameless)

    return not any(map(may_join_samples, inferred))


def _is_serial(works: Sequence[_Work]) -> bool:
    """Whether they ran one at a time, so that every one of them set the wall time."""
    return all(
        (after.last.started_at or after.since) >= before.until - _CLOCK_SLACK
        for before, after in pairwise(work for work in works if not work.last.reused)
    )


def _stage(work: _Work, ready_at: datetime) -> PathStage:
    *earlier, last = work.attempts
    stage = PathStage(
        name=last.name, step=last.step, sample=last.sample, uuid=last.uuid, reused=last.reused
    )
    if last.reused:
        stage.run_seconds = 0.0
    else:
        stage.started_at, stage.run_seconds = last.started_at, last.run_seconds
        stage.setup_seconds = last.setup_seconds
        stage.lost_seconds = total(attempt.billed_seconds() for attempt in earlier)
    whole = seconds_between(ready_at, work.until)
    stage.wait_seconds = None if whole is None else rounded(max(round(whole - stage.seconds, 3), 0))
    return stage
