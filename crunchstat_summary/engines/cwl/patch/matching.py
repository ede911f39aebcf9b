"""Which tools of a workflow ran each step of a report."""

import re
from collections.abc import Mapping, Sequence

from ....model.groups import grouped
from ...engine import Change
from .workflow import Tool, WorkflowFiles

_NUMBER = re.compile(r"_\d+$")  # that a runner adds to a name that it has used before


def matched(
    workflow: WorkflowFiles, changes: Sequence[Change]
) -> tuple[dict[Tool, list[Change]], list[str]]:
    """The changes of each tool whose step is beyond doubt, and a remark on each other step."""
    advised: dict[Tool, list[Change]] = {}
    remarks = [
        f"{tool.name} is left alone: {tool.problem}" for tool in workflow.tools if tool.problem
    ]
    by_name = grouped(workflow.tools, lambda tool: tool.single_container or tool.name)
    namesakes = {_NUMBER.sub("", name): name for name in by_name if _NUMBER.search(name)}
    steps = grouped(changes, lambda change: change.step)
    is_lone_tool = [tool.holders for tool in workflow.tools] == [(workflow.top,)]
    for step, some in steps.items():
        name = step.rpartition("/")[2]
        tools = by_name.get(name) or by_name.get(_NUMBER.sub("", name), [])
        if some[0].is_runner and not some[0].has_parent:
            tools = [workflow.runner]
        elif is_lone_tool and len(steps) == 1:
            tools = workflow.tools
        if obstacle := _obstacle(tools, namesakes):
            if any(change.is_needed for change in some):
                remarks.append(f"{step} is left alone: {obstacle}")
        elif not any(tool.problem for tool in tools):
            for tool in tools:
                advised.setdefault(tool, []).extend(some)
    return advised, remarks


def _obstacle(tools: Sequence[Tool], namesakes: Mapping[str, str]) -> str | None:
    """Why a step of the report can't be changed in these tools, if it can't."""
    if not tools:
        return "the workflow has no step of that name"
    if any(tool.single_container for tool in tools):
        return "it runs under arv:RunInSingleContainer, whose request is the most of several tools"
    if len({tool.holders[-1].node for tool in tools}) > 1:
        return "the name is ambiguous, since steps that run different tools have it"
    if namesake := namesakes.get(tools[0].name):
        return f"the name is ambiguous, since its containers can't be told from those of {namesake}"
    return None
