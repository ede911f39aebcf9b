"""Resolves the patched text again, and keeps only the edits that do what they are meant to."""

import os
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from ....errors import SourceError
from ....model.groups import grouped
from ..dialect import Dialect, Scalar
from .document import Document, Node
from .grants import HEAP, Field, Grants, grants_of
from .rewriting import Edit, rewritten
from .workflow import Tool, WorkflowFiles


class Proposal(Struct):
    """Edits that stand or fall together, and what the steps are to get by them."""

    subject: str  # such as `align: ramMin`
    edits: list[Edit] = []
    exactly: dict[tuple[Tool, Field], Scalar] = {}
    at_least: dict[tuple[Tool, Field], int] = {}
    caveat: str = ""  # what to say if it is kept


class Checker:
    """Takes proposals. `patched` then has the documents that change, and `remarks` the rest."""

    def __init__(self, dialect: Dialect, workflow: WorkflowFiles) -> None:
        self._dialect, self._workflow = dialect, workflow
        self._before = grants_of(dialect, workflow)
        self._kept: list[Proposal] = []
        self.patched: dict[Document, Document] = {}
        self.remarks: list[str] = []

    def take(self, proposals: Sequence[Proposal]) -> None:
        """Keep each one that holds, together with those that were kept before it."""
        if not proposals:
            return
        together = [*self._kept, *proposals]
        edits = [edit for proposal in together for edit in proposal.edits]
        by_document = grouped(edits, lambda edit: edit.node.document)
        patched = {old: rewritten(old, some) for old, some in by_document.items()}
        if not (fault := next(self._faults(together, edits, patched), None)):
            self._kept, self.patched = together, patched
            self.remarks += (proposal.caveat for proposal in proposals if proposal.caveat)
        elif len(proposals) == 1:
            self.remarks.append(f"{proposals[0].subject} is left alone: {fault}")
        else:
            self.take(proposals[: len(proposals) // 2])
            self.take(proposals[len(proposals) // 2 :])

    def _faults(
        self,
        proposals: Sequence[Proposal],
        edits: Sequence[Edit],
        patched: Mapping[Document, Document],
    ) -> Iterator[str]:
        replaced = {edit.node for edit in edits if not edit.keys}
        for old, new in patched.items():
            if old.is_outside and not self._workflow.top.node.document.is_outside:
                yield f"{old.path} is outside this folder: run this from one that holds it too"
            if not _is_intact(old, new, replaced):
                yield f"{old.path} is laid out in a way that can't be edited safely"
        overlay = {os.path.realpath(new.path): new for new in patched.values()}
        workflow = WorkflowFiles(self._workflow.path, self._workflow.loader.documents | overlay)
        grants = grants_of(self._dialect, workflow)
        if [tool.name for tool in grants] != [tool.name for tool in self._before]:
            yield "the workflow would have other steps"
        for url in workflow.required() - self._workflow.required():
            if self._dialect.is_extension(url):
                yield "its hints are requirements too, and other runners would refuse this one"
        after = dict(zip(self._before, grants.values(), strict=True))
        meant = {place for proposal in proposals for place in proposal.exactly}
        added = {place for proposal in proposals for place in proposal.at_least}
        for proposal in proposals:
            yield from _unmet(proposal, after)
        for tool, before in self._before.items():
            for field in {**before, **after[tool]}:
                old_value, new_value = before.get(field), after[tool].get(field)
                is_meant = (tool, field) in meant or (old_value is None and (tool, field) in added)
                if not is_meant and self._is_harmed(field, old_value, new_value):
                    yield f"{_label(tool)} would get {_stated(field, new_value)} by it too"

    def _is_harmed(self, field: Field, before: Scalar | None, after: Scalar | None) -> bool:
        if before is None:
            return field.class_name != self._dialect.retry
        return after != before and not _reaches(after, before)


def _unmet(proposal: Proposal, after: Mapping[Tool, Grants]) -> Iterator[str]:
    for (tool, field), value in proposal.exactly.items():
        if (got := after[tool].get(field)) != value:
            yield f"{_label(tool)} would get {_stated(field, got)}, not {value}"
    for (tool, field), least in proposal.at_least.items():
        if not _reaches(got := after[tool].get(field), least):
            yield f"{_label(tool)} would have {_stated(field, got)}, and needs {least}"


def _reaches(value: Scalar | None, least: Scalar) -> bool:
    if value is None or isinstance(value, str | bool) or isinstance(least, str | bool):
        return False
    return value >= least


def _label(tool: Tool) -> str:
    return tool.name or "the workflow runner"


def _stated(field: Field, value: Scalar | None) -> str:
    if field.class_name == HEAP:
        return "another Java heap"
    if value is None:
        return f"no {field.name}"
    return f"an expression for {field.name}" if "$" in str(value) else f"{field.name} {value}"


def _is_intact(old: Document, new: Document, replaced: set[Node]) -> bool:
    """Whether all that was not to be replaced still stands where it stood."""
    if old.whole in replaced:
        return True
    try:
        pending, seen = [("", old.root, new.root)], set(replaced)
    except SourceError:
        return False
    filled: dict[Node, str] = {}
    while pending:
        key, before, after = pending.pop()
        if not before.parsed.value and after.parsed.value and filled.setdefault(before, key) != key:
            return False  # one `[]` or `{}` stands for things of two kinds
        if before in seen:
            continue
        seen.add(before)
        fields, items = dict(after.pairs()), after.items()
        added = len(items) - len(before.items())  # new items go first
        has_keys = (
            len(fields) == len(after.pairs()) and fields.keys() >= dict(before.pairs()).keys()
        )
        if before.text != after.text or added < 0 or not has_keys:
            return False
        pending += ((name, value, fields[name]) for name, value in before.pairs())
        pending += ((key, *pair) for pair in zip(before.items(), items[added:], strict=True))
    return True
