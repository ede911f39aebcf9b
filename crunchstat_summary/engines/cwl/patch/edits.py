"""Which values of a workflow to change, and why others are left alone."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ....model.groups import grouped
from ....model.resources import Resource
from ....units import listed
from ...engine import Change
from ...settings import Setting, Value, heap_name, heap_option
from ..dialect import Dialect
from .document import Node
from .workflow import Tool, WorkflowFiles, short_name

# What a step gets where no value is given. The RAM's depends on the version of CWL.
_DEFAULTS = {"coresMin": (1,), "ramMin": (256, 1024), "tmpdirMin": (1024,), "outdirMin": (1024,)}


class _Site(NamedTuple):
    """Where a step's value stands, or would have to be put."""

    node: Node  # the value; else the class that lacks it; else the step that lacks the class
    missing_class: str | None = None
    missing_field: str | None = None


class _Wish(NamedTuple):
    """What one step wants of a site: a value, or None for it to stay."""

    tool: Tool
    setting: Setting
    winner: Node | None  # the class that counts for it
    value: Value | None = None
    change: Change | None = None


class Editor:
    """Plans the edits in a workflow's documents. `remarks` then says what it left alone."""

    def __init__(
        self, dialect: Dialect, workflow: WorkflowFiles, changes: Sequence[Change]
    ) -> None:
        self._dialect, self._workflow = dialect, workflow
        self.remarks = list(workflow.problems)
        self._with_less_ram: set[Tool] = set()
        advised = self._matched(changes)
        settings = dialect.cores, dialect.ram, dialect.tmp, dialect.outdir, dialect.keep_cache
        for setting in filter(None, settings):
            wishes = defaultdict(list)
            for tool in {**dict.fromkeys(workflow.tools), **advised}:
                site, wish = self._wish(tool, setting, advised.get(tool, []))
                wishes[site].append(wish)
            for site, some in wishes.items():
                self._settle(site, some)

    def _matched(self, changes: Sequence[Change]) -> dict[Tool, list[Change]]:
        """The changes of each tool whose step is beyond doubt."""
        workflow = self._workflow
        matched: dict[Tool, list[Change]] = {}
        by_name = grouped(workflow.tools, lambda tool: tool.single_container or tool.name)
        steps = grouped(changes, lambda change: change.step)
        for step, some in steps.items():
            name = step.rpartition("/")[2]
            tools = by_name.get(name) or by_name.get(re.sub(r"_\d+$", "", name), [])
            is_lone_tool = len(steps) == 1 and [one.holders for one in workflow.tools] == [
                (workflow.top,)
            ]
            if some[0].is_runner and not some[0].has_parent:
                tools = [Tool("", (workflow.top,))]
            elif is_lone_tool:
                tools = workflow.tools
            is_needed = any(change.is_needed for change in some)
            if obstacle := _obstacle(tools, some, by_name):
                self.remarks += [f"{step} is left alone: {obstacle}"] * is_needed
                continue
            matched |= dict.fromkeys(tools, some)
            self.remarks += (
                f"{step}: change its {heap_name(change.advice.limit_option)} to "
                f"{heap_option(heap_bytes, change.advice.limit_option)} by hand, in its command"
                for change in some
                if (heap_bytes := change.advice.heap_bytes)
            )
        return matched

    def _wish(self, tool: Tool, setting: Setting, changes: Sequence[Change]) -> tuple[_Site, _Wish]:
        is_runner = not tool.name
        section = self._dialect.class_of(setting, is_runner)
        winner = self._workflow.winner(tool, short_name(section))
        fields = winner.fields() if winner else {}
        node = fields.get(setting.name) or fields.get(setting.name.replace("Min", "Max"))
        site = _Site(
            node or winner or tool.step, None if winner else section, None if node else setting.name
        )
        wish = _Wish(tool, setting, winner)
        advised = [
            (one, change) for change in changes for one in change.values if one.setting == setting
        ]
        changed = [pair for pair in advised if pair[0] in pair[1].changed]
        if not changed or (is_runner and setting is self._dialect.keep_cache):
            return site, wish
        value, change = changed[0]
        # Such a cache is named only so that it doesn't shrink with the RAM.
        follows_ram = setting is self._dialect.keep_cache and value.advised <= (value.now or 0)
        if follows_ram and (node or tool not in self._with_less_ram):
            return site, wish
        if objection := _objection(node, [one for one, _ in advised]):
            self.remarks.append(f"{change.step}: {setting} is left alone: {objection}")
            return site, wish
        fitting = [pair for pair in advised if not _objection(node, [pair[0]])]
        value, change = max(fitting, key=lambda pair: pair[0].advised)
        return site, wish._replace(value=value, change=change) if value in change.changed else wish

    def _settle(self, site: _Site, wishes: Sequence[_Wish]) -> None:
        """A value that steps share gets the most that any of them needs."""
        if not (values := [wish.value for wish in wishes if wish.value]):
            return
        setting, new = values[0].setting, max(value.advised for value in values)
        now = site.node.number() if not site.missing_field else values[0].now
        content = list(dict.fromkeys(wish.tool.name for wish in wishes if not wish.value))
        if content and new <= (now or math.inf):
            wanting = listed(list(dict.fromkeys(wish.tool.name for wish in wishes if wish.value)))
            self.remarks.append(
                f"{wanting}: {setting} is left alone: {site.node.place} also serves "
                f"{listed(content[:3])}, which may need it"
            )
            return
        if not self._write(site, setting, new):
            return
        for tool, _, winner, value, change in wishes:
            most = winner and winner.fields().get(setting.name.replace("Min", "Max"))
            if most and most != site.node and (most.number() or new) < new:
                most.replace(new)
            if value and change:
                self._add_companions(tool, value, change)

    def _write(self, site: _Site, setting: Setting, new: int) -> bool:
        if not site.missing_field:
            site.node.replace(new)
        elif site.missing_class:
            return self._add_class(site.node, site.missing_class, {setting.name: new})
        elif site.node.is_map:
            site.node.additions()[setting.name] = new
        else:
            self.remarks.append(f"{setting} is left alone: {site.node.place} is not a map")
        return site.node.is_map or not site.missing_field

    def _add_companions(self, tool: Tool, value: Value, change: Change) -> None:
        """The classes that a new value comes with, unless the step has them."""
        for name, fields in self._dialect.companions(value, change).items():
            winner = self._workflow.winner(tool, short_name(name))
            if not winner:
                self._add_class(tool.step, name, fields)
            for key, node in winner.fields().items() if winner else ():
                if isinstance(new := fields.get(key), float | int) and (node.number() or new) < new:
                    node.replace(new)
        if value.resource is Resource.RAM and value.advised < (value.now or 0):
            self._with_less_ram.add(tool)

    def _add_class(self, holder: Node, name: str, fields: Mapping[str, Any]) -> bool:
        section = "hints" if self._dialect.is_extension(name) else "requirements"
        present = holder.fields().get(section)
        if present and (not (present.is_map or present.is_list) or "$import" in present.fields()):
            self.remarks.append(f"{name} is left out: add it to {present.place} by hand")
            return False
        classes = present.additions() if present else holder.additions().setdefault(section, {})
        if self._dialect.is_extension(name):
            usual = name.partition(":")[0]
            prefix = _prefix(holder.document.root, usual, self._dialect.namespaces[usual])
            name = f"{prefix}:{short_name(name)}"
        classes.setdefault(name, {}).update(fields)
        return True


def _obstacle(
    tools: Sequence[Tool], changes: Sequence[Change], by_name: Mapping[str, list[Tool]]
) -> str | None:
    """Why a step of the report can't be changed in these tools, if it can't."""
    if not tools:
        return "the workflow has no step of that name"
    if any(tool.single_container for tool in tools):
        return "it runs under arv:RunInSingleContainer, whose request is the most of several tools"
    if len({tool.step for tool in tools}) > 1 and len({tool.holders[-1] for tool in tools}) > 1:
        return "the name is ambiguous, since steps that run different tools have it"
    shards = (name for name in by_name if re.fullmatch(rf"{re.escape(tools[0].name)}_\d+", name))
    if namesake := next(shards, None):
        return f"the name is ambiguous, since its containers can't be told from those of {namesake}"
    if any(change.advice.from_expression for change in changes):
        return "its requests differ by input, so they come from an expression"
    return None


def _objection(node: Node | None, values: Sequence[Value]) -> str | None:
    """Why a value in the workflow is not the one that this advice is about, if it isn't."""
    setting, ran = values[0].setting, [value.now for value in values]
    if node is None:
        defaults = _DEFAULTS.get(setting.name)
        is_default = not defaults or any(now is None or now in defaults for now in ran)
        return None if is_default else f"the workflow no longer sets it, and {ran[0]} ran"
    if (number := node.number()) is None:
        return f"{node.place} has an expression"
    if math.ceil(number) in ran or (None in ran and number != values[0].advised):
        return None
    return f"{node.place} has {node.text}, which is no longer what ran"


def _prefix(root: Node, usual: str, namespace: str) -> str:
    """The file's prefix for a namespace. One is declared if it has none."""
    namespaces = root.fields().get("$namespaces")
    for prefix, url in namespaces.fields().items() if namespaces else ():
        if url.text == namespace:
            return prefix
    declared = (
        namespaces.additions() if namespaces else root.additions().setdefault("$namespaces", {})
    )
    declared[usual] = namespace
    return usual
