"""The phrases that findings and recommendations share."""

from ..model.advice import Recommendation
from ..model.arithmetic import known
from ..units import (
    core_hours,
    cores,
    count,
    gib_hours,
    listed,
    mebibytes,
    money,
    number,
    percent,
    size,
)
from .plan import Amounts, Plan, Resource


def setting(plan: Plan, resource: Resource) -> str:
    """The engine's setting for a resource and its advised value, such as `ramMin to 2304`."""
    engine = plan.engine
    if resource is Resource.CORES:
        return f"{engine.cores} to {plan.advised.vcpus}{_runner_section(plan)}"
    if resource is Resource.RAM:
        return _ram_setting(plan)
    shares = engine.tmp_to_set(plan.recommendation).items()
    named = listed([f"{name} to {engine.write_size(share)}" for name, share in shares])
    return named or f"temp space to {size(plan.advised.tmp_bytes or 0)}"


def _ram_setting(plan: Plan) -> str:
    engine, is_runner = plan.engine, plan.group.first.is_runner
    value = engine.write_size(engine.ram_to_set(plan.advised.ram_bytes or 0, is_runner))
    ram = f"{engine.ram} to {value}{_runner_section(plan)}"
    if is_runner and engine.runner_cache_bytes:
        return f"{ram}, to which the runner adds {size(engine.runner_cache_bytes)} of Keep cache"
    cache = plan.advised.keep_cache_bytes
    if not cache or plan.is_thrashing or not plan.is_over_requested(Resource.RAM):
        return ram
    kept = f"{engine.keep_cache} at {engine.write_size(cache)}"
    return f"{ram}, with {kept} so that the Keep cache doesn't shrink"


def _runner_section(plan: Plan) -> str:
    section = plan.engine.runner_section
    return f" in {section}" if section and plan.group.first.is_runner else ""


def asked(plan: Plan) -> str:
    """The present request, such as `8 cores and 24 GiB`."""
    vcpus, ram = plan.current.vcpus, plan.current.ram_bytes
    amounts = [write(value) for write, value in ((cores, vcpus), (size, ram)) if value]
    return listed(amounts) or "an unknown size"


def cuts(plan: Plan, first: Resource) -> str:
    """What the advice lowers, such as `2 cores and 2304 MiB, not 8 and 24576`."""
    usual_pair = [Resource.CORES, Resource.RAM]
    lowered = list(filter(plan.lowers, usual_pair))
    if plan.is_over_requested(Resource.TMP):
        lowered.append(Resource.TMP)
    named = list(dict.fromkeys([first, *lowered]))
    new = listed([_amount(plan.advised, resource) for resource in named])
    if named == usual_pair:  # it explains itself
        new = new.removesuffix(" of RAM")
    old = listed([str(_cores_or_mib(plan.current, resource)) for resource in named])
    return f"{new}, not {old}"


def effect_of_cuts(plan: Plan) -> str:
    """The effect of the whole new request, which names anything that has to rise with the cuts."""
    whole = effect(plan)
    rises = listed([_amount(plan.advised, one) for one in Resource if plan.raises(one)])
    if not whole or not rises:
        return whole
    return f"Along with a rise to {rises}, {whole[0].lower()}{whole[1:]}"


def _cores_or_mib(amounts: Amounts, resource: Resource) -> int:
    value = amounts.of(resource) or 0
    return value if resource is Resource.CORES else mebibytes(value)


def _amount(amounts: Amounts, resource: Resource) -> str:
    value = _cores_or_mib(amounts, resource)
    return cores(value) if resource is Resource.CORES else f"{value} MiB of {resource.value}"


def effect(plan: Plan) -> str:
    """Where the new request runs and what it saves: one sentence, or none."""
    advice, runs = plan.recommendation, plan.group.runs
    period = "a run" if runs == 1 else f"over {runs} runs"
    if advice.fits is False:
        return "No instance type on the price list fits that request."
    clauses = []
    if advice.instance_type and advice.instance_type == advice.current_instance_type:
        clauses.append(f"still runs on {advice.instance_type}")
    elif advice.instance_type:
        was = f", not {advice.current_instance_type}" if advice.current_instance_type else ""
        clauses.append(f"runs on {advice.instance_type}{was}")
    if advice.saving and advice.saving > 0:
        saving, cost = money(advice.saving), money(advice.current_cost or 0)
        reason = " by not failing first" if plan.group.spared else ""
        clauses.append(f"saves about {saving} of {cost} {period}{reason}")
    elif advice.saving:
        clauses.append(f"costs about {money(-advice.saving)} more {period}")
    elif advice.saving == 0:
        clauses.append("costs the same")
    elif freed := _freed(advice):
        clauses.append(f"frees {freed} {period}")
    return f"That {', and '.join(clauses)}{advice.caveat}." if clauses else ""


def _freed(advice: Recommendation) -> str:
    amounts = ((core_hours, advice.vcore_seconds_saved), (gib_hours, advice.mib_seconds_saved))
    return listed([write(value) for write, value in amounts if value and value > 0])


def free_ram(advice: Recommendation) -> str:
    if not advice.ram_free_up_to_bytes or advice.ram_free_up_to_bytes == advice.ram_bytes:
        return ""
    most = mebibytes(advice.ram_free_up_to_bytes)
    return f"Up to {most} MiB costs the same on {advice.instance_type}."


def cpu_evidence(plan: Plan) -> str:
    means = known(one.cpu_mean_cores for one in plan.group.witnesses)
    if not means:
        return ""
    slowdown = plan.recommendation.slowdown_ratio or 0
    bound = "at most " if len(means) > 1 else ""
    mean = f"CPU use averaged {bound}{cores(max(means))}"
    if (plan.advised.vcpus or 0) >= (plan.current.vcpus or 0) or slowdown < 0.0005:
        peaks = known(one.cpu_peak_cores for one in plan.group.witnesses)
        return f"{mean} and peaked at {number(max(peaks))}" if peaks else mean
    return f"{mean}, and {plan.advised.vcpus} would add {percent(slowdown)} to the run time"


def memory_evidence(plan: Plan) -> str:
    peak, asked = plan.group.highest(lambda one: one.memory_peak_bytes), plan.current.ram_bytes
    if peak is None:
        return ""
    of_request = f" of the {size(asked)} requested" if asked and peak <= asked else ""
    with_cache = any(one.memory_includes_cache for one in plan.group.members)
    cache = ", page cache included" if with_cache else ""
    return f"memory peaked at {size(peak)}{of_request}{cache}"


def disk_evidence(plan: Plan) -> str:
    growth, asked = plan.group.highest(lambda one: one.disk_growth_bytes), plan.current.tmp_bytes
    if growth is None:
        return ""
    return f"disk use grew by {size(growth)}" + (f", with {size(asked)} requested" if asked else "")


def cache_evidence(plan: Plan) -> str:
    if not plan.advised.keep_cache_bytes:
        return ""
    fetched = size(plan.group.highest(lambda one: one.keep_fetched_bytes) or 0)
    if plan.is_thrashing:
        return f"the Keep cache thrashed, fetching up to {fetched}"
    return (
        f"the Keep cache is named because up to {fetched} was fetched, and the default follows RAM"
    )


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def evidence(plan: Plan) -> list[str]:
    """What a recommendation rests on and what it would do, a sentence each."""
    group, advice = plan.group, plan.recommendation
    stay = "the present request is about right and can stay: this is the least to ask for"
    clauses = [stay] if advice.about_right else []
    clauses += [
        f"sized on {count(len(group.witnesses), 'finished container')}{advice.caveat}",
        cpu_evidence(plan),
        memory_evidence(plan),
        disk_evidence(plan),
        cache_evidence(plan),
    ]
    if group.out_of_memory:
        clauses.append(f"{count(len(group.out_of_memory), 'container')} ran out of memory")
    if group.earlier:
        clauses.append(f"RAM also allows for {count(len(group.earlier), 'earlier container')}")
    if not group.may_shrink:
        clauses.append("nothing is cut, since a container was killed for an unknown reason")
    sentences = [sentence(clause) for clause in clauses if clause]
    return [*sentences, *filter(None, [effect(plan), free_ram(advice)])]
