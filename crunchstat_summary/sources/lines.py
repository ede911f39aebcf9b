"""A log that a program hands over as lines of text."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from .bundle import Advance, Content, Json, LogCollection, LogFile

_LINES_AT_A_TIME = 4096


@dataclass(frozen=True)
class LinesBundle:
    name: str
    lines: Iterable[str]
    node: Json
    size: None = None
    kind: Literal["stream"] = "stream"

    def contents(self, advance: Advance) -> Iterator[Content]:
        collection = LogCollection(name=self.name)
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
