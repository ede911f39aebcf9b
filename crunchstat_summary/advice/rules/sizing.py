"""Rules for steps that ask for more than they use, or for too little."""

from collections.abc import Callable

from ...model.container import Container
from ...units import cores, count, percent, size
from .. import wording
from ..cores import is_saturated, is_serial, is_uncapped
from ..plan import Plan, Resource
from ..ram import is_near_limit, is_swapping
from ..sizes import is_too_short, is_witness
from ..storage import cache_of, is_disk_full, is_thrashing
from .rule import Case, Graded, Rules

RULES = Rules()


@RULES.add("cpu-over-requested", "More cores than it uses", "warning", "saving")
def cpu_over_requested(case: Case) -> str | None:
    return _over_request(case, Resource.CORES, wording.cpu_evidence)


@RULES.add("single-threaded", "Uses one core", "info", "saving")
def single_threaded(case: Case) -> str | None:
    workers, engine = _finished_workers(case), case.engine
    if not workers or not all(map(is_serial, workers)) or not _wasteful(case, Resource.CORES):
        return None
    return (
        "It looks serial: one core was busy, and the others idle. If the tool has a threads "
        f"option, try passing it {engine.cores_variable or 'the number of cores'} before you "
        f"lower {engine.cores}."
    )


@RULES.add("ram-over-requested", "More RAM than it uses", "warning", "saving")
def ram_over_requested(case: Case) -> str | None:
    return _over_request(case, Resource.RAM, wording.memory_evidence)


@RULES.add("tmp-over-requested", "More temp space than it uses", "warning", "saving")
def tmp_over_requested(case: Case) -> str | None:
    return _over_request(case, Resource.TMP, wording.disk_evidence)


@RULES.add("cpu-saturated", "All cores busy", "info", "risk")
def cpu_saturated(case: Case) -> str | Graded | None:
    workers = _finished_workers(case)
    busy = list(filter(is_saturated, workers))
    if not busy or 2 * len(busy) < len(workers):
        return None
    worst = max(busy, key=lambda one: one.cpu_mean_cores or 0)
    used = f"{cores(worst.cpu_mean_cores or 0)} on average, with {worst.vcpus_requested} requested"
    hint = f"a higher {case.engine.cores} may make it finish sooner"
    remedy = case.instruction_to_raise(worst, Resource.CORES) or hint
    message = f"{case.describe_count(busy)} used {used}: {remedy}."
    return Graded(message, "warning") if is_uncapped(worst) else message


@RULES.add("ram-near-limit", "Close to its RAM limit", "warning", "risk")
def ram_near_limit(case: Case) -> str | None:
    tight = case.current_matching(lambda one: is_near_limit(one) and not is_too_short(one))
    if not tight:
        return None
    worst = max(tight, key=lambda one: one.memory_peak_bytes or 0)
    peak, asked = worst.memory_peak_bytes or 0, worst.ram_requested_bytes or 1
    plan = case.plan_for(worst)
    # With enough evidence the advised margin is itself thin, and then there is nothing to say.
    if plan and (plan.advised.ram_bytes or 0) <= asked:
        return None
    use = f"{size(peak)}, {percent(peak / asked)} of the {size(asked)} requested"
    remedy = case.instruction_to_raise(worst, Resource.RAM) or f"raise {case.engine.ram}"
    return f"Memory peaked at {use}: {remedy}."


@RULES.add("swapping", "Swapping", "warning", "risk")
def swapping(case: Case) -> str | None:
    if not (swapped := case.current_matching(is_swapping)):
        return None
    worst = max(swapped, key=lambda one: one.swap_peak_bytes or 0)
    hint = f"don't lower {case.engine.ram}, and check the host's memory"
    remedy = case.instruction_to_raise(worst, Resource.RAM) or hint
    most = size(worst.swap_peak_bytes or 0)
    return f"{case.describe_count(swapped)} swapped up to {most}: {remedy}."


@RULES.add("disk-nearly-full", "Disk nearly full", "warning", "risk")
def disk_nearly_full(case: Case) -> str | None:
    if not (full := case.current_matching(is_disk_full)):
        return None
    worst = max(full, key=lambda one: one.disk_peak_ratio or 0)
    hint = f"raise {case.engine.tmp}" if case.engine.tmp else "give it more room"
    remedy = case.instruction_to_raise(worst, Resource.TMP) or hint
    return (
        f"The temp disk got {percent(worst.disk_peak_ratio or 0)} full, after growing by "
        f"{size(worst.disk_growth_bytes or 0)}: {remedy}."
    )


@RULES.add("keep-cache-thrashing", "Keep cache too small", "warning", "risk")
def keep_cache_thrashing(case: Case) -> str | None:
    thrashing = case.current_matching(lambda one: is_thrashing(one) and not is_too_short(one))
    if not thrashing or not (setting := case.engine.keep_cache):
        return None
    worst = max(thrashing, key=lambda one: one.keep_fetched_bytes or 0)
    plan, cache = case.plan_for(worst), cache_of(worst)
    larger = plan.advised.keep_cache_bytes if plan else None
    remedy = f"set {setting} to {case.engine.write_size(larger)}" if larger else f"raise {setting}"
    through = f", through a cache of {size(cache)}" if cache else ""
    return (
        f"{case.describe_count(thrashing)} fetched {size(worst.keep_fetched_bytes or 0)} from Keep "
        f"to read {size(worst.keep_read_bytes or 0)}{through}: {remedy}{setting.where}."
    )


def _finished_workers(case: Case) -> list[Container]:
    return case.current_matching(lambda one: is_witness(one) and not one.is_runner)


def _wasteful(case: Case, resource: Resource) -> list[Plan]:
    """The plans for sizes that ask for too much of a resource, the largest saving first."""
    plans = [plan for plan in case.plans if plan.is_over_requested(resource)]
    return sorted(plans, key=lambda plan: -(plan.recommendation.saving or 0))


def _over_request(case: Case, resource: Resource, evidence: Callable[[Plan], str]) -> str | None:
    """A plan's first finding names all its cuts and their saving; the others add their evidence."""
    if not (plans := _wasteful(case, resource)):
        return None
    plan, *others = plans
    advice, remedy = plan.recommendation, case.instruction(plan, resource)
    if others and case.engine.format:
        remedy += f" (see --format {case.engine.format} for {count(len(others), 'other size')})"
    first = next(one for one in Resource if _wasteful(case, one)[:1] == [plan])
    if resource is not first:
        detail = wording.free_ram(advice) if resource is Resource.RAM else ""
        return f"{wording.sentence(f'{evidence(plan)}: {remedy}')} {detail}"
    who = "The runner mostly waits: request" if plan.group.first.is_runner else "Request"
    seen = len(plan.group.witnesses)
    among = f"in {count(seen, 'container')}, " if seen > 1 else ""
    lead = f"{who} {wording.cuts(plan, resource)}: {among}{evidence(plan)}, so {remedy}"
    effect = wording.effect_of_cuts(plan)
    return f"{lead}. {effect}" if effect else f"{lead}{advice.caveat}."
