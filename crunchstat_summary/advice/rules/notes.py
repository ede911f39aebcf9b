"""Rules that call for no change of request: things to try, and things to know."""

import re
from dataclasses import replace

from msgspec import structs

from ... import wording
from ...model.advice import total_gain
from ...model.arithmetic import median, total
from ...model.container import Container
from ...model.groups import by_run
from ...model.resources import Resource
from ...units import duration, listed, money, percent, size
from .. import thresholds
from ..plan import Plan
from ..ram import is_ram_known
from ..signs import has_cpu_use, is_fully_measured, is_too_short, maps_files
from ..trials import without_outliers
from .rule import Case, Rules, Verdict

RULES = Rules()
_MOST_NAMES = 3
_FIGURES = re.compile(r"[\d.,]+ ?\w*")  # without them, readings of one kind are alike


@RULES.add("memory-unknown", "Need for RAM unknown", "info", "note", Resource.RAM)
def memory_unknown(case: Case) -> Verdict | None:
    """A step whose need for RAM is hidden by the page cache."""
    hidden = [plan for plan in case.plans if plan.recommendation.ram_is_known is False]
    if not hidden or case.current_matching(lambda container: container.paging):
        return None
    savings = {plan: case.offers[plan].trial.saving for plan in hidden if _has_less_ram(case, plan)}
    plan = max(savings, key=lambda plan: savings[plan] or 0, default=hidden[0])
    if any(map(maps_files, plan.group.evidence)):
        faults = plan.group.highest(lambda container: container.major_faults) or 0
        return Verdict(
            f"It maps files into memory ({faults:,} major faults). They count as page cache and "
            "are needed all the same, so its RAM is not cut."
        )
    advice = plan.recommendation
    floor, peak = size(advice.ram_floor_bytes or 0), size(advice.ram_ceiling_bytes or 0)
    bounds = f"{wording.PAGE_CACHE} hides how much RAM it needs: from about {floor} to {peak}."
    if advice.ram_floor_bytes is None:
        bounds = f"{wording.PAGE_CACHE} may be most of its peak of {peak}, so its RAM stays."
    trial = _describe_trial(case, plan) if plan in savings else ""
    message = f"{bounds} {trial} crunchstat-record measures the need without the cache."
    return Verdict(" ".join(message.split()), further_saving=total_gain(savings.values()))


@RULES.add("uneven-memory", "A few need far more RAM", "info", "note", Resource.RAM)
def uneven_memory(case: Case) -> Verdict | None:
    """A step in which a few containers need far more RAM than the rest."""
    if not case.engine.retry:
        return next(filter(None, (_with_rerun(case, plan) for plan in case.plans)), None)
    uneven = {plan: offer for plan, offer in case.offers.items() if offer.outliers}
    if not uneven:
        return None
    plan = max(uneven, key=lambda plan: uneven[plan].trial.saving or 0)
    return Verdict(
        f"{_far_above_the_rest(plan, uneven[plan].outliers)} {_describe_trial(case, plan)}",
        further_saving=total_gain(offer.trial.saving for offer in uneven.values()),
    )


def _far_above_the_rest(plan: Plan, outliers: list[Container]) -> str:
    names = list(map(_short_name, outliers[:_MOST_NAMES]))
    names += [f"{rest:,} more"] if (rest := len(outliers) - len(names)) else []
    usual = set(plan.group.fully_measured).difference(outliers)
    most, others = (
        max(container.memory_peak_bytes or 0 for container in some) for some in (outliers, usual)
    )
    return (
        f"{listed(names)} used up to {plan.engine.write_size(most)}, and the other {len(usual):,} "
        f"at most {plan.engine.write_size(others)}."
    )


def _with_rerun(case: Case, plan: Plan) -> Verdict | None:
    """Where nothing retries by itself, the few are run again by hand, so that is never applied."""
    engine, safe = case.engine, plan.advised(Resource.RAM)
    if not safe or not is_ram_known(plan.group) or plan.bounds.hold_on(Resource.RAM):
        return None
    least, outliers = without_outliers(plan)
    if not least or not (how := engine.how_to_rerun(outliers, Resource.RAM, safe)):
        return None
    for_the_rest = structs.replace(plan.change, advice=plan.recommendation.with_ram(least))
    return Verdict(
        f"{_far_above_the_rest(plan, outliers)} For the rest you could "
        f"{wording.instruction(for_the_rest, Resource.RAM, is_one_of_several=False)}. To run just "
        f"the large ones, {how}."
    )


def _has_less_ram(case: Case, plan: Plan) -> bool:
    return (
        plan in case.offers and case.offers[plan].trial.ram_bytes != plan.recommendation.ram_bytes
    )


def _describe_trial(case: Case, plan: Plan) -> str:
    advice = replace(plan.recommendation, trial=case.offers[plan].trial)
    return wording.describe_trial(structs.replace(plan.change, advice=advice), plan.group.runs)


@RULES.add("spot", "Spot instances", "info", "note")
def spot(case: Case) -> Verdict | None:
    """A step that would cost less on spot instances."""
    market, setting = case.surroundings.spot_market, case.engine.spot
    ran = case.all_matching(
        lambda container: container.cost and not container.reused and not container.is_runner
    )
    if not ran or not setting:
        return None
    on_spot = [container for container in ran if container.preemptible]
    if on_spot and not case.moves_to_spot:
        if not (balance := market.gained(on_spot)):
            return None
        lost = f"{money(balance.lost_cost)} lost to preemption" if balance.lost_cost else ""
        if balance.net_saving >= 0:
            after = f", after {lost}" if lost else ""
            return Verdict(f"Spot instances saved about {money(balance.net_saving)}{after}.")
        loss = f"With {lost}, spot instances cost about {money(-balance.net_saving)} more than "
        loss += "on-demand ones would have."
        if market.is_forced:
            return Verdict(f"{loss} This cluster always uses them.")
        remedy = f"If that recurs, set {setting} to false{setting.where}."
        return Verdict(f"{loss} {remedy}", further_saving=-balance.net_saving)
    if not (moves := case.moves_to_spot.values()):
        return None
    saving, lost_cost = (
        sum(move.net_saving for move in moves),
        sum(move.lost_cost for move in moves),
    )
    return Verdict(
        f"At the {percent(1 - (market.price_share or 1))} discount seen in this report, spot "
        f"instances ({setting.section}) would save about {money(saving)}, after "
        f"{money(lost_cost)} of work that would be lost. A preempted container starts again, so "
        "some would finish later.",
        further_saving=saving,
    )


@RULES.add("preempted", "Preempted", "info", "note")
def preempted(case: Case) -> Verdict | None:
    """The attempts that were lost with their machines."""
    if not (lost := case.all_matching(lambda container: container.outcome == "preempted")):
        return None
    seconds, cost = (
        total(container.run_seconds for container in lost),
        total(container.cost for container in lost),
    )
    losses = [write(value) for write, value in ((duration, seconds), (money, cost)) if value]
    with_it = f", and with it {listed(losses)}" if losses else ""
    what = "its place to a preemption or a requeue" if lost[0].is_standalone else "a spot instance"
    return Verdict(f"{case.describe_count(lost)} lost {what}{with_it}.", containers=lost)


@RULES.add("straggler", "Straggler", "info", "note")
def straggler(case: Case) -> str | None:
    """A container that took far longer than the rest of its scatter."""
    done = case.current_matching(
        lambda container: (
            container.outcome == "succeeded" and container.run_seconds and not container.is_runner
        )
    )
    # One container a run is no scatter: nothing waits for the slowest.
    if not done or len(done) < thresholds.STRAGGLER_CONTAINERS * len(by_run(done)):
        return None
    usual = median(container.run_seconds for container in done) or 0
    slowest = max(done, key=lambda container: container.run_seconds or 0)
    longest = slowest.run_seconds or 0
    if longest < max(thresholds.STRAGGLER_FACTOR * usual, usual + thresholds.STRAGGLER_SECONDS):
        return None
    return (
        f"{_short_name(slowest)} took {duration(longest)}, where the median is {duration(usual)}. "
        "Split its inputs more evenly."
    )


@RULES.add("impossible-reading", "Readings left out", "warning", "note")
def impossible_reading(case: Case) -> Verdict | None:
    """The readings that were left out because they can't be true."""
    if not (affected := case.all_matching(lambda container: container.discarded_readings)):
        return None
    examples = {
        _FIGURES.sub("", reading): f"{_short_name(container)}, {reading}"
        for container in reversed(affected)
        for reading in container.discarded_readings
    }
    said = "; of ".join(list(reversed(examples.values()))[:_MOST_NAMES])
    lead = f"{case.describe_count(affected)} had readings that can't be true, which are left out."
    return Verdict(f"{lead} Of {said}.", containers=affected)


@RULES.add("too-short", "Very short", "info", "note")
def too_short(case: Case) -> str | None:
    """A step whose containers ended too soon to be measured."""
    unfailed = _unfailed(case)
    if not unfailed or not all(
        is_too_short(container) and not container.partial for container in unfailed
    ):
        return None
    if any(container.peak_may_be_missed for container in unfailed):
        return "It ended so soon that its peak may have been missed: too little to advise on."
    limit = duration(thresholds.SHORT_RUN_SECONDS)
    return f"It was measured for {limit} or less: too little to advise on."


@RULES.add("stats-missing", "Samples missing", "info", "note")
def stats_missing(case: Case) -> str | None:
    """A step whose records lack the use that advice rests on."""
    if all(container.discarded_readings for container in case.containers):
        return None
    if fully_measured := case.current_matching(is_fully_measured):
        if not any(map(has_cpu_use, fully_measured)):
            return "The log has no CPU samples, so there is no advice on CPU."
        if all(container.memory_peak_bytes is None for container in fully_measured):
            return "The log has no memory samples, so there is no advice on memory."
        return None
    if not (unfailed := _unfailed(case)) or too_short(case):
        return None
    if all(container.outcome == "running" for container in unfailed):
        return "It is still running: too early to advise on."
    if any(container.partial for container in unfailed):
        return "Its log is partial: too little to advise on."
    return "It has no CPU or memory samples: nothing to advise on."


def _short_name(container: Container) -> str:
    """Its name without the subworkflows that it is in."""
    return container.title.removeprefix(f"{container.step.rpartition(':')[0]}:")


def _unfailed(case: Case) -> list[Container]:
    """The containers that started, and are not known to have failed or been stopped."""
    return case.current_matching(
        lambda container: (
            container.outcome in ("succeeded", "unknown", "running") and not container.cause_kind
        )
    )
