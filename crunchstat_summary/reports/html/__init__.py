"""One self-contained page: for a request and its attempts, or for a workflow."""

from collections.abc import Sequence

from ...model.container import Container
from ...summary import Summary
from .container import container_page
from .page import fill
from .workflow import workflow_page


def render(summary: Summary) -> str:
    if _is_one_request(summary.containers):
        return fill("container.html", container_page(summary))
    return fill("workflow.html", workflow_page(summary))


def _is_one_request(containers: Sequence[Container]) -> bool:
    requests = {(one.name, one.request_uuid or one.location) for one in containers}
    return len(requests) == 1 and len({one.attempt for one in containers}) == len(containers)
