"""The JSON report."""

from msgspec import Struct

from .advice import Finding
from .comparison import Comparison
from .container import Container
from .machines import Cluster
from .workflow import Queue, Step, Workflow

FORMAT_VERSION = 1


class Document(Struct, kw_only=True, omit_defaults=True):
    """A crunchstat-summary report. Unknown is null, ratios run from 0 to 1, times are in UTC."""

    format_version: int
    containers: list[Container]
    steps: list[Step]
    workflow: Workflow
    queues: list[Queue]
    findings: list[Finding]
    workflows: list[Workflow] = []
    comparison: Comparison | None = None
    cluster: Cluster | None = None
