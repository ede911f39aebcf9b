"""Steps side by side: what each cost, and how much of its request it used."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...analysis.grouping import by_step
from ...model.container import Container
from ...model.figure import show
from ...model.workflow import Step
from ...units import percent, rough_money
from .findings import saving_of
from .names import Names

_MOST_STEPS = 20
_WIDEST_SHARE = 2  # of the request; the label still gives a greater one
_SHARES = (("cpu_mean_cores", "vcpus_requested"), ("memory_peak_bytes", "ram_requested_bytes"))


class CostBar(NamedTuple):
    name: str
    length: float
    saving_length: float
    amount: str
    note: str


class Costs(NamedTuple):
    is_priced: bool  # else the bars stand for run time
    bars: list[CostBar]
    left_out: int


class Spread(NamedTuple):
    quartiles: list[float]  # the least, the three quartiles and the most, as shares of the request
    label: str


class Spreads(NamedTuple):
    rows: list[tuple[str, list[Spread | None]]]  # CPU, then memory
    top: float
    left_out: int


def costs(steps: Sequence[Step], names: Names) -> Costs:
    is_priced = any(step.cost for step in steps)
    key = "cost" if is_priced else "run_seconds_total"
    known = [step for step in steps if getattr(step, key)]
    longest = max((getattr(step, key) for step in known), default=1)
    bars = []
    for step in known[:_MOST_STEPS]:
        saving = saving_of(step.recommended_per_size) if is_priced else 0
        note = show(step, "cost_share") if is_priced else ""
        bars.append(
            CostBar(
                names.step(step.workflow, step.name),
                getattr(step, key) / longest,
                min(saving, step.cost or 0) / longest,
                show(step, key),
                note + (f", could save {rough_money(saving)}" if saving else ""),
            )
        )
    return Costs(is_priced, bars, len(known) - len(bars))


def spreads(steps: Sequence[Step], containers: Sequence[Container], names: Names) -> Spreads:
    members = by_step(containers)
    rows = []
    for step in steps:
        found = [_spread(members.get((step.workflow, step.name), []), *keys) for keys in _SHARES]
        if any(found):
            rows.append((names.step(step.workflow, step.name), found))
    shown = rows[:_MOST_STEPS]
    most = max((one.quartiles[-1] for _, found in shown for one in found if one), default=1)
    return Spreads(shown, min(max(most, 1), _WIDEST_SHARE), len(rows) - len(shown))


def _spread(members: Sequence[Container], used_key: str, requested_key: str) -> Spread | None:
    pairs = ((getattr(one, used_key), getattr(one, requested_key)) for one in members)
    shares = [used / requested for used, requested in pairs if used is not None and requested]
    if not shares:
        return None
    label = " to ".join(dict.fromkeys([percent(min(shares)), percent(max(shares))]))
    return Spread(np.quantile(shares, [0, 0.25, 0.5, 0.75, 1]).tolist(), label)
