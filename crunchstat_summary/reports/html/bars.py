"""Things side by side: what each step cost and used of its request, and what each run took."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model.arithmetic import known, ratio
from ...model.container import Container
from ...model.figure import label, read, show
from ...model.groups import by_step, grouped
from ...model.results import Results
from ...model.run import Run
from ...model.workflow import Step, Workflow
from ...units import percent, rough_money
from ..content.blocks import Tone, tone_of
from ..names import Names

_MOST_STEPS, _MOST_TRENDS, _MOST_RUNS = 20, 8, 100
_WIDEST_SHARE = 2  # of the request; the label still gives a greater one


class CostBar(NamedTuple):
    """One step's bar, with the part of it that could be saved."""

    name: str
    length: float
    saving_length: float
    amount: str
    note: str


class Costs(NamedTuple):
    """The bars of the cost chart, and the number of steps that have none."""

    bars: list[CostBar]
    left_out: int


class Spread(NamedTuple):
    """How the use of one resource varies among a step's containers."""

    quartiles: list[float]  # the least, the three quartiles and the most, as shares of the request
    label: str


class Spreads(NamedTuple):
    """The rows of the chart of spreads, and the number of steps that have none."""

    rows: list[tuple[str, list[Spread | None]]]  # CPU, then memory
    top: float
    left_out: int


class RunBar(NamedTuple):
    """One run's bar in a trend."""

    height: float
    tone: Tone
    tooltip: str


class Trend(NamedTuple):
    """One figure of a workflow's runs, earliest first."""

    title: str
    median: str
    median_height: float
    bars: list[RunBar]
    first_day: str
    last_day: str


def cost_bars(steps: Sequence[Step], names: Names) -> Costs | None:
    """A bar for each step's cost, or for its run time if there are no prices."""
    is_priced = any(step.cost for step in steps)
    amounts = [(step, step.cost if is_priced else step.run_seconds_total) for step in steps]
    drawn = [(step, amount) for step, amount in amounts if amount]
    drawn.sort(key=lambda bar: bar[1], reverse=True)
    longest = max((amount for _, amount in drawn), default=1)
    bars = []
    for step, amount in drawn[:_MOST_STEPS]:
        planned = sum(advice.planned_saving for advice in step.recommended_per_size)
        saving = min(max(planned, 0), amount) if is_priced else 0
        note = show(step, "cost_share") if is_priced else ""
        bars.append(
            CostBar(
                names.of(step.workflow, step.name),
                amount / longest,
                saving / longest,
                show(step, "cost" if is_priced else "run_seconds_total"),
                note + (f", could save {rough_money(saving)}" if saving else ""),
            )
        )
    return Costs(bars, len(drawn) - len(bars)) if bars else None


def spreads(steps: Sequence[Step], containers: Sequence[Container], names: Names) -> Spreads | None:
    """The chart of each step's use as a share of its request, if any has both."""
    members_of = by_step(containers)
    rows = []
    for step in steps:
        members = members_of.get((step.workflow, step.name), [])
        cpu = _spread(
            known(ratio(member.cpu_mean_cores, member.vcpus_requested) for member in members)
        )
        ram = _spread(
            known(
                ratio(member.own_memory_bytes(), member.ram_requested_bytes) for member in members
            )
        )
        if cpu or ram:
            rows.append((names.of(step.workflow, step.name), [cpu, ram]))
    shown = rows[:_MOST_STEPS]
    most = max(
        (spread.quartiles[-1] for _, found in shown for spread in found if spread), default=1
    )
    return (
        Spreads(shown, min(max(most, 1), _WIDEST_SHARE), len(rows) - len(shown)) if rows else None
    )


def _spread(shares: Sequence[float]) -> Spread | None:
    if not shares:
        return None
    least, most = percent(min(shares)), percent(max(shares))
    quartiles = np.quantile(shares, [0, 0.25, 0.5, 0.75, 1]).tolist()
    return Spread(quartiles, least if least == most else f"{least} to {most}")


def trends(results: Results) -> list[Trend]:
    """The charts of the workflows that ran more than once."""
    dated = grouped((run for run in results.runs if run.started_at), lambda run: run.workflow)
    repeated = [workflow for workflow in results.workflows if len(dated.get(workflow.name, ())) > 1]
    return [
        trend
        for workflow in sorted(repeated, key=lambda workflow: -workflow.runs)[:_MOST_TRENDS]
        for keys in (("cost", "median_run_cost"), ("wall_seconds", "median_run_seconds"))
        if (trend := _trend(workflow, dated[workflow.name][-_MOST_RUNS:], *keys))
    ]


def _trend(workflow: Workflow, runs: Sequence[Run], key: str, median_key: str) -> Trend | None:
    median = read(workflow, median_key) or 0
    if not (highest := max(median, *(read(run, key) or 0 for run in runs))):
        return None
    bars = [
        RunBar(
            (read(run, key) or 0) / highest,
            tone_of(run.outcome),
            f"{run.name}, {show(run, 'started_at')}: {show(run, key)}, {show(run, 'outcome')}",
        )
        for run in runs
    ]
    first_day, last_day = (f"{run.started_at:%Y-%m-%d}" for run in (runs[0], runs[-1]))
    title = f"{workflow.name or 'Other logs'}: {label(Run, key).lower()}"
    return Trend(title, show(workflow, median_key), median / highest, bars, first_day, last_day)
