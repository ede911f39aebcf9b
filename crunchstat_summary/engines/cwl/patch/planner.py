"""Which values of a workflow to change, and why others are left alone."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ....model.resources import Resource
from ....units import listed
from ...engine import Change
from ...settings import Setting, Value
from ..dialect import Dialect, Fields
from .check import Proposal
from .classes import ClassWriter, LeftAloneError
from .document import Node
from .grants import DEFAULTS, Field, counted
from .heap_plan import HeapPlanner
from .rewriting import Edit
from .workflow import Requirement, Tool, WorkflowFiles


class _Wish(NamedTuple):
    """What one step wants of a setting: a value, or None for it to stay."""

    tool: Tool
    field: Field
    winner: Requirement | None  # the class that counts for it
    node: Node | None  # the value in that class
    value: Value | None = None
    change: Change | None = None

    @property
    def site(self) -> Node:
        """The value; else the class that lacks it; else the step that lacks the class."""
        return self.node or (self.winner.part if self.winner else self.tool.step).node


class Planner:
    """Makes `proposals`, each after those that it rests on. `remarks` says what it left alone."""

    def __init__(
        self, dialect: Dialect, workflow: WorkflowFiles, advised: Mapping[Tool, Sequence[Change]]
    ) -> None:
        self._dialect, self._writer = dialect, ClassWriter(dialect, workflow)
        self.proposals: list[Proposal] = []
        self.remarks: list[str] = []
        constant = {tool: some for tool, some in advised.items() if self._is_constant(some)}
        settings = dialect.cores, dialect.ram, dialect.tmp, dialect.outdir, dialect.keep_cache
        for setting in filter(None, (*settings, dialect.time_limit)):
            by_site = defaultdict(list)
            for tool in dict.fromkeys([*workflow.tools, *constant]):
                wish = self._wish(tool, setting, constant.get(tool, ()))
                by_site[wish.site].append(wish)
            for wishes in by_site.values():
                if names := _names([wish for wish in wishes if wish.value]):
                    with self._proposal(f"{listed(names)}: {setting}") as proposal:
                        self._settle(proposal, wishes)

        heaps = HeapPlanner(dialect, workflow)
        for tool, changes in advised.items():
            for change in changes:
                for name, fields in dialect.extras(change).items():
                    with self._proposal(f"{change.step}: {name}") as proposal:
                        self._add_extra(proposal, tool, name, fields)
                if change.advice.heap_bytes:
                    with self._proposal(heaps.subject(change)) as proposal:
                        heaps.plan(proposal, tool, change)

    @contextmanager
    def _proposal(self, subject: str) -> Iterator[Proposal]:
        proposal = Proposal(subject)
        try:
            yield proposal
        except LeftAloneError as reason:
            self.remarks.append(f"{subject} is left alone: {reason}")
        else:
            if proposal.edits:
                self.proposals.append(proposal)

    def _is_constant(self, changes: Sequence[Change]) -> bool:
        is_constant = not any(change.advice.from_expression for change in changes)
        if not is_constant and any(change.changed for change in changes):
            self.remarks.append(
                f"{changes[0].step} is left alone: its requests differ by input, so they come "
                "from an expression"
            )
        return is_constant

    def _wish(self, tool: Tool, setting: Setting, changes: Sequence[Change]) -> _Wish:
        field = Field(self._dialect.class_of(setting, is_runner=not tool.name), setting.name)
        winner = self._writer.winner(tool, field.class_name)
        node = counted(self._dialect, winner.fields, setting.name) if winner else None
        wish = _Wish(tool, field, winner, node)
        advised = [
            (value, change)
            for change in changes
            for value in change.values
            if value.setting == setting and not _only_keeps_cache(value)
        ]
        changed = [(value, change) for value, change in advised if value in change.changed]
        if not changed or (not tool.name and field.class_name != self._dialect.runner_section):
            return wish
        if objection := _objection(node, [value for value, _ in advised]):
            self.remarks.append(f"{changed[0][1].step}: {setting} is left alone: {objection}")
            return wish
        fitting = [pair for pair in advised if not _objection(node, [pair[0]])]
        value, change = max(fitting, key=lambda pair: pair[0].advised)
        return wish._replace(value=value, change=change) if value in change.changed else wish

    def _settle(self, proposal: Proposal, wishes: Sequence[_Wish]) -> None:
        """A value that steps share gets the most that any of them needs."""
        values = [wish.value for wish in wishes if wish.value]
        first, new = wishes[0], max(value.advised for value in values)
        now = first.node.number() if first.node else values[0].now
        others = _names([wish for wish in wishes if not wish.value])
        if others and new <= (now or math.inf):
            raise LeftAloneError(
                f"{first.site.place} also serves {listed(others[:3])}, which may need it"
            )
        if first.node:
            proposal.edits.append(Edit(first.node, new))
        elif first.winner:
            self._writer.add_field(proposal, first.winner, first.field.name, new)
        else:
            class_name, name = first.field
            self._writer.add_class(proposal, first.tool, class_name, {name: new})

        for tool, field, winner, node, value, change in wishes:
            most = winner.fields.get(field.name.replace("Min", "Max")) if winner else None
            if most and most != node and (most.number() or new) < new:
                proposal.edits.append(Edit(most, new))
            if value and change:
                proposal.exactly[tool, field] = new
                self._add_companions(proposal, tool, value._replace(advised=new), change)
            if values[0].resource is Resource.RAM and tool.name:
                self._make_retry_whole(proposal, tool)

    def _add_companions(self, proposal: Proposal, tool: Tool, value: Value, change: Change) -> None:
        """The classes without which the new value would do harm."""
        if not tool.name:
            return
        classes = self._dialect.companions(value, change)
        if value.resource is Resource.RAM and value.advised < (value.now or 0):
            for cache in filter(_only_keeps_cache, change.changed):
                class_name = self._dialect.class_of(cache.setting, is_runner=False)
                winner = self._writer.winner(tool, class_name)
                if not (winner and cache.setting.name in winner.fields):
                    classes[class_name] = {cache.setting.name: cache.advised}
                    classes |= self._dialect.companions(cache, change)
        for name, fields in classes.items():
            self._writer.give(proposal, tool, name, fields)

    def _make_retry_whole(self, proposal: Proposal, tool: Tool) -> None:
        """A factor that made whole bytes of the old RAM need not do so of the new."""
        retry = self._dialect.retry
        if retry and self._writer.winner(tool, retry):
            self._writer.give(proposal, tool, retry, dict.fromkeys(self._dialect.implied[retry], 1))

    def _add_extra(self, proposal: Proposal, tool: Tool, name: str, fields: Fields) -> None:
        self._writer.give(proposal, tool, name, fields)
        for present, needed in self._dialect.needed_beside.get(name, {}).items():
            if self._writer.winner(tool, present):
                self._writer.give(proposal, tool, needed, self._dialect.implied[needed])


def _names(wishes: Sequence[_Wish]) -> list[str]:
    return list(dict.fromkeys(wish.tool.name or "the workflow runner" for wish in wishes))


def _only_keeps_cache(value: Value) -> bool:
    """Whether it is a default cache that is named only so that it doesn't shrink with the RAM."""
    return value.resource is Resource.KEEP_CACHE and value.advised <= (value.now or 0)


def _objection(node: Node | None, values: Sequence[Value]) -> str | None:
    """Why a value in the workflow is not the one that this advice is about, if it isn't."""
    setting, ran = values[0].setting, [value.now for value in values]
    if node is None and values[0].resource is Resource.TIME:
        return "the workflow sets no such limit"
    if node is None:
        defaults = DEFAULTS.get(setting.name)
        is_default = not defaults or any(now is None or now in defaults for now in ran)
        return None if is_default else f"the workflow no longer sets it, and {ran[0]} ran"
    if (number := node.number()) is None:
        return f"{node.place} has an expression"
    if math.ceil(number) in ran or (None in ran and number != values[0].advised):
        return None
    if number == values[0].advised:
        return f"{node.place} has {node.text} already"
    return f"{node.place} has {node.text}, which is no longer what ran"
