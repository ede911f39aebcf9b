"""One bundle from its files to its containers: the work that a worker does."""

from dataclasses import dataclass, field

from ..errors import SourceError
from ..model.container import Container
from ..sources.bundle import Advance, Bundle, LogCollection, LogFile, SavedReport
from ..units import MIB
from ..untrusted import redact
from .arvados.attempts import containers_of
from .arvados.collection import ParsedCollection
from .arvados.statlog.blocks import BLOCK_BYTES
from .arvados.statlog.log import MapBlocks
from .values import read_text

MAX_SAVED_REPORT_BYTES = 2048 * MIB


@dataclass
class Reading:
    """What came of one bundle."""

    containers: list[Container] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    # Collections that gave nothing. Beside others they are listed; alone they are errors.
    unreadable: list[tuple[list[Container], str]] = field(default_factory=list)
    saved: list[tuple[str, bytes]] = field(default_factory=list)
    # Folders and archives in which a file was passed over as no log. They may hold no other.
    passed_over: list[str] = field(default_factory=list)

    @property
    def faults(self) -> list[str]:
        return [*self.errors, *(error for _, error in self.unreadable)]


def read_bundle(
    bundle: Bundle,
    advance: Advance = int,
    map_blocks: MapBlocks = map,
    block_bytes: int = BLOCK_BYTES,
) -> Reading:
    reading = Reading()
    collections: dict[LogCollection, ParsedCollection] = {}

    def parsed(collection: LogCollection) -> ParsedCollection:
        if collection not in collections:
            collections[collection] = ParsedCollection(collection, map_blocks, block_bytes)
        return collections[collection]

    for content in bundle.contents(advance):
        if isinstance(content, LogFile):
            parsed(content.collection).add(content)
        elif isinstance(content, LogCollection):
            parsed(content)
        elif isinstance(content, SavedReport):
            try:
                text = read_text(content.chunks, MAX_SAVED_REPORT_BYTES)
                reading.saved.append((content.location, text))
            except SourceError as error:
                reading.errors.append(f"{content.location}: {error}")
        else:
            reading.errors.append(str(content))
    for collection in sorted(collections, key=lambda one: (one.location or "").split("/")):
        containers, problem = containers_of(collections[collection])
        reading.containers += containers
        if collection.optional and collection.run and not containers:
            reading.passed_over.append(redact(collection.run))
        if problem:
            reading.unreadable.append((containers, str(problem)))
    return reading
