"""The Arvados tool's readers, for programs that were written for it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeVar

from .errors import SourceError
from .runners.arvados.cluster.client import Client, connect
from .runners.arvados.cluster.stored import RemoteFile, StoredLog
from .runners.arvados.ids import parse_id
from .runners.arvados.statlog.blocks import Blocks
from .runners.values import read_json
from .sources.compression import decompressed

__all__ = ["CollectionReader", "StubReader"]

_Self = TypeVar("_Self")


class _Reader:
    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


class StubReader(_Reader):
    """The lines of a log, from any iterable of `str`."""

    def __init__(self, fh: Iterable[str] = (), *, lines: Iterable[str] | None = None) -> None:
        self._lines = fh if lines is None else lines

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)

    def node_info(self) -> Mapping[str, Any]:
        """The machine's `node.json`, which is empty where the source has none."""
        return {}


class CollectionReader(_Reader):
    """The stat lines at the top of a log collection, by its UUID or portable data hash."""

    def __init__(
        self, collection_id: str, api_client: Any = None, collection_object: Any = None
    ) -> None:
        self._id = collection_id
        self._client = None if api_client is None else Client(api_client)
        self._log = None if collection_object is None else StoredLog(collection_object)

    def __str__(self) -> str:
        return self._id

    def __iter__(self) -> Iterator[str]:
        for file in self._files("stats"):
            blocks = Blocks(decompressed(file.chunks))
            for line in chain.from_iterable(block.splitlines(keepends=True) for block in blocks):
                yield line.decode(errors="replace")
            if blocks.fault:
                raise SourceError(f"{self._id}/{file.name}: {blocks.fault}")
            if blocks.tail:
                yield blocks.tail.decode(errors="replace")

    def node_info(self) -> Mapping[str, Any]:
        """What `node.json` holds, or nothing."""
        files = self._files("node")
        try:
            return read_json(decompressed(files[0].chunks)) if files else {}
        except SourceError:
            return {}

    def _files(self, role: str) -> list[RemoteFile]:
        files = (file for file in self._open().files(None) if not file.attempt)
        wanted = (file for file in files if file.role == role)
        return sorted(wanted, key=lambda file: file.name, reverse=True)  # crunchstat.txt first

    def _open(self) -> StoredLog:
        if self._log is None:
            collection_id = parse_id(self._id).id
            client = self._client = self._client or connect()
            try:
                self._log = client.stored_log(client.manifest(collection_id))
            except SourceError as error:
                raise SourceError(f"{collection_id}: {error}") from None
        return self._log
