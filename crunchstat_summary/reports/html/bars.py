"""Steps side by side: what each cost, and how much of its request it used."""

from collections.abc import Sequence
from typing import NamedTuple

from ...model.advice import total_gain
from ...model.container import Container
from ...model.figure import show
from ...model.groups import by_step
from ...model.shares import share_quartiles
from ...model.workflow import Step
from ...units import percent, rough_money
from ..names import StepNames

_MOST_STEPS = 20
_WIDEST_SHARE = 2  # of the request; the label still gives a greater one
_SPREAD_KEYS = ("cpu_mean_cores", "memory_peak_bytes")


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


def costs(steps: Sequence[Step], names: StepNames) -> Costs:
    is_priced = any(step.cost for step in steps)
    key = "cost" if is_priced else "run_seconds_total"
    known = [step for step in steps if getattr(step, key)]
    longest = max((getattr(step, key) for step in known), default=1)
    bars = []
    for step in known[:_MOST_STEPS]:
        saving = (
            (total_gain(one.saving for one in step.recommended_per_size) or 0) if is_priced else 0
        )
        note = show(step, "cost_share") if is_priced else ""
        bars.append(
            CostBar(
                names.of(step.workflow, step.name),
                getattr(step, key) / longest,
                min(saving, step.cost or 0) / longest,
                show(step, key),
                note + (f", could save {rough_money(saving)}" if saving else ""),
            )
        )
    return Costs(is_priced, bars, len(known) - len(bars))


def spreads(steps: Sequence[Step], containers: Sequence[Container], names: StepNames) -> Spreads:
    members = by_step(containers)
    rows = []
    for step in steps:
        found = [_spread(members.get((step.workflow, step.name), []), key) for key in _SPREAD_KEYS]
        if any(found):
            rows.append((names.of(step.workflow, step.name), found))
    shown = rows[:_MOST_STEPS]
    most = max((one.quartiles[-1] for _, found in shown for one in found if one), default=1)
    return Spreads(shown, min(max(most, 1), _WIDEST_SHARE), len(rows) - len(shown))


def _spread(members: Sequence[Container], key: str) -> Spread | None:
    if not (quartiles := share_quartiles(members, key)):
        return None
    least, most = percent(quartiles[0]), percent(quartiles[-1])
    return Spread(quartiles, least if least == most else f"{least} to {most}")
