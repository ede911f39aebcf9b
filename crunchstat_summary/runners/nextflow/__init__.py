"""Nextflow: its trace files and execution reports.

`trace` and `report` each turn their kind of file into rows of text, `fields` reads the values in
a row, and `tasks` makes a container of each.
"""

from ...sources.bundle import LoneFile
from ..result import ReadResult
from ..runner import Reading, Runner

_HINTS = (b"name", b"process", b"nextflow")  # of which every trace and report has one in its head


class Nextflow(Runner):
    """The runner of Nextflow's records."""

    name = "nextflow"

    def recognizes(self, file: LoneFile) -> bool:
        """Whether it has a trace's header or a report's title."""
        if not file.head_has_any(_HINTS) or file.head.startswith(b"{"):
            return False
        from .reader import is_record

        return is_record(file)

    def read_file(self, file: LoneFile, reading: Reading) -> ReadResult:
        """A container for each task."""
        from .reader import read_record

        return read_record(file)
