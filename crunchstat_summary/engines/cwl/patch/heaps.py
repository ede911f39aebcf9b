"""Where a step's command gets its `-Xmx` from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ....errors import SourceError
from ....units import parse_size
from .document import Node
from .loader import Loader, Part, short_name
from .workflow import Tool, WorkflowFiles

_OPTION = re.compile(r"(-Xmx|-XX:MaxHeapSize=)(\d{1,15}[kmgtKMGT]?(?![\w$]))?")
_CONTINUED_LINE = re.compile(r"\\\r?\n|(?<=\|)\s+")
_END_OF_PIPELINE = re.compile(r"&&|\|\||[;\n]")
# Of each class that can hold an option: its list, and the fields of that list's items.
_LISTS = {
    "EnvVarRequirement": ("envDef", "envName", "envValue"),
    "InitialWorkDirRequirement": ("listing", "entryname", "entry"),
}


class Heap(NamedTuple):
    """A heap option in the text of a node."""

    node: Node
    option: str  # such as `-Xmx4g`
    size_bytes: int | None  # None where an expression gives it
    is_input: bool  # it is the default of one of the run's inputs


class StepCommand(NamedTuple):
    """What the workflow's files tell of a step's command."""

    heaps: list[Heap]
    has_rivals: bool  # programs that run at the same time each have one


def command_of(workflow: WorkflowFiles, tool: Tool) -> StepCommand:
    """The heap options in all that makes up the command, as far as that can be read."""
    heaps: list[Heap] = []
    words = []
    try:
        for part, is_input in _sources(workflow, tool):
            for node in _strings(workflow.loader, part, set()):
                words.append(node.text)
                heaps += (
                    Heap(node, found[0], parse_size(found[2]) if found[2] else None, is_input)
                    for found in _OPTION.finditer(node.text)
                )
    except (SourceError, RecursionError):
        heaps.append(Heap(tool.step.node, "", None, False))  # the rest may hold any option
    pipelines = _END_OF_PIPELINE.split(_CONTINUED_LINE.sub(" ", " ".join(words)))
    counts = (sum(1 for _ in filter(_OPTION.search, line.split("|"))) for line in pipelines)
    return StepCommand(heaps, max(counts) > 1)


def _sources(workflow: WorkflowFiles, tool: Tool) -> Iterator[tuple[Part | None, bool]]:
    loader, process = workflow.loader, tool.holders[-1]
    winners = workflow.winners(tool)
    for name, (listing, key, value) in _LISTS.items():
        if winner := winners.get(name):
            whole = loader.field(winner.part, listing)
            entries = loader.entries(whole, key)
            for entry in [entry for _, entry in entries] or filter(None, [whole]):
                yield loader.field(entry, value) or entry, False
    if tool.problem:
        return
    yield loader.field(process, "baseCommand"), False
    yield loader.field(process, "arguments"), False
    for name, parameter in loader.entries(loader.field(process, "inputs"), "id"):
        yield loader.field(parameter, "inputBinding"), False
        yield _value_of(loader, tool.holders, short_name(name))


def _value_of(loader: Loader, holders: tuple[Part, ...], name: str) -> tuple[Part | None, bool]:
    """What an input of the last holder is given, and whether the run's inputs could replace it."""
    parameter = _entry(loader, holders[-1], "inputs", name)
    default = parameter and loader.field(parameter, "default")
    if len(holders) == 1:
        return default, True
    if not (link := _entry(loader, holders[-2], "in", name)):
        return default, False
    if computed := loader.field(link, "valueFrom"):
        return computed, False
    fallback = loader.field(link, "default") or default
    if not (source := loader.field(link, "source") if link.node.is_map else link):
        return fallback, False
    scope, _, source_name = source.node.text.rpartition("#")[2].rpartition("/")
    if scope and short_name(scope) != short_name(loader.text(holders[-3], "id")):
        return None, False  # another step's output
    return _value_of(loader, holders[:-2], source_name)


def _entry(loader: Loader, holder: Part, section: str, name: str) -> Part | None:
    entries = loader.entries(loader.field(holder, section), "id")
    return next((part for identifier, part in entries if short_name(identifier) == name), None)


def _strings(loader: Loader, part: Part | None, seen: set[Node]) -> Iterator[Node]:
    if not part or part.node in seen:
        return
    seen.add(part.node)
    if part.node.text:
        yield part.node
    for inner in loader.items(part) or map(loader.resolved, loader.fields(part).values()):
        yield from _strings(loader, inner, seen)
