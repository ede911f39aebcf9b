"""A parsed log collection to its containers, one per attempt."""

from collections.abc import Iterator
from dataclasses import replace

from ...errors import SourceError
from ...model.arithmetic import seconds_between
from ...model.container import Container
from ...sources.bundle import LogCollection
from ...units import END_OF_TIME, from_epoch
from ...untrusted import clean, redact
from .collection import ParsedCollection
from .evidence import Evidence, gather
from .outcome import add_outcome, recognize_out_of_memory
from .records import parse_container, parse_request
from .timing import add_cost, add_times
from .usage import add_usage

_SILENCE_SECONDS = 60  # beyond two intervals, between the last sample and the exit
_EXPECTED_STATS = ("CPU", "memory", "network I/O", "storage space")


def containers_of(parsed: ParsedCollection) -> tuple[list[Container], SourceError | None]:
    """The attempts in order, and an error if there was nothing to learn of any of them."""
    collection = parsed.collection
    attempts = _with_records([gather(attempt) for attempt in parsed.attempts()], collection)
    is_stray = collection.optional and not any(one.stats.metrics for one in attempts)
    if collection.withdrawn or is_stray or not attempts:
        return [], None
    if not any(one.has_log or one.losses or one.uuid or collection.request for one in attempts):
        return [], None  # a folder that has only a stdout.txt, say

    current = attempts[0].request.container_uuid
    containers = sorted(
        (_container(evidence, collection) for evidence in attempts),
        key=lambda one: (
            current is not None and one.uuid == current,
            one.started_at or one.finished_at or one.queued_at or END_OF_TIME,
            one.uuid or "",
        ),
    )
    for number, container in enumerate(containers, 1):
        container.attempt = number
    if current:  # an attempt that saved no log leaves no trace but in the count
        containers[-1].attempt = max(len(containers), attempts[0].request.attempts)
    if collection.request or any(one.has_log or one.record.uuid for one in attempts):
        return containers, None
    place = collection.location or collection.name
    return containers, SourceError(_with_place(place, attempts[0].losses[0]))


def _with_place(place: str, problem: str) -> str:
    """`logs/a.txt has a gap` rather than `logs/a.txt: a.txt has a gap`."""
    name = place.rpartition("/")[2]
    if problem.startswith(f"{name} "):
        return redact(place + problem.removeprefix(name))
    return redact(f"{place}: {problem}")


def located_warnings(container: Container) -> Iterator[str]:
    """Its warnings, each naming the file or the request."""
    place = container.location
    if container.request_uuid or not place:
        uuid = container.uuid or container.request_uuid
        place = f"{container.name} ({uuid})" if uuid else container.name
    for warning in container.warnings:
        yield _with_place(place, warning)


def _with_records(attempts: list[Evidence], collection: LogCollection) -> list[Evidence]:
    request = parse_request(collection.request or {})
    if len(attempts) == 1 and not attempts[0].uuid:
        attempts[0].uuid = request.container_uuid
    recorded = dict.fromkeys(filter(None, [*collection.containers, request.container_uuid]))
    logged = {evidence.uuid for evidence in attempts}
    attempts += [Evidence(uuid=uuid) for uuid in recorded if uuid not in logged]
    if not attempts and (collection.request or collection.problems):
        attempts = [Evidence()]
    for evidence in attempts:
        evidence.request = request
        if evidence.uuid in collection.containers:
            evidence.add_record(parse_container(collection.containers[evidence.uuid or ""]))
        elif request.container_uuid and evidence.uuid not in (None, request.container_uuid):
            # Its record is hidden, but only a cancelled container is ever tried again.
            evidence.record = replace(evidence.record, state="Cancelled")
        problems = map(collection.problems.get, dict.fromkeys([None, evidence.uuid]))
        for problem in filter(None, problems):
            if not any(loss.endswith(problem) for loss in evidence.losses):
                evidence.losses.append(problem)
    return attempts


def _container(evidence: Evidence, collection: LogCollection) -> Container:
    name, request = clean(collection.name), evidence.request
    container = Container(
        name=name,
        step=name,
        uuid=evidence.uuid,
        request_uuid=request.uuid,
        parent_uuid=request.parent_uuid,
        owner=request.owner,
        resubmitted_as=request.resubmitted_as,
        workflow=collection.workflow and clean(collection.workflow),
        run=collection.run and redact(collection.run),
        location=collection.location and redact(collection.location),
        log_bytes=evidence.log_bytes,
        skipped_lines=evidence.skipped_lines,
    )
    _add_placement(container, evidence)
    add_usage(container, evidence)
    add_times(container, evidence)
    add_outcome(container, evidence)
    add_cost(container, evidence)
    losses = [*evidence.losses, *_missing_end(container, evidence)]
    container.partial = bool(losses)
    container.warnings = [clean(line) for line in (*losses, *evidence.notes, *_no_stats(evidence))]
    return container


def _add_placement(container: Container, evidence: Evidence) -> None:
    asked, node, job = evidence.asked, evidence.node, evidence.job
    container.vcpus_requested = asked.vcpus or (job.vcpus if job else None)
    container.ram_requested_bytes = (
        asked.ram_bytes or evidence.lifecycle.ram_limit_bytes or (job.ram_bytes if job else None)
    )
    container.tmp_requested_bytes = asked.tmp_bytes
    container.outdir_requested_bytes = asked.outdir_bytes
    container.keep_cache_ram_bytes = asked.keep_cache_ram_bytes
    container.keep_cache_disk_bytes = asked.keep_cache_disk_bytes
    container.image_bytes, container.gpu_requested = asked.image_bytes, asked.gpu
    container.time_limit_seconds = asked.time_limit_seconds
    container.is_runner = bool(asked.is_runner)
    container.host, container.instance = evidence.lifecycle.host, node
    container.instance_type = (node.provider_type or node.name) if node else None
    container.preemptible = asked.preemptible
    if asked.preemptible is None and node:
        container.preemptible = node.preemptible
    container.queue = container.instance_type or asked.partition or container.queue


def _missing_end(container: Container, evidence: Evidence) -> Iterator[str]:
    lifecycle, cpu = evidence.lifecycle, evidence.stats.cpu
    if container.outcome == "running":
        yield "it is still running"
    elif container.outcome == "waiting":
        return
    elif evidence.record.started_at and not (evidence.has_log or evidence.losses):
        yield "it left no log"
    elif lifecycle.lines and not lifecycle.state:
        yield "the log stops before the container's end"
    elif cpu and cpu.last_time:
        silence = seconds_between(from_epoch(cpu.last_time), lifecycle.exited_at) or 0
        if silence > 2 * (cpu.interval or 0) + _SILENCE_SECONDS:
            yield "the samples stop before the container's end"


def _no_stats(evidence: Evidence) -> Iterator[str]:
    """Only a log without any sample is remarked on: many healthy ones lack a kind or two."""
    if evidence.stats.metrics or not evidence.has_log or evidence.losses:
        return
    if evidence.stats.spans or evidence.job:
        yield from (f"{kind} stats are missing" for kind in _EXPECTED_STATS)
    else:
        yield "the log has no samples, as is normal for a very short container"


def assume_request(container: Container, vcpus: int | None, ram_bytes: int | None) -> None:
    """Fill in the request where the log lacks it."""
    container.vcpus_requested = container.vcpus_requested or vcpus
    container.ram_requested_bytes = container.ram_requested_bytes or ram_bytes
    recognize_out_of_memory(container)
