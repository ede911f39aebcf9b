"""Arvados's records of containers and requests, cut down to what a report may show."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from ...model.machines import Gpu
from ...units import MIB
from ..recording import Recording, parse_recording
from ..values import amount, flag, instant, mapping, text, texts, whole
from .machines import parse_gpu_request

_MOST_STATUS_LINES = 100
_COLLECTION_CACHE = re.compile(r"--collection-cache-size[= ](\d{1,9})\b")
_MANIFEST_SIZE = re.compile(r"[0-9a-f]{32}\+(\d{1,12})")


class Constraints(Struct, frozen=True, kw_only=True):
    """The resources that a container or a request names."""

    vcpus: int | None = None
    ram_bytes: int | None = None
    tmp_bytes: int | None = None
    outdir_bytes: int | None = None
    keep_cache_ram_bytes: int | None = None
    keep_cache_disk_bytes: int | None = None
    image_bytes: int | None = None
    gpu: Gpu | None = None
    preemptible: bool | None = None
    partition: str | None = None
    is_runner: bool | None = None
    time_limit_seconds: int | None = None
    collection_cache_bytes: int | None = None

    def or_else(self, fallback: "Constraints") -> "Constraints":
        """These constraints, with the fallback's in place of those that are unknown."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return Constraints(**asdict(fallback) | given)


class ContainerRecord(Struct, frozen=True, kw_only=True):
    """The record of one attempt, from the API or from `container.json`."""

    uuid: str | None = None
    constraints: Constraints = Constraints()
    created_at: datetime | None = None
    state: str | None = None
    exit_code: int | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    cost: float | None = None
    error: str | None = None
    error_report: Sequence[str] = ()  # that error and its details, as lines that aren't redacted
    command: Sequence[str] = ()  # these two are private, and only for the diagnosis
    environment: Mapping[str, str] = {}
    preempted: bool = False
    recording: Recording | None = None  # if crunchstat-record wrote it

    def __repr__(self) -> str:
        return f"ContainerRecord({self.uuid!r}, ...)"  # without its secrets


class RequestRecord(Struct, frozen=True, kw_only=True):
    """The record of a container request, which all its attempts share."""

    uuid: str | None = None
    constraints: Constraints = Constraints()
    created_at: datetime | None = None
    state: str | None = None
    is_held: bool = False
    container_uuid: str | None = None
    attempts: int = 0
    parent_uuid: str | None = None
    owner: str | None = None
    resubmitted_as: str | None = None
    workflow_id: str | None = None
    command: Sequence[str] = ()
    environment: Mapping[str, str] = {}

    def __repr__(self) -> str:
        return f"RequestRecord({self.uuid!r}, ...)"


def parse_container(record: Mapping[str, Any]) -> ContainerRecord:
    """The fields that are used of a container's record."""
    status, exit_code = mapping(record.get("runtime_status")), record.get("exit_code")
    return ContainerRecord(
        uuid=text(record.get("uuid")),
        constraints=_constraints(record),
        created_at=instant(record.get("created_at")),
        state=text(record.get("state")),
        exit_code=exit_code if type(exit_code) is int and abs(exit_code) < 2**32 else None,
        started_at=instant(record.get("started_at")),
        finished_at=instant(record.get("finished_at")),
        cost=amount(record.get("cost")) or None,
        error=text(status.get("error")),
        error_report=[*_lines(status.get("error")), *_lines(status.get("errorDetail"))],
        command=_command(record),
        environment=_environment(record),
        recording=parse_recording(record),
        preempted=bool(status.get("preemptionNotice")),
    )


def parse_container_file(record: Mapping[str, Any]) -> ContainerRecord:
    """The record in `container.json`. It is written before the start, so it has no state."""
    parsed = parse_container(record)
    if parsed.state in ("Complete", "Cancelled"):  # someone saved the finished record in its place
        return parsed
    return ContainerRecord(
        uuid=parsed.uuid,
        constraints=parsed.constraints,
        created_at=parsed.created_at,
        command=parsed.command,
        environment=parsed.environment,
        recording=parsed.recording,
    )


def parse_request(record: Mapping[str, Any]) -> RequestRecord:
    """The fields that are used of a container request's record."""
    properties = mapping(record.get("properties"))
    return RequestRecord(
        uuid=text(record.get("uuid")),
        constraints=_constraints(record),
        created_at=instant(record.get("created_at")),
        state=text(record.get("state")),
        is_held=record.get("state") == "Committed" and record.get("priority") == 0,
        container_uuid=text(record.get("container_uuid")),
        attempts=whole(record.get("container_count")) or 0,
        parent_uuid=text(record.get("requesting_container_uuid")),
        owner=text(record.get("owner_uuid")),
        resubmitted_as=text(properties.get("arv:failed_container_resubmitted")),
        workflow_id=text(properties.get("template_uuid")) or text(properties.get("arv:gitPath")),
        command=_command(record),
        environment=_environment(record),
    )


def _constraints(record: Mapping[str, Any]) -> Constraints:
    constraints = mapping(record.get("runtime_constraints"))
    scheduling = mapping(record.get("scheduling_parameters"))
    capacities = {
        posixpath.normpath(path): whole(mount.get("capacity")) or 0
        for path, mount in mapping(record.get("mounts")).items()
        if mapping(mount).get("kind") == "tmp"
    }
    output_path = record.get("output_path")
    command = _command(record)
    return Constraints(
        vcpus=whole(constraints.get("vcpus")) or None,
        ram_bytes=whole(constraints.get("ram")) or None,
        collection_cache_bytes=_collection_cache_bytes(command),
        tmp_bytes=sum(capacities.values()) or None,
        outdir_bytes=capacities.get(posixpath.normpath(text(output_path) or "")) or None,
        keep_cache_ram_bytes=whole(constraints.get("keep_cache_ram")),
        keep_cache_disk_bytes=whole(constraints.get("keep_cache_disk")),
        image_bytes=_image_bytes(record.get("container_image")),
        gpu=parse_gpu_request(constraints),
        preemptible=flag(scheduling["preemptible"]) if "preemptible" in scheduling else None,
        partition=",".join(texts(scheduling.get("partitions"))) or None,
        is_runner=flag(scheduling.get("supervisor"))
        or command[:1] == ["arvados-cwl-runner"]
        or None,
        time_limit_seconds=whole(scheduling.get("max_run_time")) or None,
    )


def _command(record: Mapping[str, Any]) -> list[str]:
    words = record.get("command")
    return [word for word in words if isinstance(word, str)] if isinstance(words, list) else []


def _environment(record: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in mapping(record.get("environment")).items()}


def _collection_cache_bytes(command: Sequence[str]) -> int | None:
    """The cache that arvados-cwl-runner adds to its own request for RAM."""
    found = _COLLECTION_CACHE.search(" ".join(command))
    return int(found[1]) * MIB if found else None


def _lines(report: object) -> list[str]:
    lines = report.splitlines()[-_MOST_STATUS_LINES:] if isinstance(report, str) else []
    return [line for line in lines if line.strip()]


def _image_bytes(image: object) -> int | None:
    """The dispatcher's guess: a 64 MiB block for every 42 bytes of the image's manifest."""
    if not isinstance(image, str) or not (found := _MANIFEST_SIZE.fullmatch(image)):
        return None
    return max(int(found[1]) - 80, 0) // 42 * 64 * MIB
