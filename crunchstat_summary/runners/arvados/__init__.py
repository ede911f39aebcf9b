"""The reader of Arvados's log collections, and of lone files of stat lines.

`collection` parses each file and sorts the files into attempts, `evidence` gathers what an
attempt's files and records say, and `figures` makes a container of that. `pasted` first takes
apart what people copy from Workbench or from the runner.
"""

import posixpath
from collections import defaultdict

from msgspec.structs import replace

from ...errors import SourceError
from ...model.container import Container, with_place
from ...sources.bundle import LogCollection, LogFile, LoneFile, Loss
from ...sources.compression import peek
from ...sources.names import is_log_name, last_name, role_of, stem
from ...units import END_OF_TIME, MIB
from ..result import Problem, ReadResult, joined
from .collection import ParsedCollection
from .evidence import Evidence, gather
from .figures import container_of
from .pasted import MIXED_SAMPLES, is_paste, taken_apart
from .statlog.log import MapBlocks

_PASTE_SHOWS_WITHIN_BYTES = MIB // 2


class ArvadosReader:
    """Takes the contents of one bundle in any order, and then gives its containers."""

    def __init__(self, map_blocks: MapBlocks, block_bytes: int) -> None:
        self._parsed: dict[LogCollection, ParsedCollection] = defaultdict(
            lambda: ParsedCollection(map_blocks, block_bytes)
        )
        self._losses: dict[str | None, list[Loss]] = defaultdict(list)  # by location
        self._strays: set[LogCollection] = set()  # files that merely lay in a folder

    def add(self, content: LogCollection | LogFile | LoneFile | Loss) -> None:
        match content:
            case LogCollection():
                self._parsed[content]  # it gives a row even without files
            case LogFile():
                self._parsed[content.collection].add(content)
            case LoneFile() if not content.run or is_log_name(content.location):
                self._add_lone_log(content)
            case Loss():
                self._losses[content.location].append(content)

    def result(self) -> ReadResult:
        folders = {one.location for one in self._parsed if one not in self._strays}
        results = []
        for collection in sorted(self._parsed, key=lambda one: (one.location or "").split("/")):
            location = collection.location or ""
            losses = self._losses[collection.location]
            attempts = gather(self._parsed[collection].attempts(), collection, losses)
            # A stray file counts only if it is a log, and no extra in a collection's folder.
            if collection not in self._strays or (
                any(one.stats.metrics or one.exit_code is not None for one in attempts)
                and posixpath.dirname(location) not in folders
            ):
                results.append(_result_of(attempts, collection))
        return joined(results)

    def _add_lone_log(self, file: LoneFile) -> None:
        name = last_name(file.location)
        start, chunks = peek(file.chunks, _PASTE_SHOWS_WITHIN_BYTES)
        if is_paste(start):
            self._add_paste(replace(file, chunks=chunks))
            return
        collection = self._collection_for(file, stem(name))
        self.add(
            LogFile(collection=collection, name=name, role="stats", size=file.size, chunks=chunks)
        )

    def _add_paste(self, file: LoneFile) -> None:
        own_name = stem(last_name(file.location))
        try:
            pastes = taken_apart(file.chunks)
        except SourceError as error:
            self.add(self._collection_for(file, own_name))
            self.add(Loss(file.location, str(error)))
            return
        for paste in pastes:
            collection = self._collection_for(file, paste.name or own_name)
            for name, text in paste.files.items():
                role = role_of(name) or "other"
                self.add(LogFile(collection=collection, name=name, role=role, chunks=[text]))
            if paste.is_mixed:
                self.add(collection)
                self.add(Loss(file.location, MIXED_SAMPLES))

    def _collection_for(self, file: LoneFile, name: str) -> LogCollection:
        collection = LogCollection(name=name, location=file.location, run=file.run)
        if file.run:
            self._strays.add(collection)
        return collection


def _result_of(attempts: list[Evidence], collection: LogCollection) -> ReadResult:
    if not any(one.has_log or one.losses or one.uuid or collection.request for one in attempts):
        return ReadResult()  # a folder that has only a stdout.txt, say
    containers = _containers_of(attempts, collection)
    if collection.request or any(one.has_log or one.record.uuid for one in attempts):
        return ReadResult(containers)
    message = with_place(collection.location or collection.name, attempts[0].losses[0])
    return ReadResult(problems=[Problem(message, stand_ins=containers)])


def _containers_of(attempts: list[Evidence], collection: LogCollection) -> list[Container]:
    """A container for each attempt, in the order in which they were made."""
    request = attempts[0].request

    def when(attempt: Evidence) -> tuple[object, ...]:
        is_latest = request.container_uuid is not None and attempt.uuid == request.container_uuid
        time = attempt.started_at or attempt.finished_at or attempt.record.created_at
        return is_latest, time or END_OF_TIME, attempt.uuid or ""

    numbers = list(range(1, len(attempts) + 1))
    if request.container_uuid:  # an attempt that saved no log leaves no trace but in the count
        numbers[-1] = max(len(attempts), request.attempts)
    return [
        container_of(attempt, collection, number)
        for attempt, number in zip(sorted(attempts, key=when), numbers, strict=True)
    ]
