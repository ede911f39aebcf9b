"""What Slurm recorded of how a job ended. The diagnosis adds what its output shows."""

import re

from ...diagnose.exits import Ending
from ...diagnose.facts import ReadLines
from ...model.limits import AT_LIMIT_SHARE
from ...model.outcomes import KILLED_EXIT_CODE
from ...units import MIB, duration, in_mebibytes
from .jobs import Job, JobStep

_SIGKILL, _SIGSEGV, _LAST_SIGNAL = 9, 11, 64
_NODE_FAILED = Ending("failed", "its node failed", "other")
# By the first nine letters of the state, which is what the usual width of its column leaves.
_ENDINGS = {
    "COMPLETED": Ending("succeeded"),
    "FAILED": Ending("failed"),
    "SPECIAL_E": Ending("failed"),
    "CANCELLED": Ending("cancelled", "it was cancelled"),
    "DEADLINE": Ending("cancelled", "it couldn't end before its deadline"),
    "REVOKED": Ending("cancelled", "another cluster took it over"),
    "PREEMPTED": Ending("preempted", "its nodes were taken for another job"),
    "REQUEUED": Ending("preempted", "it was requeued"),
    "RESIZING": Ending("preempted", "it went on at another size"),
    "NODE_FAIL": _NODE_FAILED,
    "BOOT_FAIL": _NODE_FAILED,
    **dict.fromkeys(["RUNNING", "SUSPENDED", "COMPLETIN", "CONFIGURI"], Ending("running")),
    **dict.fromkeys(["PENDING", "REQUEUE_H"], Ending("waiting")),
}
# What a shell writes when a signal ends its command.
_SHELLS_WORDS = {
    4: "Illegal instruction",
    6: "Aborted",
    7: "Bus error",
    8: "Floating point exception",
    _SIGKILL: "Killed",
    _SIGSEGV: "Segmentation fault",
    15: "Terminated",
}
_LAST_LINES = 20
_IDLE_STEP_BYTES = 16 * MIB


def recorded_ending(job: Job) -> Ending:
    """What the states of the job and of its steps say."""
    state = job.state[:9]
    starved = next((step for step in job.steps if _ran_out_of_memory(step, job)), None)
    if state == "OUT_OF_ME" or (starved and state == "FAILED"):
        return Ending("out_of_memory", _killed_in_words(job, starved), "memory_kill")
    if state == "TIMEOUT":
        limit = f" of {duration(job.time_limit)}" if job.time_limit else ""
        ending = Ending("timed_out", f"it reached its time limit{limit}")
    elif state in _ENDINGS:
        ending = _ENDINGS[state]
    else:
        ending = Ending("failed" if any(job.exit_status or ()) else "unknown")
    if starved and ending.outcome == "cancelled" and starved.id == "batch":
        return Ending("out_of_memory", _killed_in_words(job, starved), "memory_kill")
    if starved and ending.outcome in ("succeeded", "timed_out"):
        cause = ending.cause or _killed_in_words(job, starved)
        return Ending(ending.outcome, cause, "child_kill")
    if ending.outcome == "succeeded" and (killed := next(filter(_was_killed, job.steps), None)):
        return Ending("succeeded", f"its step {job.id}.{killed.id} was killed", "unexplained_kill")
    return ending


def _was_killed(step: JobStep) -> bool:
    """A step that outlives its script is cancelled by nobody, and Slurm's own kills are root's."""
    return step.exit_status == (0, _SIGKILL) and step.state in ("FAILED", "CANCELLED BY 0")


def _ran_out_of_memory(step: JobStep, job: Job) -> bool:
    """Where Slurm polls for memory and has no cgroups, it only cancels what it finds too large."""
    if step.state.startswith("OUT_OF_ME"):
        # Some versions say so of a step that only waits for stray processes, and never held any.
        held = step.largest_task
        return not (step.id == "extern" and held and held.amount < _IDLE_STEP_BYTES)
    if step.exit_status != (0, _SIGKILL):
        return False
    peak, limit = step.all_tasks or step.largest_task, step.ram_bytes or job.ram_bytes
    share = AT_LIMIT_SHARE if job.state == "FAILED" else 1  # the page cache stays just below it
    return bool(peak and limit and peak.amount > share * limit)


def own_limit_bytes(job: Job) -> int | None:
    """The limit at which a step was killed, if `srun` gave it less than its job had."""
    starved = (step for step in job.steps if _ran_out_of_memory(step, job) and not step.is_wrapper)
    limits = (step.ram_bytes for step in starved if (job.nodes or 1) == 1)
    return next((limit for limit in limits if limit and limit < (job.ram_bytes or 0)), None)


def _killed_in_words(job: Job, step: JobStep | None) -> str:
    who = f"its step {job.id}.{step.id}" if step and not step.is_wrapper else "it"
    if own_limit := own_limit_bytes(job):
        return f"Slurm killed {who} at the {in_mebibytes(own_limit)} that srun asked for"
    if job.state == "COMPLETED" and who == "it":
        who = "a process in it"
    limit = f" of {in_mebibytes(job.ram_bytes)}" if job.ram_bytes else ""
    return f"Slurm killed {who} at its memory limit{limit}"


def exit_code_of(job: Job, ending: Ending) -> int | None:
    """The code as a shell would give it. A job that was stopped shows `0:0`, and has none."""
    if not job.exit_status or ending.outcome in ("running", "waiting"):
        return None
    code, signal = job.exit_status
    if 0 < signal <= _LAST_SIGNAL:
        return 128 + signal
    return code or (0 if ending.outcome == "succeeded" else None)


def restored_exit_code(code: int, read_output: ReadLines) -> tuple[int, str | None]:
    """The exit code with the 128 that Slurm takes off before 25.11, and any doubt about that."""
    if code not in _SHELLS_WORDS:
        return code, None
    output = read_output()
    if re.search(rf"(?:\d|:) {_SHELLS_WORDS[code]}\b", "\n".join(output[-_LAST_LINES:])):
        return 128 + code, None
    if 128 + code == KILLED_EXIT_CODE or (code == _SIGSEGV and not output):
        return 128 + code, f"Slurm shows {code} for that, as it does for a true {code}"
    return code, None
