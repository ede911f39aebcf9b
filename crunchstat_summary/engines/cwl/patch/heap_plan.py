"""The edits that give a step another Java heap."""

import math
from collections import defaultdict

from ....model.limits import SHARED_HEAP_BYTES, SHARED_HEAP_FACTOR
from ....units import MIB
from ...engine import Change
from ...settings import heap_name, heap_option
from ..dialect import Dialect
from .check import Proposal
from .classes import LeftAloneError
from .grants import HEAP, Field
from .heaps import Heap, command_of
from .rewriting import Edit
from .workflow import Tool, WorkflowFiles


class HeapPlanner:
    """Knows the heap options of all tools, since one option may serve several of them."""

    def __init__(self, dialect: Dialect, workflow: WorkflowFiles) -> None:
        self._ram = dialect.ram
        self._commands = {tool: command_of(workflow, tool) for tool in workflow.tools}
        self._users: dict[Heap, list[Tool]] = defaultdict(list)
        for tool, command in self._commands.items():
            for heap in command.heaps:
                self._users[heap].append(tool)

    def subject(self, change: Change) -> str:
        """What to call the change, so that it can be made by hand."""
        limit = change.advice.limit_option
        option = heap_option(change.advice.heap_bytes or 0, limit)
        return f"{change.step}: its {heap_name(limit)}, which needs {option},"

    def plan(self, proposal: Proposal, tool: Tool, change: Change) -> None:
        """Change the option that ran, if every step that it serves has the RAM for it."""
        advice, ram = change.advice, Field(self._ram.section or "", self._ram.name)
        if heap_name(advice.limit_option) != heap_name(None):
            raise LeftAloneError("change it by hand, in its command")
        size_bytes = math.ceil((advice.heap_bytes or 0) / MIB) * MIB
        enough = math.ceil(SHARED_HEAP_FACTOR * size_bytes) + SHARED_HEAP_BYTES
        enough = min(enough, advice.ram_bytes or enough)
        for number, heap in self._that_ran(tool, advice.current_heap_bytes):
            name = "-Xmx" if heap.option.startswith("-Xmx") else "-XX:MaxHeapSize="
            option = heap_option(size_bytes).replace("-Xmx", name)
            proposal.edits.append(Edit(heap.node, option, word=heap.option))
            proposal.exactly[tool, Field(HEAP, str(number))] = size_bytes
            for user in self._users[heap]:
                if user is not tool:
                    proposal.at_least[user, ram] = self._ram.in_units(enough)
            if heap.is_input:
                proposal.caveat = (
                    f"{change.step}: {heap.node.place} is only a default, so give it {option} in "
                    "any input file that sets it"
                )
        if advice.ram_bytes and advice.ram_bytes > (advice.current_ram_bytes or 0):
            proposal.at_least[tool, ram] = self._ram.in_units(advice.ram_bytes)

    def _that_ran(self, tool: Tool, ran_bytes: int | None) -> list[tuple[int, Heap]]:
        heaps, has_rivals = self._commands.get(tool, ([], False))
        if not heaps:
            raise LeftAloneError("its command has no -Xmx in the workflow's files")
        if unknown := next((heap for heap in heaps if heap.size_bytes is None), None):
            raise LeftAloneError(f"{unknown.node.place} doesn't give it as a plain size")
        ran = [(number, heap) for number, heap in enumerate(heaps) if heap.size_bytes == ran_bytes]
        if not ran:
            raise LeftAloneError(
                f"{heaps[0].node.place} has {heaps[0].option}, which is not what ran"
            )
        if has_rivals:
            raise LeftAloneError("its command runs several JVMs at once")
        return ran
