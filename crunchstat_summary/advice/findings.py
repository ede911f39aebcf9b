"""What is worth saying about a step. Each rule speaks at most once, for all its containers."""

from collections.abc import Callable, Iterator

import numpy as np

from ..model.advice import Code, Severity
from ..model.arithmetic import total
from ..model.container import KILLED_EXIT_CODE
from ..model.groups import by_run
from ..units import cores, count, duration, mebibytes, money, percent, size
from . import thresholds, wording
from .case import Case
from .cores import is_saturated, is_serial, is_uncapped
from .plan import RESOURCES, Plan
from .ram import is_near_limit, is_swapping, shown_need
from .sizes import is_too_short, is_unexplained_kill, is_witness
from .storage import cache_of, is_disk_full, is_thrashing

_OVER_REQUESTS: dict[str, tuple[Code, Callable[[Plan], str]]] = {
    "vcpus": ("cpu-over-requested", wording.cpu_evidence),
    "ram_bytes": ("ram-over-requested", wording.memory_evidence),
    "tmp_bytes": ("tmp-over-requested", wording.disk_evidence),
}
Said = Iterator[tuple[Code, Severity, str]]


def findings_of(case: Case) -> Said:
    yield from _out_of_memory(case)
    yield from _failures(case)
    yield from _over_requests(case)
    yield from _cpu_limits(case)
    yield from _memory_limits(case)
    yield from _storage(case)
    yield from _stragglers(case)
    yield from _too_little_data(case)


def _out_of_memory(case: Case) -> Said:
    killed = [one for cohort in case.cohorts for one in cohort.out_of_memory]
    earlier = [one for cohort in case.cohorts for one in cohort.earlier]
    if not (ever := killed + [one for one in earlier if one.outcome == "out_of_memory"]):
        return
    worst = max(killed or ever, key=lambda one: one.ram_requested_bytes or 0)
    bound = "up to " if len({one.ram_requested_bytes for one in ever}) > 1 else ""
    is_certain = worst.outcome == "out_of_memory"
    fate = "ran out of memory" if is_certain else "failed, for lack of memory as the runner judged,"
    lead = f"{case.some(ever)} {fate} at {bound}{size(worst.ram_requested_bytes or 0)}"
    if plan := case.plan_for(worst):
        retry = shown_need(worst, plan.cohort)
        shown = f", and a retry peaked at {size(retry.memory_peak_bytes or 0)}" if retry else ""
        message = f"{lead}{shown}: {case.order(plan, 'ram_bytes')}. {wording.effect(plan)}"
    else:
        message = f"{lead}. The latest run had a higher ramMin, and that was enough."
    yield "out-of-memory", "error", message


def _failures(case: Case) -> Said:
    if killed := case.ever(is_unexplained_kill):
        peak, asked = killed[0].memory_peak_bytes, killed[0].ram_requested_bytes
        seen = f" with memory seen at {size(peak)}" if peak is not None else ""
        seen += f" of {size(asked)}" if seen and asked else ""
        message = (
            f"{case.some(killed)} got killed (exit code {KILLED_EXIT_CODE}){seen}, and the log "
            "doesn't say why. A spike between samples could be the cause, so don't lower ramMin; "
            "raise it if this recurs."
        )
        yield "killed", "error", message
    if late := case.ever(lambda one: one.outcome == "timed_out"):
        longest = max(one.run_seconds or 0 for one in late)
        after = f" after {duration(longest)}" if longest else ""
        message = f"{case.some(late)} hit the time limit{after}. Raise timelimit in ToolTimeLimit."
        yield "timed-out", "error", message
    if lost := case.ever(lambda one: one.outcome == "preempted"):
        seconds, cost = total(one.run_seconds for one in lost), total(one.cost for one in lost)
        losses = [write(value) for write, value in ((duration, seconds), (money, cost)) if value]
        with_it = f", and with it {wording.listed(losses)}" if losses else ""
        message = (
            f"{case.some(lost)} lost a spot instance{with_it}. "
            "If that happens often, set usePreemptible to false in arv:UsePreemptible."
        )
        yield "preempted", "warning", message


def _over_requests(case: Case) -> Said:
    """The first names all the cuts and their saving; the others add their evidence."""
    has_led: set[Plan] = set()
    for resource in RESOURCES:
        code, evidence = _OVER_REQUESTS[resource]
        if not (plans := [plan for plan in case.plans if plan.is_over_requested(resource)]):
            continue
        plan = max(plans, key=lambda plan: plan.recommendation.saving or 0)
        advice, change = plan.recommendation, case.order(plan, resource)
        if len(plans) > 1:
            change += f" (see --format cwl for {count(len(plans) - 1, 'other size')})"
        if plan in has_led:
            detail = wording.free_ram(advice) if resource == "ram_bytes" else ""
            yield code, "warning", f"{wording.sentence(f'{evidence(plan)}: {change}')} {detail}"
            continue
        has_led.add(plan)
        who = "The runner mostly waits: request" if plan.cohort.first.is_runner else "Request"
        seen = len(plan.cohort.witnesses)
        among = f"in {count(seen, 'container')}, " if seen > 1 else ""
        lead = f"{who} {wording.cuts(plan, resource)}: {among}{evidence(plan)}, so {change}"
        effect = wording.effect_of_cuts(plan)
        yield code, "warning", f"{lead}. {effect}" if effect else f"{lead}{wording.caveat(advice)}."


def _cpu_limits(case: Case) -> Said:
    witnesses = case.where(lambda one: is_witness(one) and not one.is_runner)
    has_spare_cores = any(plan.is_over_requested("vcpus") for plan in case.plans)
    if witnesses and has_spare_cores and all(map(is_serial, witnesses)):
        message = (
            "It looks serial: one core was busy, and the others idle. If the tool has a threads "
            "option, try passing it $(runtime.cores) before you lower coresMin."
        )
        yield "single-threaded", "info", message
    busy = list(filter(is_saturated, witnesses))
    if busy and 2 * len(busy) >= len(witnesses):
        worst = max(busy, key=lambda one: one.cpu_mean_cores or 0)
        used = (
            f"{cores(worst.cpu_mean_cores or 0)} on average, with {worst.vcpus_requested} requested"
        )
        change = case.change(worst, "vcpus", "a higher coresMin may make it finish sooner")
        severity: Severity = "warning" if is_uncapped(worst) else "info"
        yield "cpu-saturated", severity, f"{case.some(busy)} used {used}: {change}."


def _memory_limits(case: Case) -> Said:
    if tight := case.where(lambda one: is_near_limit(one) and not is_too_short(one)):
        worst = max(tight, key=lambda one: one.memory_peak_bytes or 0)
        peak, asked = worst.memory_peak_bytes or 0, worst.ram_requested_bytes or 1
        plan = case.plan_for(worst)
        # With enough evidence the advised margin is itself thin, and then there is nothing to say.
        if not plan or (plan.advised.ram_bytes or 0) > asked:
            use = f"{size(peak)}, {percent(peak / asked)} of the {size(asked)} requested"
            change = case.change(worst, "ram_bytes", "raise ramMin")
            yield "ram-near-limit", "warning", f"Memory peaked at {use}: {change}."
    if swapping := case.where(is_swapping):
        worst = max(swapping, key=lambda one: one.swap_peak_bytes or 0)
        change = case.change(worst, "ram_bytes", "don't lower ramMin, and check the host's memory")
        swapped = size(worst.swap_peak_bytes or 0)
        yield "swapping", "warning", f"{case.some(swapping)} swapped up to {swapped}: {change}."


def _storage(case: Case) -> Said:
    if full := case.where(is_disk_full):
        worst = max(full, key=lambda one: one.disk_peak_ratio or 0)
        message = (
            f"The temp disk got {percent(worst.disk_peak_ratio or 0)} full, after growing by "
            f"{size(worst.disk_growth_bytes or 0)}: "
            f"{case.change(worst, 'tmp_bytes', 'raise tmpdirMin')}."
        )
        yield "disk-nearly-full", "warning", message
    if thrashing := case.where(lambda one: is_thrashing(one) and not is_too_short(one)):
        worst = max(thrashing, key=lambda one: one.keep_fetched_bytes or 0)
        plan, cache = case.plan_for(worst), cache_of(worst)
        advised = plan.advised.keep_cache_bytes if plan else None
        change = f"set keep_cache to {mebibytes(advised)}" if advised else "raise keep_cache"
        through = f", through a cache of {size(cache)}" if cache else ""
        message = (
            f"{case.some(thrashing)} fetched {size(worst.keep_fetched_bytes or 0)} from Keep to "
            f"read {size(worst.keep_read_bytes or 0)}{through}: "
            f"{change} in arv:RuntimeConstraints."
        )
        yield "keep-cache-thrashing", "warning", message


def _stragglers(case: Case) -> Said:
    done = case.where(
        lambda one: one.outcome == "succeeded" and one.run_seconds and not one.is_runner
    )
    # One container a run is no scatter: nothing waits for the slowest.
    if not done or len(done) < thresholds.STRAGGLER_CONTAINERS * len(by_run(done)):
        return
    usual = float(np.median([one.run_seconds or 0 for one in done]))
    slowest = max(done, key=lambda one: one.run_seconds or 0)
    longest = slowest.run_seconds or 0
    if longest >= max(thresholds.STRAGGLER_FACTOR * usual, usual + thresholds.STRAGGLER_SECONDS):
        message = (
            f"{slowest.name} took {duration(longest)}, where the median is {duration(usual)}. "
            "Split the scatter's inputs more evenly."
        )
        yield "straggler", "info", message


def _too_little_data(case: Case) -> Said:
    if measured := case.where(is_witness):
        lacking = [
            kind
            for kind, key in (("CPU", "cpu_seconds"), ("memory", "memory_peak_bytes"))
            if all(getattr(one, key) is None for one in measured)
        ]
        if lacking:
            message = f"The log has no {lacking[0]} samples, so there is no advice on {lacking[0]}."
            yield "stats-missing", "info", message
        return
    ended = case.where(lambda one: one.outcome in ("succeeded", "unknown", "running"))
    if not ended:
        return
    if all(is_too_short(one) and not one.partial for one in ended):
        limit = duration(thresholds.SHORT_RUN_SECONDS)
        yield "too-short", "info", f"Its samples cover {limit} or less: too little to advise on."
    elif all(one.outcome == "running" for one in ended):
        yield "stats-missing", "info", "It is still running: too early to advise on."
    elif any(one.partial for one in ended):
        yield "stats-missing", "info", "Its log is partial: too little to advise on."
    else:
        yield "stats-missing", "info", "It has no CPU or memory samples: nothing to advise on."
