"""The file that the report goes to, which must not be one of the command's."""

import os
import re
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..cli.output import check_writable, descriptor_of
from ..errors import UsageError
from .log_writer import LOG_FILES

# What parts a file's name from the rest of an argument: `if=a`, `a,b`, or a line of shell.
_SEPARATORS = re.compile(r"""[\s=,:@<>|;&()'"`]+""")
_QUOTED = re.compile(r"""'([^']+)'|"([^"]+)\"""")


class Destination:
    """The path that `-o` gave, with the state of its file before the command ran."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._before = _state_of(path)

    def check(self, command: Sequence[str], log_folder: str | None) -> None:
        """Raise an Error if writing it would fail, or destroy the command's data or its logs."""
        logs = [os.path.join(log_folder, name) for name in LOG_FILES] if log_folder else []
        is_stream = descriptor_of(self.path) is not None or (
            os.path.exists(self.path) and not os.path.isfile(self.path)
        )
        for paths, what in (
            (logs, "its own source"),
            (_paths_in(command), "a file that the command names"),
            (_open_files(), "a file that the command is redirected to or from"),
        ):
            if not is_stream and any(_is_same(self.path, path) for path in paths):
                raise UsageError(f"{self.path}: the report would overwrite {what}")
        check_writable(self.path)

    def was_changed(self) -> bool:
        """Whether something, such as the command, has written to the file since."""
        return _state_of(self.path) not in (self._before, None)


def _state_of(path: str) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode) and descriptor_of(path) is None:
            return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def _paths_in(command: Sequence[str]) -> Iterator[str]:
    """All that could be the name of a file in these arguments."""
    yield shutil.which(command[0]) or ""
    for argument in command[1:]:
        quoted = [single or double for single, double in _QUOTED.findall(argument)]
        value = argument.partition("=")[2]
        for word in {argument, value, *quoted, *_SEPARATORS.split(argument)}:
            yield word
            if word.startswith("-"):  # as in -oFILE
                yield word[2:]


def _open_files() -> Iterator[str]:
    with suppress(OSError):
        yield from (f"/dev/fd/{descriptor}" for descriptor in os.listdir("/dev/fd"))


def _is_same(path: str, other: str) -> bool:
    try:
        return os.path.samefile(path, other)
    except OSError:  # one of them is yet to be made
        return bool(other) and os.path.realpath(path) == os.path.realpath(other)
