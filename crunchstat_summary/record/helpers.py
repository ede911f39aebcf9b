"""Small processes that the recorder keeps beside the command. They are no part of its use."""

import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

# The children of this process that aren't the command's: helpers, and those it was born with.
BYSTANDERS: set[int] = set()
_REAPED: dict[int, int] = {}  # the return codes of those that have ended

# `select` takes no high descriptor, and on macOS `poll` takes no terminal.
_Selector = selectors.SelectSelector if sys.platform == "darwin" else selectors.PollSelector


class Helper:
    """A line of shell, which reads from a pipe that closes when the recorder ends."""

    def __init__(self, script: str, stdout: int, stderr: int, is_detached: bool) -> None:
        """Start it, or raise an OSError."""
        self.process = subprocess.Popen(
            ["/bin/sh", "-c", script],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            cwd="/",
            env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
            start_new_session=is_detached,
        )
        BYSTANDERS.add(self.process.pid)

    def end(self) -> int:
        """Kill it, unless it has been reaped and its id may be another's. Give its return code."""
        pid = self.process.pid
        if pid in BYSTANDERS:
            os.kill(pid, signal.SIGKILL)
            note_end(pid, os.waitpid(pid, 0)[1])
        if pid in _REAPED:
            self.process.returncode = _REAPED.pop(pid)
        for pipe in (self.process.stdin, self.process.stdout):
            if pipe:
                with suppress(OSError):
                    pipe.close()
        return self.process.returncode


def note_end(pid: int, status: int) -> None:
    """Hear that a bystander was reaped, with this wait status."""
    BYSTANDERS.remove(pid)
    _REAPED[pid] = os.waitstatus_to_exitcode(status)


def ready(
    descriptors: Iterable[int], seconds: float | None, event: int = selectors.EVENT_READ
) -> list[int]:
    """Those that can be read, or written, once any can or the time is up."""
    with _Selector() as selector:
        for descriptor in descriptors:
            selector.register(descriptor, event)
        return [key.fd for key, _ in selector.select(seconds)]
