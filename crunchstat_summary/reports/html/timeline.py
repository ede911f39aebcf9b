"""When a workflow's containers waited and ran, and how many did at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ...engines.engine import Nouns
from ...model.container import Container
from ...model.figure import show
from ...model.groups import by_run, grouped
from ...model.outcomes import FAILURES, UNSUCCESSFUL
from ...model.results import Results
from ...model.workflow import Occupancy
from ...units import END_OF_TIME, MIB, count
from ..content.blocks import Tone, tone_of
from ..content.headline import figures_in_a_line
from ..content.owner import containers_on_path
from ..names import Names, nouns_of
from .axes import CORES, COUNT, SIZE, TimeAxis, Unit
from .charts import ChartStack, Plot, stack
from .lines import Series, coordinate

_OCCUPANCY_BYTES = 90_000
_MOST_BANDS = 30
_MOST_LANES = 40  # of a band; more containers than that share lanes
_MOST_TOOLTIPS = 300  # they need no script, and much room
_MOST_NAMED = 20_000  # containers that the script can name
_TOOLTIP_FIGURES = ("wait_seconds", "run_seconds", "cost")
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
    """All the stretches of one kind in a band, as an SVG path."""

    kind: str  # `waiting`, `critical`, or a tone
    path: str
    tooltip: str = ""


class Mark(NamedTuple):
    """The end of an attempt that did not succeed."""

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
    roster: list[str]  # for the script: each one's lane, start, end and label


class Timeline(NamedTuple):
    """When each container waited and ran, over how many did so at once."""

    bands: list[Band]
    occupancy: ChartStack
    has_critical_path: bool


def timeline(results: Results, names: Names) -> Timeline | None:
    """The timeline, if any container's times are known."""
    dated = [
        container for container in results.containers if container.started_at or container.queued_at
    ]
    ran = [container for container in dated if not container.reused]
    if not (levels := results.workflow.timeline) or not ran:
        return None
    since = _start_of_latest_runs(ran)
    placed = [container for container in ran if _queued_at(container) >= since]
    levels = [level for level in levels if level.at >= since] or levels
    origin = levels[0].at.timestamp()
    ends = (
        container.started_at.timestamp() + (container.run_seconds or 0)
        for container in placed
        if container.started_at
    )
    axis = TimeAxis(origin, max(origin + 1, levels[-1].at.timestamp(), *ends) - origin)
    nouns = nouns_of(results.containers)
    occupancy = stack(axis, list(_occupancy(levels, axis, nouns)), _OCCUPANCY_BYTES)
    for amount, noun, reason in (
        (
            len(by_run(ran)) - len(by_run(placed)),
            "earlier run",
            ", too long before to share a scale",
        ),
        (len(dated) - len(ran), "reused container", ", run earlier"),
        (len(results.containers) - len(dated), "container", " with no known times"),
    ):
        occupancy.notes += [f"Left out: {count(amount, nouns.spoken(noun))}{reason}."] * bool(
            amount
        )

    placed.sort(key=lambda container: _stay(container, axis)[1])
    critical = set(containers_on_path(results).values()).intersection(placed)
    steps = _bands(
        grouped(placed, lambda container: names.of(container.workflow, container.step)), critical
    )
    pixels = _BAND_PIXELS if len(steps) <= _MOST_TALL_BANDS else _LOW_BAND_PIXELS
    painter = _Painter(axis, names, critical, pixels, len(placed))
    return Timeline([painter.band(*step) for step in steps], occupancy, bool(critical))


def _queued_at(container: Container) -> datetime:
    return container.queued_at or container.started_at or END_OF_TIME


def _start_of_latest_runs(ran: Sequence[Container]) -> datetime:
    """Runs that lie far apart would be slivers, so only those after the last pause are drawn."""
    spans = sorted(
        (
            min(map(_queued_at, run)),
            max(container.finished_at or _queued_at(container) for container in run),
        )
        for run in by_run(ran).values()
    )
    longest = max(end - start for start, end in spans)
    since, busy_until = spans[0]
    for start, end in spans:
        since = start if start - busy_until > longest else since
        busy_until = max(busy_until, end)
    return since


def _bands(
    steps: dict[str, list[Container]], critical: set[Container]
) -> list[tuple[str, list[Container]]]:
    """A band for each step. Of too many, those that failed or took longest keep their own."""
    if len(steps) <= _MOST_BANDS:
        return list(steps.items())

    def longest(name: str) -> float:
        return max(container.run_seconds or 0 for container in steps[name])

    by_length = sorted(steps, key=longest, reverse=True)
    notable = (
        name
        for name in by_length
        if any(container.outcome in FAILURES or container in critical for container in steps[name])
    )
    kept = list(dict.fromkeys([*by_length[:3], *notable, *by_length]))[: _MOST_BANDS - 1]
    rest = [member for name, members in steps.items() if name not in kept for member in members]
    own = [(name, members) for name, members in steps.items() if name in kept]
    return [*own, (count(len(steps) - len(kept), "shorter step"), rest)]


def _occupancy(levels: Sequence[Occupancy], axis: TimeAxis, nouns: Nouns) -> Iterator[Plot]:
    since = np.array([level.at.timestamp() for level in levels]) - (axis.origin or 0)
    until, unbroken = np.append(since[1:], axis.seconds), np.zeros(len(levels), np.intp)
    for general_title, unit, factor, amounts in _OCCUPANCY:
        title = nouns.spoken(general_title)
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


class _Painter(NamedTuple):
    """Draws the bands of one timeline."""

    axis: TimeAxis
    names: Names
    critical: set[Container]
    most_pixels: int
    containers: int  # in all bands

    def band(self, name: str, members: Sequence[Container]) -> Band:
        lanes, has_tooltips = min(len(members), _MOST_LANES), self.containers <= _MOST_TOOLTIPS
        pixels = min(lanes * _LANE_PIXELS, self.most_pixels)
        bars, roster = [], []
        marks: dict[object, Mark] = {}
        for index, container in enumerate(members):
            lane, tone = index * lanes // len(members), tone_of(container.outcome)
            queued, started, ended = _stay(container, self.axis)
            label = f"{self.names.of_attempt(container)}: {show(container, 'outcome')}"
            tooltip = (
                f"{label}. {figures_in_a_line(container, *_TOOLTIP_FIGURES)}"
                if has_tooltips
                else ""
            )
            if started > queued:
                bars.append(Bar("waiting", _box(queued, started, lane + 0.4, 0.2), tooltip))
            if container.started_at:
                kind = "critical" if container in self.critical and tone != "bad" else tone
                bars.append(Bar(kind, _box(started, ended, lane + 0.2, 0.6), tooltip))
            if container.outcome in UNSUCCESSFUL:
                mark = Mark(ended, (lane + 0.5) / lanes, tone)
                row = mark.depth * pixels // _LANE_PIXELS
                column = ended * _MARK_PLACES // self.axis.seconds
                marks[index if has_tooltips else (row, column, tone)] = mark
            if (
                self.containers <= _MOST_NAMED
                or container.outcome in FAILURES
                or container in self.critical
            ):
                roster.append(f"{lane} {coordinate(started)} {coordinate(ended)} {label}")
        # Where lanes are shared, what matters most is drawn last so that nothing covers it.
        bars.sort(
            key=lambda bar: (bar.kind != "waiting", bar.kind in ("bad", "warning", "critical"))
        )
        drawn = bars if has_tooltips else _joined(bars)
        return Band(name, len(members), lanes, pixels, drawn, list(marks.values()), roster)


def _box(start: float, end: float, top: float, height: float) -> str:
    return f"M{coordinate(start)},{top:g}H{coordinate(end)}v{height:g}H{coordinate(start)}z"


def _joined(bars: Sequence[Bar]) -> list[Bar]:
    paths = defaultdict(list)
    for bar in bars:
        paths[bar.kind].append(bar.path)
    return [Bar(kind, "".join(dict.fromkeys(parts))) for kind, parts in paths.items()]
