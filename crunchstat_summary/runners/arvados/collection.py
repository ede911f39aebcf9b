"""A log collection's files, parsed and sorted into attempts."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from msgspec import Struct, field

from ...diagnose.excerpts import tail_of
from ...errors import SourceError
from ...model.machines import InstanceType
from ...sources.bundle import LogFile
from ...sources.names import plain_name
from ...sources.text import as_utf8
from ..values import read_json
from .machines import parse_node, unreadable_keys
from .records import ContainerRecord, parse_container_file
from .statlog.lifecycle import Lifecycle, read_lifecycle
from .statlog.log import MapBlocks, StatLog, read_stat_log

_HEAD_BYTES = 120  # holds a timestamp to the nanosecond, so no two attempts share it


class ParsedFile(Struct, kw_only=True):
    """What one file said. Which fields are set depends on its role."""

    name: str
    size: int | None
    head: bytes | None = None  # how a log starts
    stat_log: StatLog | None = None
    lifecycle: Lifecycle | None = None
    node: InstanceType | None = None
    record: ContainerRecord | None = None
    tail: Callable[[], bytes] | None = None  # reads the end of the command's output
    fault: str | None = None
    notes: list[str] = field(default_factory=list)  # each completes "<file> ..."


class Attempt(Struct):
    """The files of one attempt at running the container."""

    uuid: str | None
    files: list[ParsedFile] = field(default_factory=list)

    def heads(self) -> dict[str, bytes]:
        """The first bytes of its files, by their plain names."""
        return {plain_name(file.name): file.head for file in self.files if file.head}


class ParsedCollection:
    """Takes a collection's files in any order."""

    def __init__(self, map_blocks: MapBlocks, block_bytes: int) -> None:
        self._map_blocks, self._block_bytes = map_blocks, block_bytes
        self._top_level = Attempt(None)
        self._folders: dict[str, Attempt] = {}

    def add(self, file: LogFile) -> None:
        """Parse a file, and add it to the attempt that it is of."""
        attempt = self._top_level
        if file.attempt:
            attempt = self._folders.setdefault(file.attempt, Attempt(file.attempt))
        parsed = ParsedFile(name=file.name, size=file.size)
        try:
            self._parse(file, parsed)
        except SourceError as error:
            parsed.fault = str(error)
        attempt.files.append(parsed)

    def _parse(self, file: LogFile, parsed: ParsedFile) -> None:
        if file.role == "node":
            node = read_json(file.chunks)
            parsed.node = parse_node(node)
            if node and not parsed.node and "hostname" not in node and "uuid" not in node:
                parsed.fault = "it describes no machine"
            elif keys := unreadable_keys(node):
                parsed.notes = [f"has no plain number for {' or '.join(keys)}"]
        elif file.role == "record":
            parsed.record = parse_container_file(read_json(file.chunks))
        elif file.role == "output":
            parsed.tail = tail_of(file)
        elif file.role != "other":
            parsed.head, chunks = _peek(file.chunks)
            if not file.attempt and (copy := self._copy_in_folder(file, parsed.head)):
                parsed.stat_log, parsed.lifecycle = copy.stat_log, copy.lifecycle
            elif file.role == "lifecycle":
                parsed.lifecycle, parsed.fault = read_lifecycle(chunks)
            else:
                parsed.stat_log = read_stat_log(chunks, self._map_blocks, self._block_bytes)
                parsed.lifecycle, parsed.notes = parsed.stat_log.lifecycle, parsed.stat_log.notes

    def _copy_in_folder(self, file: LogFile, head: bytes) -> ParsedFile | None:
        """The top level repeats an attempt's folder: don't read the same log twice."""
        for attempt in self._folders.values():
            for other in attempt.files:
                if (other.name, other.size, other.head) == (file.name, file.size, head):
                    return other
        return None

    def attempts(self) -> list[Attempt]:
        """Each attempt once, in no particular order."""
        folders, top = list(self._folders.values()), self._top_level
        copied = {item for folder in folders for item in folder.heads().items()}
        own_heads = {item for item in top.heads().items() if item not in copied}
        is_copy = len(own_heads) < len(top.heads())
        named = {file.record.uuid for file in top.files if file.record}
        is_named = not named.isdisjoint(self._folders)
        rivals = {name for folder in folders for name in folder.heads()}

        if not folders:
            folders = [top] if top.files else []
        elif own_heads and not is_named and (not is_copy or rivals & dict(own_heads).keys()):
            # An attempt that has no folder. Files of an earlier one may still lie among its own.
            fresh = [file for file in top.files if (plain_name(file.name), file.head) not in copied]
            folders.append(Attempt(None, fresh))
        elif len(folders) == 1:
            present = {plain_name(file.name) for file in folders[0].files}
            folders[0].files += [file for file in top.files if plain_name(file.name) not in present]
        return [Attempt(attempt.uuid, _each_once(attempt.files)) for attempt in folders]


def _each_once(files: list[ParsedFile]) -> list[ParsedFile]:
    """By name, without the compressed twin of a file that is there as it is."""
    by_name = {
        plain_name(file.name): file for file in sorted(files, key=lambda file: file.name)[::-1]
    }
    return [by_name[name] for name in sorted(by_name)]


def _peek(chunks: Iterable[bytes]) -> tuple[bytes, Iterator[bytes]]:
    rest = iter(chunks)
    first = next(rest, b"")
    text = b"".join(as_utf8([first[: 8 * _HEAD_BYTES]])).lstrip()
    return text[:_HEAD_BYTES].partition(b"\n")[0].rstrip(), chain([first], rest)
