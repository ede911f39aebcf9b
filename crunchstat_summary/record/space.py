"""The file systems on which a command keeps its temp files."""

import math
import os
import tempfile
from contextlib import suppress

import psutil

from .meter import Space

# On these, Linux counts each byte that a process writes to a file among its disk I/O.
_COUNTING_WRITES = frozenset({"ext2", "ext3", "ext4", "xfs", "btrfs", "nfs", "nfs4"})


class TempSpace:
    """The file systems that hold the temp folder and the working folder."""

    def __init__(self) -> None:
        by_device = {}
        for find in (tempfile.gettempdir, os.getcwd):
            with suppress(OSError):
                by_device[os.stat(find()).st_dev] = os.path.realpath(find())
        self.devices, self._folders = set(by_device), list(by_device.values())
        self._least_used = math.inf
        self.growth_bytes = 0  # the largest rise, so that no earlier deletion hides it

    def measure(self) -> Space | None:
        """Their sizes together, with what every other program keeps there."""
        try:
            disks = [psutil.disk_usage(folder) for folder in self._folders]
        except OSError:
            return None
        if not disks:
            return None
        sizes = [(disk.free, disk.used, disk.total) for disk in disks]
        space = Space(*map(sum, zip(*sizes, strict=True)))
        self._least_used = min(self._least_used, space.used)
        self.growth_bytes = max(self.growth_bytes, space.used - int(self._least_used))
        return space

    def counts_writes(self) -> bool:
        """Whether all that a process writes there shows as disk I/O. On a tmpfs it doesn't."""
        kinds = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}

        def kind_of(folder: str) -> str | None:
            above = [place for place in kinds if f"{folder}/".startswith(f"{place.rstrip('/')}/")]
            return kinds.get(max(above, key=len, default=""))

        return all(kind_of(folder) in _COUNTING_WRITES for folder in self._folders)
