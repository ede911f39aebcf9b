"""The readers, and the reading of one bundle: the work that a worker does."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ..errors import SourceError
from ..sources.bundle import Bundle, Content, LogFile, LoneFile
from ..sources.compression import Advance, peek, unreadable
from ..sources.folders import FolderBundle
from . import nextflow, saved
from .arvados import ArvadosReader
from .arvados.statlog.blocks import BLOCK_BYTES
from .arvados.statlog.log import MapBlocks, scanned_ahead
from .result import Problem, ReadResult, joined

_MOST_WAITING = 64


class Reader(NamedTuple):
    """The reader of one kind of file. `read` may raise a SourceError that gives the cause."""

    recognizes: Callable[[LoneFile], bool]  # by its head or its name, without reading on
    read: Callable[[LoneFile], ReadResult]


# The first that recognizes a file reads it. Log collections, and the files that none of these
# recognizes, go to the Arvados reader.
READERS = (Reader(nextflow.recognizes, nextflow.read), Reader(saved.recognizes, saved.read))


def _ignore_progress(size: int) -> None:
    pass


def read_bundle(
    bundle: Bundle,
    advance: Advance = _ignore_progress,
    map_blocks: MapBlocks = map,
    block_bytes: int = BLOCK_BYTES,
) -> ReadResult:
    """All that a bundle holds. Bad input is a problem in the result, and never raises."""
    return _read(bundle.contents(advance), ArvadosReader(map_blocks, block_bytes))


def read_in_turn(bundles: Iterable[Bundle]) -> Iterator[ReadResult]:
    """As `read_bundle` for each, but the logs of several small folders are scanned together."""
    waiting: list[list[Content]] = []
    texts: list[bytes] = []

    def read_waiting() -> list[ReadResult]:
        ready = scanned_ahead(texts)
        results = [_read(contents, ArvadosReader(ready, BLOCK_BYTES)) for contents in waiting]
        del waiting[:], texts[:]
        return results

    for bundle in bundles:
        if is_small_folder(bundle):
            contents = bundle.contents(_ignore_progress)
            waiting.append([_with_text_at_hand(content, texts) for content in contents])
        else:
            yield from read_waiting()
            yield read_bundle(bundle)
        if sum(map(len, texts)) > BLOCK_BYTES or len(waiting) > _MOST_WAITING:
            yield from read_waiting()
    yield from read_waiting()


def is_small_folder(bundle: Bundle) -> bool:
    return isinstance(bundle, FolderBundle) and bundle.size < BLOCK_BYTES // 2


def _with_text_at_hand(content: Content, texts: list[bytes]) -> Content:
    """The same content. If it is a short file of stat lines, that is read, and added to `texts`."""
    if not isinstance(content, LogFile) or content.role != "stats":
        return content
    try:
        text, chunks = peek(content.chunks, BLOCK_BYTES)
    except SourceError as error:
        return replace(content, chunks=unreadable(str(error)))
    if len(text) < BLOCK_BYTES and text not in texts[-2:]:  # a collection may have it twice
        texts.append(text)
    return replace(content, chunks=chunks)


def _read(contents: Iterable[Content], arvados: ArvadosReader) -> ReadResult:
    results = []
    for content in contents:
        if isinstance(content, SourceError):
            results.append(ReadResult(problems=[Problem(str(content))]))
        elif isinstance(content, LoneFile) and (reader := _reader_of(content)):
            results.append(_read_file(reader, content))
        else:
            arvados.add(content)
    return joined([*results, arvados.result()])


def _reader_of(file: LoneFile) -> Reader | None:
    return next((reader for reader in READERS if reader.recognizes(file)), None)


def _read_file(reader: Reader, file: LoneFile) -> ReadResult:
    try:
        return reader.read(file)
    except SourceError as error:
        return ReadResult(problems=[Problem(f"{file.location}: {error}")])
    except MemoryError:
        return ReadResult(problems=[Problem(f"{file.location}: it is too large for the memory")])
