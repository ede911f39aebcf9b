"""The advice as a unified diff of a CWL workflow's files, for `git apply`.

`workflow` finds the steps, `edits` decides what changes, and `document` writes that in place.
"""

import os
from collections.abc import Sequence

from ....model.groups import grouped
from ...engine import Change, Patch
from ..dialect import Dialect
from .edits import Editor
from .workflow import WorkflowFiles


def patch(dialect: Dialect, changes: Sequence[Change], workflow: str) -> Patch:
    """The diff, which is empty if nothing changes."""
    files = WorkflowFiles(workflow)
    names = {tool.name for tool in files.tools}
    # Of a history's workflows, the file is the one that has most of its steps.
    candidates = grouped(changes, lambda change: change.workflow).values()
    chosen = max(candidates, key=lambda some: sum(c.step in names for c in some), default=[])
    remarks = Editor(dialect, files, chosen).remarks

    diffs = {file.path: diff for file in files.documents.values() if (diff := file.diff())}
    outside = (path for path in diffs if path.startswith(os.pardir + os.sep))
    remarks += (f"{path} is outside this folder, so git apply will refuse it" for path in outside)
    return Patch("".join(diff for _, diff in sorted(diffs.items())), remarks)
