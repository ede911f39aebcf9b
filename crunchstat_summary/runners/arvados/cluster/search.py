"""From an id to a bundle for every request below it, in a few lists for each level."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice

from msgspec import Struct

from ....errors import SourceError
from ..ids import Target
from .client import Client, Filter, Json
from .faults import NotFound
from .remote import RemoteBundle
from .stored import StoredLog, bytes_to_read

MAX_REQUESTS = 200_000

# The parts of records that a report needs.
_ASKED = ("runtime_constraints", "scheduling_parameters")
_REQUEST_FIELDS = (
    *("uuid", "name", "owner_uuid", "created_at", "state", "priority", "properties", *_ASKED),
    *("container_uuid", "container_count", "requesting_container_uuid", "log_uuid"),
    *("modified_by_user_uuid", "cumulative_cost"),
)
_CONTAINER_FIELDS = (
    *("uuid", "created_at", "started_at", "finished_at", "state", "exit_code", "cost", "log"),
    *("runtime_status", "command", "container_image", "mounts", "output_path", *_ASKED),
    *("output", "runtime_user_uuid", "environment"),
)
_PUBLIC_PROPERTIES = ("arv:failed_container_resubmitted", "template_uuid", "arv:gitPath")


class ClusterSearch(Struct, frozen=True):
    """Finds the requests that an id stands for, with their records and manifests."""

    client: Client
    workbench_url: str | None = None
    skip_children: bool = False
    since: datetime | None = None
    until: datetime | None = None

    def bundles(self, target: Target) -> list[RemoteBundle | SourceError]:
        """A fault below the top comes after the levels that were listed before it."""
        found: list[RemoteBundle] = []
        try:
            for level in self._levels(self._tops(target)):
                found += level
        except NotFound:
            return [*found, SourceError(f"{target.id}: {self._why_not_found(target)}")]
        except SourceError as error:
            lacking = "some of its steps can't be listed: " if found else ""
            return [*found, SourceError(f"{target.id}: {lacking}{error}")]
        if len(found) == 1 and (found[0].request or {}).get("requesting_container_uuid"):
            found[0].run = found[0].workflow = None  # a step on its own is no workflow
        self._add_names(
            [bundle for bundle in found if bundle.request and bundle.run == bundle.request["uuid"]]
        )
        return [*found]

    def alone(self, request: Json, log: StoredLog | None) -> RemoteBundle:
        """A request whose record may be sparse. What can't be looked up is done without."""
        if "created_at" not in request:
            uuid = request["uuid"]
            try:
                request = {
                    **self.client.get("container_requests", uuid, _REQUEST_FIELDS),
                    **request,
                }
            except SourceError as error:
                if not log and "log_uuid" not in request:
                    raise SourceError(f"{uuid}: {error}") from None
        bundle = self._of_request(request)
        bundle.log = log
        with suppress(SourceError):
            self._add_manifests([bundle])
        with suppress(SourceError):
            self._add_containers([bundle])
        return bundle

    def _tops(self, target: Target) -> list[RemoteBundle]:
        if target.kind == "collection":
            return [self._collection(target.id)]
        if target.kind == "project":
            tops = [self._of_request(request) for request in self._runs_in(target.id)]
        elif target.kind == "container":
            tops = [self._container(target.id)]
        else:
            request = self.client.get("container_requests", target.id, _REQUEST_FIELDS)
            tops = [self._of_request(request)]
        for top in tops:
            top.run, top.workflow = top.request["uuid"] if top.request else top.latest, top.name
        return tops

    def _collection(self, collection_id: str) -> RemoteBundle:
        manifest = self.client.manifest(collection_id)
        files = self.client.stored_log(manifest).files(None)
        if all(file.role in ("other", "output", "node") for file in files):
            raise SourceError("the collection holds no log")
        return RemoteBundle(
            name=collection_id,
            location=self._link("collections", collection_id),
            log_id=collection_id,
            log=manifest,
            client=self.client,
        )

    def _container(self, uuid: str) -> RemoteBundle:
        """Its first request, which is the one that ran it. An earlier attempt has none."""
        if requests := self._requests("container_uuid", [uuid]):
            return self._of_request(requests[0])
        record = self.client.get("containers", uuid, ["log"])
        return RemoteBundle(name=uuid, latest=uuid, log_id=record.get("log"), client=self.client)

    def _runs_in(self, project: str) -> list[Json]:
        period: list[Filter] = [
            ["created_at", operator, moment.isoformat()]
            for operator, moment in ((">=", self.since), ("<", self.until))
            if moment
        ]
        is_run = (["requesting_container_uuid", "=", None], ["state", "!=", "Uncommitted"])
        if runs := self._requests("owner_uuid", self._projects(project), *is_run, *period):
            return runs
        if "-j7d0g-" in project and self.client.offers("groups"):
            self.client.get("groups", project, ["uuid"])  # raises if there is no such project
        raise SourceError(f"the project has no runs{' in the given period' if period else ''}")

    def _projects(self, top: str) -> list[str]:
        """It and its subprojects."""
        projects, level = {top}, [top]
        while level and self.client.offers("groups"):
            is_project = ["group_class", "=", "project"]
            below = self.client.find("groups", "owner_uuid", level, ["uuid"], is_project)
            level = [group["uuid"] for group in below if group["uuid"] not in projects]
            projects.update(level)
        return sorted(projects)

    def _levels(self, level: list[RemoteBundle]) -> Iterator[list[RemoteBundle]]:
        seen: set[tuple[str | None, str]] = set()
        listed = 0
        while level:
            self._add_manifests(level)
            attempts = self._add_containers(level)
            yield level
            if self.skip_children:
                return
            # A container that was reused has the same children in each run that asked for it.
            parents = defaultdict(list)
            for bundle, uuids in zip(level, attempts, strict=True):
                for uuid in uuids:
                    if (bundle.run, uuid) not in seen:
                        seen.add((bundle.run, uuid))
                        parents[uuid].append(bundle)
            listed += len(level)
            level = [
                self._of_request(request, parent)
                for request in self._requests("requesting_container_uuid", list(parents))
                for parent in parents[str(request.get("requesting_container_uuid"))]
            ]
            _check_count(listed + len(level))

    def _requests(self, key: str, values: Sequence[str], *filters: Filter) -> list[Json]:
        found = self.client.find("container_requests", key, values, _REQUEST_FIELDS, *filters)
        requests = list(islice(found, MAX_REQUESTS + 1))
        _check_count(len(requests))
        return sorted(requests, key=lambda request: (str(request["created_at"]), request["uuid"]))

    def _of_request(self, request: Json, parent: RemoteBundle | None = None) -> RemoteBundle:
        return RemoteBundle(
            name=request.get("name") or request["uuid"],
            location=self._link("processes", request["uuid"]),
            run=parent.run if parent else None,
            workflow=parent.workflow if parent else None,
            request=_slim(request),
            properties=properties
            if isinstance(properties := request.get("properties"), dict)
            else {},
            latest=request.get("container_uuid"),
            log_id=request.get("log_uuid"),
            client=self.client,
        )

    def _add_manifests(self, level: Sequence[RemoteBundle]) -> None:
        """In bulk. A bundle that is left without asks for its own, and notes why it can't."""
        wanted = [
            bundle.log_id for bundle in level if bundle.request and bundle.log_id and not bundle.log
        ]
        # A list leaves another cluster's signatures as they are, and Keep here refuses those.
        local = [uuid for uuid in wanted if not self.client.cluster_of(uuid)]
        records = self.client.get_many("collections", local, ["uuid", "manifest_text"])
        manifests = {record["uuid"]: record.get("manifest_text") for record in records}
        for bundle in level:
            bundle.log = bundle.log or manifests.get(bundle.log_id)
            was_retried = (bundle.request or {}).get("container_count") not in (None, 0, 1)
            if was_retried and bundle.log_id and self.client.cluster_of(bundle.log_id):
                with suppress(SourceError):  # it names the earlier attempts
                    bundle.log = bundle.log or self.client.manifest(bundle.log_id)

    def _add_names(self, tops: Sequence[RemoteBundle]) -> None:
        """Who ran each run and in which project, as far as the cluster tells."""
        requests = [top.request or {} for top in tops]
        owners = [request.get("owner_uuid") for request in requests]
        users = [
            top.containers.get(top.latest or "", {}).get("runtime_user_uuid")
            or request.get("modified_by_user_uuid")
            for top, request in zip(tops, requests, strict=True)
        ]
        names = self._names("groups", "-j7d0g-", "name", owners)
        names |= self._names("users", "-tpzed-", "full_name", [*users, *owners])
        for top, owner, user in zip(tops, owners, users, strict=True):
            top.project, top.user = names.get(str(owner)), names.get(str(user), user)

    def _names(self, table: str, kind: str, key: str, uuids: Sequence[object]) -> dict[str, str]:
        wanted = [uuid for uuid in uuids if isinstance(uuid, str) and kind in uuid]
        with suppress(SourceError):
            if self.client.offers(table):
                records = self.client.get_many(table, wanted, ["uuid", key])
                return {record["uuid"]: str(record[key]) for record in records if record.get(key)}
        return {}

    def _add_containers(self, level: Sequence[RemoteBundle]) -> list[list[str]]:
        """Gives the attempts of each, also those whose records are hidden."""
        attempts = [self._survey(bundle) for bundle in level]
        wanted = (uuid for uuids in attempts for uuid in uuids)
        found = self.client.get_many("containers", wanted, _CONTAINER_FIELDS)
        records = {record["uuid"]: _slim(record) for record in found}
        for bundle, uuids in zip(level, attempts, strict=True):
            bundle.containers = {uuid: records[uuid] for uuid in uuids if uuid in records}
        return attempts

    def _survey(self, bundle: RemoteBundle) -> list[str]:
        """Note a log's size, and give its attempts: only its folders name the earlier ones."""
        earlier: list[str] = []
        with suppress(SourceError):
            if isinstance(log := bundle.log, str):
                log = self.client.stored_log(log)
                bundle.size = bytes_to_read(log.files(bundle.latest))
            if log and bundle.request:
                earlier = list(log.attempts())
        return list(dict.fromkeys(filter(None, [*earlier, bundle.latest])))

    def _link(self, page: str, uuid: str) -> str | None:
        return f"{self.workbench_url}/{page}/{uuid}" if self.workbench_url else None

    def _why_not_found(self, target: Target) -> str:
        if there := self.client.cluster_of(target.id):
            here = self.client.config().get("ClusterID")
            return (
                f"it is an id of cluster {there}, and {self.client.host} is {here}: "
                f"set ARVADOS_API_HOST and ARVADOS_API_TOKEN for {there}"
            )
        return (
            f"{self.client.host} has no such {target.kind} that your token may read: "
            "check the id, or ask its owner to share it"
        )


def _check_count(requests: int) -> None:
    if requests > MAX_REQUESTS:
        raise SourceError(f"it has over {MAX_REQUESTS:,} requests; choose fewer with --since")


def _slim(record: Json) -> Json:
    """A record without the step's inputs, which can be large, and secret."""
    kept = dict(record)
    if isinstance(properties := record.get("properties"), dict):
        kept["properties"] = {key: properties.get(key) for key in _PUBLIC_PROPERTIES}
    if isinstance(mounts := record.get("mounts"), dict):
        kept["mounts"] = {
            path: mount
            for path, mount in mounts.items()
            if isinstance(mount, dict) and mount.get("kind") == "tmp"
        }
    return kept
