"""The command on a pseudo-terminal."""

import os
import pty
import subprocess
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .runs import COMMAND, ROOT


class Shown(NamedTuple):
    status: int
    screen: str


@contextmanager
def started_on_terminal(*args, columns=80, stdin=None, **settings):
    """The process, and the terminal's end to read its output and its messages from."""
    ours, theirs = pty.openpty()
    inherited = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    usual = {"TERM": "xterm", "LC_ALL": "C.UTF-8", "COLUMNS": str(columns), "LINES": "24"}
    process = subprocess.Popen(
        [*COMMAND, *map(str, args)],
        stdin=theirs if stdin is None else stdin,
        stdout=theirs,
        stderr=theirs,
        cwd=ROOT,
        env=inherited | usual | settings,
    )
    os.close(theirs)
    with process, open(ours, "rb", buffering=0) as terminal:
        try:
            yield process, terminal
        finally:
            process.kill()


def rest_of(terminal):
    shown = b""
    with suppress(OSError):  # how Linux tells that the other end has closed
        while part := terminal.read(65536):
            shown += part
    return shown.decode().replace("\r\n", "\n")


def on_terminal(*args, **options):
    with started_on_terminal(*args, **options) as (process, terminal):
        screen = rest_of(terminal).rpartition("\r")[2]  # a progress bar has wiped itself out
        return Shown(process.wait(), screen)
