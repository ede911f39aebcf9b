"""What a line means, decided from its shape: the line with each run of digits as one `0`.

    [PREFIX ]CATEGORY VALUE NAME [VALUE NAME ...][ -- interval SECONDS seconds DELTA NAME ...]

A `slot` counts the runs of digits before a given one in its line.
"""

import re
from enum import IntEnum, auto
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from .categories import FIELDS, kind_of

MAX_SHAPE_BYTES = 1024
MAX_FIELDS = 32

# What pasting and careless storage leave around a line: blanks, quotes, colours, stray bytes.
_NOISE = rb"(?:\x1b\[[\d;]*[mK]|[^!-~]|>)*"
# Matches lines as well as shapes.
_PREFIX = re.compile(
    _NOISE
    + rb"""
    (?:(?P<file>[\w./-]+\.txt)[\ \t:]\ *)?
    (?:(?P<time>\d+-\d+-\d+(?P<separator>[T_\ ])\d+:\d+:\d+)(?P<fraction>[.,]\d+)?
       (?:Z|(?P<zone>[+-])\d+:\d+)?(?:[\ \t]+|$))?
    (?:(?P<job>\w+-\di\dsb-\w+)\ \d+\ (?:(?P<task>\d+)(?:\ |$))?\ *(?:stderr\ (?=crunchstat:))?)?
    (?P<tag>(?P<wrapper>arvados-server\ )?crunchstat:\ +)?
    """,
    re.VERBOSE,
)
_TRAILING_NOISE = bytes([*range(0x21), *range(0x7F, 0x100)])
_TRAILING_COLOUR = re.compile(rb"(?:\x1b\[[\d;]*[mK]){1,8}$")
_CATEGORY = re.compile(rb"net:[!-~]+|[A-Za-z][\w.-]*(?::[\w.:@-]+)?")
_PAIR = rb" 0(?:\.0)? [A-Za-z][A-Za-z_+-]*"
_FIELDS = re.compile(
    rb"(?:%b)+(?: -- interval 0(?:\.0)? seconds(?:%b)+)?" % (_PAIR, _PAIR.replace(b" 0", b" -?0"))
)
_KINDS = "|".join(kind.replace(":", r":\S+") for kind in FIELDS).encode()
_ALL_NAMES = {name for names in FIELDS.values() for name in names}
_NAMES = "|".join(_ALL_NAMES).encode()
_CUT_NAMES = "|".join({name[:end] for name in _ALL_NAMES for end in range(len(name))}).encode()
_SAMPLE_START = re.compile(
    rb"(?:%b)(?: 0\.?0?(?:$| (?:%b)\b| (?:%b)$)|$)" % (_KINDS, _NAMES, _CUT_NAMES)
)
# One pair is no sign of a sample: programs say "using 4 cpus".
_SAMPLE_PART = re.compile(rb" (?:-- interval 0|(?:%b) 0(?:\.0)? (?:%b)\b)" % (_NAMES, _NAMES))
# Where a line lost its end and the next began, as when files are joined. Matches lines and shapes.
SEAM = re.compile(
    rb"""
      [^\d\s:](?=\d+-\d+-\d+T\d+:\d+:\d)
    | .(?=arvados-server\ crunchstat:\ )
    | \d\ (?:%b)(?=(?:\xef\xbb\xbf)?(?:(?:%b)\ \d|crunch|arv|notice:\ ))
    """
    % (_NAMES, _KINDS),
    re.VERBOSE,
)
_GAP = re.compile(
    rb"====.*Some log\(s\) were skipped|Exceeded (?:rate|log limit) 0|Skipped 0 bytes of log"
)
_JOB_MESSAGE = re.compile(rb"success in |failure \(|runtime_constraints |stderr Queued job ")
# Words without a number after the usual time, where nothing above could match them.
_MERE_WORDS = re.compile(
    rb"^0-0-0T0:0:0\.0Z (?!%b|crunchstat:|arvados-server)[A-Za-z][^0\0\n]*$" % _KINDS, re.MULTILINE
)
_STATS_FILES = (b"crunchstat.txt", b"arv-mount.txt")


class Kind(IntEnum):  # which hashes much faster than Enum
    """What a line is."""

    SAMPLE = auto()
    PROSE = auto()  # the stats writer's own messages: only their time matters
    DAMAGED = auto()
    GLUED = auto()  # several lines in one, to be parted at each SEAM
    GAP = auto()  # says that lines were left out
    LIFECYCLE = auto()  # crunch-run.txt, interleaved by `arvados-client logs`
    JOB = auto()  # a Crunch v1 job's word on itself or a task
    OTHER_FILE = auto()
    FOREIGN = auto()  # nothing suggests that it is from a log
    BLANK = auto()


class Number(NamedTuple):
    """Where a number stands among a line's runs of digits, and how to read it."""

    slot: int
    decimal: bool
    negative: bool = False


class Stamp(NamedTuple):
    """Where a timestamp stands among a line's runs of digits, and how to read it."""

    slot: int  # the year's; month, day, hour, minute and second follow
    fraction: bool
    zone_sign: int


class Layout(NamedTuple):
    """Where a line's numbers are. Many shapes share one layout, and are converted together."""

    stamp: Stamp | None = None
    task_slot: int | None = None
    category_slots: range = range(0)
    values: tuple[Number, ...] = ()
    seconds: Number | None = None
    deltas: tuple[Number | None, ...] = ()  # one for each value


class Form(NamedTuple):
    """What the grammar makes of one shape of line."""

    kind: Kind
    layout: Layout = Layout()
    category: bytes = b""  # still a shape: `blkio:0:0` for every device
    names: tuple[str, ...] = ()
    decimal: frozenset[str] = frozenset()  # the fields that are written with a decimal point
    wrapped: bool = False  # written by `arvados-server crunchstat`, amid its command's stderr


def shape_of(line: bytes) -> bytes:
    """The line with each run of digits as one `0`."""
    return re.sub(rb"[0-9]+", b"0", line)


def tidied(line: bytes) -> bytes:
    """A line or a shape without what pasting did to its blanks and left at its end."""
    line = line.replace(b"\xc2\xa0", b" ").rstrip(_TRAILING_NOISE)
    return _TRAILING_COLOUR.sub(b"", line).rstrip() if b"\x1b" in line else line


def without_mere_words(shapes: bytes) -> bytes:
    """Many shapes, a line each, with plain prose cut down to its time: all that it means."""
    return _MERE_WORDS.sub(b"0-0-0T0:0:0.0Z", shapes)


def split_prefix(line: bytes) -> tuple[re.Match[bytes], bytes]:
    """The prefix of a line or a shape, and the message after it."""
    line = tidied(line)
    prefix = _PREFIX.match(line)
    assert prefix  # every part is optional
    return prefix, b" ".join(line[prefix.end() :].split())


@lru_cache(maxsize=4096)
def form_of(written: bytes) -> Form:
    """The meaning of a shape of at most MAX_SHAPE_BYTES."""
    if not written.strip():
        return Form(Kind.BLANK)
    prefix, message = split_prefix(written)
    file = (prefix["file"] or b"").rpartition(b"/")[2]
    if file == b"crunch-run.txt":
        return Form(Kind.LIFECYCLE)
    if file and file not in _STATS_FILES:
        return Form(Kind.OTHER_FILE if prefix["time"] else Kind.FOREIGN)

    layout, wrapped = _prefix_layout(prefix[0]), bool(prefix["wrapper"])
    if _GAP.match(message):
        return Form(Kind.GAP)
    if prefix["job"] and not prefix["tag"]:
        return Form(Kind.JOB if _JOB_MESSAGE.match(message) else Kind.PROSE, layout)

    if sample := _sample(message, layout, prefix[0].count(b"0"), wrapped):
        return sample
    if _resembles_sample(message):
        return Form(Kind.GLUED if SEAM.search(written) else Kind.DAMAGED, wrapped=wrapped)
    if prefix["separator"] in (b"T", b"_"):  # any other is a Python logger's, in local time
        return Form(Kind.PROSE, layout, wrapped=wrapped)
    if prefix["tag"] or message == b"mem" or message.startswith(b"notice: "):
        return Form(Kind.PROSE, wrapped=wrapped)
    return Form(Kind.FOREIGN)


@lru_cache(maxsize=256)
def _prefix_layout(text: bytes) -> Layout:
    prefix = _PREFIX.match(text)
    assert prefix

    def slot(group: str) -> int:
        return text.count(b"0", 0, prefix.start(group))

    zone_sign = {b"+": 1, b"-": -1}.get(prefix["zone"], 0)
    stamp = Stamp(slot("time"), bool(prefix["fraction"]), zone_sign) if prefix["time"] else None
    return Layout(stamp, slot("task") if prefix["task"] else None)


def _resembles_sample(message: bytes) -> bool:
    if b"\0" in message:  # as when PowerShell appends UTF-16 to a file that isn't
        message = shape_of(message.replace(b"\0", b""))
    return message != b"mem" and bool(_SAMPLE_START.match(message) or _SAMPLE_PART.search(message))


def _sample(message: bytes, prefix: Layout, first_slot: int, wrapped: bool) -> Form | None:
    category, _, rest = message.partition(b" ")
    if not rest.startswith(b"0") or not _CATEGORY.fullmatch(category):
        return None
    known = FIELDS.get(kind_of(category.decode()))
    if known is None and b":" not in category and b" -- interval " not in rest:
        return None
    if not (fields := _fields(rest, known)):
        return None
    names, numbers, changing = fields
    layout = _layout(prefix, first_slot, category.count(b"0"), numbers, len(names), changing)
    decimal = frozenset(name for name, text in zip(names, numbers, strict=False) if "." in text)
    return Form(Kind.SAMPLE, layout, category, names, decimal, wrapped)


@lru_cache(maxsize=1024)
def _fields(
    text: bytes, known: tuple[str, ...] | None
) -> tuple[tuple[str, ...], tuple[str, ...], tuple[int, ...]] | None:
    """The names, every number as it is written, and the position of each delta's name."""
    if not _FIELDS.fullmatch(b" " + text):
        return None
    values, _, interval = (part.split() for part in text.decode().partition(" -- interval "))
    names, changing = tuple(values[1::2]), interval[3::2]
    distinct = set(names)
    if len(distinct) != len(names) or len(names) > MAX_FIELDS or not distinct.issuperset(changing):
        return None
    if not _is_whole(known, distinct, set(changing)):
        return None
    return names, (*values[::2], *interval[::2]), tuple(map(names.index, changing))


@lru_cache(maxsize=256)
def _layout(
    prefix: Layout,
    slot: int,
    category_runs: int,
    written: tuple[str, ...],
    width: int,
    changing: tuple[int, ...],
) -> Layout:
    """`written` is `width` values, and then any interval with its deltas."""
    slots = accumulate((text.count("0") for text in written), initial=slot + category_runs)
    numbers = [Number(next(slots), "." in text, "-" in text) for text in written]
    deltas = dict(zip(changing, numbers[width + 1 :], strict=True))
    return prefix._replace(
        category_slots=range(slot, slot + category_runs),
        values=tuple(numbers[:width]),
        seconds=numbers[width] if changing else None,
        deltas=tuple(map(deltas.get, range(width))),
    )


def _is_whole(known: tuple[str, ...] | None, names: set[str], deltas: set[str]) -> bool:
    """Whether a known category's line has its fields, and none that was cut short."""
    if not known:
        return True
    if any(field.startswith(name) for name in names.difference(known) for field in known):
        return False
    if known == FIELDS["mem"]:  # any of its fields may be absent
        return not names.isdisjoint(known)
    changing = {"used"} if known == FIELDS["statfs"] else set(known[:2])
    return names.issuperset(known[:2]) and (not deltas or deltas >= changing)
