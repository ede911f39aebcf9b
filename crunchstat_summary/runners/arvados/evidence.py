"""Everything that an attempt's files and records say, gathered in one place."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, reduce

from msgspec import Struct, field
from msgspec.structs import replace

from ...model.arithmetic import known, seconds_between, whole_total
from ...model.machines import InstanceType
from ...sources.bundle import LogCollection, Loss
from ...sources.names import plain_name
from ...units import count, from_epoch
from .collection import Attempt, ParsedFile
from .records import Constraints, ContainerRecord, RequestRecord, parse_container, parse_request
from .statlog.accumulator import Stats
from .statlog.job import CrunchV1Job
from .statlog.lifecycle import Lifecycle


class Evidence(Struct, frozen=True, kw_only=True, dict=True):
    """What is known of one attempt. Where two sources tell of one thing, a property chooses."""

    uuid: str | None = None
    stats: Stats = field(default_factory=Stats)
    lifecycle: Lifecycle = field(default_factory=Lifecycle)
    job: CrunchV1Job | None = None
    node: InstanceType | None = None
    record: ContainerRecord = field(default_factory=ContainerRecord)
    request: RequestRecord = field(default_factory=RequestRecord)
    log_bytes: int | None = None
    skipped_lines: int = 0
    losses: Sequence[str] = ()  # data is missing: the result is partial
    notes: Sequence[str] = ()  # worth a warning, and no more
    has_log: bool = False
    # The end of each file that the command wrote, by its name. A call reads it.
    outputs: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)

    @cached_property
    def constraints(self) -> Constraints:
        """The container's own, in which defaults are resolved; else the request's or the log's."""
        logged = Constraints(
            vcpus=self.job.vcpus if self.job else None,
            ram_bytes=self.lifecycle.ram_limit_bytes or (self.job.ram_bytes if self.job else None),
            preemptible=self.node.preemptible if self.node else None,
        )
        return self.record.constraints.or_else(self.request.constraints).or_else(logged)

    @property
    def state(self) -> str | None:
        """The state in its record, else in crunch-run's log."""
        return self.record.state or self.lifecycle.state

    @property
    def exit_code(self) -> int | None:
        """The exit code in its record, else in crunch-run's log."""
        recorded = self.record.exit_code
        return self.lifecycle.exit_code if recorded is None else recorded

    @property
    def is_reused(self) -> bool:
        """Whether the container had finished before it was asked for."""
        finished, requested = self.record.finished_at, self.request.created_at
        return bool(finished and requested and finished < requested)

    @cached_property
    def started_at(self) -> datetime | None:
        """Its logged start, else its first sample."""
        first_sample = None if self.stats.started is None else from_epoch(self.stats.started)
        return self._logged_start or first_sample

    @property
    def finished_at(self) -> datetime | None:
        """Its logged end, else its last line. None while it is unfinished."""
        if self.record.state in ("Queued", "Locked", "Running"):
            return None
        return self._logged_end or self.last_seen_at

    @cached_property
    def last_seen_at(self) -> datetime | None:
        """The time of the last line in any of its logs."""
        ends = [from_epoch(last) for _, last in self.stats.spans.values()]
        return max(known([*ends, self.lifecycle.last_line_at]), default=None)

    @property
    def has_logged_times(self) -> bool:
        """Whether its start and end are on record, so that no sample has to stand in for them."""
        return bool(self._logged_start and self._logged_end)

    @cached_property
    def run_seconds(self) -> float | None:
        """The time from its start to its end, or else that which its samples cover."""
        seconds = seconds_between(self.started_at, self._logged_end or self.last_seen_at)
        return self.elapsed_seconds if seconds is None and not self.stats.spans else seconds

    @property
    def elapsed_seconds(self) -> float | None:
        """The time that the samples cover."""
        if not self.stats.metrics:
            return None
        if self.job_task_seconds:
            return float(sum(self.job_task_seconds))
        if span := self.stats.spans.get(None):
            return round(span[1] - span[0], 6)
        return self.stats.interval_seconds or None

    @cached_property
    def job_task_seconds(self) -> list[int]:
        """How long each task of a Crunch v1 job ran. Other logs have none."""
        reported = self.job.seconds if self.job else {}
        spans = self.stats.spans.items()
        return [
            reported.get(task, round(last - first))
            for task, (first, last) in spans
            if task is not None
        ]

    @property
    def tasks(self) -> int | None:
        """The number of Crunch v1 tasks, or of runs that are joined in one log."""
        return (len(self.job_task_seconds) or self.stats.runs) if self.stats.metrics else None

    @property
    def memory_includes_cache(self) -> bool | None:
        """Whether `rss` counts the page cache, as a cgroup's does if there is no `cache` field."""
        memory = self.stats.metrics.get("mem", {})
        return "cache" not in memory if "rss" in memory else None

    def peak(self, category: str, name: str) -> int | None:
        """The highest sample of one field."""
        metric = self.stats.metrics.get(category, {}).get(name)
        return round(metric.max) if metric else None

    def memory_peak(self, name: str) -> int | None:
        """The peak of a `mem` field. crunch-run polls more often than it logs, so ask it too."""
        return max(known([self.peak("mem", name), self.lifecycle.peaks.get(name)]), default=None)

    @property
    def _logged_start(self) -> datetime | None:
        return self.record.started_at or self.lifecycle.started_at

    @property
    def _logged_end(self) -> datetime | None:
        closed_at = self.lifecycle.last_line_at if self.lifecycle.state else None
        return self.record.finished_at or closed_at


def gather(
    attempts: Sequence[Attempt], collection: LogCollection, losses: Sequence[Loss]
) -> list[Evidence]:
    """The evidence on each attempt that left files, or that the API has a record of."""
    request = parse_request(collection.request) if collection.request else RequestRecord()
    found = [_from_files(attempt) for attempt in attempts]
    if len(found) == 1 and not found[0].uuid:
        found = [replace(found[0], uuid=request.container_uuid)]
    recorded = dict.fromkeys(known([*collection.containers, request.container_uuid]))
    logged = {evidence.uuid for evidence in found}
    found += [Evidence(uuid=uuid) for uuid in recorded if uuid not in logged]
    if not found and (collection.request or losses):
        found = [Evidence()]
    return [
        replace(
            evidence,
            request=request,
            record=_newest_record(evidence, request, collection),
            losses=[*evidence.losses, *_further_losses(evidence, losses)],
        )
        for evidence in found
    ]


def _newest_record(
    evidence: Evidence, request: RequestRecord, collection: LogCollection
) -> ContainerRecord:
    """The API's record, which is newer than `container.json`."""
    if evidence.uuid and evidence.uuid in collection.containers:
        record = parse_container(collection.containers[evidence.uuid])
        return replace(
            record,
            constraints=record.constraints.or_else(evidence.record.constraints),
            command=record.command or evidence.record.command,
            environment={**evidence.record.environment, **record.environment},
        )
    if request.container_uuid and evidence.uuid not in (None, request.container_uuid):
        # Its record is hidden, but only a cancelled container is ever tried again.
        return replace(evidence.record, state="Cancelled")
    return evidence.record


def _further_losses(evidence: Evidence, losses: Sequence[Loss]) -> list[str]:
    """The source's reasons for missing files, unless reading one of them gave the same."""
    causes = dict.fromkeys(loss.cause for loss in losses if loss.attempt in (None, evidence.uuid))
    return [cause for cause in causes if not any(loss.endswith(cause) for loss in evidence.losses)]


def _from_files(attempt: Attempt) -> Evidence:
    files = attempt.files
    logs = known(file.stat_log for file in files)
    stats = reduce(Stats.joined, (log.stats for log in logs)) if logs else Stats()
    lifecycle = next((file.lifecycle for file in reversed(files) if file.lifecycle), Lifecycle())
    record = next((file.record for file in files if file.record), ContainerRecord())
    job = next((log.job for log in logs if log.job), None)
    losses, notes = _faults(files)
    if stats.lacks_head:
        losses.append("the start of the log is missing")
    if any(plain_name(file.name) == "hoststat.txt" and file.stat_log for file in files):
        notes.append("hoststat.txt describes the host, not the container")
    if job and job.has_children:
        notes.append("its child jobs have logs of their own, and are not included")
    return Evidence(
        uuid=attempt.uuid or record.uuid or lifecycle.uuid,
        stats=stats,
        lifecycle=lifecycle,
        job=job,
        node=next((file.node for file in files if file.node), None),
        record=record,
        log_bytes=whole_total(file.size for file in files),
        skipped_lines=sum(log.skipped_lines for log in logs),
        losses=losses,
        notes=notes,
        outputs={plain_name(file.name): file.tail for file in files if file.tail},
        has_log=lifecycle.lines > 0 or any(log.is_log or log.is_empty for log in logs),
    )


def _faults(files: list[ParsedFile]) -> tuple[list[str], list[str]]:
    """The losses and the notes. What keeps several logs from being read is said once."""
    losses: list[str] = []
    notes = [f"{file.name} {note}" for file in files for note in file.notes]
    alike = Counter(file.fault for file in files)
    said = set()
    for file in sorted(files, key=_is_record):
        if file.fault in said:
            continue
        faults = list(_faults_of(file))
        if file.fault and alike[file.fault] > 1 and not _is_record(file):
            said.add(file.fault)
            faults[0] += f" (nor can {count(alike[file.fault] - 1, 'other file')})"
        (notes if _is_record(file) else losses).extend(faults)
    return losses, notes


def _is_record(file: ParsedFile) -> bool:
    return plain_name(file.name).endswith(".json")


def _faults_of(file: ParsedFile) -> Iterator[str]:
    log = file.stat_log
    if file.fault:
        yield f"{file.name} can't be read: {file.fault}"
    elif log and not log.is_log and not log.is_empty and not log.fault:
        yield f"{file.name} is not a crunchstat log: it has no stat lines"
    elif log and log.losses:
        yield f"{file.name} {', and '.join(log.losses)}"
