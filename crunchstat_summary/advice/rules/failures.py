"""Rules for containers that didn't succeed."""

from ...model.arithmetic import total
from ...model.container import KILLED_EXIT_CODE
from ...units import duration, listed, money, size
from .. import wording
from ..plan import Resource
from ..ram import shown_need
from ..sizes import is_unexplained_kill
from .rule import Case, Rules

RULES = Rules()


@RULES.add("out-of-memory", "Out of memory", "error", "failure")
def out_of_memory(case: Case) -> str | None:
    current = [one for group in case.groups for one in group.out_of_memory]
    earlier = [one for group in case.groups for one in group.earlier]
    killed = current + [one for one in earlier if one.outcome == "out_of_memory"]
    if not killed:
        return None
    worst = max(current or killed, key=lambda one: one.ram_requested_bytes or 0)
    bound = "up to " if len({one.ram_requested_bytes for one in killed}) > 1 else ""
    is_certain = worst.outcome == "out_of_memory"
    fate = "ran out of memory" if is_certain else "failed, for lack of memory as the runner judged,"
    lead = f"{case.describe_count(killed)} {fate} at {bound}{size(worst.ram_requested_bytes or 0)}"
    if not (plan := case.plan_for(worst)):
        return f"{lead}. The latest run had a higher {case.engine.ram}, and that was enough."
    retry = shown_need(worst, plan.group)
    shown = f", and a retry peaked at {size(retry.memory_peak_bytes or 0)}" if retry else ""
    return f"{lead}{shown}: {case.instruction(plan, Resource.RAM)}. {wording.effect(plan)}"


@RULES.add("killed", "Killed", "error", "failure")
def killed_without_a_cause(case: Case) -> str | None:
    if not (killed := case.all_matching(is_unexplained_kill)):
        return None
    peak, asked = killed[0].memory_peak_bytes, killed[0].ram_requested_bytes
    seen = f" with memory seen at {size(peak)}" if peak is not None else ""
    seen += f" of {size(asked)}" if seen and asked else ""
    return (
        f"{case.describe_count(killed)} got killed (exit code {KILLED_EXIT_CODE}){seen}, and the "
        "log doesn't say why. A spike between samples could be the cause, so don't lower "
        f"{case.engine.ram}; raise it if this recurs."
    )


@RULES.add("timed-out", "Timed out", "error", "failure")
def timed_out(case: Case) -> str | None:
    if not (late := case.all_matching(lambda one: one.outcome == "timed_out")):
        return None
    longest = max(one.run_seconds or 0 for one in late)
    after = f" after {duration(longest)}" if longest else ""
    limit = case.engine.time_limit
    remedy = f" Raise {limit}{limit.where}." if limit else ""
    return f"{case.describe_count(late)} hit the time limit{after}.{remedy}"


@RULES.add("preempted", "Preempted", "warning", "failure")
def preempted(case: Case) -> str | None:
    if not (lost := case.all_matching(lambda one: one.outcome == "preempted")):
        return None
    seconds, cost = total(one.run_seconds for one in lost), total(one.cost for one in lost)
    losses = [write(value) for write, value in ((duration, seconds), (money, cost)) if value]
    with_it = f", and with it {listed(losses)}" if losses else ""
    spot = case.engine.spot
    remedy = f" If that happens often, set {spot} to false{spot.where}." if spot else ""
    return f"{case.describe_count(lost)} lost a spot instance{with_it}.{remedy}"
