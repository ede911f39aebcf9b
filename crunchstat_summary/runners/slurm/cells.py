"""The values in a dump's cells. An empty cell is None, and one that makes no sense a ValueError."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple

from ...units import DAY, HOUR, MIB, MINUTE, YEARS

NOTHING = frozenset(
    {"", "Unknown", "None", "N/A", "UNLIMITED", "INVALID", "NOT_SET", "Partition_Limit"}
    | {"Partition+", "-", "NA", "NaN", "NULL"}
)
_DURATION = re.compile(
    r"(?:(\d{1,15})-)?(?:(\d{1,9}):)??(?:(\d{1,9}):)?(\d{1,15}(?:[.,]\d+)?)", re.ASCII
)
_SIZE = re.compile(r"(\d{1,20})(?:[.,](\d{1,9}))? ?([KMGTPE]?)", re.ASCII | re.IGNORECASE)
_DATE = re.compile(
    r"(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)[T _-]?(\d\d?):?(\d\d)(?::?(\d\d))?(?:\.\d+)?"
    r" ?(Z|UTC|[+-]\d\d:?\d\d)?",
    re.ASCII,
)
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,.'\s]\d{3}){1,6}")
# Other forms that SLURM_TIME_FORMAT or a spreadsheet may give, and that can mean only one day.
_OTHER_DATES = ("%d.%m.%Y %X", "%d %b %Y %X", "%d-%b-%Y %X", "%b %d %Y %X", "%a %b %d %X %Y")
_CLOCK = re.compile(r"\d\d:\d\d:\d\d", re.ASCII)
_LAST_SECOND = (YEARS.stop - YEARS.start - 1) * 365 * DAY
_ROUND_MEBIBYTES = (1024, 1000, 500, 100, 50, 10)
_CACHED = 4096


class Size(NamedTuple):
    """Some bytes, and how far the dump's rounding may have lowered them."""

    amount: int
    rounding: int = 0


def whole(cell: str) -> int | None:
    """A count. From 1024 on, Slurm may write it as `1K`."""
    if cell.isdecimal() and len(cell) < 10:
        return int(cell)
    found = size(cell)
    if found and found.amount >= 10**9:
        raise ValueError(cell)
    return found.amount if found else None


@lru_cache(_CACHED)
def seconds(cell: str) -> float | None:
    """A duration such as `1-02:03:04` or `03:04.567`, or bare seconds."""
    if cell in NOTHING:
        return None
    if not (found := _DURATION.fullmatch(cell.replace(" days ", "-"))):  # as pandas saves it
        raise ValueError(cell)
    days, hours, minutes = (int(part or 0) for part in found.groups()[:3])
    return days * DAY + hours * HOUR + minutes * MINUTE + float(found[4].replace(",", "."))


def size(cell: str, bare_unit: int = 1) -> Size | None:
    """A size such as `116216K` or `0.80M`."""
    if cell.isdecimal() and len(cell) < 21:
        return Size(int(cell) * bare_unit)
    if cell in NOTHING:
        return None
    if _IN_THOUSANDS.fullmatch(cell):  # a spreadsheet's doing: only a size with a unit has decimals
        return size(re.sub(r"\D", "", cell), bare_unit)
    if not (found := _SIZE.fullmatch(cell)):
        raise ValueError(cell)
    digits, decimals, prefix = found.groups("")
    unit = 1 << 10 * " KMGTPE".index(prefix.upper()) if prefix else bare_unit
    rounding = unit // (2 * 10 ** len(decimals)) if decimals else 0
    return Size(round(float(f"{digits}.{decimals}") * unit), rounding)


@lru_cache(_CACHED)
def requested_bytes(cell: str) -> int | None:
    """A request for memory. `--units=G` rounds it, so `0.49G` is taken for the 500M behind it."""
    if not (found := size(cell, MIB)):
        return None
    for step in _ROUND_MEBIBYTES:
        nearest = round(found.amount / (step * MIB)) * step * MIB
        if abs(nearest - found.amount) <= found.rounding:
            return nearest or None
    return round(found.amount / MIB) * MIB or None


@lru_cache(_CACHED)
def resources(cell: str) -> Mapping[str, str]:
    """A list such as `cpu=4,mem=16G`, without an entry that its column has cut."""
    entries = cell.split(",")[: -1 if cell.endswith("+") else None]
    return {name: value for name, _, value in (entry.partition("=") for entry in entries)}


def entry(cell: str, name: str) -> str:
    """One value of such a list. Use never repeats, and this is quicker than reading it all."""
    value, comma, _ = f",{cell}".partition(f",{name}=")[2].partition(",")
    return "" if value.endswith("+") and not comma else value


@lru_cache(_CACHED)
def gpus(cell: str) -> int:
    """The GPUs in a list of resources, or in the `gpu:a100:2` of versions before 20.11."""
    listed = resources(cell)
    if "gres/gpu" in listed:  # the typed entries repeat it
        return whole(listed["gres/gpu"]) or 0
    counts = re.findall(r"(?:^|,)(?:gres/gpu:[^=,]+=|gpu:(?:[\w.-]+:)?)(\d{1,6})\b", cell)
    return sum(map(int, counts))


def exit_status(cell: str) -> tuple[int, int] | None:
    """The exit code and the signal in `0:9`."""
    if cell == "0:0":
        return 0, 0
    if cell in NOTHING:
        return None
    code, signal, *_ = *cell.split(":"), "0"  # a spreadsheet takes it for a time, and adds `:00`
    if not (0 <= int(code) < 256 and 0 <= int(signal) < 256):
        raise ValueError(cell)
    return int(code), int(signal)


class Clock:
    """Reads one dump's times as seconds since 1970. One without a date is under a day."""

    def __init__(self) -> None:
        self._zone: tzinfo | None = None  # a narrow column cuts it off, so the last one seen stands
        self.is_local = False

    def read(self, cell: str) -> float | None:
        """The time in a cell. Words such as `Tomorr 16:26` name no day that is known."""
        if cell.isdecimal() and len(cell) <= 10:
            moment = float(cell)
        elif cell in NOTHING or (cell[0].isalpha() and not re.search(r"\d{4}", cell)):
            return None
        elif _CLOCK.fullmatch(cell):
            return seconds(cell)
        else:
            moment = self._dated(cell)
        if not 0 <= moment < _LAST_SECOND:
            raise ValueError(cell)
        return moment or None

    def _dated(self, cell: str) -> float:
        if len(cell) != 19 or cell[4] != "-":
            cell = _in_iso_form(cell)
        moment = datetime.fromisoformat(cell)
        self._zone = moment.tzinfo or self._zone
        self.is_local |= not self._zone
        return moment.replace(tzinfo=self._zone or timezone.utc).timestamp()


def _in_iso_form(date: str) -> str:
    if found := _DATE.fullmatch(date):
        year, month, day, hour, minute, second, zone = found.groups("")
        offset = f"{zone[:3]}:{zone[-2:]}" if zone[1:2].isdecimal() else zone and "+00:00"
        return f"{year}-{month}-{day}T{hour:0>2}:{minute}:{second:0>2}{offset}"
    for form in _OTHER_DATES if "/" not in date else ():
        with suppress(ValueError):
            return datetime.strptime(date, form).isoformat()
    raise ValueError(date)


def array_indices(ranges: str) -> Iterator[range]:
    """The tasks in `[1-9:2,20%1]`, as far as its column shows them whole."""
    listed, closed, _ = ranges.strip("[").replace("%", "]").partition("]")
    parts = listed.split(",")
    for part in parts if closed else parts[:-1]:
        if found := re.fullmatch(r"(\d{1,10})(?:-(\d{1,10})(?::([1-9]\d{0,9}))?)?", part):
            yield range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1))
