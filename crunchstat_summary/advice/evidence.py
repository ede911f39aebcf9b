"""What a plan rests on, in sentences: the use that was measured, and the sums behind it."""

from ..engines.settings import heap_name
from ..model.arithmetic import known, total
from ..model.container import Container
from ..model.resources import Resource
from ..units import (
    cores,
    count,
    duration,
    listed,
    money,
    number,
    percent,
    size,
)
from ..wording import UNFIT, difference_in_cost, free_ram, freed, period, placement, sentence
from . import thresholds
from .commands import largest_option
from .plan import Plan
from .ram import is_killed_at_unknown_size
from .signs import is_too_short, lacked_memory

_SIZED = frozenset({Resource.CORES, Resource.RAM})
_ALL_BUT_CACHE = tuple(resource for resource in Resource if resource is not Resource.KEEP_CACHE)


def lowered(plan: Plan) -> list[Resource]:
    """What the plan cuts. A Keep cache is only ever named so that it doesn't shrink."""
    return [resource for resource in _ALL_BUT_CACHE if plan.lowers(resource)]


def use_of(plan: Plan, resource: Resource) -> str:
    """What was used of a resource, beside what was requested. Empty if it wasn't measured."""
    group, now = plan.group, plan.current[resource]
    if resource is Resource.CORES:
        if not (means := known(container.cpu_mean_cores for container in group.fully_measured)):
            return ""
        used = cores(max(means)) + (f" on average, with {now} requested" if now else " on average")
        if now and max(means) <= now:
            used = f"{number(max(means))} of its {cores(now)} on average"
        return f"it used {'at most' if len(means) > 1 else 'about'} {used}"
    if resource is Resource.TIME:
        longest = max(container.run_seconds or 0 for container in group.evidence)
        return f"it took up to {duration(longest)}" + (f" of its {duration(now)}" if now else "")
    requested = f", with {plan.engine.write_size(now)} requested" if now else ""
    if resource is Resource.TMP:
        most = group.highest(Container.tmp_used_bytes)
        return (
            ""
            if most is None
            else f"it used {plan.engine.write_size(most)} of temp space{requested}"
        )
    if (peak := group.highest(lambda container: container.memory_peak_bytes)) is None:
        return ""
    cache = (
        " with the page cache"
        if any(container.memory_includes_cache for container in group.evidence)
        else ""
    )
    return f"memory peaked at {plan.engine.write_size(peak)}{cache}{requested}"


def slowdown(plan: Plan) -> str:
    """A sentence, after a blank, on what fewer cores do to the run time; or nothing."""
    advice = plan.recommendation
    if not any(container.cpu_profile for container in plan.group.fully_measured):
        return " A mean hides bursts, so watch its run time."
    if (advice.slowdown_ratio or 0) < thresholds.NOTABLE_SLOWDOWN_SHARE:
        return ""
    longer = percent(advice.slowdown_ratio or 0)
    return f" On {cores(advice.vcpus or 0)} it would run up to {longer} longer."


def effect_of_cuts(plan: Plan) -> str:
    """Where the request runs after all its cuts, and what they save: one sentence, or none."""
    advice = plan.recommendation
    if advice.fits is False:
        return UNFIT
    clauses = placement(advice)
    if plan.saving_by_cuts:
        saving, cost = money(plan.saving_by_cuts), money(advice.current_cost or 0)
        clauses.append(f"saves about {saving} of {cost} {period(plan.group.runs)}")
    elif not plan.paid_bill.attempts:
        clauses.append("saves nothing here, since all its work was reused")
    elif plan.is_priced:
        clauses.append("pays for a part of the larger request")
    elif freed(advice):
        clauses.append(f"frees {freed(advice)} {period(plan.group.runs)}")
    others = [resource.value for resource in lowered(plan)[1:] if resource is not Resource.TIME]
    subject = f"With less {listed(others)} too, that" if others else "That"
    return f"{subject} {', and '.join(clauses)}{advice.caveat}." if clauses else ""


def effect_of_remedies(plan: Plan) -> str:
    """What the larger request costs, apart from any cut that is made with it."""
    advice = plan.recommendation
    if advice.fits is False:
        return UNFIT
    before, after = plan.paid_for({}), plan.paid_for(plan.remedies)
    if not before or after is None:
        return ""
    clauses = [] if lowered(plan) else placement(advice)
    clauses.append(difference_in_cost(before, after, plan.group.runs))
    if after < before and (
        lost := total(container.cost for container in plan.group.spared if not container.reused)
    ):
        clauses[-1] += f", with the {money(lost)} that failing first cost"
    return f"That {', and '.join(clauses)}."


def _needs_unknown_ram(plan: Plan) -> bool:
    group = plan.group
    is_unset = not plan.advised(Resource.RAM) and not plan.recommendation.heap_bytes
    if not is_unset or not is_killed_at_unknown_size(group):
        return False
    return any(map(lacked_memory, group.latest))


def reason(plan: Plan) -> str | None:
    """The main reason for the change, or None if there is none to make."""
    if _needs_unknown_ram(plan):
        return (
            f"It ran out of memory, so raise {plan.engine.ram} by hand: what it had is not on "
            "record."
        )
    if plan.recommendation.heap_bytes:
        return f"Its {heap_name(plan.recommendation.limit_option)} was full."
    for resource, need in plan.needs.items():
        if need.reason and plan.raises(resource):
            return need.reason
    changed = [resource for resource in _ALL_BUT_CACHE if resource in plan.changes]
    if not all(
        plan.current[resource] for resource in changed
    ):  # it has no request to set against its use
        uses = [use_of(plan, resource) for resource in (Resource.CORES, Resource.RAM)]
        return sentence(", and ".join(filter(None, uses))) if any(uses) else None
    use = next(filter(None, (use_of(plan, resource) for resource in changed)), None)
    return use and sentence(use)


def evidence(plan: Plan) -> list[str]:
    """What a recommendation rests on and what it would do, a sentence each."""
    group, advice = plan.group, plan.recommendation
    clauses = ["its request is about right"] if advice.about_right else []
    noun = plan.engine.nouns.container
    if group.fully_measured:
        clauses.append(f"this rests on {count(len(group.fully_measured), f'finished {noun}')}")
    elif any(done.outcome == "succeeded" and is_too_short(done) for done in group.evidence):
        clauses.append(f"its {noun}s were too short to size by")
    elif not group.out_of_memory:
        clauses.append(f"no {noun} of it was measured to its end")
    clauses += [use_of(plan, resource) for resource in (Resource.CORES, Resource.RAM, Resource.TMP)]
    if advice.ram_is_known is False and any(
        container.memory_includes_cache for container in group.evidence
    ):
        clauses.append(
            f"without the cache it needs an estimated {size(advice.ram_floor_bytes or 0)} or more"
        )
    if option := largest_option(group.latest):
        named = option.option or f"its default {option.kind.partition('_')[0]}"
        clauses.append(f"with {named}, it may use {plan.engine.write_size(option.size_bytes)}")
    if advice.keep_cache_bytes:
        fetched = size(group.highest(lambda container: container.keep_fetched_bytes) or 0)
        clauses.append(f"it fetched up to {fetched} through its Keep cache")
    if group.out_of_memory:
        clauses.append(f"{count(len(group.out_of_memory), noun)} ran out of memory")
    if group.earlier:
        clauses.append(f"RAM also allows for {count(len(group.earlier), f'earlier {noun}')}")
    holds = [hold for hold in plan.bounds.holds if hold.resources & _SIZED]
    if holds and group.fully_measured and not _needs_unknown_ram(plan):
        kept = [resource.value for resource in Resource if resource in holds[0].resources & _SIZED]
        is_raised = any(map(plan.raises, holds[0].resources & _SIZED))
        verdict = (
            f"no cut in {listed(kept)} is safe" if is_raised else f"it keeps its {listed(kept)}"
        )
        clauses.append(f"{verdict}, since {holds[0].reason}")
    elif not plan.is_worth_cutting:
        clauses.append("a cut would save next to nothing, and would forfeit reuse")
    elif plan.pays_by_machine and any(cut not in plan.changes for cut in plan.cuts):
        clauses.append(f"{'no other' if lowered(plan) else 'no'} cut would save anything")
    effects = [effect_of_cuts(plan)] if lowered(plan) else []
    if plan.remedies and all(map(plan.current.get, plan.remedies)):
        effects.append(effect_of_remedies(plan))
    if Resource.RAM in plan.changes:
        effects.append(free_ram(advice))
    return [*(sentence(clause) for clause in clauses if clause), *filter(None, effects)]
