"""A log that a program hands over, as the Arvados tool's readers do."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Literal

from msgspec import Struct

from ...sources.bundle import Content, LogCollection, LogFile
from ...sources.claims import Claims
from ...sources.compression import Advance
from .names import RUNNER_NAME

_LINES_AT_A_TIME = 4096


class LinesBundle(Struct, frozen=True):
    """A log that a program hands over as lines of text, with what `node.json` would hold."""

    source: str
    lines: Iterable[str]
    node: Mapping[str, Any]
    size: None = None
    kind: Literal["stream"] = "stream"

    def contents(self, advance: Advance, claims: Claims) -> Iterator[Content]:
        """The lines as one file of stats, and then its collection."""
        collection = LogCollection(runner=RUNNER_NAME, name=self.source)
        yield LogFile(collection=collection, name="the log", role="stats", chunks=self._chunks())
        if self.node:
            node = json.dumps(dict(self.node), default=str).encode()
            yield LogFile(collection=collection, name="node.json", role="node", chunks=[node])

    def _chunks(self) -> Iterator[bytes]:
        """Lines may come with their ends or without. The last stays as it is: it may be cut."""
        lines, gap = iter(self.lines), ""
        while batch := list(islice(lines, _LINES_AT_A_TIME)):
            text = gap + "\n".join(line.removesuffix("\n") for line in batch)
            gap = "" if batch[-1].endswith("\n") else "\n"
            yield (text if gap else f"{text}\n").encode(errors="replace")
