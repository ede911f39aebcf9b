"""What the reports for people say, chosen once. The table, Markdown and HTML only draw it."""

from msgspec.structs import replace

from ...engines.engine import Nouns
from ...model.results import Results
from ..names import nouns_of
from .blocks import Block, Content, Detail, Table
from .container import container_content
from .workflow import workflow_content

_GENERAL_LABELS = ("Container", "Containers", "Step", "Steps")  # any other may be a user's name


def content_of(results: Results, detail: Detail) -> Content:
    """All that a report says, with its headings in the nouns that the runner's users know."""
    choose = container_content if results.is_one_request else workflow_content
    content, nouns = choose(results, detail), nouns_of(results.containers)
    if nouns == Nouns():
        return content
    sections = [
        section._replace(
            title=nouns.spoken(section.title),
            blocks=[_with_nouns(block, nouns) for block in section.blocks],
        )
        for section in content.sections
    ]
    return replace(content, kind=nouns.spoken(content.kind), sections=sections)


def _with_nouns(block: Block, nouns: Nouns) -> Block:
    if not isinstance(block, Table):
        return block
    columns = [
        replace(
            column,
            label=nouns.spoken(column.label) if column.label in _GENERAL_LABELS else column.label,
            meaning=nouns.spoken(column.meaning),
        )
        for column in block.columns
    ]
    return replace(block, noun=nouns.spoken(block.noun), columns=columns)
