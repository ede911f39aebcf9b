"""Slurm: what `sacct` prints, saved or asked for now.

`table` splits a dump into rows, `cells` reads the values in them, and `jobs` joins each job to its
steps. `memory`, `endings` and `naming` work out what `containers` puts together. `submissions` and
`outputs` look at a job's own files, and `live` runs Slurm's commands.
"""

from collections.abc import Sequence

from ...sources.bundle import LoneFile
from ..result import ReadResult
from ..runner import Found, Query, Reading, Runner

PREFIX = "slurm:"
# Everything that Slurm's commands print has this in its head.
_HINT = rb'jobid|jobname|maxrss|slurm|#sbatch|"jobs"|\.batch|\|'


class Slurm(Runner):
    """The runner of Slurm's accounting records."""

    name = "slurm"

    def recognizes(self, file: LoneFile) -> bool:
        """Whether it has the header of `sacct`, or was named and is other output of Slurm's."""
        if not file.head_has(_HINT):
            return False
        from .forms import is_from_slurm

        return is_from_slurm(file)

    def read_file(self, file: LoneFile, reading: Reading) -> ReadResult:
        """A container for each attempt of each job or array task."""
        from .reader import read_dump

        return read_dump(file)

    def is_address(self, source: object) -> bool:
        """Whether it is `slurm:`, with or without job ids."""
        return isinstance(source, str) and source.startswith(PREFIX)

    def look_up(self, addresses: Sequence[str], query: Query) -> Found:
        """What `sacct` and `squeue` say of these jobs."""
        from .live import look_up

        return look_up([address.removeprefix(PREFIX) for address in addresses], query)
