"""The advice as a unified diff of a CWL workflow's files, for `git apply`.

`workflow` finds the tools, `matching` gives them their advice, and `planner` proposes edits.
`rewriting` makes those in the text, and `check` resolves that text again to see which ones hold.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from ....model.groups import grouped
from ...diffs import unified_diff
from ...engine import Change, Patch
from ..dialect import Dialect
from .check import Checker
from .heaps import command_of
from .matching import matched
from .planner import Planner
from .workflow import WorkflowFiles


def patch(dialect: Dialect, changes: Sequence[Change], workflow: str) -> Patch:
    """The diff, which is empty if nothing changes."""
    files = WorkflowFiles(workflow)
    names = {tool.name for tool in files.tools}
    # Of a history's workflows, the file is the one that has most of its steps.
    candidates = grouped(changes, lambda change: change.workflow).values()
    chosen = max(
        candidates, key=lambda some: sum(change.step in names for change in some), default=[]
    )
    advised, remarks = matched(files, chosen)
    planner, checker = Planner(dialect, files, advised), Checker(dialect, files)
    checker.take(planner.proposals)
    remarks += planner.remarks + checker.remarks

    folder = os.curdir
    if any(old.is_outside for old in checker.patched):
        documents = files.top.node.document, *checker.patched
        folder = os.path.commonpath([Path(old.path).resolve().parent for old in documents])
        remarks.append(f"the workflow is outside this folder, so apply the patch in {folder}")
    diffs = (
        unified_diff(os.path.relpath(old.path, folder), old.text, new.text)
        for old, new in checker.patched.items()
    )
    return Patch("".join(sorted(diffs)), remarks)


def files_of(workflow: str) -> list[str]:
    """Every file that a patch of the workflow reads."""
    files = WorkflowFiles(workflow)
    for tool in files.tools:
        command_of(files, tool)  # which opens the scripts that it includes
    return list(files.loader.documents)
