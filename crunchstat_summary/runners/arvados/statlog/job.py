"""What a Crunch v1 job's log says of the job and its tasks, beside their samples."""

import json
import re
from contextlib import suppress

from msgspec import Struct, field

from ....units import MIB
from ...values import whole
from .grammar import split_prefix

_TASK_END = re.compile(
    rb"(?:success in|failure \(#\d+, (?P<failure>\w+) ?\) after) (?P<seconds>\d{1,10}) seconds"
)
_CONSTRAINTS = b"runtime_constraints "


class CrunchV1Job(Struct):
    """What a Crunch v1 log says of its job and its tasks."""

    vcpus: int | None = None
    ram_bytes: int | None = None
    has_children: bool = False
    seconds: dict[int, int] = field(default_factory=dict)  # by task, over all its tries
    endings: dict[int, str] = field(default_factory=dict)  # success, temporary or permanent

    def add(self, line: bytes) -> None:
        """Take in what one line says."""
        prefix, message = split_prefix(line)
        if prefix["task"] and len(prefix["task"]) < 10 and (end := _TASK_END.match(message)):
            task = int(prefix["task"])
            self.seconds[task] = self.seconds.get(task, 0) + int(end["seconds"])
            self.endings[task] = (end["failure"] or b"success").decode()
        elif message.startswith(_CONSTRAINTS):
            with suppress(ValueError, AttributeError, RecursionError):
                asked = json.loads(message.removeprefix(_CONSTRAINTS))
                self.vcpus = whole(asked.get("min_cores_per_node")) or None
                self.ram_bytes = (whole(asked.get("min_ram_mb_per_node")) or 0) * MIB or None
        elif message.startswith(b"stderr Queued job "):
            self.has_children = True
