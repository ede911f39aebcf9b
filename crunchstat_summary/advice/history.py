"""All that the given runs show of each step, the baseline among them."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from ..model.arithmetic import known
from ..model.container import Container
from ..model.groups import StepKey, by_run, by_step, grouped, most_alike
from ..units import END_OF_TIME, from_epoch

_NEVER = from_epoch(0)


class History(Struct, frozen=True):
    """One step, over all the runs that have it."""

    containers: list[Container]  # those of the report
    runs: list[list[Container]]  # the same, by run, the latest last
    baseline: list[Container]
    # Work that the workflow lost on its way here, so that the step has never met those inputs.
    has_unmet_inputs: bool = False


def histories(
    containers: Sequence[Container], baseline: Sequence[Container]
) -> Iterator[tuple[StepKey, History]]:
    """The history of each step."""
    steps = by_step(containers)
    earlier = _baseline_by_step(steps, baseline)
    for keys in grouped(steps, lambda key: key[0]).values():
        everything = {
            key: steps[key] + earlier[key] if key in earlier else steps[key] for key in keys
        }
        losses = _Losses(everything)
        for key in keys:
            runs = in_order(list(by_run(steps[key]).values()))
            is_unmet = losses.come_before(everything[key])
            yield key, History(steps[key], runs, earlier.get(key, []), is_unmet)


def in_order(runs: list[list[Container]]) -> list[list[Container]]:
    """The runs, the latest last. Where times don't tell, that is the order that they came in."""
    if len(runs) == 1:
        return runs
    times = [max(known(map(asked_at, run)), default=None) for run in runs]
    if None in times:
        return runs
    return [
        run for _, run in sorted(zip(known(times), runs, strict=True), key=lambda pair: pair[0])
    ]


def asked_at(container: Container) -> datetime | None:
    """When its request was made, as nearly as is known."""
    return container.requested_at or container.queued_at or container.started_at


def _baseline_by_step(
    steps: dict[StepKey, list[Container]], baseline: Sequence[Container]
) -> dict[StepKey, list[Container]]:
    """The baseline's containers by the steps that they belong to here, but for those here too."""
    if not baseline:
        return {}
    here = {(row.uuid, row.name) for step in steps.values() for row in step if row.uuid}
    earlier = by_step(row for row in baseline if (row.uuid, row.name) not in here)
    if len(steps) == len(earlier) == 1:  # two logs, each named after its file
        return dict(zip(steps, earlier.values(), strict=True))
    names, old_names = _step_names(steps), _step_names(earlier)
    matched = {}
    for workflow in names:
        # Two runs of one workflow often go by different names, such as their folders'.
        is_named_alike = workflow in old_names
        old = workflow if is_named_alike else most_alike(names[workflow], old_names)
        if len(names) == len(old_names) == 1:
            old = next(iter(old_names))
        for step in names[workflow] & old_names.get(old, set()):
            matched[workflow, step] = earlier[old, step]
    return matched


def _step_names(steps: dict[StepKey, list[Container]]) -> dict[str | None, set[str]]:
    by_workflow = grouped(steps, lambda key: key[0])
    return {workflow: {step for _, step in keys} for workflow, keys in by_workflow.items()}


class _Losses:
    """The work that a workflow began and never finished, which its later steps haven't seen."""

    def __init__(self, steps: dict[StepKey, list[Container]]) -> None:
        self._samples: dict[str, int | None] = {}  # with the size of each one's input
        self._first_output_at: datetime | None = None  # of any step that lost some work
        self._first_unnamed_output_at: datetime | None = None  # the same, for work of no sample
        lost = {key: found for key, step in steps.items() if (found := unfinished(step))}
        runs = (
            in_order(list(by_run(row for key in steps for row in steps[key]).values()))
            if lost
            else []
        )
        for key, containers in lost.items():
            self._add(steps[key], containers, latest_run=runs[-1][0].run)

    def _add(self, step: list[Container], lost: list[Container], latest_run: str | None) -> None:
        for container in lost:
            if container.sample:
                self._samples[container.sample] = container.sample_input_bytes
        # Without a sample, nothing tells whether a later run did that work, so the latest counts.
        recent = [container for container in lost if container.run == latest_run and latest_run]
        outputs = known(done.finished_at for done in step if done.outcome == "succeeded")
        if recent and outputs:
            self._first_output_at = min(known([self._first_output_at, *outputs]))
            if not all(container.sample for container in recent):
                self._first_unnamed_output_at = min(
                    known([self._first_unnamed_output_at, *outputs])
                )

    def come_before(self, step: Sequence[Container]) -> bool:
        """Whether some of the lost work may have been bound for this step, and be its largest."""
        if not self._samples and not self._first_output_at:
            return False
        done = [container for container in step if container.outcome == "succeeded"]
        met = {
            container.sample: container.sample_input_bytes for container in done if container.sample
        }
        largest = max(known(met.values()), default=0)
        for sample, size in self._samples.items() if met else ():
            if sample not in met and (size is None or size > largest):
                return True
        fed_at = self._first_unnamed_output_at if met else self._first_output_at
        began_at = min(known(container.started_at for container in step), default=None)
        return bool(fed_at and began_at and began_at >= fed_at)


def unfinished(step: Sequence[Container]) -> list[Container]:
    """The last attempts at work that neither they nor any other run of the step has finished."""
    stopped = [
        container
        for container in step
        if container.outcome not in ("succeeded", "unknown")
        and not container.retry
        and not container.is_runner
    ]
    if not stopped:
        return []
    successes = [done for done in step if done.outcome == "succeeded"]
    if is_submitted_alone(stopped[0]):
        return _not_resubmitted(stopped, successes)
    # The shards of a scatter may share a name, so a run that lost one has not done that work.
    losses = {(work_of(container), container.run) for container in stopped}
    finished = {work_of(done) for done in successes if (work_of(done), done.run) not in losses}
    return [container for container in stopped if work_of(container) not in finished]


def _not_resubmitted(stopped: list[Container], successes: list[Container]) -> list[Container]:
    """Jobs of one name may have other inputs, so only one that came after an end can redo it."""
    last_asked_at = {
        work: max(known(map(asked_at, done)), default=None)
        for work, done in grouped(successes, work_of).items()
    }
    return [
        job
        for job in stopped
        if (last_asked_at.get(work_of(job)) or _NEVER) < (job.finished_at or END_OF_TIME)
    ]


def may_have_redone(done: Container, failed: Container) -> bool:
    """Whether a success can be the same work again: of another run, or by hand with more RAM."""
    if is_submitted_alone(failed):
        return (done.ram_requested_bytes or 0) > (failed.ram_requested_bytes or 0)
    return done.run != failed.run


def is_submitted_alone(container: Container) -> bool:
    """Whether it is a scheduler's job that belongs to no run."""
    return container.is_table_row and not container.run


def work_of(container: Container) -> str:
    """What tells its work from the rest of its step's, in any run. A scatter's names don't."""
    if container.array_index is not None:
        return f"{container.name} [{container.array_index}]"
    return container.name if container.step_is_given else container.sample or container.name
