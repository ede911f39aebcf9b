"""Use as a share of the request, and the saving as a share of the cost."""

from collections.abc import Iterable

import numpy as np

from .arithmetic import known, ratio
from .container import Container
from .workflow import Workflow

# Each figure of use, with the request that it is measured against.
REQUEST_OF = {
    "cpu_mean_cores": "vcpus_requested",
    "cpu_peak_cores": "vcpus_requested",
    "memory_peak_bytes": "ram_requested_bytes",
    "disk_growth_bytes": "tmp_requested_bytes",
    "used_vcore_seconds": "vcore_seconds",
    "used_mib_seconds": "mib_seconds",
}


def share_of_request(owner: Container | Workflow, key: str) -> float | None:
    return ratio(getattr(owner, key), getattr(owner, REQUEST_OF[key]))


def share_quartiles(containers: Iterable[Container], key: str) -> list[float]:
    """The least share, the three quartiles and the greatest; nothing if no share is known."""
    shares = known(share_of_request(container, key) for container in containers)
    return np.quantile(shares, [0, 0.25, 0.5, 0.75, 1]).tolist() if shares else []


def saving_share(workflow: Workflow) -> float | None:
    return ratio(workflow.saving, workflow.cost)
