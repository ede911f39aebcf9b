"""What each step of a workflow gets from its files."""

from collections.abc import Mapping
from typing import NamedTuple

from ..dialect import Dialect, Scalar
from .document import Node
from .heaps import command_of
from .workflow import Tool, WorkflowFiles

HEAP = "Java heap"  # stands for a class, whose fields are the numbers of a command's options
# What a step gets where no value is given. The first RAM is that of CWL 1.0.
DEFAULTS = {"coresMin": (1,), "ramMin": (1024, 256), "tmpdirMin": (1024,), "outdirMin": (1024,)}


class Field(NamedTuple):
    """A field of a class, which is named as the dialect names it."""

    class_name: str
    name: str


Grants = dict[Field, Scalar]


def grants_of(dialect: Dialect, workflow: WorkflowFiles) -> dict[Tool, Grants]:
    """For the runner and each tool, every value that a patch could bear on."""
    return {tool: _grants(dialect, workflow, tool) for tool in (workflow.runner, *workflow.tools)}


def counted(dialect: Dialect, fields: Mapping[str, Node], name: str) -> Node | None:
    """The node that gives a field its value, which may have another name."""
    return fields.get(name) or fields.get(dialect.stand_ins.get(name, name))


def value_of(node: Node) -> Scalar:
    """A node's number or truth, or else its text."""
    number = node.number()
    if number is not None:
        return number
    return {"true": True, "false": False}.get(node.text.lower(), node.text)


def _grants(dialect: Dialect, workflow: WorkflowFiles, tool: Tool) -> Grants:
    grants: Grants = {}
    if tool.name:
        version = 0 if tool.problem or _is_first_version(workflow, tool) else -1
        resources = dialect.class_of(dialect.ram, is_runner=False)
        grants = {Field(resources, name): values[version] for name, values in DEFAULTS.items()}
        for number, heap in enumerate(command_of(workflow, tool).heaps):
            grants[Field(HEAP, str(number))] = heap.size_bytes or heap.option
    own_names = {stand_in: name for name, stand_in in dialect.stand_ins.items()}
    for url, winner in workflow.winners(tool).items():
        class_name = dialect.class_at(url)
        if class_name and (class_name == dialect.runner_section) == (tool is workflow.runner):
            for name, value in dialect.implied.get(class_name, {}).items():
                grants[Field(class_name, name)] = value
            for name, node in winner.fields.items():
                own_name = own_names.get(name, name)
                field = Field(class_name, name if own_name in winner.fields else own_name)
                if name != "class":
                    grants[field] = value_of(node)
    return grants


def _is_first_version(workflow: WorkflowFiles, tool: Tool) -> bool:
    """Whether it is in CWL 1.0, by the innermost file that says."""
    for holder in reversed(tool.holders):
        if version := workflow.loader.open(holder.scope.base).node.fields().get("cwlVersion"):
            return version.text == "v1.0"
    return False
