"""The page of one request."""

from collections.abc import Iterator, Sequence

from ...model.advice import Recommendation
from ...model.container import Container
from ...model.figure import label, show
from ...model.results import Results
from ...model.workflow import Workflow
from ...units import cores, count, money, size
from ..names import StepNames, web_link
from .comparison import changes
from .figures import Fact, Tile, container_meters, cost_tile, facts, outcome_tile, tile, time_tile
from .findings import step_advice
from .listings import container_table, metric_table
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


def container_page(results: Results) -> dict[str, object]:
    attempts = sorted(results.containers, key=lambda one: one.attempt)
    *earlier, last = attempts
    recommendations = results.recommendations(last.workflow, last.step)
    advice = step_advice(results.findings, recommendations, last.is_runner)
    tiles = [outcome_tile(last), time_tile(last), _cost_tile(results, last)]
    if advice.saving:
        tiles.append(_saving_tile(advice.saving, recommendations[0]))
    earlier_panels = panels(earlier, _EARLIER_ATTEMPTS_BYTES)
    attempt_table = container_table(attempts, earlier_panels.ids, StepNames(attempts))
    metrics = metric_table(last)
    taken = _METRIC_BYTES * len(metrics.rows) + (_EARLIER_ATTEMPTS_BYTES if earlier else 0)
    return {
        "name": last.name,
        "container": last,
        "subtitle": [show(last, key) for key in ("started_at", "uuid") if getattr(last, key)],
        "link": web_link(last),
        "notices": list(_notices(attempts, results.errors)),
        "tiles": tiles,
        "meters": container_meters(last),
        "advice": advice,
        "changes": changes(results.comparison),
        "usage": usage_charts(last, _BYTES - taken),
        "totals": facts(last, *_TRAFFIC),
        "details": list(_details(last)),
        "attempts": attempt_table._replace(noun="attempt"),
        "panels": earlier_panels,
        "metrics": metrics,
    }


def _cost_tile(results: Results, last: Container) -> Tile:
    own = cost_tile(last)
    if len(results.containers) == 1 or results.workflow.cost is None:
        return own
    attempts, unpriced = results.workflow.containers, results.workflow.unpriced_containers
    covered = f"{attempts - unpriced} of {attempts}" if unpriced else attempts
    note = f"Over {covered} attempts; the last, {own.value}"
    return tile(results.workflow, "cost", note, *own.notes)


def _saving_tile(saving: str, advice: Recommendation) -> Tile:
    notes = [f"Each run, on {advice.instance_type}" if advice.instance_type else "Each run"]
    if advice.tentative:
        notes.append(f"Tentative: sized on {count(advice.containers, 'container')}")
    return Tile(label(Workflow, "saving"), saving, notes, "good")


def _notices(attempts: Sequence[Container], errors: Sequence[str]) -> Iterator[str]:
    for one in attempts:
        if one.warnings and (one.partial or one is attempts[-1]):
            which = f" (attempt {one.attempt})" if len(attempts) > 1 else ""
            yield f"{'Partial' if one.partial else 'Note'}{which}: {'; '.join(one.warnings)}."
    yield from (f"Partial: {error}." for error in errors)


def _details(container: Container) -> Iterator[Fact]:
    yield from facts(container, *_COURSE)
    if (container.tasks or 0) > 1:
        yield from facts(container, "tasks")
    yield from _machine(container)
    yield from facts(container, *_IDENTITY)
    if not web_link(container):
        yield from facts(container, "location")


def _machine(container: Container) -> Iterator[Fact]:
    yield from facts(container, "instance_type")
    if not (node := container.instance):
        return
    amounts = [cores(node.vcpus)] if node.vcpus else []
    amounts += [size(node.ram_bytes)] if node.ram_bytes else []
    if amounts:
        yield Fact("Instance size", ", ".join(amounts))
    if node.price:
        spot = ", spot" if node.preemptible else ""
        yield Fact("List price", f"{money(node.price)} an hour{spot}")
