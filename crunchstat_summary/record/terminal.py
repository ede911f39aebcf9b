"""A terminal for the command that follows the user's own, so that colours stay on."""

import fcntl
import os
import stat
import termios
from contextlib import suppress
from typing import Any

import psutil

_STDERR = 2
_OUTPUT_FLAGS, _LOCAL_FLAGS = 1, 3  # their places among a terminal's modes


class StandInTerminal:
    """Both ends of a terminal that changes no byte. The real one is on standard error."""

    def __init__(self) -> None:
        self.ours, self.theirs = os.openpty()
        self.keyboard: int | None = None  # the real one, while a program reads keys from this one
        self._name, self._size = os.ttyname(self.theirs), b""
        self._modes = _with_processing(termios.tcgetattr(_STDERR), 0)
        termios.tcsetattr(self.theirs, termios.TCSANOW, self._modes)
        self._modes = self._first_modes = termios.tcgetattr(self.ours)
        self.copy_size()

    def copy_size(self) -> bool:
        """Give it the size of the real one, and tell whether that was a change."""
        before = self._size
        with suppress(OSError):
            self._size = fcntl.ioctl(_STDERR, termios.TIOCGWINSZ, bytes(8))
            fcntl.ioctl(self.ours, termios.TIOCSWINSZ, self._size)
        return self._size != before

    def copy_modes(self) -> None:
        """Give the real one the modes that the command set on this one, as curses does."""
        with suppress(termios.error, OSError):
            modes = termios.tcgetattr(self.ours)
            if modes == self._modes:
                return
            self._modes = modes
            processing = termios.tcgetattr(_STDERR)[_OUTPUT_FLAGS] & termios.OPOST
            termios.tcsetattr(_STDERR, termios.TCSADRAIN, _with_processing(modes, processing))
            self.release_keyboard()
            if not modes[_LOCAL_FLAGS] & termios.ICANON and self._is_open_for_reading():
                self.keyboard = os.open(os.ttyname(_STDERR), os.O_RDONLY | os.O_NOCTTY)

    def forget_modes(self) -> None:
        """Copy them anew, since a shell resets the real one while its job is stopped."""
        self._modes = self._first_modes

    def pass_on_keys(self) -> None:
        """Give the command the keys that have been typed."""
        keys = b""
        with suppress(OSError):
            keys = os.read(self.keyboard, 1024) if self.keyboard is not None else b""
            os.write(self.ours, keys)
        if not keys:
            self.release_keyboard()

    def release_keyboard(self) -> None:
        """Leave the keys to whoever reads the real one."""
        if self.keyboard is not None:
            os.close(self.keyboard)
            self.keyboard = None

    def _is_open_for_reading(self) -> bool:
        """Whether a process opened it only to read, as `less` does with the one on its stderr."""
        for process in psutil.Process().children(recursive=True):
            with suppress(OSError):
                for link in list(os.scandir(f"/proc/{process.pid}/fd")):
                    is_read_only = not link.stat(follow_symlinks=False).st_mode & stat.S_IWUSR
                    if is_read_only and os.readlink(link) == self._name:
                        return True
        return False


def _with_processing(modes: list[Any], processing: int) -> list[Any]:
    """These modes, with the processing of output turned on by `OPOST` or off by 0."""
    modes = list(modes)
    modes[_OUTPUT_FLAGS] = modes[_OUTPUT_FLAGS] & ~termios.OPOST | processing
    return modes
