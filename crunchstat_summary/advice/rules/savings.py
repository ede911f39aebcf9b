"""Rules for steps that ask for more than they use."""

from ... import wording
from ...model.advice import total_gain
from ...model.resources import Resource
from ...units import count
from .. import evidence
from ..cores import is_serial
from ..plan import Plan
from ..signs import is_fully_measured
from .rule import Case, Rules, Verdict

RULES = Rules()


@RULES.add("cpu-over-requested", "More cores than it uses", "warning", "saving", Resource.CORES)
def cpu_over_requested(case: Case) -> Verdict | None:
    """A step that asks for more cores than it uses."""
    return _over_request(case, Resource.CORES)


@RULES.add("single-threaded", "Uses one core", "info", "saving")
def single_threaded(case: Case) -> str | None:
    """A step that asks for several cores, and never uses more than one."""
    workers = case.current_matching(
        lambda container: is_fully_measured(container) and not container.is_runner
    )
    if not workers or not all(map(is_serial, workers)) or not _cutting(case, Resource.CORES):
        return None
    return (
        "It looks serial: one core was busy, and the others idle. If the tool has a threads "
        f"option, try passing it {case.engine.cores_variable} before you lower {case.engine.cores}."
    )


@RULES.add("ram-over-requested", "More RAM than it uses", "warning", "saving", Resource.RAM)
def ram_over_requested(case: Case) -> Verdict | None:
    """A step that asks for more RAM than it needs."""
    return _over_request(case, Resource.RAM)


@RULES.add("tmp-over-requested", "More temp space than it uses", "warning", "saving", Resource.TMP)
def tmp_over_requested(case: Case) -> Verdict | None:
    """A step that asks for more temp space than it needs."""
    return _over_request(case, Resource.TMP)


@RULES.add("time-over-requested", "More time than it takes", "info", "saving", Resource.TIME)
def time_over_requested(case: Case) -> Verdict | None:
    """A step whose time limit is far above its run times."""
    for plan, offer in case.offers.items():
        if seconds := offer.trial.time_limit_seconds:
            limit = case.engine.time_limit
            use = evidence.use_of(plan, Resource.TIME)
            trial = f"try {limit} {limit.write(limit.in_units(seconds))}, which may start sooner"
            return Verdict(wording.sentence(f"{use}: {trial}"))
    return None


def _cutting(case: Case, resource: Resource) -> list[Plan]:
    """The plans that lower a resource, the largest saving first."""
    plans = [plan for plan in case.plans if plan.lowers(resource)]
    return sorted(plans, key=lambda plan: -(plan.saving_by_cuts or 0))


def _over_request(case: Case, resource: Resource) -> Verdict | None:
    """A plan's cuts save together, so the finding on its first cut has the whole saving."""
    if not (plans := _cutting(case, resource)):
        return None
    plan, *others = plans
    remedy = case.instruction(plan, resource)
    if others:
        where = case.engine.format or "json"
        remedy += f" (see --format {where} for {count(len(others), 'other size')})"
    message = wording.sentence(f"{evidence.use_of(plan, resource)}: {remedy}")
    if resource is Resource.CORES:
        message += evidence.slowdown(plan)
    credited = [plan for plan in plans if evidence.lowered(plan)[0] is resource]
    if plan in credited:
        message += f" {evidence.effect_of_cuts(plan)}"
    elif resource is Resource.RAM:
        message += f" {wording.free_ram(plan.recommendation)}"
    return Verdict(message, saving=total_gain(plan.saving_by_cuts for plan in credited))
