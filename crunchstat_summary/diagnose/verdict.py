"""The one decision on how a container ended, and why."""

from ..model.container import (
    KILLED_EXIT_CODE,
    MEMORY_KINDS,
    UNSUCCESSFUL,
    CauseKind,
    Container,
    Outcome,
)
from ..model.limits import AT_LIMIT_SHARE, NEAR_LIMIT_SHARE
from ..units import duration, in_mebibytes
from ..untrusted import secrets_of
from .causes import CAUSES, KILL, Cause, find_cause
from .excerpts import excerpt
from .exits import KILL_EXIT_CODES, Ending, cause_by_exit, exit_in_words, signal_of
from .facts import Facts
from .limits import is_near_its_limit, reclassify_memory_kill

_NEAR_TIME_LIMIT_SHARE = 0.98
# What a killed process leaves for the others to trip over.
_SIDE_EFFECTS: tuple[CauseKind, ...] = ("bad_input", "crash", "missing_file")


def verdict(facts: Facts) -> Ending:
    """The scheduler's ending, with what the output, the series and a retry add to it."""
    container = facts.container
    ending = Ending(container.outcome, container.cause, container.cause_kind)
    if ending.outcome == "succeeded":
        return _of_success(facts)
    if ending.outcome in UNSUCCESSFUL and ending.outcome != "preempted":
        ending = _of_unsuccessful(ending, facts)
    if facts.runner_error and ending.kind != "memory_kill":
        causes = dict.fromkeys(filter(None, [ending.cause, facts.runner_error]))
        return ending._replace(cause="; ".join(causes))
    return ending


def _output(facts: Facts) -> list[str]:
    """The end of its standard error, else of its standard output, and its recorded status."""
    return [*(facts.stderr() or facts.stdout()), *facts.status_lines]


def _quoted(lines: list[str], key: int | None, facts: Facts) -> list[str]:
    return excerpt(lines, key, secrets_of(facts.command, facts.environment))


def _of_success(facts: Facts) -> Ending:
    """A success, with any sign that a process in it was killed at the memory limit."""
    if not is_near_its_limit(facts.container):
        return Ending("succeeded")
    lines = _output(facts)
    if found := find_cause(lines, [KILL]):
        quoted = _quoted(lines, found[1], facts)[-1:]
        return Ending("succeeded", kind="child_kill", error_lines=quoted)
    return Ending("succeeded", kind="child_kill" if facts.series_show_kill else None)


def _of_unsuccessful(recorded: Ending, facts: Facts) -> Ending:
    container, lines = facts.container, _output(facts)
    # A workflow runner's output tells of its steps' troubles, which are no cause of its own.
    possible = [cause for cause in CAUSES if cause.kind == "allocation" or not container.is_runner]
    written, key = find_cause(lines, possible) or (None, None)

    ended_unasked = recorded.outcome == "failed" or (
        recorded.outcome == "cancelled" and not facts.was_asked_to_stop
    )
    if (
        ended_unasked
        and facts.is_watched_to_its_end
        and (killed := reclassify_memory_kill(container))
    ):
        ending = killed
    elif recorded.kind:
        ending = recorded
    elif recorded.outcome == "failed":
        ending = _of_failure(written, facts)
    else:
        was_killed = ended_unasked and container.exit_code == KILLED_EXIT_CODE
        kind = _kind_behind_stop(written, facts) or ("unexplained_kill" if was_killed else None)
        ending = recorded._replace(kind=kind)
    return ending._replace(error_lines=_quoted(lines, key, facts))


def _kind_behind_stop(written: Cause | None, facts: Facts) -> CauseKind | None:
    """What went wrong in a container that its scheduler stopped, if anything shows."""
    was_at_limit = is_near_its_limit(facts.container, AT_LIMIT_SHARE)
    if facts.series_show_kill or (written is KILL and was_at_limit):
        return "child_kill"
    if found := find_cause([facts.runner_error or ""]):
        return found[0].kind
    is_fatal = written and written is not KILL and not written.is_often_harmless
    return written.kind if written and is_fatal else None


def _of_failure(written: Cause | None, facts: Facts) -> Ending:
    """The ending of a failure that no scheduler explains. `written` is what its output shows."""
    container, retry = facts.container, facts.last_retry
    exited = exit_in_words(container.exit_code)
    is_vague = not written or written is KILL or written.kind in _SIDE_EFFECTS
    if is_vague and _was_stopped_at_time_limit(container):
        limit = duration(container.time_limit_seconds or 0)
        return Ending("timed_out", f"it reached its time limit of {limit}, with {exited}")
    if is_vague and retry and _needed_more(retry, container):
        had = in_mebibytes(container.ram_requested_bytes or 0)
        cause = f"{exited}, and a retry needed more than its {had}"
        return Ending("out_of_memory", cause, "memory_kill")
    if is_vague and container.exit_code in KILL_EXIT_CODES and _may_have_filled_memory(facts):
        cause = f"it was killed, most likely for memory: {exited}"
        return Ending("out_of_memory", cause, "memory_kill")
    found = _cause_of_failure(written, is_vague, facts)
    outcome: Outcome = "out_of_memory" if found.kind in MEMORY_KINDS else "failed"
    return Ending(outcome, f"{found.words}, with {exited}" if found.words else exited, found.kind)


def _cause_of_failure(written: Cause | None, is_vague: bool, facts: Facts) -> Cause:
    container = facts.container
    if (written is KILL and is_near_its_limit(container)) or (is_vague and facts.series_show_kill):
        limit = in_mebibytes(container.ram_requested_bytes or 0)
        return Cause("child_kill", f"a process in it was killed at its limit of {limit}")
    if container.exit_code == KILLED_EXIT_CODE and is_vague:
        return Cause("unexplained_kill", "")
    if written:
        return written._replace(kind="unexplained_kill") if written is KILL else written
    if facts.series_show_full_disk:
        return Cause("disk_full", "the disk was full")
    return Cause(*cause_by_exit(container.exit_code))


def _was_stopped_at_time_limit(container: Container) -> bool:
    limit, seconds, exit_code = (
        container.time_limit_seconds,
        container.run_seconds,
        container.exit_code,
    )
    was_stopped = exit_code is None or (
        signal_of(exit_code) and cause_by_exit(exit_code)[0] != "crash"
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
