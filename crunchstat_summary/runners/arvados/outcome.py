"""What Arvados's records and logs say of how a container ended."""

import re
from functools import partial

from ...diagnose.exits import Ending
from ...diagnose.facts import Facts
from ...model.container import Container
from ...units import duration
from ..recording import as_recorded
from . import symptoms
from .evidence import Evidence
from .statlog.lifecycle import is_stop_message

# A runner repeats the logs of its failed steps, whose secrets its own record doesn't know.
_QUOTED_STEP = r"\s+\d{4}-\d\d-\d\dT|\s{2,}"


def recorded_ending(evidence: Evidence) -> Ending:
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
        cause = lifecycle.stop_message or (None if evidence.started_at else "it never started")
        has_lost_its_mount = "arv-mount" in f"{cause} {lifecycle.error}"
        return Ending("cancelled", cause, "keep" if has_lost_its_mount else None)
    return Ending("failed" if evidence.exit_code else "unknown")


def _of_job(endings: dict[int, str], tasks: int) -> Ending:
    if failed := sorted(task for task, ending in endings.items() if ending == "permanent"):
        return Ending("failed", f"task {failed[0]} failed", "other")
    has_succeeded = len(endings) >= tasks and set(endings.values()) == {"success"}
    return Ending("succeeded" if has_succeeded else "unknown")


def facts_of(container: Container, evidence: Evidence) -> Facts:
    """What the diagnosis needs beside the container's figures."""
    record, is_runner = evidence.record, container.is_runner
    facts = Facts(
        container=container,
        stderr=partial(_output, evidence, "stderr.txt"),
        stdout=partial(_output, evidence, "stdout.txt"),
        # A runner's status is its own text, which belongs among the error lines and not the cause.
        status_lines=record.error_report[:1] if is_runner else record.error_report,
        runner_error=(None if is_runner else record.error) or evidence.lifecycle.error,
        command=record.command or evidence.request.command,
        environment=record.environment or evidence.request.environment,
        # crunch-run also says Cancelled when it fails to save what a killed command left behind.
        was_asked_to_stop=is_stop_message(container.cause or ""),
        is_watched_to_its_end=True,
        series_show_kill=symptoms.shows_kill(container, evidence),
        series_show_full_disk=symptoms.ends_with_full_disk(evidence),
        series_show_filling_disk=symptoms.ends_with_filling_disk(evidence),
    )
    return as_recorded(facts, record.recording) if record.recording else facts


def _output(evidence: Evidence, file_name: str) -> list[str]:
    from ...diagnose.excerpts import lines_of

    read_tail = evidence.outputs.get(file_name)
    lines = lines_of(read_tail) if read_tail else []
    if evidence.constraints.is_runner:
        return [line for line in lines if not re.match(_QUOTED_STEP, line)]
    return lines
