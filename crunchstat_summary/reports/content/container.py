"""One request: how its last attempt ended, then what that used beside what it asked for."""

from collections.abc import Iterator
from dataclasses import replace

from ...advice.wording import caveat, listed
from ...model.advice import Recommendation
from ...model.container import Container
from ...model.figure import label, show
from ...model.results import Results
from ...units import cores, count, mebibytes
from ..phrases import in_a_line
from ..tones import tone_of
from .blocks import Block, Heading, Lines, Text, figure_table
from .findings import finding_blocks, partial_lines
from .resources import resource_blocks

_ATTEMPT_KEYS = ("outcome", "run_seconds", "cost", "memory_peak_bytes", "exit_code", "host")
_DETAILS = (
    ("started_at", "wait_seconds", "setup_seconds", "cpu_seconds"),
    ("exit_code", "host", "uuid", "log_bytes"),
)


def container_blocks(results: Results) -> Iterator[Block]:
    attempts = sorted(results.containers, key=lambda one: one.attempt)
    container = attempts[-1]
    ending = "outcome unknown" if container.outcome == "unknown" else show(container, "outcome")
    if container.attempt > 1:
        ending += f", in attempt {container.attempt}"
    yield Heading(f"{container.name}: {ending}", is_title=True, tone=tone_of(container.outcome))
    cause = [Text(f"Cause: {container.cause}.")] if container.cause else []
    total = [Text(_all_attempts(results))] if len(attempts) > 1 else []
    yield Lines([Text(_time_and_cost(container)), *total, *cause, *partial_lines(results)])
    yield from finding_blocks(results, complete=True)
    yield from resource_blocks(container)
    if len(attempts) > 1:
        numbers = [str(one.attempt) for one in attempts]
        table = figure_table(attempts, numbers, _ATTEMPT_KEYS, "Attempt")
        yield Heading("Attempts")
        yield replace(table, left={0, 1, len(_ATTEMPT_KEYS)}).without_empty_columns()
    advice = results.recommendations(container.workflow, container.step)
    yield Lines([*(Text(_next_time(one)) for one in advice), *_footnotes(container)])


def _time_and_cost(container: Container) -> str:
    is_timed = container.run_is_estimate is False or container.elapsed_seconds is None
    key = "run_seconds" if is_timed else "elapsed_seconds"
    time, cost = (
        "unknown" if getattr(container, name) is None else show(container, name)
        for name in (key, "cost")
    )
    machine = f" on {container.instance_type}" if container.instance_type else ""
    marks = [
        ("estimate", container.cost_is_estimate),
        ("reused, so not paid again", container.reused),
    ]
    if notes := [mark for mark, applies in marks if applies]:
        cost += f" ({', '.join(notes)})"
    return f"{label(Container, key)} {time}, cost {cost}{machine}"


def _all_attempts(results: Results) -> str:
    figures = in_a_line(results.workflow, "wall_seconds", "cost", "lost_cost")
    return figures and f"{figures}, over {count(len(results.containers), 'attempt')}"


def _next_time(advice: Recommendation) -> str:
    parts = [cores(advice.vcpus)] if advice.vcpus else []
    parts += [f"{mebibytes(advice.ram_bytes)} MiB of RAM"] if advice.ram_bytes else []
    if advice.tmp_bytes and advice.tmp_bytes > (advice.current_tmp_bytes or advice.tmp_bytes):
        parts.append(f"{mebibytes(advice.tmp_bytes)} MiB of temp space")
    if not parts:
        return ""
    if advice.about_right:
        return (
            f"The request is about right. The least to ask for is {listed(parts)}{caveat(advice)}."
        )
    unfit = " No instance type on the price list fits that." if advice.fits is False else ""
    return f"Next time, request {listed(parts)}{caveat(advice)}.{unfit} See --format cwl."


def _footnotes(container: Container) -> Iterator[Text]:
    if container.traces is None and container.metrics:
        yield Text("A saved report has no series to draw: read the logs for them.", "quiet")
    if container.metrics and not container.vcpus_requested and not container.ram_requested_bytes:
        yield Text("The log doesn't say what was requested: add --vcpus and --ram.", "quiet")
    if not container.partial:
        yield from (Text(f"Note: {warning}.", "quiet") for warning in container.warnings)
    for keys in _DETAILS:
        yield Text(in_a_line(container, *keys), "quiet")
