"""Steps side by side: what each cost, and how much of its request it used."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model.advice import total_gain
from ...model.arithmetic import known, ratio
from ...model.container import Container
from ...model.figure import show
from ...model.groups import by_step
from ...model.workflow import Step
from ...units import percent, rough_money
from ..names import Names

_MOST_STEPS = 20
_WIDEST_SHARE = 2  # of the request; the label still gives a greater one


class CostBar(NamedTuple):
    name: str
    length: float
    saving_length: float
    amount: str
    note: str


class Costs(NamedTuple):
    bars: list[CostBar]
    left_out: int


class Spread(NamedTuple):
    quartiles: list[float]  # the least, the three quartiles and the most, as shares of the request
    label: str


class Spreads(NamedTuple):
    rows: list[tuple[str, list[Spread | None]]]  # CPU, then memory
    top: float
    left_out: int


def cost_bars(steps: Sequence[Step], names: Names) -> Costs | None:
    """A bar for each step's cost, or for its run time if there are no prices."""
    is_priced = any(step.cost for step in steps)
    amounts = [(step, step.cost if is_priced else step.run_seconds_total) for step in steps]
    drawn = [(step, amount) for step, amount in amounts if amount]
    longest = max((amount for _, amount in drawn), default=1)
    bars = []
    for step, amount in drawn[:_MOST_STEPS]:
        saving = (total_gain(one.saving for one in step.recommended_per_size) or 0) * is_priced
        note = show(step, "cost_share") if is_priced else ""
        bars.append(
            CostBar(
                names.of(step.workflow, step.name),
                amount / longest,
                min(saving, amount) / longest,
                show(step, "cost" if is_priced else "run_seconds_total"),
                note + (f", could save {rough_money(saving)}" if saving else ""),
            )
        )
    return Costs(bars, len(drawn) - len(bars)) if bars else None


def spreads(steps: Sequence[Step], containers: Sequence[Container], names: Names) -> Spreads | None:
    members_of = by_step(containers)
    rows = []
    for step in steps:
        members = members_of.get((step.workflow, step.name), [])
        cpu = _spread(known(ratio(one.cpu_mean_cores, one.vcpus_requested) for one in members))
        ram = _spread(
            known(ratio(one.memory_peak_bytes, one.ram_requested_bytes) for one in members)
        )
        if cpu or ram:
            rows.append((names.of(step.workflow, step.name), [cpu, ram]))
    shown = rows[:_MOST_STEPS]
    most = max((one.quartiles[-1] for _, found in shown for one in found if one), default=1)
    return (
        Spreads(shown, min(max(most, 1), _WIDEST_SHARE), len(rows) - len(shown)) if rows else None
    )


def _spread(shares: Sequence[float]) -> Spread | None:
    if not shares:
        return None
    least, most = percent(min(shares)), percent(max(shares))
    quartiles = np.quantile(shares, [0, 0.25, 0.5, 0.75, 1]).tolist()
    return Spread(quartiles, least if least == most else f"{least} to {most}")
