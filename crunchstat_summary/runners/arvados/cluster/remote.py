"""One request's logs, wherever on the cluster they are."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote, unquote
from xml.etree import ElementTree

from ....errors import SourceError
from ....sources.bundle import Content, LogCollection, LogFile, Loss
from ....sources.claims import Claims
from ....sources.compression import Advance, decompressed
from ..names import LAYOUT, RUNNER_NAME
from .client import Client, Json, connect
from .faults import Fault, NotFound
from .stored import RemoteFile, StoredLog

_PRIVATE_FIELDS = ("command", "environment")  # `container.json` has them too


@dataclass(kw_only=True)
class RemoteBundle:
    """A request, or a container or a collection that has none."""

    name: str
    location: str | None = None
    run: str | None = None
    workflow: str | None = None
    project: str | None = None
    user: str | None = None
    request: Json | None = None
    latest: str | None = None  # the container of the last attempt
    containers: dict[str, Json] = field(default_factory=dict)
    log_id: str | None = None
    size: int = 0
    kind: Literal["remote"] = "remote"
    # What this process alone has at hand. `log` is the log collection, or its manifest.
    properties: Json = field(default_factory=dict, repr=False)  # the request's; they are private
    log: StoredLog | str | None = field(default=None, repr=False)
    client: Client | None = field(default=None, repr=False)

    @property
    def source(self) -> str:
        """What messages call it."""
        return self.run or self.name

    def __getstate__(self) -> dict[str, Any]:
        """No secret travels. A worker asks for its own manifest, which is signed for one token."""
        containers = {
            uuid: {key: value for key, value in record.items() if key not in _PRIVATE_FIELDS}
            for uuid, record in self.containers.items()
        }
        return vars(self) | {
            "containers": containers,
            "properties": {},
            "log": None,
            "client": None,
        }

    def contents(self, advance: Advance, claims: Claims) -> Iterator[Content]:
        """Its log's files, and then the collection that they make."""
        if not self.client and not self.log:
            self._connect_worker()
        collection = LogCollection(
            runner=RUNNER_NAME,
            name=self.name,
            location=self.location,
            run=self.run,
            workflow=self.workflow,
            project=self.project,
            user=self.user,
            request=self.request,
            containers=self.containers,
        )
        yield collection
        losses: list[Loss] = []
        for file in self._files(losses):
            yield LogFile(
                collection=collection,
                name=file.name,
                role=file.role,
                attempt=file.attempt,
                size=file.size,
                chunks=decompressed(_counted(file.chunks, advance)),
                read_end=file.read_end,
            )
        yield from losses

    def _files(self, losses: list[Loss]) -> list[RemoteFile]:
        """The files that can be had. Why others can't is added to `losses`."""
        live = self._live(losses)
        try:
            saved = self._saved()
        except SourceError as error:
            saved = self._of_each_container()
            if not (saved or live) or (self.request or {}).get("container_count", 1) != 1:
                losses.insert(0, Loss(self.location, f"its log collection can't be read: {error}"))
        if live:
            saved = [file for file in saved if file.attempt not in (None, self.latest)]
        return [*saved, *live]

    def _connect_worker(self) -> None:
        """A fault here is the worker's and not the log's. Raised, it hands the work back."""
        self.client = connect()
        if self.log_id and self.size:
            self.log = self.client.manifest(self.log_id)

    def _live(self, losses: list[Loss]) -> list[RemoteFile]:
        state = self.containers.get(self.latest or "", {}).get("state")
        if self.client and self.request and self.latest and state == "Running":
            try:
                return _live_files(self.client, self.request["uuid"], self.latest)
            except SourceError as error:
                cause = f"its live log can't be read, only what it saved: {error}"
                losses.append(Loss(self.location, cause, self.latest))
        return []

    def _saved(self) -> list[RemoteFile]:
        if isinstance(self.log, StoredLog):
            return self.log.files(self.latest)
        if not (self.client and self.log_id):
            return self._of_each_container()
        manifest = self.log or self.client.manifest(self.log_id)
        return self.client.stored_log(manifest).files(self.latest)

    def _of_each_container(self) -> list[RemoteFile]:
        """A container has a log collection of its own, which may outlive the request's."""
        files = []
        for uuid, record in self.containers.items():
            if self.client and record.get("log"):
                with suppress(SourceError):  # its row will say that it has no log
                    log = self.client.stored_log(self.client.manifest(record["log"]))
                    files += [file._replace(attempt=uuid) for file in log.files(None)]
        return files


def _counted(chunks: Iterable[bytes], advance: Advance) -> Iterator[bytes]:
    for chunk in chunks:
        advance(len(chunk))
        yield chunk


def _live_files(client: Client, request_uuid: str, container_uuid: str) -> list[RemoteFile]:
    """The log of a running container, from its node by way of the API host.

    The files are fetched at once, so that if any fails, the saved log can stand in for all.
    """
    files = []
    try:
        for name, size in _listing(client.log_endpoint(request_uuid, container_uuid, "PROPFIND")):
            if (role := LAYOUT.role_of(name)) in ("other", "output"):
                files.append(RemoteFile(name, role, container_uuid, size, ()))
            elif role:
                body = client.log_endpoint(request_uuid, f"{container_uuid}/{quote(name)}")
                files.append(RemoteFile(name, role, container_uuid, len(body), [body]))
    except NotFound:
        files = []
    if not files:
        raise Fault("the cluster doesn't serve it")
    return files


def _listing(document: bytes) -> Iterator[tuple[str, int | None]]:
    try:
        entries = ElementTree.fromstring(document).iter("{DAV:}response")
    except ElementTree.ParseError:
        raise Fault("its listing is damaged") from None
    for entry in entries:
        name = unquote(entry.findtext("{DAV:}href", "")).rpartition("/")[2]
        size = entry.findtext(".//{DAV:}getcontentlength", "")
        yield name, int(size) if size.isdecimal() else None
