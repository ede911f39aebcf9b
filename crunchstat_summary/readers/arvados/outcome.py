"""How a container ended, and why."""

from typing import NamedTuple

from ...model.container import KILLED_EXIT_CODE, Outcome
from ...units import duration, percent, size
from .evidence import Evidence
from .statlog.lifecycle import is_stop_message

OUT_OF_MEMORY_SHARE = 0.9  # of the request; Arvados logs no message when the kernel kills
# As Linux numbers them, whatever machine reads the log.
_SIGNALS = dict(
    enumerate("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM".split(), 1)  # noqa: SIM905
) | {24: "XCPU", 25: "XFSZ"}


class Ending(NamedTuple):
    """How a container ended. The fields are those of `Container`."""

    outcome: Outcome
    cause: str | None = None
    signal: str | None = None


def ending_of(evidence: Evidence) -> Ending:
    number = (evidence.exit_code or 0) - 128
    signal = f"SIG{_SIGNALS[number]}" if number in _SIGNALS else None
    outcome, cause = _judge(evidence, signal)
    if outcome != "succeeded":
        error = evidence.record.error or evidence.lifecycle.error
        cause = "; ".join(dict.fromkeys(filter(None, [cause, error]))) or None
    return in_light_of_memory(
        Ending(outcome, cause, signal),
        evidence.exit_code,
        evidence.memory_peak("rss"),
        evidence.constraints.ram_bytes,
    )


def _judge(evidence: Evidence, signal: str | None) -> tuple[Outcome, str | None]:
    lifecycle, request, state = evidence.lifecycle, evidence.request, evidence.state
    if evidence.job:
        return _judge_job(evidence.job.endings, evidence.tasks or 1)
    if state == "Complete" and evidence.exit_code == 0:
        return "succeeded", None
    if state == "Running":
        return "running", None
    if state in ("Queued", "Locked") or (request.state and not evidence.uuid):
        if request.state == "Final":
            return "cancelled", "it never started"
        return "waiting", "held or cancelled (priority 0)" if request.is_held else None
    if lifecycle.preempted or evidence.record.preempted:
        return "preempted", "the cloud took its spot instance back"
    if lifecycle.timed_out:
        limit = evidence.constraints.time_limit_seconds
        of_limit = f" of {duration(limit)}" if limit else ""
        return "timed_out", f"it ran past its time limit{of_limit}"
    if lifecycle.stop_message or state == "Cancelled":
        never_ran = None if evidence.started_at else "it never started"
        return "cancelled", lifecycle.stop_message or never_ran
    if evidence.exit_code:
        return "failed", f"exit code {evidence.exit_code}" + (f" ({signal})" if signal else "")
    return "unknown", None


def _judge_job(endings: dict[int, str], tasks: int) -> tuple[Outcome, str | None]:
    if failed := sorted(task for task, ending in endings.items() if ending == "permanent"):
        return "failed", f"task {failed[0]} failed"
    has_succeeded = len(endings) >= tasks and set(endings.values()) == {"success"}
    return "succeeded" if has_succeeded else "unknown", None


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
    level = f"{size(peak)}, {percent(peak / request)} of its {size(request)}"
    return Ending("out_of_memory", f"killed (exit code {exit_code}) at {level}", ending.signal)
