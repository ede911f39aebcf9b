"""The reader of log collections, and of lone files of stat lines."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ...diagnose.facts import Facts
from ...errors import SourceError
from ...model.container import with_place
from ...sources.bundle import LogCollection, LogFile, LoneFile, Loss
from ...sources.compression import peek, unreadable
from ...sources.names import last_name, stem
from ...units import END_OF_TIME, MIB
from ..result import Problem, ReadResult, joined
from ..runner import MapBlocks, Part
from .collection import ParsedCollection
from .evidence import Evidence, gather
from .figures import container_of
from .names import LAYOUT, RUNNER_NAME
from .outcome import facts_of
from .pasted import MIXED_SAMPLES, is_paste, taken_apart
from .statlog.log import scanned_ahead

_PASTE_SHOWS_WITHIN_BYTES = MIB // 2
_MOST_SCANNED_TOGETHER = 64


class ArvadosReader:
    """Takes the contents of one bundle in any order, and then gives its containers."""

    def __init__(self, map_blocks: MapBlocks, block_bytes: int) -> None:
        self._parsed: dict[LogCollection, ParsedCollection] = defaultdict(
            lambda: ParsedCollection(map_blocks, block_bytes)
        )
        self._losses: dict[str | None, list[Loss]] = defaultdict(list)  # by location
        self._strays: set[LogCollection] = set()  # files that merely lay in a folder

    def add(self, content: Part) -> None:
        """Parse a file, or take note of a collection or a loss."""
        match content:
            case LogCollection():
                self._parsed[content]  # it gives a row even without files
            case LogFile():
                self._parsed[content.collection].add(content)
            case LoneFile():
                self._add_lone_log(content)
            case Loss():
                self._losses[content.location].append(content)

    def result(self) -> ReadResult:
        """The attempts of every collection, in the order of their locations."""
        folders = {
            collection.location for collection in self._parsed if collection not in self._strays
        }
        results = []
        for collection in sorted(
            self._parsed, key=lambda collection: (collection.location or "").split("/")
        ):
            location = collection.location or ""
            losses = self._losses[collection.location]
            attempts = gather(self._parsed[collection].attempts(), collection, losses)
            # A stray file counts only if it is a log, and no extra in a collection's folder.
            if collection not in self._strays or (
                any(attempt.stats.metrics or attempt.exit_code is not None for attempt in attempts)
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
                role = LAYOUT.role_of(name) or "other"
                self.add(LogFile(collection=collection, name=name, role=role, chunks=[text]))
            if paste.is_mixed:
                self.add(collection)
                self.add(Loss(file.location, MIXED_SAMPLES))

    def _collection_for(self, file: LoneFile, name: str) -> LogCollection:
        collection = LogCollection(
            runner=RUNNER_NAME, name=name, location=file.location, run=file.run
        )
        if file.run:
            self._strays.add(collection)
        return collection


def read_together(collections: Iterable[Iterable[Part]], block_bytes: int) -> Iterator[ReadResult]:
    """A result for each small collection. The stat lines of several are scanned as one block."""
    waiting: list[list[Part]] = []
    texts: list[bytes] = []
    for parts in collections:
        waiting.append([_with_text_at_hand(part, texts, block_bytes) for part in parts])
        if sum(map(len, texts)) > block_bytes or len(waiting) > _MOST_SCANNED_TOGETHER:
            yield from _read_scanned(waiting, texts, block_bytes)
            waiting, texts = [], []
    yield from _read_scanned(waiting, texts, block_bytes)


def _read_scanned(
    collections: list[list[Part]], texts: list[bytes], block_bytes: int
) -> Iterator[ReadResult]:
    scanned = scanned_ahead(texts)
    for parts in collections:
        reader = ArvadosReader(scanned, block_bytes)
        for part in parts:
            reader.add(part)
        yield reader.result()


def _with_text_at_hand(part: Part, texts: list[bytes], block_bytes: int) -> Part:
    """The same part. If it is a short file of stat lines, that is read, and added to `texts`."""
    if not isinstance(part, LogFile) or part.role != "stats":
        return part
    try:
        text, chunks = peek(part.chunks, block_bytes)
    except SourceError as error:
        return replace(part, chunks=unreadable(str(error)))
    if len(text) < block_bytes and text not in texts[-2:]:  # a collection may have it twice
        texts.append(text)
    return replace(part, chunks=chunks)


def _result_of(attempts: list[Evidence], collection: LogCollection) -> ReadResult:
    if not any(
        attempt.has_log or attempt.losses or attempt.uuid or collection.request
        for attempt in attempts
    ):
        return ReadResult()  # a folder that has only a stdout.txt, say
    facts = _facts_of_each(attempts, collection)
    containers = [each.container for each in facts]
    if collection.request or any(attempt.has_log or attempt.record.uuid for attempt in attempts):
        return ReadResult(containers, facts=facts)
    message = with_place(collection.location or collection.name, attempts[0].losses[0])
    return ReadResult(problems=[Problem(message, stand_ins=containers)], facts=facts)


def _facts_of_each(attempts: list[Evidence], collection: LogCollection) -> list[Facts]:
    """Each attempt's container and facts, in the order in which they were made."""
    request = attempts[0].request

    def when(attempt: Evidence) -> tuple[object, ...]:
        is_latest = request.container_uuid is not None and attempt.uuid == request.container_uuid
        time = attempt.started_at or attempt.finished_at or attempt.record.created_at
        return is_latest, time or END_OF_TIME, attempt.uuid or ""

    numbers = list(range(1, len(attempts) + 1))
    if request.container_uuid:  # an attempt that saved no log leaves no trace but in the count
        numbers[-1] = max(len(attempts), request.attempts)
    return [
        facts_of(container_of(attempt, collection, number), attempt)
        for attempt, number in zip(sorted(attempts, key=when), numbers, strict=True)
    ]
