"""What is particular to a recording, which is otherwise read as Arvados's log collections are.

`crunchstat-record` adds keys to `container.json`. Any of them may be missing.
"""

import posixpath
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..diagnose.facts import Facts
from ..model.container import Container
from ..model.lineage import InputFile, StepFiles
from ..model.outcomes import KILLED_EXIT_CODE
from ..model.traces import Traces
from ..units import duration, in_mebibytes, size
from ..untrusted import clean_output, secrets_of
from .values import amount, flag, mapping, text, whole

_INTERRUPTED_EXIT_CODE, _CLOSED_PIPE_EXIT_CODE = 130, 141
_LAST_LINES = 5  # in which a program that met a closed pipe says so


class Recording(Struct, frozen=True, kw_only=True):
    """The keys that only a recording has."""

    # Its place in a workflow
    id: str | None
    name: str | None
    step: str | None
    sample: str | None
    attempt: int | None
    engine: str | None
    workflow: str | None
    inputs: tuple[InputFile, ...] | None  # each in the collection of the job that made it, if any
    reused: bool
    runner_outcome: str | None  # a runner may judge it by more than its exit code
    runner_failure: str | None  # why the runner itself failed, in a record that is of no job
    # What the log has no line for
    cpu_wait_seconds: float | None
    most_written_bytes: int | None
    disk_growth_bytes: int | None  # from the lowest use before the peak, and not from the first
    address_space_limit_bytes: int | None
    ram_is_enforced: bool
    oom_kills: int | None
    reached_ram_limit: bool
    interrupted: bool
    output_closed: bool
    # What the figures leave out
    cpu_arrives_late: bool  # a child's CPU time showed only when the whole command had ended
    left_running: bool
    work_done_by: str | None  # a program, such as docker, that had the work done unrecorded
    work_unseen: str | None  # why, if the meter could tell


def parse_recording(record: Mapping[str, Any]) -> Recording | None:
    """The recorder's keys in a container's record, if it wrote that."""
    if record.get("recorded_by") != "crunchstat-record":
        return None
    return Recording(
        id=text(record.get("id")),
        name=_name(record.get("name")),
        step=_name(record.get("step")),
        sample=_name(record.get("sample")),
        attempt=whole(record.get("attempt")),
        engine=text(record.get("engine")),
        workflow=_name(record.get("workflow")),
        inputs=_inputs(record.get("inputs")),
        reused=flag(record.get("reused")),
        runner_outcome=text(record.get("runner_outcome")),
        runner_failure=text(record.get("runner_failure")),
        cpu_wait_seconds=amount(record.get("cpu_wait_seconds")),
        most_written_bytes=whole(record.get("most_written_bytes")),
        disk_growth_bytes=whole(record.get("disk_growth_bytes")),
        address_space_limit_bytes=whole(record.get("address_space_limit_bytes")),
        ram_is_enforced=flag(record.get("ram_is_enforced")),
        oom_kills=whole(record.get("oom_kills")),
        reached_ram_limit=flag(record.get("reached_ram_limit")),
        interrupted=flag(record.get("interrupted")),
        output_closed=flag(record.get("output_closed")),
        cpu_arrives_late=flag(record.get("cpu_arrives_late")),
        left_running=flag(record.get("left_running")),
        work_done_by=text(record.get("work_done_by")),
        work_unseen=text(record.get("work_unseen")),
    )


def _name(value: object) -> str | None:
    """As it was given, since names are grouped before they are redacted."""
    return value if isinstance(value, str) and value.strip() else None


def _inputs(files: object) -> tuple[InputFile, ...] | None:
    if not isinstance(files, list):
        return None
    return tuple(
        InputFile(
            _name(file.get("made_by")) or "", _name(file.get("path")) or "", whole(file.get("size"))
        )
        for file in map(mapping, files)
    )


def as_recorded(facts: Facts, recording: Recording) -> Facts:
    """Correct a container that was read as Arvados's, and give the facts that go with that."""
    container = facts.container
    container.engine = recording.engine or "command"
    if facts.command:
        container.command = clean_output(shlex.join(facts.command), secrets_of(facts.command, {}))
    _place(container, recording)
    _correct_figures(container, recording)
    if omissions := list(_omissions(recording)):
        container.partial, container.warnings = True, [*omissions, *container.warnings]
    _follow_runner(container, recording)
    if recording.oom_kills:
        _explain_kill(container, recording)
    elif container.outcome == "failed" and not container.cause_kind:
        _explain_failure(facts, recording)
    limit = recording.address_space_limit_bytes if container.outcome == "failed" else None
    return replace(
        facts,
        runner_error=f"`ulimit -v` held it to {size(limit)}" if limit else None,
        was_asked_to_stop=True,
        # Where the kernel counted its kills, none is inferred from the peak.
        is_watched_to_its_end=recording.oom_kills is None,
        series_show_kill=bool(recording.oom_kills),
    )


def _place(container: Container, recording: Recording) -> None:
    if recording.step:
        container.name, container.step = recording.name or recording.step, recording.step
        container.step_is_given, container.sample = True, recording.sample
        container.uuid, container.attempt = recording.id, recording.attempt or 1
    if recording.inputs is not None:
        container.files = StepFiles(recording.inputs, {container.name}, recording.sample)
        container.requested_at, container.reused = container.queued_at, recording.reused
    if recording.workflow:  # a runner gives each run a folder, which holds those of its jobs
        container.workflow = container.workflow_id = recording.workflow
        container.run = posixpath.dirname(container.location or "") or container.run


def _correct_figures(container: Container, recording: Recording) -> None:
    container.measured_to_exit = container.exit_code is not None
    container.cpu_wait_seconds = recording.cpu_wait_seconds
    container.address_space_limit_bytes = recording.address_space_limit_bytes
    container.ram_is_enforced = recording.ram_is_enforced
    container.memory_includes_cache, container.paging = False, None
    container.memory_floor_bytes = container.memory_peak_bytes
    container.disk_growth_bytes = recording.disk_growth_bytes or container.disk_growth_bytes
    if container.disk_growth_bytes and recording.most_written_bytes is not None:
        container.disk_growth_bytes = min(container.disk_growth_bytes, recording.most_written_bytes)
    if recording.work_done_by or recording.cpu_arrives_late:  # it only seems to be idle
        container.stalled_since = container.stalled_seconds = None
    if recording.cpu_arrives_late:
        container.cpu_profile, container.cpu_peak_cores = [], None
        traces = container.traces or Traces({})
        container.traces = Traces({name: traces[name] for name in traces if name != "cpu"})


def _omissions(recording: Recording) -> Iterator[str]:
    """Why the figures don't cover all of the command's work."""
    if recording.work_unseen:
        yield recording.work_unseen
    elif recording.work_done_by:
        yield (
            f"{recording.work_done_by} had the work done elsewhere, so these figures leave it out: "
            "run crunchstat-record inside the container or the job"
        )
    elif recording.left_running:
        yield "it left a process running, so these figures leave out the rest of that one's work"


def _follow_runner(container: Container, recording: Recording) -> None:
    if recording.runner_failure:  # whatever it says, no step's request can cure it
        container.outcome, container.cause_kind = "failed", "other"
        container.cause = clean_output(recording.runner_failure, []).rstrip(".")
    elif recording.runner_outcome == "succeeded":
        container.outcome = "succeeded"
    elif recording.runner_outcome == "timed_out":
        limit = duration(container.time_limit_seconds or 0)
        container.outcome, container.cause = "timed_out", f"it ran past its time limit of {limit}"
    elif recording.runner_outcome == "failed" and not container.exit_code:
        container.outcome, container.cause_kind = "failed", "other"
        container.cause = (
            "it never started"
            if container.exit_code is None
            else "it exited with 0, but the runner failed it, as for a missing output"
        )


def _explain_kill(container: Container, recording: Recording) -> None:
    """The kernel killed a process in it for memory."""
    is_own = container.exit_code == KILLED_EXIT_CODE
    kill = f"the kernel killed {'it' if is_own else 'a process in it'}"
    limit = container.ram_requested_bytes if recording.ram_is_enforced else None
    if container.outcome != "failed":
        container.cause_kind = "child_kill"
    elif limit and not recording.reached_ram_limit:  # a higher limit would be no cure
        container.cause = f"the machine ran out of memory, and {kill} below its limit"
        container.cause_kind = "other"
    else:
        where = f"at its limit of {in_mebibytes(limit)}" if limit else "for lack of memory"
        container.outcome, container.cause = "out_of_memory", f"{kill} {where}"
        container.cause_kind = "memory_kill" if is_own else "child_kill"


def _explain_failure(facts: Facts, recording: Recording) -> None:
    """Put on record what the recorder saw of its end. The diagnosis works out the rest."""
    container = facts.container
    if recording.interrupted or container.exit_code == _INTERRUPTED_EXIT_CODE:
        container.outcome, container.cause = "cancelled", "it was interrupted, as by Ctrl-C"
    elif recording.output_closed and _met_a_closed_pipe(facts):
        container.outcome, container.cause = "cancelled", "the reader of its output had closed it"
    elif recording.oom_kills == 0 and container.exit_code == KILLED_EXIT_CODE:
        container.cause = f"it was killed (exit code {KILLED_EXIT_CODE}), but not for memory"
        container.cause_kind = "other"


def _met_a_closed_pipe(facts: Facts) -> bool:
    last_words = " ".join(facts.stderr()[-_LAST_LINES:]).lower()
    return facts.container.exit_code == _CLOSED_PIPE_EXIT_CODE or "broken pipe" in last_words
