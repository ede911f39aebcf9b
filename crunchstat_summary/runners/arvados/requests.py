"""Ids on a cluster as bundles, and what only their requests say, which no worker is sent."""

from collections.abc import Sequence
from functools import partial

from ...errors import SourceError
from ...model.arithmetic import total
from ...model.container import Container
from ...model.groups import by_run
from ...units import money
from ..result import ReadResult
from ..runner import Found, Query
from ..values import amount
from .cluster.client import connect
from .cluster.remote import RemoteBundle
from .cluster.search import ClusterSearch
from .ids import ClusterId, parse_id
from .machines import parse_cluster
from .step_files import step_files

_UNSEEN_SHARE = 0.02  # of the cluster's own total, which rounds and estimates can't explain
_UNSEEN_SHARE_WITH_ESTIMATES = 0.1


def look_up(addresses: Sequence[str], query: Query) -> Found:
    """A bundle for every request at or below these ids, and the cluster's settings."""
    targets, mistyped = [], []
    for address in addresses:
        try:
            targets.append(parse_id(address))
        except SourceError as error:
            mistyped.append(error)
    if not targets:
        return Found(mistyped)
    try:
        client = connect(addresses[0].api if isinstance(addresses[0], ClusterId) else None)
        cluster = parse_cluster(client.config())
    except SourceError as error:
        return Found([*mistyped, error])
    search = ClusterSearch(
        client, cluster.workbench_url, query.skip_children, query.since, query.until
    )
    found = [bundle for target in dict.fromkeys(targets) for bundle in search.bundles(target)]
    bundles = [bundle for bundle in found if isinstance(bundle, RemoteBundle)]
    return Found([*mistyped, *found], cluster, partial(_complete, bundles, query))


def _complete(bundles: Sequence[RemoteBundle], query: Query, results: Sequence[ReadResult]) -> None:
    runs = by_run(container for result in results for container in result.containers)
    for bundle, result in zip(bundles, results, strict=True):
        if not bundle.request or not result.containers:
            continue
        last = result.containers[-1]
        _attach_files(last, bundle, query.by)
        billed = amount(bundle.request.get("cumulative_cost"))
        if billed and last.run in (last.request_uuid, None) and not query.skip_children:
            _check_billed_total(last, runs[last.run] if last.run else result.containers, billed)


def _attach_files(container: Container, bundle: RemoteBundle, by: str | None) -> None:
    output = bundle.containers.get(bundle.latest or "", {}).get("output")
    container.files = step_files(bundle.properties, output, by)


def _check_billed_total(top: Container, run: Sequence[Container], billed: float) -> None:
    paid = [container for container in run if not container.reused]
    if any(container.cost is None and container.run_seconds for container in paid):
        return  # the report says already that its cost leaves some out
    seen = total(container.cost for container in paid) or 0
    has_estimates = any(container.cost_is_estimate for container in paid)
    if billed - seen > billed * (_UNSEEN_SHARE_WITH_ESTIMATES if has_estimates else _UNSEEN_SHARE):
        top.partial = True
        top.warnings.append(
            f"part of its tree is unseen: the cluster counts {money(billed)} for it, and the "
            f"containers that your token can read cost {money(seen)}"
        )
