"""The containers of a step that asked for one size, and what each can testify to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..model.arithmetic import known
from ..model.container import KILLED_EXIT_CODE, Container
from ..model.groups import by_run, grouped
from . import thresholds


def is_too_short(container: Container) -> bool:
    """Whether it has too few samples to size by. The Keep mount's earlier lines don't count."""
    if "cpu" in container.metrics:
        seconds = [sum(level.seconds for level in container.cpu_profile)]
    else:
        seconds = known([container.elapsed_seconds, container.run_seconds])
    return bool(seconds) and round(min(seconds)) <= thresholds.SHORT_RUN_SECONDS


def has_cpu_use(container: Container) -> bool:
    """Whether anything is known of its CPU use, from samples or as a total."""
    return container.cpu_seconds is not None or container.cpu_mean_cores is not None


def is_witness(container: Container) -> bool:
    """Whether it finished and was measured throughout. Only such evidence lowers a request."""
    is_measured = has_cpu_use(container) or container.memory_peak_bytes is not None
    is_whole = container.outcome in ("succeeded", "unknown") and not container.partial
    return is_whole and is_measured and not is_too_short(container)


def is_unexplained_kill(container: Container) -> bool:
    return container.outcome == "failed" and container.exit_code == KILLED_EXIT_CODE


@dataclass(eq=False)
class SizeGroup:
    """The containers of a step that asked for the same cores and RAM, and their retries."""

    members: list[Container]  # the first has the group's size; retries may have more RAM
    retries: dict[Container, Container] = field(default_factory=dict)  # by the one that failed
    may_shrink: bool = True
    earlier: list[Container] = field(default_factory=list)  # of sizes that are no longer asked for

    def __contains__(self, container: Container) -> bool:
        return container in set(self.members)

    @property
    def first(self) -> Container:
        return self.members[0]

    @cached_property
    def witnesses(self) -> list[Container]:
        return list(filter(is_witness, self.members))

    @cached_property
    def out_of_memory(self) -> list[Container]:
        """The members that ran out of memory, or that the runner resubmitted with more RAM."""
        return [
            one
            for one in self.members
            if one.outcome == "out_of_memory"
            or (one in self.retries and not is_unexplained_kill(one))
        ]

    @cached_property
    def spared(self) -> set[Container]:
        """The members whose work a retry finished: enough RAM would have saved their cost."""
        retries = {one: self.last_retry(one) for one in self.out_of_memory}
        return {one for one, retry in retries.items() if retry and retry.outcome == "succeeded"}

    @property
    def can_be_advised(self) -> bool:
        has_basis = self.may_shrink or self.first.ram_requested_bytes
        return bool(self.out_of_memory or (self.witnesses and has_basis))

    @property
    def runs(self) -> int:
        return len(by_run(self.members))

    def last_retry(self, killed: Container) -> Container | None:
        retry = self.retries.get(killed)
        while retry and retry in self.retries:
            retry = self.retries[retry]
        return retry

    def highest(self, figure: Callable[[Container], int | None]) -> int | None:
        return max(known(map(figure, self.members)), default=None)


def size_groups(step: Sequence[Container]) -> list[SizeGroup]:
    """A step's containers by size, most RAM first. A retry stays with the size that failed."""
    retries = _retries(step)
    retried = set(retries.values())
    may_shrink = not any(map(is_unexplained_kill, step))
    originals = (container for container in step if container not in retried)
    groups = []
    sizes = grouped(originals, lambda one: (one.vcpus_requested, one.ram_requested_bytes))
    for members in sizes.values():
        for member in members:  # grows as it goes, since a retry may be retried
            if retry := retries.get(member):
                members.append(retry)
        groups.append(SizeGroup(members, retries, may_shrink))
    return sorted(_in_use(groups, step), key=lambda one: -(one.first.ram_requested_bytes or 0))


def _in_use(groups: list[SizeGroup], step: Sequence[Container]) -> list[SizeGroup]:
    """The groups that need advice: where the latest run did well on one size, only that one."""
    if len(groups) == 1:
        return groups
    starts = {run: known(one.started_at for one in some) for run, some in by_run(step).items()}
    if not all(starts.values()):
        return groups
    began = {run: min(times) for run, times in starts.items()}
    latest = max(began.values())
    current, *others = (
        group for group in groups if any(began[one.run] == latest for one in group.members)
    )
    asked = current.first.ram_requested_bytes
    if others or not asked or not current.witnesses:
        return groups
    kept = [current]
    for group in (group for group in groups if group is not current):
        if any((one.ram_requested_bytes or 0) >= asked for one in group.out_of_memory):
            kept.append(group)
        else:
            current.earlier += group.members
    return kept


def _retries(step: Sequence[Container]) -> dict[Container, Container]:
    """Map each failure to its retry. Files name none, so it is a later one with more RAM."""
    retries: dict[Container, Container] = {}
    for run in by_run(step).values():
        least = min(one.ram_requested_bytes or 0 for one in run)
        larger = dict.fromkeys(one for one in run if (one.ram_requested_bytes or 0) > least)
        for killed in filter(_may_be_retried, run):
            candidates = [one for one in larger if _may_replace(one, killed)]
            named = [one for one in candidates if one.name == killed.name]
            if choices := named or ([] if killed.request_uuid else candidates):
                retry = min(choices, key=lambda one: one.ram_requested_bytes or 0)
                retries[killed] = retry
                del larger[retry]
    return retries


def _may_be_retried(container: Container) -> bool:
    was_resubmitted = container.outcome == "failed" and container.resubmitted_as is not None
    return container.outcome == "out_of_memory" or was_resubmitted


def _may_replace(retry: Container, killed: Container) -> bool:
    has_more = (retry.ram_requested_bytes or 0) > (killed.ram_requested_bytes or 0)
    is_earlier = bool(
        retry.started_at and killed.started_at and retry.started_at < killed.started_at
    )
    return has_more and not is_earlier and retry.vcpus_requested == killed.vcpus_requested
