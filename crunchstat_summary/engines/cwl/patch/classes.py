"""The edits that give one step a class of requirement, or fields in the one that it has."""

import math

from ..dialect import Dialect, Fields, Scalar
from .check import Proposal
from .grants import Field, counted, value_of
from .loader import Part, short_name
from .rewriting import Edit
from .workflow import Requirement, Tool, WorkflowFiles


class LeftAloneError(Exception):
    """Says why a change can't be written."""


class ClassWriter:
    """Adds such edits to a proposal, or raises LeftAloneError."""

    def __init__(self, dialect: Dialect, workflow: WorkflowFiles) -> None:
        self._dialect, self._workflow = dialect, workflow

    def winner(self, tool: Tool, class_name: str) -> Requirement | None:
        """The one of this class that counts for the tool."""
        return self._workflow.winners(tool).get(self._dialect.url_of(class_name))

    def add_field(self, proposal: Proposal, winner: Requirement, name: str, value: Scalar) -> None:
        """Add a field that a class lacks."""
        if not winner.part.node.is_map:
            raise LeftAloneError(f"{winner.part.node.place} is not a map")
        proposal.edits.append(Edit(winner.part.node, value, (name,)))

    def add_class(self, proposal: Proposal, tool: Tool, name: str, fields: Fields) -> None:
        """Put a class on the tool's step, in a section where it wins over those further out."""
        is_extension, rival = self._dialect.is_extension(name), self.winner(tool, name)
        section = rival.section if rival else "hints" if is_extension else "requirements"
        present = self._workflow.loader.field(tool.step, section)
        if present and not (present.node.is_map or present.node.is_list):
            raise LeftAloneError(f"{present.node.place} is neither a map nor a list")
        place = present or tool.step
        spelled = self._spelled(proposal, place, name) if is_extension else name
        keys = (spelled,) if present else (section, spelled)
        proposal.edits += (Edit(place.node, value, (*keys, key)) for key, value in fields.items())

    def give(self, proposal: Proposal, tool: Tool, name: str, fields: Fields) -> None:
        """See that the tool has these fields. A number is whole, and the least that will do."""
        winner = self.winner(tool, name)
        lacking = {}
        for key, value in fields.items():
            if isinstance(value, str | bool):
                proposal.exactly[tool, Field(name, key)] = value
            else:
                least = proposal.at_least.get((tool, Field(name, key)), 0)
                proposal.at_least[tool, Field(name, key)] = max(least, math.ceil(value))
            if not (winner and self._has(proposal, winner, name, key, value)):
                lacking[key] = value
        if not winner:
            self.add_class(proposal, tool, name, fields)
        elif lacking and winner.holder not in tool.holders[-2:]:
            others = {key: value_of(node) for key, node in winner.fields.items() if key != "class"}
            self.add_class(proposal, tool, name, others | lacking)
        else:
            for key, value in lacking.items():
                if node := winner.fields.get(key):
                    raise LeftAloneError(f"{node.place} sets {key} to {node.text} for this step")
                self.add_field(proposal, winner, key, value)

    def _has(
        self, proposal: Proposal, winner: Requirement, name: str, key: str, value: Scalar
    ) -> bool:
        """Whether a class has the value, once any number in it is raised to a whole one."""
        node = counted(self._dialect, winner.fields, key)
        present = value_of(node) if node else self._dialect.implied.get(name, {}).get(key)
        if present is None or isinstance(present, str) or isinstance(value, str | bool):
            return present == value
        if node and (present < value or isinstance(present, float)):
            proposal.edits.append(Edit(node, math.ceil(max(present, value))))
        return bool(node) or present >= value

    def _spelled(self, proposal: Proposal, place: Part, name: str) -> str:
        """The class by a prefix that is, or can be, declared for it there; else by its URL."""
        usual, url = name.partition(":")[0], self._dialect.url_of(name)
        namespace, document = self._dialect.namespaces[usual], place.node.document
        is_own_file = not place.scope.is_imported and "cwlVersion" in document.root.fields()
        if not is_own_file:
            return url
        declared = document.root.fields().get("$namespaces")
        prefixes = {value.text: key for key, value in declared.pairs()} if declared else {}
        if namespace in prefixes:
            return f"{prefixes[namespace]}:{short_name(name)}"
        if f"{usual}:" in document.text or (declared and usual in declared.fields()):
            return url  # declaring it would change what those names mean
        if declared and not declared.is_map:
            return url
        keys = (usual,) if declared else ("$namespaces", usual)
        proposal.edits.append(Edit(declared or document.root, namespace, keys))
        return name
