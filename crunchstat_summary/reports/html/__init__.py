"""One self-contained page: for a request and its attempts, or for a workflow."""

from ...model.results import Results
from .container import container_page
from .page import fill
from .workflow import workflow_page


def render(results: Results) -> str:
    if results.is_one_request:
        return fill("container.html", container_page(results))
    return fill("workflow.html", workflow_page(results))
