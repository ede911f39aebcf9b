"""What the terminal can show, and messages and progress on standard error."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import Error
from ..log import logger
from ..untrusted import redact
from .output import write_stream

_PROGRAM = "crunchstat-summary"
_PROGRESS_AFTER_SECONDS = 0.5
_USUAL_WIDTH = 80


def is_terminal(stream: Any) -> bool:
    """Whether the stream is open on a terminal."""
    return bool(stream and stream.isatty())


def abilities_of(stream: Any) -> tuple[int, bool, bool]:
    """Its width, and whether it shows colours and Unicode."""
    if not is_terminal(stream):
        return _USUAL_WIDTH, False, has_unicode(stream)
    columns = os.environ.get("COLUMNS", "")
    width = int(columns) if columns.isdecimal() else os.get_terminal_size(stream.fileno()).columns
    has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return width or _USUAL_WIDTH, has_colour, has_unicode(stream)


def has_unicode(stream: Any) -> bool:
    """Whether the stream's reader can be expected to show more than ASCII."""
    # Under the C locale Python writes UTF-8 anyway, which says nothing of the terminal.
    locale = os.environ.get("LC_ALL") or (os.environ.get("LANG") if sys.flags.utf8_mode else "")
    return "utf" in (getattr(stream, "encoding", "") or "").lower() and locale not in ("C", "POSIX")


def say(message: str, program: str = _PROGRAM) -> None:
    """A message on standard error. If that is full or closed, the work goes on without it."""
    lines = [f"{program}: {redact(line)}\n" for line in message.split("\n")]
    with suppress(Error, OSError, ValueError):
        write_stream(sys.stderr, lines, is_for_people=True)


class _Handler(logging.Handler):
    def __init__(self, program: str) -> None:
        super().__init__()
        self._program = program

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), self._program)


@contextmanager
def messages(verbosity: int, program: str = _PROGRAM) -> Iterator[None]:
    """Show the package's log on stderr, for the length of the context."""
    handler, level = _Handler(program), logger.level
    logger.addHandler(handler)
    logger.setLevel(max(logging.WARNING - 10 * verbosity, logging.DEBUG))
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class ProgressBar:
    """Appears only once a read proves long, and leaves no trace."""

    def __init__(self) -> None:
        self._due: float | None = None
        self._bar: Any = None

    def __call__(self, done: int, total: int | None) -> None:
        """Show how much is done, once the work has lasted long enough for a bar."""
        self._due = self._due or time.monotonic() + _PROGRESS_AFTER_SECONDS  # not counting imports
        if done == total:
            self.close()
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() > self._due and is_terminal(sys.stderr):
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # its thread would rule out forking workers
            columns, rows = os.get_terminal_size(sys.stderr.fileno())
            self._bar = tqdm(
                desc="Reading",
                initial=done,
                total=total,
                unit="B",
                unit_scale=True,
                leave=False,
                ncols=(columns or 80) - 1,  # tqdm hides on a terminal that doesn't know its size
                nrows=rows or 24,
                ascii=not has_unicode(sys.stderr),
            )

    def close(self) -> None:
        """Remove the bar."""
        if self._bar is not None:
            self._bar.close()
            self._bar = None
