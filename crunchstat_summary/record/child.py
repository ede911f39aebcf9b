"""The recorded program, run so that it can hardly tell: its files and signals are its own."""

import ctypes
import errno
import os
import resource
import signal
import sys
import termios
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn

import psutil

from .helpers import BYSTANDERS, note_end, ready
from .relay import Relay, can_relay, hold_closed_streams
from .signals import Signals, stop_with

_PR_SET_CHILD_SUBREAPER = 36
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_LINGER_SECONDS = 0.3  # for a process that ends just after the command, as in `tee >(gzip)`


class Child:
    """A program to run. `on_stderr` hears all that it writes there."""

    def __init__(self, on_stderr: Callable[[bytes], object]) -> None:
        hold_closed_streams()
        BYSTANDERS.update(process.pid for process in psutil.Process().children())
        self.returncode: int | None = None  # the negative of a signal's number, if one ended it
        self.usages: list[resource.struct_rusage] = []  # its own, and that of ended orphans
        self.signals = Signals()
        self._on_stderr = on_stderr
        self._pid = 0
        self._relay: Relay | None = None

    @contextmanager
    def running(self, command: Sequence[str], environment: Mapping[str, str]) -> Iterator[int]:
        """Start it and give its process id, or raise an OSError. On leaving, wait for its end."""
        _adopt_orphans()
        with self.signals.caught():
            self._start(command, environment)
            try:
                yield self._pid
            finally:
                while self.returncode is None:
                    self.wait(None)

    def wait(self, seconds: float | None) -> None:
        """Wait until it writes, a signal comes, a process ends, or the time is up."""
        relay, wakeups = self._relay, self.signals.wakeups
        readable = ready([wakeups, *(relay.watched() if relay else ())], seconds)
        if relay:
            relay.serve(readable)
        if wakeups in readable:
            os.read(wakeups, 4096)
            if self.returncode is None:
                self.signals.pass_on(self._pid)
                if relay and relay.terminal and relay.terminal.copy_size():
                    with suppress(OSError):  # it may have asked for the size before we knew
                        os.kill(self._pid, signal.SIGWINCH)
            self._reap()

    def settle(self) -> bool:
        """After its end, let its last processes and output finish. Tell whether all of them did."""
        deadline = time.monotonic() + _LINGER_SECONDS
        while _has_orphans() and time.monotonic() < deadline:
            self.wait(deadline - time.monotonic())
        if self._relay:
            self._relay.drain()
        return not _has_orphans() and not (self._relay and self._relay.ours is not None)

    def _start(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        with suppress(OSError, termios.error):  # then it keeps our standard error, unheard
            self._relay = Relay(self._on_stderr) if can_relay(command) else None
        relay = self._relay
        actions = [(os.POSIX_SPAWN_DUP2, relay.theirs, fd) for fd in relay.streams] if relay else []

        def spawn(*arguments: str) -> int:
            return os.posix_spawnp(
                arguments[0],
                arguments,
                environment,
                file_actions=actions,
                setsigdef=_IGNORED_BY_PYTHON,
            )

        is_signalled_early = self.signals.are_pending()
        try:
            if not command[0]:
                raise FileNotFoundError
            self._pid = spawn(*command)
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
            self._pid = spawn("/bin/sh", "-c", '"$@"', "sh", *command)  # a script without #!
        finally:
            if relay:
                os.close(relay.theirs)
        if is_signalled_early:
            self.signals.pass_on(self._pid, is_new=True)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (changed := os.wait4(-1, os.WNOHANG | os.WUNTRACED))[0]:
                pid, status, usage = changed
                if os.WIFSTOPPED(status):
                    if pid == self._pid:
                        self._stop(os.WSTOPSIG(status))
                elif pid in BYSTANDERS:
                    note_end(pid, status)
                else:
                    self.usages.append(usage)
                    if pid == self._pid:
                        self.returncode = os.waitstatus_to_exitcode(status)

    def _stop(self, number: int) -> None:
        if self._relay:
            self._relay.drain()
        stop_with(self._pid, number)
        if self._relay and self._relay.terminal:
            self._relay.terminal.forget_modes()


def given_environment() -> Mapping[str, str]:
    """As this process got it. Python adds LC_CTYPE, which would change how `sort` sorts."""
    with suppress(psutil.Error, OSError):
        if "LC_CTYPE" not in psutil.Process().environ():
            return {name: value for name, value in os.environ.items() if name != "LC_CTYPE"}
    return os.environ


def run_instead(command: Sequence[str], environment: Mapping[str, str]) -> NoReturn:
    """Replace this process with the program, or raise an OSError."""
    for number in _IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(command[0], list(command), environment)


def _has_orphans() -> bool:
    return any(process.pid not in BYSTANDERS for process in psutil.Process().children())


def _adopt_orphans() -> None:
    """On Linux, a process whose parent has ended stays in the tree, and so is still counted."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
