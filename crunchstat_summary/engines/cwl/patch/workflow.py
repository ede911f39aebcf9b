"""The steps of a CWL workflow, through every file that it runs, and which requirement wins."""

import os
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from ....errors import SourceError
from .document import Document, Node
from .loader import Loader, Part, short_name

MAX_STEPS = 20_000
MAX_DEPTH = 50
_SECTIONS = ("requirements", "hints")


class Tool(Struct, frozen=True, eq=False):
    """One use of a tool. `holders` run from the top workflow through each step down to it."""

    name: str  # of its step; empty for the workflow runner
    holders: tuple[Part, ...]
    single_container: str | None = None  # the step that runs it together with other tools
    problem: str | None = None  # why the holders end before the tool

    @property
    def step(self) -> Part:
        """Where a requirement can be put that no other step would get."""
        return self.holders[-2:][0]


class Requirement(NamedTuple):
    """A class under `requirements` or `hints`."""

    part: Part
    fields: Mapping[str, Node]
    section: str
    holder: Part


_Classes = list[tuple[str, Requirement]]


class WorkflowFiles:
    """A workflow's files, and its tools. Those that can't be read are among them."""

    def __init__(self, path: str, documents: Mapping[str, Document] = {}) -> None:
        self.path, self.loader = path, Loader(documents)
        self._classes: dict[Part, dict[str, _Classes]] = {}
        file, _, fragment = (path, "", "") if os.path.exists(path) else path.partition("#")
        try:
            # Runners follow a link to the top file only when it comes with a fragment.
            self.top = self._process((os.path.realpath if fragment else str)(file), fragment)
            name = short_name(self.loader.text(self.top, "id")) or os.path.basename(file)
            found = list(islice(self._tools(Tool(name, (self.top,))), MAX_STEPS + 1))
        except RecursionError:
            raise SourceError(f"{path}: it refers to itself, or is nested too deeply") from None
        if len(found) > MAX_STEPS:
            raise SourceError(f"{path}: it has over {MAX_STEPS:,} steps")
        self.tools = [tool for tool in found if tool]
        self.runner = Tool("", (self.top,))

    def winners(self, tool: Tool) -> dict[str, Requirement]:
        """The one of each class that counts, by its URL, as cwltool and Arvados choose it.

        That is the innermost requirement, or else the innermost hint. But a step inherits only
        the first of a class, so a subworkflow's requirement loses to one from outside it.
        """
        hints: _Classes = []
        requirements: _Classes = []
        for depth, holder in enumerate(tool.holders):
            own = self._classes_of(holder)
            if depth % 2:
                requirements = _first_of_each(requirements, but=own["requirements"])
            requirements = requirements + own["requirements"]
            hints += own["hints"]
        if tool.problem and len(tool.holders) % 2:  # its step couldn't be read
            requirements = _first_of_each(requirements, but=[])
        return dict(hints + requirements)

    def required(self) -> set[str]:
        """The classes that stand under `requirements` anywhere. A runner must know them all."""
        return {url for own in self._classes.values() for url, _ in own["requirements"]}

    def _classes_of(self, holder: Part) -> dict[str, _Classes]:
        if holder not in self._classes:
            self._classes[holder] = {name: list(self._section(holder, name)) for name in _SECTIONS}
        return self._classes[holder]

    def _section(self, holder: Part, section: str) -> Iterator[tuple[str, Requirement]]:
        loader = self.loader
        for name, part in loader.entries(loader.field(holder, section), "class"):
            fields = {key: value.node for key, value in loader.fields(part).items()}
            yield part.scope.expanded(name), Requirement(part, fields, section, holder)

    def _process(self, path: str, fragment: str) -> Part:
        """A file's process, or the one that `fragment` names in a packed file."""
        root = self.loader.resolved(self.loader.open(path))
        fields = self.loader.fields(root)
        if "$graph" in fields:
            return self.loader.named(root, fragment or "main")
        if "class" not in fields:
            raise SourceError(f"{root.node.document.path}: it is not CWL, since it has no class")
        return self.loader.named(root, fragment) if fragment else root

    def _tools(self, tool: Tool) -> Iterator[Tool | None]:
        """The tools in a process, and None for each other process, so that all are counted."""
        loader, (*outer, process) = self.loader, tool.holders
        self._classes_of(process)  # one that can't be read may hide what wins
        kind = loader.text(process, "class")
        if kind != "Workflow":
            yield None if kind == "ExpressionTool" else tool
            return
        if len(outer) >= 2 * MAX_DEPTH or process in outer:
            raise RecursionError
        steps = loader.entries(loader.field(process, "steps"), "id")
        if not steps:
            yield None
        single = tool.single_container or (tool.name if outer and self._is_single(tool) else None)
        for identifier, step in steps:
            name, holders = short_name(identifier), tool.holders
            try:
                self._classes_of(step)
                holders = (*holders, step)
                yield from self._tools(Tool(name, (*holders, self._run_by(step)), single))
            except SourceError as error:
                yield Tool(name, holders, single, str(error))

    def _run_by(self, step: Part) -> Part:
        if not (run := self.loader.field(step, "run")):
            raise SourceError(f"{step.node.place}: it has nothing to run")
        if not run.node.is_map:
            return self._process(*self.loader.target(run.node, run.scope.base))
        return self.loader.named(run, "main") if "$graph" in self.loader.fields(run) else run

    def _is_single(self, tool: Tool) -> bool:
        return any(
            short_name(url) == "RunInSingleContainer"
            for holder in tool.holders[-2:]
            for classes in self._classes_of(holder).values()
            for url, _ in classes
        )


def _first_of_each(classes: _Classes, but: _Classes) -> _Classes:
    excluded = dict(but)
    return [pair for pair in dict(reversed(classes)).items() if pair[0] not in excluded]
