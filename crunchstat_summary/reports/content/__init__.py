"""What the reports for people say, chosen once. The table, Markdown and HTML only draw it."""

from ...model.results import Results
from .blocks import Content, Detail
from .container import container_content
from .workflow import workflow_content


def content_of(results: Results, detail: Detail) -> Content:
    choose = container_content if results.is_one_request else workflow_content
    return choose(results, detail)
