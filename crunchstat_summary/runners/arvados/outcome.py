"""How a container ended, and why."""

import re

from ...diagnose.causes import CAUSES, KILL, Cause, find_cause
from ...diagnose.excerpts import excerpt, lines_of
from ...diagnose.exits import OUT_OF_MEMORY_SHARE, Ending, cause_by_exit, exit_in_words
from ...model.container import KILLED_EXIT_CODE, MEMORY_KINDS, UNSUCCESSFUL, CauseKind
from ...units import duration, in_mebibytes, percent
from . import symptoms
from .evidence import Evidence
from .statlog.lifecycle import is_stop_message

_FULL_DISK_SHARE = 0.995
# What a killed process leaves for the others to trip over.
_SIDE_EFFECTS: tuple[CauseKind, ...] = ("bad_input", "crash", "missing_file")
# A runner repeats the logs of its failed steps, whose secrets its own record doesn't know.
_QUOTED_STEP = re.compile(r"\s+\d{4}-\d\d-\d\dT|\s{2,}")


def ending_of(evidence: Evidence) -> Ending:
    ending = _as_recorded(evidence)
    if ending.outcome == "succeeded":
        return _success(evidence)
    if ending.outcome in UNSUCCESSFUL and ending.outcome != "preempted" and not evidence.job:
        ending = _diagnosed(ending, evidence)
    is_own_text = evidence.constraints.is_runner  # which belongs among the error lines
    error = (None if is_own_text else evidence.record.error) or evidence.lifecycle.error
    if error and ending.kind != "memory_kill":
        return ending._replace(cause="; ".join(dict.fromkeys(filter(None, [ending.cause, error]))))
    return ending


def _as_recorded(evidence: Evidence) -> Ending:
    """The outcome that Arvados's own records and messages give."""
    lifecycle, request, state = evidence.lifecycle, evidence.request, evidence.state
    if evidence.job:
        return _of_job(evidence.job.endings, evidence.tasks or 1)
    if state == "Complete" and evidence.exit_code == 0:
        return Ending("succeeded")
    if state == "Running":
        return Ending("running")
    if state in ("Queued", "Locked") or (request.state and not evidence.uuid):
        if request.state == "Final":
            return Ending("cancelled", "it never started")
        return Ending("waiting", "held or cancelled (priority 0)" if request.is_held else None)
    if lifecycle.preempted or evidence.record.preempted:
        return Ending("preempted", "the cloud took its spot instance back")
    if lifecycle.timed_out:
        limit = evidence.constraints.time_limit_seconds
        of_limit = f" of {duration(limit)}" if limit else ""
        return Ending("timed_out", f"it ran past its time limit{of_limit}")
    if lifecycle.stop_message or state == "Cancelled":
        never_ran = None if evidence.started_at else "it never started"
        return Ending("cancelled", lifecycle.stop_message or never_ran)
    if evidence.exit_code:
        return Ending("failed", exit_in_words(evidence.exit_code))
    return Ending("unknown")


def _of_job(endings: dict[int, str], tasks: int) -> Ending:
    if failed := sorted(task for task, ending in endings.items() if ending == "permanent"):
        return Ending("failed", f"task {failed[0]} failed", "other")
    has_succeeded = len(endings) >= tasks and set(endings.values()) == {"success"}
    return Ending("succeeded" if has_succeeded else "unknown")


def _success(evidence: Evidence) -> Ending:
    """A success, with any sign that a process in it was killed at the memory limit."""
    if not symptoms.has_reached_limit(evidence, OUT_OF_MEMORY_SHARE):
        return Ending("succeeded")
    lines = _output(evidence)
    if found := find_cause(lines, [KILL]):
        quoted = excerpt(lines, found[1], evidence.record.secrets)[-1:]
        return Ending("succeeded", kind="child_kill", error_lines=quoted)
    return Ending("succeeded", kind="child_kill" if symptoms.shows_kill(evidence) else None)


def _output(evidence: Evidence) -> list[str]:
    """The end of its standard error, else of its standard output, and its recorded status."""
    tails = (evidence.outputs.get(name) for name in ("stderr.txt", "stdout.txt"))
    lines = next(filter(None, map(lines_of, filter(None, tails))), [])
    status = evidence.record.error_report
    if evidence.constraints.is_runner:
        return [line for line in lines if not _QUOTED_STEP.match(line)] + list(status[:1])
    return [*lines, *status]


def _diagnosed(ending: Ending, evidence: Evidence) -> Ending:
    """The ending of a container that didn't succeed, with what its output and series add."""
    lines = _output(evidence)
    # A runner's output tells of its steps' troubles, which are no cause of its own.
    known = (
        [one for one in CAUSES if one.kind == "allocation"]
        if evidence.constraints.is_runner
        else CAUSES
    )
    written, key = find_cause(lines, known) or (None, None)
    ending = ending._replace(error_lines=excerpt(lines, key, evidence.record.secrets))
    peak, request = evidence.memory_peak("rss"), evidence.constraints.ram_bytes
    if (killed := in_light_of_memory(ending, evidence.exit_code, peak, request)) != ending:
        return killed
    if ending.outcome != "failed":
        return ending._replace(kind=_kind_behind_stop(ending, written, evidence))
    cause = _cause_of_failure(written, evidence)
    return ending._replace(
        outcome="out_of_memory" if cause.kind in MEMORY_KINDS else "failed",
        cause=f"{cause.words}, with {ending.cause}" if cause.words else ending.cause,
        kind=cause.kind,
    )


def _kind_behind_stop(
    ending: Ending, written: Cause | None, evidence: Evidence
) -> CauseKind | None:
    """What went wrong in a container that Arvados stopped, if anything shows."""
    if "arv-mount" in f"{ending.cause} {evidence.lifecycle.error}":
        return "keep"
    if symptoms.shows_kill(evidence) or (written is KILL and symptoms.has_reached_limit(evidence)):
        return "child_kill"
    if found := find_cause([evidence.lifecycle.error or ""]):
        return found[0].kind
    is_fatal = written and written is not KILL and not written.is_often_harmless
    return written.kind if written and is_fatal else None


def _cause_of_failure(written: Cause | None, evidence: Evidence) -> Cause:
    """The cause of a non-zero exit. `written` is the one that its output shows, if any."""
    is_near_limit = symptoms.has_reached_limit(evidence, OUT_OF_MEMORY_SHARE)
    is_vague = not written or written is KILL or written.kind in _SIDE_EFFECTS
    if (written is KILL and is_near_limit) or (is_vague and symptoms.shows_kill(evidence)):
        limit = in_mebibytes(evidence.constraints.ram_bytes or 0)
        return Cause("child_kill", f"a process in it was killed at its limit of {limit}")
    if evidence.exit_code == KILLED_EXIT_CODE and is_vague:
        return Cause("unexplained_kill", "")
    if written:
        return written._replace(kind="unexplained_kill") if written is KILL else written
    disk = evidence.stats.traces.get("disk")
    if disk and disk.columns["disk_used_ratio"][-1] >= _FULL_DISK_SHARE:
        return Cause("disk_full", "the disk was full")
    return Cause(*cause_by_exit(evidence.exit_code))


def in_light_of_memory(
    ending: Ending, exit_code: int | None, peak: int | None, request: int | None
) -> Ending:
    """Out of memory, if it was killed near its request and nobody had asked for that."""
    # crunch-run also says Cancelled when it fails to save what a killed command left behind.
    ended_unasked = ending.outcome == "failed" or (
        ending.outcome == "cancelled" and not is_stop_message(ending.cause or "")
    )
    is_killed = ended_unasked and exit_code == KILLED_EXIT_CODE
    if not (is_killed and peak and request and peak >= OUT_OF_MEMORY_SHARE * request):
        return ending
    level = f"{percent(peak / request)} of its {in_mebibytes(request)}"
    cause = f"killed (exit code {exit_code}) at {level}"
    return ending._replace(outcome="out_of_memory", cause=cause, kind="memory_kill")
