"""The command's standard error, which comes by way of the recorder since the diagnosis needs it."""

import os
import select
import selectors
import stat
from collections.abc import Callable, Sequence

from .helpers import Helper, ready
from .terminal import StandInTerminal

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_READ_BYTES = 2**16
_MOST_LAST_READS = 64  # what remains after the exit fits a pipe, unless something still writes
_LAST_READ_SECONDS = 0.02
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
        self.terminal = terminal = StandInTerminal() if os.isatty(_STDERR) else None
        ours, self.theirs = (terminal.ours, terminal.theirs) if terminal else os.pipe()
        self.ours: int | None = ours  # until nothing is left that could write to it
        # Output that goes to the same place must take the same way, to stay in order.
        self.streams = (_STDOUT, _STDERR) if _are_merged() else (_STDERR,)
        # It takes over when the recorder ends or is killed, for whatever still writes by then.
        script = "read _; exec cat <&2 2>/dev/null"
        self._deputy = Helper(script, _STDERR, ours, is_detached=True)

    def watched(self) -> list[int]:
        """The descriptors that it has to read from."""
        both = (self.ours, self.terminal.keyboard if self.terminal else None)
        return [descriptor for descriptor in both if descriptor is not None]

    def serve(self, readable: Sequence[int]) -> None:
        """Copy what can be read from those now."""
        if self.terminal and self.terminal.keyboard in readable:
            self.terminal.pass_on_keys()
        if self.ours in readable:
            self._pass_on()
        else:
            self._copy_modes()

    def _pass_on(self) -> None:
        assert self.ours is not None
        try:
            data = os.read(self.ours, _READ_BYTES)
        except OSError:  # a terminal's way to say that nobody has it open
            data = b""
        self._copy_modes()
        is_heard = _write_stderr(data)
        self._listener(data)
        if not data or not is_heard:  # a reader that left is the program's to notice
            self.close()

    def drain(self) -> None:
        """Copy what a command that has ended or stopped left behind."""
        for _ in range(_MOST_LAST_READS):
            if self.ours is None or not ready([self.ours], _LAST_READ_SECONDS):
                break
            self._pass_on()
        self._copy_modes()

    def close(self) -> None:
        """Read no more."""
        self._deputy.end()
        if self.terminal:
            self.terminal.release_keyboard()
            self.terminal = None
        if self.ours is not None:
            os.close(self.ours)
            self.ours = None

    def _copy_modes(self) -> None:
        if self.terminal:
            self.terminal.copy_modes()


def _are_merged() -> bool:
    """Whether standard output goes where standard error does, and that is not /dev/null."""
    output, error = os.fstat(_STDOUT), os.fstat(_STDERR)
    is_kept = os.isatty(_STDERR) or not stat.S_ISCHR(error.st_mode)
    return is_kept and os.path.samestat(output, error)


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
