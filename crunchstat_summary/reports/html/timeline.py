"""When a workflow's containers waited and ran, and how many did at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...model.container import UNSUCCESSFUL, Container
from ...model.figure import show
from ...model.groups import grouped
from ...model.workflow import Occupancy
from ...units import MIB, count
from ..content.blocks import Tone, tone_of
from ..content.headline import figures_in_a_line
from ..names import Names
from .axes import CORES, COUNT, SIZE, TimeAxis, Unit
from .charts import ChartStack, Plot, stack
from .lines import Series, coordinate

_OCCUPANCY_BYTES = 90_000
_MOST_BANDS = 30
_MOST_LANES = 40  # of a band; more containers than that share lanes
_MOST_NAMED = 300  # containers whose bars each have a tooltip
_LANE_PIXELS = 14
_BAND_PIXELS, _LOW_BAND_PIXELS = 120, 42
_MOST_TALL_BANDS = 8
_MARK_PLACES = 60  # along a lane; in a crowd, one mark stands for all at its place
# Each chart's title, unit and factor, and what it takes of a level: running, then waiting.
_OCCUPANCY: list[tuple[str, Unit, int, Callable[[Occupancy], tuple[int | None, int | None]]]] = [
    ("Containers", COUNT, 1, lambda level: (level.running, level.waiting)),
    ("Cores requested", CORES, 1, lambda level: (level.running_vcpus, level.waiting_vcpus)),
    ("RAM requested", SIZE, MIB, lambda level: (level.running_mib, level.waiting_mib)),
]


class Bar(NamedTuple):
    kind: str  # `waiting`, or a tone
    path: str
    tooltip: str = ""


class Mark(NamedTuple):
    at: float
    depth: float
    tone: Tone


class Band(NamedTuple):
    """A step's containers, in order of their start."""

    name: str
    containers: int
    lanes: int
    pixels: int
    bars: list[Bar]
    marks: list[Mark]


class Timeline(NamedTuple):
    bands: list[Band]
    occupancy: ChartStack


def timeline(
    containers: Sequence[Container], levels: Sequence[Occupancy], names: Names
) -> Timeline | None:
    placed = [one for one in containers if not one.reused and (one.started_at or one.queued_at)]
    if not levels or not placed:
        return None
    origin = levels[0].at.timestamp()
    ends = (one.started_at.timestamp() + (one.run_seconds or 0) for one in placed if one.started_at)
    axis = TimeAxis(origin, max(origin + 1, levels[-1].at.timestamp(), *ends) - origin)
    occupancy = stack(axis, list(_occupancy(levels, axis)), _OCCUPANCY_BYTES, is_thinned=False)
    if reused := sum(one.reused for one in containers):
        occupancy.notes.append(f"Left out: {count(reused, 'reused container')}, run earlier.")
    if undated := len(containers) - len(placed) - reused:
        occupancy.notes.append(f"Left out: {count(undated, 'container')} with no known times.")

    placed.sort(key=lambda one: _stay(one, axis)[1])
    steps = list(grouped(placed, lambda one: names.of(one.workflow, one.step)).items())
    if len(steps) > _MOST_BANDS:
        rest = [one for _, members in steps[_MOST_BANDS - 1 :] for one in members]
        steps[_MOST_BANDS - 1 :] = [(count(len(steps) - _MOST_BANDS + 1, "more step"), rest)]
    is_named = len(placed) <= _MOST_NAMED
    pixels = _BAND_PIXELS if len(steps) <= _MOST_TALL_BANDS else _LOW_BAND_PIXELS
    return Timeline([_band(*step, axis, is_named, pixels) for step in steps], occupancy)


def _occupancy(levels: Sequence[Occupancy], axis: TimeAxis) -> Iterator[Plot]:
    since = np.array([level.at.timestamp() for level in levels]) - (axis.origin or 0)
    until, unbroken = np.append(since[1:], axis.seconds), np.zeros(len(levels), np.intp)
    for title, unit, factor, amounts in _OCCUPANCY:
        series, both = [], np.array([amounts(level) for level in levels], float).T * factor
        for state, values in zip(("Running", "Waiting"), both, strict=True):
            if not np.isnan(values).any():
                peak = float(values.max())
                series.append(Series(state, peak, until, values, unbroken, since))
        if series:
            yield Plot(title, unit, series)


def _stay(container: Container, axis: TimeAxis) -> tuple[float, float, float]:
    """When it was queued, started and ended. One that never started has no time between."""
    queued, started, ended = (
        None if at is None else at.timestamp() - (axis.origin or 0)
        for at in (container.queued_at, container.started_at, container.finished_at)
    )
    if ended is None:
        ended = axis.seconds if started is None else started + (container.run_seconds or 0)
    started = ended if started is None else started
    return started if queued is None else queued, started, ended


def _band(
    name: str, members: Sequence[Container], axis: TimeAxis, is_named: bool, most_pixels: int
) -> Band:
    lanes = min(len(members), _MOST_LANES)
    pixels = min(lanes * _LANE_PIXELS, most_pixels)
    bars = []
    marks: dict[object, Mark] = {}
    for index, one in enumerate(members):
        lane, tone = index * lanes // len(members), tone_of(one.outcome)
        queued, started, ended = _stay(one, axis)
        tooltip = _tooltip(one) if is_named else ""
        if started > queued:
            bars.append(Bar("waiting", _box(queued, started, lane + 0.4, 0.2), tooltip))
        if one.started_at:
            bars.append(Bar(tone, _box(started, ended, lane + 0.2, 0.6), tooltip))
        if one.outcome in UNSUCCESSFUL:
            mark = Mark(ended, (lane + 0.5) / lanes, tone)
            row, column = mark.depth * pixels // _LANE_PIXELS, ended * _MARK_PLACES // axis.seconds
            marks[index if is_named else (row, column, tone)] = mark
    # Where lanes are shared, failures are drawn last so that nothing covers them.
    bars.sort(key=lambda bar: (bar.kind != "waiting", bar.kind in ("bad", "warning")))
    drawn = bars if is_named else _joined(bars)
    return Band(name, len(members), lanes, pixels, drawn, list(marks.values()))


def _box(start: float, end: float, top: float, height: float) -> str:
    return f"M{coordinate(start)},{top:g}H{coordinate(end)}v{height:g}H{coordinate(start)}z"


def _joined(bars: Sequence[Bar]) -> list[Bar]:
    paths = defaultdict(list)
    for bar in bars:
        paths[bar.kind].append(bar.path)
    return [Bar(kind, "".join(dict.fromkeys(parts))) for kind, parts in paths.items()]


def _tooltip(container: Container) -> str:
    figures = figures_in_a_line(container, "wait_seconds", "run_seconds", "cost")
    return f"{container.name}: {show(container, 'outcome')}. {figures}"
