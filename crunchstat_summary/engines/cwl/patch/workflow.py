"""The steps of a CWL workflow, through every file that it runs, and which requirement wins."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from msgspec import Struct

from ....errors import SourceError
from .document import Document, Node

MAX_STEPS = 20_000
MAX_DEPTH = 50


def short_name(identifier: str) -> str:
    """`align` for `#main/align`, and `UsePreemptible` for `arv:UsePreemptible`."""
    return re.split(r"[#/:]", identifier)[-1]


class Tool(Struct, frozen=True):
    """One use of a tool. `holders` run from the top workflow through each step down to it."""

    name: str
    holders: tuple[Node, ...]
    single_container: str | None = None  # the step that runs it together with other tools

    @property
    def step(self) -> Node:
        """Where a requirement can be put that no other step would get."""
        return self.holders[-2:][0]


class WorkflowFiles:
    """A workflow's files. One that can't be read is noted in `problems`, unless it is the top."""

    def __init__(self, path: str) -> None:
        self.documents: dict[str, Document] = {}
        self.problems: list[str] = []
        file, _, fragment = (path, "", "") if os.path.exists(path) else path.partition("#")
        try:
            self.top = self._process(self._open(file), fragment)
            name = self.top.fields().get("id")
            name_of_top = short_name(name.text) if name else os.path.basename(file)
            self.tools = list(islice(self._tools(name_of_top, (self.top,), None), MAX_STEPS + 1))
        except RecursionError:
            raise SourceError(f"{path}: it refers to itself, or is nested too deeply") from None
        if len(self.tools) > MAX_STEPS:
            raise SourceError(f"{path}: it has over {MAX_STEPS:,} steps")

    def winner(self, tool: Tool, name: str) -> Node | None:
        """The class that counts: the innermost requirement, or else the innermost hint."""
        for section in ("requirements", "hints"):
            for holder in reversed(tool.holders):
                if found := self._entries(holder.fields().get(section), "class").get(name):
                    return found
        return None

    def _open(self, path: str) -> Document:
        if (key := os.path.realpath(path)) not in self.documents:
            if os.path.exists(path) and not os.path.isfile(path):
                raise SourceError(f"{path}: it is not a file")
            self.documents[key] = Document(path)
        return self.documents[key]

    def _process(self, document: Document, fragment: str) -> Node:
        """A file's process, or the one that `fragment` names in a packed file."""
        fields = document.root.fields()
        if "$graph" in fields:
            graph = self._entries(fields["$graph"], "id")
            if found := graph.get(short_name(fragment) or "main"):
                return found
            raise SourceError(f"{document.path}: it has no process #{fragment or 'main'}")
        if "class" not in fields:
            raise SourceError(f"{document.path}: it is not CWL, since it has no class")
        return document.root

    def _linked(self, link: Node) -> tuple[Document, str]:
        path, _, fragment = link.text.removeprefix("file://").partition("#")
        if re.match(r"[a-zA-Z][\w+.-]+:", path):
            raise SourceError(f"{link.place}: it names a remote file, which is not fetched")
        target = os.path.join(os.path.dirname(link.document.path), unquote(path))
        return self._open(target) if path else link.document, fragment

    def _imported(self, node: Node) -> Node:
        """What an `$import` stands for, and any other node as it is."""
        if not (link := node.fields().get("$import")):
            return node
        return self._imported(self._linked(link)[0].root)

    def _entries(self, node: Node | None, key: str) -> dict[str, Node]:
        """CWL takes a map, or a list whose items have their names under `key`."""
        node = node and self._imported(node)
        if not node:
            return {}
        named = {name: self._imported(value) for name, value in node.fields().items()}
        for item in map(self._imported, node.items()):
            for entry in item.items() or [item]:  # an imported list is spliced in
                if name := entry.fields().get(key):
                    named[name.text] = entry
        return {short_name(name): value for name, value in named.items()}

    def _tools(self, name: str, holders: tuple[Node, ...], single: str | None) -> Iterator[Tool]:
        fields, tool = holders[-1].fields(), Tool(name, holders, single)
        for holder in holders[-2:]:  # an import that can't be read may hide what wins
            for section in ("requirements", "hints"):
                self._entries(holder.fields().get(section), "class")
        if "steps" not in fields:
            if "class" not in fields or fields["class"].text != "ExpressionTool":
                yield tool
            return
        if len(holders) > 2 * MAX_DEPTH or holders[-1] in holders[:-1]:
            raise RecursionError
        if len(holders) > 1 and self.winner(Tool(name, holders[-2:]), "RunInSingleContainer"):
            single = single or name
        for step_name, step in self._entries(fields["steps"], "id").items():
            try:
                if run := step.fields().get("run"):
                    process = self._process(*self._linked(run)) if run.text else self._imported(run)
                    yield from self._tools(step_name, (*holders, step, process), single)
            except SourceError as error:
                self.problems.append(f"{step_name} is left alone: {error}")
