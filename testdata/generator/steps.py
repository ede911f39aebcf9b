"""Trees of container requests, written as log collections or for the stand-in cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from .attempt import Attempt, made_up_uuid
from .instances import GiB, MiB, cluster_config
from .logs import files, json_text, write_collection, write_files
from .records import api_time, container_record, requested

USER_UUID = "zzzzz-tpzed-000000000000000"
REUSED_AFTER = timedelta(days=7)


@dataclass(frozen=True)
class Step:
    """One container request. Two that have different names and the same attempt share it."""

    attempts: Attempt | Sequence[Attempt]
    children: Sequence[Step] = ()  # requested by the last attempt
    name: str | None = None  # None: the attempts' name
    reused: bool = False  # the container ran a week before it was requested
    resubmitted_as: Step | None = None  # the runner's new request, after this one failed
    owner_uuid: str | None = None  # None: the parent's owner
    properties: Mapping[str, Any] = field(default_factory=dict)  # such as `cwl_input`

    @property
    def history(self) -> list[Attempt]:
        """The attempts, at the times when they ran."""
        attempts = [self.attempts] if isinstance(self.attempts, Attempt) else self.attempts
        if self.reused:
            return [a.but(start=a.start - REUSED_AFTER, uuid=a.container_uuid) for a in attempts]
        return list(attempts)

    @property
    def last(self) -> Attempt:
        return self.history[-1]

    @property
    def label(self) -> str:
        return self.name or self.last.name

    @property
    def uuid(self) -> str:
        return made_up_uuid("xvhdp", self.label, self.history[0].container_uuid, self.reused)

    @property
    def log_uuid(self) -> str | None:
        ran = any(attempt.started for attempt in self.history)
        return made_up_uuid("4zz18", self.uuid) if ran else None

    @property
    def requests(self) -> Iterator[Step]:
        """The children, each followed by its resubmissions."""
        child: Step | None
        for child in self.children:
            while child:
                yield child
                child = child.resubmitted_as

    def walk(self) -> Iterator[Step]:
        """This step and all below it."""
        yield self
        for child in self.requests:
            yield from child.walk()


def scatter(attempt: Attempt, count: int) -> list[Step]:
    """Steps named `align`, `align_2`, ... as the workflow runner names a scatter."""
    names = [attempt.name, *(f"{attempt.name}_{n}" for n in range(2, count + 1))]
    return [Step(attempt.but(name=name)) for name in names]


def workflow(*steps: Step | Attempt, owner_uuid: str | None = None, **runner: Any) -> Step:
    """A workflow runner that spans the steps. Keywords override the fields of its attempt."""
    children = [step if isinstance(step, Step) else Step(step) for step in steps]
    below = [step for child in Step(Attempt(), children).requests for step in child.walk()]
    spans = [
        (attempt.queued_at + delay, attempt.finished_at + delay)
        for step in below
        for delay in [REUSED_AFTER if step.reused else timedelta()]
        for attempt in step.history
    ]
    margin = timedelta(seconds=30)
    start = min(queued for queued, _ in spans) - margin
    end = max(finished for _, finished in spans) + margin
    attempt = Attempt(
        name="workflow",
        start=start,
        seconds=(end - start).total_seconds(),
        supervisor=True,
        vcpus=1,
        ram=GiB + 256 * MiB,
        cpu=0.02,
        memory=300 * MiB,
    )
    return Step(attempt.but(**runner), children, owner_uuid=owner_uuid)


def write_workflow(folder: Path | str, root: Step) -> Path:
    """Write a log collection for each step that ran, in a folder named after the step.

    A step whose name is taken, as a resubmission's is, goes below `resubmitted/`.
    """
    taken = set()
    for step in root.walk():
        if step.log_uuid:
            path = Path(folder, step.label.replace("/", "_"))
            while path in taken:
                path = path.parent / "resubmitted" / path.name
            taken.add(path)
            write_collection(path, *step.history)
    return Path(folder)


def _cumulative_cost(step: Step) -> float:
    if step.reused:
        return 0
    own = sum(attempt.cost or 0 for attempt in step.history if attempt.state != "Running")
    return own + sum(map(_cumulative_cost, step.requests))


def _request_records(step: Step, parent: str | None, owner: str) -> Iterator[dict[str, Any]]:
    owner, last = step.owner_uuid or owner, step.last
    created = step.history[0].queued_at + (REUSED_AFTER if step.reused else timedelta())
    final = last.state in ("Complete", "Cancelled")
    successor = step.resubmitted_as
    resubmission = {"arv:failed_container_resubmitted": successor.uuid} if successor else {}
    yield {
        "uuid": step.uuid,
        "name": step.label,
        "owner_uuid": owner,
        "state": "Final" if final else "Committed",
        "priority": 0 if last.ending in ("cancelled", "never_started") else 500,
        "created_at": api_time(created),
        "modified_at": api_time(max(created, last.finished_at) if final else created),
        "container_uuid": last.container_uuid,
        "container_count": len(step.history),
        "container_count_max": max(3, len(step.history)),
        "requesting_container_uuid": parent,
        "log_uuid": step.log_uuid,
        "cumulative_cost": _cumulative_cost(step),
        "properties": {**step.properties, **resubmission},
        **requested(last),
    }
    for child in step.requests:
        yield from _request_records(child, last.container_uuid, owner)


def write_cluster(
    folder: Path | str,
    *roots: Step,
    config: Mapping[str, Any] | None = None,
    groups: Iterable[Mapping[str, Any]] = (),
) -> Path:
    """Write what `tests.support.cluster.Cluster` serves. `groups` are project records.

    A running container's live log is whole, and its saved log stops halfway.
    """
    folder = Path(folder)
    containers = {}
    for step in (step for root in roots for step in root.walk()):
        saved = step.history
        containers |= {attempt.container_uuid: container_record(attempt) for attempt in saved}
        subrequests_cost = sum(map(_cumulative_cost, step.requests))
        containers[step.last.container_uuid]["subrequests_cost"] = subrequests_cost
        if not step.log_uuid:
            continue
        collection = write_collection(folder / "logs" / step.log_uuid, *saved, merged=True)
        if step.last.ending == "running":
            _write_running(folder / "live", collection, step.last)
    records = {
        "config": cluster_config() if config is None else config,
        "container_requests": [
            record for root in roots for record in _request_records(root, None, USER_UUID)
        ],
        "containers": list(containers.values()),
        "groups": list(groups),
    }
    return write_files(folder, {"cluster.json": json_text(records)})


def _write_running(live: Path, collection: Path, attempt: Attempt) -> None:
    texts = files(attempt)
    write_files(live / attempt.container_uuid, texts)
    checkpoint = api_time(attempt.start + timedelta(seconds=attempt.seconds / 2))
    saved = {
        name: "".join(
            line for line in text.splitlines(keepends=True) if line[: len(checkpoint)] <= checkpoint
        )
        for name, text in texts.items()
        if name.endswith(".txt")
    }
    write_files(collection, saved)
    write_files(collection / f"log for container {attempt.container_uuid}", saved)
