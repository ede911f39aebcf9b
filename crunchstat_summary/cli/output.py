"""Writing the report: to a file whole or not at all, or to a stream."""

import errno
import os
import re
import signal
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from ..errors import Error
from ..reports import formats
from ..sources.compression import cause_of

_STANDARD_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d{1,9})")


def format_of(path: str) -> str | None:
    """The format that a file's extension stands for."""
    return next((name for name, ends in formats().items() if path.lower().endswith(ends)), None)


def write_file(path: str, text: Iterable[str]) -> None:
    """The text comes in pieces, since a large report is never in memory as a whole."""
    data = map(str.encode, text)
    try:
        if (descriptor := descriptor_of(path)) is not None:  # opened anew, it would be emptied
            with open(descriptor, "wb", closefd=False) as file:
                file.writelines(data)
        elif path.endswith(("/", "/.")) or (os.path.exists(path) and not os.path.isfile(path)):
            with open(path, "wb") as file:  # a pipe or a device; a folder is refused
                file.writelines(data)
        else:
            _replace(os.path.realpath(path), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"{path}: can't write the report: {cause_of(error)}") from None


def check_writable(path: str) -> None:
    """Raise now the Error that `write_file` would raise later, as far as that can be known."""
    try:
        if (descriptor := descriptor_of(path)) is not None:
            os.fstat(descriptor)
        elif path.endswith(("/", "/.")) or os.path.isdir(path):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        elif not os.path.exists(path) or os.path.isfile(path):
            _replace(os.path.realpath(path), [b"\n"], is_trial=True)
    except OSError as error:
        raise Error(f"{path}: can't write the report: {cause_of(error)}") from None


def descriptor_of(path: str) -> int | None:
    """The open file that a path such as /dev/stdout stands for."""
    found = _DESCRIPTOR.fullmatch(path := os.path.normpath(path))
    return int(found[1]) if found else _STANDARD_STREAMS.get(path)


def _replace(path: str, data: Iterable[bytes], is_trial: bool = False) -> None:
    old = os.stat(path) if os.path.exists(path) else None
    if old and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "It is read-only")
    draft = os.path.join(os.path.dirname(path), f".crunchstat-summary-{os.urandom(6).hex()}")
    with _signals_held_back():
        try:
            with open(draft, "xb") as file:
                if old:
                    _give_to_owner(draft, old)
                    os.chmod(draft, stat.S_IMODE(old.st_mode))
                file.writelines(data)
                file.flush()
                os.fsync(file.fileno())
            if not is_trial:
                os.replace(draft, path)
        finally:
            with suppress(OSError):
                os.remove(draft)


def _give_to_owner(draft: str, old: os.stat_result) -> None:
    new = os.stat(draft)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except PermissionError:
            raise PermissionError(errno.EPERM, "Replacing it would change its owner") from None


@contextmanager
def _signals_held_back() -> Iterator[None]:
    """A signal to end takes effect afterwards, when no draft is left."""
    caught: list[int] = []
    endings = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    before = {}
    with suppress(ValueError):  # only the main thread may set handlers
        before = {
            ending: signal.signal(ending, lambda got, _: caught.append(got)) for ending in endings
        }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for got in caught:
            signal.raise_signal(got)


def write_stream(stream: TextIO | None, text: Iterable[str], is_for_people: bool) -> None:
    """Text for people follows the terminal's encoding; formats for programs are always UTF-8."""
    if not stream:
        raise BrokenPipeError
    try:
        stream.flush()
        if buffer := getattr(stream, "buffer", None):
            encoding = stream.encoding if is_for_people else "utf-8"
            for data in (memoryview(piece.encode(encoding, "replace")) for piece in text):
                while data:  # under `python -u` a write may be short
                    data = data[buffer.write(data) or 0 :]
        else:
            stream.writelines(text)
        stream.flush()
    except OSError as error:
        # Else Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise Error(f"can't write the report: {cause_of(error)}") from None
