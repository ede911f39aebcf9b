"""The content of the reports for people, which `table` and `markdown` each set in their way."""

from ...summary import Summary
from .blocks import Block
from .changes import comparison_blocks
from .container import container_blocks
from .workflow import workflow_blocks


def outline(summary: Summary, complete: bool) -> list[Block]:
    """Unless `complete`, long lists are cut, and say so."""
    if summary.is_one_request:
        blocks = list(container_blocks(summary))
    else:
        blocks = list(workflow_blocks(summary, complete))
    if summary.comparison:
        blocks[2:2] = comparison_blocks(summary.comparison, complete)
    return blocks
