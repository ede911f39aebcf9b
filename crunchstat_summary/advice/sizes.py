"""Group a step's containers by the size that they requested."""

from collections.abc import Callable, Sequence
from functools import cached_property

from ..model.arithmetic import known
from ..model.container import Container
from ..model.groups import grouped
from ..model.outcomes import FAILURES
from ..model.resources import Resource
from ..units import END_OF_TIME
from . import thresholds
from .history import History, asked_at, is_submitted_alone, may_have_redone, work_of
from .signs import is_fully_measured, lacked_memory, requested

Size = tuple[int | None, int | None]  # cores and RAM


class SizeGroup:
    """The containers of a step that ask for the same cores and RAM, and what else bears on those.

    `latest` are the first attempts that show the present request. `members` are all that asked for
    it, in any run, with their retries. `earlier` asked for something else, or are the baseline's.
    """

    def __init__(self, history: History, latest: list[Container], varies_by_input: bool) -> None:
        self.history, self.latest, self.varies_by_input = history, latest, varies_by_input
        self.first = latest[0]
        self.members: list[Container] = []
        self.earlier: list[Container] = []

    @cached_property
    def evidence(self) -> list[Container]:
        """Every container that says something of what this size needs."""
        return self.members + self.earlier

    @cached_property
    def request(self) -> dict[Resource, int | None]:
        """What it asks for now."""
        request = {resource: requested(self.first, resource) for resource in Resource}
        request[Resource.TMP] = max(
            known(container.tmp_requested_bytes for container in self.latest), default=None
        )
        request[Resource.TIME] = max(
            known(container.time_limit_seconds for container in self.latest), default=None
        )
        return request

    @cached_property
    def fully_measured(self) -> list[Container]:
        """The containers that can argue for less."""
        return list(filter(is_fully_measured, self.evidence))

    @cached_property
    def troubled(self) -> list[Container]:
        """The containers that didn't simply succeed."""
        return [
            container
            for container in self.evidence
            if container.outcome != "succeeded" or container.cause_kind or container.paging
        ]

    @cached_property
    def out_of_memory(self) -> list[Container]:
        """The containers that lacked memory, under any request."""
        return list(filter(lacked_memory, self.troubled))

    @cached_property
    def spared(self) -> set[Container]:
        """The containers whose work a retry finished: enough RAM would have saved their cost."""
        return {killed for killed in self.out_of_memory if _was_finished_by_larger_retry(killed)}

    @cached_property
    def runs(self) -> int:
        """The number of runs that its members are in."""
        return len({member.run for member in self.members if not member.is_standalone})

    def highest(self, figure: Callable[[Container], int | None]) -> int | None:
        """The most that any of its evidence has of a figure."""
        return max(known(map(figure, self.evidence)), default=None)

    def successor(self, failed: Container) -> Container | None:
        """The container that finished a failed one's work: its retry, or one of another run."""
        retry = failed.last_retry()
        if retry and retry.outcome == "succeeded":
            return retry
        others = [
            container
            for container in self._successes.get(work_of(failed), ())
            if may_have_redone(container, failed)
        ]
        if not failed.ram_requested_bytes and failed.run:
            # It may have had more than an earlier success used, and have outgrown that.
            place = self._run_places.get(failed.run, -1)
            others = [done for done in others if self._run_places.get(done.run, -1) > place]
        return max(others, key=lambda done: done.memory_peak_bytes or 0, default=None)

    def is_mended(self, failed: Container, resource: Resource) -> bool:
        """Whether the step has asked for more since, and that was enough for the same work."""
        had, now = requested(failed, resource), self.request[resource]
        if not had or not now or had >= now:
            return False
        if failed.sample or failed.step_is_given:
            successes = self._successes.get(work_of(failed), ())
        else:
            successes = [member for member in self.members if member.outcome == "succeeded"]
        return any(had < (requested(done, resource) or 0) <= now for done in successes)

    @cached_property
    def first_attempt_peaks(self) -> dict[str | None, int]:
        """For each run, the highest peak of a container that succeeded without a retry."""
        at_once = (done for done in self.fully_measured if done.attempt == 1)
        runs = grouped(at_once, lambda done: done.run)
        return {run: max(done.memory_peak_bytes or 0 for done in runs[run]) for run in runs}

    @cached_property
    def _run_places(self) -> dict[str | None, int]:
        return {run[0].run: place for place, run in enumerate(self.history.runs)}

    @cached_property
    def _successes(self) -> dict[str, list[Container]]:
        done = (
            container
            for container in self.evidence
            if container.outcome == "succeeded" and not container.cause_kind
        )
        # Of those that ran alike, the one with the highest peak speaks for all.
        alike = grouped(
            done,
            lambda container: (
                work_of(container),
                container.run,
                *(requested(container, r) for r in Resource),
            ),
        )
        highest = (
            max(some, key=lambda container: container.memory_peak_bytes or 0)
            for some in alike.values()
        )
        return grouped(highest, work_of)


def _was_finished_by_larger_retry(killed: Container) -> bool:
    retry = killed.last_retry()
    had_more = retry and (retry.ram_requested_bytes or 0) > (killed.ram_requested_bytes or 0)
    return bool(retry and had_more and retry.outcome == "succeeded")


def size_groups(history: History, as_one_after_trouble: bool = False) -> list[SizeGroup]:
    """A group for each size that the step asks for now, most RAM first.

    With `as_one_after_trouble`, several sizes are joined under the largest if any was too small.
    """
    retries = {container.retry for container in history.containers if container.retry}
    sizes = _present_sizes(history, retries)
    if as_one_after_trouble and len(sizes) > 1 and any(map(_had_trouble, sizes.values())):
        sizes = dict([max(sizes.items(), key=lambda item: _order(item[0]))])
    varies = len(sizes) > 1 or _varies_in_temp_space(next(iter(sizes.values())))
    groups = {size: SizeGroup(history, sizes[size], varies) for size in _worth_advice(sizes)}

    largest = next(iter(groups.values()))
    by_work = (
        {work_of(container): group for group in groups.values() for container in group.latest}
        if varies
        else {}
    )
    for container in history.containers:
        if container in retries:
            continue
        group = groups.get(_size(container))
        place = group.members if group else by_work.get(work_of(container), largest).earlier
        attempt: Container | None = container
        while attempt:  # a retry stays with the size that failed
            place.append(attempt)
            attempt = attempt.retry
    for container in history.baseline:
        (groups.get(_size(container)) or by_work.get(work_of(container), largest)).earlier.append(
            container
        )
    return list(groups.values())


def _size(container: Container) -> Size:
    return container.vcpus_requested, container.ram_requested_bytes


def _order(size: Size) -> tuple[int, int]:
    return size[1] or 0, size[0] or 0


def _had_trouble(first_attempts: Sequence[Container]) -> bool:
    return any(lacked_memory(first) or first.outcome == "timed_out" for first in first_attempts)


def _varies_in_temp_space(first_attempts: Sequence[Container]) -> bool:
    return len({first.tmp_requested_bytes for first in first_attempts if not first.reused}) > 1


def _present_sizes(history: History, retries: set[Container]) -> dict[Size, list[Container]]:
    """The latest first attempts, by size. Reused containers and retries keep older requests."""
    runs = [
        [
            container
            for container in run
            if container.attempt == 1 and not container.reused and container not in retries
        ]
        for run in history.runs
    ]
    runs = [run for run in runs if run]
    if not runs:
        originals = [container for container in history.containers if container not in retries]
        return _only_newest([first for first in originals if first.attempt == 1] or originals)
    if is_submitted_alone(runs[-1][0]):
        return _by_size(_in_the_queue_last(runs[-1]))
    latest = _without_redone(_by_size(runs[-1]), runs[-1][0].run, history)
    # A run of a few inputs may show only some of the sizes that an expression gives.
    for earlier in map(_by_size, reversed(runs[:-1])):
        if len(earlier) > len(latest) and latest.keys() < earlier.keys():
            return earlier | latest
        if earlier.keys() != latest.keys():
            break
    return latest


def _without_redone(
    sizes: dict[Size, list[Container]], run: str | None, history: History
) -> dict[Size, list[Container]]:
    """Work that failed before may have been given more by hand, which is a retry of a kind."""
    if len(sizes) == 1:
        return sizes
    before = [
        container for container in history.containers if container.run != run
    ] + history.baseline
    failed_at = {
        work_of(container): _size(container)
        for container in before
        if container.outcome in FAILURES
    }
    return {
        size: alike
        for size, alike in sizes.items()
        if not all(failed_at.get(work_of(first), size) != size for first in alike)
    } or sizes


def _by_size(first_attempts: Sequence[Container]) -> dict[Size, list[Container]]:
    """A request that some records lack is no size of its own, where others have it."""
    sizes = grouped(first_attempts, _size)
    return {size: alike for size, alike in sizes.items() if size[1]} or sizes


def _in_the_queue_last(jobs: Sequence[Container]) -> list[Container]:
    """The newest job, and those that hadn't ended when it was submitted, the newest first."""
    ((newest,),) = _only_newest(jobs).values()
    if not (since := asked_at(newest)):
        return [newest]
    others = (job for job in jobs if job.finished_at and job.finished_at > since)
    return [newest, *(job for job in others if job is not newest)]


def _only_newest(containers: Sequence[Container]) -> dict[Size, list[Container]]:
    newest = max(
        reversed(containers),
        key=lambda container: (bool(asked_at(container)), asked_at(container) or END_OF_TIME),
    )
    return {_size(newest): [newest]}


def _worth_advice(sizes: dict[Size, list[Container]]) -> list[Size]:
    """Of very many sizes, only the largest and those that were too small get advice."""
    largest, *others = sorted(sizes, key=_order, reverse=True)
    if len(others) >= thresholds.MOST_SIZES:
        others.sort(key=lambda size: not _had_trouble(sizes[size]))
    return [largest, *sorted(others[: thresholds.MOST_SIZES - 1], key=_order, reverse=True)]
