"""When a container waited and ran, and what that cost."""

from datetime import datetime
from itertools import pairwise

from ...model.arithmetic import seconds_between
from ...model.container import UNFINISHED, Container
from ...units import HOUR, from_epoch
from .evidence import Evidence


def add_times(container: Container, evidence: Evidence) -> None:
    record, lifecycle, stats = evidence.record, evidence.lifecycle, evidence.stats
    logged_start = record.started_at or lifecycle.started_at
    logged_end = record.finished_at or (lifecycle.last_line_at if lifecycle.state else None)
    first_sample = from_epoch(stats.started) if stats.started is not None else None
    end = logged_end or _last_sign_of_life(evidence)

    container.requested_at = evidence.request.created_at
    container.queued_at = record.created_at
    container.started_at = logged_start or first_sample
    container.finished_at = None if record.state in ("Queued", "Locked", "Running") else end
    container.preempted_at = lifecycle.preempted_at
    container.wait_seconds = seconds_between(container.queued_at, container.started_at)
    launched = lifecycle.launched_at or lifecycle.billed_from
    container.setup_seconds = seconds_between(launched, lifecycle.started_at or record.started_at)
    container.run_seconds = seconds_between(container.started_at, end)
    if container.run_seconds is None and not stats.spans:
        container.run_seconds = container.elapsed_seconds
    if container.run_seconds is not None:
        container.run_is_estimate = not (logged_start and logged_end)
    if record.finished_at and container.requested_at:
        container.reused = record.finished_at < container.requested_at


def _last_sign_of_life(evidence: Evidence) -> datetime | None:
    ends = [from_epoch(last) for _, last in evidence.stats.spans.values()]
    return max(filter(None, [*ends, evidence.lifecycle.last_line_at]), default=None)


def add_cost(container: Container, evidence: Evidence) -> None:
    if evidence.record.cost:
        container.cost = evidence.record.cost
        container.cost_is_estimate = container.outcome in UNFINISHED
    elif (estimate := _estimate(container, evidence)) is not None:
        container.cost, container.cost_is_estimate = estimate, True


def _estimate(container: Container, evidence: Evidence) -> float | None:
    lifecycle = evidence.lifecycle
    list_price = evidence.node.price if evidence.node else None
    starts = [from_epoch(first) for first, _ in evidence.stats.spans.values()]
    earliest = min(filter(None, [*starts, container.started_at]), default=None)
    start = lifecycle.billed_from or lifecycle.launched_at or earliest
    end = container.finished_at or _last_sign_of_life(evidence)
    if not start or not end or end < start:
        seconds = container.run_seconds
        return list_price * seconds / HOUR if list_price and seconds is not None else None

    changes = sorted(lifecycle.prices, key=lambda change: change[0])
    # Until the first logged price is due, the list price holds if there is one.
    opening = list_price or (changes[0][1] if changes else None)
    if opening is None:
        return None
    prices = [opening, *(price for _, price in changes)]
    bounds = [start, *(min(max(since, start), end) for since, _ in changes), end]
    return sum(
        price * (until - since).total_seconds() / HOUR
        for price, (since, until) in zip(prices, pairwise(bounds), strict=True)
    )
