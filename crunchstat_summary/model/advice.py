"""What to request next time, and what is worth a reader's attention."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from ..units import (
    core_hours,
    cores,
    duration,
    gib_hours,
    number,
    percent,
    rough_money,
    size,
    yes_or_no,
)
from .arithmetic import known, total
from .figure import figure, nested, short_repr
from .outcomes import CauseKind, outcome_in_words
from .resources import Amounts, Resource

Severity = Literal["error", "warning", "info"]
Group = Literal["failure", "saving", "risk", "note"]


def total_gain(savings: Iterable[float | None]) -> float | None:
    """The sum of those savings that are above zero. Advice to ask for more takes nothing off."""
    return total(max(saving, 0) for saving in known(savings))


# fmt: off
@dataclass(kw_only=True)
class Trial:
    """A smaller request that is worth trying on one sample, with a retry in case it fails."""

    ram_bytes: int | None = figure("RAM", size, "The RAM to try, which may be the safe amount.")
    vcpus: int | None = figure("Cores", cores, "The cores to request with it.")
    keep_cache_bytes: int | None = figure(
        "Keep cache", size, "The Keep cache to request with it, where it has to be set.")
    time_limit_seconds: int | None = figure("Time limit", duration, "A shorter limit to try.")
    retry_multiplier: int | float = figure(
        "Retry factor", number, "The whole factor on the RAM for a retry after it runs out.", 2)
    instance_type: str | None = figure(
        "Instance type", str, "The type that the dispatcher would try first.")
    saving: float | None = figure(
        "Saving", rough_money, "What it would save beyond the recommendation's own `saving`.")


@dataclass(kw_only=True)
class Recommendation:
    """The request to make for containers of a step that asked for one size."""

    vcpus: int | None = figure("Cores", cores, "The cores to request.")
    ram_bytes: int | None = figure("RAM", size, "The RAM to request.")
    ram_is_known: bool | None = figure(
        "RAM is known", yes_or_no, "False where the page cache hides how much it needs.")
    ram_floor_bytes: int | None = figure(
        "Least RAM", size, "The highest `memory_floor_bytes` of its containers.")
    ram_ceiling_bytes: int | None = figure(
        "Most RAM", size, "The highest `memory_peak_bytes` of its containers.")
    heap_bytes: int | None = figure(
        "Java heap", size, "The heap to give a JVM whose heap was full, or another's own limit.")
    limit_option: str | None = figure(
        "Own limit", str, "The option that `heap_bytes` is for, such as `-Xmx`.")
    needs_retry: bool = figure(
        "Needs a retry", yes_or_no,
        "It was once killed for memory and not retried, or its time limit was shortened.", False)
    cores_grow_with_attempt: bool = figure(
        "Cores grow", yes_or_no, "Its retries were given more cores, and should be again.", False)
    time_is_fixed: bool = figure(
        "Time is fixed", yes_or_no, "A retry should keep the limit: more may be refused.", False)
    ram_free_up_to_bytes: int | None = figure(
        "RAM at no extra cost", size, "The most RAM that the same instance type would give.")
    tmp_bytes: int | None = figure(
        "Temp space", size, "The capacity to request for all `tmp` mounts together.")
    outdir_bytes: int | None = figure("Output space", size, "The output folder's part of it.")
    keep_cache_bytes: int | None = figure(
        "Keep cache", size, "The Keep cache to request, where it has to be set.")
    keep_cache_in_ram: bool = figure("Cache in RAM", yes_or_no, "That cache is in RAM.", False)
    time_limit_seconds: int | None = figure(
        "Time limit", duration, "The time to request, where it has to rise.")
    runner_cache_bytes: int | None = figure(
        "Collection cache", size, "The part of a workflow runner's RAM that it adds to `ramMin`.")
    instance_type: str | None = figure(
        "Instance type", str, "The type that the dispatcher would try first.")
    fits: bool | None = figure("Fits", yes_or_no, "Some instance type can hold the request.")
    cost: float | None = figure(
        "New cost", rough_money, "`current_cost` scaled by the list prices and the slowdown.")
    saving: float | None = figure(
        "Saving", rough_money, "`current_cost` less `cost`; negative where more is needed.")
    spot_saving: float | None = figure(
        "Saving by spot", rough_money,
        "What spot instances would save on the present request, net of lost work.")
    tentative: bool = figure("Tentative", yes_or_no, "It rests on under 3 containers.", False)
    about_right: bool = figure(
        "About right", yes_or_no, "Nothing has to be raised, and no cut is worth making.", False)
    from_expression: bool = figure(
        "From an expression", yes_or_no,
        "The step's requests differ by input, so no constant can replace them.", False)
    reason: str | None = figure("Reason", str, "The main reason for the change, in a sentence.")
    why_no_cut: str | None = figure(
        "Why no cut", str, "What stands against a large cut that its use alone would allow.")

    containers: int = figure("Containers", number, "The containers that it covers.", 0)
    nodes: int | None = figure("Nodes", number, "The machines that its cores and RAM are for.")
    ram_per_core: bool | None = figure("RAM is per core", yes_or_no, "It is asked for by the core.")
    gpus: int | None = figure("GPUs", number, "The GPUs that they asked for.")
    ram_per_gpu: bool = figure("RAM is per GPU", yes_or_no, "It is asked for by the GPU.", False)
    current_vcpus: int | None = figure("Requested cores", cores, "What they asked for.")
    current_ram_bytes: int | None = figure("Requested RAM", size, "What they asked for.")
    current_heap_bytes: int | None = figure(
        "Present heap", size, "The `-Xmx` that they had, where `heap_bytes` replaces it.")
    current_tmp_bytes: int | None = figure("Requested temp space", size, "What they asked for.")
    current_outdir_bytes: int | None = figure(
        "Requested output space", size, "The output folder's part of that.")
    current_keep_cache_bytes: int | None = figure("Present Keep cache", size, "What they had.")
    current_time_limit_seconds: int | None = figure(
        "Requested time", duration, "What they asked for.")
    current_instance_type: str | None = figure(
        "Current instance type", str, "The type that the dispatcher tries first for that.")
    current_cost: float | None = figure(
        "Current cost", rough_money,
        "What the containers cost on that type, without preempted and reused ones.")
    slowdown_ratio: float | None = figure(
        "Slowdown", percent, "The most that the fewer cores would slow one container.")
    vcore_seconds_saved: float | None = figure(
        "Cores saved", core_hours, "Requested cores x run time, before less after.")
    mib_seconds_saved: float | None = figure(
        "RAM saved", gib_hours, "Requested MiB x run time, before less after.")
    trial: Trial | None = nested("Trial", "A smaller request that is worth trying.")
    evidence: list[str] = nested("Evidence", "What it rests on, a sentence each.", list)

    def __repr__(self) -> str:
        return short_repr(self, "vcpus", "ram_bytes", "instance_type", "saving")

    @property
    def caveat(self) -> str:
        """The words to add to a statement of this advice, where it rests on few containers."""
        return " (tentative)" if self.tentative else ""

    @property
    def planned_saving(self) -> float:
        """What it, its trial and spot instances save together. Spot works on what is left."""
        by_requests = (self.saving or 0) + ((self.trial and self.trial.saving) or 0)
        share_left = 1 - by_requests / self.current_cost if self.current_cost else 1
        return by_requests + (self.spot_saving or 0) * share_left

    def with_amounts(self, amounts: Amounts) -> "Recommendation":
        """The same advice, but for these cores, RAM and time. One that isn't given has no value."""
        seconds = amounts.get(Resource.TIME)
        return replace(
            self, vcpus=amounts.get(Resource.CORES), ram_bytes=amounts.get(Resource.RAM),
            time_limit_seconds=seconds,
            current_time_limit_seconds=seconds and self.current_time_limit_seconds,
        )

    def with_ram(self, ram_bytes: int | None) -> "Recommendation":
        """The same advice, but for its RAM."""
        return replace(self, ram_bytes=ram_bytes)

    def without_heap(self) -> "Recommendation":
        """The same advice, but for the program's own limit."""
        return replace(self, heap_bytes=None)

    def with_trial(self) -> "Recommendation":
        """The same advice, with the values of its trial in place of the safe ones."""
        if not (trial := self.trial):
            return self
        return replace(
            self, ram_bytes=trial.ram_bytes, vcpus=trial.vcpus, about_right=False,
            keep_cache_bytes=trial.keep_cache_bytes,
            time_is_fixed=self.time_is_fixed and not trial.time_limit_seconds,
            time_limit_seconds=trial.time_limit_seconds or self.time_limit_seconds,
        )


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
        "Saving", rough_money, "What its change saves. Changes that save only together are "
        "credited to the first of their findings.")
    further_saving: float | None = figure(
        "Further saving", rough_money, "What a trial or spot instances might save beyond that.")
    title: str = figure("Title", str, "The kind of finding, in a few words.", "")
    group: Group | None = figure("Group", str, "`failure`, `saving`, `risk` or `note`.")
    resource: str | None = figure("Resource", str, "What it is about, if that can be requested.")
    cause_kind: CauseKind | None = figure(
        "Kind of cause", outcome_in_words, "For a failure, its containers' `cause_kind`.")
    containers: list[str] = nested(
        "Containers", "For a failure, the names of the containers that it is about.", list)
