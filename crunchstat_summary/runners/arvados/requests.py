"""What only a cluster's requests say of containers. It is private, so no worker is sent it."""

from collections.abc import Sequence

from ...model.arithmetic import total
from ...model.container import Container
from ...model.groups import by_run
from ...sources.bundle import Bundle
from ...units import money
from ..result import ReadResult
from ..values import amount
from .cluster.remote import RemoteBundle
from .step_files import step_files

_UNSEEN_SHARE = 0.02  # of the cluster's own total, which rounds and estimates can't explain
_UNSEEN_SHARE_WITH_ESTIMATES = 0.1


def add_what_requests_say(
    bundles: Sequence[Bundle], results: Sequence[ReadResult], by: str | None, is_whole_tree: bool
) -> None:
    """Give each container its files, and check each run against the cluster's total for it."""
    runs = by_run(one for result in results for one in result.containers)
    for bundle, result in zip(bundles, results, strict=True):
        if not isinstance(bundle, RemoteBundle) or not bundle.request or not result.containers:
            continue
        last, output = result.containers[-1], bundle.containers.get(bundle.latest or "", {})
        last.files = step_files(bundle.properties, output.get("output"), by)
        is_top = last.run in (last.request_uuid, None)
        if is_whole_tree and is_top and (billed := amount(bundle.request.get("cumulative_cost"))):
            _check_total(last, runs[last.run] if last.run else result.containers, billed)


def _check_total(top: Container, run: Sequence[Container], billed: float) -> None:
    paid = [one for one in run if not one.reused]
    if any(one.cost is None and one.run_seconds for one in paid):
        return  # the report says already that its cost leaves some out
    seen = total(one.cost for one in paid) or 0
    has_estimates = any(one.cost_is_estimate for one in paid)
    if billed - seen > billed * (_UNSEEN_SHARE_WITH_ESTIMATES if has_estimates else _UNSEEN_SHARE):
        top.partial = True
        top.warnings.append(
            f"part of its tree is unseen: the cluster counts {money(billed)} for it, and the "
            f"containers that your token can read cost {money(seen)}"
        )
