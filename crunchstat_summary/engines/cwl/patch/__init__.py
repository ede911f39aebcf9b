"""The advice as a unified diff of a CWL workflow's files, for `git apply`.

`workflow` finds the steps, `edits` decides what changes, and `document` writes that in place.
"""

import os

from ....log import logger
from ....model.groups import grouped
from ....model.results import Results
from ....untrusted import redact
from ... import CWL
from ...change import changes_of
from .edits import Editor
from .workflow import Workflow


def render(results: Results, trials: bool, workflow: str) -> str:
    """The diff, which is empty if nothing changes. What is left alone is logged as a warning."""
    cwl = Workflow(workflow)
    names = {tool.name for tool in cwl.tools}
    changes = [one for one in changes_of(results, trials) if one.engine is CWL]
    # Of a history's workflows, the file is the one that has most of its steps.
    candidates = grouped(changes, lambda change: change.step.workflow).values()
    chosen = max(
        candidates, key=lambda some: sum(one.step.name in names for one in some), default=[]
    )
    remarks = Editor(cwl, chosen).remarks

    diffs = {one.path: diff for one in cwl.documents.values() if (diff := one.diff())}
    outside = (path for path in diffs if path.startswith(os.pardir + os.sep))
    remarks += (f"{path} is outside this folder, so git apply will refuse it" for path in outside)
    remarks.append(CWL.reuse_caveat if diffs else "the patch is empty: there is nothing to change")
    for remark in dict.fromkeys(remarks):
        logger.warning("%s", redact(remark))
    return "".join(diff for _, diff in sorted(diffs.items()))
