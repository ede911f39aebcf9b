"""The amount of memory that an error says was needed."""

import re
from collections.abc import Iterable

_SIZE = r"(\d{1,20}(?:\.\d{0,15})?(?:e\+?\d\d?)?)[ -]?([kmgtpe](?=i?b|\b))?"
_WITH_UNIT = rf"(?=[\d.e+]+[ -]?(?:[kmgtpe]i?b?\b|[kmg]?bytes?\b|b\b)){_SIZE}"
_NEEDS = (
    rf"(?:alloc\w*|reserve|\bm?map|request(?:ed|ing)?|need(?:s|ed)?|requir\w+)\b"
    rf"[^\d\n]{{0,50}}?(?<![\w.]){_WITH_UNIT}",
    rf"alloc[^\n(]{{0,80}} {_SIZE} ?bytes",
    rf"alloc\w*(?:\(| of size |, size=| size:? ){_SIZE}(?![\w.])",
    rf"at least --limit\w+ram {_SIZE}|specify --limit\w+ram not less than {_SIZE}",  # STAR
    rf"exceeded (?:virtual )?memory limit \({_SIZE} >|job killed: p?v?mem {_SIZE}",  # schedulers
    rf"globals? .{{0,200}} is {_WITH_UNIT}",  # R's future package
)
_MOST_BYTES = 2**62  # a size that wrapped around below zero still has to fit in a report


def stated_need(lines: Iterable[str]) -> int | None:
    """The largest size in bytes that these lines of one error say could not be had."""
    text = "\n".join(lines).lower()
    sizes = [_bytes(found) for pattern in _NEEDS for found in re.finditer(pattern, text)]
    return min(max(sizes, default=0), _MOST_BYTES) or None


def _bytes(found: re.Match[str]) -> int:
    amount, *unit = filter(None, found.groups())
    return round(float(amount) * (1 << 10 * " kmgtpe".index(unit[0] if unit else " ")))
