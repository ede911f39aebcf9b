"""A batch script, and edits of its directives that keep all the rest."""

import os
import re
from collections.abc import Mapping

from ...errors import SourceError
from ...units import MIB
from .options import DIRECTIVE, directive_lines, directives_of

MAX_SCRIPT_BYTES = 4 * MIB  # Slurm's own default limit


class Script:
    """The text of a script. `path` leads from the current folder to it, past any link."""

    def __init__(self, path: str) -> None:
        self.name, self.path = os.path.basename(path), os.path.relpath(os.path.realpath(path))
        self.text = _read(self.path)
        self.directives = directives_of(self.text)

    def value_of(self, option: str) -> str | None:
        """What its directives give an option, by its long name."""
        return self.directives[option].value if option in self.directives else None

    def with_values(self, values: Mapping[str, str]) -> str:
        """Its text with these options set: in place, or in new lines below the last directive."""
        above = [*directive_lines(self.text)] or [*re.finditer(r"\A[^\r\n]*", self.text)]
        line_end = "\r\n" if "\r\n" in self.text else "\n"
        edits = []
        for place, (name, value) in enumerate(values.items()):
            if option := self.directives.get(name):
                edits.append((option.start, option.end, place, value))
            else:
                end = above[-1].end()
                edits.append((end, end, place, f"{line_end}{DIRECTIVE} --{name}={value}"))
        text = self.text
        for start, end, _, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text


def _read(path: str) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise SourceError(f"{path}: it is not a file")
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_SCRIPT_BYTES + 1)
        if len(data) > MAX_SCRIPT_BYTES:
            raise SourceError(f"{path}: it is over {MAX_SCRIPT_BYTES // MIB} MiB")
        text = data.decode()
    except OSError as error:
        raise SourceError(f"{path}: {(error.strerror or 'unreadable').lower()}") from None
    except UnicodeDecodeError:
        raise SourceError(f"{path}: it is not in UTF-8, so use --format sbatch") from None
    if not text.removeprefix("\ufeff").startswith("#!"):
        raise SourceError(f"{path}: it is no batch script, since it doesn't begin with #!")
    return text
