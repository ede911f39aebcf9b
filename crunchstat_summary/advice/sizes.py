"""The containers of a step that asked for one size, and what each can testify to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..model.arithmetic import known
from ..model.container import KILLED_EXIT_CODE, Container
from ..model.groups import by_run, grouped
from . import thresholds


def is_too_short(container: Container) -> bool:
    """Too few samples to size by. The Keep mount's lines, which start earlier, don't count."""
    if "cpu" in container.metrics:
        seconds = [sum(level.seconds for level in container.cpu_profile)]
    else:
        seconds = known([container.elapsed_seconds, container.run_seconds])
    return bool(seconds) and round(min(seconds)) <= thresholds.SHORT_RUN_SECONDS


def is_witness(container: Container) -> bool:
    """Whether it can argue for less: it ran to its end, and its log shows all of that."""
    has_samples = "cpu" in container.metrics or container.memory_peak_bytes is not None
    is_whole = container.outcome in ("succeeded", "unknown") and not container.partial
    return is_whole and has_samples and not is_too_short(container)


def is_unexplained_kill(container: Container) -> bool:
    return container.outcome == "failed" and container.exit_code == KILLED_EXIT_CODE


@dataclass(eq=False)
class Cohort:
    members: list[Container]  # the first has the cohort's size; retries may have more RAM
    retries: dict[int, Container] = field(default_factory=dict)  # by `id` of the one killed
    may_shrink: bool = True
    earlier: list[Container] = field(default_factory=list)  # of sizes that are no longer asked for

    @property
    def first(self) -> Container:
        return self.members[0]

    @cached_property
    def witnesses(self) -> list[Container]:
        return list(filter(is_witness, self.members))

    @cached_property
    def out_of_memory(self) -> list[Container]:
        """Also failures that the runner took for that, and resubmitted with more RAM."""
        return [
            one
            for one in self.members
            if one.outcome == "out_of_memory"
            or (id(one) in self.retries and not is_unexplained_kill(one))
        ]

    @cached_property
    def spared(self) -> set[int]:
        """By `id`, those whose work a retry finished: enough RAM would have saved their cost."""
        retries = {id(one): self.last_retry(one) for one in self.out_of_memory}
        return {key for key, retry in retries.items() if retry and retry.outcome == "succeeded"}

    @property
    def runs(self) -> int:
        return len(by_run(self.members))

    def last_retry(self, killed: Container) -> Container | None:
        retry = self.retries.get(id(killed))
        while retry and id(retry) in self.retries:
            retry = self.retries[id(retry)]
        return retry

    def highest(self, key: str) -> int | None:
        values: list[int] = known(getattr(member, key) for member in self.members)
        return max(values, default=None)


def cohorts_of(step: Sequence[Container]) -> list[Cohort]:
    """Most RAM first. A retry with more RAM stays with the size that proved too small."""
    retries = _retries(step)
    retried = {id(retry) for retry in retries.values()}
    may_shrink = not any(map(is_unexplained_kill, step))
    originals = (container for container in step if id(container) not in retried)
    cohorts = []
    sizes = grouped(originals, lambda one: (one.vcpus_requested, one.ram_requested_bytes))
    for members in sizes.values():
        for member in members:  # grows as it goes, since a retry may be retried
            if retry := retries.get(id(member)):
                members.append(retry)
        cohorts.append(Cohort(members, retries, may_shrink))
    return sorted(_in_use(cohorts, step), key=lambda one: -(one.first.ram_requested_bytes or 0))


def _in_use(cohorts: list[Cohort], step: Sequence[Container]) -> list[Cohort]:
    """Where the latest of several runs did well on one size, the others need no more advice."""
    if len(cohorts) == 1:
        return cohorts
    starts = {run: known(one.started_at for one in some) for run, some in by_run(step).items()}
    if not all(starts.values()):
        return cohorts
    began = {run: min(times) for run, times in starts.items()}
    latest = max(began.values())
    current, *others = (
        cohort for cohort in cohorts if any(began[one.run] == latest for one in cohort.members)
    )
    asked = current.first.ram_requested_bytes
    if others or not asked or not current.witnesses:
        return cohorts
    kept = [current]
    for cohort in (cohort for cohort in cohorts if cohort is not current):
        if any((one.ram_requested_bytes or 0) >= asked for one in cohort.out_of_memory):
            kept.append(cohort)
        else:
            current.earlier += cohort.members
    return kept


def _retries(step: Sequence[Container]) -> dict[int, Container]:
    """Files don't say which request replaced which: take one with more RAM that came later."""
    retries: dict[int, Container] = {}
    for run in by_run(step).values():
        least = min(one.ram_requested_bytes or 0 for one in run)
        larger = {id(one): one for one in run if (one.ram_requested_bytes or 0) > least}
        for killed in filter(_may_be_retried, run):
            candidates = [one for one in larger.values() if _may_replace(one, killed)]
            named = [one for one in candidates if one.name == killed.name]
            if choices := named or ([] if killed.request_uuid else candidates):
                retry = min(choices, key=lambda one: one.ram_requested_bytes or 0)
                retries[id(killed)] = larger.pop(id(retry))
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
