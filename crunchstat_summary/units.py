"""Reading and writing quantities. Sizes are binary, and labelled as such."""

import math
import re
from datetime import datetime, timedelta, timezone

from .errors import UsageError

KIB, MIB, GIB = 2**10, 2**20, 2**30
MINUTE, HOUR, DAY = 60, 3600, 86400
YEARS = range(1970, 2200)  # a time outside these is damage
END_OF_TIME = datetime.max.replace(tzinfo=timezone.utc)  # sorts an unknown time last

_SIZE = re.compile(r"(\d{1,20}(?:\.\d*)?|\.\d+)\s*(?:([kmgtp])(?:i?b|i)?|b|bytes)?", re.IGNORECASE)
_SECONDS_IN = {"ms": 0.001, "min": MINUTE, "s": 1, "m": MINUTE, "h": HOUR, "d": DAY}
_DURATION_PART = re.compile(rf"(\d{{1,15}}(?:\.\d*)?)\s*({'|'.join(_SECONDS_IN)})", re.IGNORECASE)
_FRACTION = re.compile(r"(?<=:\d\d)[.,](\d+)")


def parse_size(text: str) -> int:
    """Bytes in `8G`, `8GiB`, `8 gb`, `8192M` or a bare number."""
    if not (found := _SIZE.fullmatch(text.strip())):
        raise UsageError(f"{text!r} is not a size: write it like 8G, 512MiB or 1073741824")
    power = " kmgtp".index((found[2] or " ").lower())
    return round(float(found[1]) * (1 << 10 * power))


def parse_duration(text: str) -> float:
    """Seconds in `24h`, `90min`, `1d 2h 3m 4s` or `650ms`."""
    parts = _DURATION_PART.findall(text)
    if not parts or _DURATION_PART.sub("", text).strip():
        raise UsageError(f"{text!r} is not a duration: write it like 90s, 45m, 24h or 2d")
    return sum(float(amount) * _SECONDS_IN[unit.lower()] for amount, unit in parts)


def parse_time(text: str) -> datetime:
    """An ISO 8601 date or time, in UTC unless it says otherwise."""
    try:
        return in_utc(datetime.fromisoformat(text.strip()))
    except (ValueError, OverflowError):
        # Python 3.10 takes neither "Z" nor fractions of any other length than three or six.
        portable = _FRACTION.sub(lambda found: "." + found[1][:6].ljust(6, "0"), text.strip())
    portable = re.sub(r"\s*(Z|UTC)$", "+00:00", portable, flags=re.IGNORECASE)
    try:
        return in_utc(datetime.fromisoformat(portable))
    except (ValueError, OverflowError):
        raise UsageError(f"{text!r} is not a time: write it like 2026-03-02T08:00:00Z") from None


def parse_end(text: str) -> datetime:
    """The end of a period: a date alone includes that whole day."""
    moment = parse_time(text)
    is_date = re.fullmatch(r"\d{4}-?\d\d-?\d\d", text.strip()) and moment.year < 9999
    return moment + timedelta(days=1) if is_date else moment


def in_utc(moment: datetime) -> datetime:
    """The same time in UTC. One without a zone is taken to be in it."""
    if moment.tzinfo is None:
        return datetime.combine(moment, moment.time(), timezone.utc)  # `replace` is far slower
    return moment.astimezone(timezone.utc)


def from_epoch(seconds: float) -> datetime:
    """The time in UTC that is this many seconds after 1970."""
    return datetime.fromtimestamp(seconds, timezone.utc)


def round_up(value: float, step: int) -> int:
    """The least multiple of `step` that is not below the value."""
    return math.ceil(value / step) * step


def number(value: float) -> str:
    """Three significant digits, or the whole number; never an exponent."""
    if value == 0 or abs(value) >= 100:
        return f"{value:,.0f}"
    if abs(value) < 0.005:
        return "<0.01"
    return f"{value:.{1 if abs(value) >= 10 else 2}f}".rstrip("0").rstrip(".")


def size(value: float) -> str:
    """Bytes in binary units: `1.5 GiB`."""
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if abs(value) < KIB - 0.5:
            return f"{number(value).replace(',', '')} {unit}"
        value /= KIB
    return f"{number(value)} PiB"


def speed(bytes_per_second: float) -> str:
    """Bytes a second in binary units: `20 MiB/s`."""
    return f"{size(bytes_per_second)}/s"


def in_mebibytes(value: float) -> str:
    """A request, or a use beside one, in the unit of its setting: `3500 MiB`."""
    return f"{round(value / MIB)} MiB"


def clock_parts(seconds: int) -> list[str]:
    """`["1h", "0m", "5s"]`: every unit from the largest that isn't zero."""
    counts = (seconds // DAY, seconds % DAY // HOUR, seconds % HOUR // MINUTE, seconds % MINUTE)
    first = next((index for index, amount in enumerate(counts) if amount), len(counts) - 1)
    return [f"{amount}{unit}" for amount, unit in zip(counts, "dhms", strict=True)][first:]


def duration(seconds: float) -> str:
    """The two largest units, as in `9h 40m`."""
    if 0 < abs(seconds) < 1:
        return f"{number(seconds)}s"
    parts = clock_parts(round(abs(seconds)))[:2]
    shown = parts[:1] + [part for part in parts[1:] if not part.startswith("0")]
    return ("-" if seconds < 0 else "") + " ".join(shown)


def money(dollars: float) -> str:
    """Dollars to the cent, or to a tenth of one for small amounts."""
    sign, amount = "-" if dollars < 0 else "", abs(dollars)
    if 0 < amount < 0.0005:
        return f"{sign}<$0.001"
    return f"{sign}${amount:,.{3 if 0 < amount < 0.0995 else 2}f}"


def roughly(amount: str) -> str:
    """Marked as an estimate. `<$0.001` is inexact as it stands."""
    return amount if amount.startswith("<") else f"~{amount}"


def rough_money(dollars: float) -> str:
    """For figures that are never more than an estimate."""
    return roughly(money(dollars)) if dollars else money(dollars)


def percent(ratio: float) -> str:
    """A share in whole percent, and `<1%` where that would be 0."""
    return "<1%" if 0 < ratio < 0.005 else f"{ratio:.0%}"


def _amount(value: float, unit: str) -> str:
    return f"{number(value)} {unit}{'' if number(value) == '1' else 's'}"


def cores(value: float) -> str:
    """A number of cores: `1 core`, `2.5 cores`."""
    return _amount(value, "core")


def core_hours(core_seconds: float) -> str:
    """Core-seconds as core-hours."""
    return _amount(core_seconds / HOUR, "core-hour")


def gib_hours(mib_seconds: float) -> str:
    """MiB-seconds as GiB-hours."""
    return _amount(mib_seconds / KIB / HOUR, "GiB-hour")


def moment(value: datetime) -> str:
    """A time in UTC, to the second."""
    return value.strftime("%Y-%m-%d %H:%M:%S UTC")


def count(amount: int, noun: str) -> str:
    """Such as `1 task` or `12 processes`."""
    return f"{amount:,} {noun if amount == 1 else plural(noun)}"


def plural(noun: str) -> str:
    """The plural of one of our own nouns."""
    return noun + ("es" if noun.endswith("s") else "s")


def yes_or_no(value: bool) -> str:
    """A flag as a word."""
    return "yes" if value else "no"


def listed(items: list[str]) -> str:
    """The items as in a sentence: `a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
