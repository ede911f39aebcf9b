"""A file of YAML or JSON, and edits that leave every other character of it as it is."""

import difflib
import json
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from ....errors import SourceError
from ....units import MIB

MAX_DOCUMENT_BYTES = 4 * MIB  # a packed workflow of a thousand tools is smaller


class Document:
    """One file, with the edits that are planned for it. The file itself is only read."""

    def __init__(self, path: str) -> None:
        self.path = os.path.relpath(os.path.realpath(path))
        try:
            with open(path, "rb") as file:
                data = file.read(MAX_DOCUMENT_BYTES + 1)
            if len(data) > MAX_DOCUMENT_BYTES:
                raise SourceError(f"{self.path}: it is over {MAX_DOCUMENT_BYTES // MIB} MiB")
            self.text = data.decode()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of anchors that are used again
                self.root = Node(self, YAML(typ="safe", pure=True).compose(self.text))
        except OSError as error:
            raise SourceError(f"{self.path}: {(error.strerror or 'unreadable').lower()}") from None
        except UnicodeDecodeError:
            raise SourceError(f"{self.path}: it is not in UTF-8, as CWL has to be") from None
        except (YAMLError, RecursionError, ValueError, AssertionError) as error:
            mark = getattr(error, "problem_mark", None)
            line = f" (line {mark.line + 1})" if mark else ""
            raise SourceError(f"{self.path}: it is not valid YAML{line}") from None
        self.replacements: dict[Node, str] = {}
        self.additions: dict[Node, dict[str, Any]] = {}

    def diff(self) -> str:
        """The planned edits as a unified diff."""
        edits = [node.replaced_by(text) for node, text in self.replacements.items()]
        edits += [node.extended_by(entries) for node, entries in self.additions.items()]
        text, line_end = self.text, "\r\n" if "\r\n" in self.text else "\n"
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new.replace("\n", line_end) + text[end:]
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", one) for one in (self.text, text))
        path = self.path.replace(os.sep, "/") + "\t" * (" " in self.path)
        return "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
            for line in difflib.unified_diff(before, after, f"a/{path}", f"b/{path}")
        )


Edit = tuple[int, int, str]  # from, to, and what to put there


@dataclass(frozen=True)
class Node:
    """A value, and where it stands. All the aliases of an anchor are one node."""

    document: Document = field(compare=False)
    parsed: Any

    @property
    def text(self) -> str:
        return str(self.parsed.value) if isinstance(self.parsed, ScalarNode) else ""

    @property
    def is_map(self) -> bool:
        return isinstance(self.parsed, MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.parsed, SequenceNode)

    @property
    def place(self) -> str:
        return f"{self.document.path}:{self.parsed.start_mark.line + 1}"

    def items(self) -> list["Node"]:
        return [Node(self.document, item) for item in self.parsed.value] if self.is_list else []

    def fields(self) -> dict[str, "Node"]:
        pairs = self.parsed.value if self.is_map else ()
        own = {str(key.value): Node(self.document, value) for key, value in pairs}
        merged = own.pop("<<", None)
        for other in (merged.items() or [merged]) if merged else ():
            own = other.fields() | own
        return own

    def number(self) -> float | None:
        is_plain = re.fullmatch(r"\d[\d_]*(\.\d*)?", self.text) and not self.parsed.style
        return float(self.text.replace("_", "")) if is_plain else None

    def replace(self, value: float) -> None:
        self.document.replacements[self] = str(value)

    def additions(self) -> dict[str, Any]:
        """The entries to add to this map. In a list, each key becomes an item's `class`."""
        return self.document.additions.setdefault(self, {})

    def replaced_by(self, text: str) -> Edit:
        end = self.parsed.end_mark.index  # its start may be that of an anchor
        return end - len(self.text), end, text

    def extended_by(self, entries: Mapping[str, Any]) -> Edit:
        if self.parsed.flow_style:
            return self._in_brackets(entries)
        text = self.document.text
        if self.is_list:
            lines = [
                f"{'  ' if number else '- '}{line}"
                for name, fields in entries.items()
                for number, line in enumerate(_block({"class": name, **fields}))
            ]
            beside, is_after = text.index("-", self.parsed.start_mark.index), False
        else:
            lines, (beside, is_after) = list(_block(entries)), self._neighbour()
        line_start = text.rfind("\n", 0, beside) + 1
        indent = " " * len(text[line_start:beside].lstrip("\ufeff"))
        new = "".join(f"{indent}{line}\n" for line in lines)
        at = text.find("\n", beside) + 1 if is_after else line_start
        return (len(text), len(text), f"\n{new}") if is_after and not at else (at, at, new)

    def _neighbour(self) -> tuple[int, bool]:
        """A key of this map, and whether a new line goes after its line or before it."""
        pairs = self.parsed.value
        for key, value in reversed(pairs):
            if value.end_mark.line == key.start_mark.line and value.value:
                return key.start_mark.index, True
        return pairs[-1][0].start_mark.index, False

    def _in_brackets(self, entries: Mapping[str, Any]) -> Edit:
        """As JSON, which YAML reads too."""
        text = self.document.text
        added = (
            [{"class": name, **one} for name, one in entries.items()] if self.is_list else entries
        )
        new = json.dumps(added)[1:-1] + "," * bool(self.parsed.value)
        at = text.index("[" if self.is_list else "{", self.parsed.start_mark.index) + 1
        blank = re.compile(r"(\r?\n[ \t]*)?").match(text, at)
        if blank and blank[1]:
            return at, at, blank[1].replace("\r", "") + new
        return at, at, new + " " * bool(self.parsed.value)


def _block(entries: Mapping[str, Any]) -> Iterator[str]:
    for key, value in entries.items():
        if isinstance(value, Mapping):
            yield f"{key}:"
            yield from (f"  {line}" for line in _block(value))
        else:
            yield f"{key}: {json.dumps(value) if '#' in str(value) else value}"
