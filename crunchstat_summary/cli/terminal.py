"""What the terminal can show, and messages and progress on standard error."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..log import logger
from ..untrusted import redact

_PROGRESS_AFTER_SECONDS = 0.5


def is_terminal(stream: Any) -> bool:
    return bool(stream and stream.isatty())


def has_colour() -> bool:
    is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return is_wanted and is_terminal(sys.stdout)


def has_unicode(stream: Any) -> bool:
    # Under the C locale Python writes UTF-8 anyway, which says nothing of the terminal.
    locale = os.environ.get("LC_ALL") or (os.environ.get("LANG") if sys.flags.utf8_mode else "")
    return "utf" in (getattr(stream, "encoding", "") or "").lower() and locale not in ("C", "POSIX")


def width() -> int:
    import shutil

    return shutil.get_terminal_size().columns if is_terminal(sys.stdout) else 80


def say(message: str) -> None:
    if not sys.stderr:
        return
    for line in message.split("\n"):
        print(f"crunchstat-summary: {redact(line)}", file=sys.stderr)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def messages(verbosity: int) -> Iterator[None]:
    handler, level = _Handler(), logger.level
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
        if self._bar is not None:
            self._bar.close()
            self._bar = None
