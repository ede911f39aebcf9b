"""What jobs that belong to no workflow were allocated, and didn't turn into results."""

from dataclasses import dataclass

from ..units import core_hours, gib_hours, number, rough_money
from .figure import figure, nested


# fmt: off
@dataclass(kw_only=True)
class Waste:
    """What the standalone jobs of one step, of one user or of a whole report lost and left idle."""

    name: str = figure("Name", str, "The step or the user.", "")
    containers: int = figure("Jobs", number, "Attempts that started and have ended.", 0)
    unsuccessful: int = figure(
        "Unsuccessful", number, "Those that failed, or were cancelled or requeued.", 0)
    vcore_seconds: float | None = figure("Cores", core_hours, "Allocated cores x run time.")
    mib_seconds: float | None = figure("RAM", gib_hours, "Allocated MiB x run time.")
    cost: float | None = figure("Cost", rough_money, "All of it at the given rates, GPUs too.")
    lost_vcore_seconds: float | None = figure(
        "Lost cores", core_hours, "The part of `vcore_seconds` in unsuccessful attempts.")
    lost_mib_seconds: float | None = figure(
        "Lost RAM", gib_hours, "The part of `mib_seconds` in unsuccessful attempts.")
    lost_cost: float | None = figure("Lost", rough_money, "The cost of those attempts.")
    idle_vcore_seconds: float | None = figure(
        "Idle cores", core_hours,
        "Cores x run time less CPU time, over the attempts that succeeded and were measured.")
    idle_mib_seconds: float | None = figure(
        "Idle RAM", gib_hours, "Allocated MiB above the peak x run time, over the same.")
    idle_cost: float | None = figure(
        "Idle", rough_money, "Those two at the given rates. The use of GPUs is unknown.")


@dataclass(kw_only=True)
class WasteReport:
    """Where standalone jobs lost resources or left them idle."""

    total: Waste = nested("Total", "Over all of them.", Waste)
    by_step: list[Waste] = nested("By step", "The most lost and idle first.", list)
    by_user: list[Waste] = nested("By user", "The most lost and idle first.", list)
