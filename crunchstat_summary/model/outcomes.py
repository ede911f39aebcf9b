"""How a container can end, and the kinds of cause that a failure can have."""

from typing import Literal

Outcome = Literal[
    "succeeded",
    "failed",
    "out_of_memory",
    "preempted",
    "timed_out",
    "cancelled",
    "running",
    "waiting",
    "unknown",
]
CauseKind = Literal[
    "memory_kill",  # the kernel killed the command at its limit
    "child_kill",  # or a process that the command had started, whatever the exit code
    "allocation",
    "heap",  # a runtime's or a program's own limit, which `limit_option` sets
    "disk_full",
    "missing_command",
    "missing_file",
    "bad_input",
    "crash",
    "keep",
    "bad_option",
    "permission",
    "open_files",
    "threads",
    "network",
    "gpu_memory",
    "shared_memory",
    "wrong_processor",  # an illegal instruction, or a build for another architecture
    "image",
    "time_limit",
    "unexplained_kill",
    "other",
]
FAILURES: frozenset[Outcome] = frozenset({"failed", "out_of_memory", "timed_out"})
UNSUCCESSFUL: frozenset[Outcome] = FAILURES | {"preempted", "cancelled"}
UNFINISHED: frozenset[Outcome] = frozenset({"running", "waiting"})
MEMORY_KINDS: frozenset[CauseKind] = frozenset({"memory_kill", "child_kill", "allocation", "heap"})
KILLED_EXIT_CODE = 137


def outcome_in_words(outcome: str) -> str:
    """An outcome or a kind of cause as people read it."""
    return outcome.replace("_", " ")
