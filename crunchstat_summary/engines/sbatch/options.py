"""The options of `sbatch`, as a script's directives or a command line give them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...units import DAY, HOUR, KIB, MIB, MINUTE

DIRECTIVE = "#SBATCH"
MEMORY_OPTIONS = ("mem", "mem-per-cpu", "mem-per-gpu")  # a job may have only one of them
_LONG_NAMES = {
    "A": "account",
    "G": "gpus",
    "H": "hold",
    "J": "job-name",
    "N": "nodes",
    "a": "array",
    "b": "begin",
    "c": "cpus-per-task",
    "d": "dependency",
    "e": "error",
    "n": "ntasks",
    "o": "output",
    "p": "partition",
    "q": "qos",
    "t": "time",
}
# Those that take no value, or only one that is joined to them.
_FLAGS = re.compile(
    r"-[HOQWhksvV]|--(?:contiguous|exclusive|get-user-env|hold|ignore-pbs|nice|no-kill|no-requeue"
    r"|overcommit|oversubscribe|parsable|propagate|quiet|reboot|requeue|spread-job|test-only"
    r"|use-min-nodes|verbose|wait)"
)
_WORD = re.compile(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""")
_SIZE = re.compile(r"(\d{1,15})(?:([KMGT])B?)?", re.IGNORECASE | re.ASCII)
_TIME = re.compile(r"(?:(\d{1,6})-)?(\d{1,9})(?::(\d{1,9}))?(?::(\d{1,9}))?", re.ASCII)


class Option(NamedTuple):
    """An option by its long name, and where its value is in the text. An operand has no name."""

    name: str
    value: str
    start: int
    end: int


def options_in(text: str, start: int = 0, end: int | None = None) -> Iterator[Option]:
    """The options and operands in a stretch of text, up to any comment."""
    words = _WORD.finditer(text, start, len(text) if end is None else end)
    for word in words:
        if word[0].startswith("#"):
            return
        if word[0].startswith("--"):
            name, is_joined, _ = word[0][2:].partition("=")
            offset = len(f"--{name}{is_joined}")
        elif word[0].startswith("-") and len(word[0]) > 1:
            name, is_joined, offset = _LONG_NAMES.get(word[0][1], word[0][1]), word[0][2:], 2
        else:
            name, is_joined, offset = "", word[0], 0
        begin, finish = word.start() + offset, word.end()
        if not is_joined and not _FLAGS.fullmatch(word[0]) and (following := next(words, None)):
            begin, finish = following.span()
        value = text[begin:finish]
        if value[:1].isdecimal():  # a comment may follow a number without a blank
            value = value.partition("#")[0]
        yield Option(name, re.sub("[\"']", "", value), begin, begin + len(value))


def directive_lines(script: str) -> Iterator[re.Match[str]]:
    """The lines that count: those that begin with the mark, above the first command."""
    for line in re.finditer(r"[^\r\n]+", script):
        if line[0].startswith(DIRECTIVE):
            yield line
        elif line[0].strip(" \t\ufeff")[:1] not in ("", "#"):
            return


def directives_of(script: str) -> dict[str, Option]:
    """The options of a script's directives. Of two, the last wins."""
    return {
        option.name or option.value: option
        for line in directive_lines(script)
        for option in options_in(script, line.start() + len(DIRECTIVE), line.end())
    }


def size_bytes(value: str) -> int | None:
    """The bytes in `4G`, or in a bare number of MiB."""
    if not (found := _SIZE.fullmatch(value)):
        return None
    return int(found[1]) * (1 << 10 * " KMGT".index(found[2].upper()) if found[2] else MIB)


def write_size(mebibytes: int) -> str:
    """A size as `sbatch` takes it, which is never with a fraction."""
    return f"{mebibytes}M" if mebibytes % KIB else f"{mebibytes // KIB}G"


def time_seconds(value: str) -> int | None:
    """The seconds in a time limit, which Slurm rounds up to minutes. `10:00` is ten of those."""
    if not (found := _TIME.fullmatch(value)):
        return None
    parts = [int(part) for part in found.groups()[1:] if part]
    units = (HOUR, MINUTE, 1) if found[1] or len(parts) == 3 else (MINUTE, 1)
    seconds = int(found[1] or 0) * DAY + sum(map(int.__mul__, parts, units))
    return -(-seconds // MINUTE) * MINUTE


def write_time(minutes: int) -> str:
    """A time limit in the one form that can't be misread."""
    days, rest = divmod(minutes, DAY // MINUTE)
    clock = f"{rest // 60:02}:{rest % 60:02}:00"
    return f"{days}-{clock}" if days else clock
