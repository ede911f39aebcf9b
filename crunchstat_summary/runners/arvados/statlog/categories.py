"""What the categories of stat lines hold."""

from collections.abc import Iterable
from functools import lru_cache

from ....model.metrics import KEEP_NETWORK

FIELDS = {
    "cpu": ("user", "sys", "cpus"),
    "mem": ("cache", "swap", "pgmajfault", "rss"),
    "procmem": (),
    "statfs": ("available", "used", "total"),
    "blkio:": ("write", "read"),
    "net:": ("tx", "rx"),
    "keepcalls": ("put", "get"),
    "keepcache": ("hit", "miss"),
    "fuseops": ("write", "read"),
    "fuseop:": ("count", "time"),
}
SUMS = (("user", "sys"), ("tx", "rx"))
KEEP_IO = "blkio:0:0"

_LEVELS = frozenset({"cpus", "cache", "swap", "rss"})


def kind_of(category: str) -> str:
    """`net:` for `net:eth0`; a category without an id is its own kind."""
    kind, colon, _ = category.partition(":")
    return kind + colon


def are_usual(category: str, names: Iterable[str]) -> bool:
    """Whether Arvados writes all these fields for the category. Limits never drop those."""
    return set(names).issubset(FIELDS.get(kind_of(category), ()))


def is_from_mount(category: str) -> bool:
    """Whether arv-mount writes this category, and not crunchstat."""
    return category in (KEEP_NETWORK, KEEP_IO) or category.startswith(("keep", "fuseop"))


@lru_cache(maxsize=1024)
def has_first_line(category: str) -> bool:
    """Whether a run's first line, and no other, lacks the interval part."""
    return not is_from_mount(category) and category not in ("mem", "procmem")


def is_interface(category: str) -> bool:
    """Whether this category is a network interface, Keep aside."""
    return category.startswith("net:") and category != KEEP_NETWORK


def is_disk(category: str) -> bool:
    """Whether this category is a block device, the Keep mount aside."""
    return category.startswith("blkio:") and category != KEEP_IO


def is_counter(category: str, field: str) -> bool:
    """Whether a field is known never to fall within one run."""
    known = FIELDS.get(kind_of(category), ())
    return field in known and field not in _LEVELS and category != "statfs"


def has_total(field: str) -> bool:
    """Whether the last values of several tasks mean something when added."""
    return field not in _LEVELS
