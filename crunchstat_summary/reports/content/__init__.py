"""The content of the reports for people, which `table` and `markdown` each set in their way."""

from ...model.results import Results
from .blocks import Block
from .changes import comparison_blocks
from .container import container_blocks
from .workflow import workflow_blocks


def outline(results: Results, complete: bool) -> list[Block]:
    """Unless `complete`, long lists are cut, and say so."""
    if results.is_one_request:
        blocks = list(container_blocks(results))
    else:
        blocks = list(workflow_blocks(results, complete))
    if results.comparison:
        blocks[2:2] = comparison_blocks(results.comparison, complete)
    return blocks
