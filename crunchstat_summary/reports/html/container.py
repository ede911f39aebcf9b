"""The page of one request. It is made in the workflow runner's threads, so never needs pandas."""

from collections.abc import Iterator, Sequence

from ...model.advice import Recommendation
from ...model.container import Container
from ...model.figure import label, show
from ...model.workflow import Workflow
from ...summary import Summary
from ...units import cores, count, money, size
from .comparison import changes
from .figures import Fact, Tile, container_meters, cost_tile, facts, outcome_tile, time_tile
from .findings import step_advice
from .listings import container_table, metric_table
from .names import Names, web_link
from .panels import panels
from .usage import usage_charts

# The charts get what is left of this by the metrics and the earlier attempts.
_BYTES = 225_000
_METRIC_BYTES, _EARLIER_ATTEMPTS_BYTES = 130, 80_000
_TRAFFIC = (
    *("cpu_seconds", "network_bytes", "network_peak_bytes_per_second", "disk_read_bytes"),
    *("disk_write_bytes", "keep_bytes", "keep_cache_miss_ratio", "keep_cache_utilization_ratio"),
    *("swap_peak_bytes", "major_faults"),
)
_COURSE = ("queued_at", "started_at", "preempted_at", "finished_at", "elapsed_seconds", "state")
_IDENTITY = ("host", "uuid", "request_uuid", "log_bytes")


def container_page(summary: Summary) -> dict[str, object]:
    attempts = sorted(summary.containers, key=lambda one: one.attempt)
    *earlier, last = attempts
    recommendations = summary.recommendations(last.workflow, last.step)
    advice = step_advice(summary.findings, recommendations, last.is_runner)
    tiles = [outcome_tile(last), time_tile(last), _cost_tile(attempts)]
    if advice.saving:
        tiles.append(_saving_tile(advice.saving, recommendations[0]))
    earlier_panels = panels(earlier, _EARLIER_ATTEMPTS_BYTES)
    attempt_table = container_table(attempts, earlier_panels.ids, Names(attempts))
    metrics = metric_table(last)
    taken = _METRIC_BYTES * len(metrics.rows) + _EARLIER_ATTEMPTS_BYTES * bool(earlier)
    return {
        "name": last.name,
        "container": last,
        "subtitle": [show(last, key) for key in ("started_at", "uuid") if getattr(last, key)],
        "link": web_link(last),
        "notices": list(_notices(attempts, summary.errors)),
        "tiles": tiles,
        "meters": container_meters(last),
        "advice": advice,
        "changes": changes(summary.comparison),
        "usage": usage_charts(last, _BYTES - taken),
        "totals": facts(last, *_TRAFFIC),
        "details": [
            *facts(last, *_COURSE, *["tasks"] * ((last.tasks or 0) > 1)),
            *_machine(last),
            *_identity(last),
        ],
        "attempts": attempt_table._replace(noun="attempt"),
        "panels": earlier_panels,
        "metrics": metrics,
    }


def _cost_tile(attempts: Sequence[Container]) -> Tile:
    own = cost_tile(attempts[-1])
    costs = [one.cost for one in attempts if one.cost is not None]
    if len(attempts) == 1 or not costs:
        return own
    is_estimate = len(costs) < len(attempts) or any(one.cost_is_estimate for one in attempts)
    covered = f"{len(costs)} of {len(attempts)}" if len(costs) < len(attempts) else len(costs)
    notes = [f"Over {covered} attempts; the last, {own.value}", *own.notes]
    return Tile(own.label, "~" * is_estimate + money(sum(costs)), notes)


def _saving_tile(saving: str, advice: Recommendation) -> Tile:
    notes = [
        "Each run" + (f", on {advice.instance_type}" if advice.instance_type else ""),
        f"Tentative: sized on {count(advice.containers, 'container')}" * advice.tentative,
    ]
    return Tile(label(Workflow, "saving"), saving, notes, "good")


def _notices(attempts: Sequence[Container], errors: Sequence[str]) -> Iterator[str]:
    for one in attempts:
        if one.warnings and (one.partial or one is attempts[-1]):
            which = f" (attempt {one.attempt})" * (len(attempts) > 1)
            yield f"{'Partial' if one.partial else 'Note'}{which}: {'; '.join(one.warnings)}."
    yield from (f"Partial: {error}." for error in errors)


def _machine(container: Container) -> Iterator[Fact]:
    yield from facts(container, "instance_type")
    if not (node := container.instance):
        return
    amounts = [cores(node.vcpus)] if node.vcpus else []
    amounts += [size(node.ram_bytes)] if node.ram_bytes else []
    if amounts:
        yield Fact("Instance size", ", ".join(amounts))
    if node.price:
        yield Fact("List price", f"{money(node.price)} an hour{', spot' * node.preemptible}")


def _identity(container: Container) -> list[Fact]:
    return facts(container, *_IDENTITY, *(() if web_link(container) else ("location",)))
