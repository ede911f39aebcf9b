"""The page of a workflow, or of many runs."""

from collections.abc import Iterator

from ...model.figure import show
from ...model.groups import top_runners
from ...model.results import Results
from ...model.shares import saving_share
from ...model.workflow import Workflow
from ...units import count, percent
from ..names import StepNames, web_link
from ..phrases import in_a_line, outcome_counts, partial_notices
from ..selection import cost_part_keys
from ..tones import tone_of
from .bars import costs, spreads
from .comparison import changes
from .figures import Tile, tile, workflow_meters
from .findings import UNFOLDED_STEPS, findings_by_step, step_advice
from .listings import (
    container_table,
    failure_table,
    queue_table,
    severity,
    step_table,
    workflow_table,
)
from .panels import panels
from .timeline import timeline

_PANEL_BYTES = 900_000
_PANEL_BYTES_PER_CONTAINER = 80
_MOST_ADVISED_STEPS = 40
_MOST_NOTICES = 10


def workflow_page(results: Results) -> dict[str, object]:
    workflow, containers = results.workflow, results.containers
    names = StepNames(containers)
    charted = panels(containers, _PANEL_BYTES + _PANEL_BYTES_PER_CONTAINER * len(containers))
    # The table opens on the rows that have more to show.
    rows = sorted(containers, key=lambda one: (severity(one), id(one) not in charted.ids))
    runners = {(one.workflow, one.step) for one in containers if one.is_runner}
    findings = list(findings_by_step(results).items())
    tops = top_runners(containers)
    return {
        "name": workflow.name or count(workflow.containers, "container"),
        "workflow": workflow,
        "subtitle": list(_subtitle(workflow)),
        "link": web_link(tops[0]) if len(tops) == 1 else None,
        "outcomes": [(tone_of(key), words) for key, words in outcome_counts(workflow).items()],
        "notices": _notices(results),
        "tiles": [_cost_tile(workflow), _saving_tile(results), *_size_tiles(workflow)],
        "meters": list(workflow_meters(workflow)),
        "changes": changes(results.comparison),
        "advised": [
            (names.of(*key), step_advice(found, results.recommendations(*key), key in runners))
            for key, found in findings[:_MOST_ADVISED_STEPS]
        ],
        "unfolded_steps": UNFOLDED_STEPS,
        "findings_left_out": sum(len(found) for _, found in findings[_MOST_ADVISED_STEPS:]),
        "failures": failure_table(rows, charted.ids),
        "workflows": workflow_table(results.workflows),
        "costs": costs(results.steps, names),
        "spreads": spreads(results.steps, containers, names),
        "timeline": timeline(containers, workflow.timeline, names),
        "queues": queue_table(results.queues),
        "queues_at": next((show(queue, "at") for queue in results.queues if queue.at), None),
        "steps": step_table(results.steps, names),
        "containers": container_table(rows, charted.ids, names),
        "lacks_series": any(one.traces is None and one.metrics for one in containers),
        "panels": charted,
    }


def _subtitle(workflow: Workflow) -> Iterator[str]:
    if workflow.runs > 1:
        yield count(workflow.runs, "run")
    if workflow.started_at:
        end = f" to {show(workflow, 'finished_at')}" if workflow.finished_at else ""
        yield show(workflow, "started_at") + end


def _notices(results: Results) -> list[str]:
    notices = list(partial_notices(results))
    if (rest := len(notices) - _MOST_NOTICES) > 0:
        notices[_MOST_NOTICES:] = [f"And {rest:,} more, which the JSON report lists."]
    return notices


def _cost_tile(workflow: Workflow) -> Tile:
    if workflow.cost is None:
        return tile(workflow, "cost", "The logs have no prices")
    notes = ["Estimate"] if workflow.cost_is_estimate else []
    notes += [in_a_line(workflow, key) for key in cost_part_keys(workflow)]
    if unpriced := workflow.unpriced_containers:
        notes.append(f"Leaves out {count(unpriced, 'container')} of unknown price")
    return tile(workflow, "cost", *notes)


def _saving_tile(results: Results) -> Tile:
    workflow = results.workflow
    if workflow.saving is None and not results.has_price_list:
        return tile(workflow, "saving", "For dollars, add --instance-types")
    if share := saving_share(workflow):
        return tile(workflow, "saving", f"{percent(share)} of the cost")._replace(tone="good")
    return tile(workflow, "saving")


def _size_tiles(workflow: Workflow) -> list[Tile]:
    return [
        tile(workflow, "wall_seconds", in_a_line(workflow, "cpu_seconds")),
        tile(workflow, "containers", in_a_line(workflow, "peak_running", "peak_waiting")),
    ]
