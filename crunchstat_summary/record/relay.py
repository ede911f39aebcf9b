"""The command's standard error, which comes by way of the recorder since the diagnosis needs it."""

import fcntl
import os
import select
import selectors
import stat
import termios
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from .helpers import Helper, ready

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_READ_BYTES = 2**16
_MOST_LAST_READS = 64  # what remains after the exit fits a pipe, unless something still writes
_LAST_READ_SECONDS = 0.02
_OUTPUT_FLAGS = 1  # their place among a terminal's modes
# These take the keyboard, or control their jobs, through standard error.
_SHELLS = frozenset({"sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "csh", "tcsh", "fish"})
_PAGERS = frozenset({"less", "more", "man"})


def hold_closed_streams() -> None:
    """Keep our own files out of the places of closed streams. The command finds them closed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= _STDERR:
        pass
    os.close(descriptor)


def can_relay(command: Sequence[str]) -> bool:
    """Whether there is a standard error, and the command doesn't need the terminal itself there."""
    if not os.get_inheritable(_STDERR):
        return False
    if not os.isatty(_STDERR):
        return True
    names = [os.path.basename(word) for word in command]
    for place, name in enumerate(names):
        arguments = command[place + 1 :]
        has_script = any(word == "-c" or not word.startswith("-") for word in arguments)
        if name in _SHELLS and ("-i" in arguments or (os.isatty(_STDIN) and not has_script)):
            return False
    return _PAGERS.isdisjoint(names)


def is_output_closed() -> bool:
    """Whether standard output or error is a pipe that nobody reads any more."""
    poll = select.poll()
    for descriptor in (_STDOUT, _STDERR):
        if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
            poll.register(descriptor, select.POLLOUT)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))


class Relay:
    """A pipe, or a terminal if ours is one, whose bytes go to `listener` and to standard error."""

    def __init__(self, listener: Callable[[bytes], object]) -> None:
        self._listener = listener
        self._is_terminal = os.isatty(_STDERR)
        ours, self.theirs = _terminal_like_ours() if self._is_terminal else os.pipe()
        self.ours: int | None = ours  # until nothing is left that could write to it
        # Output that goes to the same place must take the same way, to stay in order.
        self.streams = (_STDOUT, _STDERR) if _are_merged() else (_STDERR,)
        self._modes = termios.tcgetattr(ours) if self._is_terminal else None
        self._size = b""
        # It takes over when the recorder ends or is killed, for whatever still writes by then.
        script = "read _; exec cat <&2 2>/dev/null"
        self._stand_in = Helper(script, _STDERR, ours, is_detached=True)
        self.copy_size()

    def pass_on(self) -> None:
        """Copy what can be read now."""
        assert self.ours is not None
        try:
            data = os.read(self.ours, _READ_BYTES)
        except OSError:  # a terminal's way to say that nobody has it open
            data = b""
        self.copy_modes()
        is_heard = _write_stderr(data)
        self._listener(data)
        if not data or not is_heard:  # a reader that left is the program's to notice
            self.close()

    def drain(self) -> None:
        """Copy what a command that has ended or stopped left behind."""
        for _ in range(_MOST_LAST_READS):
            if self.ours is None or not ready([self.ours], _LAST_READ_SECONDS):
                break
            self.pass_on()
        self.copy_modes()

    def close(self) -> None:
        """Read no more."""
        self._stand_in.end()
        if self.ours is not None:
            os.close(self.ours)
            self.ours = None

    def copy_size(self) -> bool:
        """Give its terminal the size of ours, and tell whether that was a change."""
        before = self._size
        if self._is_terminal and self.ours is not None:
            with suppress(OSError):
                self._size = fcntl.ioctl(_STDERR, termios.TIOCGWINSZ, bytes(8))
                fcntl.ioctl(self.ours, termios.TIOCSWINSZ, self._size)
        return self._size != before

    def copy_modes(self) -> None:
        """Give our terminal the modes that the command set on its own, as curses does."""
        if not self._is_terminal or self.ours is None:
            return
        with suppress(termios.error):
            modes = termios.tcgetattr(self.ours)
            if modes != self._modes:
                self._modes = modes
                processing = termios.tcgetattr(_STDERR)[_OUTPUT_FLAGS] & termios.OPOST
                termios.tcsetattr(_STDERR, termios.TCSADRAIN, _with_processing(modes, processing))


def _are_merged() -> bool:
    """Whether standard output goes where standard error does, and that is not /dev/null."""
    output, error = os.fstat(_STDOUT), os.fstat(_STDERR)
    is_kept = os.isatty(_STDERR) or not stat.S_ISCHR(error.st_mode)
    return is_kept and os.path.samestat(output, error)


def _terminal_like_ours() -> tuple[int, int]:
    """Both ends of a terminal that changes no byte, so that progress bars and colours stay on."""
    ours, theirs = os.openpty()
    termios.tcsetattr(theirs, termios.TCSANOW, _with_processing(termios.tcgetattr(_STDERR), 0))
    return ours, theirs


def _with_processing(modes: list[Any], processing: int) -> list[Any]:
    """These modes, with the processing of output turned on by `OPOST` or off by 0."""
    modes = list(modes)
    modes[_OUTPUT_FLAGS] = modes[_OUTPUT_FLAGS] & ~termios.OPOST | processing
    return modes


def _write_stderr(data: bytes) -> bool:
    """Whether anybody still reads it. After any other fault the program goes on unheard."""
    while data:
        try:
            data = data[os.write(_STDERR, data) :]
        except BlockingIOError:
            ready([_STDERR], None, selectors.EVENT_WRITE)
        except OSError as error:
            return not isinstance(error, BrokenPipeError)
    return True
