"""Which containers read which others' outputs."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct, field

from ..model.arithmetic import whole_total
from ..model.container import Container
from ..model.groups import grouped
from ..model.lineage import InputFile, StepFiles
from ..units import END_OF_TIME


class LinkedJob(Struct, eq=False):
    """One request of a run, with what it read. `files` is None where its request doesn't say."""

    attempts: list[Container]
    files: StepFiles | None
    producers: list["LinkedJob"] = field(default_factory=list)
    # The latest of several jobs that put out the same thing. It says nothing of the sample.
    likely_producers: list["LinkedJob"] = field(default_factory=list)
    given: list[InputFile] = field(default_factory=list)  # inputs that no job of the run made

    @property
    def last(self) -> Container:
        """Its final attempt."""
        return self.attempts[-1]

    @property
    def requested_at(self) -> datetime:
        """When it was requested. An unknown time sorts last."""
        return self.last.requested_at or END_OF_TIME

    @property
    def done_at(self) -> datetime:
        """When its outputs were there to be used. An unknown time sorts last."""
        return self.requested_at if self.last.reused else self.last.finished_at or END_OF_TIME


def link_jobs(run: Sequence[Container]) -> list[LinkedJob]:
    """Fill in `depends_on` and `input_bytes`, and give the run's jobs, producers first."""
    steps = (
        container
        for container in run
        if (container.is_from_cluster or container.files) and not container.is_runner
    )
    requests = grouped(steps, lambda container: container.request_uuid or container.name).values()
    jobs = [LinkedJob(attempts, attempts[-1].files) for attempts in requests]
    jobs.sort(key=lambda job: job.requested_at)

    makers: dict[str, list[LinkedJob]] = defaultdict(list)
    for job in sorted(jobs, key=lambda job: job.done_at):
        for collection in job.files.outputs if job.files else ():
            makers[collection].append(job)
    for job in jobs:
        if job.files:
            _link(job, job.files, makers)
    return jobs


def _link(job: LinkedJob, files: StepFiles, makers: dict[str, list[LinkedJob]]) -> None:
    for collection, inputs in grouped(files.inputs, lambda file: file.collection).items():
        candidates = makers.get(collection, [])
        earlier = bisect_right(candidates, job.requested_at, key=lambda maker: maker.done_at)
        maker = candidates[max(earlier - 1, 0)] if candidates else job
        if maker is job or maker.requested_at > job.requested_at:
            job.given += inputs
        else:
            (job.producers if earlier <= 1 else job.likely_producers).append(maker)
    uuids = (producer.last.uuid for producer in (*job.producers, *job.likely_producers))
    depends_on = list(dict.fromkeys(filter(None, uuids)))
    for attempt in job.attempts:
        attempt.depends_on = depends_on
        attempt.input_bytes = whole_total(file.size_bytes for file in files.inputs)
