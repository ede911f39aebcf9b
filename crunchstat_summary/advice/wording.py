"""The phrases that findings and recommendations share."""

from ..model.advice import Recommendation
from ..units import (
    MIB,
    core_hours,
    cores,
    count,
    gib_hours,
    mebibytes,
    money,
    number,
    percent,
    size,
)
from .plan import RESOURCES, Plan, Size

RUNNER_KEEP_CACHE_BYTES = 256 * MIB  # arvados-cwl-runner adds this to its `ramMin`


def ram_min(ram_bytes: int, is_runner: bool) -> int:
    added = RUNNER_KEEP_CACHE_BYTES if is_runner else 0
    return max(mebibytes(ram_bytes - added), 1)


def setting(plan: Plan, resource: str) -> str:
    """`ramMin to 2304`"""
    advised, is_runner = plan.advised, plan.cohort.first.is_runner
    where = " in arv:WorkflowRunnerResources" if is_runner else ""
    if resource == "vcpus":
        return f"coresMin to {advised.vcpus}{where}"
    if resource == "ram_bytes":
        ram = f"ramMin to {ram_min(advised.ram_bytes or 0, is_runner)}{where}"
        if is_runner:
            return f"{ram}, to which the runner adds {size(RUNNER_KEEP_CACHE_BYTES)} of Keep cache"
        cache = advised.keep_cache_bytes
        if not cache or plan.is_thrashing or not plan.is_over_requested(resource):
            return ram
        return f"{ram}, with keep_cache at {mebibytes(cache)} so that the Keep cache doesn't shrink"
    return listed([f"{key} to {value}" for key, value in mounts(plan.recommendation).items()])


def mounts(advice: Recommendation) -> dict[str, int]:
    """The temp space as CWL asks for it, in MiB."""
    if not advice.tmp_bytes:
        return {}
    outdir = mebibytes(advice.outdir_bytes or 0)
    tmpdir = {"tmpdirMin": max(mebibytes(advice.tmp_bytes) - outdir, 1)}
    return {**tmpdir, "outdirMin": outdir} if outdir else tmpdir


def asked(plan: Plan) -> str:
    """`8 cores and 24 GiB`"""
    vcpus, ram = plan.current.vcpus, plan.current.ram_bytes
    amounts = [write(value) for write, value in ((cores, vcpus), (size, ram)) if value]
    return listed(amounts) or "an unknown size"


def cuts(plan: Plan, resource: str) -> str:
    """`2 cores and 2304 MiB, not 8 and 24576`: what the advice lowers, `resource` first."""
    others = [key for key in ("vcpus", "ram_bytes") if plan.lowers(key)]
    if plan.is_over_requested("tmp_bytes"):
        others.append("tmp_bytes")
    named = list(dict.fromkeys([resource, *others]))
    new = listed([_amount(plan.advised, key) for key in named])
    if named == ["vcpus", "ram_bytes"]:  # the usual pair explains itself
        new = new.removesuffix(" of RAM")
    return f"{new}, not {listed([str(_in_cwl_units(plan.current, key)) for key in named])}"


def effect_of_cuts(plan: Plan) -> str:
    """The effect is that of the whole request, so it names anything that has to rise."""
    whole = effect(plan)
    rises = listed([_amount(plan.advised, key) for key in RESOURCES if plan.raises(key)])
    if not whole or not rises:
        return whole
    return f"Along with a rise to {rises}, {whole[0].lower()}{whole[1:]}"


def _in_cwl_units(request: Size, resource: str) -> int:
    value: int = getattr(request, resource)
    return value if resource == "vcpus" else mebibytes(value)


def _amount(request: Size, resource: str) -> str:
    value = _in_cwl_units(request, resource)
    if resource == "vcpus":
        return cores(value)
    return f"{value} MiB of {'RAM' if resource == 'ram_bytes' else 'temp space'}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def effect(plan: Plan) -> str:
    """Where the new request runs and what it saves: one sentence, or none."""
    advice, runs = plan.recommendation, plan.cohort.runs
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
        reason = " by not failing first" if plan.cohort.spared else ""
        clauses.append(f"saves about {saving} of {cost} {period}{reason}")
    elif advice.saving:
        clauses.append(f"costs about {money(-advice.saving)} more {period}")
    elif advice.saving == 0:
        clauses.append("costs the same")
    elif freed := _freed(advice):
        clauses.append(f"frees {freed} {period}")
    return f"That {', and '.join(clauses)}{caveat(advice)}." if clauses else ""


def caveat(advice: Recommendation) -> str:
    return " (tentative)" if advice.tentative else ""


def _freed(advice: Recommendation) -> str:
    amounts = ((core_hours, advice.vcore_seconds_saved), (gib_hours, advice.mib_seconds_saved))
    return listed([write(value) for write, value in amounts if value and value > 0])


def free_ram(advice: Recommendation) -> str:
    if not advice.ram_free_up_to_bytes or advice.ram_free_up_to_bytes == advice.ram_bytes:
        return ""
    most = mebibytes(advice.ram_free_up_to_bytes)
    return f"Up to {most} MiB costs the same on {advice.instance_type}."


def cpu_evidence(plan: Plan) -> str:
    means = [one.cpu_mean_cores for one in plan.cohort.witnesses if one.cpu_mean_cores is not None]
    if not means:
        return ""
    slowdown = plan.recommendation.slowdown_ratio or 0
    bound = "at most " if len(means) > 1 else ""
    mean = f"CPU use averaged {bound}{cores(max(means))}"
    if (plan.advised.vcpus or 0) >= (plan.current.vcpus or 0) or slowdown < 0.0005:
        peak = max(one.cpu_peak_cores or 0 for one in plan.cohort.witnesses)
        return f"{mean} and peaked at {number(peak)}"
    return f"{mean}, and {plan.advised.vcpus} would add {percent(slowdown)} to the run time"


def memory_evidence(plan: Plan) -> str:
    peak, asked = plan.cohort.highest("memory_peak_bytes"), plan.current.ram_bytes
    if peak is None:
        return ""
    of_request = f" of the {size(asked)} requested" if asked and peak <= asked else ""
    with_cache = any(one.memory_includes_cache for one in plan.cohort.members)
    cache = ", page cache included" if with_cache else ""
    return f"memory peaked at {size(peak)}{of_request}{cache}"


def disk_evidence(plan: Plan) -> str:
    growth, asked = plan.cohort.highest("disk_growth_bytes"), plan.current.tmp_bytes
    if growth is None:
        return ""
    return f"disk use grew by {size(growth)}" + (f", with {size(asked)} requested" if asked else "")


def cache_evidence(plan: Plan) -> str:
    if not plan.advised.keep_cache_bytes:
        return ""
    fetched = size(plan.cohort.highest("keep_fetched_bytes") or 0)
    if plan.is_thrashing:
        return f"the Keep cache thrashed, fetching up to {fetched}"
    return (
        f"the Keep cache is named because up to {fetched} was fetched, and the default follows RAM"
    )


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def evidence(plan: Plan) -> list[str]:
    cohort, advice = plan.cohort, plan.recommendation
    stay = "the present request is about right and can stay: this is the least to ask for"
    clauses = [stay] if advice.about_right else []
    clauses += [
        f"sized on {count(len(cohort.witnesses), 'finished container')}{caveat(advice)}",
        cpu_evidence(plan),
        memory_evidence(plan),
        disk_evidence(plan),
        cache_evidence(plan),
    ]
    if cohort.out_of_memory:
        clauses.append(f"{count(len(cohort.out_of_memory), 'container')} ran out of memory")
    if cohort.earlier:
        clauses.append(f"RAM also allows for {count(len(cohort.earlier), 'earlier container')}")
    if not cohort.may_shrink:
        clauses.append("nothing is cut, since a container was killed for an unknown reason")
    sentences = [sentence(clause) for clause in clauses if clause]
    return [*sentences, *filter(None, [effect(plan), free_ram(advice)])]
