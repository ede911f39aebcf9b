"""The errors in some lines of output, each read in the shape that its language gives it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate

from ..model.outcomes import CauseKind
from . import phrases
from .causes import ABORT, SUBJECTS, USAGE, Cause, cause_of

# Work is counted so that errors can be told apart by how much of it lies between them. A line that
# tells of work counts this much. Any other counts 1, since it may only go on with an error.
STEP = 3
# So much of the end is read closely, and as much again of earlier lines with a word of trouble.
_MOST_LINES, _MOST_CHARACTERS = 400, 32_000
_MOST_DETAILS = 6  # lines that go on with one error
_LEVEL_WIDTH = 100  # how far into a line a logger puts its level


class Standing(Enum):
    """How far an error can be trusted to be the one that ended the program."""

    PLAIN = auto()
    DOUBTFUL = auto()  # it may be no error at all
    SHRUGGED = auto()  # a chore that failed, or a try that was repeated
    ECHO = auto()  # it only says that something else failed


class Link(Enum):
    """How a chain ties an exception to the one before it. The values are the words for that."""

    WRAPS = "the above exception was the direct cause"
    INTERRUPTS = "during handling of the above exception"
    EXPLAINS = "caused by"


@dataclass
class Message:
    """One error of a program."""

    number: int  # of the line that gives its reason
    text: str  # that line, in lower case and without its time
    standing: Standing
    work: int  # how much ordinary work came before it
    cause: Cause | None = None
    is_exception: bool = False
    is_logged: bool = False  # an exception that the program caught, and put in its log
    link: Link | None = None

    @property
    def kind(self) -> CauseKind | None:
        """The kind of its cause."""
        return self.cause.kind if self.cause else None

    @property
    def subject(self) -> Cause | None:
        """What an error of no known kind is about. Its later sentences are often advice."""
        if self.standing == Standing.ECHO or phrases.BUG.search(self.text):
            return None
        first_sentence = re.split(r"\. | \((?:check|see|use|try)", self.text)[0]
        return cause_of(first_sentence, SUBJECTS) or cause_of(self.text, SUBJECTS)

    @property
    def is_of_a_tool(self) -> bool:
        """Whether it comes from the shell, or from `cp` or the like."""
        return bool(phrases.FILE_TOOL.match(self.text))


class ParsedOutput:
    """The errors of an output in order, how much work it tells of, and its last plain line."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.messages: list[Message] = []
        self.work = 0
        self.last_words: Message | None = None
        self._lines = lines
        self._link: Link | None = None  # for the next exception
        self._traceback_start = 0
        self._is_in_traceback = self._is_in_usage = self._is_in_warnings = False
        self._is_tidying = False
        for number in _worth_reading(lines):
            self._read(number)

    def _read(self, number: int) -> None:
        line = self._lines[number]
        text = phrases.STAMP.sub("", line.strip().lower())
        link = next((link for link in Link if text.startswith(link.value)), None)
        self._link = link or self._link
        self._is_in_warnings = text.endswith("warning messages:") or (
            self._is_in_warnings and bool(re.match(r"\d+: |\s", line))
        )
        if self._is_in_warnings or link in (Link.WRAPS, Link.INTERRUPTS):
            return
        if text.endswith("(most recent call last):"):
            self._is_in_traceback = True
            self._traceback_start = self._traceback_start if self._link else number
        elif self._is_in_traceback:
            if not line[0].isspace():
                self._end_traceback(number, text)
        elif phrases.USAGE.match(text):
            self._is_in_usage = True
            self._add(number, text, Standing.ECHO, USAGE)
        elif (
            not phrases.FRAME.match(line)
            or phrases.LABELLED.match(text)
            or self._is_lone_errno(number, text)
        ):
            self._read_statement(number, text)

    def _is_lone_errno(self, number: int, text: str) -> bool:
        """Whether an indented line gives the system's reason, and belongs to no earlier line."""
        before = self._lines[number - 1].lower() if number else ""
        is_detail = before[:1].isspace() or phrases.R_WARNING.match(before) or "warning" in before
        is_taken = self.messages and self.messages[-1].number >= number
        return bool(phrases.ERRNO.search(text)) and not is_detail and not is_taken

    def _end_traceback(self, number: int, text: str) -> None:
        """Python's exception. A logger's line just before its traceback says that it was caught."""
        self._is_in_traceback = False
        start = self._traceback_start
        heading = self._lines[start - 1] if start else ""
        is_logged = bool(phrases.LOGGED.match(heading)) and not phrases.ECHO.search(text)
        if is_logged and self.messages and self.messages[-1].number == start - 1:
            self.messages.pop()
        if not (is_logged and phrases.WENT_ON.search(heading.lower())):
            self._add_error(number, text, is_exception=True).is_logged = is_logged

    def _read_statement(self, number: int, text: str) -> None:
        is_labelled = phrases.LABELLED.match(text)
        trouble = phrases.TROUBLE.search(text)
        level = phrases.CALM_LEVEL.search(text[: trouble and trouble.start()][:_LEVEL_WIDTH])
        if phrases.IGNORED.search(text):
            self._forget_last_error()
        elif not is_labelled and phrases.WENT_ON.search(text):
            self._go_on(number, text, has_own_error=bool(trouble and not level and cause_of(text)))
        elif phrases.R_WARNING.match(text) or phrases.HINT.match(text):
            return
        elif level or phrases.SHELL_TRACE.match(text):
            is_warning = level and "w" in level[0]
            if not self._is_sign_off(text) and not is_warning:
                self.work += STEP
        elif not self._is_in_usage or (trouble and (is_labelled or _is_not_help(text))):
            is_exception = self._is_exception(number)
            if (
                not is_labelled
                and phrases.STATISTIC.match(text)
                and not (trouble and cause_of(text))
            ):
                self.work += 1
            elif trouble or is_exception or _tells_of_a_fault(text):
                self._add_error(number, text, is_exception)
            elif not self._is_sign_off(text):
                self._read_plain_line(number, text)

    def _read_plain_line(self, number: int, text: str) -> None:
        line = self._lines[number]
        is_stamped = len(text) < len(line.strip()) or text.startswith("[")
        if phrases.PROGRESS.search(text):
            self.work += STEP
        elif phrases.DOUBT.search(text) or phrases.COMPLAINT.match(line):
            self._add(number, text, Standing.DOUBTFUL)
        elif is_stamped:
            self.work += STEP
        else:
            # The errors of the shell and its tools take one line, so what follows them is work.
            self.work += STEP if self.messages and self.messages[-1].is_of_a_tool else 1
            if not text.endswith(":"):  # which makes it a heading
                self.last_words = Message(number, text, Standing.DOUBTFUL, self.work)

    def _is_sign_off(self, text: str) -> bool:
        sign_off = phrases.SIGN_OFF.search(text)
        self._is_tidying = self._is_tidying or bool(sign_off and "clean" in text)
        return bool(sign_off)

    def _is_exception(self, number: int) -> bool:
        has_trace = any(map(phrases.TRACE.match, self._lines[number + 1 : number + 2]))
        return has_trace or bool(phrases.EXCEPTION.match(self._lines[number]))

    def _forget_last_error(self) -> None:
        while self.messages and self.messages[-1].work == self.work:
            if self.messages.pop().standing in (Standing.PLAIN, Standing.SHRUGGED):
                return

    def _go_on(self, number: int, text: str, has_own_error: bool) -> None:
        """Note that the program went on after the error in this line, or else the one before it."""
        if has_own_error:
            self._add(number, text, Standing.SHRUGGED, cause_of(text))
            return
        for message in self.messages[-_MOST_DETAILS:]:
            if self.work - message.work < STEP and message.standing != Standing.ECHO:
                message.standing = Standing.SHRUGGED

    def _add_error(self, number: int, text: str, is_exception: bool) -> Message:
        cause = cause_of(phrases.QUOTED_COMMAND.sub("command", text))
        is_call = phrases.BUG.search(text) and not phrases.NAMES_AN_OPTION.search(text)
        if cause and cause.kind == "bad_option" and is_call:  # it means a function's argument
            cause = None
        if phrases.CHORE.search(text):
            if self._is_tidying or phrases.NOTHING_TO_REMOVE.search(text):
                return self._add(number, text, Standing.ECHO)
            return self._add(number, text, Standing.SHRUGGED, cause)
        is_echo = bool(phrases.ECHO.search(text)) and not text.startswith("assertionerror:")
        if self._link and self.messages and self.messages[-1].standing == Standing.ECHO:
            is_echo = True  # it wraps an exception that only said that a command failed
        if is_echo and cause in (None, ABORT):
            return self._add(number, text, Standing.ECHO, cause)
        self._is_in_usage = False
        for detail in () if cause else self._details(number):
            if cause := cause_of(self._lines[detail]):
                number, text = detail, self._lines[detail].strip().lower()
                break
        message = self._add(number, text, Standing.PLAIN, cause)
        message.is_exception = is_exception
        return message

    def _details(self, number: int) -> Iterator[int]:
        """The lines that go on with an error: indented text, and the warning that R adds to one."""
        for later in range(len(self._lines))[number + 1 : number + 1 + _MOST_DETAILS]:
            line = self._lines[later]
            if phrases.DETAIL.match(line) or phrases.R_WARNING.match(line.lower()):
                yield later
            elif not line.startswith("Calls:"):
                return

    def _add(
        self, number: int, text: str, standing: Standing, cause: Cause | None = None
    ) -> Message:
        self.messages.append(Message(number, text, standing, self.work, cause, link=self._link))
        self._link = None
        return self.messages[-1]


def _tells_of_a_fault(text: str) -> bool:
    """Whether a line with no word of trouble is an error. "Reading unsorted input" is none."""
    is_ordinary = phrases.PROGRESS.search(text) or text.endswith(":")
    return bool(phrases.ECHO.search(text) or (not is_ordinary and cause_of(text)))


def _is_not_help(text: str) -> bool:
    """Whether a line of trouble that follows a usage text is an error, and no part of that text."""
    return ": " in text[:40] or cause_of(text) is not None


def _worth_reading(lines: Sequence[str]) -> Iterator[int]:
    last = _last_few(range(len(lines)), lines)
    close = last[0] if last else 0
    troubled = [number for number in range(close) if phrases.TROUBLE.search(lines[number].lower())]
    is_in_epilogue = False
    for number in (*_last_few(troubled, lines), *last):
        text = lines[number].strip().lower()
        is_in_epilogue = is_in_epilogue or (number > close and bool(phrases.EPILOGUE.match(text)))
        if not is_in_epilogue or phrases.LABELLED.match(text):
            yield number
        is_in_epilogue = is_in_epilogue and not text.startswith(phrases.AFTER_EPILOGUE)


def _last_few(numbers: Sequence[int], lines: Sequence[str]) -> Sequence[int]:
    lengths = accumulate(len(lines[number]) for number in reversed(numbers[-_MOST_LINES:]))
    return numbers[-max(sum(length <= _MOST_CHARACTERS for length in lengths), 1) :]
