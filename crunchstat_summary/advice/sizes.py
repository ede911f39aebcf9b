"""Group a step's containers by the size that they requested."""

from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec import Struct, field

from ..engines.registry import engine_of
from ..model.arithmetic import known
from ..model.container import FAILURES, KILLED_EXIT_CODE, MEMORY_KINDS, Container
from ..model.groups import by_run, grouped
from . import thresholds


def is_too_short(container: Container) -> bool:
    """Whether it has too few samples to size by. The Keep mount's earlier lines don't count."""
    if container.measured_to_exit:
        return False
    if "cpu" in container.metrics:
        seconds = [sum(level.seconds for level in container.cpu_profile)]
    else:
        seconds = known([container.elapsed_seconds, container.run_seconds])
    return bool(seconds) and round(min(seconds)) <= thresholds.SHORT_RUN_SECONDS


def has_cpu_use(container: Container) -> bool:
    """Whether anything is known of its CPU use, from samples or as a total."""
    return container.cpu_seconds is not None or container.cpu_mean_cores is not None


def is_fully_measured(container: Container) -> bool:
    """Whether it finished and was measured throughout. Only such evidence lowers a request."""
    is_measured = has_cpu_use(container) or container.memory_peak_bytes is not None
    is_whole = container.outcome in ("succeeded", "unknown") and not container.partial
    return is_whole and is_measured and not is_too_short(container) and not container.cause_kind


def is_unexplained_kill(container: Container) -> bool:
    if container.cause_kind:
        return container.cause_kind == "unexplained_kill"
    return container.outcome == "failed" and container.exit_code == KILLED_EXIT_CODE


def lacked_memory(container: Container) -> bool:
    return container.outcome == "out_of_memory" or container.cause_kind in MEMORY_KINDS


def _needs_more_time(container: Container) -> bool:
    return container.outcome == "timed_out" and engine_of(container).needs_time_limit


def maps_files(container: Container) -> bool:
    """Whether it maps large files, such as a database. They count as cache, and are needed."""
    return (container.major_faults or 0) >= thresholds.MAPPED_FAULTS


class StepFacts(Struct, frozen=True):
    """What any container of a step means for all of them."""

    has_unexplained_kill: bool
    may_cut_cores: bool
    may_cut_ram: bool
    varies_by_input: bool


class SizeGroup(Struct, eq=False, dict=True):
    """The containers of a step that asked for the same cores and RAM, and their retries."""

    members: list[Container]  # the first has the group's size; retries may have more RAM
    retries: dict[Container, Container]  # by the one that failed
    step: StepFacts
    earlier: list[Container] = field(default_factory=list)  # of sizes that are no longer asked for

    @property
    def first(self) -> Container:
        return self.members[0]

    @cached_property
    def fully_measured(self) -> list[Container]:
        return list(filter(is_fully_measured, self.members))

    @cached_property
    def out_of_memory(self) -> list[Container]:
        """The members that lacked memory, or that the runner resubmitted with more RAM."""
        return [
            one
            for one in self.members
            if lacked_memory(one)
            or (one.resubmitted_as and one in self.retries and not is_unexplained_kill(one))
        ]

    @cached_property
    def spared(self) -> set[Container]:
        """The members whose work a retry finished: enough RAM would have saved their cost."""
        retries = {one: self.last_retry(one) for one in self.out_of_memory}
        return {one for one, retry in retries.items() if retry and retry.outcome == "succeeded"}

    @property
    def can_be_advised(self) -> bool:
        has_basis = not self.step.has_unexplained_kill or self.first.ram_requested_bytes
        has_remedy = self.out_of_memory or any(
            one.paging or one.cause_kind == "disk_full" or _needs_more_time(one)
            for one in self.members
        )
        return bool(has_remedy or (self.fully_measured and has_basis))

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
    originals = [container for container in step if container not in retried]
    facts = _facts(step, originals, retries)
    groups = []
    sizes = grouped(originals, lambda one: (one.vcpus_requested, one.ram_requested_bytes))
    for members in sizes.values():
        for member in members:  # grows as it goes, since a retry may be retried
            if retry := retries.get(member):
                members.append(retry)
        groups.append(SizeGroup(members, retries, facts))
    return sorted(_in_use(groups, step), key=lambda one: -(one.first.ram_requested_bytes or 0))


def _facts(
    step: Sequence[Container], originals: Sequence[Container], retries: dict[Container, Container]
) -> StepFacts:
    was_killed = any(map(is_unexplained_kill, step))
    was_held_up = any(one.stalled_seconds or one.paging for one in step)
    needs_its_ram = any(lacked_memory(one) or one.paging or maps_files(one) for one in step)
    was_resubmitted = any(one.resubmitted_as for one in retries)
    hides_its_largest = _largest_was_reused_unmeasured(step)
    first_tries = [one for one in originals if one.ram_requested_bytes and one.attempt == 1]
    sizes_in_each_run = (
        {(one.vcpus_requested, one.ram_requested_bytes, one.tmp_requested_bytes) for one in run}
        for run in by_run(first_tries).values()
    )
    return StepFacts(
        has_unexplained_kill=was_killed,
        may_cut_cores=not (was_killed or was_held_up or hides_its_largest),
        may_cut_ram=not (was_killed or needs_its_ram or was_resubmitted or hides_its_largest),
        varies_by_input=any(len(sizes) > 1 for sizes in sizes_in_each_run),
    )


def _largest_was_reused_unmeasured(step: Sequence[Container]) -> bool:
    """Whether a cache spared a job with more input than any that has figures."""
    unmeasured = [job.input_bytes or 0 for job in step if job.reused and not is_fully_measured(job)]
    measured = (job.input_bytes or 0 for job in step if is_fully_measured(job))
    return bool(unmeasured) and max(unmeasured) > max(measured, default=0)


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
    if others or not asked or not current.fully_measured:
        return groups
    kept = [current]
    for group in (group for group in groups if group is not current):
        if any((one.ram_requested_bytes or 0) >= asked for one in group.out_of_memory):
            kept.append(group)
        else:
            current.earlier += group.members
    return kept


def _retries(step: Sequence[Container]) -> dict[Container, Container]:
    """Map each failure to the first of its retries that had more RAM."""
    retries = {}
    for failure in (container for container in step if container.outcome in FAILURES):
        retry, had = failure.retry, failure.ram_requested_bytes or 0
        while retry and (retry.ram_requested_bytes or 0) <= had:
            retry = retry.retry
        if retry and retry.step == failure.step:
            retries[retry] = failure
    return {failure: retry for retry, failure in retries.items()}
