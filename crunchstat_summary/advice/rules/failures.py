"""Rules for containers that didn't succeed, or only seemed to."""

import re
from collections.abc import Sequence

from ... import wording
from ...engines.settings import heap_name, heap_option
from ...model.advice import total_gain
from ...model.arithmetic import ratio, total
from ...model.container import Container
from ...model.groups import grouped
from ...model.outcomes import KILLED_EXIT_CODE, CauseKind
from ...model.resources import Resource
from ...units import duration, moment, money, size
from .. import evidence
from ..commands import full_heaps, heap_follows_request, heap_to_replace
from ..history import unfinished
from ..plan import Plan
from ..ram import is_killed_at_unknown_size, is_plausible, shown_need, unmended_kills
from ..signs import is_unexplained_kill, lacked_memory
from .rule import Case, Rules, Verdict

RULES = Rules()

_REMEDIES: dict[CauseKind | None, str] = {
    "missing_command": "Check the command's name, and that it is installed where the step runs.",
    "missing_file": "Check the path, and that the step is given the file and any index of it.",
    "bad_input": "Check that input, and the step that made it.",
    "crash": "That is a fault in the program, or an input that it can't handle.",
    "keep": "That is a fault of the cluster's: run it again, and report it if it recurs.",
    "bad_option": "Check the command's arguments against that version of the program.",
    "permission": "Check who may read or write that path, and write only to its own folders.",
    "open_files": "Raise the limit with `ulimit -n`, or have it work on fewer files at a time.",
    "threads": "Have it start fewer, as with OMP_NUM_THREADS, or raise the limit with `ulimit -u`.",
    "network": "Check the address and that the step may use the network, and run it again.",
    "gpu_memory": "More RAM won't cure that: use smaller batches, or a GPU with more memory.",
    "shared_memory": "More RAM or temp space won't cure that: give it a larger /dev/shm, as with "
    "Docker's --shm-size, or use fewer workers.",
    "wrong_processor": "Use a build for this processor, or a machine of the kind it was built for.",
    "image": "Check the image's name and tag, and that the machine may fetch it.",
    "time_limit": "The command sets that limit, and not the request: raise it there.",
}
# The parts of an error that differ from one sample to the next: names of files, numbers and quotes.
_PARTICULARS = r"\S*[\d/]\S*|\w+\.\w+|'[^']*'"
_MOST_CAUSES = 5  # that one step's failures are told apart by


@RULES.add("out-of-memory", "Out of memory", "error", "failure", Resource.RAM)
def out_of_memory(case: Case) -> list[Verdict]:
    """The containers that failed for lack of memory, with a verdict for each remedy."""
    failed = case.all_matching(_ended_for_lack_of_memory)
    by_remedy = grouped(
        failed, lambda container: (container.cause_kind == "heap", container.limit_option)
    )
    verdicts = [
        _with_error((_full_heap if is_heap else _lack_of_ram)(case, some), some)
        for (is_heap, _), some in by_remedy.items()
    ]
    saving = total_gain(map(_saving_by_not_failing, case.plans)) or None
    return [*(first._replace(saving=saving) for first in verdicts[:1]), *verdicts[1:]]


def _ended_for_lack_of_memory(container: Container) -> bool:
    return container.outcome in ("out_of_memory", "failed") and lacked_memory(container)


def _with_error(message: str, failed: Sequence[Container]) -> Verdict:
    """A verdict that ends in the line which says why they failed, if one of them wrote that."""
    line = next((container.error_line for container in failed if container.error_line), None)
    return Verdict(message.strip() + _quoted(line), containers=failed)


def _quoted(line: str | None) -> str:
    if not line:
        return ""
    return f' It wrote: "{line}"' if line.endswith((".", "!", "?")) else f' It wrote: "{line}".'


def _saving_by_not_failing(plan: Plan) -> float | None:
    whole, by_cuts = plan.recommendation.saving, plan.saving_by_cuts
    return None if whole is None or by_cuts is None else round(whole - by_cuts, 9)


def _worst(failed: Sequence[Container]) -> Container:
    """The one that failed with most RAM."""
    return max(failed, key=lambda container: container.ram_requested_bytes or 0)


def _lack_of_ram(case: Case, failed: Sequence[Container]) -> str:
    worst = _worst(failed)
    if worst.limit_option:
        return f"{case.describe_count(failed)} ran out of memory. {_at_own_limit(worst)}"
    fate = "ran out of memory"
    if worst.cause_kind == "allocation":
        fate = "failed to allocate memory"
    elif worst.cause_kind == "child_kill":
        fate = "had a process killed for lack of memory"
    lead = f"{case.describe_count(failed)} {fate}"
    if asked := worst.ram_requested_bytes:
        bound = "up to " if len({container.ram_requested_bytes for container in failed}) > 1 else ""
        lead += f" with {bound}{case.size(asked)} requested"
    group, plan, ram = case.group_of(worst), case.plan_for(worst), case.engine.ram
    if not unmended_kills(group):
        return f"{lead}. A later run had a higher {ram}, and that was enough."
    if successor := shown_need(worst, group):
        who = "a retry" if successor is worst.last_retry() else "in another run it"
        lead += f", and {who} peaked at {case.size(successor.memory_peak_bytes or 0)}"
    if stated := max(container.stated_need_bytes or 0 for container in failed):
        lead += f", and needs at least {size(stated)}"
    if not is_plausible(stated):
        return f"{lead}, which no machine has: check its input and its options."
    if worst.met_address_space_limit():
        return f"{lead}: raise `ulimit -v`, or lift it."
    if is_killed_at_unknown_size(group):
        return f"{lead}: raise {ram}. What it had is not on record, so any value might be a cut."
    if not plan or not plan.raises(Resource.RAM):
        return f"{lead}. It asks for enough more now, but has yet to do that work."
    remedy = f"{lead}: {case.instruction(plan, Resource.RAM)}. {evidence.effect_of_remedies(plan)}"
    remedy = f"{remedy.strip()} {_retry_to_add(plan)}"
    peak = worst.memory_peak_bytes
    if worst.cause_kind == "allocation" and peak and asked and 2 * peak < asked:
        return f"{remedy.strip()} It asked for very much at once, so check its input too."
    return f"{remedy.strip()} {_how_to_rerun(case, failed, Resource.RAM)}"


def _retry_to_add(plan: Plan | None) -> str:
    is_needed = plan and plan.recommendation.needs_retry and not plan.group.first.is_runner
    return f"Add {plan.engine.retry}, in case that is too little." if plan and is_needed else ""


def _at_own_limit(container: Container) -> str:
    option = container.limit_option
    return f"{container.cause}, which more RAM for all of it doesn't cure: raise {option}."


def _how_to_rerun(case: Case, failed: Sequence[Container], resource: Resource) -> str:
    plans = filter(None, map(case.plan_for, failed))
    if not (amount := max((plan.advised(resource) or 0 for plan in plans), default=0)):
        return ""
    undone = set(unfinished(case.containers))
    how = case.engine.how_to_rerun([job for job in failed if job in undone], resource, amount)
    return f"To run just the failed tasks again, {how}." if how else ""


def _full_heap(case: Case, failed: Sequence[Container]) -> str:
    worst = _worst(failed)
    option = worst.limit_option or "-Xmx"
    lead = f"{case.describe_count(failed)} filled the {heap_name(option)}"
    if option != "-Xmx":
        lead += f" that {option} sets"
    group, plan = case.group_of(worst), case.plan_for(worst)
    if not full_heaps(group):
        return f"{lead}. That has been raised since."
    if heap_follows_request(worst):
        remedy = case.instruction_to_raise(worst, Resource.RAM) or f"raise {case.engine.ram}"
        return f"{lead}, which is a share of its request: {remedy}."
    if not plan or not (heap_bytes := plan.recommendation.heap_bytes):
        return f"{lead}, which more RAM alone doesn't cure: raise {option}."
    change = "give it"
    if option == "-Xmx":
        fixed = heap_to_replace(group)
        change = f"change {fixed.option} to" if fixed else "give the JVM"
    setting = heap_option(heap_bytes, option)
    remedy = f"{lead}, which more RAM alone doesn't cure: {change} {setting}"
    if plan.raises(Resource.RAM):
        ram = case.instruction(plan, Resource.RAM)
        return f"{remedy}, and {ram}. {evidence.effect_of_remedies(plan)}"
    if asked := plan.current[Resource.RAM]:
        return f"{remedy}. Its {case.size(asked)} of RAM hold that."
    return f"{remedy}, with room for it in {case.engine.ram}."


@RULES.add("child-killed", "A process was killed", "warning", "failure", Resource.RAM)
def child_killed(case: Case) -> Verdict | None:
    """The containers that succeeded, though one of their processes lacked memory."""
    hit = case.current_matching(
        lambda container: container.outcome == "succeeded" and lacked_memory(container)
    )
    if not hit:
        return None
    worst = _worst(hit)
    if worst.limit_option and worst.cause_kind != "heap":
        lead = f"{case.describe_count(hit)} exited 0, but its output may be incomplete."
        return _with_error(f"{lead} {_at_own_limit(worst)}", hit)
    remedy = case.instruction_to_raise(worst, Resource.RAM) or f"raise {case.engine.ram}"
    return _with_error(
        f"{case.describe_count(hit)} exited 0, but a process in it seems to have been killed at "
        f"the limit of {case.size(worst.ram_requested_bytes or 0)}. Its output may be "
        f"incomplete: check that, and {remedy}. {_retry_to_add(case.plan_for(worst))}",
        hit,
    )


@RULES.add("disk-full", "Disk full", "error", "failure", Resource.TMP)
def disk_full(case: Case) -> Verdict | None:
    """The containers that failed because their disk filled."""
    if not (full := case.all_matching(lambda container: container.cause_kind == "disk_full")):
        return None
    worst = max(full, key=lambda container: container.disk_growth_bytes or 0)
    grown = f" after the disk grew by {size(growth)}" if (growth := worst.disk_growth_bytes) else ""
    remedy = case.instruction_to_raise(worst, Resource.TMP) or "give it more temp space"
    if case.group_of(worst).is_mended(worst, Resource.TMP):
        remedy = "a later run had more, and that was enough"
    return _with_error(f"{case.describe_count(full)} ran out of disk space{grown}: {remedy}.", full)


@RULES.add("killed", "Killed", "error", "failure")
def killed_without_a_cause(case: Case) -> Verdict | None:
    """The containers that were killed, with nothing to show why."""
    if not (killed := case.all_matching(is_unexplained_kill)):
        return None
    first = killed[0]
    peak, asked = first.memory_peak_bytes, first.ram_requested_bytes
    how = "got killed" if first.exit_code == KILLED_EXIT_CODE else "had a process killed"
    seen = f" with memory seen at {case.size(peak)}" if peak is not None else ""
    seen += f" of {case.size(asked)}" if seen and asked else ""
    return _with_error(
        f"{case.describe_count(killed)} {how} (exit code {first.exit_code}){seen}, and the log "
        "doesn't say why. A spike in memory between samples could be the cause, so nothing is "
        f"cut; raise {case.engine.ram} if this recurs.",
        killed,
    )


@RULES.add("stalled", "Stalled", "warning", "failure")
def stalled(case: Case) -> Verdict | None:
    """The containers that did no work for a long stretch."""
    if not (idle := case.all_matching(lambda container: container.stalled_seconds)):
        return None
    worst = max(idle, key=lambda container: container.stalled_seconds or 0)
    since = f", from {moment(worst.stalled_since)}" if worst.stalled_since else ""
    cost = total(map(_cost_of_stall, idle))
    price = f", which cost about {money(cost)}" if cost else ""
    bound = "up to " if len(idle) > 1 else ""
    remedy = _after_a_kill(case, worst) or "Find out what it waited for."
    return Verdict(
        f"{case.describe_count(idle)} sat idle for {bound}{duration(worst.stalled_seconds or 0)}"
        f"{since}{price}. {remedy}",
        containers=idle,
    )


def _cost_of_stall(container: Container) -> float | None:
    share = ratio(container.stalled_seconds, container.billed_seconds())
    return container.cost * min(share, 1) if container.cost and share else None


def _after_a_kill(case: Case, container: Container) -> str:
    """The remedy for one that went on, after a lack of memory, until it was stopped."""
    if not lacked_memory(container) or container.outcome in ("succeeded", "out_of_memory"):
        return ""
    if container.cause_kind == "heap":
        option = container.limit_option or "-Xmx"
        return f"Before that, its {heap_name(option)} was full: raise {option}."
    remedy = case.instruction_to_raise(container, Resource.RAM) or f"raise {case.engine.ram}"
    return f"Before that, a process in it was likely killed for lack of memory: {remedy}."


@RULES.add("timed-out", "Timed out", "error", "failure", Resource.TIME)
def timed_out(case: Case) -> Verdict | None:
    """The containers that were stopped at their time limit."""
    if not (late := case.all_matching(lambda container: container.outcome == "timed_out")):
        return None
    worst = max(late, key=lambda container: container.run_seconds or 0)
    after = f" after {duration(worst.run_seconds)}" if worst.run_seconds else ""
    limit = case.engine.time_limit
    if all(container.stalled_seconds or container.paging for container in late):
        remedy = f"It {'paged' if worst.paging else 'had stalled'}, which more time won't cure."
    elif case.group_of(worst).is_mended(worst, Resource.TIME):
        remedy = f"A later run had a higher {limit}, and that was enough."
    elif instruction := case.instruction_to_raise(worst, Resource.TIME):
        remedy = f"{wording.sentence(instruction)} {_how_to_rerun(case, late, Resource.TIME)}"
    elif worst.longest_limit_seconds and worst.longest_limit_seconds == worst.time_limit_seconds:
        remedy = f"Its queue, {worst.queue}, allows no more: use another, or split the work."
    else:
        remedy = _after_a_kill(case, worst) or f"Raise {limit}{limit.where}."
    message = f"{case.describe_count(late)} timed out{after}. {remedy}"
    # A full disk has a finding of its own, which quotes its error.
    quotable = [container for container in late if container.cause_kind != "disk_full"]
    return _with_error(message, quotable)._replace(containers=late)


@RULES.add("failed", "Failed", "error", "failure")
def failed(case: Case) -> list[Verdict]:
    """The failures that no other rule explains, with a verdict for each cause."""
    explained = {
        container
        for group in case.groups
        for container in group.out_of_memory
        if not _stopped(container)
    }

    def is_unexplained(container: Container) -> bool:
        has_own_rule = (
            container in explained
            or container.cause_kind == "disk_full"
            or is_unexplained_kill(container)
        )
        only_reports_a_step = (
            container.run,
            container.step,
        ) in case.surroundings.parents_of_failures
        return (container.outcome == "failed" or _stopped(container)) and not (
            has_own_rule or only_reports_a_step
        )

    failures = case.all_matching(is_unexplained)
    causes = sorted(
        grouped(failures, _cause_and_error).values(),
        key=lambda alike: (max(failure.run_number for failure in alike), len(alike)),
        reverse=True,
    )
    rest = [container for some in causes[_MOST_CAUSES:] for container in some]
    verdicts = [Verdict(_failure(case, some), containers=some) for some in causes[:_MOST_CAUSES]]
    if rest:
        verdicts.append(Verdict(f"{len(rest):,} more failed in other ways.", containers=rest))
    return verdicts


def _cause_and_error(container: Container) -> tuple[str | None, str]:
    return container.cause, re.sub(_PARTICULARS, "", container.error_line or "")


def _stopped(container: Container) -> bool:
    """Whether a fault, and not a person, cancelled it."""
    return container.outcome == "cancelled" and container.cause_kind is not None


def _failure(case: Case, alike: Sequence[Container]) -> str:
    shown = next((container for container in alike if container.error_lines), alike[0])
    cause = f": {shown.cause.rstrip('.')}" if shown.cause else ""
    quote = _quoted(shown.error_line)
    usual = _REMEDIES.get(shown.cause_kind, "")
    remedy = _after_a_kill(case, shown) or case.engine.nouns.spoken(usual)
    never_ran = shown.is_table_row and shown.run_seconds is None and bool(shown.error_lines)
    log = "" if never_ran else case.engine.output_log
    remedy = remedy or (log and f"All that it wrote is in {log}.")
    return f"{case.describe_count(alike)} failed{cause}.{quote} {remedy}".rstrip()
