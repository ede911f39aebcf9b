"""The recorded program, run so that it can hardly tell: its files, signals and status are its own.

Only its standard error comes by way of this process, since the diagnosis needs that.
"""

import ctypes
import errno
import fcntl
import os
import resource
import select
import signal
import sys
import termios
import tty
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from types import FrameType

_STDERR = 2
_READ_BYTES = 2**16
_MOST_LAST_READS = 64  # what remains after the exit fits a pipe, unless something still writes
_PR_SET_CHILD_SUBREAPER = 36
_FROM_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_THE_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


class Child:
    """A program to run. `on_stderr` hears all that it writes there."""

    def __init__(self, on_stderr: Callable[[bytes], object]) -> None:
        self.exit_code: int | None = None  # 128 and the signal's number, if one ended it
        self.usages: list[resource.struct_rusage] = []  # its own, and that of ended orphans
        self._on_stderr = on_stderr
        self._pid: int | None = None
        self._early_signals: list[int] = []
        self._stderr: int | None = None
        self._wakeups, self._waker = os.pipe()

    @contextmanager
    def running(self, command: Sequence[str], environment: Mapping[str, str]) -> Iterator[int]:
        """Start it and give its process id, or raise an OSError. On leaving, wait for its end."""
        _adopt_orphans()
        with self._signals_passed_on():
            self._start(command, environment)
            try:
                yield self._pid or 0
            finally:
                while self.exit_code is None:
                    self.wait(None)
                self._hand_over_stderr()

    def wait(self, seconds: float | None) -> None:
        """Wait until it writes, ends, or the time is up."""
        watched = [one for one in (self._wakeups, self._stderr) if one is not None]
        ready = select.select(watched, [], [], seconds)[0]
        if self._stderr in ready:
            self._pass_on_stderr()
        if self._wakeups in ready:
            os.read(self._wakeups, _READ_BYTES)
            self._reap()

    def _start(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._stderr, theirs = _terminal_like_ours() if os.isatty(_STDERR) else os.pipe()

        def spawn(*arguments: str) -> int:
            actions = [(os.POSIX_SPAWN_DUP2, theirs, _STDERR)]
            return os.posix_spawnp(
                arguments[0],
                arguments,
                environment,
                file_actions=actions,
                setsigdef=_IGNORED_BY_PYTHON,
            )

        try:
            self._pid = spawn(*command)
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
            self._pid = spawn("/bin/sh", "-c", '"$@"', "sh", *command)  # a script without #!
        finally:
            os.close(theirs)
        for number in self._early_signals:
            os.kill(self._pid, number)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.wait4(-1, os.WNOHANG))[0]:
                pid, status, usage = ended
                self.usages.append(usage)
                if pid == self._pid:
                    code = os.waitstatus_to_exitcode(status)
                    self.exit_code = code if code >= 0 else 128 - code

    def _pass_on_stderr(self) -> None:
        assert self._stderr is not None
        try:
            data = os.read(self._stderr, _READ_BYTES)
        except OSError:  # a terminal's way to say that nobody has it open
            data = b""
        self._on_stderr(data)
        if not data or not _write_stderr(data):  # a reader that left is the program's to notice
            os.close(self._stderr)
            self._stderr = None

    def _hand_over_stderr(self) -> None:
        for _ in range(_MOST_LAST_READS):
            if self._stderr is not None and select.select([self._stderr], [], [], 0.02)[0]:
                self._pass_on_stderr()
            else:
                break
        if self._stderr is not None:  # what it left in the background must not lose its stderr
            actions = [
                (os.POSIX_SPAWN_DUP2, self._stderr, 0),
                (os.POSIX_SPAWN_DUP2, _STDERR, 1),
                (os.POSIX_SPAWN_OPEN, _STDERR, os.devnull, os.O_WRONLY, 0),
            ]
            with suppress(OSError):
                os.posix_spawnp("cat", ["cat"], os.environ, file_actions=actions)

    @contextmanager
    def _signals_passed_on(self) -> Iterator[None]:
        # One that was ignored, as under nohup, stays so: the program inherits that.
        heeded = [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]
        wanted = [*heeded, signal.SIGCHLD, signal.SIGWINCH]
        os.set_blocking(self._waker, False)
        signal.set_wakeup_fd(self._waker, warn_on_full_buffer=False)
        before = {number: signal.signal(number, self._on_signal) for number in wanted}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
            signal.set_wakeup_fd(-1)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if number == signal.SIGWINCH and self._stderr is not None:
            _copy_window_size(self._stderr)
        elif number in _PASSED_ON and self._pid is None:
            self._early_signals.append(number)
        elif number in _PASSED_ON and self._pid and self.exit_code is None:
            has_it_already = number in _FROM_THE_KEYBOARD and _is_in_foreground()
            with suppress(OSError):
                os.kill(self._pid, 0 if has_it_already else number)


def _adopt_orphans() -> None:
    """On Linux, a process whose parent has ended stays in the tree, and so is still counted."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _terminal_like_ours() -> tuple[int, int]:
    """Both ends of a terminal that changes no byte, so that progress bars and colours stay on."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    _copy_window_size(ours)
    return ours, theirs


def _copy_window_size(terminal: int) -> None:
    with suppress(OSError):
        fcntl.ioctl(
            terminal, termios.TIOCSWINSZ, fcntl.ioctl(_STDERR, termios.TIOCGWINSZ, bytes(8))
        )


def _is_in_foreground() -> bool:
    """Whether the keyboard's signals come to this process group, of which the program is a part."""
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _write_stderr(data: bytes) -> bool:
    """Whether anybody still reads it. After any other fault the program goes on unheard."""
    while data:
        try:
            data = data[os.write(_STDERR, data) :]
        except BlockingIOError:
            select.select([], [_STDERR], [])
        except OSError as error:
            return not isinstance(error, BrokenPipeError)
    return True
