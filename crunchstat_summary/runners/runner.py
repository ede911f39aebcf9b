"""What a runner declares, and what it is asked to do."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, Protocol

from msgspec import Struct

from ..errors import SourceError
from ..model.machines import Cluster
from ..sources.bundle import Bundle, LogCollection, LogFile, LoneFile, Loss, OwnFolder
from ..sources.claims import CollectionLayout
from ..units import MIB
from .result import Problem, ReadResult, joined

Part = LogCollection | LogFile | LoneFile | OwnFolder | Loss
MapBlocks = Callable[[Callable[[bytes], Any], Iterable[bytes]], Iterable[Any]]

BLOCK_BYTES = 3 * MIB // 2


class Query(Struct, frozen=True, kw_only=True):
    """What the user wants of the runners' records. Workers are sent this, so it has no secrets."""

    skip_children: bool = False
    by: str | None = None  # the input that names samples
    since: datetime | None = None
    until: datetime | None = None
    work_dir: str | None = None  # where the tasks' own folders are now, as an absolute path


class Reading(Struct, frozen=True, kw_only=True):
    """The query, and the means with which this process reads a long file."""

    query: Query = Query()
    map_blocks: MapBlocks = map  # like `map`, but it may use a second core
    block_bytes: int = BLOCK_BYTES


class Found(Struct, frozen=True):
    """What some sources turned out to be, before any log is read."""

    bundles: Sequence[Bundle | SourceError]
    cluster: Cluster | None = None
    # Adds to the bundles' results what was found beside them, and is too private for a worker.
    complete: Callable[[Sequence[ReadResult]], None] | None = None


class Reader(Protocol):
    """Takes one runner's parts of a bundle as they stream past, and then gives the containers."""

    def add(self, part: Part) -> None:
        """Read the part now: its bytes are gone when the next one comes."""

    def result(self) -> ReadResult:
        """All that the parts held."""


class Runner:
    """A program that runs work and leaves records. A subclass overrides what it has a use for.

    Every runner is asked about every source, so its declaration is light, and it imports the code
    that reads only when its files are met. A `read_` method may raise a SourceError with the cause.
    """

    name: str
    layout: CollectionLayout | None = (
        None  # of its log collections, if it keeps a folder for each request
    )

    # If so, a folder with its mark doesn't come whole. Its marks and all text files below come as
    # lone files, to one reader and to no other runner.
    has_its_folder_searched = False

    def marks_folder(self, entry_name: str) -> bool:
        """Whether a file or folder of this name, hidden or not, makes its folder the runner's.

        An archive can't be read by name, so there the files at such a mark come as lone files.
        """
        return False

    def data_folders(self, folders: Sequence[str]) -> Collection[str]:
        """Those of one folder's subfolders that hold its tasks' data, which no search may walk."""
        return ()

    def wants_member(self, path: str) -> bool | None:
        """Of a file in an archive: True if it would open that by name, and False if it is data."""
        return None

    def recognizes(self, file: LoneFile) -> bool:
        """Whether a lone file is its own, by the file's head or name and without reading on."""
        return False

    def is_address(self, source: object) -> bool:
        """Whether a source is no path, but something for this runner to look up."""
        return False

    def look_up(self, addresses: Sequence[str], query: Query) -> Found:
        """The bundles that some of its addresses stand for."""
        raise NotImplementedError

    def read_file(self, file: LoneFile, reading: Reading) -> ReadResult:
        """The containers in a file that it recognized."""
        raise NotImplementedError

    def read_folder(self, folder: OwnFolder, reading: Reading) -> ReadResult:
        """The containers in a folder that has its mark."""
        raise NotImplementedError

    def reader(self, reading: Reading) -> Reader:
        """A reader for one bundle. A runner with a layout needs one that joins files."""
        return _PartByPart(self, reading)

    def read_collections(
        self, collections: Iterable[Iterable[Part]], reading: Reading
    ) -> Iterator[ReadResult]:
        """A result for each of many small collections, which a runner may be able to speed up."""
        for parts in collections:
            reader = self.reader(reading)
            for part in parts:
                reader.add(part)
            yield reader.result()


class _PartByPart:
    """The reader of a runner whose files and folders each stand alone."""

    def __init__(self, runner: Runner, reading: Reading) -> None:
        self._runner, self._reading = runner, reading
        self._results: list[ReadResult] = []

    def add(self, part: Part) -> None:
        if not isinstance(part, LoneFile | OwnFolder):
            return
        try:
            if isinstance(part, LoneFile):
                result = self._runner.read_file(part, self._reading)
            else:
                result = self._runner.read_folder(part, self._reading)
        except SourceError as error:
            result = ReadResult(problems=[Problem(f"{part.location}: {error}")])
        except MemoryError:
            result = ReadResult(
                problems=[Problem(f"{part.location}: it is too large for the memory")]
            )
        self._results.append(result)

    def result(self) -> ReadResult:
        return joined(self._results)
