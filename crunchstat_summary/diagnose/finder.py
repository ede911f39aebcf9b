"""What a failed program's output tells: the error that ended it first, and then that error's kind.

A wrong cause is worse than none, so an error that the program may have survived gives no cause.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..model.outcomes import MEMORY_KINDS
from ..untrusted import clean_output
from . import phrases
from .blame import (
    CLOSE,
    EXHAUSTIONS,
    SIDE_EFFECTS,
    ending_error,
    is_effect,
    misses_a_command_in_passing,
)
from .causes import KILL, Cause
from .messages import Message, ParsedOutput, Standing
from .schedulers import find_scheduler_verdict
from .stated_sizes import stated_need

_MOST_ERROR_LINES = 12
_LINES_AROUND, _LAST_LINES = 2, 4


class Account(NamedTuple):
    """What an output tells of a failure. The numbers are those of its `lines`."""

    lines: Sequence[str] = ()
    reason: int | None = None  # the line that says why it failed
    errors: Sequence[int] = ()  # every line that tells of an error
    doubts: Sequence[int] = ()  # and those that only may
    cause: Cause | None = None
    is_clear: bool = False  # whether the reason is more than an effect, an echo or a guess
    is_exception: bool = False
    aside: str | None = None  # the error in its other stream of output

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
        aside = [clean_output(self.aside.strip(), secrets)] if self.aside else []
        chosen = list(dict.fromkeys(self._by_worth()))[: _MOST_ERROR_LINES - len(aside)]
        quoted = {
            number: clean_output(self.lines[number].strip(), secrets) for number in sorted(chosen)
        }
        reason = None if self.reason is None else quoted[self.reason]
        return list(dict.fromkeys([*aside, *quoted.values()])), reason

    def _by_worth(self) -> Iterator[int]:
        """The reason and the last error, what goes with the reason, and the errors around it."""
        reason, numbers = self.reason, range(len(self.lines))
        told = [number for number in numbers if not phrases.FRAME.match(self.lines[number])]
        if reason is None:
            yield from (told or numbers)[-_LAST_LINES:]
            yield from (*self.errors[-_LINES_AROUND:], *self.doubts[-_LINES_AROUND:])
            return
        yield from (reason, *self.errors[-1:])
        following = numbers[reason + 1 : reason + 1 + _LINES_AROUND]
        yield from takewhile(lambda number: phrases.DETAIL.match(self.lines[number]), following)
        yield from [number for number in following[:1] if number in told]
        earlier = [number for number in self.errors if number < reason]
        yield from reversed(earlier[-_LAST_LINES:])
        yield from [number for number in self.doubts if number < reason][-_LINES_AROUND:]
        yield from self.doubts[-1:]
        context = _LINES_AROUND if self.cause else _LAST_LINES
        yield from reversed([number for number in told if number < reason][-context:])
        yield from [number for number in self.errors if number > reason][:_LINES_AROUND]


def find_error(
    stderr: Sequence[str], read_stdout: Callable[[], Sequence[str]], exit_code: int | None
) -> Account:
    """The error that ended a program. Stdout is read if stderr may only tell of an effect."""
    first = _account(stderr, exit_code)
    is_named = first.is_clear and first.cause is not None
    if is_named and first.cause and first.cause.kind not in SIDE_EFFECTS:
        return first
    second = _account(read_stdout(), exit_code)
    if is_named and _worth(second, is_stdout=True) <= _worth(first):
        return first
    if not first.lines:
        return second
    chosen, other = (
        (second, first) if _worth(second, is_stdout=True) > _worth(first) else (first, second)
    )
    is_telling = other.reason is not None and (
        other is first or other.is_clear or other.reason in other.doubts
    )
    return chosen._replace(aside=other.lines[other.reason or 0] if is_telling else None)


def find_kill(lines: Sequence[str]) -> Account | None:
    """The last line that says that a process was killed, even if its script then went on."""
    lines = _with_reasons_joined(lines)
    kills = [message.number for message in ParsedOutput(lines).messages if message.cause is KILL]
    return Account(lines, kills[-1], cause=KILL, is_clear=True) if kills else None


def _worth(account: Account, is_stdout: bool = False) -> int:
    """How much an account tells. Standard output may be mere data, so only a clear one counts."""
    if not account.is_clear:
        return -1 if is_stdout else 0
    if account.cause and (account.cause.outcome or account.cause.kind in EXHAUSTIONS):
        return 3
    return 2 if account.cause or account.is_exception else 1


def _account(lines: Sequence[str], exit_code: int | None) -> Account:
    lines = _with_reasons_joined(lines)
    reading = ParsedOutput(lines)
    doubts = [
        message.number for message in reading.messages if message.standing == Standing.DOUBTFUL
    ]
    errors = sorted({message.number for message in reading.messages}.difference(doubts))
    if verdict := find_scheduler_verdict(lines):
        return Account(lines, verdict[0], errors, (), verdict[1], is_clear=True)
    if not (ending := ending_error(reading, exit_code)):
        return Account(lines, None, errors, doubts)
    cause = ending.cause or ending.subject or _cause_in_echo(ending, reading.messages)
    is_in_passing = misses_a_command_in_passing(ending, reading.messages, exit_code)
    is_clear = ending.standing == Standing.PLAIN and not is_effect(ending) and not is_in_passing
    return Account(lines, ending.number, errors, doubts, cause, is_clear, ending.is_exception)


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


def _cause_in_echo(ending: Message, messages: Sequence[Message]) -> Cause | None:
    """What the crash or the help text that came with an error says of it."""
    echoes = (
        message
        for message in messages
        if message.standing == Standing.ECHO or message.kind == "crash"
    )
    near = (echo.cause for echo in echoes if abs(echo.work - ending.work) <= CLOSE)
    return next(filter(None, near), None)
