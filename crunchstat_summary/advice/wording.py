"""The phrases that findings and recommendations share."""

from ..engines import Value
from ..model.advice import Recommendation, Resource, Trial
from ..model.arithmetic import known, total
from ..model.container import Container
from ..units import (
    core_hours,
    cores,
    count,
    duration,
    gib_hours,
    in_mebibytes,
    listed,
    money,
    number,
    percent,
    rough_money,
    size,
)
from . import thresholds
from .commands import heap_above_request, largest_option
from .plan import Plan
from .storage import is_thrashing

_ALL_BUT_CACHE = tuple(one for one in Resource if one is not Resource.KEEP_CACHE)


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def lowered(plan: Plan) -> list[Resource]:
    """What the plan cuts. A Keep cache is only ever named so that it doesn't shrink."""
    return [one for one in _ALL_BUT_CACHE if plan.lowers(one)]


def _values(plan: Plan, resource: Resource, advice: Recommendation | None = None) -> list[Value]:
    values = plan.engine.values(advice or plan.recommendation, plan.group.first.is_runner)
    return [value for value in values if value.resource is resource]


def setting(plan: Plan, resource: Resource) -> str:
    """The engine's setting for a resource and its advised value, such as `ramMin to 2304`."""
    values, engine = _values(plan, resource), plan.engine
    words = listed([f"{value.setting} to {value.written}" for value in values])
    if plan.group.first.is_runner and engine.runner_section:
        return f"{words or resource.value} in {engine.runner_section}"
    if resource is Resource.KEEP_CACHE:
        return words + values[0].setting.where
    if resource is Resource.RAM and not plan.raises(Resource.KEEP_CACHE):
        for cache in _values(plan, Resource.KEEP_CACHE):
            words += f", with {cache.setting} at {cache.written} so that the cache doesn't shrink"
    return words


def for_expression(plan: Plan, resource: Resource) -> str:
    """The instruction for a step whose requests differ by input."""
    changes = [
        f"{value.written} for {value.setting}"
        + (f" where it now gives {value.setting.write(value.now)}" if value.now else "")
        for value in _values(plan, resource)
    ]
    return f"its requests differ by input, so make their expression give {listed(changes)}"


def asked(plan: Plan) -> str:
    """The present request, such as `8 cores and 24576 MiB`."""
    vcpus, ram = plan.current[Resource.CORES], plan.current[Resource.RAM]
    amounts = [write(value) for write, value in ((cores, vcpus), (in_mebibytes, ram)) if value]
    return listed(amounts) or "an unknown size"


def use_of(plan: Plan, resource: Resource) -> str:
    """What was used of a resource, beside what was requested. Empty if it wasn't measured."""
    group, now = plan.group, plan.current[resource]
    if resource is Resource.CORES:
        if not (means := known(one.cpu_mean_cores for one in group.witnesses)):
            return ""
        used = f"{number(max(means))} of its {cores(now)}" if now else cores(max(means))
        return f"it used {'at most' if len(means) > 1 else 'about'} {used} on average"
    if resource is Resource.TIME:
        longest = max(one.run_seconds or 0 for one in group.members)
        return f"it took up to {duration(longest)}" + (f" of its {duration(now)}" if now else "")
    requested = f", with {in_mebibytes(now)} requested" if now else ""
    if resource is Resource.TMP:
        most = group.highest(Container.tmp_used_bytes)
        return "" if most is None else f"it used {in_mebibytes(most)} of temp space{requested}"
    if (peak := group.highest(lambda one: one.memory_peak_bytes)) is None:
        return ""
    cache = (
        " with the page cache" if any(one.memory_includes_cache for one in group.members) else ""
    )
    return f"memory peaked at {in_mebibytes(peak)}{cache}{requested}"


def slowdown(plan: Plan) -> str:
    """A sentence, after a blank, on what fewer cores do to the run time; or nothing."""
    advice = plan.recommendation
    if not any(one.cpu_profile for one in plan.group.witnesses):
        return " A mean hides bursts, so watch its run time."
    if (advice.slowdown_ratio or 0) < thresholds.NOTABLE_SLOWDOWN_SHARE:
        return ""
    longer = percent(advice.slowdown_ratio or 0)
    return f" On {cores(advice.vcpus or 0)} it would run up to {longer} longer."


def _period(plan: Plan) -> str:
    return "a run" if plan.group.runs == 1 else f"over {plan.group.runs} runs"


def _placement(advice: Recommendation) -> list[str]:
    if not advice.instance_type:
        return []
    if advice.instance_type == advice.current_instance_type:
        return [f"still runs on {advice.instance_type}"]
    was = f", not {advice.current_instance_type}" if advice.current_instance_type else ""
    return [f"runs on {advice.instance_type}{was}"]


_UNFIT = "No instance type on the price list fits that request."


def effect_of_cuts(plan: Plan) -> str:
    """Where the request runs after all its cuts, and what they save: one sentence, or none."""
    advice = plan.recommendation
    if advice.fits is False:
        return _UNFIT
    clauses = _placement(advice)
    if plan.saving_by_cuts:
        saving, cost = money(plan.saving_by_cuts), money(advice.current_cost or 0)
        clauses.append(f"saves about {saving} of {cost} {_period(plan)}")
    elif not plan.paid_bill.attempts:
        clauses.append("saves nothing here, since all its containers were reused")
    elif plan.is_priced:
        clauses.append("pays for a part of the larger request")
    elif freed := _freed(advice):
        clauses.append(f"frees {freed} {_period(plan)}")
    others = [one.value for one in lowered(plan)[1:] if one is not Resource.TIME]
    subject = f"With less {listed(others)} too, that" if others else "That"
    return f"{subject} {', and '.join(clauses)}{advice.caveat}." if clauses else ""


def _freed(advice: Recommendation) -> str:
    amounts = ((core_hours, advice.vcore_seconds_saved), (gib_hours, advice.mib_seconds_saved))
    return listed([write(value) for write, value in amounts if value and value > 0])


def effect_of_remedies(plan: Plan) -> str:
    """What the larger request costs, apart from any cut that is made with it."""
    advice = plan.recommendation
    if advice.fits is False:
        return _UNFIT
    before, after = plan.paid_for({}), plan.paid_for(plan.remedies)
    if not before or after is None:
        return ""
    clauses = [] if lowered(plan) else _placement(advice)
    if after > before:
        clauses.append(f"costs about {money(after - before)} more {_period(plan)}")
    elif after < before:
        lost = total(one.cost for one in plan.group.spared if not one.reused) or 0
        by_name = f", with the {money(lost)} that failing first cost" if lost else ""
        clauses.append(f"saves about {money(before - after)} {_period(plan)}{by_name}")
    else:
        clauses.append("costs the same")
    return f"That {', and '.join(clauses)}."


def free_ram(advice: Recommendation) -> str:
    if not advice.ram_free_up_to_bytes or advice.ram_free_up_to_bytes == advice.ram_bytes:
        return ""
    most = in_mebibytes(advice.ram_free_up_to_bytes)
    return f"Up to {most} costs the same on {advice.instance_type}."


def invitation(plan: Plan, trial: Trial, has_outliers: bool) -> str:
    """What to try, and what that would save."""
    engine = plan.engine
    values = [f"{engine.ram} {engine.ram.write(trial.ram_bytes // engine.ram.unit)}"]
    if trial.vcpus != plan.advised(Resource.CORES):
        values.append(f"{engine.cores} {trial.vcpus}")
    if plan.group.step.varies_by_input:
        values[-1] += f" where it now asks for {asked(plan)}"
    scope = "at first" if has_outliers else "on one sample"
    factor = f"{number(trial.retry_multiplier)} times that"
    clauses = [f"runs on {trial.instance_type}"] if trial.instance_type else []
    if trial.saving:
        clauses.append(f"would save a further {rough_money(trial.saving)} {_period(plan)}")
    effect = f" That {', and '.join(clauses)}." if clauses else ""
    return f"Try {listed(values)} {scope}, with {engine.retry} at {factor}.{effect}"


def reason(plan: Plan) -> str | None:
    """The main reason for the change, or None if nothing changes."""
    group = plan.group
    if plan.recommendation.heap_bytes:
        return "Its Java heap was full."
    troubles = (
        (Resource.RAM, group.out_of_memory, "It ran out of memory."),
        (Resource.RAM, any(one.paging for one in group.members), "It was paging."),
        (Resource.RAM, heap_above_request(group), "Its Java heap may outgrow its request."),
        (
            Resource.TMP,
            any(one.cause_kind == "disk_full" for one in group.members),
            "Its disk filled.",
        ),
        (Resource.TIME, any(one.outcome == "timed_out" for one in group.members), "It timed out."),
        (Resource.KEEP_CACHE, any(map(is_thrashing, group.members)), "Its Keep cache thrashed."),
    )
    for resource, applies, words in troubles:
        if applies and plan.raises(resource):
            return words
    changed = [one for one in _ALL_BUT_CACHE if one in plan.changes]
    if not all(plan.current[one] for one in changed):  # it has no request to set against its use
        uses = [use_of(plan, one) for one in (Resource.CORES, Resource.RAM)]
        return sentence(", and ".join(filter(None, uses))) if any(uses) else None
    use = next(filter(None, (use_of(plan, one) for one in changed)), None)
    return use and sentence(use)


def evidence(plan: Plan) -> list[str]:
    """What a recommendation rests on and what it would do, a sentence each."""
    group, advice = plan.group, plan.recommendation
    clauses = ["its request is about right"] if advice.about_right else []
    clauses.append(f"this rests on {count(len(group.witnesses), 'finished container')}")
    clauses += [use_of(plan, one) for one in (Resource.CORES, Resource.RAM, Resource.TMP)]
    if advice.ram_is_known is False and any(one.memory_includes_cache for one in group.members):
        clauses.append(f"without the cache it needs at least {size(advice.ram_floor_bytes or 0)}")
    if option := largest_option(group):
        named = option.option or f"its default {option.kind.partition('_')[0]}"
        clauses.append(f"with {named}, it may use {in_mebibytes(option.size_bytes)}")
    if advice.keep_cache_bytes:
        fetched = size(group.highest(lambda one: one.keep_fetched_bytes) or 0)
        clauses.append(f"it fetched up to {fetched} through its Keep cache")
    if group.out_of_memory:
        clauses.append(f"{count(len(group.out_of_memory), 'container')} ran out of memory")
    if group.earlier:
        clauses.append(f"RAM also allows for {count(len(group.earlier), 'earlier container')}")
    if group.step.has_unexplained_kill:
        clauses.append("nothing is cut, since a container was killed for an unknown reason")
    elif plan.is_priced and any(one not in plan.changes for one in plan.cuts):
        clauses.append(f"{'no other' if lowered(plan) else 'no'} cut would save anything")
    effects = [effect_of_cuts(plan)] if lowered(plan) else []
    if plan.remedies and all(map(plan.current.get, plan.remedies)):
        effects.append(effect_of_remedies(plan))
    if Resource.RAM in plan.changes:
        effects.append(free_ram(advice))
    return [*(sentence(clause) for clause in clauses if clause), *filter(None, effects)]
