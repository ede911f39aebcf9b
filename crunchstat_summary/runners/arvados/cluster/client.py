"""Everything that is asked of a cluster. It is all reading."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import groupby
from types import SimpleNamespace
from typing import Any

from . import connection, faults
from .connection import open_api, read_settings
from .faults import Fault, Service, not_arvados, refusal
from .stored import StoredLog

Json = Mapping[str, Any]
Filter = list[Any]
_Settings = frozenset[tuple[str, str]]

_BATCH = 250  # UUIDs in one filter
_connecting = threading.Lock()


class Client:
    """Safe in any thread, if the SDK client that it wraps is."""

    def __init__(self, api: Any, host: str = "the cluster", patience: float = 0.0) -> None:
        self.host, self._api = host, api
        self._records, self._keep = (
            Service(host, patience, connection.ANSWER_SECONDS),
            Service("Keep", patience),
        )
        self._gateway = Service(host, patience, connection.ANSWER_SECONDS)
        # Without patience of ours, the SDK retries as the client's owner set it up to.
        self._reader_options = {"num_retries": 0} if patience else {}

    def config(self) -> Json:
        """The cluster's settings. It is asked for them once, even if it refuses."""
        if isinstance(self._config_or_fault, Fault):
            raise self._config_or_fault
        return self._config_or_fault

    @cached_property
    def _config_or_fault(self) -> Json | Fault:
        try:
            answer = self._records.call(lambda: self._api.config())
        except Fault as fault:
            return fault
        return answer if isinstance(answer, Mapping) else {}

    def cluster_of(self, uuid: str) -> str | None:
        """The other cluster of a federation that has this record, or None for the one at hand."""
        config = self._config_or_fault
        here = None if isinstance(config, Fault) else config.get("ClusterID")
        return uuid[:5] if here and uuid[5:6] == "-" and uuid[:5] != here else None

    def offers(self, table: str) -> bool:
        """An administrator can turn parts of the API off."""
        return self._records.call(partial(hasattr, self._api, table))

    def get(self, table: str, uuid: str, select: Sequence[str]) -> Json:
        """The selected fields of one record."""
        record = self._execute(table, "get", uuid=uuid, select=list(select))
        if not any(key in record for key in select) or ("uuid" in select and not _has_id(record)):
            raise not_arvados(self.host, "a record without its fields")
        return record

    def get_many(self, table: str, uuids: Iterable[str], select: Sequence[str]) -> Iterator[Json]:
        """Those that can be read. A page may be cut short, so the rest is asked for again."""
        for batch, routing in self._batches(uuids):
            while batch:
                query = {"filters": [["uuid", "in", batch]], "limit": len(batch), "count": "none"}
                page = self._list(table, select=list(select), **query, **routing)["items"]
                found = {record["uuid"]: record for record in page if record["uuid"] in batch}
                yield from found.values()
                batch = [uuid for uuid in batch if uuid not in found] if found else []

    def find(
        self, table: str, key: str, values: Iterable[str], select: Sequence[str], *filters: Filter
    ) -> Iterator[Json]:
        """All records that have one of `values` as their `key`."""
        from arvados.util import keyset_list_all

        def request(**query: Any) -> SimpleNamespace:
            return SimpleNamespace(execute=lambda **_: self._list(table, "created_at", **query))

        for batch, routing in self._batches(values):
            matching = [[key, "in", batch], *filters]
            yield from keyset_list_all(request, filters=matching, select=list(select), **routing)

    def manifest(self, collection_id: str) -> str:
        """A collection's manifest."""
        return self.get("collections", collection_id, ["manifest_text"]).get("manifest_text") or ""

    def stored_log(self, manifest: str) -> StoredLog:
        """The log collection that a manifest describes."""
        from arvados.collection import CollectionReader
        from arvados.errors import ArgumentError

        try:
            collection = CollectionReader(manifest, api_client=self._api, **self._reader_options)
        except (ArgumentError, OSError, ValueError):
            raise Fault("its manifest is damaged") from None
        return StoredLog(collection, self._keep)

    def log_endpoint(self, request_uuid: str, path: str, method: str = "GET") -> bytes:
        """WebDAV below a request, which the SDK has no method for."""

        def fetch() -> bytes:
            request = self._api.container_requests().get(uuid=request_uuid)
            url = f"{request.uri.partition('?')[0]}/log/{path}"
            response, body = request.http.request(url, method, headers={"Depth": "1"})
            if (status := int(response["status"])) not in (200, 207):
                raise refusal(status, self.host)
            return bytes(body)

        return self._gateway.call(fetch)

    def _batches(self, uuids: Iterable[str]) -> Iterator[tuple[list[str], Json]]:
        """Some UUIDs of one cluster at a time, with the argument that sends a list there."""
        for cluster, some in groupby(sorted(set(uuids)), self.cluster_of):
            distinct, routing = list(some), {"cluster_id": cluster} if cluster else {}
            for start in range(0, len(distinct), _BATCH):
                yield distinct[start : start + _BATCH], routing

    def _list(self, table: str, *needed: str, **query: Any) -> Json:
        """A page whose items all have a UUID, and the `needed` fields."""
        page = self._execute(table, "list", **query)
        if not isinstance(items := page.get("items"), list):
            raise not_arvados(self.host, "a list without items")
        if not all(_has_id(item) and all(key in item for key in needed) for item in items):
            raise not_arvados(self.host, "a record without its fields")
        return page

    def _execute(self, table: str, method: str, **query: Any) -> Json:
        def execute() -> object:
            return getattr(getattr(self._api, table)(), method)(**query).execute()

        if not isinstance(answer := self._records.call(execute), Mapping):
            raise not_arvados(self.host, "no JSON, perhaps a login page")
        return answer


def connect(api: Any = None) -> Client:
    """Around a caller's SDK client; else this process's own, with its own credentials."""
    if api is not None:
        return Client(api)
    with _connecting:
        return _own_client(os.getpid(), frozenset(read_settings().items()))


@lru_cache(maxsize=1)
def _own_client(pid: int, items: _Settings) -> Client:
    """By `pid`, since a forked worker must not speak on its parent's connections."""
    settings = dict(items)
    api = _first_contact(items).call(partial(open_api, settings))
    return Client(api, settings["ARVADOS_API_HOST"], faults.PATIENCE_SECONDS)


@lru_cache(maxsize=1)
def _first_contact(items: _Settings) -> Service:
    """Kept, so that a worker that can't connect doesn't wait anew for every log."""
    host = dict(items)["ARVADOS_API_HOST"]
    return Service(host, faults.PATIENCE_SECONDS, connection.FIRST_CONTACT_SECONDS)


def _has_id(record: object) -> bool:
    return isinstance(record, Mapping) and isinstance(record.get("uuid"), str)
