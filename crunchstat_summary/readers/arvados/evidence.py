"""Everything that an attempt's files and records say, gathered in one place."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import reduce

from ...model.machines import InstanceType
from ...sources.bundle import plain_name
from ...units import count
from .collection import Attempt, ParsedFile
from .records import Asked, ContainerRecord, RequestRecord
from .statlog.accumulator import Stats
from .statlog.job import Job
from .statlog.lifecycle import Lifecycle


@dataclass(kw_only=True)
class Evidence:
    uuid: str | None = None
    stats: Stats = field(default_factory=Stats)
    lifecycle: Lifecycle = field(default_factory=Lifecycle)
    job: Job | None = None
    node: InstanceType | None = None
    record: ContainerRecord = field(default_factory=ContainerRecord)
    request: RequestRecord = field(default_factory=RequestRecord)
    log_bytes: int | None = None
    skipped_lines: int = 0
    losses: list[str] = field(default_factory=list)  # data is missing: the result is partial
    notes: list[str] = field(default_factory=list)  # worth a warning, and no more
    has_log: bool = False

    @property
    def asked(self) -> Asked:
        """The container's constraints, in which defaults are resolved; else the request's."""
        return _filled(self.record.asked, self.request.asked)

    def add_record(self, record: ContainerRecord) -> None:
        """The API's record, which is newer than `container.json`."""
        asked = _filled(record.asked, self.record.asked)
        self.record = replace(record, asked=asked)


def _filled(asked: Asked, fallback: Asked) -> Asked:
    unknown = [field.name for field in fields(Asked) if getattr(asked, field.name) is None]
    return replace(asked, **{name: getattr(fallback, name) for name in unknown})


def gather(attempt: Attempt) -> Evidence:
    evidence = Evidence()
    for file in attempt.files:
        evidence.node = file.node or evidence.node
        evidence.record = file.record or evidence.record
        evidence.lifecycle = file.lifecycle or evidence.lifecycle
        evidence.notes += [f"{file.name} {note}" for note in file.notes]
    _add_faults(evidence, attempt.files)

    logs = [file.stat_log for file in attempt.files if file.stat_log]
    if logs:
        evidence.stats = reduce(Stats.joined, (log.stats for log in logs))
    evidence.job = next((log.job for log in logs if log.job), None)
    evidence.skipped_lines = sum(log.skipped_lines for log in logs)
    evidence.uuid = attempt.uuid or evidence.record.uuid or evidence.lifecycle.uuid
    sizes = [file.size for file in attempt.files if file.size is not None]
    evidence.log_bytes = sum(sizes) if sizes else None
    evidence.has_log = evidence.lifecycle.lines > 0 or any(
        log.is_log or log.is_empty for log in logs
    )
    if evidence.stats.lacks_head:
        evidence.losses.append("the start of the log is missing")
    if any(plain_name(file.name) == "hoststat.txt" and file.stat_log for file in attempt.files):
        evidence.notes.append("hoststat.txt describes the host, not the container")
    if evidence.job and evidence.job.has_children:
        evidence.notes.append("its child jobs have logs of their own, and are not included")
    return evidence


def _add_faults(evidence: Evidence, files: list[ParsedFile]) -> None:
    """What keeps a log from being read often keeps the others too, and is said once."""
    alike = Counter(file.fault for file in files)
    said = set()
    for file in sorted(files, key=_is_record):
        if file.fault in said:
            continue
        faults = list(_faults(file))
        if file.fault and alike[file.fault] > 1 and not _is_record(file):
            said.add(file.fault)
            faults[0] += f" (nor can {count(alike[file.fault] - 1, 'other file')})"
        (evidence.notes if _is_record(file) else evidence.losses).extend(faults)


def _is_record(file: ParsedFile) -> bool:
    return plain_name(file.name).endswith(".json")


def _faults(file: ParsedFile) -> Iterator[str]:
    log = file.stat_log
    if file.fault:
        yield f"{file.name} can't be read: {file.fault}"
    elif log and not log.is_log and not log.is_empty and not log.fault:
        yield f"{file.name} is not a crunchstat log: it has no stat lines"
    elif log and log.losses:
        yield f"{file.name} {', and '.join(log.losses)}"
