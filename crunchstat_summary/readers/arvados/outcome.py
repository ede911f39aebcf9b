"""How a container ended, and why."""

from ...model.container import KILLED_EXIT_CODE, Container, Outcome
from ...units import duration, percent, size
from .evidence import Evidence
from .statlog.lifecycle import is_stop_message

OUT_OF_MEMORY_SHARE = 0.9  # of the request; Arvados logs no message when the kernel kills
# As Linux numbers them, whatever machine reads the log.
_SIGNALS = dict(
    enumerate("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM".split(), 1)  # noqa: SIM905
) | {24: "XCPU", 25: "XFSZ"}


def add_outcome(container: Container, evidence: Evidence) -> None:
    record, lifecycle = evidence.record, evidence.lifecycle
    container.state = record.state or lifecycle.state
    code = container.exit_code = (
        lifecycle.exit_code if record.exit_code is None else record.exit_code
    )
    if code is not None and code - 128 in _SIGNALS:
        container.signal = f"SIG{_SIGNALS[code - 128]}"
    container.outcome, cause = _judge(container, evidence)
    if container.outcome != "succeeded":
        causes = dict.fromkeys(filter(None, [cause, record.error or lifecycle.error]))
        container.cause = "; ".join(causes) or None
    recognize_out_of_memory(container)


def _judge(container: Container, evidence: Evidence) -> tuple[Outcome, str | None]:
    lifecycle, request, state = evidence.lifecycle, evidence.request, container.state
    if evidence.job:
        return _judge_job(container, evidence.job.endings)
    if state == "Complete" and container.exit_code == 0:
        return "succeeded", None
    if state == "Running":
        return "running", None
    if state in ("Queued", "Locked") or (request.state and not container.uuid):
        if request.state == "Final":
            return "cancelled", "it never started"
        return "waiting", "held or cancelled (priority 0)" if request.is_held else None
    if lifecycle.preempted or evidence.record.preempted:
        return "preempted", "the cloud took its spot instance back"
    if lifecycle.timed_out:
        limit = container.time_limit_seconds
        return "timed_out", "it ran past its time limit" + (
            f" of {duration(limit)}" if limit else ""
        )
    if lifecycle.stop_message or state == "Cancelled":
        never_ran = None if container.started_at else "it never started"
        return "cancelled", lifecycle.stop_message or never_ran
    if container.exit_code:
        signal = f" ({container.signal})" if container.signal else ""
        return "failed", f"exit code {container.exit_code}{signal}"
    return "unknown", None


def _judge_job(container: Container, endings: dict[int, str]) -> tuple[Outcome, str | None]:
    if failed := sorted(task for task, ending in endings.items() if ending == "permanent"):
        return "failed", f"task {failed[0]} failed"
    all_ended = len(endings) >= (container.tasks or 1)
    return "succeeded" if all_ended and set(endings.values()) == {"success"} else "unknown", None


def recognize_out_of_memory(container: Container) -> None:
    """Exit 137 with no stop message, and a peak near the request."""
    peak, request = container.memory_peak_bytes, container.ram_requested_bytes
    # crunch-run also says Cancelled when it fails to save what a killed command left behind.
    ended_unasked = container.outcome == "failed" or (
        container.outcome == "cancelled" and not is_stop_message(container.cause or "")
    )
    is_killed = ended_unasked and container.exit_code == KILLED_EXIT_CODE
    if is_killed and peak and request and peak >= OUT_OF_MEMORY_SHARE * request:
        container.outcome = "out_of_memory"
        container.cause = (
            f"killed (exit code {KILLED_EXIT_CODE}) at {size(peak)}, "
            f"{percent(peak / request)} of its {size(request)}"
        )
