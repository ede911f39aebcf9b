"""What a failed program's output tells: the error that ended it first, and then that error's kind.

A wrong cause is worse than none, so an error that the program may have survived gives no cause.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..model.container import MEMORY_KINDS
from ..untrusted import clean_output
from . import phrases
from .blame import CLOSE, EXHAUSTIONS, ending_error, is_minor
from .causes import KILL, SUBJECTS, Cause, cause_of
from .messages import Message, Reading, Standing
from .schedulers import find_scheduler_verdict
from .stated_sizes import stated_need

_LINES_AROUND, _LAST_LINES = 2, 4  # so that an excerpt has at most 12


class Account(NamedTuple):
    """What an output tells of a failure. The numbers are those of its `lines`."""

    lines: Sequence[str] = ()
    reason: int | None = None  # the line that says why it failed
    errors: Sequence[int] = ()  # every line that tells of an error
    cause: Cause | None = None
    is_clear: bool = False  # whether the reason is more than an effect, an echo or a guess

    def stated_need_bytes(self) -> int | None:
        """The memory that the error says was needed. A GPU's is no RAM, and is left out."""
        if self.reason is None or not self.cause or self.cause.kind not in MEMORY_KINDS:
            return None
        near = self.lines[max(self.reason - _LINES_AROUND, 0) : self.reason + _LINES_AROUND + 1]
        return stated_need(line for line in near if not phrases.CALM_LEVEL.search(line.lower()))

    def tells_of_failed_write(self) -> bool:
        """Whether the error is that something could not be written."""
        reason = "" if self.reason is None else self.lines[self.reason].lower()
        return bool(phrases.FAILED_WRITE.search(reason))

    def excerpt(self, secrets: Sequence[str]) -> tuple[list[str], str | None]:
        """The lines that are worth quoting, redacted and in order, and the one that says why."""
        quoted = {
            number: clean_output(self.lines[number].strip(), secrets)
            for number in sorted({*self._around_reason(), *self.errors[-_LINES_AROUND:]})
        }
        reason = None if self.reason is None else quoted[self.reason]
        return list(dict.fromkeys(quoted.values())), reason

    def _around_reason(self) -> Sequence[int]:
        reason, numbers = self.reason, range(len(self.lines))
        told = [number for number in numbers if not phrases.FRAME.match(self.lines[number])]
        if reason is None:
            return (told or numbers)[-_LAST_LINES:]
        # An error of no known kind may go on in its next line, indented or not.
        following = [reason + 1] if reason + 1 in (told if self.cause else numbers) else []
        return [
            *[number for number in self.errors if number < reason][-_LINES_AROUND:],
            *[number for number in told if number < reason][-_LINES_AROUND:],
            reason,
            *following,
            *[number for number in self.errors if number > reason][:_LINES_AROUND],
        ]


def find_error(
    stderr: Sequence[str], read_stdout: Callable[[], Sequence[str]], exit_code: int | None
) -> Account:
    """The error that ended a program. Its standard output is read if the other doesn't tell."""
    first = _account(stderr, exit_code)
    if first.is_clear and first.cause:
        return first
    second = _account(read_stdout(), exit_code)
    if not first.lines or (second.is_clear and not first.is_clear):
        return second
    is_graver = second.cause and (second.cause.kind in EXHAUSTIONS or second.cause.outcome)
    return second if second.is_clear and is_graver else first


def find_kill(lines: Sequence[str]) -> Account | None:
    """The last line that says that a process was killed, even if its script then went on."""
    lines = _with_reasons_joined(lines)
    kills = [message.number for message in Reading(lines).messages if message.cause is KILL]
    return Account(lines, kills[-1], (), KILL, is_clear=True) if kills else None


def _account(lines: Sequence[str], exit_code: int | None) -> Account:
    lines = _with_reasons_joined(lines)
    reading = Reading(lines)
    errors = [error.number for error in reading.messages if error.standing != Standing.DOUBTFUL]
    if verdict := find_scheduler_verdict(lines):
        return Account(lines, verdict[0], errors, verdict[1], is_clear=True)
    if not (ending := ending_error(reading, exit_code)):
        return Account(lines, None, errors)
    cause = ending.cause or _subject(ending) or _cause_in_echo(ending, reading.messages)
    is_clear = ending.standing == Standing.PLAIN and not is_minor(ending)
    return Account(lines, ending.number, errors, cause, is_clear)


def _with_reasons_joined(lines: Sequence[str]) -> list[str]:
    """The lines, with each error that breaks off at a colon joined to the line that ends it."""
    joined: list[str] = []
    is_open = False
    for line in filter(str.strip, lines):
        is_reason = is_open and not phrases.NO_REASON.match(line)
        if is_reason or (joined and line.startswith("  what():")):
            joined[-1] += f" {line.strip()}"
            is_open = False
        else:
            joined.append(line.rstrip())
            is_open = joined[-1].endswith(":") and bool(phrases.OPENING.search(line.lower()))
    return joined


def _subject(ending: Message) -> Cause | None:
    """What an error of no known kind is about. What follows its first sentence is often advice."""
    if ending.standing == Standing.ECHO or phrases.BUG.search(ending.text):
        return None
    first_sentence = re.split(r"\. | \((?:check|see|use|try)", ending.text)[0]
    return cause_of(first_sentence, SUBJECTS) or cause_of(ending.text, SUBJECTS)


def _cause_in_echo(ending: Message, messages: Sequence[Message]) -> Cause | None:
    """What the abort or the help text that came with an error says of it."""
    echoes = (message for message in messages if message.standing == Standing.ECHO)
    near = (echo.cause for echo in echoes if abs(echo.work - ending.work) <= CLOSE)
    return next(filter(None, near), None)
