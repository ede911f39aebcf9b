"""One self-contained page: for a request and its attempts, or for a workflow."""

from ...summary import Summary
from .container import container_page
from .page import fill
from .workflow import workflow_page


def render(summary: Summary) -> str:
    if summary.is_one_request:
        return fill("container.html", container_page(summary))
    return fill("workflow.html", workflow_page(summary))
