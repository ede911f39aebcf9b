"""What to request next time, and what is worth a reader's attention."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ..units import core_hours, cores, gib_hours, number, percent, rough_money, size, yes_or_no
from .arithmetic import known, total
from .figure import figure, nested

Severity = Literal["error", "warning", "info"]
Group = Literal["failure", "saving", "risk", "note"]


def total_gain(savings: Iterable[float | None]) -> float | None:
    """The sum of those savings that are above zero. Advice to ask for more takes nothing off."""
    return total(max(saving, 0) for saving in known(savings))


# fmt: off
@dataclass(kw_only=True)
class Recommendation:
    """The request to make for containers of a step that asked for one size."""

    vcpus: int | None = figure("Cores", cores, "The cores to request.")
    ram_bytes: int | None = figure("RAM", size, "The RAM to request.")
    ram_free_up_to_bytes: int | None = figure(
        "RAM at no extra cost", size, "The most RAM that the same instance type would give.")
    tmp_bytes: int | None = figure(
        "Temp space", size, "The capacity to request for all `tmp` mounts together.")
    outdir_bytes: int | None = figure("Output space", size, "The output folder's part of it.")
    keep_cache_bytes: int | None = figure(
        "Keep cache", size, "The Keep cache to request, where it has to be set.")
    keep_cache_in_ram: bool = figure("Cache in RAM", yes_or_no, "That cache is in RAM.", False)
    instance_type: str | None = figure(
        "Instance type", str, "The type that the dispatcher would try first.")
    fits: bool | None = figure("Fits", yes_or_no, "Some instance type can hold the request.")
    cost: float | None = figure(
        "New cost", rough_money, "`current_cost` scaled by the list prices and the slowdown.")
    saving: float | None = figure(
        "Saving", rough_money, "`current_cost` less `cost`; negative where more is needed.")
    tentative: bool = figure("Tentative", yes_or_no, "It rests on under 3 containers.", False)
    about_right: bool = figure(
        "About right", yes_or_no, "Nothing has to be raised, and no cut is worth making.", False)

    containers: int = figure("Containers", number, "The containers that it covers.", 0)
    current_vcpus: int | None = figure("Requested cores", cores, "What they asked for.")
    current_ram_bytes: int | None = figure("Requested RAM", size, "What they asked for.")
    current_tmp_bytes: int | None = figure("Requested temp space", size, "What they asked for.")
    current_instance_type: str | None = figure(
        "Current instance type", str, "The type that the dispatcher tries first for that.")
    current_cost: float | None = figure(
        "Current cost", rough_money, "What the containers cost, or would have on that type.")
    slowdown_ratio: float | None = figure(
        "Slowdown", percent, "The most that the fewer cores would slow one container.")
    vcore_seconds_saved: float | None = figure(
        "Cores saved", core_hours, "Requested cores x run time, before less after.")
    mib_seconds_saved: float | None = figure(
        "RAM saved", gib_hours, "Requested MiB x run time, before less after.")
    evidence: list[str] = nested("Evidence", "What it rests on, a sentence each.", list)

    @property
    def caveat(self) -> str:
        """The words to add to a statement of this advice, where it rests on few containers."""
        return " (tentative)" if self.tentative else ""


@dataclass(kw_only=True)
class Finding:
    """Something about a step that is worth acting on."""

    code: str = figure("Code", str, "The kind of finding.", "stats-missing")
    severity: Severity = figure(
        "Severity", str, "`error` for failures, `warning` for waste and risk, else `info`.", "info")
    step: str = figure("Step", str, "The step that it is about.", "")
    message: str = figure("Finding", str, "The evidence, and the setting to change.", "")
    workflow: str | None = figure("Workflow", str, "That step's workflow.")
    saving: float | None = figure(
        "Saving", rough_money, "That of the step's recommendation, which its findings share.")
    title: str = figure("Title", str, "The kind of finding, in a few words.", "")
    group: Group | None = figure("Group", str, "`failure`, `saving`, `risk` or `note`.")
