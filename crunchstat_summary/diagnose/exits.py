"""What an exit code says, whatever ran the command."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model.outcomes import CauseKind, Outcome

# As Linux numbers them, whatever machine reads the log.
_SIGNALS = dict(
    enumerate("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM".split(), 1)  # noqa: SIM905
) | {24: "XCPU", 25: "XFSZ"}
KILL_EXIT_CODES = (137, 247)  # a launcher in Python passes on its child's -9 as 247
CRASHES = ("SIGILL", "SIGTRAP", "SIGABRT", "SIGBUS", "SIGFPE", "SIGSEGV")
_CAUSES_BY_EXIT: dict[int | None, tuple[CauseKind, str]] = {
    None: ("other", "something outside it ended it"),
    124: ("time_limit", "it ran past a time limit of its own"),  # that of `timeout`
    126: ("permission", "a command could not be executed"),
    127: ("missing_command", "a command or library was not found"),
    132: ("wrong_processor", "it was built for another kind of processor"),  # SIGILL
    152: ("time_limit", "it ran past a time limit of its own"),  # SIGXCPU
}


class Ending(NamedTuple):
    """How a container ended. The fields are those of `Container`."""

    outcome: Outcome
    cause: str | None = None
    kind: CauseKind | None = None
    error_lines: Sequence[str] = ()
    error_line: str | None = None
    stated_need_bytes: int | None = None
    limit_option: str | None = None


def signal_of(exit_code: int | None) -> str | None:
    """The signal that an exit code over 128 stands for."""
    number = (exit_code or 0) - 128
    return f"SIG{_SIGNALS[number]}" if number in _SIGNALS else None


def exit_in_words(exit_code: int | None) -> str:
    """Such as `exit code 134 (SIGABRT)`."""
    if exit_code is None:
        return "no exit code"
    signal = signal_of(exit_code)
    return f"exit code {exit_code}" + (f" ({signal})" if signal else "")


def cause_by_exit(exit_code: int | None) -> tuple[CauseKind, str]:
    """The kind of failure and the words for it, where nothing but the exit code tells."""
    is_crash = signal_of(exit_code) in CRASHES
    return _CAUSES_BY_EXIT.get(exit_code, ("crash", "it crashed") if is_crash else ("other", ""))
