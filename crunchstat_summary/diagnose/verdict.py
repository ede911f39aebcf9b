"""The one decision on how a container ended, and why."""

from ..model.container import Container
from ..model.limits import AT_LIMIT_SHARE, NEAR_LIMIT_SHARE
from ..model.outcomes import KILLED_EXIT_CODE, MEMORY_KINDS, UNSUCCESSFUL, CauseKind, Outcome
from ..units import duration, in_mebibytes
from ..untrusted import secrets_of
from .blame import EXHAUSTIONS, SIDE_EFFECTS
from .causes import KILL, Cause, cause_of
from .exits import CRASHES, KILL_EXIT_CODES, Ending, cause_by_exit, exit_in_words, signal_of
from .facts import Facts
from .finder import Account, find_error, find_kill
from .limits import is_near_its_limit, reclassify_memory_kill

_NEAR_TIME_LIMIT_SHARE = 0.98


def verdict(facts: Facts) -> Ending:
    """The scheduler's ending, with what the output, the series and a retry add to it."""
    container = facts.container
    ending = Ending(container.outcome, container.cause, container.cause_kind)
    if ending.outcome == "succeeded" and not ending.kind:
        return _of_success(facts)
    if ending.kind or (ending.outcome in UNSUCCESSFUL and ending.outcome != "preempted"):
        ending = _of_unsuccessful(ending, facts)
    if facts.runner_error and ending.kind != "memory_kill":
        causes = dict.fromkeys(filter(None, [ending.cause, facts.runner_error]))
        return ending._replace(cause="; ".join(causes))
    return ending


def _of_success(facts: Facts) -> Ending:
    """A success, with any sign that a process in it was killed at the memory limit."""
    if not is_near_its_limit(facts.container):
        return Ending("succeeded")
    if account := find_kill([*(facts.stderr() or facts.stdout()), *facts.status_lines]):
        _, line = account.excerpt(secrets_of(facts.command, facts.environment))
        return Ending("succeeded", None, "child_kill", [line] if line else [], line)
    return Ending("succeeded", kind="child_kill" if facts.series_show_kill else None)


def _of_unsuccessful(recorded: Ending, facts: Facts) -> Ending:
    container = facts.container
    account = find_error([*facts.stderr(), *facts.status_lines], facts.stdout, container.exit_code)
    # A workflow runner's output tells of its steps' troubles, which are no cause of its own.
    if container.is_runner and account.cause and account.cause.kind != "allocation":
        account = account._replace(cause=None)
    ending = _decide(recorded, account, facts)
    lines, line = account.excerpt(secrets_of(facts.command, facts.environment))
    # What a program says as it ends well is no error, though its runner then finds fault.
    is_remark = container.exit_code == 0 and account.reason not in account.errors
    if is_remark or not _is_borne_out(account, ending):
        return ending._replace(error_lines=lines)
    return ending._replace(
        error_lines=lines,
        error_line=line,
        stated_need_bytes=account.stated_need_bytes() if ending.kind in MEMORY_KINDS else None,
        limit_option=account.cause.option if account.cause and ending.kind == "heap" else None,
    )


def _decide(recorded: Ending, account: Account, facts: Facts) -> Ending:
    container, written = facts.container, account.cause
    ended_unasked = recorded.outcome == "failed" or (
        recorded.outcome == "cancelled" and not facts.was_asked_to_stop
    )
    killed = reclassify_memory_kill(container) if facts.is_watched_to_its_end else None
    if written and written.outcome and recorded.outcome in ("failed", "cancelled"):
        return Ending(written.outcome, written.words, written.kind)
    if ended_unasked and killed:
        return killed
    if recorded.kind:
        return recorded
    if recorded.outcome == "failed":
        return _of_failure(account, facts)
    kind = _kind_behind_stop(written, facts)
    was_killed = ended_unasked and container.exit_code == KILLED_EXIT_CODE
    if not kind and recorded.outcome == "timed_out":
        kind = "time_limit"
    elif was_killed and kind in (None, *SIDE_EFFECTS):  # a kill leaves outputs missing or cut
        kind = "unexplained_kill"
    return recorded._replace(kind=kind)


def _is_borne_out(account: Account, ending: Ending) -> bool:
    """Whether the output's error is why it ended. One that was stopped may have survived any."""
    written = account.cause
    if written and (written.outcome or written.kind == ending.kind):
        return True
    if ending.kind in (*MEMORY_KINDS, "unexplained_kill"):
        return bool(written and written.kind in MEMORY_KINDS)
    return ending.outcome == "failed"


def _kind_behind_stop(written: Cause | None, facts: Facts) -> CauseKind | None:
    """What went wrong in a container that its scheduler stopped, if anything shows."""
    was_at_limit = is_near_its_limit(facts.container, AT_LIMIT_SHARE)
    if facts.series_show_kill or (written is KILL and was_at_limit):
        return "child_kill"
    if found := cause_of(facts.runner_error or ""):
        return found.kind
    return written.kind if written and written is not KILL and written.kind in EXHAUSTIONS else None


def _of_failure(account: Account, facts: Facts) -> Ending:
    """The ending of a failure that no scheduler explains."""
    container, retry, written = facts.container, facts.last_retry, account.cause
    exited = exit_in_words(container.exit_code)
    is_vague = (
        not written or not account.is_clear or written is KILL or written.kind in SIDE_EFFECTS
    )
    if is_vague and _was_stopped_at_time_limit(container):
        limit = duration(container.time_limit_seconds or 0)
        cause = f"it reached its time limit of {limit}, with {exited}"
        return Ending("timed_out", cause, "time_limit")
    if is_vague and retry and _needed_more(retry, container):
        had = in_mebibytes(container.ram_requested_bytes or 0)
        cause = f"{exited}, and a retry needed more than its {had}"
        return Ending("out_of_memory", cause, "memory_kill")
    if is_vague and container.exit_code in KILL_EXIT_CODES and _may_have_filled_memory(facts):
        cause = f"it was killed, most likely for memory: {exited}"
        return Ending("out_of_memory", cause, "memory_kill")
    found = _cause_of_failure(account, is_vague, facts)
    outcome: Outcome = "out_of_memory" if found.kind in MEMORY_KINDS else "failed"
    return Ending(outcome, f"{found.words}, with {exited}" if found.words else exited, found.kind)


def _cause_of_failure(account: Account, is_vague: bool, facts: Facts) -> Cause:
    container, written = facts.container, account.cause
    if (written is KILL and is_near_its_limit(container)) or (is_vague and facts.series_show_kill):
        limit = in_mebibytes(container.ram_requested_bytes or 0)
        return Cause("child_kill", f"a process in it was killed at its limit of {limit}")
    if container.exit_code == KILLED_EXIT_CODE and is_vague:
        return Cause("unexplained_kill", "")
    if written is KILL:
        return KILL._replace(kind="unexplained_kill")
    could_not_write = is_vague and account.tells_of_failed_write()
    if (could_not_write and facts.series_show_filling_disk) or (
        facts.series_show_full_disk and not written
    ):
        return Cause("disk_full", "the disk was full")
    return written or Cause(*cause_by_exit(container.exit_code))


def _was_stopped_at_time_limit(container: Container) -> bool:
    limit, seconds = container.time_limit_seconds, container.run_seconds
    was_stopped = container.exit_code is None or signal_of(container.exit_code) not in (
        None,
        *CRASHES,
    )
    return bool(was_stopped and limit and seconds and seconds >= _NEAR_TIME_LIMIT_SHARE * limit)


def _needed_more(retry: Container, failed: Container) -> bool:
    """Whether the retry succeeded, and used more memory than the failed attempt had."""
    had = failed.ram_requested_bytes
    needed = min(retry.memory_peak_bytes or 0, retry.ram_requested_bytes or 0)
    return retry.outcome == "succeeded" and bool(had and had < needed)


def _may_have_filled_memory(facts: Facts) -> bool:
    """Where no peak tells, a kill is for memory, unless a retry did easily with no more."""
    container, retry = facts.container, facts.last_retry
    if facts.is_watched_to_its_end or not container.ram_is_enforced:
        return False
    had = container.ram_requested_bytes
    if not had or not retry or retry.outcome != "succeeded":
        return True
    had_more = (retry.ram_requested_bytes or 0) > had
    return had_more or (retry.memory_peak_bytes or 0) >= NEAR_LIMIT_SHARE * had
