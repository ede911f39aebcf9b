"""A file of YAML or JSON, as values that know where they stand in its text."""

import os
import re
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import FileMark, YAMLError
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from ....errors import SourceError
from ....units import MIB

MAX_DOCUMENT_BYTES = 4 * MIB  # a packed workflow of a thousand tools is smaller


class _Composer(Composer):
    """Gives each alias of a scalar a node of its own, so that it can be changed alone."""

    anchored: dict[ScalarNode, ScalarNode]

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        node = super().compose_node(parent, index)
        if not (isinstance(event, AliasEvent) and isinstance(node, ScalarNode)):
            return node
        alias = ScalarNode(node.tag, node.value, event.start_mark, event.end_mark, node.style)
        self.anchored[alias] = node
        return alias


class Document:
    """The text of one file. `path` leads from the current folder to it, past any link."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.anchored: dict[ScalarNode, ScalarNode] = {}  # what each alias of a scalar stands for

    @classmethod
    def read(cls, path: str) -> "Document":
        """The file at a real path."""
        path = os.path.relpath(path)
        if os.path.exists(path) and not os.path.isfile(path):
            raise SourceError(f"{path}: it is not a file")
        try:
            with open(path, "rb") as file:
                data = file.read(MAX_DOCUMENT_BYTES + 1)
            if len(data) > MAX_DOCUMENT_BYTES:
                raise SourceError(f"{path}: it is over {MAX_DOCUMENT_BYTES // MIB} MiB")
            return cls(path, data.decode())
        except OSError as error:
            raise SourceError(f"{path}: {(error.strerror or 'unreadable').lower()}") from None
        except UnicodeDecodeError:
            raise SourceError(f"{path}: it is not in UTF-8, as CWL has to be") from None

    @property
    def is_outside(self) -> bool:
        """Whether it is outside the current folder, where `git apply` changes nothing."""
        return self.path.startswith(os.pardir + os.sep)

    @cached_property
    def root(self) -> "Node":
        """The text, read as YAML."""
        yaml = YAML(typ="safe", pure=True)
        yaml.Composer = _Composer
        yaml.composer.anchored = self.anchored
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of anchors that are used again
                return Node(self, yaml.compose(self.text))
        except (YAMLError, RecursionError, ValueError, AssertionError) as error:
            mark = getattr(error, "problem_mark", None)
            line = f" (line {mark.line + 1})" if mark else ""
            raise SourceError(f"{self.path}: it is not valid YAML{line}") from None

    @cached_property
    def whole(self) -> "Node":
        """The text as one string, which is how `$include` reads it."""
        start, end = (FileMark(self.path, index, 0, 0) for index in (0, len(self.text)))
        return Node(self, ScalarNode("tag:yaml.org,2002:str", self.text, start, end, "|"))


@dataclass(frozen=True)
class Node:
    """A value, and where it stands. All the aliases of a map or a list are one node."""

    document: Document = field(compare=False)
    parsed: Any

    @property
    def text(self) -> str:
        """A scalar's text; empty for anything else."""
        return str(self.parsed.value) if isinstance(self.parsed, ScalarNode) else ""

    @property
    def is_map(self) -> bool:
        """Whether it has fields."""
        return isinstance(self.parsed, MappingNode)

    @property
    def is_list(self) -> bool:
        """Whether it has items."""
        return isinstance(self.parsed, SequenceNode)

    @property
    def place(self) -> str:
        """Such as `tools/align.cwl:5`."""
        return f"{self.document.path}:{self.parsed.start_mark.line + 1 if self.parsed else 1}"

    def items(self) -> list["Node"]:
        """A list's items."""
        return [Node(self.document, item) for item in self.parsed.value] if self.is_list else []

    def pairs(self) -> list[tuple[str, "Node"]]:
        """A map's keys and values, as they are written."""
        pairs = self.parsed.value if self.is_map else ()
        return [(Node(self.document, key).text, Node(self.document, value)) for key, value in pairs]

    def fields(self) -> dict[str, "Node"]:
        """A map's values by key, with those that `<<` merges in."""
        fields: dict[str, Node] = {}
        pending, seen = [self], set()
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                own = dict(node.pairs())
                if merged := own.pop("<<", None):
                    pending += reversed(merged.items() or [merged])
                fields = own | fields
        return fields

    def number(self) -> int | float | None:
        """Its value, if it is a plain number: an int only if it is written as one."""
        if not re.fullmatch(r"\d[\d_]{0,30}(\.\d*)?", self.text) or self.parsed.style:
            return None
        digits = self.text.replace("_", "")
        return float(digits) if "." in digits else int(digits)
