"""Writing the report: to a file whole or not at all, or to standard output."""

import os
import stat
import sys
from contextlib import suppress

from ..errors import Error
from ..sources.compression import cause_of


def write_file(path: str, text: str) -> None:
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
            with open(path, "wb") as file:
                file.write(text.encode())
        else:
            _replace(os.path.realpath(path), text.encode())
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"{path}: can't write the report: {cause_of(error)}") from None


def _replace(path: str, data: bytes) -> None:
    draft = os.path.join(os.path.dirname(path), f".crunchstat-summary-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.remove(draft)


def write_stdout(text: str, is_for_people: bool) -> None:
    """Text for people follows the terminal's encoding; formats for programs are always UTF-8."""
    if not sys.stdout:
        raise BrokenPipeError
    try:
        if buffer := getattr(sys.stdout, "buffer", None):
            sys.stdout.flush()
            data = memoryview(
                text.encode(sys.stdout.encoding if is_for_people else "utf-8", "replace")
            )
            while data:  # under `python -u` a write may be short
                data = data[buffer.write(data) or 0 :]
        else:
            sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        # Else Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise Error(f"can't write the report: {cause_of(error)}") from None
