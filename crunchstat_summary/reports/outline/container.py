"""One request: how its last attempt ended, then what that used beside what it asked for."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...advice.wording import caveat, listed
from ...model.advice import Recommendation
from ...model.container import Container
from ...model.figure import UNKNOWN, label, show
from ...summary import Summary
from ...units import cores, count, mebibytes, number, percent, size
from .blocks import (
    Block,
    Cell,
    Heading,
    Lines,
    Spark,
    Table,
    Text,
    figure_table,
    in_a_line,
    tone_of,
)
from .findings import finding_blocks, partial_lines

_SPARK_WIDTH = 16
_ATTEMPT_KEYS = ("outcome", "run_seconds", "cost", "memory_peak_bytes", "exit_code", "host")
_DETAILS = (
    ("started_at", "wait_seconds", "setup_seconds", "cpu_seconds"),
    ("exit_code", "host", "uuid", "log_bytes"),
)


def container_blocks(summary: Summary) -> Iterator[Block]:
    attempts = sorted(summary.containers, key=lambda one: one.attempt)
    container = attempts[-1]
    ending = "outcome unknown" if container.outcome == "unknown" else show(container, "outcome")
    ending += f", in attempt {container.attempt}" * (container.attempt > 1)
    yield Heading(f"{container.name}: {ending}", is_title=True, tone=tone_of(container.outcome))
    cause = [Text(f"Cause: {container.cause}.")] if container.cause else []
    total = [Text(_all_attempts(summary))] if len(attempts) > 1 else []
    yield Lines([Text(_time_and_cost(container)), *total, *cause, *partial_lines(summary)])
    yield from finding_blocks(summary, complete=True)
    if rows := list(_resources(container)):
        yield Heading("Resources")
        headers = ["", "Used", "Requested", "Share", "Over time"]
        yield Table(headers, rows, left={0, 1, 4}).without_empty_columns()
    if len(attempts) > 1:
        numbers = [str(one.attempt) for one in attempts]
        table = figure_table(attempts, numbers, _ATTEMPT_KEYS, "Attempt")
        yield Heading("Attempts")
        yield replace(table, left={0, 1, len(_ATTEMPT_KEYS)}).without_empty_columns()
    advice = summary.recommendations(container.workflow, container.step)
    yield Lines([*(Text(_next_time(one)) for one in advice), *_footnotes(container)])


def _time_and_cost(container: Container) -> str:
    key = "elapsed_seconds" if container.run_is_estimate is not False else "run_seconds"
    key = "run_seconds" if getattr(container, key) is None else key
    time, cost = (
        "unknown" if getattr(container, name) is None else show(container, name)
        for name in (key, "cost")
    )
    machine = f" on {container.instance_type}" if container.instance_type else ""
    marks = [
        ("estimate", container.cost_is_estimate),
        ("reused, so not paid again", container.reused),
    ]
    notes = ", ".join(mark for mark, applies in marks if applies)
    return f"{label(Container, key)} {time}, cost {cost}{f' ({notes})' * bool(notes)}{machine}"


def _all_attempts(summary: Summary) -> str:
    figures = in_a_line(summary.workflow, "wall_seconds", "cost", "lost_cost")
    return figures and f"{figures}, over {count(len(summary.containers), 'attempt')}"


def _resources(one: Container) -> Iterator[list[Cell]]:
    def row(
        name: str, used: str, trace: str, *columns: str, key: str = "", value: float | None = None
    ) -> list[Cell]:
        asked = getattr(one, key) if key else None
        share = percent(value / asked) if asked and value is not None else ""
        return [
            name,
            used,
            show(one, key) if asked else "",
            share,
            _spark(one, trace, columns, asked),
        ]

    if one.cpu_mean_cores is not None or one.vcpus_requested:
        used = UNKNOWN
        if one.cpu_mean_cores is not None:
            peak = "" if one.cpu_peak_cores is None else f", peak {number(one.cpu_peak_cores)}"
            used = f"mean {cores(one.cpu_mean_cores)}{peak}"
        yield row("CPU", used, "cpu", "cpu_cores", key="vcpus_requested", value=one.cpu_mean_cores)
    if (peak_bytes := one.memory_peak_bytes) is not None or one.ram_requested_bytes:
        used = UNKNOWN if peak_bytes is None else f"peak {size(peak_bytes)}"
        used += " with cache" if one.memory_includes_cache else ""
        yield row(
            "Memory", used, "memory", "memory_bytes", key="ram_requested_bytes", value=peak_bytes
        )
    if one.swap_peak_bytes:
        yield row("Swap", f"peak {size(one.swap_peak_bytes)}", "memory", "swap_bytes")
    if (growth := one.disk_growth_bytes) is not None:
        used = f"{size(growth)}, disk {show(one, 'disk_peak_ratio')} full"
        yield row(
            "Temp space", used, "disk", "disk_used_bytes", key="tmp_requested_bytes", value=growth
        )
    if one.disk_read_bytes is not None:
        used = f"{show(one, 'disk_read_bytes')} in, {show(one, 'disk_write_bytes')} out"
        yield row(
            "Disk I/O", used, "disk_io", "disk_read_bytes_per_second", "disk_write_bytes_per_second"
        )
    if one.network_bytes is not None:
        speed = show(one, "network_peak_bytes_per_second")
        used = size(one.network_bytes) + f", peak {speed}" * (speed != UNKNOWN)
        yield row("Network", used, "network", "network_bytes_per_second")
    if one.keep_bytes is not None:
        misses = show(one, "keep_cache_miss_ratio")
        used = size(one.keep_bytes) + f", {misses} misses" * (misses != UNKNOWN)
        yield row("Keep", used, "keep", "keep_rx_bytes_per_second", "keep_tx_bytes_per_second")


def _spark(container: Container, name: str, columns: tuple[str, ...], asked: float | None) -> Cell:
    """Each stretch's peak, against the request if there is one. All share one time axis."""
    traces = container.traces or {}
    if not (trace := traces.get(name)) or len(trace.times) < 2:
        return ""
    values = np.sum([trace.columns[column] for column in columns], axis=0)
    if name == "disk":
        values = values - values[0]
    peers = [other.times for other in traces.values() if other.dated == trace.dated]
    start, end = min(times[0] for times in peers), max(times[-1] for times in peers)
    width = min(_SPARK_WIDTH, max(map(len, peers)))
    places = ((trace.times - start) / (end - start or 1) * (width - 1)).round().astype(int)
    peaks = np.full(width, np.nan)
    np.fmax.at(peaks, places, values)
    top = max(asked or 0, np.fmax.reduce(peaks, initial=0)) or 1
    return Spark([None if np.isnan(peak) else max(peak, 0) / top for peak in peaks])


def _next_time(advice: Recommendation) -> str:
    parts = [cores(advice.vcpus)] if advice.vcpus else []
    parts += [f"{mebibytes(advice.ram_bytes)} MiB of RAM"] if advice.ram_bytes else []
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
