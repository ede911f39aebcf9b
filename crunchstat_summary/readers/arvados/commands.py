"""What a container's command says of the memory that it may use."""

import re
from collections.abc import Mapping, Sequence

from ...model.machines import MemoryOption
from ...units import MIB, parse_size

_HEAP = re.compile(r"-Xmx(\d{1,15}[kmgt]?)\b", re.IGNORECASE)
_COLLECTION_CACHE = re.compile(r"--collection-cache-size[= ](\d{1,9})\b")


def memory_options(
    command: Sequence[str], environment: Mapping[str, str], ram_bytes: int | None
) -> tuple[MemoryOption, ...]:
    """The options that bind the command's memory. Nothing else of a command is ever kept."""
    heaps = _HEAP.finditer(" ".join([*environment.values(), *command]))
    return tuple(MemoryOption("heap", heap[0], parse_size(heap[1])) for heap in heaps)


def collection_cache_bytes(command: Sequence[str]) -> int | None:
    """The cache that arvados-cwl-runner adds to its own request for RAM."""
    found = _COLLECTION_CACHE.search(" ".join(command))
    return int(found[1]) * MIB if found else None
