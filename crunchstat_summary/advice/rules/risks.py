"""Rules for steps that got by, but ask for too little."""

from ...engines.settings import heap_option
from ...model.container import Container
from ...model.disks import filled_the_disk, is_disk_nearly_full
from ...model.resources import Resource
from ...units import cores, percent, round_up, size
from .. import thresholds
from ..commands import heap_above_request
from ..cores import is_saturated, is_uncapped
from ..ram import is_near_limit, own_peak, unmended_kills
from ..signs import is_fully_measured, is_swapping
from ..storage import is_thrashing
from .rule import Case, Rules, Verdict

RULES = Rules()


def _remedy(case: Case, container: Container, resource: Resource) -> str:
    """The rise that the advice makes, or why it makes none."""
    if instruction := case.instruction_to_raise(container, resource):
        return instruction
    plan = case.plan_for(container)
    if plan and resource in plan.precautions:
        return f"that has been enough so far, and more {resource.value} needs a dearer machine"
    return f"it may need more {resource.value}"


@RULES.add("paging", "Paging", "warning", "risk", Resource.RAM)
def paging(case: Case) -> Verdict | None:
    """The containers that kept reading mapped files back at their limit."""
    if not (paged := case.current_matching(lambda container: container.paging)):
        return None
    worst = max(paged, key=lambda container: container.major_faults or 0)
    return Verdict(
        f"{case.describe_count(paged)} kept reading mapped files back from disk at the limit of "
        f"{case.size(worst.ram_requested_bytes or 0)} ({worst.major_faults or 0:,} major "
        f"faults): {_remedy(case, worst, Resource.RAM)}. It needs room for all that it maps, "
        "which may be more still.",
        containers=paged,
    )


@RULES.add("ram-near-limit", "Close to its RAM limit", "warning", "risk", Resource.RAM)
def ram_near_limit(case: Case) -> Verdict | None:
    """A step whose own memory came close to its request."""
    for plan in case.plans:
        asked = plan.current[Resource.RAM]
        # With enough evidence the advised margin is itself thin, and then there is nothing to say.
        if not asked or Resource.RAM not in {**plan.remedies, **plan.precautions}:
            continue
        # The retry of a kill had more, and that kill has a finding of its own.
        suspects = plan.group.latest if unmended_kills(plan.group) else plan.group.evidence
        if tight := [container for container in suspects if is_near_limit(container, asked)]:
            return _too_close(case, max(tight, key=own_peak), asked)
    return None


def _too_close(case: Case, worst: Container, asked: int) -> Verdict:
    used = worst.own_memory_bytes() or 0
    use = f"{case.size(used)}, {percent(used / asked)} of the {case.size(asked)} requested"
    remedy = _remedy(case, worst, Resource.RAM)
    if used <= asked:
        return Verdict(f"It used {use}: {remedy}.")
    danger = "and would be killed where that is enforced"
    message = f"It used {use}, {danger}: {remedy}. {case.engine.peak_caveat}"
    return Verdict(message, title="Over its RAM request")


@RULES.add("heap-above-request", "Java heap above its request", "warning", "risk", Resource.RAM)
def heap_too_large(case: Case) -> str | None:
    """A step whose Java heap may outgrow its request."""
    for group in case.groups:
        if heap := heap_above_request(group):
            asked = group.first.ram_requested_bytes or 0
            fitting = heap_option(
                round_up(thresholds.HEAP_SHARE * asked, thresholds.RAM_STEP_BYTES)
            )
            remedy = (
                case.instruction_to_raise(group.first, Resource.RAM) or f"lower it to {fitting}"
            )
            return (
                f"{heap.option} lets the Java heap outgrow the {case.size(asked)} requested, "
                f"which invites a kill: {remedy}."
            )
    return None


@RULES.add("swapping", "Swapping", "warning", "risk", Resource.RAM)
def swapping(case: Case) -> str | None:
    """The containers that used swap."""
    if not (swapped := case.current_matching(is_swapping)):
        return None
    worst = max(swapped, key=lambda container: container.swap_peak_bytes or 0)
    remedy = case.instruction_to_raise(worst, Resource.RAM) or "check the host's memory"
    most = size(worst.swap_peak_bytes or 0)
    return f"{case.describe_count(swapped)} swapped up to {most}: {remedy}."


@RULES.add("cpu-saturated", "All cores busy", "info", "risk", Resource.CORES)
def cpu_saturated(case: Case) -> Verdict | None:
    """A step that kept all its cores busy, or used more than it asked for."""
    workers = case.current_matching(
        lambda container: is_fully_measured(container) and not container.is_runner
    )
    uncapped, busy = list(filter(is_uncapped, workers)), list(filter(is_saturated, workers))
    is_raised = any(case.instruction_to_raise(container, Resource.CORES) for container in uncapped)
    if not busy or (2 * len(busy) < len(workers) and not is_raised):
        return None
    worst = max(uncapped or busy, key=lambda container: container.cpu_mean_cores or 0)
    used = f"{cores(worst.cpu_mean_cores or 0)} on average, with {worst.vcpus_requested} requested"
    remedy = case.instruction_to_raise(worst, Resource.CORES) or "more may make it finish sooner"
    meant = uncapped or busy
    used = f"up to {used}" if len(meant) > 1 else used
    return Verdict(
        f"{case.describe_count(meant)} used {used}: {remedy}.", "warning" if uncapped else None
    )


@RULES.add("disk-nearly-full", "Disk nearly full", "warning", "risk", Resource.TMP)
def disk_nearly_full(case: Case) -> str | None:
    """The containers that came close to filling their disk."""
    full = case.current_matching(is_disk_nearly_full)
    if not full or case.all_matching(lambda container: container.cause_kind == "disk_full"):
        return None
    worst = max(
        full, key=lambda container: (filled_the_disk(container), container.disk_peak_ratio or 0)
    )
    level = f"The temp disk got {percent(worst.disk_peak_ratio or 0)} full"
    own = size(worst.tmp_used_bytes() or 0)
    if not filled_the_disk(worst):
        return f"{level}, though only {own} of that was this step's: check what else is on it."
    return f"{level}, with {own} of this step's: {_remedy(case, worst, Resource.TMP)}."


@RULES.add("tmp-above-request", "More temp space than requested", "warning", "risk", Resource.TMP)
def tmp_above_request(case: Case) -> str | None:
    """A step that wrote more than the temp space that it asked for."""
    for plan in case.plans:
        members, asked = plan.group.members, plan.current[Resource.TMP]
        has_own_rule = any(
            member.cause_kind == "disk_full" or filled_the_disk(member) for member in members
        )
        if asked and Resource.TMP in plan.precautions and not has_own_rule:
            worst = max(members, key=lambda container: container.tmp_used_bytes() or 0)
            return (
                f"It used {case.size(worst.tmp_used_bytes() or 0)} of temp space, with "
                f"{case.size(asked)} requested: {_remedy(case, worst, Resource.TMP)}."
            )
    return None


@RULES.add("keep-cache-thrashing", "Keep cache too small", "warning", "risk", Resource.KEEP_CACHE)
def keep_cache_thrashing(case: Case) -> str | None:
    """The containers that fetched far more from Keep than they read."""
    if not (thrashing := case.current_matching(is_thrashing)) or not case.engine.keep_cache:
        return None
    worst = max(thrashing, key=lambda container: container.keep_fetched_bytes or 0)
    through = (
        f", through a cache of {case.size(cache)}" if (cache := worst.keep_cache_bytes()) else ""
    )
    return (
        f"{case.describe_count(thrashing)} fetched {size(worst.keep_fetched_bytes or 0)} from Keep "
        f"to read {size(worst.keep_read_bytes or 0)}{through}: "
        f"{_remedy(case, worst, Resource.KEEP_CACHE)}."
    )
