"""The end of a run that no task brought about: an error of Nextflow's own, or a signal."""

import re
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from ...model.container import Container
from ...untrusted import clean_output, secrets_of

_SIGNAL = re.compile(r"SIG[A-Z\d]+")
_NO_HEADLINE = ("@unknown", "Operation aborted")  # the exception on the next line has the words
_EXCEPTION = re.compile(r"(?:Caused by: )?(?:[\w$]+\.)+[\w$]*(?:Exception|Error)\b:? ?")
_DECORATION = re.compile(r"\x1b\[[\d;]*m|^=+|\s=+\s*$")
_NO_NEWS = re.compile(r"\W*$|\d+ errors?$|Possible solutions:")
_PLACE_IN_SCRIPT = re.compile(r"@ line \d+, column \d+|^Error \S+:\d+:\d+: ")
_MOST_LINES, _MOST_LINE_LENGTH = 4, 2000


class Stop(NamedTuple):
    """Why a run ended. The reason is one line, and is redacted."""

    reason: str
    launched_at: datetime | None

    def as_container(self) -> Container:
        """A row for it, without which the run would look a success."""
        is_signal = bool(_SIGNAL.fullmatch(self.reason))
        error_line = None if is_signal else self.reason or None
        return Container(
            name="nextflow",
            step="nextflow",
            step_is_given=True,
            is_runner=True,
            origin="row",
            engine="nextflow",
            outcome="cancelled" if is_signal else "failed",
            cause=f"it got {self.reason}" if is_signal else "Nextflow itself stopped the run",
            cause_kind=None if is_signal else "other",
            error_line=error_line,
            error_lines=[error_line] if error_line else [],
            queued_at=self.launched_at,
        )


def reason_of(error: str, aborted_by: str, command_line: str) -> str:
    """The log's first error and the cause for which the session was aborted, as one line."""
    if _SIGNAL.fullmatch(aborted_by.strip()):
        return aborted_by.strip()
    lines = _telling_lines(error)
    lines += [line for line in _telling_lines(aborted_by) if line not in " ".join(lines)]
    return clean_output(" ".join(lines), secrets_of(command_line.split(), {}))


def _telling_lines(message: str) -> list[str]:
    """Its first lines, without the stack trace that repeats them."""
    headline, *rest = message.removesuffix("\n").split("\n")
    if headline in _NO_HEADLINE:
        headline, *rest = rest or [""]
    if exception := _EXCEPTION.match(headline):
        headline = headline[exception.end() :] or headline
    details = takewhile(lambda line: not _is_of_a_stack_trace(line), rest)
    whole = (line for line in (headline, *details) if len(line) <= _MOST_LINE_LENGTH)
    lines = (_DECORATION.sub("", line).strip() for line in whole)
    told = [line for line in lines if not _NO_NEWS.match(line)][:_MOST_LINES]
    places = (number for number, line in enumerate(told, 1) if _PLACE_IN_SCRIPT.search(line))
    return told[: next(places, None)]  # the script's own line follows, and stays out of reports


def _is_of_a_stack_trace(line: str) -> bool:
    return line.startswith("\tat ") or bool(_EXCEPTION.match(line))
