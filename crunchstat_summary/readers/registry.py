"""The readers, and the reading of one bundle: the work that a worker does."""

from collections.abc import Callable
from typing import NamedTuple

from ..errors import SourceError
from ..sources.bundle import Bundle, LoneFile
from ..sources.compression import Advance
from . import nextflow, saved
from .arvados import ArvadosReader
from .arvados.statlog.blocks import BLOCK_BYTES
from .arvados.statlog.log import MapBlocks
from .result import Problem, ReadResult, joined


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
    arvados, results = ArvadosReader(map_blocks, block_bytes), []
    for content in bundle.contents(advance):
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
